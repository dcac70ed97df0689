package member

import (
	"slices"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/machine"
)

// consentTo returns what brings a plan in line with an order. A step whose time has not come, or a violation that the
// plan does not have, is left out, so that it does not keep the rest from being given.
func consentTo(plan *v1alpha1.UpdatePlan, order v1alpha1.Assignment, _ time.Time) (consent machine.Consent, needed bool) {
	switch order.Order {
	case v1alpha1.Abort:
		consent.Abort = true
	case v1alpha1.Proceed:
		consent.All = true
		consent.Steps = slices.DeleteFunc(slices.Clone(order.Confirm), func(id string) bool {
			return !changes(machine.Consent{Steps: []string{id}}, plan)
		})
		consent.Accept = slices.DeleteFunc(slices.Clone(order.Accept), func(id string) bool {
			return !changes(machine.Consent{Accept: []string{id}}, plan)
		})
	default:
		consent.Pause = true
	}
	return consent, changes(consent, plan)
}

// retreatPatience is how long a way back waits for a cluster that is not as it expects.
const retreatPatience = 15 * time.Minute

// consentToRetreat heeds no pause, as the failure itself may have halted the release. It ends a way back only where
// that is held at a gate: on an order to abort, or once the cluster has for long been other than it was planned for.
func consentToRetreat(plan *v1alpha1.UpdatePlan, order v1alpha1.Assignment, now time.Time) (machine.Consent, bool) {
	since := plan.CreationTimestamp.Time
	for _, step := range plan.Status.Steps {
		if step.StartedAt != nil && step.Duration != nil {
			since = step.StartedAt.Add(step.Duration.Duration)
		}
	}
	gate := plan.Status.Of(plan.Status.Step).Gate
	consent := machine.Consent{
		All:   true,
		Abort: gate != "" && order.Order == v1alpha1.Abort || gate == v1alpha1.WorldGate && now.Sub(since) > retreatPatience,
	}
	return consent, changes(consent, plan)
}

func changes(consent machine.Consent, plan *v1alpha1.UpdatePlan) bool {
	if plan.Status.Status.Ended() {
		return false
	}
	events, err := consent.Give(plan.DeepCopy())
	return err == nil && len(events) > 0
}
