package catalog

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/recipe"
	"stile.dev/stile/internal/valuepath"
)

// namingValues are the values by which charts, by Helm's convention, name and place their objects.
var namingValues = []string{"nameOverride", "fullnameOverride", "namespaceOverride"}

// InheritNamespaces leaves each component of r in the namespace that it has in a running recipe.
func InheritNamespaces(r, running *recipe.Recipe) {
	for i, ref := range r.ComponentRefs {
		if old := running.Ref(ref.Name); old != nil && old.Installed() {
			r.ComponentRefs[i].Namespace = cmp.Or(old.Namespace, ref.Namespace)
		}
	}
}

// InheritIdentity also keeps each component's chart, source and Kustomize path, and the values that name its objects.
// What the running recipe does not tell is returned as skipped.
func (c *Catalog) InheritIdentity(r, running *recipe.Recipe) (skipped []component.Skip, err error) {
	InheritNamespaces(r, running)
	before, err := ForRecipe(running)
	if err != nil {
		return nil, err
	}
	for i := range r.ComponentRefs {
		ref := &r.ComponentRefs[i]
		old := running.Ref(ref.Name)
		if old == nil || !old.Installed() || !ref.Installed() {
			continue
		}
		if old.IsKustomize() != ref.IsKustomize() || old.HasChart() != ref.HasChart() {
			skipped = append(skipped, old.Place.Skipf("%q is now installed another way, and keeps its namespace only", ref.Name))
			continue
		}
		ref.Source, ref.Chart, ref.Path = old.Source, cmp.Or(old.Chart, ref.Chart), old.Path
		was, err := before.Values(*old)
		if errors.Is(err, fs.ErrNotExist) {
			skipped = append(skipped, old.Where("valuesFile").Skipf(
				"the names of the objects of %q are not kept: the recipe does not carry its values", ref.Name))
			continue
		}
		now, nowErr := c.Values(*ref)
		if err = cmp.Or(err, nowErr); err != nil {
			return nil, err
		}
		c.keepNames(ref, was, now)
	}
	return skipped, nil
}

func (c *Catalog) keepNames(ref *recipe.Ref, was, now component.Values) {
	for _, path := range slices.Concat(setPaths(nil, was), setPaths(nil, now)) {
		old, _ := path.Get(was)
		next, _ := path.Get(now)
		oldName, _ := old.(string)
		if nextName, _ := next.(string); !slices.Contains(namingValues, path.Name()) || oldName == nextName {
			continue
		}
		overrides := MergeValues(nil, valuepath.Clone(ref.Overrides))
		path.Set(overrides, old)
		ref.Overrides = overrides
		// A null that finds nothing to delete in the values files would go on to delete the chart's default.
		values, _ := c.Values(*ref) // they have been read before
		if value, kept := path.Get(values); kept && value == nil {
			path.Set(overrides, valuepath.Unset{})
		}
	}
}
