package member

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/json"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act/owner"
	"stile.dev/stile/internal/catalog"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory"
	"stile.dev/stile/internal/recipe"
	"stile.dev/stile/internal/record"
	"stile.dev/stile/internal/yamlfile"
)

// Records returns the records of releases, the first that has one for a component winning, over the built-in ones.
// With an error it still returns those that could be read.
func Records(releases ...v1alpha1.PlatformRelease) (*record.Set, error) {
	records, err := record.Load()
	for _, release := range releases {
		for _, name := range slices.Sorted(maps.Keys(release.Spec.Records)) {
			if !records.HasOwn(name) {
				file := fmt.Sprintf("records.%s of %s", name, release.Name)
				err = errors.Join(err, records.AddUnder(name, file, []byte(release.Spec.Records[name])))
			}
		}
	}
	return records, err
}

// targetOf returns what a cluster has once it runs a release. It adds the records of a recipe's catalog to the others.
func targetOf(release *v1alpha1.PlatformRelease, installed component.Inventory, records *record.Set) (
	component.Inventory, error,
) {
	if release.Spec.Recipe != "" {
		return readRecipe(release, records)
	}
	target := installed
	target.Components = slices.Clone(installed.Components)
	for _, pin := range release.Spec.Components {
		i := slices.IndexFunc(target.Components, func(c component.Component) bool {
			return c.Name == pin.Name && c.Namespace == pin.Namespace && c.Cluster == ""
		})
		if i < 0 {
			i = len(target.Components)
			target.Components = append(target.Components,
				component.Component{Name: pin.Name, Namespace: pin.Namespace, Deployer: component.Helm})
		}
		if err := repin(&target.Components[i], pin); err != nil {
			return target, fmt.Errorf("the values of %s in %s: %w", pin.Name, release.Name, err)
		}
	}
	return target, nil
}

func repin(c *component.Component, pin v1alpha1.ReleasedComponent) error {
	values := c.Values
	if pin.Values != nil {
		var over component.Values
		if err := json.Unmarshal(pin.Values.Raw, &over); err != nil {
			return err
		}
		values = yamlfile.MergeValues(values, over)
	}
	published := component.Component{Chart: cmp.Or(pin.Chart, pin.Name), Repository: pin.Repository, Version: pin.Version}
	// A stored release does not tell its repository, so naming one would make a move of a component that stays.
	if c.Chart == published.Chart && owner.IsVersion(c.Version, pin.Version) && sameValues(values, c.Values) {
		return nil
	}
	*c = inventory.Replace(*c, &inventory.Source{
		Kind: inventory.Chart, Inventory: component.Inventory{Components: []component.Component{published}},
	})
	c.Values = values
	return nil
}

// sameValues goes by JSON, where 1 is one number whichever way it was read.
func sameValues(a, b component.Values) bool {
	return len(a)+len(b) == 0 || digestOf([]any{a}) == digestOf([]any{b})
}

// pinsOf returns the components that a release names, with the values that it sets.
func pinsOf(release *v1alpha1.PlatformRelease) ([]component.Component, error) {
	records, err := Records()
	if err != nil {
		return nil, err
	}
	target, err := targetOf(release, component.Inventory{}, records)
	return target.Components, err
}

// readRecipe reads nothing but the text: the files that a recipe names are those that it carries.
func readRecipe(release *v1alpha1.PlatformRelease, records *record.Set) (none component.Inventory, err error) {
	read, skipped, err := recipe.Parse("the recipe of "+release.Name, []byte(release.Spec.Recipe))
	if err != nil {
		return none, err
	}
	carried, err := catalog.ForRecipe(read)
	if err != nil {
		return none, err
	}
	source, err := inventory.FromRecipe(read, carried, "")
	if err != nil {
		return none, err
	}
	for _, c := range source.Components {
		file, err := carried.Record(c.Name)
		if err == nil && file.Path != "" && !records.HasOwn(c.Name) {
			err = records.AddUnder(c.Name, file.Name, file.Text)
		}
		if err != nil {
			return none, err
		}
	}
	source.Skipped = append(skipped, source.Skipped...)
	return source.Inventory, nil
}
