package controller

import (
	"context"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	// requestLimit keeps a connection that has silently died from holding a loop up.
	requestLimit = 30 * time.Second
	// resync is the longest that anything goes without another look.
	resync = 10 * time.Minute
)

// policyKinds are those whose changes can change what is vouched for.
func policyKinds() []client.Object {
	return []client.Object{&admissionv1.ValidatingAdmissionPolicy{}, &admissionv1.ValidatingAdmissionPolicyBinding{}}
}

// addLoop has the leader do work that takes too long for a reconciler, which only wakes it when an object of some
// kinds changes. The work returns how soon it wants to be done again anyway. The lead is given up after it returns.
func addLoop(m manager.Manager, name string, work func(context.Context) time.Duration, kinds ...client.Object) error {
	wake := make(chan struct{}, 1)
	watches := builder.ControllerManagedBy(m).Named(name)
	for _, kind := range append(kinds, policyKinds()...) {
		watches.Watches(kind, handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request {
			return []reconcile.Request{{}}
		}))
	}
	err := watches.Complete(reconcile.Func(func(context.Context, reconcile.Request) (reconcile.Result, error) {
		select {
		case wake <- struct{}{}:
		default:
		}
		return reconcile.Result{}, nil
	}))
	if err != nil {
		return err
	}
	return m.Add(manager.RunnableFunc(func(ctx context.Context) error {
		for ctx.Err() == nil {
			select {
			case <-time.After(work(ctx)):
			case <-wake:
			case <-ctx.Done():
			}
		}
		return nil
	}))
}
