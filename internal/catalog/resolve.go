package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"stile.dev/stile/internal/document"
	"stile.dev/stile/internal/recipe"
	"stile.dev/stile/internal/yamlfile"
)

// rootOverlay is the overlay that lies under all others.
const rootOverlay = "base"

// A Request is a kind of cluster.
type Request struct {
	Criteria map[string]string
	// Profile is NAME=VALUE, or empty for the default.
	Profile string
}

// Resolve returns the recipe for a request. It reads no file: Carry does.
func (c *Catalog) Resolve(request Request) (*recipe.Recipe, error) {
	request.Criteria = Stated(request.Criteria)
	matches := slices.DeleteFunc(c.candidates(), func(o *Overlay) bool {
		for key, value := range o.Criteria {
			if request.Criteria[key] != value {
				return true
			}
		}
		return false
	})
	overlays, err := c.withBases(matches)
	if err != nil {
		return nil, err
	}
	return c.compose(overlays, request)
}

// candidates returns the overlays that criteria can select.
func (c *Catalog) candidates() []*Overlay {
	bases := map[string]bool{}
	for _, o := range c.Overlays {
		bases[o.Base] = true
	}
	return slices.DeleteFunc(slices.Collect(maps.Values(c.Overlays)), func(o *Overlay) bool {
		return o.onlyInherited && bases[o.Name]
	})
}

// withBases puts matching overlays in order, general before specific, each after its chain of bases.
func (c *Catalog) withBases(matches []*Overlay) (applied []*Overlay, err error) {
	matches = slices.SortedFunc(slices.Values(matches), func(a, b *Overlay) int {
		return cmp.Or(cmp.Compare(len(a.Criteria), len(b.Criteria)), cmp.Compare(a.Name, b.Name))
	})
	if root := c.Overlays[rootOverlay]; root != nil {
		matches = slices.Insert(matches, 0, root)
	}
	done := map[string]bool{}
	for _, match := range matches {
		var chain []string
		for o := match; o != nil && !done[o.Name]; o = c.Overlays[o.Base] {
			chain = append(chain, o.Name)
			if start := slices.Index(chain, o.Base); start >= 0 {
				return nil, o.Place.At("base").Errorf("the bases form a cycle: %s -> %s; remove one of them",
					strings.Join(chain[start:], " -> "), o.Base)
			}
			if c.Overlays[o.Base] == nil && o.Base != "" && o.Base != rootOverlay {
				return nil, unknown(o.Place.At("base"), "overlay", o.Base, c.Overlays, "overlays/")
			}
		}
		for _, name := range slices.Backward(chain) {
			applied, done[name] = append(applied, c.Overlays[name]), true
		}
	}
	return applied, nil
}

func unknown[T any](at document.Place, what, name string, known map[string]T, home string) error {
	if meant := document.Nearest(name, slices.Collect(maps.Keys(known))); meant != "" {
		return at.Errorf("unknown %s %q; write %q, or add it to %s", what, name, meant, home)
	}
	return at.Errorf("unknown %s %q; add it to %s, or remove it here", what, name, home)
}

// A composition is a recipe in the making.
type composition struct {
	*Catalog
	refs        map[string]recipe.Ref
	constraints map[string]recipe.Constraint
}

func (c *Catalog) compose(overlays []*Overlay, request Request) (*recipe.Recipe, error) {
	r := &recipe.Recipe{APIVersion: document.APIVersion, Kind: recipe.Kind, Criteria: request.Criteria}
	made := composition{c, map[string]recipe.Ref{}, map[string]recipe.Constraint{}}
	for _, o := range overlays {
		if err := made.add(o.Fragment); err != nil {
			return nil, err
		}
		r.Metadata.AppliedOverlays = append(r.Metadata.AppliedOverlays, o.Name)
		r.Validation = yamlfile.MergeValues(r.Validation, o.Validation)
	}
	var err error
	if r.Metadata.AppliedMixins, err = made.addMixins(overlays); err != nil {
		return nil, err
	}
	if r.Metadata.SelectedProfile, err = made.addProfile(overlays, request.Profile); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(made.constraints)) {
		r.Constraints = append(r.Constraints, made.constraints[name])
	}
	r.ComponentRefs = []recipe.Ref{}
	for _, name := range slices.Sorted(maps.Keys(made.refs)) {
		ref := c.Entries[name].complete(made.refs[name])
		if err := checkShape(ref); err != nil {
			return nil, err
		}
		r.ComponentRefs = append(r.ComponentRefs, ref)
	}
	r.DeploymentOrder, err = recipe.Order(r.ComponentRefs)
	return r, err
}

func (m composition) add(f Fragment) error {
	for _, constraint := range f.Constraints {
		m.constraints[constraint.Name] = constraint
	}
	for _, ref := range f.ComponentRefs {
		if m.Entries[ref.Name] == nil {
			return unknown(ref.Where("name"), "component", ref.Name, m.Entries, registryFile)
		}
		for _, name := range ref.DependencyRefs {
			if m.Entries[name] == nil {
				return unknown(ref.Where("dependencyRefs", name), "component", name, m.Entries, registryFile)
			}
		}
		if base, known := m.refs[ref.Name]; known {
			ref = mergeRef(base, ref)
		}
		m.refs[ref.Name] = ref
	}
	return nil
}

// checkShape refuses a component that no deployer could install.
func checkShape(ref recipe.Ref) error {
	switch {
	case !ref.Installed():
	case ref.IsKustomize() && ref.Source+ref.Path == "":
		return ref.Where("type").Errorf("%q has no Kustomize source; give it a source and a path", ref.Name)
	case ref.IsKustomize():
	case ref.Tag+ref.Path != "":
		return ref.Where(changedField(recipe.Ref{}, recipe.Ref{Tag: ref.Tag, Path: ref.Path})).Errorf(
			"%q is of type Helm, which has a version and no tag or path; remove it, or write type: Kustomize", ref.Name)
	case ref.Source == "" && ref.Chart != "":
		return ref.Where("chart").Errorf("the chart of %q has no repository; give it a source, or helm.defaultRepository",
			ref.Name)
	}
	return nil
}
