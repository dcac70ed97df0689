package status

import (
	"cmp"
	"slices"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

// A PlatformRelease is what one release changes in a fleet, by the assessments that its clusters hold now.
type PlatformRelease struct {
	Head
	ReleaseSummary
	Name  string `json:"name"`
	Fleet string `json:"fleet"`
	// Components is empty for a release that is a recipe. It has no values.
	Components    []v1alpha1.ReleasedComponent `json:"components,omitempty"`
	Compatibility v1alpha1.Compatibility       `json:"compatibility,omitzero"`
	Rollout       *Rollout                     `json:"rollout,omitempty"`
	// Assessed counts the clusters that the rest is from.
	Assessed int     `json:"assessed"`
	Verdicts []Tally `json:"verdicts"`
	// Moves go by name. Findings have the gravest first, and then the most common, as the others do.
	Moves    []Folded[v1alpha1.MoveSummary]    `json:"moves,omitempty"`
	Findings []Folded[v1alpha1.FindingSummary] `json:"findings,omitempty"`
	// OmittedFindings sums those that the clusters have only counted.
	OmittedFindings int              `json:"omittedFindings,omitempty"`
	Obstacles       []Folded[string] `json:"obstacles,omitempty"`
	Skipped         []Folded[string] `json:"skipped,omitempty"`
	// PassedOver is why clusters do not admit it.
	PassedOver []Folded[v1alpha1.PassedOver] `json:"passedOver,omitempty"`
}

// A Folded is something that several clusters have alike, as the first of them has it.
type Folded[T any] struct {
	Item  T   `json:"item"`
	Count int `json:"count"`
	// Clusters are the labels of the first few.
	Clusters []string `json:"clusters"`

	last string
}

const foldedNames = 5

// A folder folds items by a key. It counts a cluster once for each.
type folder[K comparable, T any] struct {
	places map[K]int
	all    []Folded[T]
}

func (f *folder[K, T]) add(key K, item T, cluster string) {
	at, known := f.places[key]
	if !known {
		if f.places == nil {
			f.places = map[K]int{}
		}
		at, f.places[key] = len(f.all), len(f.all)
		f.all = append(f.all, Folded[T]{Item: item})
	}
	if one := &f.all[at]; one.last != cluster {
		if one.last, one.Count = cluster, one.Count+1; one.Count <= foldedNames {
			one.Clusters = append(one.Clusters, cluster)
		}
	}
}

func (f *folder[K, T]) commonFirst() []Folded[T] {
	slices.SortStableFunc(f.all, func(a, b Folded[T]) int { return b.Count - a.Count })
	return f.all
}

// OfRelease says what a release changes in a fleet, whose name may be left out where the hub has only one.
func OfRelease(h *Hub, inFleet, version string) (PlatformRelease, error) {
	at, err := h.FindFleet(inFleet)
	if err != nil {
		return PlatformRelease{}, err
	}
	stored, err := h.FindRelease(version)
	if err != nil {
		return PlatformRelease{}, err
	}
	spec := &stored.Spec
	r := PlatformRelease{
		Head: h.Head("PlatformReleaseReport"), Name: stored.Name, Fleet: h.Fleets[at].Name,
		ReleaseSummary: ReleaseSummary{
			Version: string(spec.Version), Channel: cmp.Or(spec.Channel, v1alpha1.Stable), Withdrawn: spec.Withdrawn,
		},
		Components: slices.Clone(spec.Components), Compatibility: spec.Compatibility,
	}
	for i := range r.Components {
		r.Components[i].Values = nil
	}
	for _, rollout := range h.rollouts(at) {
		if rollout.Version == r.Version {
			r.Rollout = &rollout
		}
	}
	h.fold(&r)
	return r, nil
}

func (h *Hub) fold(r *PlatformRelease) {
	// A message is left out of a finding's key, since it counts the cluster's own objects.
	type findingKey struct {
		component, hazard, severity, object, record string
		accepted                                    bool
	}
	var (
		moves              folder[v1alpha1.MoveSummary, v1alpha1.MoveSummary]
		findings           folder[findingKey, v1alpha1.FindingSummary]
		obstacles, skipped folder[string, string]
		passedOver         folder[v1alpha1.PassedOver, v1alpha1.PassedOver]
	)
	verdicts := map[string]int{}
	for i, cluster := range h.Clusters {
		standing, label := &h.Decision.Clusters[i], h.Label(i)
		if standing.Fleet != r.Fleet {
			continue
		}
		if cluster.Status.Version == r.Version {
			r.Running++
		}
		if standing.AvailableVersion == r.Version {
			r.Offered++
		}
		for _, p := range standing.PassedOver {
			if p.Version == r.Version {
				passedOver.add(p, p, label)
			}
		}
		a := cluster.Status.Assessment
		if a == nil || a.Version != r.Version {
			continue
		}
		r.Assessed++
		r.OmittedFindings += int(a.OmittedFindings)
		verdicts[cmp.Or(cluster.Status.Verdict, string(component.Unknown))]++
		for _, move := range a.Moves {
			moves.add(move, move, label)
		}
		for _, f := range a.Findings {
			key := findingKey{f.Component, f.Hazard, f.Severity, f.Object, "", f.Accepted}
			if f.Object == "" {
				key.record = f.Message // nothing else tells two of them apart
			}
			// A command is for the cluster that wrote it.
			f.Steps = slices.Clone(f.Steps)
			for i := range f.Steps {
				f.Steps[i].Run = ""
			}
			findings.add(key, f, label)
		}
		for _, text := range a.Skipped {
			skipped.add(text, text, label)
		}
		if a.Obstacle != "" {
			obstacles.add(a.Obstacle, a.Obstacle, label)
		}
	}
	r.Verdicts, r.Moves, r.Findings = tallies(verdicts, worstFirst), moves.commonFirst(), findings.commonFirst()
	r.Obstacles, r.Skipped, r.PassedOver = obstacles.commonFirst(), skipped.commonFirst(), passedOver.commonFirst()
	slices.SortStableFunc(r.Moves, func(a, b Folded[v1alpha1.MoveSummary]) int { return cmp.Compare(a.Item.Name, b.Item.Name) })
	slices.SortStableFunc(r.Findings, func(a, b Folded[v1alpha1.FindingSummary]) int {
		return component.Severity(a.Item.Severity).Rank() - component.Severity(b.Item.Severity).Rank()
	})
}
