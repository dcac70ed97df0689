package rehearse

import (
	"fmt"
	"slices"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
	"stile.dev/stile/internal/deploy"
	"stile.dev/stile/internal/secret"
)

// A play is one change on its way through a rehearsal.
type play struct {
	Trial
	change *component.Change
	censor secret.Censor
	// from and to hold what the sandbox gets of each side. A side that does not exist has no objects.
	from, to deploy.Release
	// over says that no further step can be taken.
	over     bool
	revision int
	// before holds the old side's objects as they were live just before the upgrade.
	before map[component.Key]component.Object
	// populations holds the custom resources that were there before the upgrade, by their CRD's name.
	populations map[string]population
	// cleared holds what the rehearsal itself took out of the upgrade's way.
	cleared map[component.Key]bool
}

func newPlay(change *component.Change) *play {
	p := &play{
		change: change, from: release(change.From, change.Old), to: release(change.To, change.New),
		before: map[component.Key]component.Object{}, populations: map[string]population{},
		cleared: map[component.Key]bool{},
	}
	p.Untested = map[component.Key]bool{}
	p.Install.Outcome, p.Upgrade.Outcome, p.Rollback.Outcome = NotRun, NotRun, NotRun
	switch {
	case change.Idle:
		p.Upgrade.Cause = "It stays as it is, and the sandbox cannot upgrade Kubernetes."
	case !change.Analysed():
		p.Upgrade.Cause = "A side of it could not be rendered."
	}
	if p.over = p.Upgrade.Cause != ""; p.over {
		p.from.Objects, p.to.Objects = nil, nil
		return p
	}
	p.censor = secret.Of(secret.In(slices.Concat(component.ObjectsOf(change.Old), component.ObjectsOf(change.New))...)...).
		With(change.From).With(change.To)

	p.Apply = change.Component().Behaviour().Apply
	if p.Apply == component.AsLastRevision && change.From != nil {
		p.Apply = change.From.Behaviour().Apply
	}
	if p.Apply == component.AsLastRevision {
		p.Apply = component.ServerSide // what Helm 4 installs with
	}
	return p
}

func release(c *component.Component, rendering *component.Rendering) (r deploy.Release) {
	if c == nil {
		return r
	}
	r.Component = *c
	for _, object := range component.ObjectsOf(rendering) {
		onlyTests := object.RunsOn("test", "test-success", "test-failure") &&
			len(object.AnnotationList("helm.sh/hook")) == 1
		if !onlyTests {
			r.Objects = append(r.Objects, prepared(object))
		}
	}
	return r
}

// inOrder puts each play after those that it depends on, or whose CRDs it uses. A cycle keeps the given order.
func inOrder(plays []*play) (ordered []*play) {
	visited := map[*play]bool{}
	var visit func(*play)
	visit = func(p *play) {
		if visited[p] {
			return
		}
		visited[p] = true
		for _, other := range plays {
			if p.needs(other) {
				visit(other)
			}
		}
		ordered = append(ordered, p)
	}
	for _, p := range plays {
		visit(p)
	}
	return ordered
}

func (p *play) needs(other *play) bool {
	return slices.Contains(p.change.Component().DependsOn, other.change.Component().Name) ||
		slices.ContainsFunc(p.to.Objects, func(object component.Object) bool {
			_, brings := definitionOf(object.Ref, other.to.Objects)
			return brings
		})
}

// definitionOf finds the CRD of a custom resource among objects.
func definitionOf(ref component.Ref, objects []component.Object) (component.Object, bool) {
	for _, object := range objects {
		if object.IsCRD() && crd.Parse(object).Defines(ref) {
			return object, true
		}
	}
	return component.Object{}, false
}

func find(objects []component.Object, key component.Key) (component.Object, bool) {
	for _, object := range objects {
		if object.Key() == key {
			return object, true
		}
	}
	return component.Object{}, false
}

func leaveOut(r *deploy.Release, key component.Key) {
	r.Objects = slices.DeleteFunc(r.Objects, func(o component.Object) bool { return o.Key() == key })
}

func (p *play) saw(effect Effect, severity component.Severity, object component.Ref, message string) {
	definition, _ := definitionOf(object, slices.Concat(p.to.Objects, p.from.Objects))
	p.Observations = append(p.Observations, Observation{
		Effect: effect, Severity: severity, Object: object, CRD: definition.Ref, Message: message,
	})
}

func (p *play) did(format string, args ...any) {
	p.Interventions = append(p.Interventions, fmt.Sprintf(format, args...))
}

// skip says why an object is not in the sandbox as it would be in a real cluster.
func (p *play) skip(object component.Ref, why string) {
	p.Untested[object.Key()] = true
	if line := object.String() + ": " + why; !slices.Contains(p.Skipped, line) {
		p.Skipped = append(p.Skipped, line)
	}
}
