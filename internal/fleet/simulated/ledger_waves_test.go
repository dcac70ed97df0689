package simulated

import (
	"slices"
	"time"

	"stile.dev/stile/api/v1alpha1"
)

// A stage is one release in the wave of an index.
type stage struct {
	version string
	wave    int
}

// A survey is what each stage lacks to be through, at one moment. It has no entry for one that is.
type survey struct {
	*ledger
	lacks map[stage]string
}

// promoted has a release go wave by wave again.
func (l *ledger) promoted(version string) {
	for i := range l.fleet.Spec.Waves {
		delete(l.started, stage{version, i})
	}
}

func (l *ledger) surveyWaves() survey {
	s := survey{l, map[stage]string{}}
	for i, wave := range l.fleet.Spec.Waves {
		well, unwell, expedited := make([]int, len(versions)), make([]int, len(versions)), make([]bool, len(versions))
		for v, version := range versions {
			expedited[v] = l.approved(v1alpha1.ExpediteApproval, version, func(a *v1alpha1.Approval) bool {
				return a.Wave == "" || a.Wave == wave.Name
			})
		}
		for _, c := range l.members[wave.Name] {
			if l.isWrittenOff(c) {
				continue
			}
			if c.Status.Attempt.Underway() {
				s.lacks[stage{c.Status.Attempt.Version, i}] = "is still at work"
				continue
			}
			page := l.pages[c]
			if next := l.newest(c); next != "" && isWell(c) && page.quirks[next] < makesOtherFix && page.attempts[next] == 0 &&
				!l.mayBeSilent(c) {
				s.lacks[stage{next, i}] = "has a cluster that is yet to take it"
			}
			switch v := order(c.Status.Version); {
			case v < 0:
			case isWell(c) && (expedited[v] || page.moved || l.hasBurntIn(c, wave.BurnIn.Duration)):
				well[v]++
			default:
				unwell[v]++
			}
		}
		for v, version := range versions {
			at := stage{version, i}
			if l.burntIn[at] = max(l.burntIn[at], well[v]); unwell[v] > l.share(wave.MaxUnhealthy, wave.Name) {
				s.lacks[at] = "has not been seen to be healthy for its whole burn-in"
			}
		}
	}
	return s
}

// mayBeSilent reports whether the hub may find now that the cluster's agent has run out of time.
func (l *ledger) mayBeSilent(c *v1alpha1.FleetCluster) bool {
	told := c.Status.Assignment
	return c.Spec.Mode == v1alpha1.Pull && told != nil && told.Serial != c.Status.Answered &&
		l.Now.Sub(told.AskedAt.Time) >= l.fleet.Spec.AgentTimeout.Duration
}

// hasBurntIn reports whether a cluster's last answer came after a burn-in's time on its version, with no trouble in
// that time or since. A clock that is behind hides trouble for as long as it is behind, and no longer.
func (l *ledger) hasBurntIn(c *v1alpha1.FleetCluster, burnIn time.Duration) bool {
	page, m := l.pages[c], l.member(c)
	began := page.answered.Add(-burnIn)
	hidden := began.Add(-min(m.Skew, 0))
	if page.arrived.After(began) {
		return false
	}
	for _, condition := range c.Status.Conditions {
		if condition.LastTransitionTime.Add(-m.Skew).After(hidden) {
			return false
		}
	}
	return !slices.ContainsFunc(m.Spells, func(s Spell) bool {
		return s.Trouble == Unhealthy && s.From.Before(page.answered) && s.To.After(hidden)
	})
}

// objection says why the waves before a cluster's should keep it from a release.
func (s survey) objection(c *v1alpha1.FleetCluster, version string) string {
	at := stage{version, s.waveOf(c)}
	objection := s.closed(at)
	if objection == "" && !s.started[at] {
		if s.started[at] = true; at.wave > 0 && s.burntIn[stage{version, at.wave - 1}] > 0 {
			s.met["wave after a burn-in"]++
		}
	}
	if objection == "" || s.pin(c) == "" {
		return objection
	}
	// A pinned cluster asks no proof of waves that have nothing to do with its version.
	if s.fleet.Spec.Waves[at.wave].Approval == v1alpha1.ManualApproval && !s.isApproved(at) {
		return "its wave is not approved"
	}
	for ; at.wave > 0 && !s.hasBegunFrom(at); at.wave-- {
		if lack := s.lacks[stage{version, at.wave - 1}]; lack != "" {
			return "an earlier wave " + lack
		}
	}
	return ""
}

func (s survey) closed(at stage) string {
	waves, before := s.fleet.Spec.Waves, stage{at.version, at.wave - 1}
	switch {
	case waves[at.wave].Approval == v1alpha1.ManualApproval && !s.isApproved(at):
		return waves[at.wave].Name + " is not approved"
	case at.wave == 0 || s.hasBegunFrom(at):
		return ""
	case s.lacks[before] != "":
		return waves[before.wave].Name + " " + s.lacks[before]
	}
	least := 1
	if set := waves[before.wave].MinClusters; set != nil {
		least = int(*set)
	}
	if s.burntIn[before] < least && !s.isApproved(at) {
		return waves[before.wave].Name + " has proved nothing"
	}
	return s.closed(before)
}

// hasBegunFrom reports whether this wave or a later one has started. The earlier ones have had their say then.
func (s survey) hasBegunFrom(at stage) bool {
	for ; at.wave < len(s.fleet.Spec.Waves); at.wave++ {
		if s.started[at] {
			return true
		}
	}
	return false
}

func (s survey) isApproved(at stage) bool {
	return s.approved(v1alpha1.WaveApproval, at.version, func(a *v1alpha1.Approval) bool {
		return a.Wave == s.fleet.Spec.Waves[at.wave].Name
	})
}
