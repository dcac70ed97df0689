package run

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/ownapi"
)

// LeaseKey names the Lease that allows one run on a cluster.
var LeaseKey = client.ObjectKey{Namespace: ownapi.Namespace, Name: "stile-run"}

// planAnnotation on the Lease names the plan that ran last. One that has begun keeps the cluster while it is paused.
const planAnnotation = "stile.dev/plan"

const defaultLeaseTime = 15 * time.Second

// A HeldError says that the cluster is another run's, or another plan's.
type HeldError struct {
	// Holder is empty where no process runs the plan.
	Holder string
	Plan   client.ObjectKey
}

func (e *HeldError) Error() string {
	if e.Holder != "" {
		return fmt.Sprintf("%s is running the plan %s on this cluster, and there is one run at a time", e.Holder, e.Plan.Name)
	}
	return fmt.Sprintf("the plan %s has begun on this cluster: finish it with stile apply, or end it with stile abort",
		e.Plan.Name)
}

var errLeaseLost = errors.New("the cluster's Lease was lost")

// A lease is this run's claim. client-go's elector would wait where a second run must be refused, and cannot make the
// plan's name part of the same write.
type lease struct {
	*Runner
	plan client.ObjectKey
	held coordinationv1.Lease
}

// acquire takes the Lease. Clocks differ, so a holder is alive if it is seen to renew, and dead if it is seen not to.
func (l *lease) acquire(ctx context.Context) error {
	var firstSeen time.Time
	var version string
	for {
		l.held = coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: LeaseKey.Namespace, Name: LeaseKey.Name}}
		if err := l.Own.Get(ctx, LeaseKey, &l.held); client.IgnoreNotFound(err) != nil {
			return err
		}
		holder := ptr.Deref(l.held.Spec.HolderIdentity, "")
		lasts := time.Duration(ptr.Deref(l.held.Spec.LeaseDurationSeconds, 0)) * time.Second
		switch {
		case holder == "" || holder == l.Holder || l.IsDead != nil && l.IsDead(holder),
			version == l.held.ResourceVersion && time.Since(firstSeen) > lasts:
			if err := l.take(ctx); !isRace(err) {
				return err
			}
			continue
		case version == "":
			version, firstSeen = l.held.ResourceVersion, time.Now()
			l.say(fmt.Sprintf("Waiting up to %s to see whether %s is still running", lasts, holder))
		case version != l.held.ResourceVersion:
			return &HeldError{Holder: holder, Plan: planOf(&l.held)}
		}
		if err := sleep(ctx, 250*time.Millisecond); err != nil {
			return err
		}
	}
}

func planOf(held *coordinationv1.Lease) (key client.ObjectKey) {
	key.Namespace, key.Name, _ = strings.Cut(held.Annotations[planAnnotation], "/")
	return key
}

func (l *lease) take(ctx context.Context) error {
	if last := planOf(&l.held); last != l.plan && last.Name != "" {
		var other v1alpha1.UpdatePlan
		if err := l.Own.Get(ctx, last, &other); client.IgnoreNotFound(err) != nil {
			return err
		}
		if other.Status.StartedAt != nil && !other.Status.Status.Ended() {
			return &HeldError{Plan: last}
		}
	}
	metav1.SetMetaDataAnnotation(&l.held.ObjectMeta, planAnnotation, l.plan.String())
	l.held.Spec = coordinationv1.LeaseSpec{
		HolderIdentity: &l.Holder, LeaseDurationSeconds: new(int32(l.leaseTime() / time.Second)),
		AcquireTime: new(metav1.NowMicro()), RenewTime: new(metav1.NowMicro()),
	}
	if l.held.ResourceVersion == "" {
		return l.Own.Create(ctx, &l.held)
	}
	return l.Own.Update(ctx, &l.held)
}

func (r *Runner) leaseTime() time.Duration {
	if r.LeaseTime < time.Second {
		return defaultLeaseTime
	}
	return r.LeaseTime.Truncate(time.Second)
}

// keep renews the Lease until the context ends. It gives up a third of its time before another may take it.
func (l *lease) keep(ctx context.Context) error {
	renewed := time.Now()
	for {
		if err := sleep(ctx, l.leaseTime()/8); err != nil {
			return err
		}
		began := time.Now()
		attempt, cancel := context.WithDeadline(ctx, renewed.Add(l.leaseTime()*2/3))
		err := l.write(attempt, func(spec *coordinationv1.LeaseSpec) { spec.RenewTime = new(metav1.NowMicro()) })
		late := attempt.Err() != nil
		cancel()
		if err == nil {
			renewed = began
		} else if late || errors.Is(err, errLeaseLost) {
			return errLeaseLost
		}
	}
}

func (l *lease) release(ctx context.Context) {
	// One that cannot be released runs out by itself.
	_ = l.write(ctx, func(spec *coordinationv1.LeaseSpec) { spec.HolderIdentity = nil })
}

// write changes the Lease while it is this run's.
func (l *lease) write(ctx context.Context, edit func(*coordinationv1.LeaseSpec)) error {
	for ptr.Deref(l.held.Spec.HolderIdentity, "") == l.Holder {
		next := l.held.DeepCopy()
		edit(&next.Spec)
		err := l.Own.Update(ctx, next)
		stale := apierrors.IsConflict(err)
		if stale {
			next = &coordinationv1.Lease{}
			err = l.Own.Get(ctx, LeaseKey, next)
		}
		if apierrors.IsNotFound(err) {
			break
		} else if err != nil {
			return err
		}
		if l.held = *next; !stale {
			return nil
		}
	}
	return errLeaseLost
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
