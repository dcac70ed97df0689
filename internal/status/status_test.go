package status

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/conduct"
)

var now = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func TestWhatToTypeNext(t *testing.T) {
	type plan = v1alpha1.UpdatePlan
	began := new(metav1.NewTime(now.Add(-time.Minute)))
	is := func(p *plan, state v1alpha1.State) {
		p.Status.Status, p.Status.Steps[1].Status, p.Status.Steps[1].StartedAt = state, state, began
		p.Status.Steps[1].Checkpoint.Release = &v1alpha1.ReleaseCheckpoint{Version: "1.0.0"}
	}
	for name, c := range map[string]struct {
		edit   func(*plan)
		vacant bool
		want   string
	}{
		"not started": {func(p *plan) { p.Status = v1alpha1.UpdatePlanStatus{} }, true, "apply prod"},
		"running":     {func(p *plan) { is(p, v1alpha1.InProgress) }, false, ""},
		"killed":      {func(p *plan) { is(p, v1alpha1.InProgress) }, true, "apply prod"},
		"paused": {func(p *plan) {
			p.Status.Status, p.Spec.Steps[1].Commence = v1alpha1.Paused, false
		}, false, "commence prod b; apply prod"},
		"the controller's, elsewhere": {func(p *plan) {
			p.Namespace, p.Spec.ServiceAccountName, p.Spec.Steps[1].Commence = "ops", "runner", false
		}, true, "commence prod b --plan-namespace ops"},
		"manual":   {func(p *plan) { p.Spec.Steps[1].Action.Manual = &v1alpha1.Manual{} }, false, "commence prod b"},
		"blocked":  {func(p *plan) { p.Spec.Steps[1].Action.Manual = &v1alpha1.Manual{Blocks: true} }, true, "abort prod"},
		"a window": {func(p *plan) { p.Status.Steps[1].Gate = v1alpha1.WindowGate }, false, ""},
		"unhealthy": {
			func(p *plan) { p.Status.Steps[1].Gate = v1alpha1.HealthGate }, false, "commence prod --skip-gate health; abort prod",
		},
		"violations": {func(p *plan) {
			p.Status.Steps[1].Gate, p.Spec.Conduct.Accepted = v1alpha1.ConductGate, []string{"old"}
			p.Status.Violations = []v1alpha1.Violation{{ID: "old"}, {ID: "it's new"}}
		}, false, `commence prod --accept 'it'\''s new'; abort prod`},
		"failed after a change": {func(p *plan) { is(p, v1alpha1.Failed) }, true, "rollback prod"},
		"failed and undone": {func(p *plan) {
			is(p, v1alpha1.Failed)
			p.Status.Steps[1].Failure = &v1alpha1.Failure{Rollback: v1alpha1.RollbackSucceeded}
		}, true, ""},
		"completed": {func(p *plan) { is(p, v1alpha1.Completed) }, true, ""},
	} {
		p := &plan{ObjectMeta: metav1.ObjectMeta{Name: "prod"}}
		p.Spec.Steps = []v1alpha1.Step{{ID: "a", Commence: true, Reversible: true}, {ID: "b", Commence: true, Reversible: true}}
		p.Spec.Steps[1].Action.Upgrade = &v1alpha1.Upgrade{From: "1.0.0"}
		p.Status = v1alpha1.UpdatePlanStatus{Status: v1alpha1.Scheduled, Steps: []v1alpha1.StepStatus{
			{ID: "a", Status: v1alpha1.Completed, StartedAt: began}, {ID: "b", Status: v1alpha1.Scheduled},
		}}
		c.edit(p)
		var runs []string
		standing := OfPlan(p, now, c.vacant)
		for _, command := range standing.Next {
			runs = append(runs, strings.TrimPrefix(command.Run, "stile "))
		}
		if got := strings.Join(runs, "; "); got != c.want || standing.Unattended != (name == "killed") {
			t.Errorf("%s: %q, unattended %t; want %q", name, got, standing.Unattended, c.want)
		}
	}
}

func TestOnlyPlansThatMatterAreCurrent(t *testing.T) {
	plan := func(state v1alpha1.State, minutesAgo int) *v1alpha1.UpdatePlan {
		at := new(metav1.NewTime(now.Add(time.Duration(-minutesAgo) * time.Minute)))
		return &v1alpha1.UpdatePlan{Status: v1alpha1.UpdatePlanStatus{Status: state, StartedAt: at, EndedAt: at}}
	}
	for want, plans := range map[string][]*v1alpha1.UpdatePlan{
		"[Paused]":    {plan("", 0), plan(v1alpha1.Failed, 1), plan(v1alpha1.Paused, 0)},
		"[Failed]":    {plan(v1alpha1.Completed, 2), plan(v1alpha1.Failed, 1)},
		"[Completed]": {plan(v1alpha1.Completed, 1)},
		"[]":          {plan(v1alpha1.Completed, 9), plan(v1alpha1.Failed, 10), plan("", 0)},
	} {
		var states []v1alpha1.State
		for _, current := range Current(plans, now) {
			states = append(states, current.Status.Status)
		}
		if got := fmt.Sprint(states); got != want {
			t.Errorf("%s, want %s", got, want)
		}
	}
}

type state = conduct.State

func operator(name, version string, edit func(*conduct.State)) conduct.Observation {
	no := conduct.Condition{Status: conduct.False}
	o := conduct.Observation{Component: name, State: conduct.State{
		Version: version, Available: conduct.Condition{Status: conduct.True}, Progressing: no, Degraded: no,
	}}
	if edit != nil {
		edit(&o.State)
	}
	return o
}

func lasting(status conduct.Status, ago time.Duration) conduct.Condition {
	return conduct.Condition{Status: status, Since: now.Add(-ago)}
}

func TestOperatorsInAnUpdate(t *testing.T) {
	release := &Release{}
	err := json.Unmarshal([]byte(`{"status": {"desired": {"version": "3"}, "history": [
		{"version": "3", "state": "Partial", "startedTime": "2026-03-01T11:45:00Z", "completionTime": null},
		{"version": "2", "state": "Completed", "startedTime": "2026-02-01T10:00:00Z",
		 "completionTime": "2026-02-01T10:50:00Z"},
		{"version": "1", "state": "Completed", "startedTime": "2026-01-01T10:00:00Z",
		 "completionTime": "2026-01-01T10:10:00Z"}]}}`), release)
	if err != nil {
		t.Fatal(err)
	}
	busy := func(s *state) { s.Progressing = lasting(conduct.True, time.Hour) }
	c := ofCluster(Facts{Release: release, Observations: []conduct.Observation{
		operator("a", "3", busy), operator("b", "2", busy), operator("c", "2", nil), operator("d", "", nil),
		operator("e", "0.9.1", nil),
	}}, now)
	got := fmt.Sprint(c.State, " ", c.Update.From, " ", c.Update.Elapsed, c.Update.Left, c.Troubles)
	for _, one := range c.Components {
		got += " " + string(one.State)
	}
	if want := "updating 2 15m 35m [] updated updating waiting waiting steady"; got != want {
		t.Errorf("%s\nwant %s", got, want)
	}
}

func TestOnlyALastingTroubleNeedsAPerson(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*conduct.State)
		want string
	}{
		"well":           {nil, "steady"},
		"just down":      {func(s *state) { s.Available = lasting(conduct.False, time.Minute) }, "unsettled unavailable"},
		"long down":      {func(s *state) { s.Available = lasting(conduct.False, time.Hour) }, "troubled unavailable"},
		"of unknown age": {func(s *state) { s.Degraded.Status = conduct.True }, "troubled degraded"},
		"mute":           {func(s *state) { s.Available.Status = conduct.Unknown }, "troubled not-reporting"},
		"rolling":        {func(s *state) { s.Progressing = lasting(conduct.True, 20*time.Minute) }, "updating"},
		"slow":           {func(s *state) { s.Progressing = lasting(conduct.True, 21*time.Minute) }, "troubled slow"},
	} {
		cluster := ofCluster(Facts{Observations: []conduct.Observation{operator("a", "1", c.edit)}}, now)
		got := string(cluster.State)
		for _, trouble := range cluster.Troubles {
			got += " " + string(trouble.Problem)
		}
		if got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}
