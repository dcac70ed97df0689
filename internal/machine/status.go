package machine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

// The reasons of events.
const (
	UpgradeStarted         = "UpgradeStarted"
	StepStarted            = "StepStarted"
	GateSkipped            = "GateSkipped"
	StepStuck              = "StepStuck"
	StepCompleted          = "StepCompleted"
	StepFailed             = "StepFailed"
	ComponentUpgraded      = "ComponentUpgraded"
	ComponentUpgradeFailed = "ComponentUpgradeFailed"
	ConductViolated        = "ConductViolated"
	PlanCompleted          = "PlanCompleted"
	PlanFailed             = "PlanFailed"
	PlanAborted            = "PlanAborted"
)

func (s step) tell(reason, message string) {
	s.Events = append(s.Events, Event{Reason: reason, Step: s.ID, Message: message, User: s.CommencedBy})
}

func (s step) warn(reason, message string) {
	s.tell(reason, message)
	s.Events[len(s.Events)-1].Warning = true
}

// stamp returns the time as it will read once it has been stored.
func (t *turn) stamp() *metav1.Time { return &metav1.Time{Time: t.now.Truncate(time.Second)} }

func anyCommenced(steps []v1alpha1.Step) bool {
	return slices.ContainsFunc(steps, func(s v1alpha1.Step) bool { return s.Commence })
}

// align gives the status an entry for each step, as those that have not started may have been edited.
func (t *turn) align() {
	known := make(map[string]v1alpha1.StepStatus, len(t.Status.Steps))
	for _, state := range t.Status.Steps {
		known[state.ID] = state
	}
	t.Status.Steps = make([]v1alpha1.StepStatus, len(t.spec.Steps))
	reached := true
	for i, planned := range t.spec.Steps {
		state := known[planned.ID]
		if state.StartedAt == nil && !state.Status.Ended() {
			if !reached {
				state = v1alpha1.StepStatus{}
			}
			if state.Status = v1alpha1.NotStarted; planned.Commence {
				state.Status = v1alpha1.Scheduled
			}
		}
		if !coherent(planned, state) {
			state.Phase, state.Message = v1alpha1.CleaningUp, "Its status was edited."
			state.Failure = &v1alpha1.Failure{At: *t.stamp(), Cause: state.Message}
		}
		state.Number, state.ID, state.Name = int32(i+1), planned.ID, planned.Name
		t.Status.Steps[i], reached = state, reached && state.Status == v1alpha1.Completed
	}
}

// coherent reports whether a step that is on its way back has what that takes.
func coherent(planned v1alpha1.Step, state v1alpha1.StepStatus) bool {
	return state.Phase != v1alpha1.RollingBack && state.Phase != v1alpha1.VerifyingRollback ||
		planned.Action.Upgrade != nil && state.Failure != nil && state.Failure.Fixes >= 0 && state.Checkpoint.Release != nil
}

// sumUp fills in what the status says of the whole plan.
func (t *turn) sumUp(generation int64) {
	status, i := &t.Status, Current(&t.Status)
	status.ObservedGeneration, status.Progress = generation, fmt.Sprintf("%d/%d", i, len(status.Steps))
	current := v1alpha1.StepStatus{}
	if i < len(status.Steps) {
		current = status.Steps[i]
	}
	status.Step, status.Message = current.ID, current.Message
	switch {
	case status.Status.Ended():
		t.announceEnd()
	case current.StartedAt == nil && current.ID != "" && !current.Status.Ended() &&
		(step{turn: t, Step: &t.spec.Steps[i], place: i}).uncommenced() != "":
		status.Status, status.Message = v1alpha1.Paused, cmp.Or(current.Message, "The next step is not commenced.")
	case current.Status == v1alpha1.Scheduled && (status.StartedAt == nil || current.Message != ""),
		current.Status == v1alpha1.Stuck:
		status.Status = current.Status
	default:
		status.Status = v1alpha1.InProgress
	}
	status.Message = cmp.Or(clipped(t.note), status.Message)
	for _, end := range []v1alpha1.State{v1alpha1.Completed, v1alpha1.Failed} {
		condition := metav1.Condition{
			Type: string(end), Status: metav1.ConditionFalse, Reason: string(status.Status), LastTransitionTime: *t.stamp(),
		}
		if status.Status == end {
			condition.Status, condition.Message = metav1.ConditionTrue, status.Message
		}
		meta.SetStatusCondition(&status.Conditions, condition)
	}
}

func (t *turn) announceEnd() {
	event := Event{Reason: PlanAborted, Step: t.Status.Step, Warning: true}
	switch t.Status.Status {
	case v1alpha1.Completed:
		event, t.Status.Message = Event{Reason: PlanCompleted}, "Every step is done."
	case v1alpha1.Failed:
		event.Reason = PlanFailed
	}
	event.Message = t.Status.Message
	t.Events = append(t.Events, event)
}

// sentences joins texts, each with its full stop.
func sentences(texts ...string) string {
	var whole []string
	for _, text := range texts {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		if !strings.ContainsAny(text[len(text)-1:], ".!?") {
			text += "."
		}
		whole = append(whole, text)
	}
	return strings.Join(whole, " ")
}

// maxMessage keeps a plan of many steps well within what the API server stores.
const maxMessage = 1000

func clipped(text string) string { return component.Clip(text, maxMessage) }
