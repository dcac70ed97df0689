package argocd

import (
	"context"
	"slices"
	"strconv"

	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/act/owner"
	"stile.dev/stile/internal/act/pin"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/gitops"
)

// skipReconcile stops all of the controller's work on an Application. Taking automated sync off would not do: a parent
// that heals itself puts it back, and leaves an annotation that it did not write alone.
const skipReconcile = "argocd.argoproj.io/skip-reconcile"

// Suspend lets a sync that is under way end, and then has Argo CD pass the Application over.
func (Deployer) Suspend(ctx context.Context, job *act.Job) (act.Outcome, error) {
	return owner.Pass(func() (act.Outcome, error) {
		o, err := owner.Read(ctx, job)
		if o == nil || err != nil {
			return act.Done("there is no Application to suspend"), err
		}
		if upgrade := owner.Joined(job); upgrade != nil {
			if _, err := prepare(ctx, job, o, *upgrade); err != nil || isSuspendedByOthers(o.Object) {
				return suspendedByOthers(o.Object), err
			}
		}
		back := owner.Retreat(job)
		if back == nil {
			return suspend(ctx, job, o)
		}
		m, app := move{job: job, Owner: o, purpose: owner.RollingBack}, application{o.Object}
		switch {
		case isSuspendedByOthers(o.Object):
			return suspendedByOthers(o.Object), nil
		case app.phase() == "Running" && !isSuspended(o.Object):
			return m.awaitOther(ctx, app)
		}
		outcome, err := suspend(ctx, job, o)
		if outcome.Done && m.whyNotPinned() != "" && !o.Pins(back.Version) {
			return pin.GoBack(ctx, job, o, *back)
		}
		return outcome, err
	})
}

func suspend(ctx context.Context, job *act.Job, o *owner.Owner) (act.Outcome, error) {
	app, name := application{o.Object}, o.String()
	switch {
	case isSuspendedByOthers(o.Object) || isSuspended(o.Object) && !app.isOperating():
		return act.Done("%s is suspended", name), nil
	case isSuspended(o.Object): // a sync has slipped in, and would be frozen half way
		return act.Working("Argo CD is syncing %s", name), owner.Update(ctx, job, resumed(o.Object))
	case app.isOperating():
		return act.Waiting("Argo CD is syncing %s", name), nil
	}
	switch set, err := wipingSet(ctx, job, o.Object); {
	case err != nil:
		return act.Outcome{}, err
	case set != "" && !app.healsItself():
		return act.Done("%s does not heal itself, so it syncs only for a new revision", name), nil
	case set != "":
		return act.Waiting("%s heals itself, and the ApplicationSet %s would undo its suspension: "+
			"add %s and %s to the set's spec.preservedFields.annotations", name, set, skipReconcile, owner.SuspendedBy), nil
	}
	marked := owner.Annotated(owner.Annotated(o.Object, skipReconcile, "true"), owner.SuspendedBy, job.Plan.Name)
	return act.Working("suspending %s", name), owner.Update(ctx, job, marked)
}

// wipingSet names the ApplicationSet that would take the annotations of a suspension off again, if there is one.
func wipingSet(ctx context.Context, job *act.Job, app component.Object) (string, error) {
	controller := owner.Controller(app)
	if controller.Kind != "ApplicationSet" {
		return "", nil
	}
	set, err := job.Cluster.Get(ctx, controller)
	if set == nil {
		return "", err
	}
	preserved := gitops.Texts(set.Body, "spec", "preservedFields", "annotations")
	if slices.Contains(preserved, skipReconcile) && slices.Contains(preserved, owner.SuspendedBy) {
		return "", nil
	}
	return set.Name, nil
}

// Resume undoes only stile's own suspension.
func (Deployer) Resume(ctx context.Context, job *act.Job) (act.Outcome, error) {
	return owner.Resume(ctx, job, resumed)
}

func resumed(app component.Object) component.Object {
	if app.Annotation(owner.SuspendedBy) == "" {
		return app
	}
	return owner.Annotated(owner.Annotated(app, owner.SuspendedBy, ""), skipReconcile, "")
}

func isSuspended(app component.Object) bool {
	skips, _ := strconv.ParseBool(app.Annotation(skipReconcile)) // Argo CD takes anything else for false too
	return skips
}

func isSuspendedByOthers(app component.Object) bool { return isSuspended(resumed(app)) }

func suspendedByOthers(app component.Object) act.Outcome {
	return act.Waiting("someone has suspended %s: remove its annotation %s", owner.Name(app.Ref), skipReconcile)
}
