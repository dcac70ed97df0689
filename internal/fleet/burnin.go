package fleet

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

// burnIn moves a wave's clock on, and settles whether the wave keeps the next one waiting.
func (f *fleetRun) burnIn(r *rollout, w *wave) {
	s := &r.stages[w.index]
	stopped := r.release.halted || r.release.Spec.Withdrawn
	// What the wave was found to run needs no proof until a later one wants it.
	if s.StartedAt == nil && s.HealthySince == nil && s.Pending == 0 && len(s.takers) > 0 && r.wantedUpTo <= w.index {
		s.through, s.proven, s.Phase, s.Message = true, true, v1alpha1.WaveDone, "It runs on "+clusters(s.Updated)+"."
		return
	}
	// A proof is looked at again only while a later wave is yet to start on the strength of it.
	reliedOn := r.wantedUpTo > w.index &&
		!slices.ContainsFunc(r.stages[w.index+1:], func(later stage) bool { return later.StartedAt != nil })
	var troubled []*member
	switch {
	case s.BurntInAt != nil && !reliedOn:
	// A cluster that is only being looked at holds the wave, and does not cost it its time.
	case s.Pending > 0 && s.Pending == s.assessing && !stopped:
	case s.Pending > 0 || stopped || len(s.takers) == 0 && s.BurntInAt == nil:
		s.HealthySince, s.BurntInAt, s.BurntIn = nil, nil, 0
	default:
		troubled = f.keepTime(r, w)
	}
	// A cluster that has left, or has gone back, vouches for nothing.
	if reliedOn {
		s.BurntIn = min(s.BurntIn, s.Updated+s.beyond)
	}
	s.through = s.BurntInAt != nil && (s.Pending == 0 || !reliedOn) || s.Pending == 0 && len(s.takers) == 0 && !stopped
	s.proven = s.through && s.BurntIn >= ptr.Deref(w.MinClusters, 1)
	s.Phase, s.Message = f.phase(r, w, troubled)
}

// keepTime starts, restarts or ends a finished wave's burn-in. It returns the clusters that keep it from starting.
func (f *fleetRun) keepTime(r *rollout, w *wave) (troubled []*member) {
	s := &r.stages[w.index]
	well, troubled := s.split()
	if s.HealthySince != nil && len(troubled) > w.share(w.MaxUnhealthy) {
		f.tell(BurnInRestarted, nil, "The burn-in of the wave %s on %s starts over, for trouble on %s.",
			w.Name, r.Version, names(troubled))
		s.HealthySince, s.BurntInAt, s.BurntIn = nil, nil, 0
		well, troubled = s.split()
	}
	if s.BurntInAt != nil {
		return nil
	}
	for _, m := range s.takers {
		m.showBurnIn()
	}
	if s.HealthySince == nil {
		if len(troubled) > w.share(w.MaxUnhealthy) || len(well) == 0 {
			return troubled
		}
		// Times are stored in whole seconds, and a member's clock may be ahead.
		start := f.stamp.Time
		for _, m := range well {
			start = later(start, m.health.since)
		}
		s.HealthySince = new(metav1.NewTime(start.Add(time.Second)).Rfc3339Copy())
	}
	ends := s.HealthySince.Add(w.BurnIn.Duration + time.Second - 1).Truncate(time.Second)
	expedite := r.approval(v1alpha1.ExpediteApproval, w.Name)
	cutShort := expedite != nil && f.now.Before(ends)
	if expedite != nil {
		ends = s.HealthySince.Time
	}
	s.BurnInEnds = new(metav1.NewTime(ends))
	if f.againAt(ends); f.now.Before(ends) || !rollCall(well, ends) {
		return nil
	}
	s.BurnInEnds, s.BurntInAt, s.BurntIn = nil, new(f.stamp), int32(len(well))
	if cutShort {
		f.tell(BurnInExpedited, expedite, "%s has cut the burn-in of the wave %s on %s short: %s",
			expedite.By, w.Name, r.Version, expedite.Reason)
	}
	return nil
}

// split tells the clusters that have been well ever since the burn-in began from the others.
func (s *stage) split() (well, troubled []*member) {
	for _, m := range s.takers {
		switch {
		case m.health.state == "" && (s.HealthySince == nil || m.health.since.Before(s.HealthySince.Time)):
			well = append(well, m)
		// One that has joined since, with the release installed, shows nothing either way.
		case s.HealthySince != nil && m.health.state == "" && m.cluster.Status.Attempt == nil &&
			!m.cluster.CreationTimestamp.Before(s.HealthySince):
		default:
			troubled = append(troubled, m)
		}
	}
	return well, troubled
}

// rollCall reports whether each cluster has been looked at since a time, and asks for that where it has not. What a
// status says may be as old as the last time that anyone was listening.
func rollCall(members []*member, since time.Time) (complete bool) {
	complete = true
	for _, m := range members {
		asked := m.cluster.Status.Assignment
		if asked == nil || asked.AskedAt.Time.Before(since) {
			m.ask, complete = true, false
		} else if !m.hasAnswered() {
			complete = false
		}
	}
	return complete
}

func (m *member) showBurnIn() {
	if m.State == v1alpha1.ClusterUpToDate || m.State == v1alpha1.ClusterPinned {
		m.State, m.Message = v1alpha1.ClusterBurningIn, fmt.Sprintf("It runs %s, and its wave is burning that in.", m.cluster.Status.Version)
	}
}

func (f *fleetRun) phase(r *rollout, w *wave, troubled []*member) (v1alpha1.WavePhase, string) {
	s := &r.stages[w.index]
	wanted := s.Pending > 0 || r.firstChoiceUpTo >= w.index
	switch {
	case r.release.Spec.Withdrawn && !s.through:
		return v1alpha1.WaveWaiting, "The release is withdrawn."
	case r.release.halted && !s.through:
		return v1alpha1.WaveWaiting, "The release is halted."
	case s.awaiting:
		return v1alpha1.WaveAwaitingApproval, "It waits for " + s.pinGate.waitsFor + "."
	case !s.updating && s.gate.reason == v1alpha1.ForApproval && r.firstChoiceUpTo >= w.index:
		return v1alpha1.WaveAwaitingApproval, "It waits for " + s.gate.waitsFor + "."
	case !s.updating && !s.gate.open() && wanted && (s.Pending > 0 || len(s.takers) == 0):
		return v1alpha1.WaveWaiting, "It waits for " + s.gate.waitsFor + "."
	case s.Pending > 0:
		return v1alpha1.WaveUpdating, fmt.Sprintf("%d of %s updated.", s.Updated, clusters(s.Updated+s.Pending))
	case len(troubled) > 0:
		return v1alpha1.WaveTroubled, "Its burn-in waits for the health of " + names(troubled) + "."
	case s.BurnInEnds != nil && f.now.Before(s.BurnInEnds.Time):
		return v1alpha1.WaveBurningIn, "It is burning in on " + clusters(s.Updated) + "."
	case s.BurnInEnds != nil:
		return v1alpha1.WaveBurningIn, "Its burn-in ends once each of its clusters has been looked at again."
	case !s.proven:
		return v1alpha1.WaveUnproven, fmt.Sprintf("It was burnt in on %s, and %d would prove it.",
			clusters(s.BurntIn), ptr.Deref(w.MinClusters, 1))
	}
	return v1alpha1.WaveDone, "It was burnt in on " + clusters(s.BurntIn) + "."
}

func clusters(n int32) string { return component.Count(int(n), "cluster", "clusters") }

// names gives the same words for the same clusters in any order.
func names(members []*member) string {
	first := slices.MinFunc(members, byKey).cluster.Name
	if len(members) == 1 {
		return first
	}
	return fmt.Sprintf("%s and %d more", first, len(members)-1)
}
