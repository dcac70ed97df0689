package hazard

import (
	"slices"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/remedy"
)

var renderDuplicate = Hazard{
	ID: "render-duplicate",
	Doc: `The new chart renders an object twice, or writes a key twice in one map. Helm 4 lets the last one win, so a
chart's own tests do not notice. Flux passes every render through Kustomize, which refuses both, and the upgrade fails
before anything is applied. It is a warning in a hook, which Flux leaves alone under postRenderStrategy nohooks. It is a
warning under client-side apply too, since Helm 3 fails on a new object that comes twice.`,
	find: func(c *change) (found []component.Finding) {
		for _, twice := range c.newDuplicates() {
			finding := component.Finding{
				Severity: component.Error, Object: twice.Object, Field: twice.Field,
				Headline: "mend what the chart renders twice", Message: "It is rendered twice",
				Steps: steps(remedy.Edit("mend-object",
					"Drop the value that repeats it, or take a version of the chart that renders it once.")),
			}
			if twice.Field != "" {
				finding.Message = "It has " + twice.Field + " twice"
			}
			switch {
			case c.does.PostRenders && !twice.InHook:
				finding.Message += ", which " + c.does.Title + " refuses."
			case c.does.PostRenders && !c.To.Options.RawHooks:
				finding.Severity = component.Warning
				finding.Message += ", which " + c.does.Title + " refuses if it post-renders hooks, as it does by default."
			case c.mayBeHelm3() && twice.Field == "" && !twice.InHook && !c.old.has(twice.Object.Key()):
				finding.Severity = component.Warning
				finding.Message += ", which Helm 3 fails on half way."
			default:
				continue
			}
			found = append(found, finding)
		}
		return found
	},
}

// mayBeHelm3 is false for the controllers, which are built on Helm 4.
func (c *change) mayBeHelm3() bool {
	return c.does.Stores && !c.does.Reconciles && c.does.Apply != component.ServerSide
}

// newDuplicates leaves out those that the same kind of deployer has put up with before.
func (c *change) newDuplicates() []component.Duplicate {
	if c.did.PostRenders != c.does.PostRenders {
		return duplicatesIn(c.New)
	}
	return without(duplicatesIn(c.New), duplicatesIn(c.Old))
}

func duplicatesIn(rendering *component.Rendering) []component.Duplicate {
	if rendering == nil {
		return nil
	}
	found := slices.Clone(rendering.RepeatedKeys)
	first := map[component.Ref]component.Object{}
	for _, object := range rendering.Objects {
		if object.Origin == component.FromCRDsFolder || component.Get(object.Body, "metadata", "name") == nil {
			continue
		}
		// Kustomize goes by the namespace as it is written.
		written := object.Ref
		written.Namespace = component.At[string](object.Body, "metadata", "namespace")
		other, seen := first[written]
		if !seen || other.Origin == component.FromHook {
			first[written] = object
		}
		twice := component.Duplicate{
			Object: object.Ref, InHook: object.Origin == component.FromHook || other.Origin == component.FromHook,
		}
		if seen && !slices.Contains(found, twice) {
			found = append(found, twice)
		}
	}
	return found
}
