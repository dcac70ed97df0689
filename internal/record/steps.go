package record

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
)

// stepsOf returns the steps of the transitions in order. Those of several say which boundary they are for.
func stepsOf(transitions []*Transition, deployer component.Deployer) []component.Step {
	steps := []component.Step{}
	for _, t := range transitions {
		own := slices.Concat(t.hookSteps(component.Before), t.steps(deployer), t.hookSteps(component.After))
		for i := range own {
			if len(transitions) > 1 {
				own[i].ID += "-" + kebab(t.name())
				own[i].Description = "For " + t.name() + ": " + own[i].Description
			}
		}
		steps = append(steps, own...)
	}
	return steps
}

// steps returns the deployer's steps or, with no deployer, those of every group.
func (c *Claim) steps(deployer component.Deployer) []component.Step {
	steps := []component.Step{}
	for _, group := range c.StepsByDeployer {
		deployers := c.deployersOf(group)
		if deployer != "" && !slices.Contains(deployers, deployer) {
			continue
		}
		if deployer != "" || len(deployers) == len(component.Deployers) {
			deployers = nil
		} else if len(deployers) == 0 {
			continue
		}
		for _, s := range group.Steps {
			steps = append(steps, component.Step{
				ID: s.ID, Description: s.Description, Reason: s.Reason, Run: s.Run, When: s.When, Deployers: deployers,
				SettledBy: s.SettledBy,
			})
		}
	}
	return steps
}

func (c *Claim) deployersOf(group StepGroup) []component.Deployer {
	if group.Deployers != nil {
		return slices.Clone(group.Deployers)
	}
	return slices.DeleteFunc(slices.Clone(component.Deployers), func(d component.Deployer) bool {
		return slices.ContainsFunc(c.StepsByDeployer, func(g StepGroup) bool { return slices.Contains(g.Deployers, d) })
	})
}

var hookPhases = map[string]component.When{"pre-upgrade": component.Before, "post-upgrade": component.After}

func (t *Transition) hookSteps(when component.When) (steps []component.Step) {
	for _, hook := range t.Hooks {
		if hookPhases[hook.Phase] == when {
			steps = append(steps, component.Step{
				ID:          kebab(hook.Phase + "-" + strings.TrimSuffix(path.Base(hook.File), path.Ext(hook.File))),
				Description: fmt.Sprintf("Apply the component's manifest %s %s the upgrade.", hook.File, when),
				Reason:      "The record lists it as a hook, and stile does not apply hooks.",
				When:        when,
			})
		}
	}
	return steps
}

var notKebab = regexp.MustCompile(`[^a-z0-9]+`)

func kebab(text string) string {
	return strings.Trim(notKebab.ReplaceAllString(strings.ToLower(text), "-"), "-")
}
