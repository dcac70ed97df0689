package controller

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
)

const (
	// cachePatience is how long the cache is first waited for, before what it must show is listed anew: an object may
	// have been deleted before the cache ever had it.
	cachePatience = 10 * time.Second
	// writeLife lies above the minute after which an API server gives a request up.
	writeLife = 2 * time.Minute
)

// A ledger writes the hub's decisions, and knows whether the cache shows them all. A decision that lacks one could
// give a wave's last place away twice.
type ledger struct {
	own   client.Client
	mutex sync.Mutex
	// least holds the resource versions that a list has shown, and so the former leader's writes. It is nil until then.
	least map[types.UID]string
	// spent holds those that a write was made on. An object's next version is that write, or keeps it from landing.
	spent map[types.UID]string
	// doubts are the writes that were not answered, and may still land.
	doubts map[types.UID]doubt
	// behindSince is zero while the cache is current. patience doubles for as long as it is not.
	behindSince time.Time
	patience    time.Duration
}

type doubt struct {
	object *metav1.PartialObjectMetadata
	since  time.Time
}

func newLedger(own client.Client) *ledger {
	return &ledger{own: own, spent: map[types.UID]string{}, doubts: map[types.UID]doubt{}, patience: cachePatience}
}

// isIn reports whether a state holds every write that was made, or can still be.
func (l *ledger) isIn(ctx context.Context, state fleet.State) (bool, error) {
	cached := versionsIn(state)
	maps.DeleteFunc(l.doubts, func(uid types.UID, d doubt) bool { return cached[uid] != d.object.ResourceVersion })
	for _, d := range l.doubts {
		if err := l.fence(ctx, d); err != nil {
			return false, err
		}
	}
	if overdue := !l.behindSince.IsZero() && time.Since(l.behindSince) > l.patience; overdue || l.least == nil {
		if err := l.list(ctx); err != nil {
			return false, err
		}
		l.behindSince, l.patience = time.Time{}, min(2*l.patience, resync)
	}
	maps.DeleteFunc(l.spent, func(uid types.UID, version string) bool { return cached[uid] != version })
	maps.DeleteFunc(l.least, func(uid types.UID, version string) bool {
		order, err := resourceversion.CompareResourceVersion(cached[uid], version)
		return cached[uid] == version || err == nil && order > 0
	})
	if len(l.spent)+len(l.least) == 0 {
		l.behindSince, l.patience = time.Time{}, cachePatience
		return true, nil
	}
	if l.behindSince.IsZero() {
		l.behindSince = time.Now()
	}
	return false, nil
}

func versionsIn(state fleet.State) map[types.UID]string {
	versions := make(map[types.UID]string, len(state.Fleets)+len(state.Releases)+len(state.Clusters))
	for i := range state.Fleets {
		versions[state.Fleets[i].UID] = state.Fleets[i].ResourceVersion
	}
	for i := range state.Releases {
		versions[state.Releases[i].UID] = state.Releases[i].ResourceVersion
	}
	for _, cluster := range state.Clusters {
		versions[cluster.UID] = cluster.ResourceVersion
	}
	return versions
}

// list asks the API server what the cache must show. No write may be in doubt.
func (l *ledger) list(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, writeLife)
	defer cancel()
	least := map[types.UID]string{}
	for _, kind := range []string{"Fleet", "PlatformRelease", "FleetCluster"} {
		for next, more := "", true; more; more = next != "" {
			var page metav1.PartialObjectMetadataList
			page.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind + "List"))
			if err := l.own.List(ctx, &page, client.Limit(500), client.Continue(next)); err != nil {
				return fmt.Errorf("listing each %s: %w", kind, err)
			}
			for i := range page.Items {
				least[page.Items[i].UID] = page.Items[i].ResourceVersion
			}
			next = page.Continue
		}
	}
	l.least = least
	clear(l.spent)
	return nil
}

// fence ends a doubt with a harmless write on the same version, of which only one can land. To repeat the write itself
// would give a go-ahead that may be out of date by now.
func (l *ledger) fence(ctx context.Context, d doubt) error {
	message := fmt.Sprintf("The hub decides again, since its write on version %s was not answered.", d.object.ResourceVersion)
	result, err := l.write(ctx, d.object, struct{}{}, map[string]string{"message": message})
	if result != stored && result != overtaken {
		if time.Since(d.since) < writeLife {
			l.doubts[d.object.UID] = d
			return err
		}
		l.least = nil // it has landed by now, or never will
	}
	delete(l.doubts, d.object.UID)
	return nil
}
