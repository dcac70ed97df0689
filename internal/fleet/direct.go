package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"stile.dev/stile/api/v1alpha1"
)

// direct gives each cluster of a wave its standing, and the go-ahead to as many as may have it.
func (f *fleetRun) direct(w *wave) {
	// A go-ahead that is taken back now may be taken up before that is stored, so its place is not yet free.
	free := max(w.share(w.MaxConcurrent), 1)
	var ready []*member
	for _, m := range w.members {
		if m.hasGoAhead() && !f.isGivenUp(m) {
			free--
		}
		switch attempt := m.cluster.Status.Attempt; {
		case attempt.Underway() && !m.wasOrdered(attempt):
			m.stand(v1alpha1.ClusterNeedsPerson, "It reports an attempt at %s that the hub has not ordered.", attempt.Version)
		case attempt.Underway():
			f.follow(m)
		case !m.choose():
			f.rest(m)
		case f.isReady(m):
			ready = append(ready, m)
		}
	}
	slices.SortFunc(ready, byKey)
	for _, m := range ready {
		switch {
		case m.hasGoAhead():
			f.letGo(m)
		case free > 0:
			free--
			f.letGo(m)
		default:
			m.wait(v1alpha1.ForConcurrency, "It waits for its turn at %s, as its wave upgrades only so many at once.", m.target.version)
		}
	}
}

func byKey(a, b *member) int { return strings.Compare(a.key, b.key) }

// choose aims a cluster at the newest release that is open to it, or else at the newest, to be assessed meanwhile.
func (m *member) choose() bool {
	if len(m.candidates) == 0 {
		return false
	}
	m.target = m.candidates[max(0, slices.IndexFunc(m.candidates, func(r *release) bool { return m.gate(r).open() }))]
	m.AvailableVersion = m.target.version
	if older := slices.IndexFunc(m.PassedOver, func(p v1alpha1.PassedOver) bool {
		return m.fleet.shelf.find(p.Version).newer > m.target.index
	}); older >= 0 {
		m.PassedOver = m.PassedOver[:older:older]
	}
	return true
}

func (m *member) stand(state v1alpha1.ClusterState, format string, arguments ...any) {
	m.State, m.Message = state, fmt.Sprintf(format, arguments...)
	m.holds = state == v1alpha1.ClusterAssessing || state == v1alpha1.ClusterWaiting || state == v1alpha1.ClusterUpdating
}

func (m *member) wait(reason v1alpha1.WaitReason, format string, arguments ...any) {
	m.stand(v1alpha1.ClusterWaiting, format, arguments...)
	m.Reason = reason
}

// isWell gives a cluster that is not its standing.
func (m *member) isWell() bool {
	switch m.health.state {
	case v1alpha1.ClusterAssessing:
		m.stand(m.health.state, "It has yet to be looked at.")
	case v1alpha1.ClusterUnreachable:
		m.stand(m.health.state, "It is not upgraded while it cannot be reached: %s", m.health.cause)
	case v1alpha1.ClusterUnhealthy:
		m.stand(m.health.state, "It is not upgraded while it is unhealthy: %s", m.health.cause)
	}
	return m.health.state == ""
}

// rest is for a cluster that has nothing to take.
func (f *fleetRun) rest(m *member) {
	status := &m.cluster.Status
	last := status.Attempt
	var failedAt *release
	failed := last != nil && last.Status == v1alpha1.Failed && Compare(last.Version, status.Version) > 0
	if failed {
		failedAt = f.shelf.find(last.Version).release
	}
	switch {
	case failed && (!last.RolledBack || failedAt != nil && failedAt == m.held):
		m.stand(v1alpha1.ClusterFailed, "%s", outcome(last))
	case !m.isWell():
	case m.held != nil:
		m.wait(v1alpha1.WhileHalted, "Release %s is halted.", m.held.version)
	default:
		m.State = v1alpha1.ClusterUpToDate
		if len(m.PassedOver) > 0 {
			m.State = v1alpha1.ClusterInadmissible
		} else if m.Pin != "" {
			m.State = v1alpha1.ClusterPinned
		}
		m.Message = f.shelf.whyNone(view{m.cluster.Spec.Channel, m.Pin}, status.Version, m.PassedOver)
	}
}

// isReady reports whether a cluster lacks only a free place, and otherwise gives it its standing.
func (f *fleetRun) isReady(m *member) bool {
	status, version := &m.cluster.Status, m.target.version
	judged := m.profile.canJudge(m.target)
	if judged {
		m.next = v1alpha1.Assignment{Release: m.target.Name, Version: version, Order: v1alpha1.Wait}
	}
	if !m.isWell() {
		return false
	}
	if !judged || status.ObservedGeneration != m.cluster.Generation ||
		status.Assessment == nil || status.Assessment.Version != version {
		m.stand(v1alpha1.ClusterAssessing, "It is being checked against %s.", version)
		return false
	}
	if !f.isAllowed(m) {
		return false
	}
	if f.Spec.Paused {
		m.wait(v1alpha1.WhilePaused, "It waits for the fleet, which is paused, to take %s.", version)
		return false
	}
	if g := m.gate(m.target); !g.open() {
		m.wait(g.reason, "It waits for %s.", g.waitsFor)
		if m.Until = g.until; g.approve != "" {
			m.Approvable = &v1alpha1.Approval{
				Type: v1alpha1.WaveApproval, Version: m.target.Spec.Version, Wave: g.approve, Unproven: g.unproven,
			}
		}
		if m.Pin != "" && g.reason == v1alpha1.ForApproval {
			f.rollouts[m.target.index].stages[m.wave.index].awaiting = true
		}
		return false
	}
	return f.isInWindow(m)
}

func (f *fleetRun) letGo(m *member) {
	r := f.rollouts[m.target.index]
	m.stand(v1alpha1.ClusterUpdating, "It is being upgraded to %s.", r.Version)
	m.order(v1alpha1.Proceed, r.nextAttempt(m), m.cluster.Status.Assessment.Digest)
	m.next.Estimates, m.next.Generation = r.Steps, m.cluster.Generation
	s := &r.stages[m.wave.index]
	if s.updating = true; s.gate.open() {
		s.StartedAt = cmp.Or(s.StartedAt, new(f.stamp))
	}
}

// directStray is for a cluster that names a fleet or a wave which does not exist.
func (d *deciding) directStray(m *member) {
	switch spec := m.cluster.Spec; {
	case m.fleet != nil:
		m.wait(v1alpha1.WithNoWave, "The fleet %s has no wave %s.", m.Fleet, spec.Wave)
	case spec.Fleet != "":
		m.wait(v1alpha1.WithNoWave, "There is no fleet %s.", spec.Fleet)
	case len(d.Fleets) == 0:
		m.wait(v1alpha1.WithNoWave, "The hub has no Fleet.")
	default:
		m.wait(v1alpha1.WithNoWave, "The hub has several fleets, so its spec.fleet must name one.")
	}
	if asked := m.cluster.Status.Assignment; asked != nil && m.cluster.Status.Attempt.Underway() && m.wasOrdered(m.cluster.Status.Attempt) {
		m.next = *asked
		m.next.Order = d.orderFor(m.cluster.Status.Attempt, true)
	}
}
