package flux

import (
	"context"

	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/act/owner"
	"stile.dev/stile/internal/act/pin"
	"stile.dev/stile/internal/component"
)

// Suspend is done when helm-controller has seen the suspension. It takes one object at a time, so a reconciliation
// that was under way has ended by then.
func (Deployer) Suspend(ctx context.Context, job *act.Job) (act.Outcome, error) {
	return owner.Pass(func() (act.Outcome, error) {
		o, err := owner.Read(ctx, job)
		if o == nil || err != nil {
			return act.Done("there is no HelmRelease to suspend"), err
		}
		if upgrade := owner.Joined(job); upgrade != nil && o.Annotation(owner.SuspendedBy) == "" {
			m := move{job: job, Owner: o, to: upgrade.Chart.Version}
			if _, obstacle, err := m.prepare(ctx, *upgrade); err != nil || obstacle != "" {
				return act.Waiting("%s", obstacle), err
			}
		}
		outcome, err := suspend(ctx, job, o.Object)
		if back := owner.Retreat(job); back != nil && outcome.Done {
			m := move{job: job, Owner: o, to: back.Version}
			if isSuspendedByOthers(o.Object) {
				return suspendedByOthers(o.Object), nil
			}
			if arrived, err := m.hasArrived(ctx); err != nil {
				return act.Outcome{}, err
			} else if !arrived && !m.mayPin() {
				return pin.GoBack(ctx, job, o, *back)
			}
		}
		return outcome, err
	})
}

func suspend(ctx context.Context, job *act.Job, release component.Object) (act.Outcome, error) {
	waiting := act.Working("waiting for helm-controller to let go of %s", owner.Name(release.Ref))
	switch {
	case !isSuspended(release):
		marked := owner.Annotated(release, owner.SuspendedBy, job.Plan.Name)
		return waiting, owner.Update(ctx, job, marked.With(true, "spec", "suspend"))
	case !statusOf(release).isObserved():
		return waiting, nil
	}
	return act.Done("%s is suspended", owner.Name(release.Ref)), nil
}

// Resume undoes only stile's own suspension.
func (Deployer) Resume(ctx context.Context, job *act.Job) (act.Outcome, error) {
	return owner.Resume(ctx, job, resumed)
}

func resumed(release component.Object) component.Object {
	if release.Annotation(owner.SuspendedBy) == "" {
		return release
	}
	return owner.Annotated(release, owner.SuspendedBy, "").With(nil, "spec", "suspend")
}

func isSuspended(release component.Object) bool {
	return component.At[bool](release.Body, "spec", "suspend")
}

func isSuspendedByOthers(release component.Object) bool { return isSuspended(resumed(release)) }

func suspendedByOthers(release component.Object) act.Outcome {
	return act.Waiting("someone has suspended %s: flux resume helmrelease --namespace %s %s",
		owner.Name(release.Ref), release.Namespace, release.Name)
}
