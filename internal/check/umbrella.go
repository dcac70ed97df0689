package check

import (
	"cmp"
	"io/fs"
	"path"
	"slices"

	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/yamlfile"
)

// folded makes one component of the dependencies of each umbrella chart whose release the other side has as one, as
// a cluster does. They would else be taken to come while the release goes, and their objects would not be compared.
func folded(side, other []*component.Component) (all []*component.Component) {
	parts, counterparts := map[string][]*component.Component{}, map[string][]*component.Component{}
	for _, c := range side {
		if c.Umbrella != nil && c.Local != nil {
			parts[releaseOf(c)] = append(parts[releaseOf(c)], c)
		}
	}
	if len(parts) == 0 {
		return side
	}
	for _, c := range other {
		counterparts[releaseOf(c)] = append(counterparts[releaseOf(c)], c)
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
	i := slices.IndexFunc(parts, func(c *component.Component) bool { return c.Chart == counterpart.Chart })
	if i >= 0 && !isStored {
		if len(parts) == 1 || counterpart.Release == nil {
			return nil
		}
		same := parts[i]
		// Where no release is stored, a cluster knows it by the labels of one dependency.
		whole.Chart, whole.Version = same.Chart, cmp.Or(same.Umbrella.Locked, same.Version)
	}
	for _, c := range parts {
		local.Sum += " " + c.Local.Sum
	}
	return &whole
}

// dependencies returns those with a record that move inside a folded umbrella chart, and names those that may.
func (r *run) dependencies(change *component.Change) (moving []assess.Dependency, skipped []string) {
	whole := change.To
	if whole == nil || change.From == nil || whole.Umbrella != nil || whole.Local == nil {
		return nil, nil
	}
	isStored := change.Old != nil && change.Old.Stored
	for _, c := range r.To.Components {
		if c.Umbrella == nil || releaseOf(&c) != releaseOf(whole) || c.Chart == whole.Chart && !isStored {
			continue
		}
		d := assess.Dependency{Chart: c.Chart, Record: r.Records.For(c)}
		d.To, d.Deployer = cmp.Or(c.Umbrella.Locked, c.Version), whole.Deployer
		wasInstalled := true
		if isStored {
			d.From, wasInstalled = change.Old.Chart.Dependencies[c.Umbrella.Key]
		}
		switch {
		case d.Record == nil, !wasInstalled && len(change.Old.Chart.Dependencies) > 0:
		case chart.IsRange(d.From) || chart.IsRange(d.To) || d.Record.ByApp():
			skipped = append(skipped, "the record of "+c.Chart+", which it depends on: the versions to compare are not known")
		case !sameVersion(d.From, d.To):
			moving = append(moving, d)
		}
	}
	return moving, skipped
}

func releaseOf(c *component.Component) string { return key(c.Cluster, c.Namespace, c.Name) }

// chartAt returns the name and version of a chart's folder. Rendering the chart reports what cannot be read.
func chartAt(local component.LocalChart) (name, version string) {
	file := path.Join(local.Path, "Chart.yaml")
	raw, _ := fs.ReadFile(local.Tree, file)
	metadata, _ := yamlfile.Values(file, raw)
	return component.At[string](metadata, "name"), component.At[string](metadata, "version")
}
