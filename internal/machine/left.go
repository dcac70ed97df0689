package machine

import (
	"cmp"
	"slices"
	"strings"

	"stile.dev/stile/api/v1alpha1"
)

// leftBehind says what a plan that ends at this step leaves half done, and what puts that right.
func (s step) leftBehind() string {
	down := s.leftDown()
	pin, live := s.leftPin()
	if down == "" && !live {
		return pin
	}
	advice := "stile rollback brings that back"
	switch {
	case s.spec.RollbackOf != "" || s.pastReturn(live):
		if advice = ""; down != "" {
			advice = "The backups hold what was deleted"
		}
	case live && down == "":
		advice = "stile rollback reverts it"
	case live:
		advice = "stile rollback reverts the pin, and brings back what was deleted"
	}
	return sentences(down, pin, advice)
}

// pastReturn reports whether the upgrade that the step is or leads to cannot be undone, and may have been applied.
func (s step) pastReturn(pinned bool) bool {
	for i, planned := range s.spec.Steps[s.place:] {
		if upgrade := planned.Action.Upgrade; upgrade != nil && planned.Component == s.Component {
			saved := s.Status.Steps[s.place+i].Checkpoint
			return upgrade.WayBack.Outlook == v1alpha1.OneWay && (pinned || saved.Release != nil) && !saved.Unapplied()
		}
	}
	return false
}

// leftDown names what the joined steps up to this one have deleted, for an upgrade or a rollback that has not ended.
func (s step) leftDown() string {
	saved := s.state.Checkpoint
	first, _ := s.spec.Run(s.place)
	var down []string
	for i := first; i <= s.place; i++ {
		if recreate := s.spec.Steps[i].Action.Recreate; recreate != nil && (i < s.place || hasBackedUp(saved)) {
			down = append(down, nameOf(recreate.Object))
		}
	}
	switch {
	case len(down) == 0 || saved.Reached == v1alpha1.Applied:
		return ""
	case saved.Release != nil && !saved.Unapplied(), s.Action.RollBack != nil && s.state.StartedAt != nil,
		s.Action.Recreate != nil && hasBackedUp(saved):
		return "Deleted, and perhaps still missing: " + strings.Join(down, ", ") + "."
	}
	return "Deleted, and not made again: " + strings.Join(down, ", ") + "."
}

// deletedOnTheWayBack names what the fixes of a failed upgrade's way back have deleted.
func (s step) deletedOnTheWayBack() string {
	var down []string
	for i, fix := range s.Action.Upgrade.WayBack.Fixes {
		done := int(s.state.Failure.Fixes)
		if gone := fix.Deletes(); gone != nil && (i < done || i == done && hasBackedUp(s.state.Checkpoint)) {
			down = append(down, nameOf(*gone))
		}
	}
	if len(down) == 0 {
		return ""
	}
	return "Deleted for the rollback, and perhaps still missing: " + strings.Join(down, ", ") + "."
}

// hasBackedUp reports whether a fix has got as far as the backup, which its deletion follows at once.
func hasBackedUp(saved v1alpha1.Checkpoint) bool { return saved.Fix != nil && saved.Fix.Backup != "" }

func nameOf(ref v1alpha1.ObjectRef) string { return ref.Kind + "/" + ref.Name }

// leftPin tells of a pin that has been changed for a version which is not applied. It is live unless it awaits a merge.
func (s step) leftPin() (_ string, live bool) {
	for i, planned := range slices.Backward(s.spec.Steps[:s.place+1]) {
		state, edit := s.Status.Steps[i], planned.Action.EditPin
		switch made := cmp.Or(state.Checkpoint.Pin, &v1alpha1.PinCheckpoint{}); {
		case planned.Component != s.Component:
		case state.Checkpoint.Reached == v1alpha1.Applied:
			return "", false
		case i < s.place && (planned.Action.Upgrade != nil || planned.Action.RollBack != nil):
			return "", false
		case edit == nil:
		case state.Status == v1alpha1.Completed || made.Edited && edit.Via != v1alpha1.ViaPullRequest:
			return "The pin of " + s.Component + " at " + edit.To + " is live in " + cmp.Or(edit.File, "its repository") +
				", and its deployer may apply that without the steps that are left.", true
		case made.Edited && made.Branch != "":
			return "The branch " + made.Branch + " still has the pin at " + edit.To + ": do not merge it.", false
		}
	}
	return "", false
}
