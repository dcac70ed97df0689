package catalog

import (
	"strings"

	"stile.dev/stile/internal/document"
	"stile.dev/stile/internal/recipe"
)

// A Fragment is what overlays, mixins and the values of profiles all add to a recipe.
type Fragment struct {
	Constraints   []recipe.Constraint `json:"constraints"`
	ComponentRefs []recipe.Ref        `json:"componentRefs"`
}

// An Overlay is the spec of a RecipeMetadata.
type Overlay struct {
	Name string `json:"-"`
	Base string `json:"base"`
	// Criteria are in lower case, and without those that match all.
	Criteria map[string]string `json:"criteria"`
	Mixins   []string          `json:"mixins"`
	Profile  *Profile          `json:"profile"`
	Fragment
	Validation map[string]any `json:"validation"`
	Place      document.Place `json:"-"`
	// onlyInherited marks an overlay of AICR's that has no criteria at all, which AICR applies only as a base.
	onlyInherited bool
}

// A Mixin is the spec of a RecipeMixin.
type Mixin struct {
	Name string `json:"-"`
	Fragment
	Place document.Place `json:"-"`
}

// A Specified is a file that has a name and a spec.
type Specified[T any] struct {
	Header
	Spec T `json:"spec"`
}

func readSpec[T any](c *Catalog, top document.Place, kind string) (name string, spec *T, err error) {
	var file Specified[T]
	if err := c.decode(top, kind, &file); err != nil {
		return "", nil, err
	}
	if file.Metadata.Name == "" {
		return "", nil, top.At("metadata").Errorf("a %s needs a metadata.name", kind)
	}
	return file.Metadata.Name, &file.Spec, nil
}

func (c *Catalog) readOverlay(top document.Place) (name string, err error) {
	name, o, err := readSpec[Overlay](c, top, "RecipeMetadata")
	if err != nil {
		return "", err
	}
	o.onlyInherited = o.Criteria == nil && strings.HasPrefix(top.Text("apiVersion"), "aicr.")
	o.Name, o.Place, o.Criteria = name, top.At("spec"), Stated(o.Criteria)
	c.Overlays[name] = o
	if err := o.check(); err != nil || o.Profile == nil {
		return name, err
	}
	return name, o.Profile.check()
}

func (c *Catalog) readMixin(top document.Place) (name string, err error) {
	name, m, err := readSpec[Mixin](c, top, "RecipeMixin")
	if err != nil {
		return "", err
	}
	m.Name, m.Place = name, top.At("spec")
	c.Mixins[name] = m
	return name, m.check()
}

// Stated returns criteria as they are compared: in lower case, and without those that match all.
func Stated(criteria map[string]string) map[string]string {
	stated := map[string]string{}
	for key, value := range criteria {
		key, value = strings.ToLower(strings.TrimSpace(key)), strings.ToLower(strings.TrimSpace(value))
		if value != "" && value != "any" && (key != "nodes" || value != "0") {
			stated[key] = value
		}
	}
	return stated
}

func (f Fragment) check() error {
	for _, constraint := range f.Constraints {
		if err := constraint.Check(); err != nil {
			return err
		}
	}
	return recipe.CheckRefs(f.ComponentRefs)
}
