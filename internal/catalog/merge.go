package catalog

import (
	"reflect"
	"slices"
	"strings"

	"stile.dev/stile/internal/document"
	"stile.dev/stile/internal/recipe"
	"stile.dev/stile/internal/yamlfile"
)

// mergeRef lays one reference over another. Overrides merge, dependencies and manifests add up, and whatever else
// is stated replaces. Neither argument is changed.
func mergeRef(base, over recipe.Ref) recipe.Ref {
	merged := base
	for field, value := range reflect.ValueOf(over).Fields() {
		if !value.IsZero() {
			reflect.ValueOf(&merged).Elem().FieldByIndex(field.Index).Set(value)
		}
	}
	// Nulls stay, to delete from the values files.
	merged.Overrides = yamlfile.MergeValues(base.Overrides, over.Overrides)
	merged.DependencyRefs = union(base.DependencyRefs, over.DependencyRefs)
	merged.PreManifestFiles = union(base.PreManifestFiles, over.PreManifestFiles)
	merged.ManifestFiles = union(base.ManifestFiles, over.ManifestFiles)
	merged.Earlier = slices.Concat(base.Earlier, []document.Place{base.Place}, over.Earlier)
	return merged
}

func union(a, b []string) (all []string) {
	for _, item := range slices.Concat(a, b) {
		if !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}

// complete fills in what a reference leaves to the registry.
func (e *Entry) complete(ref recipe.Ref) recipe.Ref {
	defaults := e.Default()
	if ref.Type != "" && ref.IsKustomize() != defaults.IsKustomize() {
		defaults = recipe.Ref{Namespace: defaults.Namespace, Place: defaults.Place}
	}
	if len(ref.ManifestFiles) > 0 {
		defaults.ManifestFiles = nil
	}
	if ref = mergeRef(defaults, ref); ref.IsKustomize() {
		ref.Type = recipe.Kustomize
	} else {
		ref.Type = recipe.Helm
	}
	return ref
}

// changedField returns the key of a field that over sets to something else than base has, other than those allowed.
func changedField(base, over recipe.Ref, allowed ...string) string {
	for field, value := range reflect.ValueOf(over).Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key != "-" && !value.IsZero() && !slices.Contains(allowed, key) &&
			!reflect.DeepEqual(value.Interface(), reflect.ValueOf(base).FieldByIndex(field.Index).Interface()) {
			return key
		}
	}
	return ""
}
