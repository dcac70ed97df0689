package run

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/machine"
	"stile.dev/stile/internal/node"
	"stile.dev/stile/internal/ownapi"
)

// A nodeStep keeps the updater of a node step, with its watches, from one pass to the next.
type nodeStep struct {
	id      string
	updater *node.Updater
	// followed is the step before which the groups were last looked at, and when.
	followed   string
	followedAt time.Time
}

func (n *nodeStep) of(id string) *node.Updater {
	if n.id != id {
		n.close()
		n.id, n.updater = id, node.NewUpdater()
	}
	return n.updater
}

func (n *nodeStep) close() {
	if n.updater != nil {
		n.updater.Close()
	}
	n.id, n.updater = "", nil
}

// followGroups has the plan's node steps follow the cluster's groups, between steps.
func (d *drive) followGroups(ctx context.Context) error {
	plan := d.current()
	if i := machine.Current(&plan.Status); !hasNodeSteps(plan) || plan.Spec.Abort || plan.Status.Status.Ended() ||
		d.pass != nil || i < len(plan.Status.Steps) && plan.Status.Steps[i].StartedAt != nil ||
		d.nodes.followed == plan.Status.Progress && time.Since(d.nodes.followedAt) < 6*slowestPass {
		return nil
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for {
		steps, changed, err := node.Follow(ctx, d.Site, d.plan.DeepCopy())
		if err == nil && changed {
			edited := d.plan.DeepCopy()
			edited.Spec.Steps = steps
			if err = ownapi.Edit(ctx, d.Own, d.plan, edited); err == nil {
				d.adopt(edited)
			}
		}
		if err == nil {
			d.nodes.followed, d.nodes.followedAt = d.plan.Status.Progress, time.Now()
		}
		if !apierrors.IsConflict(err) {
			return err
		}
		if err := d.read(ctx); err != nil {
			return err
		}
	}
}

func hasNodeSteps(plan *v1alpha1.UpdatePlan) bool {
	return slices.ContainsFunc(plan.Spec.Steps, func(s v1alpha1.Step) bool { return s.Action.UpdateNodes != nil })
}
