package plan

import (
	"cmp"
	"slices"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/hazard"
)

// A journey is the planning of one move.
type journey struct {
	Move
	id      string
	own     component.Component
	outline outline
	legs    []*leg
	// first holds the journeys that it follows, and unordered a sentence on each that it would follow but for a cycle.
	first     []*journey
	unordered []string
	// needs holds the ids of the components that must be healthy for it.
	needs []string
}

// A leg is the planning of one hop.
type leg struct {
	Hop
	work
	planner *planner
	journey *journey
	// place is its index among the journey's legs.
	place  int
	values v1alpha1.Values
	// afterNodes says that it waits for the new Kubernetes.
	afterNodes bool
}

func (p *planner) journeys() (journeys []*journey) {
	for _, move := range p.Moves {
		j := &journey{Move: move, own: move.Change.Component(), outline: outlineOf(move.Change)}
		if from := move.Change.From; from != nil && j.own.Release == nil {
			j.own.Release = from.Release
		}
		j.id = p.ids[keyOf(j.own)]
		for i, hop := range move.Hops {
			l := &leg{Hop: hop, planner: p, journey: j, place: i}
			l.afterNodes = l.needsNewKubernetes() || i > 0 && j.legs[i-1].afterNodes
			j.legs = append(j.legs, l)
			l.work = l.triage()
			if !l.impassable() {
				l.values = l.valueChanges()
			}
		}
		journeys = append(journeys, j)
	}
	slices.SortStableFunc(journeys, func(a, b *journey) int { return cmp.Compare(a.id, b.id) })
	return journeys
}

func (l *leg) needsNewKubernetes() bool {
	return len(l.planner.Nodes) > 0 && !l.Change.Idle && l.Change.New != nil &&
		!hazard.Fits(l.Change.New.Chart, l.planner.Input.Cluster.KubeVersion)
}

// impassable reports whether the hop cannot be taken, so that it has no steps but those that say why.
func (l *leg) impassable() bool {
	return l.Standing == component.Blocked || l.journey.Obstacle != nil ||
		l.refused() && slices.ContainsFunc(l.chores, func(c *chore) bool { return c.blocks })
}

func (l *leg) refused() bool { return l.Change.New != nil && l.Change.New.Refusal != nil }

// installs reports whether the hop makes a new release.
func (l *leg) installs() bool {
	return l.Change.To != nil && (l.Change.From == nil && !l.Change.Partial || l.Move == component.Moved)
}

// step returns one with what all of the hop's have in common.
func (l *leg) step(id, name string) v1alpha1.Step {
	prefix := l.journey.id
	if len(l.journey.legs) > 1 {
		prefix += "-" + l.To
	}
	return newStep(prefix+"-"+id, name, l.journey.id)
}

func newStep(id, name, componentID string) v1alpha1.Step {
	return v1alpha1.Step{
		ID: id, Name: name, Component: componentID, Granularity: v1alpha1.ClusterGranularity, Reversible: true,
		Impact: v1alpha1.Impact{Users: v1alpha1.NoImpact, Workloads: v1alpha1.NoImpact},
	}
}

// live returns an object as the cluster has it, or nil where it has none or that was not seen.
func (l *leg) live(ref component.Ref) *component.Object {
	if l.Change.Live == nil {
		return nil
	}
	return l.Change.Live.Objects[ref.Key()]
}

// count returns how many objects a CRD has, if they were counted.
func (l *leg) count(crd string) (int, bool) {
	if l.Change.Live == nil {
		return 0, false
	}
	instances, counted := l.Change.Live.Instances[crd]
	return instances.Count, counted
}
