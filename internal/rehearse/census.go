package rehearse

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
)

// takeCensus reads the planted objects back, as their own schema shows them.
func (r *rehearsal) takeCensus(ctx context.Context, p *play) error {
	if len(p.populations) > 0 {
		r.AwaitSchemas(ctx)
	}
	for _, found := range p.populations {
		for i, object := range found.objects {
			live, err := r.Get(ctx, object.Ref)
			if err != nil {
				return err
			}
			if live == nil { // its storage version is not served
				continue
			}
			found.objects[i] = *live
			if found.real && r.misfit(ctx, *live) != nil {
				found.misfits[live.Key()] = true
			}
		}
	}
	return nil
}

func (r *rehearsal) apply(ctx context.Context, object component.Object, dryRun ...string) error {
	resource, err := r.Resource(object.Ref)
	if err != nil {
		return err
	}
	_, err = resource.Apply(ctx, object.Name, &unstructured.Unstructured{Object: object.Body},
		metav1.ApplyOptions{FieldManager: manager, Force: true, DryRun: dryRun})
	return err
}

// misfit returns the API server's refusal of a new object like this one, or nil.
func (r *rehearsal) misfit(ctx context.Context, live component.Object) error {
	twin := transplanted(live).With(nil, "status").With(seedName, "metadata", "name")
	twin.Name = seedName
	if err := r.apply(ctx, twin, metav1.DryRunAll); apierrors.IsInvalid(err) || apierrors.IsInternalError(err) {
		return err
	}
	return nil
}

// observePopulations reads each custom resource as it would next be stored.
func (r *rehearsal) observePopulations(ctx context.Context, p *play) error {
	if len(p.populations) > 0 {
		r.AwaitSchemas(ctx)
	}
	for _, name := range slices.Sorted(maps.Keys(p.populations)) {
		ref := component.CRDRef(name)
		if kept, err := r.survives(ctx, p, ref); err != nil {
			return err
		} else if !kept {
			continue
		}
		live, err := r.Get(ctx, ref)
		if err != nil {
			return err
		}
		if err := r.observePopulation(ctx, p, crd.Parse(*live), p.populations[name]); err != nil {
			return err
		}
	}
	return nil
}

func (r *rehearsal) observePopulation(ctx context.Context, p *play, definition crd.CRD, found population) error {
	stored := definition.Names.Group + "/" + definition.Storage().Name
	losers := map[string][]string{}
	var misfits []string
	var refusal string
	for _, before := range found.objects {
		if before.APIVersion != stored && definition.Annotation(conversionMark) != "" {
			p.skip(definition.Ref, "only its webhook can convert its objects to "+definition.Storage().Name)
			return nil
		}
		ref := before.Ref
		ref.APIVersion = stored
		after, err := r.Get(ctx, ref)
		if err != nil {
			return err
		}
		if _, member := find(p.from.Objects, before.Key()); after == nil || member { // the chart rewrites its own
			continue
		}
		name := strings.TrimPrefix(before.Namespace+"/"+before.Name, "/")
		for _, field := range absent(content(before), content(*after)) {
			losers[field] = append(losers[field], name)
		}
		if found.real && !found.misfits[before.Key()] {
			if err := r.misfit(ctx, *after); err != nil {
				misfits, refusal = append(misfits, name), p.why(obstacle{Object: ref, Err: err})
			}
		}
	}
	for _, field := range slices.Sorted(maps.Keys(losers)) {
		p.sawPruning(definition.Ref, found, field, losers[field])
	}
	if len(misfits) > 0 { // a note, as the server lets most old values stay
		p.saw(Invalid, component.Note, definition.Ref, some(misfits)+" could not be created now: "+refusal)
	}
	return nil
}

func (p *play) sawPruning(definition component.Ref, found population, field string, losers []string) {
	who, severity := "A sample with every field set", component.Warning
	if found.real {
		who = fmt.Sprintf("%d of %d objects (%s)", len(losers), len(found.objects), some(losers))
		severity = component.Error
	}
	if crd.InStatus(field) {
		severity = component.Note
	}
	p.saw(Pruned, severity, definition, who+" lost "+field+".")
	p.Observations[len(p.Observations)-1].Field = field
}
