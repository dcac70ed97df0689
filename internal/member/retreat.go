package member

import (
	"context"
	"errors"
	"slices"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/plan"
	"stile.dev/stile/internal/run"
)

// wayBack returns the plan that undoes a failed one's earlier steps, or else says why there is none to run.
func wayBack(failed *v1alpha1.UpdatePlan, policy v1alpha1.OnFailure, commits bool) (_ *v1alpha1.UpdatePlan, why string, asBefore bool) {
	back, err := plan.WayBack(failed)
	switch {
	case errors.Is(err, plan.ErrNothingLeft):
		return nil, "", true
	case err != nil:
		return nil, sentence("%v", err), false
	case policy == v1alpha1.StopOnFailure:
		return nil, sentence("What was done stays, and stile rollback %s undoes it", failed.Name), false
	case slices.ContainsFunc(back.Spec.Steps, func(step v1alpha1.Step) bool { return byHand(step, commits) }):
		return nil, sentence("The way back needs a person: run stile rollback %s", failed.Name), false
	}
	return back, "", false
}

// byHand reports whether a step waits for a person.
func byHand(step v1alpha1.Step, commits bool) bool {
	pin := step.Action.EditPin
	return step.Action.Manual != nil || pin != nil && (!commits || pin.File == "" || pin.Via != v1alpha1.ViaCommit)
}

// retreat undoes what a failed plan has done, and ends the attempt once nothing more will act.
func (t *turn) retreat(ctx context.Context, failed *v1alpha1.UpdatePlan) error {
	end := func(outcome string, asBefore bool) error {
		t.end(v1alpha1.Failed, sentence("%.700s %s", failed.Status.Message, outcome), asBefore)
		return nil
	}
	commits := t.visit.Checkout != nil
	back, why, asBefore := wayBack(failed, v1alpha1.RollBackOnFailure, commits)
	if back == nil {
		return end(why, asBefore)
	}
	stored, err := t.get(ctx, back.Name)
	switch {
	case err != nil:
		return err
	// A way back that has begun goes on, whatever the policy has become.
	case stored == nil:
		if back, why, asBefore = wayBack(failed, t.order().OnFailure, commits); back == nil {
			return end(why, asBefore)
		}
		if err := t.visit.create(ctx, back, failed.Annotations[AttemptAnnotation]); err != nil {
			return err
		}
		stored = back
	case run.Work(stored) != run.Work(back) || stored.CreationTimestamp.Before(&failed.CreationTimestamp):
		return end("Its way back is not run, since "+back.Name+" is another plan, or was edited.", false)
	}
	stored, err = t.drive(ctx, stored, consentToRetreat, func(p *v1alpha1.UpdatePlan) {
		t.attempt.Message = sentence("%.700s Undoing the earlier steps, by the plan %s. %s",
			failed.Status.Message, p.Name, p.Status.Message)
	})
	switch {
	case err != nil || !stored.Status.Status.Ended():
		return err
	case stored.Status.Status != v1alpha1.Completed:
		return end("The earlier steps could not be undone: "+stored.Status.Message, false)
	case stored.Spec.Target != failed.Spec.Source:
		return end("The earlier steps were undone as far as they can be.", false)
	}
	return end("The earlier steps were undone.", true)
}
