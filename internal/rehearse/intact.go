package rehearse

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
	"stile.dev/stile/internal/reach"
)

// account holds the custom resources that were there before a plan against those that are there after it.
func (r *rehearsal) account(ctx context.Context, run *PlanRun) error {
	r.AwaitSchemas(ctx)
	for _, p := range r.plays {
		p.Skipped = nil // the first run has told of those
		for _, name := range slices.Sorted(maps.Keys(p.populations)) {
			if err := r.accountFor(ctx, p, name, run); err != nil {
				return p.fault(ctx, "Examining "+name, err)
			}
		}
		for _, seen := range p.Observations {
			if seen.Severity != component.Note {
				run.Losses = append(run.Losses, seen.Object.Name+": "+seen.Message)
			}
		}
		run.Skipped = append(run.Skipped, p.Skipped...)
	}
	run.Intact = len(run.Losses) == 0
	return nil
}

func (r *rehearsal) accountFor(ctx context.Context, p *play, name string, run *PlanRun) error {
	found, definition := p.populations[name], component.CRDRef(name)
	live, err := r.Get(ctx, definition)
	if err != nil {
		return err
	}
	var gone []string
	followed := 0
	for _, before := range found.objects {
		uid := component.Get(before.Body, "metadata", "uid")
		if _, member := find(p.from.Objects, before.Key()); member || uid == nil { // the chart's own, or never read
			continue
		}
		followed++
		after, err := r.Get(ctx, asServed(before.Ref, live))
		if err != nil {
			return err
		}
		if after == nil || component.Get(after.Body, "metadata", "uid") != uid {
			gone = append(gone, strings.TrimPrefix(before.Namespace+"/"+before.Name, "/"))
		}
	}
	run.Objects += followed
	if len(gone) > 0 {
		p.saw(Lost, component.Error, definition, fmt.Sprintf("%d of %d objects are gone (%s).", len(gone), followed, some(gone)))
		return nil
	}
	if live == nil || followed == 0 {
		return nil
	}
	if now := crd.Parse(*live); !p.wasConverted(name) || now.Storage().Name == found.objects[0].Version() {
		return r.observePopulation(ctx, p, now, found)
	}
	p.skip(definition, "only its webhook can convert its objects, so their fields were not compared")
	return nil
}

// asServed names an object at a version that its CRD has now, since at one that has gone it would seem to be gone too.
func asServed(ref component.Ref, definition *component.Object) component.Ref {
	if definition != nil {
		if resource, err := reach.Instances(crd.Parse(*definition)); err == nil {
			ref.APIVersion = resource.APIVersion()
		}
	}
	return ref
}
