package member

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
)

type fleetStatus = v1alpha1.FleetClusterStatus

func TestClaim(t *testing.T) {
	ended := &metav1.Time{Time: noon}
	for name, c := range map[string]struct {
		edit func(*fleetStatus)
		want bool
	}{
		"as ordered":            {func(*fleetStatus) {}, true},
		"taken back":            {func(s *fleetStatus) { s.Assignment.Order = v1alpha1.Wait }, false},
		"another plan":          {func(s *fleetStatus) { s.Assessment.Digest = "other" }, false},
		"an obstacle":           {func(s *fleetStatus) { s.Assessment.Digest, s.Assignment.Digest = "", "" }, false},
		"another release":       {func(s *fleetStatus) { s.Assignment.Version = "3.0.0" }, false},
		"unwell":                {func(s *fleetStatus) { s.Conditions = []metav1.Condition{{Status: metav1.ConditionUnknown}} }, false},
		"one under way":         {func(s *fleetStatus) { s.Attempt = &v1alpha1.Attempt{Version: "1.0.0", Number: 1} }, false},
		"made already":          {func(s *fleetStatus) { s.Attempt = &v1alpha1.Attempt{Version: "2.0.0", Number: 2, EndedAt: ended} }, false},
		"once more":             {func(s *fleetStatus) { s.Attempt = &v1alpha1.Attempt{Version: "2.0.0", Number: 1, EndedAt: ended} }, true},
		"after another release": {func(s *fleetStatus) { s.Attempt = &v1alpha1.Attempt{Version: "1.0.0", Number: 5, EndedAt: ended} }, true},
	} {
		status := fleetStatus{Plan: "old", Assessment: &v1alpha1.Assessment{Version: "2.0.0", Digest: "same"}}
		status.Assignment = &v1alpha1.Assignment{Version: "2.0.0", Order: v1alpha1.Proceed, Attempt: 2, Digest: "same"}
		c.edit(&status)
		if got := claim(&status, noon); got != c.want || got && (status.Attempt.Number != 2 || status.Plan != "" || claim(&status, noon)) {
			t.Errorf("%s: got %t, and %+v", name, got, status.Attempt)
		}
	}
}

// planOf takes a word for each step: its id, which begins with m for a manual step and with + for a joined one, then
// ! if it is commenced, and > if it has started or . if it is completed.
func planOf(words string) *v1alpha1.UpdatePlan {
	p := &v1alpha1.UpdatePlan{ObjectMeta: metav1.ObjectMeta{Name: "edge", CreationTimestamp: metav1.NewTime(noon)}}
	for word := range strings.FieldsSeq(words) {
		id := strings.Trim(word, "+!>.")
		step := v1alpha1.Step{ID: id, Component: id, Joined: word[0] == '+', Commence: strings.Contains(word, "!"), Reversible: true}
		state := v1alpha1.StepStatus{ID: id}
		if id[0] == 'm' {
			step.Action.Manual = &v1alpha1.Manual{}
		} else {
			step.Action.Upgrade = &v1alpha1.Upgrade{From: "1.0.0"}
		}
		if strings.ContainsAny(word, ">.") {
			state.StartedAt, state.Status, p.Status.Status = &p.CreationTimestamp, v1alpha1.InProgress, v1alpha1.InProgress
		}
		if strings.HasSuffix(word, ".") {
			state.Status = v1alpha1.Completed
		} else if p.Status.Step == "" {
			p.Status.Step = id
		}
		p.Spec.Steps, p.Status.Steps = append(p.Spec.Steps, step), append(p.Status.Steps, state)
	}
	return p
}

func TestConsent(t *testing.T) {
	for _, c := range []struct {
		plan    string
		order   v1alpha1.Order
		confirm string
		want    string
	}{
		{"a b", v1alpha1.Proceed, "", "a! b!"},
		{"a! b!", v1alpha1.Wait, "", "a b"},
		{"a!> b!", "", "", "a! b"},
		{"a!. +b! +c! d! +e!", v1alpha1.Wait, "", "a! b! c! d e"},
		{"a!. m! b!", v1alpha1.Proceed, "m unknown", "a! m!? b!"},
		{"a!> m b", v1alpha1.Proceed, "m", "a! m! b!"},
		{"a!. m! b!", v1alpha1.Wait, "m", "a! m b"},
		{"a!> b!", v1alpha1.Abort, "", "a! b! abort"},
	} {
		p, order := planOf(c.plan), v1alpha1.Assignment{Order: c.order, Confirm: strings.Fields(c.confirm), Accept: []string{"unseen"}}
		consent, needed := consentTo(p, order, noon)
		if _, err := consent.Give(p); err != nil || !needed {
			t.Fatalf("%+v: needed is %t, with %v", c, needed, err)
		}
		var got []string
		for _, step := range p.Spec.Steps {
			got = append(got, step.ID+map[bool]string{true: "!"}[step.Commence]+map[bool]string{true: "?"}[step.Confirmed])
		}
		if p.Spec.Abort {
			got = append(got, "abort")
		}
		if _, again := consentTo(p, order, noon); again || strings.Join(got, " ") != c.want {
			t.Errorf("%+v: got %s, and again is %t", c, got, again)
		}
	}
}

func TestAWayBackEndsOnlyWhereItIsHeld(t *testing.T) {
	for _, c := range []struct {
		gate  v1alpha1.Gate
		order v1alpha1.Order
		after time.Duration
		want  bool
	}{
		{"", v1alpha1.Abort, time.Hour, false},
		{v1alpha1.WorldGate, v1alpha1.Wait, time.Minute, false},
		{v1alpha1.WorldGate, v1alpha1.Proceed, time.Hour, true},
		{v1alpha1.OperationsGate, v1alpha1.Proceed, time.Hour, false},
		{v1alpha1.OperationsGate, v1alpha1.Abort, 0, true},
	} {
		p := planOf("a")
		p.Status.Steps[0].Gate = c.gate
		if consent, _ := consentToRetreat(p, v1alpha1.Assignment{Order: c.order}, noon.Add(c.after)); !consent.All || consent.Abort != c.want {
			t.Errorf("%+v: got %+v", c, consent)
		}
	}
}

func TestMirror(t *testing.T) {
	type stored = v1alpha1.UpdatePlan
	violated := func(p *stored) {
		p.Status.Violations, p.Status.Steps[1].Gate = []v1alpha1.Violation{{ID: "rule:a:a"}}, v1alpha1.ConductGate
	}
	for name, c := range map[string]struct {
		plan                    string
		edit                    func(*stored)
		settings                v1alpha1.ConductPolicy
		want                    v1alpha1.State
		needsPerson, misbehaved bool
	}{
		"not commenced":     {plan: "a", want: v1alpha1.Paused},
		"commenced":         {plan: "a!", want: v1alpha1.Scheduled},
		"at a manual step":  {plan: "a!. m!", want: v1alpha1.InProgress, needsPerson: true},
		"not yet reported":  {plan: "a!.", edit: func(p *stored) { p.Status.Status = v1alpha1.Completed }, want: v1alpha1.InProgress},
		"a step given up":   {plan: "a!>", edit: func(p *stored) { p.Status.Steps[0].Failure = &v1alpha1.Failure{} }, want: v1alpha1.Failed},
		"held by violation": {plan: "a!. b!", edit: violated, want: v1alpha1.InProgress, needsPerson: true, misbehaved: true},
		"let go by a person": {
			plan: "a!. b!", edit: func(p *stored) { violated(p); p.Spec.Conduct.Accepted = []string{"rule:a:a"} },
			want: v1alpha1.InProgress, misbehaved: true,
		},
		"excused by its settings": {
			plan: "a!. b!", edit: violated, settings: v1alpha1.ConductPolicy{OnViolation: v1alpha1.ReportOnViolation}, want: v1alpha1.InProgress,
		},
	} {
		p := planOf(c.plan)
		if p.Spec.Conduct = c.settings; c.edit != nil {
			c.edit(p)
		}
		got := mirror(v1alpha1.Attempt{}, p, c.settings)
		if got.Status != c.want || got.NeedsPerson != c.needsPerson || got.Misbehaved != c.misbehaved || !got.Underway() {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestWayBack(t *testing.T) {
	for name, c := range map[string]struct {
		plan     string
		policy   v1alpha1.OnFailure
		edit     func(*v1alpha1.Step)
		why      string
		runs     bool
		asBefore bool
	}{
		"earlier steps":   {plan: "a!. b!>", runs: true},
		"the first step":  {plan: "a!>", policy: v1alpha1.StopOnFailure, asBefore: true},
		"told to stop":    {plan: "a!. b!>", policy: v1alpha1.StopOnFailure, why: "What was done stays"},
		"one-way":         {plan: "a!. b!>", edit: func(s *v1alpha1.Step) { s.Reversible = false }, why: "cannot be undone"},
		"work for people": {plan: "a!. b!>", edit: func(s *v1alpha1.Step) { s.Action.Upgrade.WayBack.ByHand = make([]v1alpha1.Manual, 1) }, why: "needs a person"},
	} {
		p := planOf(c.plan)
		if p.Status.Status = v1alpha1.Failed; c.edit != nil {
			c.edit(&p.Spec.Steps[0])
		}
		if back, why, asBefore := wayBack(p, c.policy, false); (back != nil) != c.runs || !strings.Contains(why, c.why) || asBefore != c.asBefore {
			t.Errorf("%s: got %v, %q and %t", name, back, why, asBefore)
		}
	}
}

func TestProgressIsOnlyOfTheAttemptUnderWay(t *testing.T) {
	status := fleetStatus{Version: "1.0.0", Attempt: &v1alpha1.Attempt{Version: "2.0.0", Number: 2, Work: "kept"}}
	done := v1alpha1.Attempt{Version: "2.0.0", Number: 1, Status: v1alpha1.Completed, EndedAt: &metav1.Time{Time: noon}}
	if recordProgress(&status, &done); status.Version != "1.0.0" || !status.Attempt.Underway() {
		t.Errorf("an earlier attempt has made it %+v", status)
	}
	done.Number = 2
	if recordProgress(&status, &done); status.Version != "2.0.0" || !status.Since.Equal(done.EndedAt) || status.Attempt.Work != "kept" {
		t.Errorf("its own has made it %+v", status)
	}
}
