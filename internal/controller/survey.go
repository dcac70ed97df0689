package controller

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
	"stile.dev/stile/internal/member"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/plan"
)

// A survey is one look at a FleetCluster: what it runs, what it is offered, and the plan for that.
type survey struct {
	*controller
	cluster  *v1alpha1.FleetCluster
	releases []v1alpha1.PlatformRelease
	plans    []v1alpha1.UpdatePlan
	refused  error
	status   v1alpha1.FleetClusterStatus
}

func (v *survey) make(ctx context.Context) error {
	spec := v.cluster.Spec
	v.status = v1alpha1.FleetClusterStatus{ObservedGeneration: v.cluster.Generation, ControllerVersion: v.Version}
	v.status.Version, v.status.Since = fleet.Running(v.cluster.Status, v.plans)
	if v.refused != nil {
		return v.refused
	}
	if fleet.Unfounded(v.status.Version, v.plans, v.releases) {
		v.status.Version, v.status.Since = fleet.Running(v1alpha1.FleetClusterStatus{}, v.plans)
	}
	seen, err := v.read(ctx, v.cluster)
	if err != nil {
		v.status.AvailableVersion, v.status.Plan = v.cluster.Status.AvailableVersion, v.cluster.Status.Plan
		return err
	}
	for {
		offer := fleet.Choose(fleet.Cluster{
			Channel: spec.Channel, Pin: string(spec.PinnedVersion), Running: v.status.Version, Facts: seen.Facts,
		}, v.releases)
		v.status.AvailableVersion, v.status.PassedOver, v.status.Message = "", offer.PassedOver, offer.Why
		if offer.Release != nil {
			v.status.AvailableVersion = string(offer.Release.Spec.Version)
		}
		if err := v.take(ctx, seen, offer.Release); !errors.Is(err, plan.ErrNothingToDo) {
			return err
		}
		v.status.Version, v.status.Since = v.status.AvailableVersion, new(metav1.Now().Rfc3339Copy())
	}
}

func (v *survey) planName(version string) string { return v.cluster.Name + "-" + version }

// take sees to it that a release, which may be nil, has a plan and that no other release's plan waits beside it.
func (v *survey) take(ctx context.Context, seen *member.Sight, release *v1alpha1.PlatformRelease) error {
	if underway := fleet.Underway(v.plans); underway != nil {
		v.status.Plan = underway.Name
		v.status.Message = fmt.Sprintf("The plan %s has begun, and no other is made until it ends.", underway.Name)
		return nil
	}
	if err := v.abortOthers(ctx); err != nil || release == nil {
		return err
	}
	key := client.ObjectKey{Namespace: v.cluster.Namespace, Name: v.planName(v.status.AvailableVersion)}
	made := &v1alpha1.UpdatePlan{}
	if err := v.own.Get(ctx, key, made); client.IgnoreNotFound(err) != nil {
		return err
	}
	if made.UID != "" && (!v.isFor(ctx, made, v.cluster) || made.Spec.Target != v.status.AvailableVersion) {
		return fmt.Errorf("another plan has the name %s", key.Name)
	}
	if made.UID == "" || made.Annotations[unsuppliedAnnotation] != "" && !made.Spec.Abort {
		if err := v.create(ctx, seen, release, made); err != nil {
			return err
		}
	}
	// A plan is never replaced, so what someone has read is what they commence.
	switch v.status.Plan = made.Name; {
	case made.Status.Status.Ended() || made.Spec.Abort:
		v.status.Message = fmt.Sprintf("The plan %s has ended. Delete it to have the release planned again.", made.Name)
	case plan.Blocked(made):
		v.status.Message = fmt.Sprintf("The plan %s is blocked. Mend the cause, and delete it.", made.Name)
	default:
		v.status.Message = fmt.Sprintf("The plan %s waits to be commenced.", made.Name)
	}
	return nil
}

// abortOthers ends the plans of releases that are no longer offered. None has begun; if one just has, the write fails.
func (v *survey) abortOthers(ctx context.Context) error {
	for _, stale := range v.plans {
		if stale.Name != v.planName(stale.Spec.Target) || stale.Spec.Target == v.status.AvailableVersion ||
			stale.Spec.RollbackOf != "" || stale.Spec.Abort || stale.Status.Status.Ended() ||
			stale.Annotations[releaseAnnotation] == "" {
			continue
		}
		aborted := stale.DeepCopy()
		aborted.Spec.Abort = true
		if err := ownapi.Edit(ctx, v.own, &stale, aborted); err != nil {
			return fmt.Errorf("aborting the plan %s: %w", stale.Name, err)
		}
		v.event(ctx, aborted, corev1.EventTypeNormal, "PlanSuperseded", "Its release is no longer the one on offer.")
	}
	return nil
}
