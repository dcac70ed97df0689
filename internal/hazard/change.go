package hazard

import (
	"reflect"
	"slices"
	"sync"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/kubeapi"
	"stile.dev/stile/internal/remedy"
)

// A change is a component.Change with the questions that hazards ask of it.
type change struct {
	*component.Change
	// does is the behaviour of the new side's deployer, and did that of the old side's.
	does, did component.Behaviour
	fix       remedy.Kit
	old, new  side
	// release is the Kubernetes that the new side will run on.
	release kubeapi.Release

	neighbours func() []*change
	crds       func() []crdChange
	updates    func() []update
	verdicts   func() []verdictOnResource
}

func view(c *component.Change) *change {
	v := &change{
		Change: c, does: c.Component().Behaviour(), fix: remedy.For(c),
		old: newSide(c.From, c.Old), new: newSide(c.To, c.New), release: kubeapi.ReleaseOf(c.Cluster.ToKubeVersion),
	}
	if v.did = v.does; c.From != nil {
		v.did = c.From.Behaviour()
	}
	v.neighbours = sync.OnceValue(v.viewNeighbours)
	v.crds = sync.OnceValue(v.compareCRDs)
	v.updates = sync.OnceValue(v.findUpdates)
	v.verdicts = sync.OnceValue(v.validateResources)
	return v
}

// plainManifests stands for whatever applies the objects that lie beside the components.
var plainManifests = &component.Component{Name: "the plain manifests", Deployer: component.Kustomize}

func (c *change) viewNeighbours() (neighbours []*change) {
	for _, peer := range c.Peers {
		if peer != c.Change && peer.Analysed() {
			neighbours = append(neighbours, view(peer))
		}
	}
	if len(c.Bystanders) > 0 {
		objects := &component.Rendering{Objects: c.Bystanders}
		move := component.Move{From: plainManifests, To: plainManifests, Idle: true}
		neighbours = append(neighbours, view(&component.Change{Move: move, Old: objects, New: objects}))
	}
	return neighbours
}

func (c *change) name() string { return c.Component().Name }

// follows reports whether the deployer lets another component go first.
func (c *change) follows(other *change) bool {
	return slices.Contains(c.Component().DependsOn, other.name())
}

// live returns an object as the cluster has it, which is nil where it has none, and whether that was seen.
func (c *change) live(key component.Key) (object *component.Object, seen bool) {
	if c.Live != nil {
		object, seen = c.Live.Objects[key]
	}
	return object, seen
}

func (c *change) isAbsent(key component.Key) bool {
	object, seen := c.live(key)
	return seen && object == nil
}

func (c *change) dryRun(key component.Key) (answer component.DryRun, sent bool) {
	if c.Live != nil {
		answer, sent = c.Live.DryRuns[key]
	}
	return answer, sent
}

// mayApplyServerSide is true unless the deployer is known to patch.
func (c *change) mayApplyServerSide(object component.Object) bool {
	return c.does.ApplyModeOf(object) == component.ServerSide || c.does.ApplyModeOf(object) == component.AsLastRevision
}

// An update is an object that is there before the upgrade, and that the upgrade sends with another body.
type update struct{ old, new component.Object }

func (c *change) findUpdates() (updates []update) {
	for _, next := range c.new.objects {
		old, was := c.old.byKey[next.Key()]
		if !was || !c.old.lasts(old) || c.deletes(old) || c.isAbsent(next.Key()) {
			continue
		}
		recreated := next.Origin == component.FromHook && !c.runs(next) || c.does.DeletesFirst(next)
		if !recreated && !reflect.DeepEqual(old.Body, next.Body) {
			updates = append(updates, update{old, next})
		}
	}
	return updates
}

// applied returns the objects that the deployer sends, but for those of crds/.
func (c *change) applied() []component.Object {
	return slices.DeleteFunc(slices.Clone(c.new.objects), func(o component.Object) bool {
		return o.Origin == component.FromCRDsFolder || o.Origin == component.FromHook && !c.runs(o)
	})
}
