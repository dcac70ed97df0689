package remedy

import (
	"encoding/json"
	"fmt"
	"slices"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
)

// BackUpInstances saves every object of a CRD.
func (k Kit) BackUpInstances(name string) component.Step {
	return with(component.Fix{Kind: component.BackUpInstances, Object: component.CRDRef(name)},
		before("back-up", "Save its objects.", k.getInstances(name)+" > "+fileName(name, "backup.yaml")))
}

// ListInstances prints every object of a CRD, for a person to look through.
func (k Kit) ListInstances(name, description string) component.Step {
	return before("review-objects", description, k.getInstances(name))
}

func (k Kit) getInstances(name string) string {
	return k.kubectl("", "get", operands([]string{name}, "-A", "-o", "yaml")...)
}

// ApplyCRDs puts CRDs of the new side's crds/ in place. Each selector is a CRD's name or a whole API group.
func (k Kit) ApplyCRDs(selectors []string) component.Step {
	step := Advice("apply-crds", "Apply the new chart's crds/ first, server-side.")
	step.Fix = component.Fix{Kind: component.ApplyCRDs, CRDs: selectors}
	step.Reason = k.does.Title + " does not update what is in crds/."
	switch {
	case k.component.Deployer == component.Flux:
		step.ID = "replace-crds"
		step.Description = "In the same change, set spec.upgrade.crds: CreateReplace in the HelmRelease."
		if k.component.Release != nil {
			step.Description = "Set spec.upgrade.crds: CreateReplace in the HelmRelease, and in its source."
			step.Run = k.on(k.owner(), "patch", "--type=merge", "-p", `{"spec":{"upgrade":{"crds":"CreateReplace"}}}`)
		}
	case k.target != "":
		step.Run = k.applyCRDs(selectors)
	}
	return step
}

// MigrateStored rewrites a CRD's objects in a version that it has today, and forgets all others.
func (k Kit) MigrateStored(current crd.CRD, version string) (steps []component.Step) {
	steps = append(steps, k.BackUpInstances(current.Name))
	switches := current.Storage().Name != version
	if switches {
		steps = append(steps, As(component.Implied, k.switchStorage(current, version)))
	}
	const mark = "stile.dev/migrated"
	annotate := func(change string) string {
		return k.kubectl("", "annotate", operands([]string{current.Name, change}, "-A", "--all", "--overwrite")...)
	}
	stored, _ := json.Marshal([]string{version})
	// One command, so that the list is never trimmed after a write has failed.
	migrate := before("migrate-stored-objects", "Write every object again, so that "+version+" alone is stored.",
		annotate(mark+"="+version)+" && "+annotate(mark+"-")+" && "+
			k.on(current.Ref, "patch", "--subresource=status", "--type=merge", "-p",
				`{"status":{"storedVersions":`+string(stored)+`}}`))
	migrate.Fix = component.Fix{
		Kind: component.MigrateObjects, Object: component.CRDRef(current.Name), Version: version, Switches: switches,
	}
	migrate.Reason = "The API server keeps a version for as long as status.storedVersions names it."
	return append(steps, migrate)
}

func (k Kit) switchStorage(current crd.CRD, version string) component.Step {
	place := func(name string) string {
		return fmt.Sprint(
			"/spec/versions/",
			slices.IndexFunc(current.Versions, func(v crd.Version) bool { return v.Name == name }),
		)
	}
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	patch, _ := json.Marshal([]operation{
		{"test", place(version) + "/name", version},
		{"replace", place(current.Storage().Name) + "/storage", false},
		{"replace", place(version) + "/storage", true},
	})
	run := k.on(current.Ref, "patch", "--field-manager=stile", "--type=json", "-p", string(patch))
	if !k.does.Forces && k.does.Apply != component.HelmClientSide {
		// A server-side upgrade would otherwise conflict with this patch over spec.versions.
		find := k.on(current.Ref, "get", "--show-managed-fields", "-o",
			`go-template={{range $i, $m := .metadata.managedFields}}{{if eq $m.manager "stile"}}{{$i}}{{end}}{{end}}`)
		run += " && entry=$(" + find + ") && " + k.on(current.Ref, "patch", "--type=json", "-p") +
			` '[{"op":"remove","path":"/metadata/managedFields/'"$entry"'"}]'`
	}
	return before("switch-storage", "Make "+version+" the storage version.", run)
}

// DeleteCRD saves a CRD's objects and then deletes it, with them.
func (k Kit) DeleteCRD(name, description string) []component.Step {
	return []component.Step{k.BackUpInstances(name), k.Delete(component.CRDRef(name), description)}
}

// ApplyTemplatedCRD puts one CRD of the new side's templates in place ahead of the release.
func (k Kit) ApplyTemplatedCRD(name string) component.Step {
	step := Advice("apply-crds", "Apply the new chart's CRD first, server-side.")
	step.Fix = component.Fix{Kind: component.ApplyCRDs, CRDs: []string{name}}
	if k.target != "" {
		step.Run = k.applyCRDs([]string{name})
	}
	return step
}

func (k Kit) applyCRDs(selectors []string) string {
	return command("stile crds", operands(append([]string{k.target}, selectors...))) + " | " +
		k.kubectl("", "apply", "--server-side", "--force-conflicts", "--field-manager="+k.does.FieldManager, "-f", "-")
}
