package remedy

import (
	"cmp"
	"fmt"
	"strings"

	"stile.dev/stile/internal/component"
)

// Recreate deletes an object so that the upgrade makes it anew. With orphan, its pods go on running.
func (k Kit) Recreate(object component.Ref, orphan bool) []component.Step {
	step := before("recreate", "Delete it just before upgrading.", k.on(object, "delete"))
	if orphan {
		step = before("recreate", "Delete it just before upgrading, and leave its pods to the new one.",
			k.on(object, "delete", "--cascade=orphan"))
	}
	step.Fix = component.Fix{Kind: component.Recreate, Object: object, Orphan: orphan}
	step.Reason = "The API server takes the new fields only in a new object."
	return k.undisturbed(step)
}

// RecreateKeepingClaims is Recreate for a StatefulSet whose retention policy would delete its claims with it.
func (k Kit) RecreateKeepingClaims(object component.Ref, podSelector string) []component.Step {
	step := before("recreate", "Delete it and its pods just before upgrading, and leave its claims to the new one.",
		k.on(object, "delete", "--cascade=orphan")+" && "+k.kubectl(object.Namespace, "delete", "pod",
			"--selector="+podSelector+",statefulset.kubernetes.io/pod-name"))
	step.Fix = component.Fix{Kind: component.Recreate, Object: object, Orphan: true, PodSelector: podSelector}
	step.Reason = "A plain delete would take its claims too, by its retention policy."
	return k.undisturbed(step)
}

// undisturbed keeps a controller from putting the old state back between a step and the upgrade.
func (k Kit) undisturbed(step component.Step) []component.Step {
	switch {
	case k.component.Deployer == component.Flux:
		return []component.Step{
			As(component.Implied, before("suspend", "Suspend the HelmRelease, then merge the change.", k.flux("suspend"))),
			step,
			As(component.Implied, after("resume", "Resume the HelmRelease, which upgrades it.", k.flux("resume"))),
		}
	case k.isArgoCD():
		step.When, step.Description = component.After, afterMerge(step.Description)
		return []component.Step{
			step,
			As(component.Implied,
				after("sync", "Sync again.", command("argocd app sync", operands([]string{k.owner().Name})))),
		}
	case k.does.Reconciles:
		step.When, step.Description = component.After, afterMerge(step.Description)
	}
	return []component.Step{step}
}

func afterMerge(description string) string {
	return strings.Replace(description, "just before upgrading", "once the change is merged", 1)
}

// Keep marks a live object so that an upgrade spares it.
func (k Kit) Keep(object component.Ref) component.Step {
	mark := k.does.Keep.Key + "=" + k.does.Keep.Value
	step := before("keep", "Mark it as kept.", k.mark(object, "annotate", mark))
	step.Reason = k.does.Title + " spares a live object that has this mark."
	return with(component.Fix{Kind: component.Keep, Object: object}, step)
}

// KeepThroughUninstall is Keep for an object that an uninstall would delete.
func (k Kit) KeepThroughUninstall(object component.Ref, old component.Component) component.Step {
	if !old.Behaviour().Stores {
		return with(component.Fix{Kind: component.Keep, Object: object},
			before("keep", "Mark it as kept.", k.mark(object, "annotate", component.ArgoKeep.Key+"=Delete=false")))
	}
	step := Edit("keep", "To keep it, first roll out a change that only annotates it with "+
		"helm.sh/resource-policy: keep, through the chart's values or a post-renderer.")
	step.Reason = "An uninstall reads the mark from the stored release, so kubectl annotate does not protect it."
	return step
}

// Adopt hands a live object to a Helm release.
func (k Kit) Adopt(object component.Ref, release component.Component) component.Step {
	step := before("adopt", "Hand it to the release "+release.Name+".",
		k.mark(object, "label", "app.kubernetes.io/managed-by=Helm")+" && "+
			k.mark(object, "annotate", "meta.helm.sh/release-name="+release.Name,
				"meta.helm.sh/release-namespace="+release.Namespace))
	step.Fix = component.Fix{
		Kind: component.Adopt, Object: object, Release: component.Key{Namespace: release.Namespace, Name: release.Name},
	}
	return step
}

// BackUp saves one object's manifest.
func (k Kit) BackUp(object component.Ref) component.Step {
	step := before("back-up", "Save its manifest.", k.on(object, "get", "-o", "yaml")+" > "+
		fileName(strings.ToLower(object.Kind), object.Namespace, object.Name, "backup.yaml"))
	return with(component.Fix{Kind: component.BackUpObject, Object: object}, step)
}

// Delete removes an object that is in the way.
func (k Kit) Delete(object component.Ref, description string) component.Step {
	return with(component.Fix{Kind: component.Delete, Object: object},
		before("delete", description, k.on(object, "delete")))
}

// Show prints an object for a person to look at.
func (k Kit) Show(object component.Ref, description string) component.Step {
	return before("look", description, k.on(object, "get", "-o", "yaml"))
}

// ListClaims shows the claims of a namespace.
func (k Kit) ListClaims(namespace, description string) component.Step {
	return before("move-data", description, k.kubectl(namespace, "get", "pvc"))
}

// DropRollingUpdate sets a workload's strategy to one that may not have a rollingUpdate beside it.
func (k Kit) DropRollingUpdate(object component.Ref, strategy, kind string) []component.Step {
	patch := fmt.Sprintf(`{"spec":{%q:{"type":%q,"rollingUpdate":null}}}`, strategy, kind)
	return k.patch("drop-rolling-update", "Change its strategy just before upgrading.", object, "merge", patch)
}

// ReplaceList sets a list of a live object, where the deployer's patch would merge the old items with the new.
func (k Kit) ReplaceList(object component.Ref, pointer, items string) []component.Step {
	patch := fmt.Sprintf(`[{"op":"replace","path":%q,"value":%s}]`, pointer, cmp.Or(items, "[]"))
	return k.patch("replace-list", "Put the new list in place just before upgrading.", object, "json", patch)
}

func (k Kit) patch(id, description string, object component.Ref, kind, patch string) []component.Step {
	return k.undisturbed(with(component.Fix{Kind: component.Patch, Object: object, PatchType: kind, Patch: patch},
		before(id, description, k.on(object, "patch", "--type="+kind, "-p", patch))))
}
