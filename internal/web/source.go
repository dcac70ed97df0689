package web

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/machine"
	"stile.dev/stile/internal/status"
	"stile.dev/stile/internal/steer"
)

// A Source is a cluster, or the imitation of one. Reading it makes no request.
type Source interface {
	// Revision differs whenever a snapshot would, in more than its time.
	Revision() uint64
	Snapshot() Snapshot
	// Steer stores the change that a function makes of the hub as it is now.
	Steer(ctx context.Context, describe func(*status.Hub) (steer.Change, error)) error
	// Allow stores a consent in a plan, unless vouch refuses the very version that would be edited.
	Allow(ctx context.Context, plan client.ObjectKey, consent machine.Consent, vouch func(*v1alpha1.UpdatePlan) error) error
}

// A Snapshot is all that a dashboard shows. Nothing edits what it holds.
type Snapshot struct {
	status.HubFacts
	Plans []*v1alpha1.UpdatePlan
	// Vacant says that no run holds the cluster.
	Vacant bool
	// Now is the last time at which it was known to be true. It is zero where nothing has been read yet.
	Now time.Time
	// Lost says why the cluster is not heard from, and Skipped what may not be read of it. They are sentences.
	Lost    string
	Skipped []string
}
