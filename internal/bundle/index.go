package bundle

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/document"
	"stile.dev/stile/internal/yamlfile"
)

// RecipeFile is the recipe that a bundle carries.
const RecipeFile = "recipe.yaml"

const (
	indexFile = "bundle.yaml"
	indexKind = "ReleaseBundle"
)

// An Index says what a bundle installs, in the same form for every deployer. Only stile reads it.
type Index struct {
	APIVersion string             `json:"apiVersion"`
	Kind       string             `json:"kind"`
	Deployer   component.Deployer `json:"deployer"`
	Releases   []indexEntry       `json:"releases"`
}

type indexEntry struct {
	Name          string   `json:"name"`
	Namespace     string   `json:"namespace"`
	PartOf        string   `json:"partOf,omitempty"`
	Repository    string   `json:"repository,omitempty"`
	Chart         string   `json:"chart,omitempty"`
	Version       string   `json:"version,omitempty"`
	ChartFolder   string   `json:"chartFolder,omitempty"`
	Kustomization string   `json:"kustomization,omitempty"`
	Needs         []string `json:"needs,omitempty"`
	// AppliesCRDs says that an upgrade applies crds/, but for that of the subcharts in StaleSubcharts.
	AppliesCRDs    bool             `json:"appliesCRDs,omitempty"`
	StaleSubcharts []string         `json:"staleSubcharts,omitempty"`
	ValuesFile     string           `json:"valuesFile,omitempty"`
	Values         component.Values `json:"values,omitempty"`
	Place          document.Place   `json:"-"`
}

func (b *Bundle) index(valuesFiles bool) Index {
	index := Index{APIVersion: document.APIVersion, Kind: indexKind, Deployer: b.Deployer}
	for i, r := range b.Releases {
		entry := indexEntry{
			Name: r.Name, Namespace: r.Namespace, PartOf: r.PartOf, Repository: r.Repository, Chart: r.Chart,
			Version: r.Version, Kustomization: r.Kustomization, Needs: r.Needs, AppliesCRDs: b.appliesCRDs(r),
			Values: r.Values,
		}
		if entry.AppliesCRDs && r.OwnedCRDs.Partial {
			entry.StaleSubcharts = r.OwnedCRDs.ExcludeSubcharts
		}
		if r.isLocal() {
			entry.ChartFolder = b.chartFolder(i)
		}
		if valuesFiles && !r.isKustomization() {
			entry.ValuesFile, entry.Values = b.valuesFile(i), nil
		}
		index.Releases = append(index.Releases, entry)
	}
	return index
}

var indexKindLine = regexp.MustCompile(`(?m)^kind: ` + indexKind + `$`)

// Is reports whether a folder is a bundle of stile's, edited or not.
func Is(folder fs.FS) bool {
	text, _ := ReadText(folder, indexFile)
	return indexKindLine.Match(text)
}

// ReadIndex reads the index of a folder that Is a bundle.
func ReadIndex(folder Folder) (*Index, error) {
	text, err := ReadText(folder, indexFile)
	if err != nil {
		return nil, err
	}
	tops, err := document.Parse(folder.Shown(indexFile), text)
	if err != nil {
		return nil, err
	}
	if len(tops) != 1 {
		return nil, &yamlfile.Error{File: folder.Shown(indexFile), Line: 1, Cause: "not one document; bundle again"}
	}
	index := &Index{}
	if err := tops[0].Expect(indexKind); err != nil {
		return nil, err
	}
	_, err = tops[0].Decode(index)
	return index, err
}

// Covers reports whether the index still says what is installed after an edit: Components reads the edited file, or
// no deployer does.
func (x *Index) Covers(edit Edit) bool {
	return slices.Contains([]string{"README.md", ".gitattributes", RecipeFile}, edit.File) ||
		edit.How == added && (x.Deployer == component.Helm || path.Ext(edit.File) == ".md") ||
		slices.ContainsFunc(x.Releases, func(entry indexEntry) bool {
			// Fleet's Bundle objects hold a copy of the chart, and it is the copy that counts.
			inChart := entry.ChartFolder != "" && strings.HasPrefix(edit.File, entry.ChartFolder+"/")
			return edit.File == entry.ValuesFile || inChart && x.Deployer != component.Fleet
		})
}

// Components returns the bundle's releases, with their values and charts.
func (x *Index) Components(folder Folder) (components []component.Component, err error) {
	for _, entry := range x.Releases {
		c := entry.component(x.Deployer)
		if entry.ValuesFile != "" {
			c.Values, err = folder.Values(entry.ValuesFile)
		}
		if entry.ChartFolder != "" && err == nil {
			c.Local, err = folder.Chart(entry.ChartFolder)
		}
		if err != nil {
			return nil, err
		}
		components = append(components, c)
	}
	return components, nil
}

func (e indexEntry) component(deployer component.Deployer) component.Component {
	c := component.Component{
		Name: e.Name, Namespace: e.Namespace, PartOf: e.PartOf, Deployer: deployer, DependsOn: e.Needs,
		Repository: e.Repository, Chart: e.Chart, Version: e.Version,
		Values: yamlfile.HelmNumbers(e.Values).(component.Values),
	}
	if e.Version != "" {
		c.Pin = e.Place.At("version").Pin()
	}
	if e.AppliesCRDs {
		c.Options.CRDs = component.CRDsApplied
	}
	if e.StaleSubcharts != nil {
		c.Skipped = []string{"the CRDs of " + component.Join(e.StaleSubcharts, "and") + ": the bundle does not apply them"}
	}
	if (Target{Deployer: deployer}).isArgoCD() {
		c.Options = component.Options{Apply: component.ServerSide, Prune: new(true), Uninstalls: new(false)}
	}
	if e.Kustomization != "" {
		c.Chart, c.NoChart = e.Name, "it is a kustomization in "+e.Repository+", which is not fetched"
		if deployer == component.Helm {
			c.Deployer = component.Kustomize
		}
	}
	return c
}
