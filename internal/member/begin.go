package member

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/run"
)

func attemptNumber(order v1alpha1.Assignment) int32 { return max(order.Attempt, 1) }

// mayBegin reports whether the order is for an attempt that has not been made, on a cluster that is well.
func mayBegin(status v1alpha1.FleetClusterStatus) bool {
	order, last := status.Assignment, status.Attempt
	return order != nil && order.Order == v1alpha1.Proceed && order.Version != "" && !last.Underway() && untroubled(status) &&
		(last == nil || last.Version != order.Version || last.Number < attemptNumber(*order))
}

// claim begins an attempt, if the order is to proceed with the assessment that the status has.
func claim(status *v1alpha1.FleetClusterStatus, now time.Time) bool {
	order, assessed := status.Assignment, status.Assessment
	if !mayBegin(*status) || assessed == nil || assessed.Version != order.Version || assessed.Digest == "" ||
		assessed.Digest != order.Digest {
		return false
	}
	status.Plan, status.Attempt = "", &v1alpha1.Attempt{
		Version: order.Version, Number: attemptNumber(*order), Digest: order.Digest, Status: v1alpha1.Scheduled,
		StartedAt: metav1.NewTime(now).Rfc3339Copy(), Steps: slices.Clone(assessed.Steps),
	}
	return true
}

func planName(cluster, version string, number int32) string {
	if number > 1 {
		return fmt.Sprintf("%s-%s-%d", cluster, version, number)
	}
	return cluster + "-" + version
}

func markOf(cluster *v1alpha1.FleetCluster, version string, number int32) string {
	return fmt.Sprintf("%s/%s/%d", cluster.UID, version, number)
}

// workOf tells a plan from an edit of it, and from a copy that was made to have it run again.
func workOf(plan *v1alpha1.UpdatePlan) string { return digestOf([]any{plan.UID, run.Work(plan)}) }

// placeFor returns the name for an attempt's plan, and that plan if it is stored already. A name that another plan has,
// such as one from before the cluster joined, gets a letter.
func (v *visit) placeFor(ctx context.Context, key client.ObjectKey, mark string) (client.ObjectKey, *v1alpha1.UpdatePlan, error) {
	name := key.Name
	for letter := 'b'; letter <= 'z'; letter++ {
		stored := &v1alpha1.UpdatePlan{}
		switch err := v.Own.Get(ctx, key, stored); {
		case ownapi.IsMissing(err), meta.IsNoMatchError(err):
			return key, nil, nil
		case err != nil:
			return key, nil, err
		case stored.Annotations[AttemptAnnotation] == mark && stored.Status.Status == "" && !fleet.Begun(stored) &&
			!stored.Spec.Abort:
			return key, stored, nil
		}
		key.Name = fmt.Sprintf("%s-%c", name, letter)
	}
	return key, nil, fmt.Errorf("too many plans are named after %s: delete some", name)
}

// deposit stores the plan of an attempt that is claimed, and then its name and its work in the attempt. Until those are
// stored nothing is commenced, so an attempt without them has done nothing, and one with them is never planned again.
func (w *Worker) deposit(ctx context.Context, v *visit, d draft) error {
	cluster := w.current()
	claimed, plan := cluster.Status.Attempt, d.Plan
	var err error
	if d.former == nil {
		err = v.create(ctx, plan, markOf(cluster, claimed.Version, claimed.Number))
	} else {
		plan = d.former.DeepCopy()
		plan.Spec = d.Plan.Spec
		err = v.Own.Update(ctx, plan)
	}
	if err != nil {
		return err
	}
	v.site.AtHand = d.Charts
	if err := (&run.Runner{Site: v.site, Own: v.site.Client}).Supply(ctx, plan, d.Secrets); err != nil {
		return err
	}
	return w.store(ctx, func(c *v1alpha1.FleetCluster) {
		if attempt := c.Status.Attempt; sameAttempt(attempt, claimed) && attempt.Work == "" {
			c.Status.Plan, attempt.Work, attempt.Message = plan.Name, workOf(plan), ""
		}
	})
}

// create stores a plan, uncommenced, and its CRD if the cluster lacks that.
func (v *visit) create(ctx context.Context, plan *v1alpha1.UpdatePlan, mark string) error {
	metav1.SetMetaDataAnnotation(&plan.ObjectMeta, AttemptAnnotation, mark)
	maps.Copy(plan.Annotations, v.Annotations)
	work := run.Work(plan)
	absent := v.Own.Get(ctx, client.ObjectKeyFromObject(plan), &v1alpha1.UpdatePlan{})
	submission := run.Submission{Plan: plan, NeedsCRD: meta.IsNoMatchError(absent)}
	if err := submission.Store(ctx, v.Own); err != nil {
		return err
	}
	if *plan = *submission.Plan; run.Work(plan) != work {
		return fmt.Errorf("the cluster has changed the plan %s as it was stored", plan.Name)
	}
	return nil
}

// resume goes on with an attempt that was cut off before its plan was stored.
func (t *turn) resume(ctx context.Context) error {
	order := orderOf(t.cluster)
	if order.Order == v1alpha1.Abort {
		t.end(v1alpha1.Aborted, "It was aborted before it began.", true)
		return nil
	}
	if order.Version != t.attempt.Version {
		return errors.New("the hub no longer names its release")
	}
	release, err := t.release(ctx, order)
	if err != nil {
		return err
	}
	return t.withDraft(ctx, t.cluster, release, t.attempt.Number, false, func(ctx context.Context, v *visit, d draft) error {
		switch {
		case !d.idle && d.Obstacle != "":
			t.end(v1alpha1.Aborted, sentence("Nothing was done. %s", d.Obstacle), true)
			return nil
		case d.Digest != t.attempt.Digest:
			t.end(v1alpha1.Aborted, "The cluster changed before the plan began, so nothing was done.", true)
			return nil
		}
		return t.deposit(ctx, v, d)
	})
}
