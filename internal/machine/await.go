package machine

import (
	"fmt"
	"slices"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/window"
)

// A step is the current one, within a turn.
type step struct {
	*turn
	*v1alpha1.Step
	state *v1alpha1.StepStatus
	place int
}

func (s step) task(kind Kind) Task { return Task{Kind: kind, Step: s.ID} }

// follows reports whether the step goes on from one that has left something down.
func (s step) follows() bool { return s.Joined && s.place > 0 }

// await decides about a step that has not started.
func (s step) await() (again bool) {
	held := s.state.Gate != "" || !s.Commence || s.Action.Manual != nil
	if s.spec.Abort && (!s.follows() || held) {
		s.end(v1alpha1.Aborted, sentences("The plan was aborted before it.", s.leftBehind()))
		return true
	}
	if missing := s.uncommenced(); missing != "" {
		s.state.Gate, s.state.Message = "", ""
		if missing != s.ID {
			s.state.Message = "It starts together with " + missing + ", which is not commenced."
		}
		return false
	}
	if s.Action.Manual != nil {
		return s.awaitPerson()
	}
	if !s.passesGates() {
		return false
	}
	s.start()
	return true
}

// uncommenced returns the id of a step that must be commenced for this one to start, or "".
func (s step) uncommenced() string {
	end := s.place + 1
	if !s.follows() {
		_, end = s.spec.Run(s.place)
	}
	for _, joined := range s.spec.Steps[s.place:end] {
		if !joined.Commence {
			return joined.ID
		}
	}
	return ""
}

func (s step) awaitPerson() (again bool) {
	switch manual := s.Action.Manual; {
	case manual.Blocks:
		s.state.Message = sentences(manual.Cause, manual.Instructions, "Then make a new plan.")
	case !s.Confirmed:
		s.state.Message = sentences(manual.Cause, manual.Instructions)
	default:
		s.start()
		s.complete("Confirmed")
		return true
	}
	return false
}

// AllGates lists the gates, in the order in which they are tried.
var AllGates = []v1alpha1.Gate{
	v1alpha1.ConductGate, v1alpha1.WindowGate, v1alpha1.WorldGate, v1alpha1.OperationsGate, v1alpha1.ChecksGate,
	v1alpha1.HealthGate,
}

// Gates returns those that stand before the step at a place.
func Gates(spec *v1alpha1.UpdatePlanSpec, i int) []v1alpha1.Gate {
	return slices.DeleteFunc(unskipped(spec, i), spec.Steps[i].Skips)
}

func unskipped(spec *v1alpha1.UpdatePlanSpec, i int) []v1alpha1.Gate {
	switch planned := spec.Steps[i]; {
	case planned.Action.Manual != nil:
		return nil
	case planned.Joined && i > 0:
		return []v1alpha1.Gate{v1alpha1.WorldGate}
	case spec.RollbackOf != "":
		return []v1alpha1.Gate{v1alpha1.WorldGate, v1alpha1.OperationsGate}
	}
	return slices.Clone(AllGates)
}

func (s step) passesGates() bool {
	gates, task := Gates(s.spec, s.place), s.task(CheckGates)
	if pending := Unaccepted(s.spec, &s.Status); len(pending) > 0 && slices.Contains(gates, v1alpha1.ConductGate) {
		s.hold(v1alpha1.ConductGate, describe(pending[0])+" Accept "+pending[0].ID+" to go on.")
		return false
	}
	if slices.Contains(gates, v1alpha1.WindowGate) {
		opens, err := window.NextOpen(s.spec.Windows, s.now)
		if err != nil {
			s.hold(v1alpha1.WindowGate, fmt.Sprintf("A maintenance window cannot be read: %v.", err))
			return false
		}
		if opens.After(s.now) {
			s.hold(v1alpha1.WindowGate, "The maintenance window opens on "+opens.Format("Mon 2 Jan at 15:04 MST")+".")
			s.Task, s.NotBefore = task, opens
			return false
		}
	}
	switch {
	case s.do(task):
		return true
	case s.ended(task):
		s.hold(s.seen.Gate, s.seen.Message)
	case s.state.Gate == v1alpha1.WindowGate || !slices.Contains(gates, s.state.Gate) || s.state.Gate == v1alpha1.ConductGate:
		s.hold("", "")
	}
	return false
}

func (s step) hold(gate v1alpha1.Gate, why string) {
	s.state.Gate, s.state.Message = gate, clipped(why)
}

func (s step) start() {
	if s.Status.StartedAt == nil {
		s.Status.StartedAt = s.stamp()
		s.Events = append(s.Events, Event{
			Reason: UpgradeStarted, User: s.CommencedBy, Message: "From " + s.spec.Source + " to " + s.spec.Target,
		})
	}
	for _, gate := range unskipped(s.spec, s.place) {
		if s.Skips(gate) {
			s.warn(GateSkipped, fmt.Sprintf("The gate %s was skipped", gate))
		}
	}
	s.state.Status, s.state.Phase, s.state.StartedAt = v1alpha1.InProgress, v1alpha1.Acting, s.stamp()
	s.hold("", "")
	s.tell(StepStarted, s.Name)
}
