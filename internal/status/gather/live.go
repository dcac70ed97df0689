package gather

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/observe"
	"stile.dev/stile/internal/run"
	"stile.dev/stile/internal/status"
)

// Live returns the facts of a cluster as it is now.
func Live(ctx context.Context, cluster *kube.Client, q Question) (status.Facts, error) {
	facts, err := records(ctx, cluster, q)
	if err != nil || facts.OnlyPlans {
		return facts, err
	}
	view, err := observe.Snapshot(ctx, cluster.Config(), q.Options)
	facts.Observations, facts.Skipped = view.Observations, slices.Concat(view.Skipped, facts.Skipped, plansElsewhere(ctx, cluster, q))
	return facts, err
}

// records reads all but the components: the plans, and OpenShift's release and pools.
func records(ctx context.Context, cluster *kube.Client, q Question) (facts status.Facts, err error) {
	if q.Plan != "" {
		facts.OnlyPlans, facts.Plans = true, []*v1alpha1.UpdatePlan{{}}
		err = cluster.Get(ctx, plans.Resource, q.PlanNamespace, q.Plan, facts.Plans[0])
		if apierrors.IsNotFound(err) {
			err = noPlan(ctx, cluster, q)
		}
	} else {
		err = list(ctx, cluster, q, &facts)
		facts.Plans = status.Current(facts.Plans, time.Now())
	}
	facts.Vacant = err == nil && len(facts.Plans) > 0 && isVacant(ctx, cluster)
	return facts, err
}

func list(ctx context.Context, cluster *kube.Client, q Question, facts *status.Facts) error {
	apis, err := cluster.APIs()
	if err != nil {
		return err
	}
	for _, k := range kinds {
		query := kube.Query{Resource: k.Resource}
		_, served := apis.Exact(k.APIVersion(), k.Kind)
		// The plans' kind may be installed while the status is watched.
		if k.Namespaced {
			query.Namespace = q.PlanNamespace
		} else if !served || q.Namespace != "" {
			continue
		}
		err := cluster.Stream(ctx, query, func(item json.RawMessage) error { return k.take(facts, item) })
		if err != nil && served && !apierrors.IsNotFound(err) {
			facts.Skipped = append(facts.Skipped, fmt.Sprintf("%s cannot be listed (%s)", k.Resource, kube.Why(err)))
		}
	}
	return nil
}

var leases = resource(coordinationv1.GroupName, "v1", "Lease", "leases", true)

// isVacant reports whether it is sure that no run holds the cluster.
func isVacant(ctx context.Context, cluster *kube.Client) bool {
	var lease coordinationv1.Lease
	if err := cluster.Get(ctx, leases, run.LeaseKey.Namespace, run.LeaseKey.Name, &lease); err != nil {
		return apierrors.IsNotFound(err)
	}
	return IsVacant(&lease)
}

// IsVacant reports whether the Lease of a cluster's runs is held by none.
func IsVacant(lease *coordinationv1.Lease) bool {
	// The holder's clock is not this one.
	const skew = time.Minute
	lasts := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
	return ptr.Deref(lease.Spec.HolderIdentity, "") == "" ||
		lease.Spec.RenewTime != nil && time.Since(lease.Spec.RenewTime.Time) > lasts+skew
}
