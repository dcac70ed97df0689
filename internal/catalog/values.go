package catalog

import (
	"maps"
	"path"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/document"
	"stile.dev/stile/internal/recipe"
	"stile.dev/stile/internal/valuepath"
	"stile.dev/stile/internal/yamlfile"
)

// Values returns a component's values: components/NAME/values.yaml if there is one, then its valuesFile, then its
// overrides, laid over each other by MergeValues. The result is the caller's own, with every number a float64.
func (c *Catalog) Values(ref recipe.Ref) (component.Values, error) {
	values := component.Values{}
	for _, name := range c.valuesFiles(ref) {
		layer, err := c.readValues(name, ref.Where("valuesFile"))
		if err != nil {
			return nil, err
		}
		values = MergeValues(values, layer)
	}
	return valuepath.Clone(MergeValues(values, yamlfile.HelmNumbers(ref.Overrides).(map[string]any))), nil
}

func commonValues(name string) string { return "components/" + name + "/values.yaml" }

func (c *Catalog) valuesFiles(ref recipe.Ref) (names []string) {
	common := commonValues(ref.Name)
	if path.Clean(ref.ValuesFile) != common && isInside(common) && c.layerOf(common) >= 0 {
		names = append(names, common)
	}
	if ref.ValuesFile != "" {
		names = append(names, ref.ValuesFile)
	}
	return names
}

func (c *Catalog) readValues(name string, namedAt document.Place) (component.Values, error) {
	if values, read := c.values.Load(name); read {
		return values.(component.Values), nil
	}
	file, err := c.Read(name, namedAt)
	if err != nil {
		return nil, err
	}
	values, err := yamlfile.Values(file.Name, file.Text)
	if err == nil {
		c.values.Store(name, values)
	}
	return values, err
}

// MergeValues lays one set of values over another: maps merge, all else replaces, and null deletes what base has.
// A null with nothing under it stays, so that Helm deletes the chart's default. Neither argument is changed.
func MergeValues(base, over component.Values) component.Values {
	merged := make(component.Values, len(base)+len(over))
	maps.Copy(merged, base)
	for key, value := range over {
		inner, isMap := value.(map[string]any)
		under, wasMap := base[key].(map[string]any)
		switch {
		case value == nil && base[key] != nil:
			delete(merged, key)
		case isMap && wasMap:
			merged[key] = MergeValues(under, inner)
		default:
			merged[key] = value
		}
	}
	return merged
}
