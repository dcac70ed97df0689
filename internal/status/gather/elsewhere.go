package gather

import (
	"context"
	"encoding/json"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/status"
)

func noPlan(ctx context.Context, cluster *kube.Client, q Question) error {
	own, err := ownapi.NewClient(cluster.Config())
	if err != nil {
		return err
	}
	return ownapi.NoPlan(ctx, own, client.ObjectKey{Namespace: q.PlanNamespace, Name: q.Plan})
}

// plansElsewhere names the plans that are under way in other namespaces than the one that is asked about.
func plansElsewhere(ctx context.Context, cluster *kube.Client, q Question) (skipped []string) {
	var all status.Facts
	// Without the right, there is no hint.
	_ = cluster.Stream(ctx, kube.Query{Resource: plans.Resource}, func(item json.RawMessage) error { return takePlan(&all, item) })
	for _, plan := range all.Plans {
		if state := plan.Status.Status; plan.Namespace != q.PlanNamespace && state != "" && !state.Ended() {
			skipped = append(skipped, fmt.Sprintf("the plan %s, which is in another namespace: add --plan-namespace %s",
				plan.Name, plan.Namespace))
		}
	}
	return skipped
}
