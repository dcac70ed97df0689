package repository

import (
	"path"
	"slices"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/gitops"
)

// A pinList is where one kind of a catalog's files has its pins.
type pinList struct {
	entries  []string
	versions [][]string
}

var (
	referenceVersions = [][]string{{"version"}, {"tag"}}
	pinLists          = map[string]pinList{
		"ComponentRegistry": {[]string{"components"}, [][]string{{"helm", "defaultVersion"}, {"kustomize", "defaultTag"}}},
		"RecipeMetadata":    {[]string{"spec", "componentRefs"}, referenceVersions},
		"RecipeMixin":       {[]string{"spec", "componentRefs"}, referenceVersions},
		"RecipeResult":      {[]string{"componentRefs"}, referenceVersions},
	}
)

func mayBeOfCatalog(text []byte) bool {
	return holds(text, "ComponentRegistry") || holds(text, "componentRefs")
}

func catalogPinCause(name, version string) string {
	return name + " " + version + " is not listed: a catalog is read as a recipe, as in stile check --from RECIPE --data CATALOG"
}

// catalogPins names the pins of catalogs and recipes. No deployer reads them, and yet a change of one is an upgrade.
func (r *reader) catalogPins() (skipped []component.Skip) {
	// One that has a health check of a deployer's objects passes for a manifest.
	for _, name := range slices.Concat(r.survey.files[catalogFile], r.survey.files[manifestFile]) {
		file := r.Parse(name)
		if len(file.Roots) != 1 {
			continue
		}
		list, isOfCatalog := pinLists[gitops.Written(file.Roots[0], "kind")]
		isOfBundle := isOfCatalog && r.Has(path.Join(path.Dir(name), "checksums.txt"))
		if !isOfCatalog || isOfBundle || isShelved(name, r.folder) {
			continue
		}
		for _, entry := range gitops.Items(file.Roots[0], list.entries...) {
			for _, field := range list.versions {
				if version := gitops.Written(entry, field...); version != "" {
					skipped = append(skipped, component.Skip{
						File: name, Line: gitops.Lookup(entry, field...).Line, Stray: true,
						Cause: catalogPinCause(gitops.Written(entry, "name"), version),
					})
				}
			}
		}
	}
	return skipped
}

// WithoutBundledPins returns what a repository skips, less the pins of its catalogs that its components have.
func WithoutBundledPins(read component.Inventory) []component.Skip {
	installed := map[string]bool{}
	for _, c := range read.Components {
		installed[catalogPinCause(c.Name, c.Version)] = true
	}
	return slices.DeleteFunc(read.Skipped, func(skip component.Skip) bool { return installed[skip.Cause] })
}
