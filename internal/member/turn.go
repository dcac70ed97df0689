package member

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/machine"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/run"
)

const (
	// gatePatience is how long a plan that only waits keeps its connection.
	gatePatience = time.Minute
	// steerPace is how often a running plan is held against the order, both of which are in memory.
	steerPace = 100 * time.Millisecond
)

// A turn takes an attempt as far as it goes without waiting for long. Any process can take the next.
type turn struct {
	*Worker
	cluster *v1alpha1.FleetCluster
	visit   *visit
	// attempt is as it was last reported.
	attempt v1alpha1.Attempt
}

// A pause is how a run has left a plan.
type pause struct {
	plan    types.UID
	version string
	// until is when it is due even if nothing changes. It is zero for never.
	until time.Time
}

// turn returns how soon the next is due.
func (w *Worker) turn(ctx context.Context, cluster *v1alpha1.FleetCluster) (again time.Duration, err error) {
	t := &turn{Worker: w, cluster: cluster, attempt: *cluster.Status.Attempt}
	if progress := w.pending(); sameAttempt(progress, &t.attempt) {
		t.attempt = *progress
	}
	if cluster.Status.Attempt.Work == "" {
		err = t.resume(ctx)
	} else {
		err = t.advance(ctx)
	}
	switch {
	case ctx.Err() != nil:
	case errors.Is(err, errOtherCluster) && orderOf(cluster).Order == v1alpha1.Abort:
		t.end(v1alpha1.Aborted, sentence("It was given up, since %v", err), false)
	case err != nil:
		t.attempt.Message = sentence("It cannot go on now: %v", err)
		t.report(t.attempt)
	case !w.rested.until.IsZero():
		return max(min(time.Until(w.rested.until), w.Pace), time.Second), nil
	}
	return w.Pace, err
}

func (t *turn) end(state v1alpha1.State, message string, asBefore bool) {
	t.attempt.Status, t.attempt.Message, t.attempt.RolledBack = state, clipped(message), asBefore
	t.attempt.NeedsPerson, t.attempt.EndedAt = false, new(metav1.Now().Rfc3339Copy())
	t.report(t.attempt)
}

func (t *turn) advance(ctx context.Context) (err error) {
	if t.visit, err = t.visitToRun(ctx, t.cluster); err != nil {
		return err
	}
	defer t.visit.close()
	name, work := t.cluster.Status.Plan, t.cluster.Status.Attempt.Work
	plan, err := t.get(ctx, name)
	switch {
	case err != nil:
		return err
	case plan == nil:
		t.end(v1alpha1.Failed, fmt.Sprintf("The plan %s was deleted in the cluster.", name), false)
		return nil
	case workOf(plan) != work:
		t.end(v1alpha1.Failed, fmt.Sprintf("The plan %[1]s was edited in the cluster, so the fleet runs no more of it. "+
			"There, finish it with stile apply %[1]s, or end it with stile abort %[1]s.", name), false)
		return nil
	}
	plan, err = t.drive(ctx, plan, consentTo, func(p *v1alpha1.UpdatePlan) {
		t.attempt = mirror(t.attempt, p, t.cluster.Spec.Plans.Conduct)
	})
	switch {
	case err != nil || !plan.Status.Status.Ended():
		return err
	case t.attempt.Status == v1alpha1.Failed:
		return t.retreat(ctx, plan)
	}
	t.end(plan.Status.Status, plan.Status.Message, plan.Status.StartedAt == nil)
	return nil
}

// get returns nil for a plan that does not exist.
func (t *turn) get(ctx context.Context, name string) (*v1alpha1.UpdatePlan, error) {
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	plan := &v1alpha1.UpdatePlan{}
	err := t.visit.Own.Get(ctx, t.visit.planKey(name), plan)
	// An API server that is starting has yet to list the kinds of its CRDs.
	if meta.IsNoMatchError(err) {
		return nil, errors.New("the cluster does not serve UpdatePlans")
	} else if ownapi.IsMissing(err) {
		return nil, nil
	}
	return plan, err
}

// A steering returns what an order asks of a plan that has not been done.
type steering func(*v1alpha1.UpdatePlan, v1alpha1.Assignment, time.Time) (_ machine.Consent, needed bool)

// drive runs a plan under the order as that changes, and has each state of it noted in the attempt.
func (t *turn) drive(
	ctx context.Context, plan *v1alpha1.UpdatePlan, steer steering, note func(*v1alpha1.UpdatePlan),
) (*v1alpha1.UpdatePlan, error) {
	key := client.ObjectKeyFromObject(plan)
	var latest atomic.Pointer[v1alpha1.UpdatePlan]
	latest.Store(plan)
	runner := &run.Runner{
		Site: t.visit.site, Own: t.visit.Own, Holder: t.holder, Patience: gatePatience, HasStandby: true,
		LeaseTime: t.LeaseTime, Vouch: t.visit.Vouch, Agreed: plan, Audit: t.Audit,
		Say: func(message string) { t.say(message, "plan", key.Name) },
		Show: func(p *v1alpha1.UpdatePlan) {
			latest.Store(p)
			note(p)
			t.report(t.attempt)
		},
	}
	obey := func(ctx context.Context) error {
		consent, needed := steer(latest.Load(), t.order(), time.Now())
		if !needed {
			return nil
		}
		ctx, cancel := context.WithTimeout(ctx, requestLimit)
		defer cancel()
		edited, _, err := runner.Allow(ctx, key, consent)
		if err == nil {
			latest.Store(edited)
		}
		return err
	}
	if err := obey(ctx); err != nil {
		return plan, err
	}
	plan = latest.Load()
	switch {
	case plan.Status.Status.Ended():
		note(plan)
		return plan, nil
	case t.rested.holds(plan):
		runner.Show(plan)
		return plan, nil
	}
	t.rested = pause{}
	if err := t.equip(ctx, t.visit); err != nil {
		return plan, err
	}
	running, stop := context.WithCancel(ctx)
	var steerer sync.WaitGroup
	steerer.Go(func() {
		for sleep(running, steerPace) {
			if obey(running) != nil {
				sleep(running, time.Second) // the run has the same trouble, and tells it
			}
		}
	})
	result, err := RunRecorded(ctx, runner, plan, t.visit.RecordingDir)
	stop()
	steerer.Wait()
	if err != nil {
		return plan, err
	}
	t.rested = pause{plan: plan.UID, version: result.Plan.ResourceVersion, until: result.Again}
	if _, needed := steer(result.Plan, t.order(), time.Now()); needed {
		t.rested.until = time.Now()
	}
	return result.Plan, nil
}

func (p pause) holds(plan *v1alpha1.UpdatePlan) bool {
	return p.plan == plan.UID && p.version == plan.ResourceVersion && (p.until.IsZero() || time.Now().Before(p.until))
}

// order returns the hub's last word on the attempt. One that is about another release is no leave to go on.
func (t *turn) order() v1alpha1.Assignment {
	if order := orderOf(t.current()); order.Version == t.cluster.Status.Attempt.Version {
		return order
	}
	return v1alpha1.Assignment{Order: v1alpha1.Wait}
}
