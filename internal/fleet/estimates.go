package fleet

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
)

const (
	// attemptsMeasured is how many of the latest completed attempts the times come from.
	attemptsMeasured = 15
	// These bound what one cluster's word can add to the Fleet's status, and to other clusters' deadlines.
	mostSteps   = 500
	longestStep = 4 * time.Hour
)

// measure takes each release's times from the clusters that have completed it. They outlast those clusters' moving on.
func (f *fleetRun) measure() {
	completed := make([][]*member, len(f.rollouts))
	for _, m := range f.members {
		if a := m.cluster.Status.Attempt; a != nil && a.Status == v1alpha1.Completed && a.EndedAt != nil {
			if r := f.rolloutOf(a.Version); r != nil {
				latest := completed[r.release.index]
				if at, _ := slices.BinarySearchFunc(latest, m, latestFirst); at < attemptsMeasured {
					completed[r.release.index] = slices.Insert(latest[:min(len(latest), attemptsMeasured-1)], at, m)
				}
			}
		}
	}
	for i, members := range completed {
		r := f.rollouts[i]
		if len(members) > 0 && (r.wantedUpTo >= 0 || r.Took == nil || r.Steps != nil) {
			r.Took, r.Steps = medians(members)
		}
		if r.wantedUpTo < 0 {
			r.Steps = nil
		}
	}
}

func latestFirst(a, b *member) int {
	if order := b.cluster.Status.Attempt.EndedAt.Compare(a.cluster.Status.Attempt.EndedAt.Time); order != 0 {
		return order
	}
	return byKey(a, b)
}

// medians goes by the steps' own times, since a plan may also have waited for a window or a person.
func medians(members []*member) (whole *metav1.Duration, steps []v1alpha1.StepTime) {
	var sums []time.Duration
	times := map[string][]time.Duration{}
	for _, m := range members {
		attempt := m.cluster.Status.Attempt
		var sum time.Duration
		for _, step := range attempt.Steps {
			if step.Took == nil || step.Manual {
				continue
			}
			if times[step.ID] == nil && len(steps) < mostSteps {
				steps = append(steps, v1alpha1.StepTime{ID: step.ID})
			}
			took := min(step.Took.Duration, longestStep)
			times[step.ID], sum = append(times[step.ID], took), sum+took
		}
		sums = append(sums, cmp.Or(sum, attempt.EndedAt.Sub(attempt.StartedAt.Time)))
	}
	for i := range steps {
		steps[i].Took = median(times[steps[i].ID])
	}
	return new(median(sums)), steps
}

func median(times []time.Duration) metav1.Duration {
	slices.Sort(times)
	return metav1.Duration{Duration: max(times[len(times)/2].Round(time.Second), time.Second)}
}
