package fleet

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
)

// A State is all that a hub has. Decide edits none of it.
type State struct {
	Fleets   []v1alpha1.Fleet
	Releases []v1alpha1.PlatformRelease
	Clusters []*v1alpha1.FleetCluster
	// Since is when the hub began to listen. No agent is blamed for its silence before then.
	Since time.Time
}

// A Decision is what the hub is to store: the fleets' statuses first, and then the clusters' standings. Both are in the
// order of the State, and may share memory with it.
type Decision struct {
	Fleets   []v1alpha1.FleetStatus
	Clusters []Standing
	Events   []Event
	// Again is when the same state gives another decision. It is zero for never.
	Again time.Time
}

// A Standing is where one cluster stands. For one with no wave, it is the stored direction.
type Standing struct {
	v1alpha1.Direction
	// Changed says that Store has something to store.
	Changed bool
	// Silent says that its agent has just run out of time to answer.
	Silent bool
	// Fleet is empty where it is in none.
	Fleet string
	// Pin is its own or its wave's.
	Pin string
	// Until is when it stops waiting, where a clock decides that.
	Until time.Time
	// Approvable is the approval that it waits for, with no By and At, or nil.
	Approvable *v1alpha1.Approval
}

// Store puts a standing into a cluster's status.
func (s Standing) Store(status *v1alpha1.FleetClusterStatus, now time.Time) {
	status.Direction = *s.DeepCopy()
	if s.Silent {
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type: v1alpha1.Connected, Status: metav1.ConditionFalse, Reason: "AgentSilent", Message: agentSilent,
			LastTransitionTime: metav1.NewTime(now).Rfc3339Copy(),
		})
	}
}

const agentSilent = "Its agent does not answer."

// An Event is a change of a fleet's status that is worth telling, once that is stored.
type Event struct {
	Fleet, Reason, Message string
	Warning                bool
	// User is the person whose approval has brought it about.
	User string
}

// The reasons of the events.
const (
	WaveStarted     = "WaveStarted"
	BurnInStarted   = "BurnInStarted"
	BurnInRestarted = "BurnInRestarted"
	BurnInExpedited = "BurnInExpedited"
	WaveCompleted   = "WaveCompleted"
	ApprovalNeeded  = "ApprovalNeeded"
	ClusterFailed   = "ClusterFailed"
	ReleaseHalted   = "ReleaseHalted"
	ReleaseResumed  = "ReleaseResumed"
)

// Key returns the name that approvals and failures know a cluster by.
func Key(cluster *v1alpha1.FleetCluster) string { return cluster.Namespace + "/" + cluster.Name }

// Decide returns what follows from a state at a time. Once that is stored, the clusters' answers and the clock make
// the next state.
func Decide(state State, now time.Time) Decision {
	d := &deciding{
		Decision: Decision{
			Fleets: make([]v1alpha1.FleetStatus, len(state.Fleets)), Clusters: make([]Standing, len(state.Clusters)),
		},
		now: now, stamp: metav1.NewTime(now).Rfc3339Copy(), since: state.Since,
		shelf: newShelf(state.Releases), openings: map[string]opening{},
	}
	members := make([]member, len(state.Clusters))
	fleets := d.enrol(state, members)
	// A halt in one fleet holds in all, so they are all known before any cluster is let go.
	for _, f := range fleets {
		f.countFailures()
	}
	for i, f := range fleets {
		f.rollOut()
		d.Fleets[i] = f.status()
	}
	for i := range members {
		if m := &members[i]; m.cluster.Spec.Wave != "" {
			if m.wave == nil {
				d.directStray(m)
			}
			d.conclude(m)
		}
	}
	return d.Decision
}

// A deciding is one call of Decide.
type deciding struct {
	Decision
	now, since time.Time
	// stamp is now as the API server stores it.
	stamp    metav1.Time
	shelf    *shelf
	openings map[string]opening
}

func (d *deciding) againAt(t time.Time) {
	if t.After(d.now) && (d.Again.IsZero() || t.Before(d.Again)) {
		d.Again = t
	}
}
