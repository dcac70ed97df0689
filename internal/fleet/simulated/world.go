// Package simulated runs a fleet on a virtual clock: the hub's real decisions, and members that obey them.
package simulated

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
)

// A World is a hub and its members. All of it may be edited between calls, as people edit a hub. A cluster's facts and
// its first version are the caller's to give, in its status.
type World struct {
	fleet.State
	Now time.Time
	// Members says how the clusters behave, by fleet.Key. One that is left out does all that it is asked, at once.
	Members map[string]Member
	// Decision is the hub's last.
	Decision fleet.Decision
}

// New returns a world that begins with a copy of a state.
func New(state fleet.State, now time.Time) *World {
	return &World{State: copyOf(state), Now: now, Members: map[string]Member{}}
}

// Snapshot returns a copy of the hub's state, which stays as it is when the world goes on.
func (w *World) Snapshot() fleet.State { return copyOf(w.State) }

func copyOf(state fleet.State) fleet.State {
	copied := fleet.State{Since: state.Since}
	for i := range state.Fleets {
		copied.Fleets = append(copied.Fleets, *state.Fleets[i].DeepCopy())
	}
	for i := range state.Releases {
		copied.Releases = append(copied.Releases, *state.Releases[i].DeepCopy())
	}
	for _, cluster := range state.Clusters {
		copied.Clusters = append(copied.Clusters, cluster.DeepCopy())
	}
	return copied
}

// Fleet returns the one of a name, or nil.
func (w *World) Fleet(name string) *v1alpha1.Fleet {
	if i := slices.IndexFunc(w.Fleets, func(f v1alpha1.Fleet) bool { return f.Name == name }); i >= 0 {
		return &w.Fleets[i]
	}
	return nil
}

// Release returns the one of a version, or nil.
func (w *World) Release(version string) *v1alpha1.PlatformRelease {
	var found *v1alpha1.PlatformRelease
	for i := range w.Releases {
		if r := &w.Releases[i]; fleet.Compare(string(r.Spec.Version), version) == 0 && (found == nil || found.Spec.Withdrawn) {
			found = r
		}
	}
	return found
}

// Approve adds an approval to one of its fleets, as given now.
func (w *World) Approve(f *v1alpha1.Fleet, approval v1alpha1.Approval, by string) {
	approval.By, approval.At = by, metav1.NewTime(w.Now)
	f.Spec.Approvals = append(f.Spec.Approvals, *approval.DeepCopy())
	f.Generation++
}

// RunUntil lets all happen that is due up to a time, and leaves the clock there.
func (w *World) RunUntil(end time.Time) error {
	for {
		next, err := w.Settle()
		if err != nil || !w.Now.Before(end) {
			return err
		}
		w.Now = earliest(next, end)
	}
}

// maxRounds is far more than the exchanges that one moment needs. No plan takes no time.
const maxRounds = 200

// Settle lets the hub and its members answer each other until neither has more to say at this moment. It returns when
// something is next due, which is zero for never.
func (w *World) Settle() (next time.Time, err error) {
	for range maxRounds {
		next = w.act()
		w.Decision = fleet.Decide(w.State, w.Now)
		if !w.store(w.Decision) {
			return earliest(next, w.Decision.Again), nil
		}
	}
	return time.Time{}, fmt.Errorf("the hub and its members come to no rest at %s", w.Now.Format(time.RFC3339))
}

// act has each member do all that is due, and returns when one next has something to do.
func (w *World) act() (next time.Time) {
	for _, cluster := range w.Clusters {
		m := w.member(cluster)
		for wrote := true; wrote; {
			wrote = m.act()
		}
		next = earliest(next, m.due)
	}
	return next
}

// store reports whether the decision has changed anything.
func (w *World) store(decision fleet.Decision) (changed bool) {
	for i := range decision.Fleets {
		changed = w.storeFleet(i, decision) || changed
	}
	for i, standing := range decision.Clusters {
		if standing.Changed {
			standing.Store(&w.Clusters[i].Status, w.Now)
			changed = true
		}
	}
	return changed
}

func (w *World) storeFleet(i int, decision fleet.Decision) (changed bool) {
	if changed = w.differs(i, decision); changed {
		w.Fleets[i].Status = *decision.Fleets[i].DeepCopy()
	}
	return changed
}

func (w *World) differs(i int, decision fleet.Decision) bool {
	return !equality.Semantic.DeepEqual(w.Fleets[i].Status, decision.Fleets[i])
}

// earliest takes the zero time for never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
