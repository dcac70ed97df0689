package pin

import (
	"cmp"
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/act/owner"
)

// behind returns the last editPin step for a job's component up to the job's own: in its plan, or else in the one
// that it is the way back from.
func behind(ctx context.Context, job *act.Job) (*v1alpha1.EditPin, error) {
	steps := job.Plan.Spec.Steps[:job.Plan.Spec.StepIndex(job.Step.ID)+1]
	if name := job.Plan.Spec.RollbackOf; name != "" {
		var undone v1alpha1.UpdatePlan
		err := job.Client.Get(ctx, client.ObjectKey{Namespace: job.Plan.Namespace, Name: name}, &undone)
		if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		started := slices.DeleteFunc(undone.Spec.Steps, func(step v1alpha1.Step) bool {
			return undone.Status.Of(step.ID).StartedAt == nil
		})
		steps = slices.Concat(started, steps)
	}
	for _, step := range slices.Backward(steps) {
		if step.Component == job.Component.ID && step.Action.EditPin != nil {
			return step.Action.EditPin, nil
		}
	}
	return nil, nil
}

// Revert puts a version back where the plan has committed a pin, or edited one that is read from the checkout.
// Otherwise it returns what a person has to do.
func Revert(ctx context.Context, job *act.Job, version string) (byHand string, err error) {
	made, err := behind(ctx, job)
	if err != nil {
		return "", err
	}
	back := *cmp.Or(made, &v1alpha1.EditPin{})
	// A range would lead to the version that is left again.
	if !owner.IsVersion(back.From, version) {
		back.From = version
	}
	back.From, back.To = back.To, back.From
	switch {
	case checkpoint(job).Edited || owner.IsVersion(back.From, version):
		return "", nil
	case !canEdit(job, back) || back.Via == v1alpha1.ViaPullRequest || back.Via == v1alpha1.ViaEdit && !readsCheckout(job):
		return "set the version of " + job.Component.Name + " back to " + back.To + " in " +
			cmp.Or(back.File, "its repository"), nil
	}
	return "", makeEdit(ctx, job, back)
}

// GoBack is the pass of a rollback while Git owns an object that does not ask for the old version.
func GoBack(ctx context.Context, job *act.Job, o *owner.Owner, to v1alpha1.ReleaseCheckpoint) (act.Outcome, error) {
	byHand, err := Revert(ctx, job, to.Version)
	switch {
	case err != nil:
		return act.Outcome{}, err
	case byHand == "":
		return act.Waiting("the pin is reverted; %s does not ask for %s yet", o, to.Version), nil
	case job.Step.Action.RollBack != nil:
		return act.Waiting("%s", byHand), nil
	}
	return act.Outcome{}, act.Fail("stile does not edit %s, which comes from %s: %s",
		o, cmp.Or(o.Keeper(), "a source"), byHand)
}

// TakeBack readies the rollback of an object that stile may edit, and returns the fields that were set aside. Its pin
// can have been committed all the same, for a person or a pipeline to apply, so that is reverted where it can be.
func TakeBack(ctx context.Context, job *act.Job, to v1alpha1.ReleaseCheckpoint) (map[string]any, error) {
	if _, err := Revert(ctx, job, to.Version); err != nil && !act.IsFailure(err) {
		return nil, err
	}
	return owner.TakeBack(ctx, job, to)
}
