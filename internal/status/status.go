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
	// Observations hold the state of each component, the nodes, and a gap for what could not be read.
	Observations []conduct.Observation
	// Release and Pools are OpenShift's.
	Release *Release
	Pools   []Pool
	Plans   []*v1alpha1.UpdatePlan
	// Vacant says that no run holds the cluster. It is false where that is not known.
	Vacant bool
	// OnlyPlans says that the components were not asked for.
	OnlyPlans bool
}

// A Report is what stile status prints.
type Report struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	Time       time.Time `json:"time"`
	Plans      []Plan    `json:"plans,omitempty"`
	Cluster    *Cluster  `json:"cluster,omitempty"`
}

// Of says where things stand at a time.
func Of(facts Facts, now time.Time) Report {
	r := Report{APIVersion: "stile.dev/v1alpha1", Kind: "StatusReport", Time: now.UTC().Truncate(time.Second)}
	for _, plan := range facts.Plans {
		r.Plans = append(r.Plans, OfPlan(plan, now, facts.Vacant))
	}
	if !facts.OnlyPlans {
		r.Cluster = ofCluster(facts, now)
	}
	return r
}

// Current returns the plans that matter now: those under way, or else the last to end if it did not complete.
func Current(plans []*v1alpha1.UpdatePlan) (current []*v1alpha1.UpdatePlan) {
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
	if last.Status.Status == v1alpha1.Completed {
		return nil
	}
	return append(current, last)
}

// Newest returns the last time at which the facts say that something happened.
func (f Facts) Newest() time.Time {
	times := []time.Time{{}}
	for _, o := range f.Observations {
		times = append(times, o.Available.Since, o.Progressing.Since, o.Degraded.Since)
	}
	if f.Release != nil {
		times = append(times, f.Release.Status.Conditions.times()...)
	}
	for _, pool := range f.Pools {
		times = append(times, pool.Status.Conditions.times()...)
	}
	for _, plan := range f.Plans {
		for _, c := range plan.Status.Conditions {
			times = append(times, c.LastTransitionTime.Time)
		}
		for _, v := range plan.Status.Violations {
			times = append(times, v.From.Time)
		}
		for _, step := range plan.Status.Steps {
			if step.StartedAt != nil && step.Duration != nil {
				times = append(times, step.StartedAt.Add(step.Duration.Duration))
			} else if step.StartedAt != nil {
				times = append(times, step.StartedAt.Time)
			}
		}
	}
	return slices.MaxFunc(times, time.Time.Compare)
}
