package fleet

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
)

const (
	defaultAgentTimeout = 5 * time.Minute
	// mostSkew is how far ahead of the hub's a cluster's clock may be.
	mostSkew       = 10 * time.Minute
	mostPassedOver = 20
)

// A member is a cluster during one decision.
type member struct {
	*Standing
	cluster *v1alpha1.FleetCluster
	key     string
	// fleet and wave are nil where the cluster names one that does not exist.
	fleet   *fleetRun
	wave    *wave
	running place
	health  health
	profile *profile
	survey
	// target is the one that it is taking, or is to take next.
	target *release
	// holds says that its wave waits for it.
	holds bool
	// next is its assignment but for the serial, and ask has that raised even if nothing else changes.
	next v1alpha1.Assignment
	ask  bool
}

// health is what a cluster's conditions come to.
type health struct {
	// state is empty for a cluster that is well, and Assessing for one that has not been looked at.
	state v1alpha1.ClusterState
	cause string
	// since is when it last changed, or reached its version.
	since time.Time
}

func healthOf(status *v1alpha1.FleetClusterStatus) (h health) {
	if status.Since != nil {
		h.since = status.Since.Time
	}
	for i, kind := range [...]string{
		v1alpha1.Connected, v1alpha1.Authenticated, v1alpha1.ControllersHealthy, v1alpha1.CRDsRegistered,
	} {
		at := slices.IndexFunc(status.Conditions, func(c metav1.Condition) bool { return c.Type == kind })
		if at < 0 {
			h.state = v1alpha1.ClusterAssessing
			continue
		}
		c := &status.Conditions[at]
		if c.Status != metav1.ConditionTrue {
			h.state, h.cause = v1alpha1.ClusterUnhealthy, cmp.Or(c.Message, kind+" is "+string(c.Status)+".")
			if i < 2 {
				h.state = v1alpha1.ClusterUnreachable
			}
			return h
		}
		if c.LastTransitionTime.After(h.since) {
			h.since = c.LastTransitionTime.Time
		}
	}
	return h
}

// enrol puts each cluster into its fleet and wave.
func (d *deciding) enrol(state State, members []member) (fleets []*fleetRun) {
	for i := range state.Fleets {
		fleets = append(fleets, d.newFleetRun(&state.Fleets[i]))
	}
	for i, cluster := range state.Clusters {
		m := &members[i]
		*m = member{Standing: &d.Clusters[i], cluster: cluster, key: Key(cluster)}
		m.Pin = string(cluster.Spec.PinnedVersion)
		if cluster.Spec.Wave == "" {
			m.Direction = cluster.Status.Direction
			continue
		}
		m.running, m.health = d.shelf.find(cluster.Status.Version), healthOf(&cluster.Status)
		if believed := m.health.since.Add(-mostSkew); m.health.state == "" && believed.After(d.now) {
			m.health = health{state: v1alpha1.ClusterUnhealthy, cause: "Its status has a time that is yet to come: check its clock."}
			d.againAt(believed)
		}
		for _, f := range fleets {
			if f.Name == cluster.Spec.Fleet || cluster.Spec.Fleet == "" && len(fleets) == 1 {
				f.add(m)
			}
		}
		d.hear(m)
	}
	return fleets
}

func (m *member) agentTimeout() time.Duration {
	if m.fleet == nil || m.fleet.Spec.AgentTimeout == nil {
		return defaultAgentTimeout
	}
	return m.fleet.Spec.AgentTimeout.Duration
}

func (m *member) hasAnswered() bool {
	asked := m.cluster.Status.Assignment
	return asked != nil && asked.Serial == m.cluster.Status.Answered
}

// hear takes a cluster for unreachable once its agent has left a question unanswered for too long.
func (d *deciding) hear(m *member) {
	asked := m.cluster.Status.Assignment
	if m.cluster.Spec.Mode != v1alpha1.Pull || asked == nil || m.hasAnswered() ||
		m.health.state == v1alpha1.ClusterUnreachable {
		return
	}
	if deadline := later(asked.AskedAt.Time, d.since).Add(m.agentTimeout()); d.now.Before(deadline) {
		d.againAt(deadline)
	} else {
		m.Silent, m.health = true, health{state: v1alpha1.ClusterUnreachable, cause: agentSilent}
	}
}

// survey finds what a cluster can have.
func (d *deciding) survey(m *member) {
	if m.running.newer > 0 {
		m.profile = d.shelf.profileOf(m.cluster.Status.Facts)
		m.survey = d.shelf.survey(m.profile, standpoint{view{m.cluster.Spec.Channel, m.Pin}, m.running.newer})
		m.PassedOver = m.passedOver
	}
}

// hasGoAhead reports whether the cluster may be acting, or may begin to without another word from the hub.
func (m *member) hasGoAhead() bool {
	asked, attempt := m.cluster.Status.Assignment, m.cluster.Status.Attempt
	return attempt.Underway() && m.wasOrdered(attempt) || asked != nil && asked.Order == v1alpha1.Proceed &&
		(attempt == nil || attempt.Version != asked.Version || attempt.Number < asked.Attempt)
}

// wasOrdered is false for an attempt that only the cluster knows of. The hub's word on one that it has ordered stays
// until it has seen how that ended.
func (m *member) wasOrdered(attempt *v1alpha1.Attempt) bool {
	asked := m.cluster.Status.Assignment
	return asked == nil || asked.Version == attempt.Version && asked.Attempt == attempt.Number
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
