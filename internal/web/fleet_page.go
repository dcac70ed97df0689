package web

import (
	"cmp"
	"net/http"
	"slices"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/status"
)

type fleetBody struct {
	*status.Fleet
	// Scope is the fleet's name where links must give it.
	Scope    string
	Headline look
	// Lead is the rollout that the headline is of, and nil where there is none.
	Lead   *pipeline
	Others []*pipeline
	// Stages are the lead's, or else the bare waves.
	Stages    []stage
	Census    []tally
	Bar       []span
	Attention attention
	Tiles     tiles
}

// A tally counts the clusters in one state.
type tally struct {
	look
	State v1alpha1.ClusterState
	Count int
}

func fleetPage(v *view, r *http.Request) page {
	if len(v.Fleets) == 0 {
		return plansPage(v, r)
	}
	f, err := v.fleet(r)
	if err != nil {
		return missing(err)
	}
	b := fleetBody{Fleet: f, Scope: v.scope(f), Stages: pipelineOf(f, &status.Rollout{}).Stages}
	lead := leadOf(f)
	for i := range f.Rollouts {
		switch rollout := &f.Rollouts[i]; {
		case rollout == lead:
			b.Lead = pipelineOf(f, rollout)
			b.Stages = b.Lead.Stages
		case !rollout.Settled():
			other := pipelineOf(f, rollout)
			if !matters(f, rollout) {
				other.Look.Class += " past"
			}
			b.Others = append(b.Others, other)
		}
	}
	b.Headline, b.Attention, b.Tiles = headlineOf(f, b.Lead), attentionOf(f), tilesOf(f, b.Scope, r.URL.Query())
	b.Census, b.Bar = censusOf(f.Clusters)
	return page{template: "fleet", Title: b.Headline.Word, Section: "fleet", Fleet: f.Name, Body: b}
}

func (v *view) scope(f *status.Fleet) string {
	if len(v.fleets) < 2 {
		return ""
	}
	return f.Name
}

// matters reports whether a rollout is under way. One that was halted and has been overtaken is not.
func matters(f *status.Fleet, r *status.Rollout) bool {
	offered := slices.ContainsFunc(f.Releases, func(s status.ReleaseSummary) bool { return s.Version == r.Version && s.Offered > 0 })
	return !r.Settled() && !r.Withdrawn && (r.Halt == nil || offered || r.Version == f.Rollouts[0].Version)
}

// leadOf picks a halted rollout before one that is under way, and that before the rest. Of equals, it picks the one
// that concerns the most clusters, and then the newest.
func leadOf(f *status.Fleet) (lead *status.Rollout) {
	weigh := func(r *status.Rollout) []int {
		weight := []int{0, 0}
		switch {
		case matters(f, r) && r.Halt != nil:
			weight[0] = 3
		case matters(f, r):
			weight[0] = 2
		case r.Halt == nil && !r.Withdrawn:
			weight[0] = 1
		}
		for _, wave := range r.Waves {
			weight[1] += int(wave.Updated + wave.Pending)
		}
		return weight
	}
	for i := range f.Rollouts {
		if r := &f.Rollouts[i]; lead == nil || slices.Compare(weigh(r), weigh(lead)) > 0 {
			lead = r
		}
	}
	return lead
}

func headlineOf(f *status.Fleet, lead *pipeline) look {
	switch {
	case len(f.Clusters) == 0:
		return waiting.saying("No cluster has joined yet")
	case f.Paused && (lead == nil || lead.Halt == nil):
		return paused.saying("The fleet is paused")
	case lead == nil:
		return waiting.saying("Nothing is rolling out")
	}
	return lead.Look.saying(lead.Version + " " + lead.Doing)
}

// progress is the order in which states are drawn: from done, through waiting, to trouble.
var progress = []v1alpha1.ClusterState{
	v1alpha1.ClusterUpToDate, v1alpha1.ClusterBurningIn, v1alpha1.ClusterUpdating, v1alpha1.ClusterAssessing,
	v1alpha1.ClusterWaiting, v1alpha1.ClusterPinned, v1alpha1.ClusterInadmissible, v1alpha1.ClusterNeedsPerson,
	v1alpha1.ClusterUnhealthy, v1alpha1.ClusterUnreachable, v1alpha1.ClusterFailed,
}

func censusOf(clusters []status.Member) (census []tally, spans []span) {
	counts := map[v1alpha1.ClusterState]int{}
	for i := range clusters {
		counts[cmp.Or(clusters[i].State, v1alpha1.ClusterWaiting)]++
	}
	var shares []share
	for _, state := range progress {
		if count := counts[state]; count > 0 {
			census, shares = append(census, tally{clusterLooks[state], state, count}), append(shares, share{clusterLooks[state].Class, count})
		}
	}
	return census, bar(len(clusters), shares...)
}
