package rehearse

import (
	"errors"
	"strings"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/plan"
)

// Stopped is the outcome of a plan, or a step, that waits for a person.
const Stopped Outcome = "stopped"

// A PlanRun is how one cluster's plan went, with its fixes.
type PlanRun struct {
	Cluster string `json:"cluster"`
	Stage
	Steps []StepRun `json:"steps"`
	// Objects counts the custom resources that were followed through the run.
	Objects int `json:"objects"`
	// Intact says that each of them is still there, with all its fields. Losses says what is not.
	Intact  bool     `json:"intact"`
	Losses  []string `json:"losses"`
	Skipped []string `json:"skipped"`
}

// A StepRun is how one step of a plan went.
type StepRun struct {
	ID      string  `json:"id"`
	Name    string  `json:"name"`
	Outcome Outcome `json:"outcome"`
	Message string  `json:"message,omitempty"`
}

func newPlanRun(outcome Outcome, cause string) PlanRun {
	return PlanRun{
		Stage: Stage{Outcome: outcome, Cause: cause},
		Steps: []StepRun{}, Intact: true, Losses: []string{}, Skipped: []string{},
	}
}

// Unplanned is the run of a plan that could not be made.
func Unplanned(cause error) PlanRun {
	if doubts, unaccepted := errors.AsType[*plan.Unaccepted](cause); unaccepted {
		return newPlanRun(NotRun, "A plan needs --accept "+strings.Join(doubts.Words, ",")+".")
	}
	return newPlanRun(NotRun, "There is no plan: "+cause.Error()+".")
}

// resultOf reads a plan's status. Omitted says, by id, why steps were left out.
func resultOf(steps []v1alpha1.Step, omitted map[string]string, status v1alpha1.UpdatePlanStatus) PlanRun {
	run := newPlanRun(Succeeded, "")
	for _, step := range steps {
		state := status.Of(step.ID)
		result := StepRun{ID: step.ID, Name: step.Name, Outcome: NotRun, Message: omitted[step.ID]}
		switch {
		case result.Message != "" || run.Outcome != Succeeded:
		case state.Status == v1alpha1.Completed && step.Action.Upgrade != nil:
			result.Outcome = Succeeded // its message speaks of health, which was not judged
		case state.Status == v1alpha1.Completed:
			result.Outcome, result.Message = Succeeded, state.Message
		default:
			result.Outcome, result.Message = Stopped, state.Message
			if manual := step.Action.Manual; manual != nil {
				result.Message = strings.TrimSpace(manual.Cause + " " + manual.Instructions)
			} else if state.Failure != nil {
				result.Outcome = Failed
			}
			run.Stage = Stage{Outcome: result.Outcome, Cause: result.Message}
		}
		run.Steps = append(run.Steps, result)
	}
	return run
}
