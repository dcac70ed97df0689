package simulated

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
)

// timings are what is known of how long one release's plans take.
type timings struct {
	// measured is the median of the plans that have run, and estimated that of the assessments. Either may be zero.
	measured, estimated time.Duration
}

func timingsOf(w *World, f *v1alpha1.Fleet, version string) (known timings) {
	if rollout := rolloutOf(f, version); rollout != nil && rollout.Took != nil {
		known.measured = rollout.Took.Duration
	}
	var estimates []time.Duration
	for _, cluster := range w.Clusters {
		if a := assessmentOf(cluster, version); a != nil && a.ETA.Duration > 0 {
			estimates = append(estimates, a.ETA.Duration)
		}
	}
	if slices.Sort(estimates); len(estimates) > 0 {
		known.estimated = estimates[len(estimates)/2]
	}
	return known
}

// of rounds to the minute, so that the plans of a large fleet end at few distinct times, each of which costs a decision.
func (t timings) of(own time.Duration) time.Duration {
	takes := cmp.Or(t.measured, own, t.estimated, DefaultDuration)
	if takes < time.Minute {
		return max(takes.Round(time.Second), time.Second)
	}
	return takes.Round(time.Minute)
}

func (t timings) assumption() string {
	switch {
	case t.measured > 0:
		return fmt.Sprintf("Each plan takes %s, the median of those that have run.", inWords(t.of(0)))
	case t.estimated > 0:
		return fmt.Sprintf("Each plan takes as long as its cluster estimates, or else %s, the median estimate.", inWords(t.of(0)))
	}
	return fmt.Sprintf("Each plan takes %s: none has run or been estimated yet.", inWords(t.of(0)))
}

func inWords(d time.Duration) string {
	if d < time.Minute {
		return d.String()
	}
	return fmt.Sprintf("%dm", d/time.Minute)
}

func rolloutOf(f *v1alpha1.Fleet, version string) *v1alpha1.Rollout {
	if i := slices.IndexFunc(f.Status.Rollouts, func(r v1alpha1.Rollout) bool { return r.Version == version }); i >= 0 {
		return &f.Status.Rollouts[i]
	}
	return nil
}

func assessmentOf(cluster *v1alpha1.FleetCluster, version string) *v1alpha1.Assessment {
	if a := cluster.Status.Assessment; a != nil && a.Version == version {
		return a
	}
	return nil
}

// carryOn has each member of a world stay as its status shows it, and carry out its plans in one step, with no failure.
func carryOn(w *World, f *v1alpha1.Fleet) {
	known := map[string]timings{}
	for _, release := range w.Releases {
		known[string(release.Spec.Version)] = timingsOf(w, f, string(release.Spec.Version))
	}
	for _, cluster := range w.Clusters {
		// All answer at once here, so the hub need not keep asking after agents.
		cluster.Spec.Mode = v1alpha1.Push
		verdict, own := cluster.Status.Verdict, cluster.Status.Assessment.DeepCopy()
		w.Members[fleet.Key(cluster)] = Member{
			Spells: troublesOf(cluster),
			Assess: func(version string) (string, v1alpha1.Assessment) {
				if own == nil || own.Version != version {
					return Clear(version, known[version].of(0))
				}
				_, oneStep := Clear(version, known[version].of(own.ETA.Duration))
				assessment := *own
				assessment.Steps = oneStep.Steps
				return verdict, assessment
			},
		}
		if attempt := cluster.Status.Attempt; attempt.Underway() {
			attempt.Steps = []v1alpha1.StepSummary{remainder(attempt, known[attempt.Version], w.Now)}
		}
	}
}

// troublesOf returns a spell without end for each condition that is not true.
func troublesOf(cluster *v1alpha1.FleetCluster) (spells []Spell) {
	if len(cluster.Status.Conditions) == 0 {
		return []Spell{{Trouble: Unreachable, Message: "It has not been looked at yet."}}
	}
	for _, of := range conditions {
		told := cmp.Or(meta.FindStatusCondition(cluster.Status.Conditions, string(of)), &metav1.Condition{})
		if told.Status != metav1.ConditionTrue {
			spells = append(spells, Spell{Trouble: of, Message: told.Message})
		}
	}
	return spells
}

// remainder returns what is left of an attempt, as one step.
func remainder(attempt *v1alpha1.Attempt, known timings, now time.Time) v1alpha1.StepSummary {
	var left time.Duration
	rest := v1alpha1.StepSummary{ID: "rest", Name: "the rest of its plan", Manual: attempt.NeedsPerson}
	for _, step := range attempt.Steps {
		switch {
		case step.Status.Ended():
		case step.StartedAt == nil:
			left += step.ETA.Duration
		default:
			left += max(0, step.ETA.Duration-now.Sub(step.StartedAt.Time))
		}
	}
	if len(attempt.Steps) == 0 {
		left = known.of(0)
	}
	rest.ETA.Duration = left.Round(time.Second)
	switch {
	case attempt.Status == v1alpha1.Failed:
		rest.Status, rest.StartedAt, rest.Took = v1alpha1.Failed, new(metav1.NewTime(now)), &metav1.Duration{}
	case !attempt.NeedsPerson && (attempt.Status == v1alpha1.InProgress || attempt.Status == v1alpha1.Stuck):
		rest.Status, rest.StartedAt = v1alpha1.InProgress, new(metav1.NewTime(now))
	}
	return rest
}
