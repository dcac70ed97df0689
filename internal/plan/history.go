package plan

import (
	"fmt"
	"slices"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

// runsRemembered is how many of a step's latest runs its estimate comes from.
const runsRemembered = 5

// earlier returns the median of the times that the same step took in completed plans, this cluster's if it has any.
func (p *planner) earlier(spec *v1alpha1.UpdatePlanSpec, step v1alpha1.Step) (sum, bool) {
	type run struct {
		at   time.Time
		took time.Duration
	}
	var here, elsewhere []run
	for _, old := range p.History {
		i := old.Spec.StepIndex(step.ID)
		status := old.Status.Of(step.ID)
		if i < 0 || old.Status.Status != v1alpha1.Completed || status.Duration == nil || status.StartedAt == nil ||
			old.Spec.RollbackOf != "" || old.Spec.Steps[i].Component != step.Component {
			continue
		}
		r := run{status.StartedAt.Time, status.Duration.Duration}
		if step.Action.Upgrade != nil {
			r.took -= old.Spec.Settle.Duration
		}
		if old.Spec.Cluster == spec.Cluster {
			here = append(here, r)
		} else {
			elsewhere = append(elsewhere, r)
		}
	}
	runs, where := here, "here"
	if len(here) == 0 {
		runs, where = elsewhere, "on other clusters"
	}
	if len(runs) == 0 {
		return nil, false
	}
	slices.SortStableFunc(runs, func(a, b run) int { return b.at.Compare(a.at) })
	var times []time.Duration
	for _, r := range runs[:min(len(runs), runsRemembered)] {
		times = append(times, max(r.took, time.Second))
	}
	slices.Sort(times)
	took := sum{{times[len(times)/2], fmt.Sprintf("as in %s %s", component.Count(len(times), "earlier run", "earlier runs"), where)}}
	if step.Action.Upgrade != nil && p.Settle > 0 {
		took = append(took, term{p.Settle, "to settle"})
	}
	return took, true
}
