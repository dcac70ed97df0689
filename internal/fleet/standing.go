package fleet

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
)

// Running returns the version that a cluster runs, and since when: that of its status, unless one of its plans has
// been completed since. A rollback to before the first release leaves it unknown.
func Running(status v1alpha1.FleetClusterStatus, plans []v1alpha1.UpdatePlan) (running string, since *metav1.Time) {
	running, since = status.Version, status.Since
	for _, plan := range plans {
		ended := plan.Status.EndedAt
		if plan.Status.Status != v1alpha1.Completed || ended == nil || since != nil && !since.Before(ended) {
			continue
		}
		if _, isVersion := parseVersion(plan.Spec.Target); isVersion {
			running, since = plan.Spec.Target, ended
		} else if plan.Spec.RollbackOf != "" {
			running, since = "", ended
		}
	}
	return running, since
}

// Begun reports whether a step of a plan has been commenced.
func Begun(plan *v1alpha1.UpdatePlan) bool {
	return plan.Status.StartedAt != nil ||
		slices.ContainsFunc(plan.Spec.Steps, func(step v1alpha1.Step) bool { return step.Commence })
}

// Underway returns a plan that has begun and not ended, or nil. While there is one, no other release is planned.
func Underway(plans []v1alpha1.UpdatePlan) *v1alpha1.UpdatePlan {
	for i := range plans {
		if plan := &plans[i]; Begun(plan) && !plan.Status.Status.Ended() {
			return plan
		}
	}
	return nil
}
