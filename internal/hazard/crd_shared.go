package hazard

import (
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
	"stile.dev/stile/internal/remedy"
)

var crdShared = Hazard{
	ID: "crd-shared",
	Doc: `Two components ship the same CRD with different schemas, and one overwrites the other's. Whichever is applied
last wins, and the other then runs against a schema that it was not built for. Give the CRD one owner, and turn it off
in the other's values.`,
	find: func(c *change) (found []component.Finding) {
		for _, changed := range c.crds() {
			ours := changed.after
			if old, was := c.old.byKey[ours.Key()]; was && crd.SameSpec(crd.Parse(old), ours) || !c.writes(ours.Object, true) {
				continue
			}
			for _, neighbour := range c.neighbours() {
				theirs, ships := neighbour.new.byKey[ours.Key()]
				// One that has turned its own crds/ off relies on this one.
				if !ships || theirs.Origin == component.FromCRDsFolder && neighbour.To.Options.CRDs == component.CRDsIgnored ||
					crd.SameSpec(crd.Parse(theirs), ours) {
					continue
				}
				found = append(found, component.Finding{
					Severity: component.Warning,
					Object:   ours.Ref,
					Field:    "spec",
					Headline: "give each CRD one owner",
					Message:  neighbour.name() + " ships it too, with another schema, which this one overwrites.",
					Steps: steps(
						remedy.Edit("one-owner", "Turn the CRD off in one of the two, or move both to one version of it."),
					),
				})
				break
			}
		}
		return found
	},
}
