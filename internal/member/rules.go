package member

import (
	"errors"
	"slices"
	"strings"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/plan"
	"stile.dev/stile/internal/planning"
)

// rules are what a plan is held to, beyond its verdict.
type rules struct {
	// trust may be nil.
	trust func(repository string) error
	// byCommit says that nothing but a commit may change a component.
	byCommit bool
}

// obstacle says why there is no plan that can run, or returns "".
func (r rules) obstacle(planned planning.Planned, cause error) string {
	// Neither an accepted doubt nor a deployer that fetches for itself gets a chart past this.
	for _, a := range planned.Report.Components {
		if to := a.Change.To; r.trust != nil && to != nil {
			if err := r.trust(repositoryOf(*to)); err != nil {
				return sentence("%s cannot be installed: %v", a.Name, err)
			}
		}
	}
	if doubt, is := errors.AsType[*plan.Unaccepted](cause); is {
		return sentence("stile cannot tell whether it is safe: %.700s. If you have judged that yourself, add %s to plans.accept",
			strings.TrimSuffix(someOf(doubt.Causes), "."), strings.Join(doubt.Words, ", "))
	} else if cause != nil {
		return sentence("No plan can be made: %v", cause)
	}
	steps := planned.Plan.Spec.Steps
	if len(steps) > maxSteps {
		return sentence("The plan has %d steps, and may have %d", len(steps), maxSteps)
	}
	for _, step := range steps {
		if manual := step.Action.Manual; manual != nil && manual.Blocks {
			return sentence("%s. %s %s", strings.TrimSuffix(step.Name, "."), manual.Cause, manual.Instructions)
		}
	}
	if r.byCommit {
		return uncommittable(planned.Plan)
	}
	return ""
}

func repositoryOf(c component.Component) string {
	if c.Local != nil || c.Rendered != nil {
		return ""
	}
	return c.Repository
}

// uncommittable says which change of a component a commit of its pin would not bring about.
func uncommittable(p *v1alpha1.UpdatePlan) string {
	pinned := map[string]bool{}
	for _, step := range p.Spec.Steps {
		c, _ := p.Spec.Component(step.Component)
		switch action := step.Action; {
		case action.EditPin != nil && byHand(step, true):
			return sentence("The pin of %s cannot be committed. %s", c.ID, strings.Join(step.Constraints, " "))
		case action.EditPin != nil:
			pinned[c.ID] = act.Plain(c).Behaviour().Reconciles
		case action.Upgrade == nil && action.Uninstall == nil:
		case !pinned[c.ID]:
			return sentence("%s would be changed in the cluster, and the mode GitOps only commits the pins of what Flux or "+
				"Argo CD installs from the repository. Make this change there", c.ID)
		default:
			pinned[c.ID] = false
		}
	}
	return ""
}

// needsPerson says why no policy may let a plan go ahead unread, or returns "".
func (r rules) needsPerson(planned planning.Planned) string {
	for _, step := range planned.Plan.Spec.Steps {
		switch upgrade := step.Action.Upgrade; {
		case byHand(step, r.byCommit):
			return sentence("A person must do the step %s: %s", step.ID, step.Name)
		case step.Action.Uninstall != nil:
			return sentence("It removes %s", step.Component)
		case upgrade != nil && upgrade.ServerSide:
			return sentence("It has %s applied server-side, which no policy covers", step.Component)
		}
	}
	if planned.Report.Incomplete {
		return "A part of the cluster could not be read."
	}
	for _, a := range planned.Report.Components {
		switch {
		case a.Move == component.Downgraded:
			return sentence("It takes %s back from %s to %s", a.Name, a.From, a.To)
		case a.Standing == component.Safe, a.Standing == component.Clear:
		case a.Standing != component.Manual || !mended(a) || len(fixesOf(planned.Plan.Spec.Steps)) == 0:
			return sentence("The verdict on %s is %s, and the plan's fixes do not account for that", a.Name, a.Standing)
		}
	}
	return ""
}

var mends = []component.FixKind{
	component.ApplyCRDs, component.MigrateObjects, component.Adopt, component.Keep, component.Recreate, component.Delete,
	component.Patch, component.RewriteManifest,
}

// mended reports whether everything that stands against a move has a fix that stile makes.
func mended(a assess.Assessment) bool {
	if !a.Change.Analysed() || a.Change.Unseen || a.Record.Verdict == component.Unversioned ||
		a.Record.Verdict == component.Manual && !a.Record.Accepted {
		return false
	}
	return !slices.ContainsFunc(a.Findings, func(f component.Finding) bool {
		return f.Severity != component.Note && !f.Accepted &&
			!slices.ContainsFunc(f.Steps, func(s component.Step) bool { return slices.Contains(mends, s.Fix.Kind) })
	})
}
