package member

import (
	"cmp"
	"slices"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
	"stile.dev/stile/internal/machine"
	"stile.dev/stile/internal/plan"
)

const maxViolations = 50

// mirror returns an attempt as its plan stands. It does not end it, and so does not call it completed or aborted.
func mirror(attempt v1alpha1.Attempt, p *v1alpha1.UpdatePlan, settings v1alpha1.ConductPolicy) v1alpha1.Attempt {
	attempt.Status, attempt.Message, attempt.Steps = cmp.Or(p.Status.Status, v1alpha1.Scheduled), p.Status.Message, stepsOf(p)
	for i := range attempt.Steps {
		step, state := &attempt.Steps[i], p.Status.Of(attempt.Steps[i].ID)
		step.Status, step.StartedAt, step.Took = state.Status, state.StartedAt, state.Duration
	}
	switch {
	case p.Status.Status == v1alpha1.Failed,
		slices.ContainsFunc(p.Status.Steps, func(s v1alpha1.StepStatus) bool { return s.Failure != nil }):
		attempt.Status = v1alpha1.Failed
	case p.Status.Status.Ended():
		attempt.Status = v1alpha1.InProgress
	case !fleet.Begun(p):
		attempt.Status = v1alpha1.Paused
	}
	holding := machine.Unaccepted(&p.Spec, &p.Status)
	attempt.NeedsPerson = false
	if i := p.Spec.StepIndex(p.Status.Step); i >= 0 && !p.Status.Status.Ended() {
		step := p.Spec.Steps[i]
		attempt.NeedsPerson = step.Action.Manual != nil && !step.Confirmed ||
			len(holding) > 0 && p.Status.Of(step.ID).Gate == v1alpha1.ConductGate
	}
	// An approval lets the plan go on. It does not undo what was seen.
	attempt.Misbehaved = len(machine.Unaccepted(&v1alpha1.UpdatePlanSpec{Conduct: settings}, &p.Status)) > 0
	if attempt.Violations = p.Status.Violations; len(attempt.Violations) > maxViolations {
		others := slices.DeleteFunc(slices.Clone(attempt.Violations), func(v v1alpha1.Violation) bool {
			return slices.ContainsFunc(holding, func(h v1alpha1.Violation) bool { return h.ID == v.ID })
		})
		attempt.Violations = first(slices.Concat(holding, others), maxViolations)
	}
	return attempt
}

// sameAttempt reports whether the first is the second, and under way.
func sameAttempt(a, b *v1alpha1.Attempt) bool {
	return a.Underway() && b != nil && a.Version == b.Version && a.Number == b.Number && a.StartedAt.Equal(&b.StartedAt)
}

// recordProgress puts how an attempt stands into a status, with the version that it has reached if it is completed.
func recordProgress(status *v1alpha1.FleetClusterStatus, progress *v1alpha1.Attempt) {
	if !sameAttempt(status.Attempt, progress) {
		return
	}
	work := status.Attempt.Work
	status.Attempt = progress.DeepCopy()
	if status.Attempt.Work = work; progress.Status == v1alpha1.Completed {
		status.Since = nil
		setVersion(status, progress.Version, progress.EndedAt.Time)
	}
}

// tidy drops the assessment of a release that is neither on offer nor taken, and brings another's estimates up to date.
func tidy(status *v1alpha1.FleetClusterStatus) {
	assessed, order := status.Assessment, status.Assignment
	switch {
	case assessed == nil || status.Attempt.Underway():
	case order != nil && order.Version == assessed.Version:
		assessed.ETA.Duration = 0
		for i := range assessed.Steps {
			step := &assessed.Steps[i]
			if took, known := plan.Estimated(order.Estimates, step.ID); known && !step.Manual {
				step.ETA.Duration = took
			}
			assessed.ETA.Duration += step.ETA.Duration
		}
	case assessed.Version != status.Version && (status.Attempt == nil || status.Attempt.Version != assessed.Version):
		status.Assessment, status.Verdict = nil, ""
	}
}
