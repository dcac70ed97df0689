// Package machine decides what a plan's run does next. It is one pure function of the plan, of what was last seen and
// of the time, and both stile apply and the controller are driven by it.
//
// All that must outlive a process is in the status that it returns, which is stored before the task is begun. What was
// seen is not stored: a run that starts afresh looks again.
package machine

import (
	"time"

	"stile.dev/stile/api/v1alpha1"
)

// A Kind is what a task does.
type Kind int

// The kinds of task.
const (
	// Rest: nothing is to be done until the plan is edited, or ever.
	Rest Kind = iota
	// CheckGates reads the world for the gates that Gates names.
	CheckGates
	Suspend
	Resume
	// Act makes a pass of the step's action.
	Act
	// Verify looks at the component's health.
	Verify
	// FixBack makes a pass of one fix of the way back, RollBack of the rollback, and VerifyRollback looks at its health.
	FixBack
	RollBack
	VerifyRollback
	// CleanUp puts right what an action that is given up has left half done.
	CleanUp
	// Conclude takes a last look at conduct.
	Conclude
)

// A Task is one thing to do. The same task is given again until it is seen to be done.
type Task struct {
	Kind Kind
	// Step is the id of the step that it is for.
	Step string
	// Fix is the place of a fix in the way back.
	Fix int32
}

// Seen is what the last task has shown. Its zero value is a run that has just been taken up.
type Seen struct {
	Task Task
	// Running says that the pass has not ended.
	Running bool
	// Done, Waiting and Message are the pass's outcome. For Verify, Done means healthy.
	Done, Waiting bool
	Message       string
	// Failed says that trying again is of no use, and Setback that the pass ended in another error.
	Failed, Setback bool
	// Gate is the one that CheckGates has found closed.
	Gate v1alpha1.Gate
	// DoneSince is since when every pass of this task has been done.
	DoneSince time.Time
	// Violations may be all that were seen, or only some. They have no ids.
	Violations []v1alpha1.Violation
	// TakenUp is when this process began to run the plan.
	TakenUp time.Time
	// Leaving says that the run is to stop, and that no other is standing by.
	Leaving bool
}

// A Decision is the plan's next status, and the task to begin once that is stored.
type Decision struct {
	Status v1alpha1.UpdatePlanStatus
	// Events tell how the status differs from the last.
	Events []Event
	Task   Task
	// NotBefore is when the task is first worth doing, where that is later.
	NotBefore time.Time
}

// An Event is something that happened, for the cluster's events and the audit log.
type Event struct {
	Reason, Step, Message string
	// User is who commenced the step.
	User    string
	Warning bool
}

// Next decides.
func Next(plan *v1alpha1.UpdatePlan, seen Seen, now time.Time) Decision {
	t := &turn{spec: &plan.Spec, seen: seen, now: now, Decision: Decision{Status: *plan.Status.DeepCopy()}}
	if t.Status.Status.Ended() || t.Status.Status == "" && !t.spec.Abort && !anyCommenced(t.spec.Steps) {
		return t.Decision
	}
	t.align()
	t.noteViolations()
	for t.advance() {
		t.seen = Seen{TakenUp: seen.TakenUp, Leaving: seen.Leaving}
	}
	t.sumUp(plan.Generation)
	return t.Decision
}

// A turn is the work on one decision.
type turn struct {
	Decision
	spec *v1alpha1.UpdatePlanSpec
	seen Seen
	now  time.Time
	// note takes the place of the step's message in the plan's.
	note string
}

// advance sets the task, or changes the status and reports that there is more to decide.
func (t *turn) advance() (again bool) {
	i := Current(&t.Status)
	if t.Status.Suspended != "" && (t.seen.Leaving || !t.keepsSuspended(i)) {
		return t.resume()
	}
	switch {
	case i == len(t.spec.Steps):
		return t.conclude(v1alpha1.Completed)
	case t.Status.Steps[i].Status.Ended():
		return t.conclude(t.Status.Steps[i].Status)
	case t.seen.Leaving:
		return false
	}
	s := step{turn: t, Step: &t.spec.Steps[i], state: &t.Status.Steps[i], place: i}
	if s.state.StartedAt == nil {
		return s.await()
	}
	return s.proceed()
}

// Current returns the place of the first step that is not completed.
func Current(status *v1alpha1.UpdatePlanStatus) int {
	for i, step := range status.Steps {
		if step.Status != v1alpha1.Completed {
			return i
		}
	}
	return len(status.Steps)
}

// do sets the task, and reports whether its last pass has finished it.
func (t *turn) do(task Task) (done bool) {
	if t.ended(task) && t.seen.Done {
		return true
	}
	t.Task = task
	return false
}

// ended reports whether what was seen is a whole pass of a task.
func (t *turn) ended(task Task) bool { return t.seen.Task == task && !t.seen.Running }

// keepsSuspended reports whether the step at a place needs the suspension that is in force.
func (t *turn) keepsSuspended(i int) bool {
	if i == len(t.spec.Steps) || t.spec.Steps[i].Component != t.Status.Suspended {
		return false
	}
	planned, state := t.spec.Steps[i], t.Status.Steps[i]
	switch state.Phase {
	case v1alpha1.Acting:
		return planned.Suspend || planned.Joined
	case v1alpha1.RollingBack:
		return true
	}
	return state.Status == v1alpha1.Scheduled && planned.Joined && planned.Action.Manual == nil
}

// resume has no deadline: a plan does not end while it keeps a reconciler suspended.
func (t *turn) resume() (again bool) {
	if task := (Task{Kind: Resume}); !t.do(task) {
		if t.ended(task) {
			t.note = "Resuming " + t.Status.Suspended + ": " + t.seen.Message
		}
		return false
	}
	t.Status.Suspended = ""
	return true
}

func (t *turn) conclude(end v1alpha1.State) (again bool) {
	task := Task{Kind: Conclude}
	if t.Status.StartedAt != nil && !t.ended(task) {
		t.Task = task
		return false
	}
	t.Status.Status, t.Status.EndedAt = end, t.stamp()
	return false
}
