package check

import (
	"cmp"
	"io/fs"
	"path"
	"slices"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/yamlfile"
)

// folded makes one component of the dependencies of each umbrella chart whose release the other side has as one, as
// a cluster does. They would else be taken to come while the release goes, and their objects would not be compared.
func folded(side, other []*component.Component) (all []*component.Component) {
	release := func(c *component.Component) string { return key(c.Cluster, c.Namespace, c.Name) }
	parts, counterparts := map[string][]*component.Component{}, map[string][]*component.Component{}
	for _, c := range side {
		if c.Umbrella != nil && c.Local != nil {
			parts[release(c)] = append(parts[release(c)], c)
		}
	}
	if len(parts) == 0 {
		return side
	}
	for _, c := range other {
		counterparts[release(c)] = append(counterparts[release(c)], c)
	}
	wholes := map[*component.Component]*component.Component{}
	for name, group := range parts {
		if found := counterparts[name]; len(found) == 1 && found[0].Umbrella == nil {
			if whole := wholeOf(group, found[0]); whole != nil {
				for _, c := range group {
					wholes[c] = nil
				}
				wholes[group[0]] = whole
			}
		}
	}
	for _, c := range side {
		if whole, isFolded := wholes[c]; !isFolded {
			all = append(all, c)
		} else if whole != nil {
			all = append(all, whole)
		}
	}
	return all
}

// wholeOf returns the release of an umbrella chart, or nil where its counterpart is just one of its dependencies.
func wholeOf(parts []*component.Component, counterpart *component.Component) *component.Component {
	whole, local := *parts[0], *parts[0].Local
	whole.Local, whole.Umbrella, whole.Repository = &local, nil, ""
	whole.Chart, whole.Version = chartAt(local)
	isStored := counterpart.Release != nil && counterpart.Behaviour().Stores && counterpart.Chart == whole.Chart
	var same *component.Component
	i := slices.IndexFunc(parts, func(c *component.Component) bool { return c.Chart == counterpart.Chart })
	if i >= 0 && !isStored {
		if same = parts[i]; len(parts) == 1 || counterpart.Release == nil {
			return nil
		}
		// Where no release is stored, a cluster knows it by the labels of one dependency.
		whole.Chart, whole.Version = same.Chart, cmp.Or(same.Umbrella.Locked, same.Version)
	}
	var charts []string
	for _, c := range parts {
		if local.Sum += " " + c.Local.Sum; c != same {
			charts = append(charts, c.Chart)
		}
	}
	whole.Skipped = append(slices.Clip(whole.Skipped),
		"any records of "+firstOf(charts)+", which it depends on: the other side has the release as one chart")
	return &whole
}

// chartAt returns the name and version of a chart's folder. Rendering the chart reports what cannot be read.
func chartAt(local component.LocalChart) (name, version string) {
	file := path.Join(local.Path, "Chart.yaml")
	raw, _ := fs.ReadFile(local.Tree, file)
	metadata, _ := yamlfile.Values(file, raw)
	return component.At[string](metadata, "name"), component.At[string](metadata, "version")
}
