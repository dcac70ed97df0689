package controller

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
)

// leastRest lets a burst of changes become one decision.
const leastRest = 100 * time.Millisecond

// A hub decides for all fleets at once, and stores what it has decided. It reads no member.
type hub struct {
	*controller
	ledger *ledger
	herald *herald
	// since is when it first had a cache to decide on, and rested when it may decide again.
	since, rested time.Time
}

func (c *controller) addHub(m manager.Manager) error {
	h := &hub{controller: c, ledger: newLedger(c.own), herald: newHerald(c)}
	return addLoop(m, "hub", h.next, &v1alpha1.Fleet{}, &v1alpha1.PlatformRelease{}, &v1alpha1.FleetCluster{})
}

func (h *hub) next(ctx context.Context) time.Duration {
	select {
	case <-time.After(time.Until(h.rested)):
	case <-ctx.Done():
		return 0
	}
	wait, err := h.pass(ctx)
	if err != nil && ctx.Err() == nil {
		h.Log.Warn("The fleet's decision is not all stored yet", "error", err)
		wait = min(wait, policyRetry)
	}
	return wait
}

// pass returns how soon the next one is due if nothing changes.
func (h *hub) pass(ctx context.Context) (wait time.Duration, err error) {
	began := time.Now()
	h.rested = began.Add(leastRest)
	state, err := h.state(ctx)
	if err != nil {
		return resync, err
	}
	if current, err := h.ledger.isIn(ctx, state); !current {
		return time.Second, err
	}
	h.since = cmp.Or(h.since, time.Now())
	state.Since = h.since
	if wait, err = h.barUnvouched(ctx, state.Clusters); err != nil {
		return wait, err
	}
	now := time.Now()
	decision := fleet.Decide(state, now)
	decisionDuration.Observe(time.Since(now).Seconds())
	// A large fleet that keeps changing takes no more than a third of one core.
	h.rested = time.Now().Add(min(max(leastRest, 2*time.Since(began)), time.Second))

	defer h.herald.publish(ctx)
	h.herald.catchUp(state.Fleets)
	refused, stands, refusal := h.storeFleets(ctx, state.Fleets, decision)
	if !stands {
		return time.Second, refusal
	}
	whole, err := h.storeStandings(ctx, state.Clusters, decision.Clusters, refused, now)
	if !whole {
		wait = min(wait, time.Second)
	}
	if !decision.Again.IsZero() {
		wait = min(wait, time.Until(decision.Again))
	}
	return wait, errors.Join(refusal, err)
}

// state shares all but the objects' top level with the cache. A list that fails must not be taken for an empty one: with
// no releases, every plan would be aborted.
func (h *hub) state(ctx context.Context) (fleet.State, error) {
	var fleets v1alpha1.FleetList
	var releases v1alpha1.PlatformReleaseList
	var clusters v1alpha1.FleetClusterList
	for _, list := range []client.ObjectList{&fleets, &releases, &clusters} {
		if err := h.cache.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
			return fleet.State{}, err
		}
	}
	state := fleet.State{
		Fleets: fleets.Items, Releases: releases.Items, Clusters: make([]*v1alpha1.FleetCluster, len(clusters.Items)),
	}
	for i := range clusters.Items {
		state.Clusters[i] = &clusters.Items[i]
	}
	slices.SortFunc(state.Fleets, func(a, b v1alpha1.Fleet) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(state.Clusters, func(a, b *v1alpha1.FleetCluster) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return state, nil
}

// barUnvouched has the hub's own cluster count as unreachable while it is refused, whatever its status says. So it gets
// no go-ahead, and takes no other's turn.
func (h *hub) barUnvouched(ctx context.Context, clusters []*v1alpha1.FleetCluster) (wait time.Duration, err error) {
	wait = resync
	for _, cluster := range clusters {
		if cluster.Spec.Mode != v1alpha1.Local || cluster.Spec.Wave == "" {
			continue
		}
		err := h.vouch(ctx, cluster, cluster.Spec.ServiceAccountName)
		refused, isRefused := errors.AsType[*refusal](err)
		if !isRefused && err != nil {
			return wait, err
		}
		if refused == errNoPolicy {
			wait = policyRetry
		}
		if isRefused {
			cluster.Status.Conditions = slices.Clone(cluster.Status.Conditions)
			meta.SetStatusCondition(&cluster.Status.Conditions, metav1.Condition{
				Type: v1alpha1.Authenticated, Status: metav1.ConditionFalse, Reason: refused.reason, Message: refused.message,
				LastTransitionTime: cluster.CreationTimestamp,
			})
		}
	}
	return wait, nil
}
