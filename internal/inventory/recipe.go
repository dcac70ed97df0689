package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"stile.dev/stile/internal/catalog"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/recipe"
	"stile.dev/stile/internal/secret"
	"stile.dev/stile/internal/yamlfile"
)

// RecipeOptions say what a recipe does not.
type RecipeOptions struct {
	// Data are folders of a catalog, laid over what the recipe carries.
	Data []string
	// LaterData stands in where there is no Data and the recipe carries nothing. It may have changed since.
	LaterData []string
	// Deployer is the one whose bundle would install the recipe. It may be empty.
	Deployer component.Deployer
}

func (r *Reader) readRecipe(name string, text []byte) (*Source, error) {
	read, skipped, err := recipe.Parse(name, text)
	if err != nil {
		return nil, err
	}
	data := r.Recipe.Data
	if len(data) == 0 && read.Catalog == nil && len(r.Recipe.LaterData) > 0 {
		data = r.Recipe.LaterData
		skipped = append(skipped, component.Skip{Cause: "what the values and manifests of " + name +
			" were when it was written: they were read from --data; name its own catalog with --from-data"})
	}
	of, err := catalog.ForRecipe(read, data...)
	if err != nil {
		return nil, err
	}
	source, err := FromRecipe(read, of, r.Recipe.Deployer)
	if err == nil {
		source.Skipped = append(skipped, source.Skipped...)
	}
	return source, err
}

// FromRecipe returns the releases that a deployer's bundle of a recipe installs. Each component's manifests are
// releases of their own, with PartOf set.
func FromRecipe(r *recipe.Recipe, of *catalog.Catalog, deployer component.Deployer) (*Source, error) {
	if _, err := recipe.Order(r.ComponentRefs); err != nil {
		return nil, err
	}
	source := &Source{Kind: Recipe, Recipe: r, Catalog: of}
	for _, ref := range r.ComponentRefs {
		if !ref.Installed() {
			continue
		}
		releases, err := releasesOf(r, ref, of, deployer)
		if err != nil {
			return nil, err
		}
		source.Components = append(source.Components, releases...)
		// A component that does not move is not in a report, and what could not be read of it may have changed.
		lacks := component.Skip{Cause: "values and manifests of " + r.Place.File + " that are in no catalog at hand"}
		if lacksFiles(ref, of) && !slices.Contains(source.Skipped, lacks) {
			source.Skipped = append(source.Skipped, lacks)
		}
	}
	return source, nil
}

func lacksFiles(ref recipe.Ref, of *catalog.Catalog) bool {
	_, pre := of.Manifests(ref, catalog.Pre)
	_, post := of.Manifests(ref, catalog.Post)
	return pre != nil || post != nil || ref.ValuesFile != "" && of.Empty()
}

func releasesOf(
	r *recipe.Recipe, ref recipe.Ref, of *catalog.Catalog, deployer component.Deployer,
) ([]component.Component, error) {
	main, err := mainRelease(r, ref, of, deployer)
	if err != nil {
		return nil, err
	}
	releases := []component.Component{main}
	for _, phase := range []catalog.Phase{catalog.Pre, catalog.Post} {
		chart, values, err := of.ManifestChart(ref, phase, main.Values)
		part := component.Component{Name: phase.Release(ref), Namespace: ref.Namespace, PartOf: ref.Name}
		if part.Name == main.Name {
			part = releases[0]
		}
		part.Chart, part.Values, part.Skipped = part.Name, values, main.Skipped
		switch {
		case errors.Is(err, fs.ErrNotExist):
			part.NoChart = err.Error()
		case err != nil:
			return nil, err
		case chart == nil:
			continue
		default:
			part.Local, part.NoChart = localOf(r, part.Name, chart), ""
		}
		if part.PartOf != "" {
			part.Version, part.Expects = catalog.ManifestChartVersion, new(*main.Expects)
			part.Expects.Paths = nil // those are the chart's
		}
		switch {
		case part.PartOf == "":
			releases[0] = part
		case phase == catalog.Pre:
			part.DependsOn, releases[0].DependsOn = main.DependsOn, append(slices.Clip(main.DependsOn), part.Name)
			releases = append(releases, part)
		default:
			part.DependsOn = []string{main.Name}
			releases = append(releases, part)
		}
	}
	return releases, nil
}

func mainRelease(
	r *recipe.Recipe, ref recipe.Ref, of *catalog.Catalog, deployer component.Deployer,
) (c component.Component, err error) {
	c = component.Component{
		Name: ref.Name, Namespace: ref.Namespace, Chart: ref.ChartName(), Version: cmp.Or(ref.Version, ref.Tag),
		DependsOn: installedOf(r, ref.DependencyRefs), Expects: of.Expectations(ref),
	}
	source := strings.TrimRight(ref.Source, "/")
	if c.Repository = secret.WithoutLogin(source); c.Repository != source {
		c.PrivateURL = source
	}
	if ref.Version != "" {
		c.Pin = ref.Where("version").Pin()
	} else if ref.Tag != "" {
		c.Pin = ref.Where("tag").Pin()
	}
	if !ref.HasChart() {
		c.NoChart = "the recipe names no chart for it"
	}
	if ref.ValuesFile != "" && of.Empty() {
		c.Skipped = []string{"its values in " + ref.ValuesFile + ": name the recipe's catalog with --data"}
		ref.ValuesFile = ""
	}
	if c.Values, err = of.Values(ref); err != nil {
		return c, err
	}
	if entry := of.Entries[ref.Name]; entry != nil && entry.OwnsCRDsOf(ref) &&
		(deployer == component.Helm || deployer == component.Flux) {
		c.Options.CRDs = component.CRDsApplied
		c.Skipped = append(c.Skipped, "whether its ownsCRDs passes the audit, which stile bundle does")
	}
	chart, err := of.LocalChart(ref)
	if errors.Is(err, fs.ErrNotExist) && of.Empty() {
		c.NoChart, err = err.Error(), nil
	} else if err == nil && chart != nil {
		c.Local, c.Repository = localOf(r, c.Name, chart), ""
	}
	return c, err
}

// installedOf returns the last release of each of the named components that the recipe installs.
func installedOf(r *recipe.Recipe, names []string) (releases []string) {
	for _, name := range names {
		if ref := r.Ref(name); ref != nil && ref.Installed() {
			if releases = append(releases, name); len(ref.ManifestFiles) > 0 && catalog.Post.Release(*ref) != name {
				releases = append(releases, catalog.Post.Release(*ref))
			}
		}
	}
	return releases
}

func localOf(r *recipe.Recipe, release string, chart *catalog.Chart) *component.LocalChart {
	local := chart.Local()
	if local.Word == "" && r.Place.File != "" {
		local.Word = r.Place.File + "#" + release
	}
	return local
}

// readCarriedChart reads RECIPE#NAME, the chart of one of a recipe's releases.
func (r *Reader) readCarriedChart(file, name string) (*Source, error) {
	text, err := yamlfile.Read(file)
	if err != nil {
		return nil, err
	}
	source, err := r.readRecipe(file, text)
	if err != nil {
		return nil, err
	}
	for _, c := range source.Components {
		if c.Name == name && c.NoChart == "" {
			return single(Chart, c), nil
		}
	}
	return nil, fmt.Errorf("%s has no chart for %q; stile list shows what it has", file, name)
}
