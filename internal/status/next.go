package status

import (
	"regexp"
	"slices"
	"strings"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/ownapi"
	planner "stile.dev/stile/internal/plan"
)

// A Command is something to type.
type Command struct {
	// Purpose says when or why, as "To go on".
	Purpose string `json:"purpose"`
	Run     string `json:"run"`
}

// next returns what a person can do about a plan that does not go on by itself.
func next(plan *v1alpha1.UpdatePlan, p *Plan, vacant bool) (commands []Command) {
	offer := func(purpose, verb string, arguments ...string) {
		words := append([]string{"stile", verb, plan.Name}, arguments...)
		if plan.Namespace != "" && plan.Namespace != ownapi.Namespace {
			words = append(words, "--plan-namespace", plan.Namespace)
		}
		commands = append(commands, Command{purpose, shellLine(words)})
	}
	byHand, i := plan.Spec.ServiceAccountName == "", p.Current()
	switch {
	case p.State.Ended():
		if _, err := planner.WayBack(plan); p.State != v1alpha1.Completed && err == nil {
			offer("To plan the way back", "rollback")
		}
		return commands
	case i == len(p.Steps), plan.Spec.Abort:
	case p.State == v1alpha1.NotStarted && byHand:
		offer("To review and run it", "apply")
		return commands
	case plan.Spec.Steps[i].Action.Manual != nil && plan.Spec.Steps[i].Action.Manual.Blocks:
		offer("To end this plan, so that a new one can run", "abort")
		return commands
	default:
		advise(plan, p, i, offer)
	}
	if vacant {
		offer("To take up the run", "apply")
	}
	return commands
}

// advise offers what the step at a place waits for.
func advise(plan *v1alpha1.UpdatePlan, p *Plan, i int, offer func(purpose, verb string, arguments ...string)) {
	planned, step := plan.Spec.Steps[i], p.Steps[i]
	var accept []string
	for _, v := range p.Violations {
		if v.Holds {
			accept = append(accept, "--accept", v.ID)
		}
	}
	if len(accept) > 0 {
		offer("To accept that conduct and go on", "commence", accept...)
	}
	_, end := plan.Spec.Run(i)
	uncommenced := slices.IndexFunc(plan.Spec.Steps[i:end], func(s v1alpha1.Step) bool { return !s.Commence })
	switch manual := planned.Action.Manual; {
	case step.Took != nil:
		if step.State == v1alpha1.Stuck && plan.Status.Of(step.ID).Waiting {
			offer("To give up here", "abort")
		}
	case manual != nil && !planned.Confirmed:
		offer("When you have done it", "commence", step.ID)
	case uncommenced >= 0:
		offer("To let the next step go", "commence", plan.Spec.Steps[i+uncommenced].ID)
	case step.Gate == v1alpha1.WorldGate:
		offer("To end this plan, and make one for the cluster as it is", "abort")
	case step.Gate == v1alpha1.HealthGate:
		offer("If this plan is the cure", "commence", "--skip-gate", string(step.Gate))
		fallthrough
	case step.Gate != "" && step.Gate != v1alpha1.WindowGate:
		offer("To give up instead", "abort")
	}
}

var bareWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// shellLine quotes what needs it: a saved plan has not been through the API server's checks.
func shellLine(words []string) string {
	for i, word := range words {
		if !bareWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
