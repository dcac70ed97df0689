package controller

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/member"
	"stile.dev/stile/internal/plan"
	"stile.dev/stile/internal/run"
)

const (
	// releaseAnnotation names the release that the controller has made a plan for.
	releaseAnnotation = "stile.dev/release"
	// unsuppliedAnnotation is on a new plan until its Secrets, which it has to own, are stored too.
	unsuppliedAnnotation = "stile.dev/unsupplied"
)

func (c *controller) read(ctx context.Context, cluster *v1alpha1.FleetCluster) (*member.Sight, error) {
	site, err := c.site(ctx, accountOf(cluster))
	if err != nil {
		return nil, err
	}
	connection, err := site.Reader()
	if err != nil {
		return nil, err
	}
	return member.Read(ctx, site, connection, cluster)
}

// create stores a release's plan, uncommenced, or finishes one whose storing was cut off.
func (v *survey) create(ctx context.Context, seen *member.Sight, release *v1alpha1.PlatformRelease, made *v1alpha1.UpdatePlan) error {
	planned, err := seen.Draft(ctx, release, plan.Options{
		Name: v.planName(string(release.Spec.Version)), Namespace: v.cluster.Namespace, Source: v.status.Version,
		ServiceAccount: v.cluster.Spec.ServiceAccountName,
	})
	if err != nil {
		return err
	}
	if made.UID == "" {
		now, err := v.term(ctx)
		if err != nil {
			return err
		}
		*made = *planned.Plan
		metav1.SetMetaDataAnnotation(&made.ObjectMeta, releaseAnnotation, release.Name)
		metav1.SetMetaDataAnnotation(&made.ObjectMeta, unsuppliedAnnotation, "true")
		metav1.SetMetaDataAnnotation(&made.ObjectMeta, vouchedAnnotation, now.seal)
		if err := v.own.Create(ctx, made); err != nil {
			return fmt.Errorf("storing the plan: %w", err)
		}
		v.event(ctx, v.cluster, corev1.EventTypeNormal, "UpdateAvailable",
			fmt.Sprintf("Release %s is available, with the plan %s.", release.Spec.Version, made.Name))
	}
	seen.Site.AtHand = planned.Charts
	supplier := run.Runner{Site: seen.Site, Own: seen.Site.Client}
	if err := supplier.Supply(ctx, made, planned.Secrets); err != nil {
		return err
	}
	before := made.DeepCopy()
	delete(made.Annotations, unsuppliedAnnotation)
	return v.own.Patch(ctx, made, client.MergeFrom(before))
}
