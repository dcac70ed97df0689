package owner

import (
	"slices"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
)

// Ahead returns the upgrade that a job's step is or leads to, if there is one.
func Ahead(job *act.Job) *v1alpha1.Upgrade {
	if job.Step.Action.Upgrade != nil || job.Plan == nil {
		return job.Step.Action.Upgrade
	}
	for _, step := range job.Plan.Spec.Steps[job.Plan.Spec.StepIndex(job.Step.ID)+1:] {
		if step.Component == job.Component.ID && step.Action.Upgrade != nil {
			return step.Action.Upgrade
		}
	}
	return nil
}

// Joined returns the upgrade that is joined to a job's step and comes after it, if there is one. Whatever would stop
// that has to be known before the step deletes anything.
func Joined(job *act.Job) *v1alpha1.Upgrade {
	place := job.Plan.Spec.StepIndex(job.Step.ID)
	if place < 0 {
		return nil
	}
	_, end := job.Plan.Spec.Run(place)
	for _, step := range job.Plan.Spec.Steps[place+1 : end] {
		if step.Component == job.Component.ID && step.Action.Upgrade != nil {
			return step.Action.Upgrade
		}
	}
	return nil
}

// Retreat returns where a failed upgrade is going back to, or nil. The fixes of its way back follow a suspension, and
// must not delete anything for a rollback that cannot be made.
func Retreat(job *act.Job) *v1alpha1.ReleaseCheckpoint {
	if job.Plan.Status.Of(job.Step.ID).Phase != v1alpha1.RollingBack {
		return nil
	}
	return job.Checkpoint.Release
}

// AwaitPin is the outcome of a look at a rollback whose object stile may not edit, and does not ask for the old
// version. It is done where a step that has yet to end will see to the pin first.
func (o *Owner) AwaitPin(job *act.Job, to v1alpha1.ReleaseCheckpoint) act.Outcome {
	place := job.Plan.Spec.StepIndex(job.Step.ID)
	first, _ := job.Plan.Spec.Run(place)
	if slices.ContainsFunc(job.Plan.Spec.Steps[first:place], func(step v1alpha1.Step) bool {
		return step.Action.EditPin != nil && job.Plan.Status.Of(step.ID).Status != v1alpha1.Completed
	}) {
		return act.Done("")
	}
	return act.Waiting("set %s back to %s where it comes from", o, to.Version)
}

// FollowsFix reports whether a fix may have deleted something that only the deployer's next apply makes again.
func FollowsFix(job *act.Job) bool {
	if upgrade := job.Step.Action.Upgrade; upgrade != nil && len(upgrade.WayBack.Fixes) > 0 {
		return true
	}
	place := job.Plan.Spec.StepIndex(job.Step.ID)
	if place < 0 {
		return false
	}
	first, _ := job.Plan.Spec.Run(place)
	return slices.ContainsFunc(job.Plan.Spec.Steps[first:place], func(step v1alpha1.Step) bool {
		return step.Action.Fix != v1alpha1.Fix{}
	})
}
