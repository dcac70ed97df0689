package hazard

import "stile.dev/stile/internal/component"

var crdWindow = Hazard{
	ID: "crd-window",
	Doc: `The deprecation window of an API version is cut short. A new version first arrives served but not stored. At
least one minor release later it may become the storage version. The old one is then marked deprecated, and may go at
least one minor release after that. That way every release reads what the next one wrote, and can be rolled back to.
It is a note for the operator's authors; a jump over several releases may skip a stage that they kept.`,
	find: func(c *change) (found []component.Finding) {
		from, to := c.versions()
		withinMinor := from != nil && to != nil && from.LessThan(to) && from.Major() == to.Major() && from.Minor() == to.Minor()
		for _, changed := range c.changedCRDs() {
			before, after := *changed.before, changed.after
			add := func(format string, arguments ...any) {
				found = append(found, note(after.Ref, "spec.versions", format, arguments...))
			}
			storage := after.Storage().Name
			if !before.Serves(storage) && before.Storage().Name != storage {
				add("%s becomes the storage version without having been served first.", storage)
			} else if withinMinor && before.Storage().Name != storage {
				add("%s becomes the storage version in a patch release.", storage)
			}
			for _, name := range unserved(changed) {
				if version, _ := before.Find(name); !version.Deprecated {
					add("%s goes without having been marked deprecated.", name)
				} else if version.Storage {
					add("%s goes in the release that stops storing it.", name)
				} else if withinMinor {
					add("%s goes in a patch release.", name)
				}
			}
		}
		return found
	},
}
