package planning

import (
	"context"
	"strings"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

// pinned returns the chart that a change leads to, by its digest where it can be had.
func (r *reading) pinned(ctx context.Context, change *component.Change) v1alpha1.Chart {
	to := change.To
	if to == nil || change.Idle {
		return v1alpha1.Chart{}
	}
	version, _, _ := strings.Cut(to.Version, "@")
	pinned := v1alpha1.Chart{Repository: to.Repository, Name: to.Chart, Version: version}
	if to.Local != nil {
		pinned.Repository, pinned.Path = "", to.Local.Path
	}
	if to.Rendered != nil || to.NoChart != "" {
		return v1alpha1.Chart{Name: to.Chart, Version: version}
	}
	// Why it cannot be had is among what the assessment has skipped.
	if fetched, err := r.Charts.Fetch(ctx, *to); err == nil {
		info := fetched.Info()
		pinned.Digest, r.charts[info.Digest] = info.Digest, fetched
		if to.Local != nil {
			pinned.Name, pinned.Version = info.Name, info.Version
		}
	}
	return pinned
}
