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

// Unfounded reports whether nothing speaks for a cluster's version: no plan has brought it there, and the release that
// it was found to match, perhaps under a mistyped version, is withdrawn or gone.
func Unfounded(version string, plans []v1alpha1.UpdatePlan, releases []v1alpha1.PlatformRelease) bool {
	return !slices.ContainsFunc(plans, func(plan v1alpha1.UpdatePlan) bool {
		return plan.Status.Status == v1alpha1.Completed && plan.Spec.Target == version
	}) && !slices.ContainsFunc(releases, func(release v1alpha1.PlatformRelease) bool {
		return !release.Spec.Withdrawn && string(release.Spec.Version) == version
	})
}

// OnlyWaited reports whether a plan has gone from one status to another with no step at work and no new violation.
func OnlyWaited(before, after v1alpha1.UpdatePlanStatus) bool {
	return len(after.Violations) == len(before.Violations) &&
		!slices.ContainsFunc(after.Steps, func(step v1alpha1.StepStatus) bool {
			was := before.Of(step.ID)
			return step.StartedAt != nil && !was.Status.Ended() && (!idle(was) || !idle(step) || was.Phase != step.Phase)
		})
}

// idle is false for a step that is being verified, since its component is rolling out then.
func idle(step v1alpha1.StepStatus) bool {
	return step.Waiting && !step.Status.Ended() &&
		step.Phase != v1alpha1.Verifying && step.Phase != v1alpha1.VerifyingRollback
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
