package observe

import (
	"cmp"
	"time"
)

const (
	// statusLag is how long a workload's counts may still show what its pods have already left behind.
	statusLag = 30 * time.Second
	// shortPatience is how long a workload may be without any pod for a good reason, or short of some within its budget
	// for none.
	shortPatience = 5 * time.Minute
	// longPatience is how long it may be short of pods for a good reason without getting any further. It is the default
	// of a Deployment's progress deadline.
	longPatience = 10 * time.Minute
)

// A member is a workload of a component, with what its past says of its present.
type member struct {
	*workload
	// rolling lasts from a change of its pod template until the last pod is replaced and available.
	rolling bool
	// installing lasts from its creation until all its pods are available.
	installing bool
	// recreated is when it was deleted and made again, until it has a pod.
	recreated time.Time
	// growth counts the pods that it has newly been asked for, and does not have yet.
	growth int
	// stalledSince is when it last got further, and emptySince when it lost its last pod.
	stalledSince, emptySince time.Time
	shrunk, versioned        time.Time
	// deleted is set for one that is remembered in case it comes back.
	deleted time.Time
	verdict verdict
}

// meet makes what it can of a workload that was there before the watching began.
func meet(now time.Time, w *workload, s *surroundings) *member {
	pods := s.census(now, w)
	m := &member{workload: w, rolling: w.underway && !w.held}
	m.growth = min(pods.starting, w.missing(), max(0, w.desired-1))
	isYoung := now.Sub(w.created) < longPatience && w.outdated == 0 && w.available == 0
	if isYoung && w.missing() > 0 && !pods.failing && (pods.starting > 0 || !w.observed) {
		m.rolling, m.installing = true, true
	}
	// Pods that are missing for no one knows how long have been so for too long, unless others are being replaced.
	m.stalledSince, m.emptySince = pods.downSince, pods.downSince
	if pods.downSince.IsZero() && (m.rolling || pods.displaced+pods.ready >= w.desired || !w.observed) {
		m.stalledSince = now
		if s.seesPods(w.namespace) {
			m.emptySince = now
		}
	}
	m.stalledSince, m.emptySince = cmp.Or(m.stalledSince, w.shortSince), cmp.Or(m.emptySince, w.shortSince)
	return m
}

// arrive returns a member for a workload that is created during the watching, maybe in the place of another.
func arrive(now time.Time, w *workload, before *member) *member {
	m := &member{workload: w, rolling: true, installing: true, stalledSince: now, emptySince: now, versioned: now}
	if before != nil && before.desired > 0 && (!before.installing || !before.recreated.IsZero()) {
		m.recreated = now
	}
	return m
}

// update takes the workload's next state, and reports whether a rollout begins with it.
func (m *member) update(now time.Time, next *workload) (rollsOut bool) {
	last := m.workload
	m.workload = next
	released := last.held && !next.held || next.target-next.desired > last.target-last.desired // or its partition fell
	rollsOut = next.template != last.template || released && next.outdated > 0
	m.rolling = m.rolling || rollsOut
	if next.version != last.version {
		m.versioned = now
	}
	if next.desired < last.desired {
		m.shrunk = now
	}
	m.growth += max(0, next.desired-last.desired)
	// Just after a fall, the count of available pods may still hold some that are on their way out.
	if now.Sub(m.shrunk) > statusLag && next.observed {
		m.growth = min(m.growth, next.missing())
	}
	if rollsOut || next.available > last.available || next.updated > last.updated && next.desired <= last.desired ||
		last.missing() == 0 && next.missing() > 0 {
		m.stalledSince = now
	}
	if last.available > 0 || last.desired == 0 {
		m.emptySince = now
	}
	if next.available > last.available {
		m.verdict = verdict{}
	}
	return rollsOut
}

// settled reports whether the passing of time cannot change how it stands.
func (m *member) settled() bool { return !m.deleted.IsZero() || !m.rolling && m.missing() == 0 }
