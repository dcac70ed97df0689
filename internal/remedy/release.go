package remedy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
)

func (k Kit) helm(verb string, names []string, flags ...string) string {
	flags = append(flags, k.flags("--kube-context", k.storageNamespace())...)
	return command("helm", []string{verb}, operands(names, flags...))
}

func (k Kit) storageNamespace() string {
	return cmp.Or(k.component.Options.StorageNamespace, k.component.Namespace)
}

// upgradeWith writes the upgrade itself with more flags, where it is Helm's and the chart can be named.
func (k Kit) upgradeWith(flags ...string) string {
	c := k.component
	var chart []string
	switch {
	case !k.isPlainHelm():
		return ""
	case c.Local != nil && c.Local.Tree == nil:
		chart = []string{c.Local.Path}
	case strings.HasPrefix(c.Repository, "oci://"):
		chart = []string{c.Repository + "/" + c.Chart, "--version", c.Version}
	case strings.HasSuffix(c.Repository, ".tgz"):
		chart = []string{c.Repository}
	case c.Repository != "":
		chart = []string{c.Chart, "--repo", c.Repository, "--version", c.Version}
	default:
		return ""
	}
	return k.helm(
		"upgrade",
		[]string{c.Name, chart[0]},
		slices.Concat(chart[1:], []string{"--reset-then-reuse-values"}, flags)...)
}

// ForceConflicts takes fields from their other managers.
func (k Kit) ForceConflicts() component.Step {
	step := before("force-conflicts", "If the chart's value is right, upgrade with --force-conflicts; "+
		"if the cluster's is, put it in your values.", k.upgradeWith("--force-conflicts"))
	step.When = ""
	return As(component.ForceConflicts, step)
}

// ApplyServerSide changes the way that the upgrade applies.
func (k Kit) ApplyServerSide() component.Step {
	step := component.Step{ID: "apply-server-side"}
	switch {
	case k.isArgoCD():
		step.Description = "In the same change, add ServerSideApply=true to the Application's syncOptions."
	case k.component.Deployer == component.Flux:
		step.Description = "In the same change, set spec.upgrade.serverSideApply: enabled in the HelmRelease."
	case k.component.Deployer == component.Kustomize:
		step.Description = "Apply with kubectl apply --server-side."
	case k.isPlainHelm(), k.component.Deployer == component.Helmfile:
		step.Description = "Upgrade with Helm 4 and --server-side=true --force-conflicts."
		step.Run = k.upgradeWith("--server-side=true", "--force-conflicts")
	default:
		return after("apply-by-hand", "Apply the object from the new manifest by hand, with kubectl apply --server-side.", "")
	}
	return As(component.ApplyServerSide, step)
}

// Order has another component go first.
func (k Kit) Order(first string) component.Step {
	how := "Upgrade " + first + " first, and let it finish."
	switch {
	case k.component.Deployer == component.Flux:
		how = "Add " + first + " to the HelmRelease's dependsOn, or merge its change first."
	case k.isArgoCD():
		how = "Give " + first + " an earlier sync wave, or merge its change first."
	case k.component.Deployer == component.Helmfile:
		how = "Add " + first + " to the release's needs."
	case k.component.Deployer == component.Terraform:
		how = "Add " + first + " to the resource's depends_on."
	}
	return with(component.Fix{Kind: component.Follow, Release: component.Key{Name: first}}, Advice("order", how))
}

// Uninstall removes a release that its deployer would leave running.
func (k Kit) Uninstall(old component.Component, when component.When, description string) component.Step {
	k.component = old
	step := component.Step{ID: "uninstall", Description: description, When: when}
	if old.Behaviour().Stores {
		step.Run = k.helm("uninstall", []string{old.Name})
	} else if k.isArgoCD() {
		step.When = component.Before
		step.Description = "Before the Application goes, give it the finalizer resources-finalizer.argocd.argoproj.io, " +
			"so that its objects go with it. Delete its CRDs last, by hand."
	}
	return As(component.Uninstall, step)
}

// Disown keeps a deployer from uninstalling a release whose declaration goes.
func Disown(old component.Component) component.Step {
	how := "take the release out of its care, so that it is not uninstalled."
	switch old.Deployer {
	case component.Flux:
		how = "suspend the old HelmRelease: one that is suspended is deleted without an uninstall."
	case component.ArgoCD, component.ArgoCDHelm:
		how = "take the resources finalizer off the old Application."
	case component.Terraform:
		how = "have Terraform forget the release, with terraform state rm or a removed block that has destroy = false."
	case component.Fleet:
		how = "set keepResources: true on the old bundle."
	}
	return Advice("disown", "In a change of its own, first "+how)
}

// Release keeps a holder from deleting a declaration that passes to another.
func Release(handover component.Handover) component.Step {
	old, first := handover.From.Name, "In a change of its own, first "
	how := "Add a moved block from " + old + " to " + handover.To.Name + ", or run terraform state mv."
	switch handover.From.Kind {
	case "Kustomization":
		how = first + "set prune: false on the Kustomization " + old + ", with no deletionPolicy that deletes."
	case "Application":
		how = first + "turn off the pruning of the Application " + old + ", and take its resources finalizer off."
	case "ApplicationSet":
		how = first + "set syncPolicy.preserveResourcesOnDeletion: true on the ApplicationSet " + old +
			", and see that its Applications lose the resources finalizer."
	}
	return Advice("disown", how)
}

// Unstick brings a release to rest.
func (k Kit) Unstick(release component.Release) component.Step {
	const check = "Make sure that no one is at work on it, then "
	switch release.State {
	case component.Suspended:
		return before("resume", "Find out why it was suspended, then resume it.", k.flux("resume"))
	case component.Stalled:
		return before("retry", "Mend the cause, then have Flux try again.", k.flux("reconcile", "--reset"))
	case component.Syncing:
		return before("wait", "Let the sync end.", command("argocd app wait", operands([]string{k.owner().Name}, "--operation")))
	}
	// A rollback would prune what the unfinished revision added, CRDs too, and Helm 3's fails on what it dropped.
	revision := k.releaseSecret(release.StateRevision)
	if release.InConfigMaps {
		revision.Kind = "ConfigMap"
	}
	return As(component.ByHand, k.Delete(revision, check+"drop the unfinished revision."))
}

func (k Kit) releaseSecret(revision int) component.Ref {
	return component.Ref{
		APIVersion: "v1", Kind: "Secret", Namespace: k.storageNamespace(),
		Name: fmt.Sprintf("sh.helm.release.v1.%s.v%d", k.component.Name, revision),
	}
}

// RewriteStoredManifest renames an object's API in the stored release. Unless the successor is common to every
// object of that API, and the revision is known, a person needs Helm's plugin for that.
func (k Kit) RewriteStoredManifest(revision int, object component.Ref, successor string, common bool) component.Step {
	if !common {
		revision = 0
	}
	return with(component.Fix{Kind: component.RewriteManifest, Object: object, Version: successor},
		k.renameStoredAPI(revision, object.APIVersion, successor))
}

func (k Kit) renameStoredAPI(revision int, apiVersion, successor string) component.Step {
	const id = "rewrite-stored-manifest"
	if revision == 0 || successor == "" {
		return before(id, "Rewrite the stored manifest, with Helm's mapkubeapis plugin.",
			k.helm("mapkubeapis", []string{k.component.Name}))
	}
	secret := k.releaseSecret(revision)
	saved, decoded := fileName(secret.Name, "backup"), fileName(secret.Name, "json")
	rename := fmt.Sprintf(`s#(apiVersion: *[\\"']*)%s#\1%s#g`, apiVersion, successor)
	step := before(id, "Rewrite the stored manifest. The two files that this leaves hold the release's secrets.",
		k.on(secret, "get", "-o", "jsonpath={.data.release}")+" > "+saved+
			" && base64 -d < "+saved+" | base64 -d | gunzip > "+decoded+
			" && sed -E "+quote(rename)+" "+decoded+` | gzip | base64 | tr -d '\n' | `+
			`sed 's/.*/{"stringData":{"release":"&"}}/' | `+k.on(secret, "patch", "--patch-file=/dev/stdin"))
	step.Reason = "Helm reads every object of the stored manifest before it upgrades."
	return step
}
