package hazard

import (
	"cmp"
	"fmt"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/remedy"
)

var namespaceMoved = Hazard{
	ID: "namespace-moved",
	Doc: `The release's name or namespace changes, and no deployer moves a release. Helm and helmfile install a second
copy beside the first, and the two then fight over whatever is cluster-wide. Flux, Terraform, Fleet and k3s uninstall
the old one, which deletes its claims and its templated CRDs; Flux does so for a new chart name too. Argo CD applies the
new objects, and prunes the old ones only if pruning is on. A release is uninstalled, too, when its HelmRelease or
Application, its ApplicationSet or its Terraform address is renamed, or another deployer takes it. Keep the old name, or
plan for a reinstall. It is a warning where the release passes between Flux Kustomizations or parent Applications,
because the old one's pruning races with the new one, and where it is pointed at another cluster.`,
	blind: true,
	find: func(c *change) []component.Finding {
		if c.From == nil || c.To == nil {
			return nil
		}
		if c.Redirected() && !c.Redeclared() {
			return c.redirected()
		}
		from, to := *c.From, *c.To
		finding := component.Finding{
			Severity: component.Error, Headline: "keep the release's name, or plan a reinstall",
			Steps: steps(remedy.Edit("keep-name", fmt.Sprintf(
				"To upgrade in place, keep the release name %s in the namespace %s.", from.Name, from.Namespace))),
		}
		cause := fmt.Sprintf("The release %s/%s becomes %s/%s", from.Namespace, from.Name, to.Namespace, to.Name)
		if from.Name == to.Name && from.Namespace == to.Namespace {
			switch {
			case c.renamed():
				cause = "The release is stored in another namespace"
				finding.Steps = steps(remedy.Edit("keep-name", "To upgrade in place, keep it stored in "+
					cmp.Or(from.Options.StorageNamespace, from.Namespace)+": in a HelmRelease, that is spec.storageNamespace."))
			case c.Redeclared():
				return c.uninstalledByOldOwner()
			case c.uninstalls():
				oldChart, newChart := c.chartNames()
				cause = fmt.Sprintf("The chart's name changes from %s to %s", oldChart, newChart)
				finding.Steps = steps(remedy.Edit("upgrade-in-place",
					"To upgrade in place, set spec.upgrade.chartNameChangeStrategy: InPlaceUpdate in the HelmRelease."))
			default:
				if handover, found := c.Handover(); found {
					return c.racedFor(handover)
				}
				return nil
			}
		}
		switch {
		case c.uninstalls():
			finding.Message = cause + ", so " + c.did.Title + " uninstalls it, and it is installed anew."
		case c.does.Stores:
			finding.Message = cause + ", so " + c.does.Title + " installs a second copy beside it."
			finding.Steps = append(finding.Steps, c.fix.Uninstall(from, component.Before,
				"Or uninstall the old one first, which deletes its claims and its templated CRDs."))
		case c.does.Prunes && !c.handedOver():
			finding.Message = cause + ", so " + c.does.Title + " makes its objects anew and deletes the old ones."
		default:
			finding.Message = cause + ", so " + c.does.Title + " makes its objects anew and leaves the old ones running."
		}
		return []component.Finding{finding}
	},
}

// uninstalledByOldOwner speaks of a release that keeps its name while something else comes to declare it.
func (c *change) uninstalledByOldOwner() []component.Finding {
	cause := "It passes from " + c.did.Title + " to " + c.does.Title
	if c.did.Title == c.does.Title {
		cause = fmt.Sprintf("%s takes the place of %s", c.To.Owner, c.From.Owner)
	}
	finding := component.Finding{
		Severity: component.Error, Headline: "keep the old owner from uninstalling it",
		Message: cause + ", and " + c.did.Title + " uninstalls what it no longer declares.",
		Steps:   steps(remedy.Disown(*c.From)),
	}
	if handover, found := c.Handover(); found && handover.Certain() && c.From.Owner == c.To.Owner {
		finding.Message = fmt.Sprintf("It passes from the %s %s to %s, and %s uninstalls what it no longer declares.",
			handover.From.Kind, handover.From.Name, handover.To.Name, c.did.Title)
		finding.Steps = steps(remedy.Release(handover))
	}
	if c.mayBeBootstrapped() {
		finding.Severity = component.Warning
	} else if !c.uninstalls() {
		return nil
	}
	return []component.Finding{finding}
}
