package node

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/internal/component"
)

// drain hands a node over once it is empty.
func (p *pass) drain(ctx context.Context, n Node) error {
	if empty, err := p.empty(ctx, n); !empty {
		return err
	}
	return p.handOver(ctx, n)
}

// empty works towards a cordoned node that may be taken down, and reports whether it is one.
func (p *pass) empty(ctx context.Context, n Node) (bool, error) {
	if !n.Cordoned { // someone has uncordoned it, so their own cordon is gone too
		hold := *n.Hold
		hold.WasCordoned = false
		p.works = append(p.works, "cordoning "+n.Name)
		return false, p.write(ctx, n, &hold)
	}
	var pods []Pod
	var returned []*corev1.Pod
	err := eachPage(ctx, p.job.Client, func(page *corev1.PodList) {
		for i := range page.Items {
			switch pod, drained := podOf(&page.Items[i]); {
			case !drained:
			case pod.awaited(n, p.situation.group.Drain, p.situation.now):
				pods = append(pods, pod)
			case pod.GoneBy.IsZero():
				returned = append(returned, &page.Items[i])
			}
		}
	}, client.MatchingFields{"spec.nodeName": n.Name})
	switch {
	case err != nil:
		return false, err
	case len(pods) > 0:
		return false, p.evictAll(ctx, n, pods)
	}
	return p.canSpare(ctx, n, returned)
}

// canSpare reports whether their budgets let the pods that came back to a cordoned node go down with it. No eviction
// books that loss, so it is risked only while no other node's drain can spend the same allowance.
func (p *pass) canSpare(ctx context.Context, n Node, returned []*corev1.Pod) (bool, error) {
	inNamespace := map[string][]*corev1.Pod{}
	for _, pod := range returned {
		inNamespace[pod.Namespace] = append(inNamespace[pod.Namespace], pod)
	}
	var excesses []string
	for _, namespace := range slices.Sorted(maps.Keys(inNamespace)) {
		err := eachPage(ctx, p.job.Client, func(page *policyv1.PodDisruptionBudgetList) {
			for i := range page.Items {
				if excess := readBudget(&page.Items[i]).exceededBy(inNamespace[namespace], p.alone); excess != "" {
					excesses = append(excesses, excess)
				}
			}
		}, client.InNamespace(namespace))
		if err != nil {
			return false, err
		}
	}
	if len(excesses) > 0 {
		p.blocks = append(p.blocks,
			n.Name+" is not drained, since pods that tolerate the cordon came back: "+component.AtMost(excesses, 2, ", "))
	}
	return len(excesses) == 0, nil
}

// evictAll asks once for the eviction of each pod.
func (p *pass) evictAll(ctx context.Context, n Node, pods []Pod) error {
	settings := p.situation.group.Drain
	// A drain that cannot end is not worth any disruption.
	if i := slices.IndexFunc(pods, func(pod Pod) bool { return pod.protected(settings) != "" }); i >= 0 {
		p.blocks = append(p.blocks, n.Name+" is not drained, since "+pods[i].protected(settings))
		return nil
	}
	var refusals, ending []string
	for _, pod := range pods {
		refusal, err := p.evict(ctx, pod)
		switch {
		case err != nil:
			return fmt.Errorf("evicting pod %s: %w", pod, err)
		case refusal != "":
			refusals = append(refusals, refusal)
		default:
			ending = append(ending, pod.String())
		}
	}
	if len(refusals) > 0 {
		p.blocks = append(p.blocks, "on "+n.Name+", "+component.AtMost(refusals, 2, ", "))
	}
	if len(ending) > 0 {
		p.works = append(p.works, "on "+n.Name+", waiting for the end of "+component.AtMost(ending, 2, ", "))
	}
	return nil
}

// evict returns why the pod may not go for now, or nothing once it is going. The API server enforces the budgets.
func (p *pass) evict(ctx context.Context, pod Pod) (refusal string, err error) {
	if !pod.GoneBy.IsZero() {
		return "", nil
	}
	eviction := &policyv1.Eviction{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		// A StatefulSet's pod of the same name may be on another node by now.
		DeleteOptions: metav1.NewPreconditionDeleteOptions(string(pod.UID)),
	}
	if grace := p.situation.group.Drain.GracePeriod; grace != nil {
		// With no time at all, a pod would be dropped from the API while it still runs.
		eviction.DeleteOptions.GracePeriodSeconds = new(max(1, int64(grace.Seconds())))
	}
	err = p.clientset.PolicyV1().RESTClient().Post().
		AbsPath("/api/v1").Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").
		MaxRetries(0). // client-go would sit out each refusal's Retry-After
		Body(eviction).Do(ctx).Error()
	cause, budgeted := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause)
	switch {
	case err == nil, apierrors.IsNotFound(err), apierrors.IsConflict(err):
		return "", nil
	case budgeted:
		return fmt.Sprintf("pod %s may not be evicted (%s)", pod, strings.TrimSuffix(cause.Message, ".")), nil
	case apierrors.IsTooManyRequests(err): // as a webhook answers that first moves the pod's work
		return fmt.Sprintf("pod %s may not be evicted (%v)", pod, err), nil
	case strings.Contains(err.Error(), "more than one PodDisruptionBudget"):
		return p.nameBudgets(ctx, pod)
	}
	return "", err
}

// nameBudgets finds the budgets of a pod that has several, since the API server's refusal names none.
func (p *pass) nameBudgets(ctx context.Context, pod Pod) (string, error) {
	var object corev1.Pod
	if err := p.job.Client.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: pod.Name}, &object); err != nil {
		return "", client.IgnoreNotFound(err)
	}
	err := eachPage(ctx, p.job.Client, func(page *policyv1.PodDisruptionBudgetList) {
		for i := range page.Items {
			if budget := readBudget(&page.Items[i]); budget.selects(&object) {
				pod.Budgets = append(pod.Budgets, budget.Name)
			}
		}
	}, client.InNamespace(pod.Namespace))
	return underSeveral(pod), err
}
