package machine_test

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/machine"
)

var recreateWeb = v1alpha1.Fix{Recreate: &v1alpha1.Recreate{Object: v1alpha1.ObjectRef{Kind: "Deployment", Name: "web"}}}

func TestAFailedRollbackNamesWhatItHasDeleted(t *testing.T) {
	s := upgrading(t, v1alpha1.WayBack{Fixes: []v1alpha1.Fix{recreateWeb}})
	s.see(time.Hour, crashing, machine.Suspend)
	s.see(0, machine.Seen{Done: true}, machine.FixBack)
	s.see(0, machine.Seen{Done: true}, machine.RollBack)
	s.see(0, machine.Seen{Failed: true, Message: strings.Repeat("no ", 1000)}, machine.Resume)
	s.is(v1alpha1.InProgress, "Deleted for the rollback, and perhaps still missing: Deployment/web.")
}

func TestAFailureSaysWhatIsLeftBehind(t *testing.T) {
	const (
		missing = "Deleted, and not made again: Deployment/web. "
		perhaps = "Deleted, and perhaps still missing: Deployment/web. "
		live    = "The pin of kiln at 2.0.0 is live in kiln.yaml, and its deployer may apply that without the steps that are left. "
		backups = "The backups hold what was deleted."
	)
	var (
		pin      = v1alpha1.Action{EditPin: &v1alpha1.EditPin{File: "kiln.yaml", To: "2.0.0", Via: v1alpha1.ViaCommit}}
		request  = v1alpha1.Action{EditPin: &v1alpha1.EditPin{To: "2.0.0", Via: v1alpha1.ViaPullRequest}}
		recreate = v1alpha1.Action{Fix: recreateWeb}
		clean    = v1alpha1.Action{Upgrade: &v1alpha1.Upgrade{}}
		oneWay   = v1alpha1.Action{Upgrade: &v1alpha1.Upgrade{WayBack: v1alpha1.WayBack{Outlook: v1alpha1.OneWay}}}
		back     = v1alpha1.Action{RollBack: &v1alpha1.RollBack{}}
		good     = &v1alpha1.ReleaseCheckpoint{Version: "1.0.0"}
		pushed   = v1alpha1.Checkpoint{Pin: &v1alpha1.PinCheckpoint{Edited: true, Branch: "topic"}}
	)
	type run = []v1alpha1.Action
	for name, c := range map[string]struct {
		actions run
		fails   int
		saved   v1alpha1.Checkpoint
		want    string
	}{
		"prepared": {run{recreate, oneWay}, 1, v1alpha1.Checkpoint{Release: good, Reached: v1alpha1.Prepared},
			missing + "stile rollback brings that back."},
		"half applied": {run{recreate, oneWay}, 1, v1alpha1.Checkpoint{Release: good}, perhaps + backups},
		"applied":      {run{recreate, oneWay}, 1, v1alpha1.Checkpoint{Release: good, Reached: v1alpha1.Applied}, "one-way."},
		"a rollback":   {run{recreate, back}, 1, v1alpha1.Checkpoint{}, perhaps + backups},
		"not pushed":   {run{pin, clean}, 0, v1alpha1.Checkpoint{}, "Refused."},
		"pushed":       {run{pin, recreate, clean}, 0, pushed, live + "stile rollback reverts it."},
		"one-way pin":  {run{pin, oneWay}, 0, pushed, strings.TrimSpace(live)},
		"a branch":     {run{request, clean}, 0, pushed, "The branch topic still has the pin at 2.0.0: do not merge it."},
		"a fix": {run{pin, recreate, clean}, 1, v1alpha1.Checkpoint{Fix: &v1alpha1.FixCheckpoint{Backup: "here"}},
			perhaps + live + "stile rollback reverts the pin, and brings back what was deleted."},
	} {
		s := &story{T: t, plan: &v1alpha1.UpdatePlan{}}
		for i, action := range c.actions {
			id := string(rune('a' + i))
			s.plan.Spec.Steps = append(s.plan.Spec.Steps,
				v1alpha1.Step{ID: id, Component: "kiln", Commence: true, Joined: i > 0, Action: action})
			state := v1alpha1.StepStatus{ID: id, Status: v1alpha1.Completed, StartedAt: &metav1.Time{}}
			if i == c.fails {
				state.Status, state.Phase, state.Checkpoint = v1alpha1.InProgress, v1alpha1.Acting, c.saved
			}
			if i <= c.fails {
				s.plan.Status.Steps = append(s.plan.Status.Steps, state)
			}
			if action.RollBack != nil {
				s.plan.Spec.RollbackOf = "forward"
			}
		}
		s.see(0, machine.Seen{}, machine.Act)
		s.see(0, machine.Seen{Failed: true, Message: "Refused"}, machine.CleanUp)
		if got := s.plan.Status.Message; !strings.HasSuffix(got, c.want) {
			t.Errorf("%s: got %q, which does not end in %q", name, got, c.want)
		}
	}
}
