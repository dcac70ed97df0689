package catalog

import (
	"slices"
	"strings"

	"stile.dev/stile/internal/recipe"
	"stile.dev/stile/internal/valuepath"
)

// addMixins applies each mixin that the overlays name once, after all of them.
func (m composition) addMixins(overlays []*Overlay) (applied []string, err error) {
	for _, o := range overlays {
		for _, name := range o.Mixins {
			mixin := m.Mixins[name]
			if mixin == nil {
				return nil, unknown(o.Place.At("mixins", name), "mixin", name, m.Mixins, "mixins/")
			}
			if slices.Contains(applied, name) {
				continue
			}
			for _, ref := range mixin.ComponentRefs {
				if err := m.checkMixed(ref); err != nil {
					return nil, err
				}
			}
			if err := m.add(mixin.Fragment); err != nil {
				return nil, err
			}
			applied = append(applied, name)
		}
	}
	return applied, nil
}

// checkMixed holds a mixin to what it may do. It is free with a component that it brings in itself, unless the
// registry limits that component's paths.
func (m composition) checkMixed(ref recipe.Ref) error {
	entry := m.Entries[ref.Name]
	base, present := m.refs[ref.Name]
	switch {
	case entry == nil || !present && len(entry.MixinSafeOverridePaths) == 0:
		return nil
	case present:
		field := changedField(entry.complete(base), ref, "namespace", "overrides", "manifestFiles", "preManifestFiles")
		if field != "" {
			return ref.Where(field).Errorf("a mixin may not change the %s of %q, which the recipe has already (%s); "+
				"set it in an overlay", field, ref.Name, base.Place)
		}
	case ref.ValuesFile != "" && ref.ValuesFile != commonValues(ref.Name):
		return ref.Where("valuesFile").Errorf("a mixin may not give %q a valuesFile, since it has "+
			"mixinSafeOverridePaths; write overrides, or set it in an overlay", ref.Name)
	}
	for _, path := range setPaths(nil, ref.Overrides) {
		if !slices.ContainsFunc(entry.MixinSafeOverridePaths, func(safe string) bool {
			return path.Under(recipe.ParsePath(strings.TrimSuffix(safe, ".*")))
		}) {
			return ref.Where(append([]string{"overrides"}, path.Keys()...)...).Errorf(
				"a mixin may not set %s of %q; add the path to its mixinSafeOverridePaths (%s), or set it in an overlay",
				path, ref.Name, entry.Place.At("mixinSafeOverridePaths"))
		}
	}
	return nil
}

// setPaths returns, in order, the paths at which values replace what lies under them.
func setPaths(at valuepath.Path, values map[string]any) (paths []valuepath.Path) {
	for _, key := range sortedKeys(values) {
		path := append(slices.Clip(at), key)
		if inner, _ := values[key].(map[string]any); len(inner) > 0 {
			paths = append(paths, setPaths(path, inner)...)
		} else {
			paths = append(paths, path)
		}
	}
	return paths
}
