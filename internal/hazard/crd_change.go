package hazard

import (
	"slices"
	"sync"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
)

// A crdChange is one CRD of the new side, beside the one that the cluster has or is taken to have.
type crdChange struct {
	// before is nil where the CRD is new. It is the live one where that was seen.
	before *crd.CRD
	after  crd.CRD
	// same says that the two mean the same to the API server.
	same bool
	// schemas compares them on first use.
	schemas func() crd.Difference
}

func (c *change) compareCRDs() (changes []crdChange) {
	for _, object := range c.new.objects {
		if !object.IsCRD() || object.Origin == component.FromHook && !c.new.lasts(object) {
			continue
		}
		changed := crdChange{after: crd.Parse(object), before: c.crdBefore(object.Key())}
		changed.same = changed.before != nil && crd.SameSpec(*changed.before, changed.after)
		changed.schemas = sync.OnceValue(func() crd.Difference { return schemaChanges(changed) })
		changes = append(changes, changed)
	}
	return changes
}

func (c *change) crdBefore(key component.Key) *crd.CRD {
	if live, seen := c.live(key); live != nil {
		return new(crd.Parse(*live))
	} else if seen {
		return nil
	}
	if old, was := c.old.byKey[key]; was && c.old.lasts(old) {
		return new(crd.Parse(old))
	}
	for _, neighbour := range c.neighbours() {
		if old, was := neighbour.old.byKey[key]; was {
			return new(crd.Parse(old))
		}
	}
	return nil
}

// changedCRDs returns those that are there before, and differ.
func (c *change) changedCRDs() []crdChange {
	return slices.DeleteFunc(slices.Clone(c.crds()), func(changed crdChange) bool {
		return changed.before == nil || changed.same || c.leavesAlone(changed.after)
	})
}

// leavesAlone reports whether the user has turned a chart's crds/ off, to manage them some other way.
func (c *change) leavesAlone(next crd.CRD) bool {
	return next.Origin == component.FromCRDsFolder && c.does.CRDs == component.CRDsIgnored && c.otherShipper(next) != nil
}

// otherShipper returns a neighbour that applies a CRD of that name.
func (c *change) otherShipper(next crd.CRD) *change {
	for _, neighbour := range c.neighbours() {
		if theirs, ships := neighbour.new.byKey[next.Key()]; ships && neighbour.writes(theirs, true) {
			return neighbour
		}
	}
	return nil
}

// writes reports whether the deployer itself sends an object of the new side.
func (c *change) writes(object component.Object, exists bool) bool {
	switch {
	case object.Origin == component.FromHook:
		return c.runs(object)
	case object.Origin == component.FromTemplate, c.does.CRDs == component.CRDsApplied:
		return true
	case c.installs():
		return !exists && !c.To.Options.SkipInstallCRDs
	}
	return !exists && c.does.CRDs == component.CRDsCreated
}

// isLeftBehind reports whether the cluster will still have the old CRD, or none, when the release is applied.
func (c *change) isLeftBehind(changed crdChange) bool {
	return !changed.same && !c.writes(changed.after.Object, changed.before != nil) &&
		!c.hookAppliesFirst(changed.after) && c.otherShipper(changed.after) == nil
}

// provider returns the new side's CRD of an object's kind.
func (c *change) provider(ref component.Ref) (crdChange, bool) {
	index := slices.IndexFunc(c.crds(), func(changed crdChange) bool { return changed.after.Defines(ref) })
	if index < 0 {
		return crdChange{}, false
	}
	return c.crds()[index], true
}

// instances returns what the cluster has of a CRD, if that was seen.
func (c *change) instances(name string) (instances component.Instances, seen bool) {
	if c.Live != nil {
		instances, seen = c.Live.Instances[name]
	}
	return instances, seen
}

// A Reach is how much of the rest of a cluster the hazards of a change need to see.
type Reach int

// The reaches.
const (
	// Itself: no CRD changes.
	Itself Reach = iota
	// Shippers: the components that may ship the same CRDs.
	Shippers
	// Users: every component, since any may have objects of an API that goes.
	Users
)

// ReachOf says which unchanged components are worth reading beside a change.
func ReachOf(of *component.Change) (reach Reach) {
	if !of.Analysed() {
		return Itself
	}
	c := view(of)
	if slices.ContainsFunc(c.deleted(), func(o component.Object) bool { return o.IsCRD() }) {
		return Users
	}
	for _, changed := range c.crds() {
		if changed.same {
			continue
		}
		if changed.before != nil && len(unserved(changed)) > 0 {
			return Users
		}
		reach = Shippers
	}
	return reach
}
