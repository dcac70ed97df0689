package fleet

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/window"
)

// An opening is the next time at which a wave's windows and a cluster's are both open.
type opening struct {
	at time.Time
	// closes is the next time at which any of them does.
	closes time.Time
	err    error
}

// isInWindow gives a cluster that is not its standing.
func (f *fleetRun) isInWindow(m *member) bool {
	own := m.cluster.Spec.Plans.Windows
	if len(own)+len(m.wave.Windows) == 0 {
		return true
	}
	key := f.Name + "/" + m.wave.Name
	if len(own) > 0 {
		key += fmt.Sprint(own)
	}
	next, known := f.openings[key]
	if !known {
		next.at, next.err = bothOpen(m.wave.Windows, own, f.now)
		next.closes = window.NextEnd(slices.Concat(m.wave.Windows, own), f.now)
		f.openings[key] = next
	}
	switch {
	case next.err != nil:
		m.wait(v1alpha1.ForWindow, "It waits for a maintenance window to take %s, and none comes: %v.", m.target.version, next.err)
	case next.at.After(f.now):
		m.wait(v1alpha1.ForWindow, "It waits for a maintenance window to take %s.", m.target.version)
		m.Until = next.at
		f.againAt(next.at)
	default:
		f.againAt(next.closes)
		return true
	}
	return false
}

func bothOpen(a, b []v1alpha1.Window, now time.Time) (time.Time, error) {
	const horizon = 15 * 24 * time.Hour
	for at := now; at.Sub(now) < horizon; {
		first, err := window.NextOpen(a, at)
		if err != nil {
			return at, err
		}
		if at, err = window.NextOpen(b, first); err != nil || at.Equal(first) {
			return at, err
		}
	}
	return now, errors.New("its own windows and its wave's are never open together")
}
