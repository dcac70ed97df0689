package catalog

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/document"
	"stile.dev/stile/internal/recipe"
)

// maxCombinations bounds a survey: criteria that are independent of each other multiply.
const maxCombinations = 100_000

// A Survey is the outcome of every recipe that a catalog can give.
type Survey struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	Recipes    []Outcome `json:"recipes"`
	// Skipped holds what Remarks and Carry say of any of the recipes, once.
	Skipped []component.Skip `json:"skipped"`
}

// An Outcome is how one combination of criteria resolves.
type Outcome struct {
	Criteria map[string]string `json:"criteria"`
	Profile  string            `json:"profile,omitempty"`
	// Components counts those that are installed.
	Components int              `json:"components"`
	Error      *component.Skip  `json:"error,omitempty"`
	Unpinned   []component.Skip `json:"unpinned,omitempty"`
}

// Count returns how many recipes fail, and how many of the others have an unpinned component.
func (s Survey) Count() (failed, unpinned int) {
	for _, outcome := range s.Recipes {
		if outcome.Error != nil {
			failed++
		} else if len(outcome.Unpinned) > 0 {
			unpinned++
		}
	}
	return failed, unpinned
}

// Survey resolves one request for each set of overlays that can match together, with each value of its profile.
// Fixed criteria are part of every request.
func (c *Catalog) Survey(ctx context.Context, fixed map[string]string) (Survey, error) {
	s := surveyor{
		Catalog: c, fixed: Stated(fixed), noted: map[component.Skip]bool{},
		Survey: Survey{APIVersion: document.APIVersion, Kind: "CatalogReport"},
	}
	s.Survey.Skipped = append([]component.Skip{}, c.Skipped...)
	live := slices.DeleteFunc(c.candidates(), func(o *Overlay) bool {
		return slices.ContainsFunc(sortedKeys(s.fixed), func(key string) bool {
			return o.Criteria[key] != "" && o.Criteria[key] != s.fixed[key]
		})
	})
	if s.combine(live, s.fixed); len(s.combinations) > maxCombinations {
		return Survey{}, fmt.Errorf("the criteria combine in more than %d ways; fix one with --criteria", maxCombinations)
	}
	for _, found := range s.combinations {
		if err := ctx.Err(); err != nil {
			return Survey{}, err
		}
		s.try(found)
	}
	return s.Survey, nil
}

type combination struct {
	criteria map[string]string
	matches  []*Overlay
}

type surveyor struct {
	*Catalog
	Survey       Survey
	fixed        map[string]string
	combinations []combination
	noted        map[component.Skip]bool
}

// combine decides one key at a time; "" leaves it out. Live are the overlays that the decisions so far leave open.
// The key that most of them state goes first, which keeps the work in step with a catalog that is a tree.
func (s *surveyor) combine(live []*Overlay, decided map[string]string) {
	statedBy := map[string]int{}
	for _, o := range live {
		for key := range o.Criteria {
			statedBy[key]++
		}
	}
	for key, value := range decided {
		// With no overlay left that asks for this value, the same ones match without it.
		if value != "" && statedBy[key] == 0 && s.fixed[key] == "" || len(s.combinations) > maxCombinations {
			return
		}
		delete(statedBy, key)
	}
	if len(statedBy) == 0 {
		s.combinations = append(s.combinations, combination{Stated(decided), live})
		return
	}
	key := slices.MaxFunc(sortedKeys(statedBy), func(a, b string) int { return statedBy[a] - statedBy[b] })
	byValue := map[string][]*Overlay{}
	for _, o := range live {
		byValue[o.Criteria[key]] = append(byValue[o.Criteria[key]], o)
	}
	indifferent := byValue[""]
	byValue[""] = nil
	for _, value := range sortedKeys(byValue) {
		next := maps.Clone(decided)
		next[key] = value
		s.combine(slices.Concat(indifferent, byValue[value]), next)
	}
}

func (s *surveyor) try(found combination) {
	overlays, err := s.withBases(found.matches)
	choices := []string{""}
	if profile, _ := profileOf(overlays); profile != nil {
		choices = sortedKeys(profile.Values)
		for i, value := range choices {
			choices[i] = profile.Name + "=" + value
		}
	}
	for _, choice := range choices {
		outcome, err := Outcome{Criteria: found.criteria, Profile: choice}, err
		if err == nil {
			err = s.resolve(overlays, &outcome)
		}
		if err != nil {
			outcome.Error = new(skipOf(err))
		}
		s.Survey.Recipes = append(s.Survey.Recipes, outcome)
	}
}

func (s *surveyor) resolve(overlays []*Overlay, outcome *Outcome) error {
	r, err := s.compose(overlays, Request{outcome.Criteria, outcome.Profile})
	if err != nil {
		return err
	}
	_, missing, err := s.gather(r)
	for _, skip := range append(s.Remarks(r), missing...) {
		if !s.noted[skip] {
			s.noted[skip], s.Survey.Skipped = true, append(s.Survey.Skipped, skip)
		}
	}
	outcome.Components, outcome.Unpinned = len(r.DeploymentOrder), recipe.Unpinned(r.ComponentRefs)
	return err
}
