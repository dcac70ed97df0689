package machine

import (
	"cmp"
	"strings"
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
		s.enter(v1alpha1.CleaningUp, cause)
	case s.state.Checkpoint.Release == nil:
		s.stay("the upgrade had not begun")
	case s.noWayBack() != nil && s.state.Phase == v1alpha1.Acting:
		s.enter(v1alpha1.CleaningUp, cause) // a revision that is left pending would block Helm
	case s.noWayBack() != nil:
		s.stay(s.noWayBack()...)
	default:
		s.enter(v1alpha1.RollingBack, sentences("Rolling back.", cause))
	}
}

// noWayBack says why an upgrade is not rolled back, if it is not.
func (s step) noWayBack() []string {
	switch upgrade := s.Action.Upgrade; {
	case upgrade == nil:
	case upgrade.WayBack.Outlook == v1alpha1.OneWay:
		return append([]string{"the upgrade is one-way"}, upgrade.WayBack.Reasons...)
	case len(upgrade.WayBack.ByHand) > 0:
		return []string{"it needs a person first", upgrade.WayBack.ByHand[0].Instructions}
	}
	return nil
}

func (s step) giveUp(cause string) {
	s.state.Failure = &v1alpha1.Failure{At: *s.stamp(), Cause: clipped(sentences(cause))}
}

// stay ends a failed step with no rollback.
func (s step) stay(why ...string) {
	outcome := sentences(append([]string{"No rollback was tried: " + why[0] + "."}, why[1:]...)...)
	if s.state.Checkpoint.Release == nil {
		outcome += s.leftDown()
	}
	s.failed(v1alpha1.RollbackNotTried, outcome)
}

func (s step) failed(rollback v1alpha1.RollbackResult, outcome string) {
	s.state.Failure.Rollback = rollback
	s.end(v1alpha1.Failed, "")
	// The two are clipped apart, so that a long cause does not push the outcome out.
	s.state.Message = sentences(s.state.Failure.Cause, clipped(outcome))
	if s.Action.Upgrade != nil {
		s.warn(ComponentUpgradeFailed, s.Component+": "+s.state.Message)
	} else {
		s.warn(StepFailed, s.state.Message)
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
		s.failed(v1alpha1.RollbackFailed, "The rollback failed: "+cmp.Or(s.seen.Message, "it did not end in time"))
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

// cleanUp ends a step that has failed or is aborted.
func (s step) cleanUp() (again bool) {
	task, left := s.task(CleanUp), s.leftDown()
	switch {
	case s.do(task), s.ended(task) && s.seen.Failed:
		left = sentences(left, s.seen.Message)
	case s.ended(task):
		s.report()
		return false
	default:
		return false
	}
	switch {
	case s.state.Failure != nil && s.noWayBack() != nil:
		s.stay(s.noWayBack()...)
	case s.state.Failure != nil:
		s.failed("", left)
	default:
		s.end(v1alpha1.Aborted, sentences("The plan was aborted while it waited.", left))
	}
	return true
}

// leftDown names what the joined steps before this one have deleted, for an upgrade that does not come.
func (s step) leftDown() string {
	first, _ := s.spec.Run(s.place)
	var down []string
	for _, earlier := range s.spec.Steps[first:s.place] {
		if recreate := earlier.Action.Recreate; recreate != nil {
			down = append(down, recreate.Object.Kind+"/"+recreate.Object.Name)
		}
	}
	if len(down) == 0 {
		return ""
	}
	return " Deleted, and not made again: " + strings.Join(down, ", ") + ". stile rollback brings that back."
}
