// Package run drives a plan that is stored in a cluster: it holds the cluster's Lease, asks the state machine what
// comes next, stores the answer, and has the task done.
package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/machine"
)

// A Runner runs plans on one cluster.
type Runner struct {
	// Site is what the steps act with. Own writes the plan, its events and the Lease, and has no cache.
	Site *act.Site
	Own  client.Client
	// Holder names this process in the Lease. No other has the same name.
	Holder string
	// Patience is how long it waits at a closed gate, or for a pin to arrive, before it returns.
	Patience time.Duration

	// The rest may be left out.

	// Deployers take the place of the real ones.
	Deployers map[component.Deployer]act.Deployer
	// HasStandby says that another process goes on where this one stops, so a suspended reconciler is left to it.
	HasStandby bool
	// LeaseTime is how long the Lease outlives a holder that was killed.
	LeaseTime time.Duration
	// IsDead reports whether another holder is known to have ended, so that its Lease need not run out.
	IsDead func(holder string) bool
	// Vouch refuses a plan that must not be run. It is asked about every version of it that is read.
	Vouch func(*v1alpha1.UpdatePlan) error
	// Agreed is the plan as its user has seen it. With it, the run stops at any edit but a consent, since it would lend
	// that user's rights to whoever made the edit.
	Agreed *v1alpha1.UpdatePlan
	// Until names the step before which it returns.
	Until string
	// Audit takes a JSON line for each event.
	Audit io.Writer
	// Record returns the file for a recording of conduct. With none, conduct is judged all the same.
	Record func(*v1alpha1.UpdatePlan) (io.WriteCloser, error)
	// Show is given a copy of the plan whenever it has changed, Tell each event, and Say the run's own troubles.
	Show func(*v1alpha1.UpdatePlan)
	Tell func(machine.Event)
	Say  func(string)
}

// A Result is where a run has left a plan.
type Result struct {
	Plan *v1alpha1.UpdatePlan
	// Again is when it is worth running again unedited. It is zero where only an edit can make a difference.
	Again time.Time
}

// outageLimit is how long a run waits for an API server that has gone.
const outageLimit = 10 * time.Minute

// Run drives a plan until it ends, pauses, needs a person or outlasts the patience, or the context ends.
// Where the cluster is another's, the error is a *HeldError.
func (r *Runner) Run(ctx context.Context, key client.ObjectKey) (Result, error) {
	stored := &store{Runner: r, key: key}
	if err := stored.read(ctx); err != nil {
		return Result{}, err
	}
	if err := OnCluster(ctx, r.Site.Client, stored.plan); err != nil {
		return Result{Plan: stored.plan}, err
	}
	if settled, err := stored.settleAlone(ctx); settled || err != nil {
		return Result{Plan: stored.plan}, err
	}
	d := &drive{store: stored}
	defer d.stopWatching(ctx)
	claim := &lease{Runner: r, plan: key}
	err := claim.acquire(ctx)
	for err == nil {
		if err = d.under(ctx, claim); !errors.Is(err, errLeaseLost) {
			break
		}
		r.say("The cluster's Lease could not be renewed, so nothing is done until it is held again")
		err = r.persist(ctx, claim.acquire)
	}
	return Result{Plan: stored.plan, Again: d.again}, err
}

// under drives the plan for as long as the Lease is held.
func (d *drive) under(ctx context.Context, claim *lease) error {
	held, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	kept := make(chan struct{})
	go func() {
		defer close(kept)
		stop(claim.keep(held))
	}()
	err := d.loop(held, ctx)
	if cause := context.Cause(held); err != nil && cause != nil {
		err = cause
	}
	stop(nil)
	<-kept
	if !errors.Is(err, errLeaseLost) {
		parting, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		claim.release(parting)
	}
	return err
}

// persist tries something again for as long as the API server may only be restarting.
func (r *Runner) persist(ctx context.Context, try func(context.Context) error) error {
	for began := time.Now(); ; {
		err := try(ctx)
		if err == nil || !mayPass(err, time.Since(began)) {
			return err
		}
		r.say(fmt.Sprintf("Trying again: %v", err))
		if err := sleep(ctx, time.Second); err != nil {
			return err
		}
	}
}

// mayPass reports whether an error that has lasted so long may still go by itself.
func mayPass(err error, lasted time.Duration) bool {
	if _, held := errors.AsType[*HeldError](err); held || act.IsFailure(err) || apierrors.IsInvalid(err) {
		return false
	}
	// An API server that is starting refuses what it has yet to load the roles or the CRDs for.
	if apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsNotFound(err) {
		return lasted < 10*time.Second
	}
	return lasted < outageLimit
}

func (r *Runner) say(message string) {
	if r.Say != nil {
		r.Say(message)
	}
}
