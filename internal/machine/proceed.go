package machine

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
)

// leastOverrun keeps a short step from being called stuck for a slow image pull.
const leastOverrun = 5 * time.Minute

// proceed decides about a step that has started.
func (s step) proceed() (again bool) {
	switch s.state.Phase {
	case v1alpha1.Verifying:
		again = s.verify()
	case v1alpha1.RollingBack:
		again = s.rollBack()
	case v1alpha1.VerifyingRollback:
		again = s.verifyRollback()
	case v1alpha1.CleaningUp:
		again = s.cleanUp()
	default:
		again = s.act()
	}
	if !again && s.state.Failure == nil && s.state.Status == v1alpha1.InProgress && s.state.Message != "" &&
		s.now.Sub(s.state.StartedAt.Time) > s.patience() {
		s.state.Status = v1alpha1.Stuck
		s.warn(StepStuck, s.state.Message)
	}
	return again
}

// patience is how long the step may take without being stuck.
func (s step) patience() time.Duration {
	eta := s.Duration.ETA.Duration
	return max(2*eta, eta+leastOverrun)
}

// overdue reports whether a limit has run out. A run that has just been taken up gets its own chance first, since no
// one was trying in between.
func (s step) overdue(since time.Time, limit *metav1.Duration) bool {
	return limit != nil && s.now.Sub(since) >= limit.Duration &&
		s.now.Sub(s.seen.TakenUp) >= min(limit.Duration, s.patience())
}

// suspendedFor has the reconciler suspended, and reports whether a task can go ahead.
func (s step) suspendedFor(task Task) bool {
	suspend := s.task(Suspend)
	if s.Status.Suspended == s.Component && (s.seen.Task == task || s.do(suspend)) {
		return true
	}
	s.Status.Suspended, s.Task = s.Component, suspend
	return false
}

func (s step) act() (again bool) {
	task := s.task(Act)
	if (!s.Suspend || s.suspendedFor(task)) && s.do(task) {
		if s.Action.Upgrade == nil && s.Action.RollBack == nil {
			s.complete(cmp.Or(s.seen.Message, "Done"))
		} else {
			s.state.Checkpoint.Reached = v1alpha1.Applied
			s.enter(v1alpha1.Verifying, s.seen.Message)
		}
		return true
	}
	if s.seen.Task != task && s.seen.Task != s.Task {
		return false
	}
	s.report()
	switch {
	case s.seen.Failed:
		s.fail(s.seen.Message)
	case s.spec.Abort && s.state.Waiting && !s.seen.Running:
		s.enter(v1alpha1.CleaningUp, s.state.Message)
	case s.overdue(s.state.StartedAt.Time, s.Duration.Deadline):
		s.fail(s.lateness())
	default:
		return false
	}
	return true
}

func (s step) verify() (again bool) {
	task := s.task(Verify)
	s.Task = task
	switch settled := s.seen.DoneSince.Add(s.spec.Settle.Duration); {
	case !s.ended(task):
		return false
	case s.seen.Done && !s.now.Before(settled):
		s.complete("Ready")
		return true
	case s.seen.Done:
		s.state.Message = "Healthy; it must stay so for " + s.spec.Settle.Duration.String() + "."
	default:
		s.report()
	}
	s.state.Waiting = true
	switch {
	case s.spec.Abort:
		s.end(v1alpha1.Aborted, sentences("The plan was aborted, and the new version was left in place.", s.state.Message))
	case s.seen.Failed:
		s.fail(s.seen.Message)
	case s.seen.Done || !s.overdue(s.state.StartedAt.Time, s.Duration.Deadline):
		return false
	case s.seen.Setback:
		s.giveUp(s.lateness())
		s.stay("its health could not be read")
	default:
		s.fail(s.lateness())
	}
	return true
}

func (s step) lateness() string {
	return sentences("It was not done within "+s.Duration.Deadline.Duration.String()+".", s.state.Message)
}

// report shows what the task's last pass has said.
func (s step) report() {
	if s.seen.Message != "" {
		s.state.Message = clipped(s.seen.Message)
	}
	if !s.seen.Running {
		s.state.Waiting = s.seen.Waiting
	}
	if s.state.Message == "" {
		s.state.Message = "Under way."
	}
}

func (s step) enter(phase v1alpha1.Phase, message string) {
	s.Task = Task{}
	s.state.Phase, s.state.Message, s.state.Waiting = phase, clipped(message), false
}

func (s step) complete(message string) {
	s.end(v1alpha1.Completed, message)
	s.tell(StepCompleted, s.Name)
	if upgrade := s.Action.Upgrade; upgrade != nil {
		s.tell(ComponentUpgraded, s.Component+" is at "+upgrade.Chart.Version)
	}
}

func (s step) end(state v1alpha1.State, message string) {
	s.enter("", message)
	s.state.Status, s.state.Gate = state, ""
	if s.state.StartedAt != nil {
		s.state.Duration = &metav1.Duration{Duration: max(0, s.now.Sub(s.state.StartedAt.Time)).Truncate(time.Second)}
	}
}
