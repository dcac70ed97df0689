package check

import (
	"context"
	"slices"
	"sort"

	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/hazard"
	"stile.dev/stile/internal/record"
	"stile.dev/stile/internal/remedy"
	"stile.dev/stile/internal/render"
)

// maxStopsRendered bounds the downloads of one search for a route.
const maxStopsRendered = 16

// A scout looks at the published versions between the two sides of a blocked move.
type scout struct {
	*run
	in    assess.Input
	stops map[string]*component.Change
}

// findRoute fills in the way around a block, or names the nearest version that fits the cluster.
func (r *run) findRoute(ctx context.Context, a *assess.Assessment, in assess.Input) {
	change := in.Change
	if change.From == nil || change.To == nil || in.Replacement || len(in.Dependencies) > 0 {
		return
	}
	var published []string
	if change.To.Local == nil && change.To.Repository != "" {
		published, _ = r.Charts.Versions(ctx, change.To.Repository, change.To.Chart)
	}
	s := scout{r, in, map[string]*component.Change{}}
	blocks := func(f component.Finding) bool { return f.Blocks }
	unfit := slices.IndexFunc(a.Findings, func(f component.Finding) bool { return f.Blocks && f.Hazard == hazard.Incompatible })
	switch byFindings := slices.ContainsFunc(a.Findings, blocks); {
	case unfit >= 0:
		if nearest := s.nearestFit(ctx, published); nearest != "" {
			a.Findings[unfit].Steps = []component.Step{remedy.Edit("take-fitting-version",
				"Take "+nearest+", the nearest version that fits, or first upgrade what this one needs.")}
		}
	case len(published) > 0:
		a.Route = append(a.Route, record.Route(published, a.From, a.To, func(from, to string) bool {
			return (from != a.From || to != a.To) && s.allows(ctx, from, to, byFindings || in.Record.ByApp())
		})...)
	case !byFindings && !in.Record.ByApp():
		a.Route = append(a.Route, record.Stops(in.Record, assess.Query(change))...)
	}
}

func (s scout) allows(ctx context.Context, from, to string, needsCharts bool) bool {
	if !s.in.Record.ByApp() && record.Match(s.in.Record, record.Query{From: from, To: to}).Verdict == component.Blocked {
		return false
	}
	if !needsCharts {
		return true
	}
	start, end := s.stop(ctx, from), s.stop(ctx, to)
	if start == nil || end == nil {
		return false
	}
	hop := s.in
	hop.Change = &component.Change{
		Move: component.Move{Kind: component.Upgraded, From: start.To, To: end.To},
		Old:  start.New, New: end.New, Cluster: s.in.Change.Cluster,
	}
	hop.FailedChecks = nil
	return assess.Assess(hop).Verdict != component.Blocked
}

// stop returns a version as the new side of a change, or nil where it cannot be had.
func (s scout) stop(ctx context.Context, version string) *component.Change {
	whole := s.in.Change
	switch known, tried := s.stops[version]; {
	case version == whole.To.Version:
		return whole
	case version == whole.From.Version && (whole.Old == nil || !whole.Old.Stored):
		return &component.Change{Move: component.Move{To: whole.From}, New: whole.Old}
	case tried || len(s.stops) >= maxStopsRendered:
		return known
	}
	s.progress("Looking for a route through " + whole.To.Name + " " + version)
	at := *whole.To
	at.Version, at.Digest = version, ""
	s.stops[version] = nil
	fetched, err := s.Charts.Fetch(ctx, at)
	if err != nil {
		return nil
	}
	request := render.Request{Chart: fetched, Component: at, KubeVersion: whole.Cluster.ToKubeVersion, APIVersions: s.APIVersions}
	rendering, err := s.Renderer.Render(ctx, request)
	if err == nil && rendering.Refusal != nil {
		// Only its CRDs matter here, and values written for a later version may not suit it.
		request.Component.Values = whole.From.Values
		rendering, err = s.Renderer.Render(ctx, request)
	}
	if err == nil && rendering.Refusal == nil {
		s.stops[version] = &component.Change{Move: component.Move{To: &at}, New: rendering}
	}
	return s.stops[version]
}

// nearestFit returns the highest version above the old one that the cluster meets the needs of, or "".
func (s scout) nearestFit(ctx context.Context, published []string) string {
	whole := s.in.Change
	from, to := component.ParseVersion(whole.From.Version), component.ParseVersion(whole.To.Version)
	between := slices.DeleteFunc(slices.Clone(published), func(pin string) bool {
		v := component.ParseVersion(pin)
		return v == nil || from == nil || to == nil || v.Prerelease() != "" || !from.LessThan(v) || !v.LessThan(to)
	})
	fits := func(version string) bool {
		at := *whole.To
		at.Version, at.Digest = version, ""
		fetched, err := s.Charts.Fetch(ctx, at)
		if err != nil {
			return false
		}
		q := assess.Query(whole)
		q.To, q.ToApp = version, fetched.Info().AppVersion
		unmet, _ := record.Requires(s.in.Record, q, s.in.Environment)
		return len(unmet) == 0 && hazard.Fits(fetched.Info(), whole.Cluster.ToKubeVersion)
	}
	// Needs only grow from one version to the next.
	if firstUnfit := sort.Search(len(between), func(i int) bool { return !fits(between[i]) }); firstUnfit > 0 {
		return between[firstUnfit-1]
	}
	return ""
}
