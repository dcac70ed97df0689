package status

import (
	"cmp"
	"slices"
	"time"

	"stile.dev/stile/api/v1alpha1"
)

// A Member is where one cluster stands in its fleet. Its version, verdict and message may be the cluster's own words.
type Member struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	// Label is its name, with its namespace where another has that name too.
	Label   string           `json:"label"`
	Wave    string           `json:"wave,omitempty"`
	Mode    v1alpha1.Mode    `json:"mode"`
	Channel v1alpha1.Channel `json:"channel"`
	// Pin is its own or its wave's.
	Pin       string `json:"pinnedVersion,omitempty"`
	Version   string `json:"version,omitempty"`
	Available string `json:"availableVersion,omitempty"`
	// Verdict is its own on the available version.
	Verdict string                `json:"verdict,omitempty"`
	State   v1alpha1.ClusterState `json:"state,omitempty"`
	Reason  v1alpha1.WaitReason   `json:"reason,omitempty"`
	Message string                `json:"message,omitempty"`
	// Until is when it stops waiting, where a clock decides that.
	Until       time.Time `json:"until,omitzero"`
	NeedsPerson bool      `json:"needsPerson,omitempty"`
	// Stale says that no one looks at the cluster now, so that all it has reported may be out of date.
	Stale bool `json:"stale,omitempty"`
	// StepsDone of Steps are completed, of the plan that is under way.
	StepsDone int `json:"stepsDone,omitempty"`
	Steps     int `json:"steps,omitempty"`
}

// ClusterStates are all, in the order in which they deserve attention.
var ClusterStates = []v1alpha1.ClusterState{
	v1alpha1.ClusterFailed, v1alpha1.ClusterNeedsPerson, v1alpha1.ClusterUnreachable, v1alpha1.ClusterUnhealthy,
	v1alpha1.ClusterUpdating, v1alpha1.ClusterInadmissible, v1alpha1.ClusterBurningIn, v1alpha1.ClusterAssessing,
	v1alpha1.ClusterWaiting, v1alpha1.ClusterPinned, v1alpha1.ClusterUpToDate,
}

func stateRank(state v1alpha1.ClusterState) int { return slices.Index(ClusterStates, state) }

// members returns the clusters of a fleet, or of none, in the order of Fleet.Clusters.
func (h *Hub) members(inFleet string) []Member {
	waves := map[string]int{}
	if at, err := h.FindFleet(inFleet); err == nil {
		for i, wave := range h.Fleets[at].Spec.Waves {
			waves[wave.Name] = i
		}
	}
	type ranked struct {
		*Member
		rank, wave int
	}
	var order []ranked
	for i := range h.Clusters {
		if h.Decision.Clusters[i].Fleet != inFleet {
			continue
		}
		m := h.Member(i)
		rank := stateRank(m.State)
		if !m.NeedsPerson {
			rank += len(ClusterStates) + 1
		}
		order = append(order, ranked{&m, rank, waves[m.Wave]})
	}
	slices.SortFunc(order, func(a, b ranked) int {
		if by := cmp.Or(a.rank-b.rank, a.wave-b.wave); by != 0 {
			return by
		}
		return cmp.Compare(a.Label, b.Label)
	})
	members := make([]Member, len(order))
	for i, one := range order {
		members[i] = *one.Member
	}
	return members
}

// Member says where the cluster at a place stands.
func (h *Hub) Member(i int) Member {
	cluster, standing := h.Clusters[i], &h.Decision.Clusters[i]
	spec, reported := &cluster.Spec, &cluster.Status
	m := Member{
		Name: cluster.Name, Namespace: cluster.Namespace, Label: h.Label(i), Wave: spec.Wave,
		Mode: cmp.Or(spec.Mode, v1alpha1.Local), Channel: cmp.Or(spec.Channel, v1alpha1.Stable),
		Pin: cmp.Or(standing.Pin, string(spec.PinnedVersion)), Version: reported.Version, Available: standing.AvailableVersion,
		State: standing.State, Reason: standing.Reason, Message: standing.Message, Until: standing.Until.UTC(),
	}
	if reported.Assessment != nil && reported.Assessment.Version == m.Available {
		m.Verdict = reported.Verdict
	}
	if m.State == v1alpha1.ClusterBurningIn {
		m.Until = h.burnInEnds(standing.Fleet, m.Wave, m.Version)
	}
	switch m.State {
	case v1alpha1.ClusterFailed, v1alpha1.ClusterNeedsPerson, v1alpha1.ClusterUnreachable, v1alpha1.ClusterUnhealthy:
		m.NeedsPerson = true
	default:
		m.NeedsPerson = m.Reason == v1alpha1.WithNoWave
	}
	if reported.Attempt.Underway() {
		m.Steps = len(reported.Attempt.Steps)
		for _, step := range reported.Attempt.Steps {
			if step.Status == v1alpha1.Completed {
				m.StepsDone++
			}
		}
	}
	stopped := h.Controller.State == ControllerStopped
	m.Stale = m.State == v1alpha1.ClusterUnreachable || stopped && m.Mode != v1alpha1.Pull
	// An agent goes on by itself with an order that was stored.
	ordered := reported.Assignment != nil && reported.Assignment.Order == v1alpha1.Proceed
	if stopped && m.State == v1alpha1.ClusterUpdating && (m.Mode != v1alpha1.Pull || !ordered) {
		m.State, m.Message = v1alpha1.ClusterWaiting, "It waits for the hub's controller, which is not running."
	}
	return m
}
