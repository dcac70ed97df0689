package hazard

import (
	"fmt"
	"slices"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
)

var crdStoredVersionRemoved = Hazard{
	ID: "crd-stored-version-removed",
	Doc: `The new CRD lacks a version that objects have been stored in, so the API server refuses it. The CRD's
status.storedVersions lists every version that was ever the storage version, until someone trims it. Rewrite every
object in a version that both CRDs have, then trim the list. Where they have none in common, stop first at a release
that has both. Without a cluster, losing the old storage version is an error, and losing any other is a warning.`,
	onRollback: true,
	find: func(c *change) (found []component.Finding) {
		for _, changed := range c.changedCRDs() {
			before := *changed.before
			stored := before.StoredVersions()
			_, seen := c.live(before.Key())
			if !seen {
				stored = []string{before.Storage().Name}
			}
			var gone, perhaps []string
			for _, version := range before.Versions {
				if _, stays := changed.after.Find(version.Name); stays {
					continue
				}
				if slices.Contains(stored, version.Name) {
					gone = append(gone, version.Name)
				} else if !seen {
					perhaps = append(perhaps, version.Name)
				}
			}
			if len(gone) > 0 {
				found = append(found, c.storedVersionGone(changed, some(gone)))
			} else if len(perhaps) > 0 {
				found = append(found, component.Finding{
					Severity: component.Warning, Object: changed.after.Ref, Field: "spec.versions",
					Headline: "migrate stored objects, if the cluster is old",
					Message: "It drops " + some(perhaps) + ". If this cluster ever stored objects in that, " +
						"the API server refuses the new CRD.",
					Steps: c.fix.MigrateStored(before, before.Storage().Name),
				})
			}
		}
		return found
	},
}

func (c *change) storedVersionGone(changed crdChange, gone string) component.Finding {
	before := *changed.before
	finding := component.Finding{
		Severity: component.Error, Object: changed.after.Ref, Field: "spec.versions",
		Headline: "migrate stored objects first",
		Message:  fmt.Sprintf("It drops %s, which objects are stored in, so the API server refuses the new CRD.", gone),
	}
	instances, counted := c.instances(before.Name)
	switch bridge := commonVersion(before, changed.after); {
	case bridge != "":
		finding.Steps = c.fix.MigrateStored(before, bridge)
	case counted && instances.Count == 0:
		finding.Headline, finding.Unused = "delete the old CRDs, which have no objects", true
		finding.Steps = c.fix.DeleteCRD(before.Name, "Delete it just before upgrading.")
	default:
		finding.Blocks = true
		finding.Headline = "stop at a version that has both API versions"
		finding.Message += " The two share no version to migrate through."
		finding.Steps = c.fix.DeleteCRD(before.Name, "If no release has both, delete it with its objects, "+
			"upgrade, and make them again in "+changed.after.Storage().Name+".")
	}
	return finding
}

// commonVersion returns the best version to store objects in before the upgrade, or "".
func commonVersion(before, after crd.CRD) string {
	for _, version := range slices.Concat([]crd.Version{before.Storage(), after.Storage()}, after.Versions) {
		_, was := before.Find(version.Name)
		if _, stays := after.Find(version.Name); was && stays {
			return version.Name
		}
	}
	return ""
}
