package bundle

import (
	"context"
	"errors"
	"maps"
	"slices"

	"stile.dev/stile/internal/catalog"
	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/recipe"
)

// A Request is all that a bundle is made from.
type Request struct {
	Target
	Recipe *recipe.Recipe
	// RecipeText is carried as it is, unless a setting turns a component on or off.
	RecipeText []byte
	Catalog    *catalog.Catalog
	Settings   []Setting
	// System and Accelerated say where the two classes of pods run.
	System, Accelerated Placement
}

// Charts is how Build gets at charts.
type Charts struct {
	Fetch  func(context.Context, component.Component) (*chart.Chart, error)
	Render func(context.Context, component.Component) (*component.Rendering, error)
}

type builder struct {
	Request
	charts Charts
	bundle *Bundle
	// refs are the installed components, in order, and values their final values.
	refs   []recipe.Ref
	values map[string]component.Values
}

// Build decides what a bundle installs. It reaches a chart repository only to audit ownsCRDs.
func Build(ctx context.Context, request Request, charts Charts) (*Bundle, error) {
	if err := request.Validate(); err != nil {
		return nil, err
	}
	own := *request.Recipe
	own.ComponentRefs, request.Recipe = slices.Clone(own.ComponentRefs), &own
	b := &builder{Request: request, charts: charts, bundle: &Bundle{Target: request.Target, Recipe: request.RecipeText}}
	for _, step := range []func() error{
		b.chooseComponents, b.mergeValues, b.checkCoherence,
		func() error { return b.addReleases(ctx) }, func() error { return b.auditCRDs(ctx) },
	} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	b.addNotes()
	return b.bundle, ctx.Err()
}

func (b *builder) chooseComponents() error {
	toggled, err := b.resolveSettings()
	if err != nil {
		return err
	}
	byName, err := recipe.Order(b.Recipe.ComponentRefs)
	if err != nil {
		return err
	}
	if len(byName) == 0 {
		return b.Recipe.Place.At("componentRefs").Errorf("no component is enabled, so there is nothing to bundle")
	}
	// The recipe's own order holds wherever it agrees with the dependencies.
	var order []string
	seen := map[string]bool{}
	var visit func(names []string)
	visit = func(names []string) {
		for _, name := range names {
			if ref := b.Recipe.Ref(name); ref != nil && ref.Installed() && !seen[name] {
				seen[name] = true
				visit(ref.DependencyRefs)
				b.refs, order = append(b.refs, *ref), append(order, name)
			}
		}
	}
	visit(slices.Concat(b.Recipe.DeploymentOrder, byName))
	if toggled {
		b.Recipe.DeploymentOrder = order
		b.bundle.Recipe, err = b.Recipe.YAML()
	}
	return err
}

func (b *builder) mergeValues() error {
	if b.Catalog.Empty() && (!b.System.isZero() || !b.Accelerated.isZero()) {
		return errors.New("node selectors and tolerations go where the registry says; name the catalog with --data")
	}
	b.values = map[string]component.Values{}
	for _, ref := range b.refs {
		values, err := b.Catalog.Values(ref)
		if err == nil {
			err = b.place(ref, values)
		}
		for _, setting := range b.Settings {
			if err == nil && setting.component == ref.Name {
				values, err = setting.apply(values)
			}
		}
		if err != nil {
			return err
		}
		b.values[ref.Name] = values
	}
	return nil
}

func (b *builder) addNotes() {
	bundle := b.bundle
	if bundle.needsGit() && b.Git.URL == "" {
		bundle.note("The bundle cannot be installed yet: %s stands for the Git repository that is to hold it. "+
			"Bundle again with --git-url.", unknownRepository)
	}
	if b.Catalog.Empty() {
		bundle.note("The recipe carries no catalog and none was named with --data, so the bundle has only the " +
			"recipe's own values, and neither coherence rules nor ownsCRDs.")
	}
	ordersKustomizations := b.Deployer != component.Flux && b.Deployer != component.Fleet
	for _, r := range bundle.Releases {
		if !r.isLocal() && (r.Version == "" || !r.isKustomization() && !chart.IsExact(r.Version)) {
			bundle.note("%s is not pinned to one version, so two installs of this bundle may differ.", r.Name)
		}
		if r.HoldsNamespace && (b.Deployer == component.Terraform || b.Deployer == component.Helmfile) {
			bundle.note("%s holds its own namespace, which Helm 3 and Terraform's provider fail to install. "+
				"With those, make the namespace first and hand it to the release.", r.Name)
		}
		for _, name := range r.Needs {
			needed := bundle.release(name)
			isMixed := needed.isKustomization() != r.isKustomization()
			if !ordersKustomizations && (isMixed || b.Deployer == component.Fleet && r.isKustomization()) {
				bundle.note("%s will not wait for %s: %s cannot order this kustomization.",
					r.Name, name, b.behaviour().Title)
			}
		}
	}
	skipped := map[string]bool{}
	for _, ref := range b.refs {
		if entry := b.Catalog.Entries[ref.Name]; entry != nil {
			for _, validation := range entry.Validations {
				skipped[validation.Function+" ("+ref.Name+")"] = true
			}
		}
	}
	if len(skipped) > 0 {
		bundle.note("Skipped, as they are functions inside AICR: the validations %s.",
			component.Join(slices.Sorted(maps.Keys(skipped)), "and"))
	}
}
