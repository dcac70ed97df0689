package catalog

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"stile.dev/stile/internal/document"
	"stile.dev/stile/internal/recipe"
)

// A Profile is a choice between sets of values.
type Profile struct {
	Name        string                  `json:"name"`
	Description string                  `json:"description"`
	Default     string                  `json:"default"`
	Values      map[string]ProfileValue `json:"values"`
	Place       document.Place          `json:"-"`
}

// A ProfileValue is one side of a profile's choice. Its references set overrides and nothing else.
type ProfileValue struct {
	Description string `json:"description"`
	Advertiser  string `json:"advertiser"`
	Fragment
}

func sortedKeys[T any](of map[string]T) []string { return slices.Sorted(maps.Keys(of)) }

func (p *Profile) check() error {
	if p.Name == "" || len(p.Values) == 0 {
		return p.Place.Errorf("a profile needs a name and values")
	}
	if _, known := p.Values[p.Default]; !known && p.Default != "" {
		return p.Place.At("default").Errorf("the default %q is none of the profile's values; write one of %s",
			p.Default, strings.Join(sortedKeys(p.Values), ", "))
	}
	for _, choice := range sortedKeys(p.Values) {
		if err := p.Values[choice].check(); err != nil {
			return err
		}
		for _, ref := range p.Values[choice].ComponentRefs {
			if field := changedField(recipe.Ref{}, ref, "name", "overrides"); field != "" {
				return ref.Where(field).Errorf("a profile sets overrides only; move %s to the overlay's componentRefs", field)
			}
		}
	}
	return nil
}

// profileOf returns the one profile of a recipe's overlays, or nil.
func profileOf(overlays []*Overlay) (profile *Profile, err error) {
	for _, o := range overlays {
		if o.Profile != nil && profile != nil {
			return nil, o.Profile.Place.Errorf("a recipe has one profile, and this one has %q already (%s); remove one",
				profile.Name, profile.Place)
		} else if o.Profile != nil {
			profile = o.Profile
		}
	}
	return profile, nil
}

// addProfile applies the chosen value last, so that nothing overrides it.
func (m composition) addProfile(overlays []*Overlay, choice string) (*recipe.SelectedProfile, error) {
	p, err := profileOf(overlays)
	switch {
	case err != nil || p == nil && choice == "":
		return nil, err
	case p == nil:
		return nil, errors.New("--profile: no overlay for these criteria has a profile")
	case choice == "":
		choice = p.Name + "=" + p.Default
	}
	name, named := strings.CutPrefix(choice, p.Name+"=")
	value, known := p.Values[name]
	if !named || !known {
		return nil, p.Place.Errorf("the profile is chosen with --profile %s",
			fmt.Sprint(p.Name, "=", strings.Join(sortedKeys(p.Values), "|")))
	}
	selected := &recipe.SelectedProfile{
		Name: p.Name, Value: name, Advertiser: value.Advertiser, OwnedPaths: map[string][]string{},
	}
	for _, other := range sortedKeys(p.Values) {
		for _, ref := range p.Values[other].ComponentRefs {
			if _, present := m.refs[ref.Name]; !present {
				return nil, ref.Where("name").Errorf(
					"the profile sets values of %q, which is not in the recipe; add it to an overlay's componentRefs", ref.Name)
			}
			owned := append([]string{"enabled"}, selected.OwnedPaths[ref.Name]...)
			for _, path := range setPaths(nil, ref.Overrides) {
				owned = append(owned, path.String())
			}
			slices.Sort(owned)
			selected.OwnedPaths[ref.Name] = slices.Compact(owned)
		}
	}
	return selected, m.add(value.Fragment)
}
