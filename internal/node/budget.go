package node

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"stile.dev/stile/internal/component"
)

// A Budget is what planning needs of a PodDisruptionBudget.
type Budget struct {
	Namespace, Name              string
	MinAvailable, MaxUnavailable *intstr.IntOrString
	// Pods is how many it covers when all are there.
	Pods int
	// Fault is why its controller cannot work it out, if it cannot.
	Fault string
}

type budgetReading struct {
	Budget
	selector labels.Selector
	selected int
	// allowed is how many pods it can spare now.
	allowed int
}

func readBudget(object *policyv1.PodDisruptionBudget) *budgetReading {
	budget := &budgetReading{Budget: Budget{
		Namespace: object.Namespace, Name: object.Name, Pods: int(object.Status.ExpectedPods),
		MinAvailable: object.Spec.MinAvailable, MaxUnavailable: object.Spec.MaxUnavailable,
	}}
	if object.Status.ObservedGeneration == object.Generation {
		budget.allowed = int(object.Status.DisruptionsAllowed)
	}
	allowed := meta.FindStatusCondition(object.Status.Conditions, policyv1.DisruptionAllowedCondition)
	if allowed != nil && allowed.Reason == policyv1.SyncFailedReason {
		budget.Fault = allowed.Message
	}
	budget.selector, _ = metav1.LabelSelectorAsSelector(object.Spec.Selector) // a bad one selects no pod
	return budget
}

func (b *budgetReading) selects(pod *corev1.Pod) bool {
	return b.selector != nil && b.selector.Matches(labels.Set(pod.Labels))
}

// exceededBy says why the budget cannot spare its share of some pods in its namespace, or nothing.
func (b *budgetReading) exceededBy(pods []*corev1.Pod, alone bool) string {
	var lost []string
	for _, pod := range those(pods, b.selects) {
		lost = append(lost, pod.Namespace+"/"+pod.Name)
	}
	switch {
	case len(lost) > b.allowed:
		return fmt.Sprintf("%s (budget %s can spare %d)", component.AtMost(lost, 3, ", "), b.Name, b.allowed)
	case len(lost) > 0 && !alone:
		return fmt.Sprintf("%s (budget %s is safe only with a maxUnavailable of 1 in the NodeGroup)",
			component.AtMost(lost, 3, ", "), b.Name)
	}
	return ""
}

// never says why the budget allows no eviction even when all its pods are healthy, or nothing.
func (b Budget) never() string {
	scaled := func(value *intstr.IntOrString) int {
		n, _ := intstr.GetScaledValueFromIntOrPercent(value, b.Pods, true) // the API server has validated it
		return n
	}
	switch {
	case b.Fault != "":
		return b.Fault
	case b.MaxUnavailable == nil && b.MinAvailable == nil:
		return "it has neither minAvailable nor maxUnavailable"
	case b.MaxUnavailable != nil && scaled(b.MaxUnavailable) == 0:
		return "maxUnavailable is " + b.MaxUnavailable.String()
	case b.MinAvailable != nil && scaled(b.MinAvailable) >= b.Pods:
		return fmt.Sprintf("minAvailable is %s, and it has %s", b.MinAvailable, component.Count(b.Pods, "pod", "pods"))
	}
	return ""
}
