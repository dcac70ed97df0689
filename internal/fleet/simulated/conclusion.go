package simulated

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
)

// sortOut puts each cluster among its wave's taken or passed over.
func (f *forecast) sortOut() {
	for i, standing := range f.Decision.Clusters {
		switch wave := f.wave(f.Clusters[i].Spec.Wave); {
		case wave == nil || standing.Fleet != f.fleet.Name:
		case !f.turns[i].Finishes.IsZero():
			wave.Taken = append(wave.Taken, f.turns[i])
		default:
			wave.PassedOver = append(wave.PassedOver,
				PassedOver{Cluster: f.turns[i].Cluster, State: standing.State, Message: f.whyNot(f.Clusters[i], standing)})
		}
	}
	for i := range f.calendar.Waves {
		wave := &f.calendar.Waves[i]
		slices.SortStableFunc(wave.Taken, func(a, b Taken) int { return a.Finishes.Compare(b.Finishes) })
		if len(wave.Taken) > 0 && wave.Phase != v1alpha1.WaveUpdating {
			wave.Finishes = wave.Taken[len(wave.Taken)-1].Finishes
		}
	}
}

func (f *forecast) whyNot(cluster *v1alpha1.FleetCluster, standing fleet.Standing) string {
	version, running := f.calendar.Version, cluster.Status.Version
	release := *f.Release(version)
	release.Spec.Compatibility = v1alpha1.Compatibility{}
	view := fleet.Cluster{Channel: cluster.Spec.Channel, Pin: standing.Pin}
	unmet := slices.IndexFunc(standing.PassedOver, func(p v1alpha1.PassedOver) bool { return p.Version == version })
	switch {
	case unmet >= 0:
		return standing.PassedOver[unmet].Message
	case standing.AvailableVersion == version:
	case fleet.Compare(running, version) > 0:
		return fmt.Sprintf("It ends up on %s, which is newer.", running)
	case fleet.Choose(view, []v1alpha1.PlatformRelease{release}).Release != nil:
	case view.Pin != "":
		return fmt.Sprintf("It is pinned to %s.", view.Pin)
	default:
		return fmt.Sprintf("It follows %s, and the release is in %s.", cmp.Or(view.Channel, v1alpha1.Stable), release.Spec.Channel)
	}
	return standing.Message
}

// conclude says when the rollout ends, or why it does not.
func (f *forecast) conclude() {
	c := &f.calendar
	var ends time.Time
	for _, wave := range c.Waves {
		ends = latest(ends, wave.Finishes, wave.BurnInEnds)
	}
	if c.Stops = cmp.Or(c.Stops, f.obstacle()); c.Stops == "" && ends.IsZero() {
		c.Stops = "No cluster takes it."
	}
	if c.Stops == "" {
		c.Ends = ends
	}
}

func (f *forecast) obstacle() string {
	rollout := cmp.Or(rolloutOf(f.fleet, f.calendar.Version), &v1alpha1.Rollout{})
	if rollout.Halt != nil {
		return "The release is halted. " + rollout.Halt.Message
	}
	for _, wave := range rollout.Waves {
		if wave.Phase != v1alpha1.WaveDone && wave.Phase != v1alpha1.WaveUnproven && wave.Pending+wave.Updated > 0 {
			return fmt.Sprintf("It does not get past wave %s. %s", wave.Name, wave.Message)
		}
	}
	return ""
}
