package planning

import (
	"context"
	"maps"
	"slices"

	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/check"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
)

// hops returns the parts of a blocked move's route, each assessed, and otherwise the move itself.
func (r *reading) hops(ctx context.Context, whole assess.Assessment) ([]assess.Assessment, error) {
	itself := []assess.Assessment{whole}
	if whole.Standing != component.Blocked || len(whole.Route) < 2 {
		return itself, nil
	}
	var hops []assess.Assessment
	from := *whole.Change.From
	for i, version := range whole.Route {
		to := *whole.Change.To
		if i < len(whole.Route)-1 {
			to.Version, to.Range, to.Digest, to.Expects = version, "", "", nil
			if to.Local != nil && to.Umbrella == nil {
				if to.Local = r.atHand(to); to.Local == nil {
					return itself, nil
				}
			}
		}
		hop, err := r.hop(ctx, whole, from, to, hops)
		if err == nil && i < len(whole.Route)-1 && hop.Change.New != nil && hop.Change.New.Refusal != nil {
			// Values that are written for a later version may not suit this one.
			to.Values = from.Values
			hop, err = r.hop(ctx, whole, from, to, hops)
		}
		if err != nil {
			return nil, err
		}
		if hop.Change.New == nil && whole.Change.New != nil {
			return itself, nil
		}
		hops, from = append(hops, hop), to
		from.Release = nil
	}
	return hops, nil
}

// hop assesses one. The cluster's objects are evidence only for the first, but its custom resources are for all.
func (r *reading) hop(
	ctx context.Context, whole assess.Assessment, from, to component.Component, earlier []assess.Assessment,
) (assess.Assessment, error) {
	if len(earlier) == 0 || r.target.Live == nil {
		return r.assess(ctx, whole, from, to, r.target)
	}
	direct, err := r.assess(ctx, whole, *whole.Change.From, to, r.target)
	if err != nil {
		return direct, err
	}
	later := check.Target{Facts: r.target.Facts}
	later.Facts.APIs, later.Facts.CRDs = servedAfter(r.target.Facts.APIs, earlier), nil
	if direct.Change.Live != nil {
		later.Instances = direct.Change.Live.Instances
	}
	return r.assess(ctx, whole, from, to, later)
}

// assess asks the request again, with one component at other versions.
func (r *reading) assess(
	ctx context.Context, whole assess.Assessment, from, to component.Component, target check.Target,
) (assess.Assessment, error) {
	is := func(c, other component.Component) bool {
		return c.Name == other.Name && (c.Namespace == other.Namespace || c.Namespace == "") && c.Chart == other.Chart
	}
	with := func(components []component.Component, c component.Component) []component.Component {
		rest := slices.DeleteFunc(slices.Clone(components), func(other component.Component) bool { return is(other, c) })
		return slices.Insert(rest, 0, c)
	}
	request := r.request
	request.From.Components, request.To.Components = with(request.From.Components, from), with(request.To.Components, to)
	request.Only = func(c component.Component) bool { return is(c, to) }
	request.Target = func(context.Context, string) (check.Target, error) { return target, nil }
	report, err := r.Run(ctx, request)
	if err != nil || len(report.Components) != 1 {
		return whole, err
	}
	return report.Components[0], nil
}

// servedAfter returns a cluster's APIs as they are once the CRDs of some hops have been applied.
func servedAfter(apis map[string]bool, hops []assess.Assessment) map[string]bool {
	apis = maps.Clone(apis)
	for _, hop := range hops {
		if hop.Change.New == nil {
			continue
		}
		for _, object := range hop.Change.New.Objects {
			if !object.IsCRD() {
				continue
			}
			definition := crd.Parse(object)
			for _, version := range definition.Versions {
				if version.Served {
					apis[definition.Names.Group+"/"+version.Name+"/"+definition.Names.Kind] = true
				}
			}
		}
	}
	return apis
}
