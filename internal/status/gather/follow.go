package gather

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"stile.dev/stile/internal/conduct"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/observe"
	"stile.dev/stile/internal/status"
)

// pace is how often the few objects beside the components are read again.
const pace = time.Second

// Follow passes on the facts of a cluster every second, until the context ends or a plan that is asked about has.
// After the first, what cannot be read is said in them and tried again.
func Follow(ctx context.Context, cluster *kube.Client, q Question, show func(status.Facts)) error {
	facts, err := records(ctx, cluster, q)
	if err != nil {
		return err
	}
	var components board
	if !facts.OnlyPlans {
		if err := components.follow(ctx, cluster, q.Options); err != nil {
			return err
		}
		components.skipped = append(components.skipped, plansElsewhere(ctx, cluster, q)...)
	}
	for ticks := time.Tick(pace); ; {
		if show(components.addTo(facts)); facts.OnlyPlans && facts.Plans[0].Status.Status.Ended() {
			return nil
		}
		select {
		case <-ctx.Done():
		case <-ticks:
		}
		fresh, err := records(ctx, cluster, q)
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // to be interrupted is how it ends
		case err != nil:
			facts.Skipped = []string{"what is shown may be out of date: " + kube.Why(err)}
		default:
			facts = fresh
		}
	}
}

// A board holds the last word on each component and node.
type board struct {
	mutex   sync.Mutex
	last    map[[2]string]conduct.Observation
	skipped []string
	// gap says why the cluster is not heard from.
	gap string
}

// follow returns once the board is whole, and keeps it up to date until the context ends.
func (b *board) follow(ctx context.Context, cluster *kube.Client, options observe.Options) error {
	b.last = map[[2]string]conduct.Observation{}
	begun := make(chan error, 2)
	options.Ready = func(_ time.Time, skipped []string) {
		b.skipped = skipped
		begun <- nil
	}
	go func() { begun <- observe.Follow(ctx, cluster.Config(), options, b.take) }()
	return <-begun
}

func (b *board) take(o conduct.Observation) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch key := [2]string{o.Component, o.Node}; {
	case o.Event == conduct.Gone, o.Event == conduct.Left:
		delete(b.last, key)
	case o.Event == "", o.Node != "":
		b.last[key] = o
	case o.Component == "" && o.Event == conduct.Gap:
		b.gap = cmp.Or(o.Cause.Message, "The cluster is not heard from.")
	case o.Component == "" && o.Event == conduct.Resumed:
		b.gap = ""
	}
}

func (b *board) addTo(facts status.Facts) status.Facts {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	facts.Observations, facts.Skipped = slices.Collect(maps.Values(b.last)), slices.Concat(b.skipped, facts.Skipped)
	if b.gap != "" {
		facts.Skipped = append(facts.Skipped, b.gap+" What is shown may be out of date.")
	}
	return facts
}
