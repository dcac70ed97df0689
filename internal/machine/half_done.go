package machine

import (
	"slices"

	"stile.dev/stile/api/v1alpha1"
)

// HalfDone reports whether a run has begun a fix that leaves something down, and not yet applied what is joined to it.
func HalfDone(plan *v1alpha1.UpdatePlan) bool {
	i := plan.Spec.StepIndex(plan.Status.Step)
	if i < 0 || plan.Status.Status.Ended() {
		return false
	}
	if state := plan.Status.Of(plan.Status.Step); state.StartedAt != nil && state.Phase != v1alpha1.Acting {
		return state.Phase == v1alpha1.RollingBack
	}
	first, end := plan.Spec.Run(i)
	return slices.ContainsFunc(plan.Spec.Steps[first:end-1], func(s v1alpha1.Step) bool {
		return s.Action.Fix != v1alpha1.Fix{} && plan.Status.Of(s.ID).StartedAt != nil
	})
}
