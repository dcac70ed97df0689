package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

// ErrNothingLeft says that a plan has changed nothing, or has undone it already.
var ErrNothingLeft = errors.New("left nothing to roll back")

// WayBack returns the plan that undoes what a plan's status says was done, in reverse. It goes back no further than a
// step that cannot be undone, and its last step then says so. With nothing that it can undo, it returns an error.
func WayBack(p *v1alpha1.UpdatePlan) (*v1alpha1.UpdatePlan, error) {
	switch state := p.Status.Status; {
	case p.Spec.RollbackOf != "":
		return nil, fmt.Errorf("%s is a rollback itself: to go forward again, make a new plan", p.Name)
	case state == v1alpha1.InProgress || state == v1alpha1.Stuck:
		return nil, fmt.Errorf("%s is still at its step %s: let that end first", p.Name, p.Status.Step)
	}
	r := retreat{p.DeepCopy()}
	var steps []v1alpha1.Step
	for i, step := range slices.Backward(r.Spec.Steps) {
		if !r.begun(i) {
			continue
		}
		if r.unapplied(i) {
			steps = append(steps, r.unpinUnapplied(i)...)
			// The hooks of an upgrade may be what makes it one-way.
			if step.Reversible || r.status(i).Checkpoint.Reached != v1alpha1.Hooks {
				continue
			}
			for first, _ := r.Spec.Run(i); i > first; i-- {
				steps = append(steps, r.undo(i-1)...)
			}
		}
		if !step.Reversible {
			if len(steps) == 0 {
				return nil, r.noWayBack(step)
			}
			last := &steps[len(steps)-1]
			last.Constraints = append(last.Constraints,
				fmt.Sprintf("The way back ends here: the step %s cannot be undone, so it and those before it stay.", step.ID))
			r.Spec.Source = clip("after-" + step.ID)
			break
		}
		steps = append(steps, r.undo(i)...)
	}
	if len(steps) == 0 {
		return nil, fmt.Errorf("%s has %w", p.Name, ErrNothingLeft)
	}
	spec := r.Spec
	return newPlan(validName(p.Name+"-rollback", MaxName+len("-rollback")), p.Namespace, v1alpha1.UpdatePlanSpec{
		Cluster: spec.Cluster, ClusterID: spec.ClusterID, Source: spec.Target, Target: spec.Source, RollbackOf: p.Name,
		ServiceAccountName: spec.ServiceAccountName, Settle: spec.Settle, BlockingOperations: spec.BlockingOperations,
		Conduct:    v1alpha1.ConductPolicy{OnViolation: v1alpha1.ReportOnViolation},
		Components: spec.Components, Steps: withUniqueIDs(steps),
	}), nil
}

// A retreat reads a plan backwards.
type retreat struct{ *v1alpha1.UpdatePlan }

func (r retreat) status(i int) v1alpha1.StepStatus { return r.Status.Of(r.Spec.Steps[i].ID) }

func (r retreat) noWayBack(step v1alpha1.Step) error {
	cause := ""
	if len(step.Constraints) > 0 {
		cause = "\n" + step.Constraints[0]
	}
	return fmt.Errorf("%s cannot be rolled back: its step %s cannot be undone%s", r.Name, step.ID, cause)
}

// begun reports whether a step may have changed anything. A new pin may bring an upgrade about before its step.
func (r retreat) begun(i int) bool {
	status := r.status(i)
	if r.Spec.Steps[i].Action.Upgrade != nil {
		_, pinned := r.pinOf(i)
		return pinned || status.Status == v1alpha1.Completed || status.Checkpoint.Release != nil
	}
	return status.Status == v1alpha1.Completed || status.StartedAt != nil
}

// unapplied reports whether a step is an upgrade that has applied no object, and was left at that.
func (r retreat) unapplied(i int) bool {
	status := r.status(i)
	return status.Checkpoint.Unapplied() && (status.Failure == nil || status.Failure.Rollback == v1alpha1.RollbackNotTried)
}

// unpinUnapplied takes back the pin of an upgrade that has applied nothing, unless someone has applied it since.
func (r retreat) unpinUnapplied(i int) []v1alpha1.Step {
	steps := r.unpin(i)
	for j := range steps {
		steps[j].Expect.Release = &v1alpha1.ExpectedRelease{Version: r.Spec.Steps[i].Action.Upgrade.From}
	}
	return steps
}

// leadUp returns the places of the steps that prepare the upgrade or the uninstall at a place, the nearest first.
func (r retreat) leadUp(i int) (places []int) {
	for j, step := range slices.Backward(r.Spec.Steps[:i]) {
		if step.Action.Upgrade != nil || step.Action.Uninstall != nil {
			break
		}
		if step.Component == r.Spec.Steps[i].Component {
			places = append(places, j)
		}
	}
	return places
}

// pinOf returns the place of an upgrade's EditPin, and whether that has changed the pin.
func (r retreat) pinOf(upgrade int) (int, bool) {
	for _, i := range r.leadUp(upgrade) {
		if edit, status := r.Spec.Steps[i].Action.EditPin, r.status(i); edit != nil {
			// A branch that awaits its review has changed nothing yet.
			edited := edit.Via != v1alpha1.ViaPullRequest && status.Checkpoint.Pin != nil && status.Checkpoint.Pin.Edited
			return i, edited || status.Status == v1alpha1.Completed
		}
	}
	return -1, false
}

// undo leaves marks, migrations and CRDs as they are: the old version runs with them.
func (r retreat) undo(i int) []v1alpha1.Step {
	step := r.Spec.Steps[i]
	saved := r.status(i).Status == v1alpha1.Completed ||
		r.status(i).Checkpoint.Fix != nil && r.status(i).Checkpoint.Fix.Backup != ""
	_, end := r.Spec.Run(i)
	switch does := step.Action; {
	case does.Upgrade != nil:
		return r.undoUpgrade(i)
	case does.Uninstall != nil:
		return r.undoUninstall(i)
	case does.Delete != nil && saved:
		return []v1alpha1.Step{r.restore(step, nameOf(does.Delete.Object))}
	case does.Recreate != nil && saved && (!r.begun(end-1) || r.unapplied(end-1)):
		return []v1alpha1.Step{r.restore(step, nameOf(does.Recreate.Object))}
	}
	return nil
}

func (r retreat) restore(saved v1alpha1.Step, what string) v1alpha1.Step {
	step := newStep(saved.ID+"-restore", "Restore "+what, saved.Component)
	step.Description = []string{"From the backup of the step " + saved.ID + "."}
	step.Action.Restore = &v1alpha1.Restore{Plan: r.Name, Step: saved.ID}
	step.Duration = sum{{2*saved.Duration.ETA.Duration + time.Second, "to make the objects again"}}.duration()
	step.Duration.Deadline = deadline(step.Duration.ETA.Duration)
	return step
}

func (r retreat) plain(id string) component.Component {
	c, _ := r.Spec.Component(id)
	return component.Component{Deployer: component.Deployer(c.Deployer)}
}

// handOver asks a person to go back too, if one was asked on the way forward.
func (r retreat) handOver(i int, what string) []v1alpha1.Step {
	id := r.Spec.Steps[i].Component
	if !slices.ContainsFunc(r.leadUp(i), func(j int) bool { return isHandOver(r.Spec.Steps[j]) && r.begun(j) }) {
		return nil
	}
	return []v1alpha1.Step{handOverStep(newStep(id+"-"+handOverID, "", id), r.plain(id), what)}
}

func (r retreat) undoUninstall(i int) (steps []v1alpha1.Step) {
	id := r.Spec.Steps[i].Component
	for _, j := range r.leadUp(i) {
		if saved := r.Spec.Steps[j]; saved.Action.BackUp != nil {
			steps = append(steps, r.restore(saved, id))
			break
		}
	}
	if steps = append(steps, r.handOver(i, "its old declaration")...); len(steps) == 0 {
		step := newStep(id+"-reinstall", id+": install it again", id)
		step.Action.Manual = &v1alpha1.Manual{Cause: "No backup of it was made.", Instructions: "Install it as it was."}
		steps = append(steps, step)
	}
	return steps
}

func (r retreat) undoUpgrade(i int) []v1alpha1.Step {
	forward, status := r.Spec.Steps[i], r.status(i)
	upgrade, id := forward.Action.Upgrade, forward.Component
	if status.Failure != nil && status.Failure.Rollback == v1alpha1.RollbackSucceeded {
		return r.unpin(i)
	}
	var early, late []v1alpha1.Step
	for _, manual := range upgrade.WayBack.ByHand {
		step := newStep(id+"-by-hand", id+": clear the way back", id)
		step.Action.Manual = &manual
		early = append(early, step)
	}
	suspends := isSuspendable(r.plain(id).Deployer)
	for _, f := range upgrade.WayBack.Fixes {
		step := wayBackStep(id, f)
		if f.Recreate == nil && f.Delete == nil && f.Patch == nil && len(late) == 0 {
			early = append(early, step)
		} else {
			step.Suspend = suspends
			late = append(late, step)
		}
	}
	last := r.rollBack(i)
	if upgrade.From == "" {
		last = r.uninstall(i)
	}
	run := joined(r.unpin(i), late, append(r.handOver(i, "the way back"), last))
	steps := slices.Concat(early, run)
	if status.Status == v1alpha1.Completed && steps[0].Action.Manual == nil &&
		(steps[0].Action.EditPin == nil || steps[0].Action.EditPin.File != "") {
		// A later plan may have moved it on.
		steps[0].Expect.Release = &v1alpha1.ExpectedRelease{Version: upgrade.Chart.Version}
	}
	return steps
}

func (r retreat) unpin(upgrade int) []v1alpha1.Step {
	i, pinned := r.pinOf(upgrade)
	if !pinned {
		return nil
	}
	forward := r.Spec.Steps[i]
	edit := *forward.Action.EditPin
	edit.From, edit.To = edit.To, edit.From
	step := pinStep(newStep(forward.ID+"-back", "", forward.Component), edit)
	step.Duration.Deadline = forward.Duration.Deadline
	return []v1alpha1.Step{step}
}

func (r retreat) rollBack(i int) v1alpha1.Step {
	forward := r.Spec.Steps[i]
	upgrade, id := forward.Action.Upgrade, forward.Component
	to := *cmp.Or(r.status(i).Checkpoint.Release, &v1alpha1.ReleaseCheckpoint{Version: upgrade.From})
	step := newStep(id+"-roll-back", "Roll "+id+" back to "+cmp.Or(to.Version, upgrade.From), id)
	step.Action.RollBack = &v1alpha1.RollBack{From: upgrade.Chart.Version, To: to}
	step.Description = []string{"Undoes the step " + forward.ID + "."}
	step.Duration, step.Impact = forward.Duration, forward.Impact
	return step
}

// uninstall waits while a CRD that it would delete has objects.
func (r retreat) uninstall(i int) v1alpha1.Step {
	forward := r.Spec.Steps[i]
	upgrade, id := forward.Action.Upgrade, forward.Component
	step := uninstallStep(newStep(id+"-uninstall", "", id), upgrade.Chart.Version)
	step.Description = []string{"Undoes the step " + forward.ID + "."}
	step.Duration.Deadline = deadline(step.Duration.ETA.Duration)
	for _, f := range upgrade.WayBack.Fixes {
		if f.BackUp != nil {
			step.Expect.Unused = append(step.Expect.Unused, f.BackUp.CRDs...)
		}
	}
	if len(step.Expect.Unused) > 0 {
		step.Constraints = []string{"It deletes " + listed(step.Expect.Unused) + ", and waits while any has objects."}
	}
	return step
}

func wayBackStep(id string, f v1alpha1.Fix) v1alpha1.Step {
	verb, name := titleOf(f)
	step := newStep(id+"-"+verb, name, id)
	step.Action.Fix = f
	took := sum{{5 * time.Second, "as a guess"}}
	switch {
	case f.Recreate != nil:
		step.Impact = impactOfRecreating(*f.Recreate)
	case f.MigrateObjects != nil:
		took, step.Reversible = sum{{uncountedCRD * objectWrite, "to write objects that were not counted"}}, false
	}
	step.Duration = took.duration()
	step.Duration.Deadline = deadline(step.Duration.ETA.Duration)
	return step
}
