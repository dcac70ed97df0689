package machine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"stile.dev/stile/api/v1alpha1"
)

// A Consent is what a person allows of a plan.
type Consent struct {
	User string
	// All commences every step, Until those up to one, and Next the first that is not yet.
	All, Next bool
	Until     string
	// Steps are commenced by name. A manual one is confirmed by that, and in no other way.
	Steps []string
	// SkipGates is for the steps that the consent commences or, with none, for the one that is next.
	SkipGates []v1alpha1.Gate
	// Accept names violations by id, as RULE:COMPONENT or as RULE.
	Accept []string
	// Pause takes back the commence of each step that has not started, and is not joined to one that has.
	Pause bool
	Abort bool
}

// The reasons of the events that come of a consent.
const (
	StepCommenced     = "StepCommenced"
	StepConfirmed     = "StepConfirmed"
	GateSkipRequested = "GateSkipRequested"
	ViolationAccepted = "ViolationAccepted"
	PauseRequested    = "PauseRequested"
	AbortRequested    = "AbortRequested"
)

// Give edits a plan's spec, and returns what has changed.
func (c Consent) Give(plan *v1alpha1.UpdatePlan) (events []Event, err error) {
	spec := &plan.Spec
	if plan.Status.Status.Ended() && len(c.Accept) == 0 {
		return nil, fmt.Errorf("the plan %s has ended: it is %s", plan.Name, plan.Status.Status)
	}
	chosen, err := c.choose(plan)
	if err != nil {
		return nil, err
	}
	note := func(reason, step, message string) {
		events = append(events, Event{Reason: reason, Step: step, Message: message, User: c.User})
	}
	for i := range spec.Steps {
		planned, before := &spec.Steps[i], len(events)
		if !chosen[i] || plan.Status.Of(planned.ID).StartedAt != nil {
			continue
		}
		if !planned.Commence && c.commences() {
			planned.Commence = true
			note(StepCommenced, planned.ID, planned.Name)
		}
		if planned.Action.Manual != nil && !planned.Confirmed && slices.Contains(c.Steps, planned.ID) {
			if err := confirmable(plan, i); err != nil {
				return nil, err
			}
			planned.Confirmed = true
			note(StepConfirmed, planned.ID, planned.Name)
		}
		for _, gate := range c.SkipGates {
			if slices.Contains(Gates(spec, i), gate) {
				planned.SkipGates = append(planned.SkipGates, gate)
				note(GateSkipRequested, planned.ID, fmt.Sprintf("It is to skip the gate %s", gate))
			}
		}
		if len(events) > before {
			planned.CommencedBy = c.User
		}
	}
	accepted, err := c.violations(plan)
	for _, id := range accepted {
		spec.Conduct.Accepted = append(spec.Conduct.Accepted, id)
		note(ViolationAccepted, "", id)
	}
	if c.Pause && c.takeBack(plan) {
		note(PauseRequested, "", "The plan is to pause before its next step")
	}
	if c.Abort && !spec.Abort {
		spec.Abort = true
		note(AbortRequested, "", "The plan is to end")
	}
	return events, err
}

func (c Consent) takeBack(plan *v1alpha1.UpdatePlan) (changed bool) {
	for i := range plan.Spec.Steps {
		planned := &plan.Spec.Steps[i]
		first, _ := plan.Spec.Run(i)
		if !planned.Commence || plan.Status.Of(plan.Spec.Steps[first].ID).StartedAt != nil {
			continue
		}
		planned.Commence, planned.CommencedBy, changed = false, "", true
		if planned.Confirmed || len(planned.SkipGates) > 0 {
			planned.CommencedBy = c.User
		}
	}
	return changed
}

func (c Consent) commences() bool { return c.All || c.Next || c.Until != "" || len(c.Steps) > 0 }

// choose marks the steps that the consent is for, with those that are joined to them.
func (c Consent) choose(plan *v1alpha1.UpdatePlan) ([]bool, error) {
	spec := &plan.Spec
	chosen := make([]bool, len(spec.Steps))
	mark := func(from, to int) {
		first, _ := spec.Run(from)
		_, end := spec.Run(to)
		for i := first; i < end; i++ {
			chosen[i] = true
		}
	}
	for _, id := range append(slices.Clone(c.Steps), c.Until) {
		switch i := spec.StepIndex(id); {
		case id == "":
		case i < 0:
			return nil, fmt.Errorf("the plan %s has no step %s; its steps are %s", plan.Name, id, ids(spec.Steps))
		case id == c.Until:
			mark(0, i)
		default:
			mark(i, i)
		}
	}
	next := slices.IndexFunc(spec.Steps, func(s v1alpha1.Step) bool {
		if c.Next {
			return !s.Commence
		}
		return plan.Status.Of(s.ID).StartedAt == nil
	})
	switch {
	case c.All:
		mark(0, len(spec.Steps)-1)
	case c.Next && next < 0:
		return nil, errors.New("every step is commenced already; to confirm a manual one, name it")
	case next >= 0 && (c.Next || !c.commences()):
		mark(next, next)
	}
	return chosen, nil
}

// confirmable keeps a person from vouching for work whose time has not come.
func confirmable(plan *v1alpha1.UpdatePlan, i int) error {
	planned := plan.Spec.Steps[i]
	if planned.Action.Manual.Blocks {
		return fmt.Errorf("%s cannot be confirmed: mend its cause, and make a new plan", planned.ID)
	}
	for _, earlier := range plan.Spec.Steps[:i] {
		if earlier.Action.Manual == nil && plan.Status.Of(earlier.ID).Status != v1alpha1.Completed {
			return fmt.Errorf("%s cannot be confirmed before %s is completed", planned.ID, earlier.ID)
		}
	}
	return nil
}

// violations returns the ids that are newly accepted. Only what has been seen can be.
func (c Consent) violations(plan *v1alpha1.UpdatePlan) (accepted []string, err error) {
	for _, word := range c.Accept {
		found := false
		for _, v := range plan.Status.Violations {
			if v.ID == word || strings.HasPrefix(v.ID, word+":") {
				if found = true; !slices.Contains(plan.Spec.Conduct.Accepted, v.ID) && !slices.Contains(accepted, v.ID) {
					accepted = append(accepted, v.ID)
				}
			}
		}
		if !found {
			return nil, fmt.Errorf("the plan %s has no violation %s; stile status shows those that it has", plan.Name, word)
		}
	}
	return accepted, nil
}

func ids(steps []v1alpha1.Step) string {
	all := make([]string, len(steps))
	for i, planned := range steps {
		all[i] = planned.ID
	}
	return strings.Join(all, ", ")
}
