package gather

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/status"
)

// LeaderLease is the Lease that the hub's controller leads by.
var LeaderLease = client.ObjectKey{Namespace: ownapi.Namespace, Name: "stile-controller"}

// ErrNoHub says that a cluster lacks the CRDs of a hub.
var ErrNoHub = errors.New("this cluster is no hub: install stile's chart there, or name the hub with --kube-context")

// Hub reads a hub's fleets, releases and clusters, and its controller's Lease.
func Hub(ctx context.Context, reader client.Reader) (facts status.HubFacts, err error) {
	if facts.State, err = FleetState(ctx, reader); err == nil {
		facts.Lease = Lease(ctx, reader)
	}
	return facts, err
}

// Lease returns the controller's, as status.HubFacts takes it.
func Lease(ctx context.Context, reader client.Reader) *coordinationv1.Lease {
	lease := &coordinationv1.Lease{}
	if client.IgnoreNotFound(reader.Get(ctx, LeaderLease, lease)) != nil {
		return nil
	}
	return lease
}

// FleetState reads all that a hub decides on. The options are for each list.
func FleetState(ctx context.Context, reader client.Reader, options ...client.ListOption) (fleet.State, error) {
	var (
		fleets   v1alpha1.FleetList
		releases v1alpha1.PlatformReleaseList
		clusters v1alpha1.FleetClusterList
		group    errgroup.Group
	)
	for plural, list := range map[string]client.ObjectList{"Fleets": &fleets, "PlatformReleases": &releases, "FleetClusters": &clusters} {
		group.Go(func() error {
			switch err := reader.List(ctx, list, options...); {
			case meta.IsNoMatchError(err):
				return ErrNoHub
			case err != nil:
				return fmt.Errorf("listing the hub's %s: %w", plural, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return fleet.State{}, err
	}
	state := fleet.State{Fleets: fleets.Items, Releases: releases.Items}
	for i := range clusters.Items {
		state.Clusters = append(state.Clusters, &clusters.Items[i])
	}
	Order(&state)
	return state, nil
}

// Order sorts a state by name, since a cache lists in no order.
func Order(state *fleet.State) {
	slices.SortFunc(state.Fleets, func(a, b v1alpha1.Fleet) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(state.Releases, func(a, b v1alpha1.PlatformRelease) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(state.Clusters, func(a, b *v1alpha1.FleetCluster) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
}
