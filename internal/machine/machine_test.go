package machine_test

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/machine"
)

// A story is one plan, taken through the machine pass by pass.
type story struct {
	*testing.T
	plan    *v1alpha1.UpdatePlan
	now     time.Time
	takenUp time.Time
	task    machine.Task
}

// upgrading returns a story whose one upgrade is estimated at a minute, may take twenty, and has been applied.
func upgrading(t *testing.T, back v1alpha1.WayBack) *story {
	s := &story{T: t, now: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC), plan: &v1alpha1.UpdatePlan{}}
	s.takenUp = s.now
	s.plan.Spec.Steps = []v1alpha1.Step{{
		ID: "kiln", Component: "kiln", Commence: true, Action: v1alpha1.Action{Upgrade: &v1alpha1.Upgrade{WayBack: back}},
		Duration: v1alpha1.Duration{ETA: metav1.Duration{Duration: time.Minute}, Deadline: &metav1.Duration{Duration: 20 * time.Minute}},
	}}
	s.see(0, machine.Seen{}, machine.CheckGates)
	s.see(0, machine.Seen{Done: true}, machine.Act)
	s.plan.Status.Steps[0].Checkpoint.Release = &v1alpha1.ReleaseCheckpoint{Version: "1.0.0", Revision: 1}
	s.see(0, machine.Seen{Done: true}, machine.Verify)
	return s
}

func (s *story) see(after time.Duration, seen machine.Seen, next machine.Kind) {
	s.Helper()
	s.now = s.now.Add(after)
	seen.Task, seen.TakenUp, seen.DoneSince = s.task, s.takenUp, s.now
	decision := machine.Next(s.plan, seen, s.now)
	if s.plan.Status, s.task = decision.Status, decision.Task; s.task.Kind != next {
		s.Fatalf("the task is of kind %d, not %d, at %+v", s.task.Kind, next, s.plan.Status)
	}
}

func (s *story) is(state v1alpha1.State, words string) {
	s.Helper()
	if status := s.plan.Status; status.Status != state || !strings.Contains(status.Message, words) {
		s.Fatalf("the plan is %s: %s\nwant %s: %s", status.Status, status.Message, state, words)
	}
}

var crashing = machine.Seen{Message: "Pod kiln-0 is crashing"}

func TestAnOverrunIsStuckAndThenRolledBack(t *testing.T) {
	s := upgrading(t, v1alpha1.WayBack{Outlook: "manual", Fixes: make([]v1alpha1.Fix, 1)})
	s.see(6*time.Minute, crashing, machine.Verify)
	s.is(v1alpha1.InProgress, "kiln-0")
	s.see(time.Second, crashing, machine.Verify)
	s.is(v1alpha1.Stuck, "kiln-0")
	s.see(14*time.Minute, crashing, machine.Suspend)
	s.see(0, machine.Seen{Done: true}, machine.FixBack)
	s.see(0, machine.Seen{Done: true}, machine.RollBack)
	s.see(0, machine.Seen{Done: true}, machine.Resume)
	s.see(0, machine.Seen{Done: true}, machine.VerifyRollback)
	s.see(0, machine.Seen{Done: true}, machine.CleanUp)
	s.see(0, machine.Seen{Done: true}, machine.Conclude)
	s.see(0, machine.Seen{Done: true}, machine.Rest)
	s.is(v1alpha1.Failed, "not done within 20m0s. Pod kiln-0 is crashing. It was rolled back to 1.0.0, and is healthy.")
}

func TestSomeFailuresAreNotRolledBack(t *testing.T) {
	for why, c := range map[string]struct {
		back v1alpha1.WayBack
		seen machine.Seen
	}{
		"the upgrade is one-way. It migrates.": {v1alpha1.WayBack{Outlook: v1alpha1.OneWay, Reasons: []string{"It migrates."}}, crashing},
		"it needs a person first. Restore it.": {v1alpha1.WayBack{ByHand: []v1alpha1.Manual{{Instructions: "Restore it."}}}, crashing},
		"its health could not be read.":        {v1alpha1.WayBack{}, machine.Seen{Setback: true, Message: "forbidden"}},
	} {
		s := upgrading(t, c.back)
		s.see(time.Hour, c.seen, machine.CleanUp)
		s.see(0, machine.Seen{Done: true}, machine.Conclude)
		s.see(0, machine.Seen{Done: true}, machine.Rest)
		s.is(v1alpha1.Failed, "No rollback was tried: "+why)
	}
}

func TestARunTakenUpAfterTheDeadlineGetsItsChance(t *testing.T) {
	s := upgrading(t, v1alpha1.WayBack{})
	s.takenUp = s.now.Add(24 * time.Hour)
	s.see(24*time.Hour, crashing, machine.Verify)
	s.see(time.Minute, machine.Seen{Done: true}, machine.Conclude)
	s.see(0, machine.Seen{Done: true}, machine.Rest)
	s.is(v1alpha1.Completed, "")
}

func TestTheStatusIsEmptyUntilAStepIsCommenced(t *testing.T) {
	plan := &v1alpha1.UpdatePlan{Spec: v1alpha1.UpdatePlanSpec{Steps: []v1alpha1.Step{{ID: "kiln"}}}}
	if decision := machine.Next(plan, machine.Seen{}, time.Now()); decision.Status.Status != "" ||
		decision.Status.Steps != nil || decision.Task.Kind != machine.Rest {
		t.Fatalf("got %+v", decision)
	}
}

func TestAnEditedStatusFailsTheStep(t *testing.T) {
	s := upgrading(t, v1alpha1.WayBack{})
	s.plan.Status.Steps[0].Phase = v1alpha1.RollingBack
	s.see(0, machine.Seen{}, machine.CleanUp)
	s.see(0, machine.Seen{Done: true}, machine.Conclude)
	s.see(0, machine.Seen{Done: true}, machine.Rest)
	s.is(v1alpha1.Failed, "Its status was edited.")
}
