package planning

import (
	"context"
	"os"
	"path/filepath"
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
		// A path in a catalog or a repository means nothing to whoever runs the plan.
		if _, err := os.Stat(to.Local.Word); err == nil {
			pinned.Path = to.Local.Word
		}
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

// atHand finds another version of a chart that is in no repository: in the target's catalog, or else beside the
// chart, as CHART-VERSION or CHART-VERSION.tgz.
func (r *reading) atHand(c component.Component) *component.LocalChart {
	if c.Local.Tree == nil {
		for _, version := range []string{c.Version, strings.TrimPrefix(c.Version, "v")} {
			for _, ending := range []string{".tgz", ""} {
				path := filepath.Join(filepath.Dir(filepath.Clean(c.Local.Path)), filepath.Base(c.Chart+"-"+version+ending))
				if _, err := os.Stat(path); err == nil {
					return &component.LocalChart{Path: path}
				}
			}
		}
	}
	if r.Recipe == nil || r.Catalog == nil || r.Recipe.Ref(c.Name) == nil {
		return nil
	}
	ref := *r.Recipe.Ref(c.Name)
	ref.Version = c.Version
	if found, err := r.Catalog.LocalChart(ref); err == nil && found != nil {
		return found.Local()
	}
	return nil
}
