package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/fleet"
	"stile.dev/stile/internal/member"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/plan"
	"stile.dev/stile/internal/record"
	"stile.dev/stile/internal/run"
)

// guardLimit lies below the webhook's timeout, so that the user is told when nothing was checked.
const guardLimit = 4 * time.Second

// A guard refuses a HelmRelease's or Application's change of version during a blocking operation, or where a record
// blocks it. What it cannot find out it lets through, with a warning.
type guard struct {
	*controller
	// readers holds a client for each account, since a new one has to discover the cluster's kinds.
	readers sync.Map
}

// Handle answers the API server.
func (g *guard) Handle(ctx context.Context, request admission.Request) admission.Response {
	ctx, cancel := context.WithTimeout(ctx, guardLimit)
	defer cancel()
	var old, next unstructured.Unstructured
	if errors.Join(old.UnmarshalJSON(request.OldObject.Raw), next.UnmarshalJSON(request.Object.Raw)) != nil {
		return admission.Allowed("")
	}
	bumps := bumpsOf(&old, &next)
	if len(bumps) == 0 {
		return admission.Allowed("")
	}
	reasons, err := g.objections(ctx, bumps)
	if len(reasons) > 0 {
		planned, unknown := g.isPlanned(ctx, &next)
		if planned {
			return admission.Allowed("")
		} else if err = unknown; err == nil {
			return admission.Denied(strings.Join(reasons, " ") + " To go ahead anyway, label it stile.dev/guard=false.")
		}
	}
	if err != nil {
		return admission.Allowed("").WithWarnings("stile could not check this change of version: " + err.Error())
	}
	return admission.Allowed("")
}

func (g *guard) objections(ctx context.Context, bumps []bump) (reasons []string, err error) {
	var reader client.Reader
	for _, cluster := range g.clusters(ctx) {
		if cluster.Spec.Mode != v1alpha1.Local {
			continue
		}
		as, fault := g.readerFor(ctx, &cluster)
		if fault == nil {
			var running []string
			operations := cluster.Spec.Plans.BlockingOperations
			if operations == nil {
				operations = plan.UsualBlockingOperations(component.Cluster{})
			}
			running, fault = run.Blocking(ctx, as, operations)
			for _, operation := range running {
				reasons = append(reasons, strings.TrimSuffix(operation, ".")+".")
			}
			reader = as
		}
		err = errors.Join(err, fault)
	}
	records, fault := member.Records(fleet.NewestFirst(g.releases(ctx))...)
	err = errors.Join(err, fault)
	for _, b := range bumps {
		err = errors.Join(err, b.locate(ctx, reader))
		result := record.Match(records.For(b.Component), record.Query{From: b.from, To: b.Version, Deployer: b.Deployer})
		if result.Verdict == component.Blocked {
			reasons = append(reasons, fmt.Sprintf("%s %s to %s is blocked: %s", b.Name, b.from, b.Version, result.Explanation))
		}
	}
	return reasons, err
}

func (g *guard) readerFor(ctx context.Context, cluster *v1alpha1.FleetCluster) (client.Reader, error) {
	if err := g.vouch(ctx, cluster, cluster.Spec.ServiceAccountName); err != nil {
		return nil, fmt.Errorf("the FleetCluster %s is refused", client.ObjectKeyFromObject(cluster))
	}
	reader, known := g.readers.Load(accountOf(cluster))
	if !known {
		made, err := ownapi.NewClient(g.as(accountOf(cluster)))
		if err != nil {
			return nil, err
		}
		reader, _ = g.readers.LoadOrStore(accountOf(cluster), made)
	}
	return reader.(client.Reader), nil
}

// isPlanned reports whether a started step is at work on an object. Such a step has passed gates of its own, or is a
// rollback. The cache may not have seen it start.
func (g *guard) isPlanned(ctx context.Context, owner *unstructured.Unstructured) (bool, error) {
	var plans v1alpha1.UpdatePlanList
	err := g.own.List(ctx, &plans)
	return slices.ContainsFunc(plans.Items, func(plan v1alpha1.UpdatePlan) bool {
		i := plan.Spec.StepIndex(plan.Status.Step)
		if i < 0 || plan.Status.Of(plan.Status.Step).Phase == "" {
			return false
		}
		c, _ := plan.Spec.Component(plan.Spec.Steps[i].Component)
		return c.Owner != nil && c.Owner.Kind == owner.GetKind() && c.Owner.Namespace == owner.GetNamespace() &&
			c.Owner.Name == owner.GetName()
	}), err
}
