package run

import (
	"context"
	"fmt"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/machine"
	"stile.dev/stile/internal/ownapi"
)

// Allow stores a consent in a plan, in the name that the cluster knows the user by. It needs no Lease.
func (r *Runner) Allow(
	ctx context.Context, key client.ObjectKey, consent machine.Consent,
) (plan *v1alpha1.UpdatePlan, events []machine.Event, err error) {
	var review authenticationv1.SelfSubjectReview
	if err := r.Own.Create(ctx, &review); ignoreAbsent(err) != nil {
		return nil, nil, fmt.Errorf("asking the cluster who you are: %w", err)
	}
	consent.User = review.Status.UserInfo.Username
	// A run that is under way writes the status often.
	backoff := retry.DefaultRetry
	backoff.Steps = 30
	err = retry.RetryOnConflict(backoff, func() (err error) {
		plan = &v1alpha1.UpdatePlan{}
		if err = r.Own.Get(ctx, key, plan); err != nil {
			return err
		}
		if r.Vouch != nil {
			if err = r.Vouch(plan); err != nil {
				return err
			}
		}
		before := plan.DeepCopy()
		if events, err = consent.Give(plan); err != nil || len(events) == 0 {
			return err
		}
		return ownapi.Edit(ctx, r.Own, before, plan)
	})
	if err != nil {
		return nil, nil, err
	}
	r.audit(plan, events...)
	return plan, events, nil
}
