package planning

import (
	"fmt"
	"reflect"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act/owner"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/plan"
)

// obstacle says why a move cannot be carried out as it was asked for, or returns nil.
func obstacle(move plan.Move) *v1alpha1.Manual {
	from, to, installed := move.Change.From, move.Change.To, move.Installed
	target := move.Hops[len(move.Hops)-1].Target
	blocked := func(instructions, format string, arguments ...any) *v1alpha1.Manual {
		return &v1alpha1.Manual{Cause: fmt.Sprintf(format, arguments...), Instructions: instructions, Blocks: true}
	}
	const fromCluster = "Plan from what runs, with --from cluster."
	whole := move.Change.Component().Umbrella == nil && !move.Change.Partial
	switch {
	case move.Change.Component().Deployer == component.Kustomize:
		return blocked("Make the fixes that stile check names, then build and apply it as you usually do.",
			"Kustomize installs it, and stores no release by which a plan could verify or undo the change.")
	case installed != nil && whole && from == nil:
		return blocked(fromCluster, "It is to be installed, and the cluster has it already, at %s.", installed.Version)
	case installed != nil && whole && move.Move != component.Moved && component.ParseVersion(from.Version) != nil &&
		component.ParseVersion(installed.Version) != nil && !owner.IsVersion(installed.Version, from.Version):
		return blocked(fromCluster, "The old side has %s, and the cluster runs %s.", from.Version, installed.Version)
	case to == nil:
	case move.Pin == nil && target.Repository == "" && target.Path == "":
		return blocked("Name a chart as the target.", "The target is not a chart that stile can install.")
	case move.Pin == nil && isPlainHelm(to.Deployer) && len(to.PostRenderers) > 0:
		return blocked("Upgrade it as you do today.", "Its objects are patched after rendering, which a plan cannot repeat.")
	case to.Deployer == component.Helmfile && from != nil && move.From != move.To && move.Pin.File == "" && to.Custody == nil:
		return blocked("Pass --repo, with the folder of the helmfile.", "helmfile installs it, and its pin was not found.")
	case move.Pin != nil && from != nil && to.Release != nil && len(from.Values)+len(to.Values) > 0 &&
		!reflect.DeepEqual(from.Values, to.Values):
		return blocked("Change them there, and plan with that folder as --to.",
			"A repository holds its values, and stile edits only its pin.")
	}
	return nil
}
