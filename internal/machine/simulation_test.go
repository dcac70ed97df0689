package machine_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/machine"
	"stile.dev/stile/internal/window"
)

const simulatedRuns = 2500

// TestSimulatedRuns drives random plans through a world that fails, a process that is killed and a person who edits.
func TestSimulatedRuns(t *testing.T) {
	reached := map[string]int{}
	for seed := range uint64(simulatedRuns) {
		w := newWorld(seed)
		if err := w.run(); err != nil {
			text, _ := json.MarshalIndent(w.plan, "", " ")
			t.Fatalf("seed %d: %v\n%s", seed, err, text)
		}
		for reason := range w.events {
			reached[reason]++
		}
		for _, state := range w.plan.Status.Steps {
			if state.Failure != nil {
				reached["rollback "+string(state.Failure.Rollback)]++
			}
		}
	}
	for _, rare := range []string{
		machine.PlanCompleted, machine.PlanFailed, machine.PlanAborted, machine.StepStuck, machine.StepFailed,
		machine.ConductViolated, machine.GateSkipped, "rollback Succeeded", "rollback Failed", "rollback NotTried",
	} {
		if reached[rare] < 20 {
			t.Errorf("only %d runs have reached %s", reached[rare], rare)
		}
	}
	t.Log(reached)
}

type world struct {
	*rand.Rand
	plan *v1alpha1.UpdatePlan
	now  time.Time
	seen machine.Seen
	// trouble is the share of passes that go wrong.
	trouble float64

	suspended map[string]bool
	acted     map[string]bool
	events    map[string]int
}

func newWorld(seed uint64) *world {
	w := &world{
		Rand: rand.New(rand.NewPCG(seed, 1)), now: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC), plan: &v1alpha1.UpdatePlan{},
		suspended: map[string]bool{}, acted: map[string]bool{}, events: map[string]int{},
	}
	w.seen.TakenUp, w.trouble = w.now, []float64{0, 0.1, 0.6}[w.IntN(3)]
	spec := &w.plan.Spec
	spec.Settle.Duration = time.Duration(w.IntN(3)) * 20 * time.Second
	if w.chance(0.2) {
		spec.Windows = []v1alpha1.Window{{Start: "09:02", End: "09:20"}}
	}
	add := func(id string, action v1alpha1.Action, joined, suspend bool) {
		step := v1alpha1.Step{
			ID: fmt.Sprint(id, "-", len(spec.Steps)), Component: id, Action: action, Joined: joined, Suspend: suspend,
		}
		if step.Duration.ETA.Duration = time.Minute; w.chance(0.8) {
			step.Duration.Deadline = &metav1.Duration{Duration: time.Duration(1+w.IntN(12)) * time.Minute}
		}
		spec.Steps = append(spec.Steps, step)
	}
	for _, id := range []string{"kiln", "loom", "mill"}[:1+w.IntN(3)] {
		if w.chance(0.2) {
			add(id, v1alpha1.Action{Manual: &v1alpha1.Manual{Instructions: "Look."}}, false, false)
		}
		if w.chance(0.4) {
			add(id, v1alpha1.Action{Fix: v1alpha1.Fix{Keep: &v1alpha1.Keep{}}}, false, w.chance(0.3))
		}
		recreates, reconciled := w.IntN(3), w.chance(0.5)
		for i := range recreates {
			add(id, v1alpha1.Action{Fix: v1alpha1.Fix{Recreate: &v1alpha1.Recreate{}}}, i > 0, reconciled)
		}
		back := v1alpha1.WayBack{Outlook: []string{"clean", "manual", v1alpha1.OneWay}[w.IntN(3)], Fixes: make([]v1alpha1.Fix, recreates)}
		add(id, v1alpha1.Action{Upgrade: &v1alpha1.Upgrade{WayBack: back}}, recreates > 0, false)
	}
	return w
}

func (w *world) chance(share float64) bool { return w.Float64() < share }

func (w *world) run() error {
	for turn := 0; !w.plan.Status.Status.Ended(); turn++ {
		if turn == 300 {
			w.trouble = 0
		} else if turn > 1000 {
			return errors.New("a willing person and a sound world do not end the plan")
		}
		w.person(turn >= 300)
		before := w.plan.DeepCopy()
		decision := machine.Next(w.plan, w.seen, w.now)
		if !reflect.DeepEqual(before, w.plan) {
			return errors.New("deciding has edited the plan")
		}
		if w.killed() {
			continue
		}
		w.plan.Status = decision.Status
		if err := w.check(before, decision); err != nil {
			return err
		}
		if decision.Task.Kind == machine.Rest || w.killed() {
			w.restart()
			continue
		}
		if decision.NotBefore.After(w.now) {
			w.now = decision.NotBefore
		}
		if err := w.perform(decision.Task); err != nil {
			return err
		}
	}
	for id, suspended := range w.suspended {
		if suspended {
			return fmt.Errorf("%s is left suspended", id)
		}
	}
	if last := machine.Next(w.plan, w.seen, w.now.Add(time.Hour)); last.Task.Kind != machine.Rest ||
		len(last.Events) > 0 || !reflect.DeepEqual(last.Status, w.plan.Status) {
		return errors.New("a plan that has ended goes on")
	}
	return nil
}

func (w *world) killed() bool {
	if !w.chance(w.trouble / 6) {
		return false
	}
	w.restart()
	return true
}

func (w *world) restart() {
	w.now = w.now.Add(time.Duration(w.IntN(200)) * time.Second)
	w.seen = machine.Seen{TakenUp: w.now, Leaving: w.chance(w.trouble / 6)}
}

// person edits the plan in the ways that the API server allows. A willing one lets everything go.
func (w *world) person(willing bool) {
	spec := &w.plan.Spec
	some := spec.Steps[w.IntN(len(spec.Steps))].ID
	consent := machine.Consent{Abort: w.chance(w.trouble / 50)}
	switch roll := w.IntN(12); {
	case willing || roll == 0:
		consent.All = true
		fallthrough
	case roll == 1:
		for _, v := range w.plan.Status.Violations {
			consent.Accept = append(consent.Accept, v.ID)
		}
		if w.plan.Status.Step != "" {
			consent.Steps = []string{w.plan.Status.Step}
		}
	case roll == 2:
		consent.Until = some
	case roll == 3 && w.chance(0.2):
		consent.SkipGates = []v1alpha1.Gate{v1alpha1.HealthGate}
	case roll == 4 && w.plan.Status.Of(some).StartedAt == nil:
		spec.Steps[spec.StepIndex(some)].Commence = w.chance(0.5)
	}
	edited := w.plan.DeepCopy()
	if _, err := consent.Give(edited); err == nil {
		w.plan = edited
	}
}

// check holds a decision against the invariants.
func (w *world) check(before *v1alpha1.UpdatePlan, decision machine.Decision) error {
	spec, status := &w.plan.Spec, &w.plan.Status
	for _, event := range decision.Events {
		w.events[event.Reason]++
	}
	current := machine.Current(status)
	for i, state := range status.Steps {
		planned, was := spec.Steps[i], before.Status.Of(state.ID)
		starts := state.StartedAt != nil && was.StartedAt == nil
		switch completes := state.Status == v1alpha1.Completed && was.Status != v1alpha1.Completed; {
		case i > current && state.Status != v1alpha1.NotStarted && state.Status != v1alpha1.Scheduled:
			return fmt.Errorf("%s is %s before its turn", state.ID, state.Status)
		case state.StartedAt != nil && !planned.Commence:
			return fmt.Errorf("%s has started uncommenced", state.ID)
		case was.Status.Ended() && !reflect.DeepEqual(was, state):
			return fmt.Errorf("%s has changed after its end", state.ID)
		case completes && planned.Action.Manual != nil && !planned.Confirmed:
			return fmt.Errorf("%s is completed unconfirmed", state.ID)
		case completes && planned.Action.Manual == nil && !w.acted[state.ID]:
			return fmt.Errorf("%s is completed and was never done", state.ID)
		case completes && planned.Action.Upgrade != nil &&
			(w.seen.Task.Kind != machine.Verify || !w.seen.Done || w.now.Sub(w.seen.DoneSince) < spec.Settle.Duration):
			return fmt.Errorf("%s is completed before it has settled", state.ID)
		case starts && planned.Action.Manual == nil:
			if err := w.mayStart(i); err != nil {
				return fmt.Errorf("%s has started %w", state.ID, err)
			}
		}
	}
	if task := decision.Task; task.Step != "" && (current == len(spec.Steps) || task.Step != spec.Steps[current].ID) {
		return fmt.Errorf("a task is for %s, out of turn", task.Step)
	}
	if w.events[machine.UpgradeStarted] > 1 || w.events[machine.StepCompleted] != current {
		return fmt.Errorf("the events %v do not fit %d completed steps", w.events, current)
	}
	return nil
}

func (w *world) mayStart(i int) error {
	spec := &w.plan.Spec
	_, end := spec.Run(i)
	opens, _ := window.NextOpen(spec.Windows, w.now)
	switch {
	case w.seen.Task != machine.Task{Kind: machine.CheckGates, Step: spec.Steps[i].ID} || !w.seen.Done || w.seen.Running:
		return errors.New("with its gates unseen")
	case spec.Steps[i].Joined:
	case spec.Abort:
		return errors.New("in an aborted plan")
	case slices.ContainsFunc(spec.Steps[i:end], func(s v1alpha1.Step) bool { return !s.Commence }):
		return errors.New("without the steps that are joined to it")
	case opens.After(w.now):
		return errors.New("outside the window")
	case len(machine.Unaccepted(spec, &w.plan.Status)) > 0:
		return errors.New("past a violation")
	}
	return nil
}

// perform makes a pass, whose effect may come about even though the process does not live to see it.
func (w *world) perform(task machine.Task) error {
	w.now = w.now.Add(time.Duration(w.IntN(1+int(w.trouble*200))+5) * time.Second)
	seen := machine.Seen{Task: task, TakenUp: w.seen.TakenUp, Leaving: w.seen.Leaving, DoneSince: w.now, Message: "Why"}
	seen.Done = !w.chance(w.trouble * 1.4)
	if !seen.Done {
		seen.Running, seen.Waiting, seen.Setback = w.chance(0.3), w.chance(0.3), w.chance(0.1)
		seen.Failed = !seen.Running && w.chance(0.08)
		if task.Kind == machine.CheckGates {
			seen.Gate = v1alpha1.WorldGate
		}
	}
	if w.seen.Task == task && w.seen.Done {
		seen.DoneSince = w.seen.DoneSince
	}
	if w.chance(w.trouble / 20) {
		seen.Violations = []v1alpha1.Violation{{Rule: "degraded", Component: "kiln", From: metav1.NewTime(w.now)}}
	}
	if w.seen = seen; task.Kind == machine.Resume && seen.Done {
		w.suspended[w.plan.Status.Suspended] = false
	}
	if task.Step == "" || task.Kind == machine.CheckGates {
		return nil
	}
	i := w.plan.Spec.StepIndex(task.Step)
	planned, state := w.plan.Spec.Steps[i], &w.plan.Status.Steps[i]
	switch goesBack := task.Kind == machine.FixBack || task.Kind == machine.RollBack; {
	case state.StartedAt == nil || state.Status.Ended():
		return fmt.Errorf("%s is acted on while it is %s", task.Step, state.Status)
	case goesBack && (planned.Action.Upgrade.WayBack.Outlook == v1alpha1.OneWay || state.Failure == nil):
		return fmt.Errorf("%s is rolled back", task.Step)
	case (task.Kind == machine.FixBack || task.Kind == machine.Act && planned.Suspend) && !w.suspended[planned.Component]:
		return fmt.Errorf("%s acts under a reconciler", task.Step)
	case task.Kind == machine.Suspend && w.plan.Status.Suspended != planned.Component:
		return fmt.Errorf("%s is suspended with no record of it", planned.Component)
	case task.Kind == machine.Suspend:
		w.suspended[planned.Component] = true
	case task.Kind == machine.Act:
		w.acted[task.Step] = w.acted[task.Step] || seen.Done
		if planned.Action.Upgrade != nil && (seen.Done || w.chance(0.8)) {
			state.Checkpoint.Release = &v1alpha1.ReleaseCheckpoint{Version: "1.0.0"}
		}
	}
	return nil
}
