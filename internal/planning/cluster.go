package planning

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/node"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/plan"
)

// readCluster adds the cluster's identity, its earlier plans and, where Kubernetes is upgraded, the steps of its nodes.
func (r *reading) readCluster(ctx context.Context, in *plan.Input) error {
	if r.target.Live == nil {
		switch {
		case r.request.WithIdle:
			r.skipped = append(r.skipped, "the cluster's objects and its nodes: that needs --live")
		case len(in.Moves) > 0:
			r.skipped = append(r.skipped, "the cluster's objects: that needs --live")
		}
		return nil
	}
	connection := r.target.Live.Client()
	c, err := ownapi.NewClient(connection.Config())
	if err != nil {
		return err
	}
	var system corev1.Namespace
	if err := c.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system); err != nil {
		r.skipped = append(r.skipped, "the cluster's identity, so the plan is not tied to it: "+kube.Why(err))
	}
	in.ClusterID = string(system.UID)
	// Estimates can do without earlier plans, which a cluster may not serve or show.
	var earlier v1alpha1.UpdatePlanList
	if r.target.Facts.APIs[v1alpha1.GroupVersion.String()+"/UpdatePlan"] && c.List(ctx, &earlier) == nil {
		in.History = earlier.Items
	}
	if !r.request.WithIdle {
		return nil
	}
	nodes, err := node.Read(ctx, c, connection.Version)
	if err == nil {
		in.Nodes, err = node.Steps(nodes, r.target.Facts.ToKubeVersion, in.History)
	}
	if err != nil {
		return fmt.Errorf("planning the nodes: %w", err)
	}
	r.skipped = append(r.skipped, nodes.Skipped...)
	return nil
}
