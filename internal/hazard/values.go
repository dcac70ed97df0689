package hazard

import (
	"fmt"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/remedy"
)

var valuesRejected = Hazard{
	ID: "values-rejected",
	Doc: `The new chart refuses values that the old one took: they break its values.schema.json, or a template fails on
them. The upgrade stops before it changes anything. Change the key that is named, and check again: the other hazards
can be looked for only once the chart renders. It is a warning where some of your values could not be read.`,
	blind: true,
	find: func(c *change) (found []component.Finding) {
		// Where the old side fails too, the values at hand are not the ones in use.
		if c.New == nil || c.New.Refusal == nil || c.From != nil && (c.Old == nil || c.Old.Refusal != nil) {
			return nil
		}
		for _, reason := range c.New.Refusal.Reasons {
			finding := component.Finding{
				Severity: component.Error, Field: reason.Key, Headline: "change the values that the chart refuses",
				Message: "The chart refuses your values: " + sentence(reason.Message),
				Steps:   steps(remedy.Edit("edit-values", "Change your values to fit the new chart, and check again.")),
			}
			if reason.Key != "" {
				finding.Message = "The chart refuses " + reason.Key + ": " + sentence(reason.Message)
			}
			if len(c.To.Skipped) > 0 {
				finding.Severity = component.Warning
			}
			found = append(found, finding)
		}
		return found
	},
}

var valuesIgnored = Hazard{
	ID: "values-ignored",
	Doc: `A key that you set shaped the old render, and does not shape the new one. Helm says nothing of keys that a
chart does not read, so the setting silently falls back to the chart's default. stile proves it by rendering both
sides with the key altered, and names the key that took over where it can find one. Rename the key, or drop it.
It is a warning where the deployer is told to reuse values, since it then ignores the new chart's own defaults.`,
	find: func(c *change) (found []component.Finding) {
		if c.From != nil && c.To != nil && c.To.Options.ReusesValues && c.From.Version != c.To.Version && !c.installs() {
			found = append(found, component.Finding{
				Severity: component.Warning, Headline: "stop reusing the old chart's values",
				Message: c.does.Title + " is told to reuse values, so it renders the new chart with the old one's defaults. " +
					"This check is of the new ones.",
				Steps: steps(remedy.Edit("reset-values",
					"Write down the values that you need, and take preserveValues, reuseValues or reuse_values out.")),
			})
		}
		for _, value := range c.Probes.Ignored {
			finding := component.Finding{
				Severity: component.Error, Field: value.Key, Headline: "move values that are no longer read",
				Message: "You set " + value.Key + ", which the new chart no longer reads.",
				Steps: steps(remedy.Edit("edit-values",
					"Find what takes its place in the new chart's values.yaml, or drop it if you can do without.")),
			}
			if value.Shaped.Kind != "" {
				finding.Message = fmt.Sprintf("You set %s, which shaped %s and is no longer read.", value.Key, value.Shaped)
			}
			if value.Successor != "" {
				finding.Message += " " + value.Successor + " has taken over."
				finding.Steps = steps(remedy.Edit("edit-values", "Rename the key in your values."))
			}
			found = append(found, finding)
		}
		return found
	},
}

var defaultChanged = Hazard{
	ID: "default-changed",
	Doc: `A default that you never set has changed, and it shapes what is installed: a flag, a feature gate, a number
of replicas, a port. Image tags are left out. To keep the old behaviour, set the key to its old value.`,
	find: func(c *change) (found []component.Finding) {
		for _, value := range c.Probes.Defaults {
			finding := note(component.Ref{}, value.Key, "The default of %s changes.", value.Key)
			if value.Old != "" {
				finding.Message = fmt.Sprintf(
					"The default of %s changes from %s to %s.",
					value.Key,
					brief(value.Old),
					brief(value.New),
				)
				finding.Steps = steps(remedy.Edit("keep-default",
					fmt.Sprintf("To keep the old one, set %s to %s in your values.", value.Key, value.Old)))
			}
			found = append(found, finding)
		}
		return found
	},
}

func brief(text string) string { return component.Clip(text, 60) }
