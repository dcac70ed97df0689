package hazard

import (
	"slices"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
	"stile.dev/stile/internal/remedy"
)

var crdMissing = Hazard{
	ID: "crd-missing",
	Doc: `An object's kind is served by no CRD by the time that it is applied. Helm looks up every kind before it applies
anything, so even a CRD among the same chart's templates comes too late. Put the CRD in place first. Without a cluster,
this is known only where the CRD comes or goes in the same change.`,
	find: func(c *change) (found []component.Finding) {
		for _, object := range c.applied() {
			if !isCustom(object.Ref) {
				continue
			}
			if finding := c.missingKind(object); finding.Message != "" {
				finding.Object, finding.Headline = object.Ref, "put the CRDs in place first"
				found = append(found, finding)
			}
		}
		return append(found, c.strandedByDeletion()...)
	},
}

func (c *change) missingKind(object component.Object) component.Finding {
	finding := component.Finding{Severity: component.Error}
	api := object.APIVersion + " " + object.Kind
	old, was := c.old.byKey[object.Key()]
	if c.Cluster.APIs[object.APIVersion+"/"+object.Kind] || c.Cluster.APIs == nil && was && old.APIVersion == object.APIVersion {
		return finding
	}
	var lacking *change
	for _, owner := range append([]*change{c}, c.neighbours()...) {
		changed, provides := owner.provider(object.Ref)
		if !provides {
			continue
		}
		if !changed.after.Serves(object.Version()) {
			// An old crds/ says little of what the cluster has.
			if owner.writes(changed.after.Object, changed.before != nil) {
				lacking = owner
			}
			continue
		}
		if c.Cluster.APIs == nil && changed.before != nil && changed.before.Serves(object.Version()) {
			return finding
		}
		if c.sharesUnit(owner) {
			return owner.lateOwnCRD(object, changed)
		}
		if !owner.Idle && !c.follows(owner) {
			finding.Message = api + " comes with " + owner.name() + " in this same change, and nothing makes that go first."
			finding.Steps = steps(c.fix.Order(owner.name()))
			if c.does.Reconciles && !c.does.Stores {
				finding.Severity = component.Warning // it tries a few times
			}
		}
		return finding
	}
	if lacking != nil {
		finding.Message = "The CRD that " + lacking.name() + " brings does not serve " + api + "."
		finding.Steps = steps(remedy.Edit("match-versions", "Take versions of the two that agree on the API."))
	} else if c.Cluster.APIs != nil {
		finding.Message = "The cluster does not serve " + api + ", and nothing in this change brings it."
		finding.Steps = steps(
			remedy.Advice("install-crd", "Install what provides the kind, or turn the object off in your values."),
		)
	}
	return finding
}

func (c *change) lateOwnCRD(object component.Object, changed crdChange) component.Finding {
	finding := component.Finding{Severity: component.Error}
	next := changed.after
	// Hooks are looked up one by one, when their turn comes.
	lookedUpFirst := c.does.Stores && object.Origin == component.FromTemplate
	switch {
	case c.isLeftBehind(changed) && c.installs() && c.To.Options.SkipInstallCRDs && c.Cluster.APIs == nil:
		finding.Severity = component.Warning
		finding.Message = "The chart's crds/ is turned off, and nothing in sight brings its CRD instead."
		finding.Steps = steps(c.fix.ApplyTemplatedCRD(next.Name))
	case c.isLeftBehind(changed):
		finding.Message = "Its CRD is in crds/, which " + c.does.Title + " does not apply, so " + object.APIVersion + " " +
			object.Kind + " is not served and the upgrade fails."
		finding.Steps = c.applyStaleCRDs()
	case !c.does.Stores && !c.does.Reconciles && c.otherShipper(next) == nil:
		finding.Message = "Its CRD comes in the same apply, and " + c.does.Title + " looks up every kind before it applies any."
		finding.Steps = steps(c.fix.ApplyTemplatedCRD(next.Name))
	case !lookedUpFirst, next.Origin == component.FromCRDsFolder && c.writes(next.Object, changed.before != nil):
	case c.otherShipper(next) == nil:
		finding.Message = "Its CRD comes in the same upgrade, and " + c.does.Title + " looks up every kind before it applies any."
		finding.Steps = steps(c.fix.ApplyCRDs([]string{next.Name}))
		if next.Origin == component.FromTemplate {
			finding.Steps = steps(c.fix.ApplyTemplatedCRD(next.Name), c.fix.Adopt(next.Ref, *c.To))
		}
	}
	return finding
}

// applyStaleCRDs returns the step of crd-stale, for a finding that has the same cause.
func (c *change) applyStaleCRDs() []component.Step {
	for _, finding := range crdStale.find(c) {
		if len(finding.Steps) > 0 {
			return finding.Steps
		}
	}
	return nil
}

// strandedByDeletion finds the objects, of any component, whose CRD this change deletes.
func (c *change) strandedByDeletion() (found []component.Finding) {
	for _, object := range c.deleted() {
		if !object.IsCRD() || c.new.has(object.Key()) || c.neighbourWith(object.Key()) != nil {
			continue
		}
		gone := crd.Parse(object)
		for _, user := range append([]*change{c}, c.neighbours()...) {
			index := slices.IndexFunc(user.new.objects, func(o component.Object) bool { return gone.Defines(o.Ref) })
			if index >= 0 {
				found = append(found, component.Finding{
					Severity: component.Error, Object: user.new.objects[index].Ref,
					Headline: "keep the CRDs that are still in use",
					Message:  user.name() + " still has it, and this change deletes its CRD, " + gone.Name + ".",
					Steps:    steps(c.keep(object)),
				})
			}
		}
	}
	return found
}
