package node

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
)

// A Cluster is what node steps are planned from.
type Cluster struct {
	// APIServer is its version, such as v1.34.3-eks-113cf36.
	APIServer string
	Nodes     []Node
	Groups    []v1alpha1.NodeGroup
	Pods      []Pod
	Budgets   []Budget
	// Skipped says what could not be read, for the plan's own list.
	Skipped []string
}

// Read only lists. The client must know stile's kinds, as that of ownapi.NewClient does.
func Read(ctx context.Context, c client.Reader, apiServerVersion string) (cluster Cluster, err error) {
	if cluster, err = readMembers(ctx, c); err != nil {
		return cluster, err
	}
	cluster.APIServer = apiServerVersion
	if err = cluster.readWorkloads(ctx, c); apierrors.IsForbidden(err) {
		cluster.Pods, cluster.Budgets, err = nil, nil, nil
		cluster.Skipped = []string{"what could hold up a drain (listing pods or PodDisruptionBudgets is forbidden)"}
	}
	return cluster, err
}

func readMembers(ctx context.Context, c client.Reader) (cluster Cluster, err error) {
	if cluster.Groups, err = readGroups(ctx, c); err != nil {
		return cluster, err
	}
	err = eachPage(ctx, c, func(page *corev1.NodeList) {
		for i := range page.Items {
			cluster.Nodes = append(cluster.Nodes, nodeOf(&page.Items[i]))
		}
	})
	if err != nil {
		return cluster, fmt.Errorf("listing nodes: %w", err)
	}
	slices.SortFunc(cluster.Nodes, byName)
	return cluster, nil
}

func byName(a, b Node) int { return strings.Compare(a.Name, b.Name) }

// readGroups finds none in a cluster without the CRD.
func readGroups(ctx context.Context, c client.Reader) ([]v1alpha1.NodeGroup, error) {
	var list v1alpha1.NodeGroupList
	if err := c.List(ctx, &list); err != nil && !meta.IsNoMatchError(err) && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("listing NodeGroups: %w", err)
	}
	return list.Items, nil
}

func (cluster *Cluster) readWorkloads(ctx context.Context, c client.Reader) error {
	inNamespace := map[string][]*budgetReading{}
	var all []*budgetReading
	err := eachPage(ctx, c, func(page *policyv1.PodDisruptionBudgetList) {
		for i := range page.Items {
			budget := readBudget(&page.Items[i])
			all, inNamespace[budget.Namespace] = append(all, budget), append(inNamespace[budget.Namespace], budget)
		}
	})
	if err != nil {
		return fmt.Errorf("listing PodDisruptionBudgets: %w", err)
	}
	err = eachPage(ctx, c, func(page *corev1.PodList) {
		for i := range page.Items {
			object := &page.Items[i]
			pod, drained := podOf(object)
			for _, budget := range inNamespace[object.Namespace] {
				if budget.selects(object) {
					budget.selected++
					pod.Budgets = append(pod.Budgets, budget.Name)
				}
			}
			if drained && pod.Node != "" && pod.GoneBy.IsZero() {
				cluster.Pods = append(cluster.Pods, pod)
			}
		}
	})
	if err != nil {
		return fmt.Errorf("listing pods: %w", err)
	}
	for _, budget := range all {
		budget.Pods = max(budget.Pods, budget.selected)
		cluster.Budgets = append(cluster.Budgets, budget.Budget)
	}
	return nil
}

// eachPage lists a kind, and holds one page of it at a time.
func eachPage[L any, P interface {
	*L
	client.ObjectList
}](ctx context.Context, c client.Reader, take func(P), options ...client.ListOption) error {
	for next := ""; ; {
		page := P(new(L))
		if err := c.List(ctx, page, append(options, client.Limit(500), client.Continue(next))...); err != nil {
			return err
		}
		take(page)
		if next = page.GetContinue(); next == "" {
			return nil
		}
	}
}
