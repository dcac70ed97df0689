// Package status says where an upgrade stands and whether to worry, from plain values and a time.
package status

import (
	"slices"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/conduct"
)

// Facts are what was read of a cluster, or of saved objects.
type Facts struct {
	// Observations hold the state of each component, and the nodes.
	Observations []conduct.Observation
	// Skipped says what could not be read.
	Skipped []string
	// Release and Pools are OpenShift's.
	Release *Release
	Pools   []Pool
	Plans   []*v1alpha1.UpdatePlan
	// Vacant says that no run holds the cluster. It is false where that is not known.
	Vacant bool
	// Unasked says what saved objects leave out that is usually left out.
	Unasked string
	// Saved says that they are not of the present.
	Saved bool
	// OnlyPlans says that the components were not asked for.
	OnlyPlans bool
}

// A Report is what stile status prints.
type Report struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	Time       time.Time `json:"time"`
	Saved      bool      `json:"saved,omitempty"`
	Plans      []Plan    `json:"plans,omitempty"`
	Cluster    *Cluster  `json:"cluster,omitempty"`
	// Skipped says what could not be read.
	Skipped []string `json:"skipped,omitempty"`
	Note    string   `json:"note,omitempty"`
}

// Of says where things stand at a time.
func Of(facts Facts, now time.Time) Report {
	r := Report{APIVersion: "stile.dev/v1alpha1", Kind: "StatusReport", Time: now.UTC().Truncate(time.Second)}
	r.Saved, r.Skipped, r.Note = facts.Saved, facts.Skipped, facts.Unasked
	for _, plan := range facts.Plans {
		r.Plans = append(r.Plans, OfPlan(plan, now, facts.Vacant))
	}
	if !facts.OnlyPlans {
		r.Cluster = ofCluster(facts, now)
	}
	return r
}

// Current returns the plans that matter now: those under way, or else the last to end, unless it completed
// some minutes ago.
func Current(plans []*v1alpha1.UpdatePlan, now time.Time) (current []*v1alpha1.UpdatePlan) {
	var ended []*v1alpha1.UpdatePlan
	for _, plan := range plans {
		switch state := plan.Status; {
		case state.Status == "":
		case !state.Status.Ended():
			current = append(current, plan)
		case state.EndedAt != nil && state.StartedAt != nil:
			ended = append(ended, plan)
		}
	}
	if len(current) > 0 || len(ended) == 0 {
		return current
	}
	last := slices.MaxFunc(ended, func(a, b *v1alpha1.UpdatePlan) int {
		return a.Status.EndedAt.Compare(b.Status.EndedAt.Time)
	})
	if last.Status.Status == v1alpha1.Completed && since(last.Status.EndedAt.Time, now) > Patience {
		return nil
	}
	return append(current, last)
}
