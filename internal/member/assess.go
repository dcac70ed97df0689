package member

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/plan"
	"stile.dev/stile/internal/planning"
	"stile.dev/stile/internal/run"
)

const assessLimit = 15 * time.Minute

// A draft is a release as it was planned just now.
type draft struct {
	planning.Planned
	summary
	// idle says that there is nothing to do.
	idle bool
	// former is the same attempt's plan, where the storing of that was cut off.
	former *v1alpha1.UpdatePlan
}

// assess stores a release's assessment, and begins the attempt if the order is to proceed with just that. A cluster
// that fails to answer is an obstacle only the second time.
func (w *Worker) assess(
	ctx context.Context, cluster *v1alpha1.FleetCluster, release *v1alpha1.PlatformRelease, failedBefore bool,
) (obstructed bool, err error) {
	version := string(release.Spec.Version)
	var number int32
	if mayBegin(cluster.Status) {
		number = attemptNumber(orderOf(cluster))
	}
	stands := func(c *v1alpha1.FleetCluster) bool {
		return orderOf(c).Version == version && c.Generation == cluster.Generation && !c.Status.Attempt.Underway()
	}
	drafted := false
	err = w.withDraft(ctx, cluster, release, number, failedBefore, func(ctx context.Context, v *visit, d draft) error {
		drafted, obstructed = true, d.Obstacle != ""
		claimed := false
		err := w.store(ctx, func(c *v1alpha1.FleetCluster) {
			switch status := &c.Status; {
			case !stands(c) || status.Facts == nil || status.Facts.ID != v.id:
				claimed = false
			case d.idle && !unproven(*status, version):
				setVersion(status, version, time.Now())
				status.Channel, status.Assessment, status.Verdict = release.Spec.Channel, nil, ""
			default:
				d.record(status)
				// The hub may be away, and have yet to take back a go-ahead that a withdrawal or a pin has made void.
				order := orderOf(c)
				void := release.Spec.Withdrawn || order.Generation != 0 && order.Generation != c.Generation
				claimed = !void && number == attemptNumber(order) && claim(status, time.Now())
			}
		})
		if err == nil && (w.current().Status.Facts == nil || w.current().Status.Facts.ID != v.id) {
			return errors.New("it is another cluster than at the last look")
		}
		if err != nil || !claimed {
			return err
		}
		return w.deposit(ctx, v, d)
	})
	if err == nil || drafted || !failedBefore || ctx.Err() != nil {
		return obstructed, err
	}
	return true, errors.Join(err, w.store(ctx, func(c *v1alpha1.FleetCluster) {
		if stands(c) {
			summarise(version, planning.Planned{}, err, rules{}).record(&c.Status)
		}
	}))
}

// withDraft plans a release for an attempt, or with number 0 only to assess it. It writes nothing to the cluster.
func (w *Worker) withDraft(
	ctx context.Context, cluster *v1alpha1.FleetCluster, release *v1alpha1.PlatformRelease, number int32, stalls bool,
	use func(context.Context, *visit, draft) error,
) error {
	// An order to proceed does not queue behind the clusters that assess ahead of time.
	places := w.crew.assessments
	if number > 0 {
		places = w.crew.starts
	}
	leave, err := places.enter(ctx, stalls)
	if err != nil {
		return err
	}
	defer leave()
	ctx, cancel := context.WithTimeoutCause(ctx, assessLimit, fmt.Errorf("it takes more than %s", assessLimit))
	defer cancel()
	ctx, v, err := w.visitToRead(ctx, cluster, assessSilence)
	if err != nil {
		return err
	}
	defer v.close()
	d, err := w.draft(ctx, v, cluster, release, number)
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return err
	}
	return use(ctx, v, d)
}

func (w *Worker) draft(
	ctx context.Context, v *visit, cluster *v1alpha1.FleetCluster, release *v1alpha1.PlatformRelease, number int32,
) (d draft, err error) {
	version, order := string(release.Spec.Version), orderOf(cluster)
	key := v.planKey(planName(cluster.Name, version, number))
	if number > 0 {
		if key, d.former, err = v.placeFor(ctx, key, markOf(cluster, version, number)); err != nil {
			return d, err
		}
	}
	seen, err := Read(ctx, v.site, v.connection, cluster)
	if err != nil {
		return d, err
	}
	cause := w.equip(ctx, v)
	if cause == nil {
		d.Planned, cause = seen.Draft(ctx, release, plan.Options{
			Name: key.Name, Namespace: key.Namespace, Source: cluster.Status.Version, ServiceAccount: v.Account.Name,
			Windows: order.Windows, Estimates: order.Estimates,
		})
	}
	if d.idle = errors.Is(cause, plan.ErrNothingToDo); cause == nil {
		cause = v.vacant(ctx)
	}
	d.summary = summarise(version, d.Planned, cause, rules{trust: w.Trust, byCommit: v.Checkout != nil})
	return d, nil
}

// vacant refuses a cluster that another plan has, which may change what was assessed.
func (v *visit) vacant(ctx context.Context) error {
	occupant, _, err := (&run.Runner{Own: v.Own}).Occupant(ctx)
	if occupant == nil {
		return err
	}
	return &run.HeldError{Plan: client.ObjectKeyFromObject(occupant)}
}
