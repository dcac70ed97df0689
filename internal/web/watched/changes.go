package watched

import (
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/machine"
	"stile.dev/stile/internal/run"
	"stile.dev/stile/internal/status"
	"stile.dev/stile/internal/steer"
)

// Steer implements web.Source.
func (c *Cluster) Steer(ctx context.Context, describe func(*status.Hub) (steer.Change, error)) error {
	change, err := describe(status.NewHub(c.Snapshot().HubFacts, time.Now()))
	if err != nil {
		return err
	}
	return change.Store(ctx, c.api, time.Now())
}

// Allow implements web.Source.
func (c *Cluster) Allow(
	ctx context.Context, plan client.ObjectKey, consent machine.Consent, vouch func(*v1alpha1.UpdatePlan) error,
) error {
	if _, err := c.audit.Write(nil); err != nil {
		return fmt.Errorf("the audit log cannot be written: %w", err)
	}
	runner := run.Runner{Own: c.api, Holder: "stile dashboard", Audit: c.audit, Vouch: vouch}
	_, _, err := runner.Allow(ctx, plan, consent)
	return err
}
