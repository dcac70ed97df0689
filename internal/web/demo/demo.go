// Package demo is an invented fleet for the dashboard to show. Its hub is the real decision code, on a fast clock.
package demo

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet/simulated"
	"stile.dev/stile/internal/machine"
	"stile.dev/stile/internal/status"
	"stile.dev/stile/internal/steer"
	"stile.dev/stile/internal/web"
)

// MostClusters is as many as it simulates in step with its clock.
const MostClusters = 2000

// A Fleet is a web.Source.
type Fleet struct {
	mutex    sync.Mutex
	world    *simulated.World
	revision uint64
	// newest is the release that rolls out, and idle how long that has waited for a person or been over.
	newest release
	idle   time.Duration
}

// New returns a fleet whose last release was halted, and whose next is half way through its third wave.
func New(ctx context.Context, clusters int, now time.Time) (*Fleet, error) {
	const past = 4 * time.Hour
	f := &Fleet{world: newWorld(clusters, now.Add(-past).Truncate(time.Minute)), newest: firstRelease}
	f.publish(brokenRelease)
	if err := f.world.RunUntil(f.world.Now.Add(30 * time.Minute)); err != nil {
		return nil, err
	}
	f.publish(release{brokenRelease.minor, brokenRelease.patch + 1})
	for ctx.Err() == nil && f.world.Now.Before(now.Add(past)) && !f.isHalfWay() {
		if err := f.world.RunUntil(f.world.Now.Add(2 * time.Minute)); err != nil {
			return nil, err
		}
	}
	return f, ctx.Err()
}

func (f *Fleet) publish(r release) {
	f.newest, f.idle, f.world.Releases = r, 0, append(f.world.Releases, r.object())
}

// waves returns how they stand with the newest release.
func (f *Fleet) waves() []v1alpha1.WaveStatus {
	for _, rollout := range f.world.Fleets[0].Status.Rollouts {
		if rollout.Version == f.newest.String() {
			return rollout.Waves
		}
	}
	return nil
}

func (f *Fleet) isHalfWay() bool {
	waves := f.waves()
	return len(waves) > 2 && waves[2].Updated > 0 && 3*waves[2].Updated >= 2*waves[2].Pending
}

// Run lets a minute pass each second, until the context ends.
func (f *Fleet) Run(ctx context.Context) error {
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticks:
		}
		if err := f.Pass(time.Minute); err != nil {
			return err
		}
	}
}

// Pass moves the clock on. So that the show goes on, a wave is approved in the end, and a new release follows the last.
func (f *Fleet) Pass(d time.Duration) error {
	const patience, rest = 90 * time.Minute, 30 * time.Minute
	f.mutex.Lock()
	defer f.mutex.Unlock()
	stored, waves := &f.world.Fleets[0], f.waves()
	awaiting := slices.IndexFunc(waves, func(w v1alpha1.WaveStatus) bool { return w.Phase == v1alpha1.WaveAwaitingApproval })
	busy := slices.ContainsFunc(waves, func(w v1alpha1.WaveStatus) bool { return w.Pending > 0 || w.BurnInEnds != nil })
	switch f.idle += d; {
	case stored.Spec.Paused, busy && awaiting < 0, len(f.world.Clusters) == 0:
		f.idle = 0
	case awaiting >= 0 && f.idle >= patience:
		version := v1alpha1.PlatformVersion(f.newest.String())
		f.world.Approve(stored, v1alpha1.Approval{
			Type: v1alpha1.WaveApproval, Version: version, Wave: waves[awaiting].Name, Unproven: true,
		}, "the simulation")
		f.idle = 0
	case awaiting < 0 && f.idle >= rest:
		f.publish(release{minor: f.newest.minor + 1})
		f.forget()
	}
	f.revision++
	return f.world.RunUntil(f.world.Now.Add(d))
}

// forget drops old releases with their approvals, so that it can run for ever. The first stays, for its pins.
func (f *Fleet) forget() {
	const kept = 5
	if w := f.world; len(w.Releases) > kept {
		old := w.Releases[1].Spec.Version
		w.Releases = slices.Delete(w.Releases, 1, 2)
		w.Fleets[0].Spec.Approvals = slices.DeleteFunc(w.Fleets[0].Spec.Approvals, func(a v1alpha1.Approval) bool { return a.Version == old })
	}
}

// Revision implements web.Source.
func (f *Fleet) Revision() uint64 {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.revision
}

// Snapshot implements web.Source.
func (f *Fleet) Snapshot() web.Snapshot {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return web.Snapshot{HubFacts: status.HubFacts{State: f.world.Snapshot(), Saved: true}, Now: f.world.Now}
}

// Steer implements web.Source.
func (f *Fleet) Steer(_ context.Context, describe func(*status.Hub) (steer.Change, error)) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	hub := status.NewHub(status.HubFacts{State: f.world.State, Saved: true}, f.world.Now)
	change, err := describe(hub)
	if err != nil {
		return err
	}
	state, err := change.Applied(hub)
	if err != nil {
		return err
	}
	f.world.State = state
	f.revision++
	_, err = f.world.Settle()
	return err
}

// Allow implements web.Source.
func (*Fleet) Allow(context.Context, client.ObjectKey, machine.Consent, func(*v1alpha1.UpdatePlan) error) error {
	return errors.New("a simulated hub has no plans of its own")
}
