package controller

import (
	"cmp"
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/ownapi"
)

// refusedCondition is on a plan for as long as the controller will not run it.
const refusedCondition = "Refused"

// policyRetry is how soon a policy that is not in force is tried again: it takes effect with no event.
const policyRetry = 3 * time.Second

func (c *controller) addRefusals(m manager.Manager) error {
	everyPlan := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) (all []reconcile.Request) {
		for _, plan := range c.plans(ctx) {
			all = append(all, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&plan)})
		}
		return all
	})
	watches := builder.ControllerManagedBy(m).Named("refusals").For(&v1alpha1.UpdatePlan{})
	for _, kind := range policyKinds() {
		watches.Watches(kind, everyPlan)
	}
	return watches.Complete(reconcile.Func(c.showRefusal))
}

// plans returns the cache's own objects, which must not be edited.
func (c *controller) plans(ctx context.Context) []v1alpha1.UpdatePlan {
	var list v1alpha1.UpdatePlanList
	c.list(ctx, &list)
	return list.Items
}

// list reads the cache, which fails only while it starts or stops. The events of its start bring the caller back.
func (c *controller) list(ctx context.Context, list client.ObjectList) {
	_ = c.cache.List(ctx, list, client.UnsafeDisableDeepCopy)
}

// showRefusal tells why a plan would not be run, as soon as it is written. It writes only when the answer changes, so
// it does not contend with a stile apply that runs the plan with its user's rights.
func (c *controller) showRefusal(ctx context.Context, request reconcile.Request) (result reconcile.Result, err error) {
	plan := &v1alpha1.UpdatePlan{}
	if err := c.cache.Get(ctx, request.NamespacedName, plan); err != nil {
		return result, client.IgnoreNotFound(err)
	}
	if plan.Spec.ServiceAccountName != "" && !plan.Status.Status.Ended() {
		err = c.vouch(ctx, plan, plan.Spec.ServiceAccountName)
	}
	refused, isRefused := errors.AsType[*refusal](err)
	if refused == errNoPolicy {
		result.RequeueAfter = policyRetry
	}
	switch shown := meta.FindStatusCondition(plan.Status.Conditions, refusedCondition); {
	case isRefused && (shown == nil || shown.Message != refused.message):
		plan.Status.Message = refused.message
		meta.SetStatusCondition(&plan.Status.Conditions, metav1.Condition{
			Type: refusedCondition, Status: metav1.ConditionTrue, Reason: refused.reason, Message: refused.message,
		})
	case isRefused:
		return result, nil
	case err == nil && shown != nil:
		if plan.Status.Message == shown.Message {
			plan.Status.Message = ""
		}
		meta.RemoveStatusCondition(&plan.Status.Conditions, refusedCondition)
	default:
		return result, err
	}
	if err := c.own.Status().Update(ctx, plan); apierrors.IsConflict(err) {
		return result, nil // the newer plan is on its way
	} else if err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if isRefused {
		c.event(ctx, plan, corev1.EventTypeWarning, "PlanRefused", refused.message)
	}
	return result, nil
}

// event logs something that happened to an object, and adds it to the object's events where that is allowed.
func (c *controller) event(ctx context.Context, object client.Object, kind, reason, message string) {
	c.Log.Info(message, "reason", reason, "namespace", object.GetNamespace(), "name", object.GetName())
	gvk, _ := apiutil.GVKForObject(object, ownapi.Scheme()) // it is one of stile's own
	now := metav1.Now()
	namespace := cmp.Or(object.GetNamespace(), metav1.NamespaceDefault) // no other takes those of a cluster-scoped object
	err := c.own.Create(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: object.GetName() + "."},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: gvk.GroupVersion().String(), Kind: gvk.Kind,
			Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(),
		},
		Type: kind, Reason: reason, Message: message, Count: 1,
		Source: corev1.EventSource{Component: "stile"}, FirstTimestamp: now, LastTimestamp: now,
	})
	if err != nil && !apierrors.IsForbidden(err) {
		c.Log.Warn("An event was lost", "reason", reason, "error", err)
	}
}
