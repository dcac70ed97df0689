package node

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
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
}

func readBudget(object *policyv1.PodDisruptionBudget) *budgetReading {
	budget := &budgetReading{Budget: Budget{
		Namespace: object.Namespace, Name: object.Name, Pods: int(object.Status.ExpectedPods),
		MinAvailable: object.Spec.MinAvailable, MaxUnavailable: object.Spec.MaxUnavailable,
	}}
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
		return fmt.Sprintf("minAvailable is %s, and it has %s", b.MinAvailable, count(b.Pods, "pod"))
	}
	return ""
}
