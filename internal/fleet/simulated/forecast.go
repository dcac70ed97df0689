package simulated

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
)

const (
	// patience is how long a rollout may stand still, outside a burn-in. Each window has opened by then.
	patience = 16 * 24 * time.Hour
	// maxWork bounds the clusters times the moments of a forecast, which is about half a minute's work.
	maxWork = 10_000_000
)

type forecast struct {
	*World
	fleet    *v1alpha1.Fleet
	calendar Calendar
	// turns are by the cluster's place in the world.
	turns []Taken
	// moved is the last time at which a cluster has reached a release, or a burn-in ends.
	moved time.Time
}

// Forecast returns the calendar of a release in one of a hub's fleets. It edits nothing of the state.
func Forecast(ctx context.Context, state fleet.State, fleetName, version string, now time.Time) (Calendar, error) {
	w := New(state, now.Truncate(time.Second))
	f := &forecast{World: w, fleet: w.Fleet(fleetName), turns: make([]Taken, len(w.Clusters)), moved: w.Now}
	release := w.Release(version)
	switch {
	case f.fleet == nil:
		return Calendar{}, fmt.Errorf("there is no fleet %q", fleetName)
	case release == nil:
		return Calendar{}, fmt.Errorf("there is no release %q", version)
	case release.Spec.Withdrawn:
		return Calendar{}, fmt.Errorf("the release %s is withdrawn", release.Spec.Version)
	}
	f.calendar = Calendar{Fleet: fleetName, Version: string(release.Spec.Version), Starts: w.Now}
	for _, wave := range f.fleet.Spec.Waves {
		f.calendar.Waves = append(f.calendar.Waves, Wave{Name: wave.Name, Phase: v1alpha1.WaveWaiting})
	}
	for i, cluster := range w.Clusters {
		f.turns[i] = Taken{Cluster: fleet.Key(cluster), Already: cluster.Status.Version == f.calendar.Version}
	}
	f.assume()
	if err := f.run(ctx); err != nil {
		return Calendar{}, err
	}
	f.sortOut()
	f.conclude()
	return f.calendar, nil
}

func (f *forecast) assume() {
	assumed := []string{
		timingsOf(f.World, f.fleet, f.calendar.Version).assumption(),
		"No plan fails, and each cluster stays as healthy and as reachable as it is now.",
	}
	if slices.ContainsFunc(f.Clusters, func(c *v1alpha1.FleetCluster) bool {
		return c.Spec.Wave != "" && assessmentOf(c, f.calendar.Version) == nil && fleet.Compare(c.Status.Version, f.calendar.Version) < 0
	}) {
		assumed = append(assumed, "A cluster that has not assessed the release finds nothing that needs a person.")
	}
	if slices.ContainsFunc(f.fleet.Spec.Waves, func(wave v1alpha1.Wave) bool { return len(wave.Windows) > 0 }) {
		assumed = append(assumed, "A plan that begins in a maintenance window runs to its end.")
	}
	if f.fleet.Spec.Paused {
		assumed = append(assumed, "The fleet, which is paused, is resumed now.")
	}
	f.calendar.Assumptions, f.fleet.Spec.Paused = assumed, false
	carryOn(f.World, f.fleet)
}

func (f *forecast) run(ctx context.Context) error {
	for work := 0; ctx.Err() == nil; work += len(f.Clusters) + 1 {
		next, err := f.Settle()
		if err != nil {
			return err
		}
		f.note()
		switch {
		case f.approve():
		case next.IsZero() || next.Sub(f.moved) > patience:
			return nil
		case work > maxWork:
			f.calendar.Stops = fmt.Sprintf("It is not over by %s. With so many turns, the calendar goes no further.",
				f.Now.UTC().Format(time.DateOnly))
			return nil
		default:
			f.Now = next
		}
	}
	return ctx.Err()
}

// note keeps what a later release would wipe from the statuses.
func (f *forecast) note() {
	for _, rollout := range f.fleet.Status.Rollouts {
		for _, wave := range rollout.Waves {
			f.moved = latest(f.moved, timeOf(wave.BurnInEnds))
		}
	}
	for i, cluster := range f.Clusters {
		if f.moved = latest(f.moved, timeOf(cluster.Status.Since)); cluster.Status.Version != f.calendar.Version {
			continue
		}
		f.turns[i].Finishes = cmp.Or(timeOf(cluster.Status.Since), f.calendar.Starts)
		if attempt := cluster.Status.Attempt; attempt != nil && attempt.Version == f.calendar.Version {
			f.turns[i].Starts = attempt.StartedAt.Time
		}
	}
	if rollout := rolloutOf(f.fleet, f.calendar.Version); rollout != nil {
		for _, status := range rollout.Waves {
			if wave := f.wave(status.Name); wave != nil {
				wave.Phase, wave.Starts, wave.BurnInEnds = status.Phase, timeOf(status.StartedAt), timeOf(status.BurntInAt)
			}
		}
	}
}

// approve gives an approval that a wave waits for, and reports whether there was one.
func (f *forecast) approve() bool {
	for _, standing := range f.Decision.Clusters {
		asked := standing.Approvable
		if asked == nil || asked.Type != v1alpha1.WaveApproval || standing.Fleet != f.fleet.Name ||
			string(asked.Version) != f.calendar.Version {
			continue
		}
		if wave := f.wave(asked.Wave); wave != nil && wave.Approval.IsZero() {
			f.Approve(f.fleet, *asked, "the calendar")
			wave.Approval = f.Now
			f.calendar.Assumptions = append(f.calendar.Assumptions,
				fmt.Sprintf("Wave %s is approved as soon as it asks.", wave.Name))
			return true
		}
	}
	return false
}

func (f *forecast) wave(name string) *Wave {
	if i := slices.IndexFunc(f.calendar.Waves, func(wave Wave) bool { return wave.Name == name }); i >= 0 {
		return &f.calendar.Waves[i]
	}
	return nil
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

func timeOf(t *metav1.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.Time
}
