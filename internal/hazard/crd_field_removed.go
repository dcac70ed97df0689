package hazard

import (
	"fmt"
	"maps"
	"slices"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
	"stile.dev/stile/internal/remedy"
)

var crdFieldRemoved = Hazard{
	ID: "crd-field-removed",
	Doc: `A field leaves a CRD's schema. The API server then hides it in every object, without a word, and drops it for
good at the next write. Save the objects, and move the data to whatever took the field's place. A field of the status
is a note, since its controller writes it anew. With a cluster, stile names the objects that set the field.`,
	find: func(c *change) (found []component.Finding) {
		for _, changed := range c.changedCRDs() {
			next, removed := changed.after, changed.schemas().Removed
			instances, counted := c.instances(next.Name)
			if counted && len(instances.Pruned) > 0 {
				removed = slices.Sorted(maps.Keys(instances.Pruned))
			}
			for _, path := range removed {
				finding := c.removedField(next, path, instances.Pruned[path], counted)
				finding.Unused = counted && instances.Count == 0 && !crd.InStatus(path)
				found = append(found, finding)
			}
		}
		return found
	},
}

func (c *change) removedField(next crd.CRD, path string, setters component.Sample, counted bool) component.Finding {
	switch {
	case crd.InStatus(path):
		return note(next.Ref, path, "%s leaves the schema.", path)
	case counted && setters.Count == 0:
		return note(next.Ref, path, "%s leaves the schema. No object sets it.", path)
	}
	finding := component.Finding{
		Severity: component.Warning, Object: next.Ref, Field: path,
		Headline: "check that no object sets the fields that go",
		Message:  path + " leaves the schema, so an object that sets it loses it.",
		Steps:    steps(c.fix.BackUpInstances(next.Name)),
	}
	if counted {
		finding.Severity, finding.Headline = component.Error, "move data out of the fields that go"
		finding.Message = fmt.Sprintf("%s leaves the schema, and %s %s it.", path, named(setters),
			agree(setters.Count, "loses", "lose"))
		finding.Irreversible = fmt.Sprintf("%s is dropped from the objects of %s.", path, next.Name)
		finding.Steps = append(finding.Steps, remedy.Advice("move-data", "Move the data to what takes the field's place."))
	}
	return finding
}
