package hazard

import (
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
)

var crdDropped = Hazard{
	ID: "crd-dropped",
	Doc: `The new chart no longer templates this CRD, so the deployer deletes it, and Kubernetes then deletes every
object of its kind in every namespace. Moving a CRD from the templates to crds/ counts as dropping it. Mark it as kept
beforehand, and delete it yourself once nothing needs its objects. With a cluster that has no such object, it is a note.
Argo CD, unlike Helm, also deletes a CRD that is a hook, at every sync.`,
	onRollback: true,
	find: func(c *change) (found []component.Finding) {
		for _, object := range c.deleted() {
			if !object.IsCRD() || c.taker(object) != nil {
				continue
			}
			kind := crd.Parse(object).Names.Kind
			lost := "every " + kind + " in the cluster"
			instances, counted := c.instances(object.Name)
			if counted && instances.Count == 0 && !c.new.has(object.Key()) {
				finding := note(object.Ref, "", "%s deletes it. The cluster has no %s.", c.deleter(), kind)
				finding.Unused = true
				found = append(found, finding)
				continue
			}
			if counted {
				lost = "its " + component.Count(instances.Count, "object", "objects")
			}
			found = append(found, component.Finding{
				Severity: component.Error, Object: object.Ref,
				Headline:     "keep the CRDs that would be deleted",
				Message:      c.deleter() + " deletes it, and with it " + lost + ".",
				Irreversible: "Unless it is kept, " + object.Name + " is deleted with its objects.",
				Steps:        steps(c.fix.BackUpInstances(object.Name), c.keep(object)),
			})
		}
		return append(found, c.discardedCRDs()...)
	},
}

func (c *change) discardedCRDs() (found []component.Finding) {
	for _, next := range c.new.objects {
		if instances, counted := c.instances(next.Name); next.IsCRD() && c.discards(next) && (!counted || instances.Count > 0) {
			found = append(found, c.discardFinding(next, "every "+crd.Parse(next).Names.Kind+" in the cluster"))
		}
	}
	return found
}
