package status

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/conduct"
	"stile.dev/stile/internal/fleet"
)

// A Fleet is what stile fleet status prints.
type Fleet struct {
	Head
	Name string `json:"name"`
	// Wave is the only one that it tells of, or empty for all.
	Wave    string `json:"wave,omitempty"`
	Paused  bool   `json:"paused,omitempty"`
	Message string `json:"message,omitempty"`
	// Undiscovered says why the chart repository of its releases cannot be read.
	Undiscovered string `json:"undiscovered,omitempty"`
	Waves        []Wave `json:"waves"`
	// Rollouts and Releases have the newest first.
	Rollouts []Rollout        `json:"rollouts"`
	Releases []ReleaseSummary `json:"releases"`
	// Clusters has those first that need a person, and NeedsPerson counts them. Then they go by state, wave and name.
	Clusters    []Member `json:"clusters"`
	NeedsPerson int      `json:"needsPerson"`
	// Outside are the hub's clusters that are in no fleet.
	Outside []Member  `json:"outside,omitempty"`
	Next    []Command `json:"next,omitempty"`
}

// A Wave is one of a fleet's, with its clusters counted in three ways.
type Wave struct {
	Name     string           `json:"name"`
	BurnIn   conduct.Duration `json:"burnIn"`
	Pin      string           `json:"pinnedVersion,omitempty"`
	Manual   bool             `json:"manual,omitempty"`
	Clusters int              `json:"clusters"`
	// Versions has the newest first, and last "" for those whose version is not known.
	Versions []Tally `json:"versions"`
	// Verdicts has the worst first. It counts only the clusters that have assessed the release on offer.
	Verdicts []Tally `json:"verdicts"`
	// States are in the order of ClusterStates.
	States []Tally `json:"states"`
}

// A Tally counts the clusters that have one thing in common.
type Tally struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
}

// A ReleaseSummary is a release, and how many of a fleet's clusters run it or are offered it.
type ReleaseSummary struct {
	Version   string           `json:"version"`
	Channel   v1alpha1.Channel `json:"channel"`
	Withdrawn bool             `json:"withdrawn,omitempty"`
	Running   int              `json:"running"`
	Offered   int              `json:"offered"`
}

// OfFleet says where a fleet stands. Its name may be left out where the hub has only one.
func OfFleet(h *Hub, name string) (Fleet, error) {
	at, err := h.FindFleet(name)
	if err != nil {
		return Fleet{}, err
	}
	stored := &h.Fleets[at]
	f := Fleet{
		Head: h.Head("FleetReport"), Name: stored.Name, Paused: stored.Spec.Paused, Message: h.Decision.Fleets[at].Message,
		Rollouts: h.rollouts(at), Clusters: h.members(stored.Name), Outside: h.members(""),
	}
	if c := meta.FindStatusCondition(stored.Status.Conditions, v1alpha1.Discovered); c != nil &&
		c.Status == metav1.ConditionFalse && stored.Spec.Discovery != nil {
		f.Undiscovered = cmp.Or(c.Message, c.Reason)
	}
	f.Waves, f.Releases = wavesOf(stored, f.Clusters), h.releases(f.Clusters)
	h.conclude(&f)
	return f, nil
}

// OfWave is OfFleet with only one wave, and its clusters.
func OfWave(h *Hub, name, wave string) (Fleet, error) {
	f, err := OfFleet(h, name)
	if err != nil {
		return f, err
	}
	at, _ := h.FindFleet(name) // OfFleet has found it
	i, err := FindWave(&h.Fleets[at], wave)
	if err != nil {
		return Fleet{}, err
	}
	f.Wave, f.Waves, f.Outside = wave, f.Waves[i:i+1], nil
	f.Clusters = slices.DeleteFunc(f.Clusters, func(m Member) bool { return m.Wave != wave })
	f.Releases = h.releases(f.Clusters)
	for i := range f.Rollouts {
		r := &f.Rollouts[i]
		r.Waves = slices.DeleteFunc(r.Waves, func(w RolloutWave) bool { return w.Name != wave })
		r.Next = h.nextForRollout(f.Name, r)
	}
	h.conclude(&f)
	return f, nil
}

// conclude counts what needs a person, and says what to type.
func (h *Hub) conclude(f *Fleet) {
	f.Next, f.NeedsPerson = nil, 0
	if f.Paused {
		f.Next = append(f.Next, h.command("To go on", f.Name, "resume"))
	}
	for _, rollout := range f.Rollouts {
		f.Next = append(f.Next, rollout.Next...)
	}
	for f.NeedsPerson < len(f.Clusters) && f.Clusters[f.NeedsPerson].NeedsPerson {
		f.NeedsPerson++
	}
	if f.NeedsPerson > 0 {
		f.Next = append(f.Next, h.command("To see what a cluster needs", "", "why", f.Clusters[0].Label))
	}
}

func wavesOf(f *v1alpha1.Fleet, members []Member) []Wave {
	type counts struct{ versions, verdicts, states map[string]int }
	waves, counted := make([]Wave, len(f.Spec.Waves)), map[string]counts{}
	for _, wave := range f.Spec.Waves {
		counted[wave.Name] = counts{map[string]int{}, map[string]int{}, map[string]int{}}
	}
	for i := range members {
		m := &members[i]
		if c, known := counted[m.Wave]; known {
			c.versions[m.Version]++
			c.states[string(m.State)]++
			if m.Verdict != "" {
				c.verdicts[m.Verdict]++
			}
		}
	}
	for i, wave := range f.Spec.Waves {
		c := counted[wave.Name]
		waves[i] = Wave{
			Name: wave.Name, BurnIn: conduct.Duration(wave.BurnIn.Duration), Pin: string(wave.PinnedVersion),
			Manual:   wave.Approval == v1alpha1.ManualApproval,
			Versions: tallies(c.versions, newestFirst), Verdicts: tallies(c.verdicts, worstFirst),
			States: tallies(c.states, func(a, b string) int {
				return stateRank(v1alpha1.ClusterState(a)) - stateRank(v1alpha1.ClusterState(b))
			}),
		}
		for _, count := range c.states {
			waves[i].Clusters += count
		}
	}
	return waves
}

func newestFirst(a, b string) int { return fleet.Compare(b, a) }

func worstFirst(a, b string) int { return component.Verdict(a).Rank() - component.Verdict(b).Rank() }

func tallies(counts map[string]int, order func(a, b string) int) []Tally {
	all := make([]Tally, 0, len(counts))
	for name, count := range counts {
		all = append(all, Tally{name, count})
	}
	slices.SortFunc(all, func(a, b Tally) int { return cmp.Or(order(a.Name, b.Name), cmp.Compare(b.Name, a.Name)) })
	return all
}

func (h *Hub) releases(members []Member) []ReleaseSummary {
	running, offered := map[string]int{}, map[string]int{}
	for i := range members {
		running[members[i].Version]++
		offered[members[i].Available]++
	}
	all := make([]ReleaseSummary, len(h.Releases))
	for i, release := range h.Releases {
		version := string(release.Spec.Version)
		all[i] = ReleaseSummary{
			version, cmp.Or(release.Spec.Channel, v1alpha1.Stable), release.Spec.Withdrawn, running[version], offered[version],
		}
	}
	slices.SortStableFunc(all, func(a, b ReleaseSummary) int { return newestFirst(a.Version, b.Version) })
	return all
}
