package machine

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
)

// wayBackLimit is the least time that a rollback gets, however short the upgrade's own deadline was.
const wayBackLimit = 5 * time.Minute

// fail gives the step up, and chooses the way back.
func (s step) fail(cause string) {
	s.giveUp(cause)
	switch upgrade := s.Action.Upgrade; {
	case upgrade == nil:
		s.failed("", s.leftBehind())
	case s.state.Checkpoint.Release == nil:
		s.stay("the upgrade had not begun")
	case upgrade.WayBack.Outlook == v1alpha1.OneWay:
		s.stay("the upgrade is one-way", upgrade.WayBack.Reasons...)
	case len(upgrade.WayBack.ByHand) > 0:
		s.stay("it needs a person first", upgrade.WayBack.ByHand[0].Instructions)
	default:
		s.enter(v1alpha1.RollingBack, sentences("Rolling back.", cause))
	}
}

func (s step) giveUp(cause string) {
	s.state.Failure = &v1alpha1.Failure{At: *s.stamp(), Cause: clipped(sentences(cause))}
}

// stay ends a failed step with no rollback.
func (s step) stay(why string, more ...string) {
	// What is left comes before the reasons, which may be long.
	told := append([]string{"No rollback was tried: " + why + ".", s.leftBehind()}, more...)
	s.failed(v1alpha1.RollbackNotTried, sentences(told...))
}

// failed settles what came of a failure. The step ends with that message once it has cleaned up.
func (s step) failed(rollback v1alpha1.RollbackResult, outcome ...string) {
	s.state.Failure.Rollback = rollback
	s.enter(v1alpha1.CleaningUp, "")
	// Each part is clipped by itself, so that a long one does not push the next out.
	s.state.Message = s.state.Failure.Cause
	for _, part := range outcome {
		s.state.Message = sentences(s.state.Message, clipped(part))
	}
}

func (s step) rollBack() (again bool) {
	failure, task, fixes := s.state.Failure, s.task(RollBack), int32(len(s.Action.Upgrade.WayBack.Fixes))
	if failure.Fixes < fixes {
		task = Task{Kind: FixBack, Step: s.ID, Fix: failure.Fixes}
	}
	switch done := (task.Kind == RollBack || s.suspendedFor(task)) && s.do(task); {
	case done && task.Kind == FixBack:
		failure.Fixes++
		s.state.Checkpoint.Fix = nil
	case done && s.state.Checkpoint.Release.Version == "":
		s.failed(v1alpha1.RollbackSucceeded, "It was uninstalled again.")
	case done:
		s.enter(v1alpha1.VerifyingRollback, s.state.Message)
	case s.seen.Task != task && s.seen.Task != s.Task:
		return false
	case s.seen.Failed || s.wayBackOverdue():
		why := "The rollback failed: " + cmp.Or(s.seen.Message, "it did not end in time")
		s.failed(v1alpha1.RollbackFailed, why, s.deletedOnTheWayBack(), s.leftDown())
	default:
		s.state.Message = clipped(sentences("Rolling back.", cmp.Or(s.seen.Message, failure.Cause)))
		return false
	}
	return true
}

func (s step) verifyRollback() (again bool) {
	task, back := s.task(VerifyRollback), "It was rolled back to "+s.state.Checkpoint.Release.Version
	switch {
	case s.do(task):
		s.failed(v1alpha1.RollbackSucceeded, back+", and is healthy.")
	case !s.ended(task):
		return false
	case s.spec.Abort || s.seen.Failed || s.wayBackOverdue():
		s.failed(v1alpha1.RollbackFailed, sentences(back+", and is not healthy.", s.seen.Message))
	default:
		s.state.Message, s.state.Waiting = clipped(sentences(back+".", s.seen.Message)), true
		return false
	}
	return true
}

func (s step) wayBackOverdue() bool {
	limit := wayBackLimit
	if s.Duration.Deadline != nil {
		limit = max(limit, s.Duration.Deadline.Duration)
	}
	return s.overdue(s.state.Failure.At.Time, &metav1.Duration{Duration: limit})
}

// cleanUp ends a step that has failed or is aborted. It goes on trying through setbacks, as nodes may be cordoned.
func (s step) cleanUp() (again bool) {
	task, left := s.task(CleanUp), ""
	switch {
	case !s.ended(task):
		s.Task = task
		return false
	case s.seen.Done, s.seen.Failed, s.spec.Abort && s.state.Failure != nil:
		left = clipped(s.seen.Message)
	default:
		s.Task, s.note = task, "Cleaning up: "+s.seen.Message
		return false
	}
	if s.state.Failure == nil {
		s.end(v1alpha1.Aborted, sentences("The plan was aborted while it waited.", s.leftBehind(), left))
		return true
	}
	message := sentences(s.state.Message, left)
	s.end(v1alpha1.Failed, "")
	if s.state.Message = message; s.Action.Upgrade != nil {
		s.warn(ComponentUpgradeFailed, s.Component+": "+message)
	} else {
		s.warn(StepFailed, message)
	}
	return true
}
