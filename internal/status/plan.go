package status

import (
	"cmp"
	"slices"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/conduct"
)

// A Plan is where the run of an UpdatePlan stands.
type Plan struct {
	Name      string         `json:"name"`
	Namespace string         `json:"namespace,omitempty"`
	Cluster   string         `json:"cluster"`
	Source    string         `json:"source"`
	Target    string         `json:"target"`
	State     v1alpha1.State `json:"status"`
	// Unattended says that a step is under way, and that the process that ran it is gone.
	Unattended bool             `json:"unattended,omitempty"`
	StepsDone  int              `json:"stepsDone"`
	StartedAt  time.Time        `json:"startedAt,omitzero"`
	Elapsed    conduct.Duration `json:"elapsed,omitempty"`
	// Left sums the estimates of what is still to run. Waiting is not in it, nor the rest of a step that is overdue.
	Left conduct.Duration `json:"left,omitempty"`
	// Suspended is the component whose reconciler the run has suspended.
	Suspended  string      `json:"suspended,omitempty"`
	Steps      []Step      `json:"steps"`
	Violations []Violation `json:"violations,omitempty"`
	Next       []Command   `json:"next,omitempty"`
}

// A Step is where one step stands.
type Step struct {
	ID    string           `json:"id"`
	Name  string           `json:"name"`
	State v1alpha1.State   `json:"status"`
	Phase v1alpha1.Phase   `json:"phase,omitempty"`
	ETA   conduct.Duration `json:"eta"`
	// Took is its time so far, and absent before it starts.
	Took    *conduct.Duration `json:"took,omitempty"`
	Gate    v1alpha1.Gate     `json:"gate,omitempty"`
	Message string            `json:"message,omitempty"`
	// Manual says that it is work for a person.
	Manual bool `json:"manual,omitempty"`
	// NoReturn marks the first step that cannot be undone.
	NoReturn bool `json:"pointOfNoReturn,omitempty"`
}

// A Violation is a breach of conduct during the run.
type Violation struct {
	v1alpha1.Violation
	Accepted bool `json:"accepted"`
	// Holds says that the next step waits for it to be accepted.
	Holds bool `json:"holds"`
}

// Current returns the place of the first step that is not completed, or the number of steps.
func (p *Plan) Current() int {
	if i := slices.IndexFunc(p.Steps, func(s Step) bool { return s.State != v1alpha1.Completed }); i >= 0 {
		return i
	}
	return len(p.Steps)
}

// OfPlan says where a plan stands. vacant says that it is known that no run holds the cluster.
func OfPlan(plan *v1alpha1.UpdatePlan, now time.Time, vacant bool) Plan {
	spec, state := &plan.Spec, &plan.Status
	p := Plan{
		Name: plan.Name, Namespace: plan.Namespace, Cluster: spec.Cluster, Source: spec.Source, Target: spec.Target,
		State: cmp.Or(state.Status, v1alpha1.NotStarted), Suspended: state.Suspended, Steps: []Step{},
	}
	// Only the controller takes up a plan by itself.
	vacant = (vacant || p.State == v1alpha1.Paused) && spec.ServiceAccountName == ""
	p.Unattended = vacant && (p.State == v1alpha1.InProgress || p.State == v1alpha1.Stuck)
	if state.EndedAt != nil {
		now = state.EndedAt.Time
	}
	if state.StartedAt != nil {
		p.StartedAt, p.Elapsed = state.StartedAt.UTC(), since(state.StartedAt.Time, now)
	}
	noReturn := slices.IndexFunc(spec.Steps, func(s v1alpha1.Step) bool { return !s.Reversible })
	for i, planned := range spec.Steps {
		step := stepOf(planned, state.Of(planned.ID), now)
		step.NoReturn = i == noReturn
		switch {
		case step.State == v1alpha1.Completed:
			p.StepsDone++
		case p.State.Ended():
		case step.Took != nil:
			p.Left += max(step.ETA-*step.Took, 0)
		default:
			p.Left += step.ETA
		}
		p.Steps = append(p.Steps, step)
	}
	holding := spec.Conduct.OnViolation != v1alpha1.ReportOnViolation && !p.State.Ended()
	for _, v := range state.Violations {
		accepted := slices.Contains(spec.Conduct.Accepted, v.ID)
		p.Violations = append(p.Violations, Violation{v, accepted, holding && !accepted})
	}
	for i, step := range p.Steps {
		if p.State.Ended() && step.State == v1alpha1.Scheduled {
			p.Steps[i].State = v1alpha1.NotStarted // its turn will not come
		}
	}
	p.Next = next(plan, &p, vacant)
	return p
}

func stepOf(planned v1alpha1.Step, state v1alpha1.StepStatus, now time.Time) Step {
	step := Step{
		ID: planned.ID, Name: planned.Name, State: state.Status, Gate: state.Gate, Message: state.Message,
		ETA: conduct.Duration(planned.Duration.ETA.Duration), Manual: planned.Action.Manual != nil,
	}
	if !state.Status.Ended() {
		step.Phase = state.Phase
	}
	switch {
	case state.Duration != nil:
		step.Took = new(conduct.Duration(state.Duration.Duration))
	case state.StartedAt != nil:
		step.Took = new(since(state.StartedAt.Time, now))
	}
	return step
}

// since is in whole seconds, as the cluster's times are, and never negative: its clock may be ahead.
func since(then, now time.Time) conduct.Duration {
	return conduct.Duration(max(now.Sub(then), 0).Truncate(time.Second))
}
