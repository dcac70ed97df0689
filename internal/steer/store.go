package steer

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/ownapi"
)

// Store makes the change on a hub, with a client that has no cache. An approval is given at now, in the name that the
// hub knows the user by. It returns ErrOutdated where the plan to approve is no longer the cluster's.
func (c Change) Store(ctx context.Context, hub client.Client, now time.Time) error {
	s := signature{at: metav1.NewTime(now).Rfc3339Copy()}
	if len(c.approves) > 0 {
		var review authenticationv1.SelfSubjectReview
		if err := hub.Create(ctx, &review); err != nil {
			return fmt.Errorf("asking the hub who you are: %w", err)
		}
		s.by = review.Status.UserInfo.Username
	}
	for _, approval := range c.approves {
		if err := stillPlanned(ctx, hub, approval); err != nil {
			return err
		}
	}
	for i, e := range c.edits {
		err := e.store(ctx, hub, s)
		if err == nil {
			continue
		}
		err = fmt.Errorf("changing the %s %s: %w", reflect.TypeOf(e.object).Elem().Name(), e.object.GetName(), err)
		if i > 0 {
			return errors.Join(err, fmt.Errorf("%d of %d objects were changed before it; the same command does the rest", i, len(c.edits)))
		}
		return err
	}
	return nil
}

// stillPlanned is for the user's sake. An approval names its plan, so one that is stored too late allows nothing.
func stillPlanned(ctx context.Context, hub client.Reader, approval v1alpha1.Approval) error {
	if approval.Type != v1alpha1.ClusterApproval {
		return nil
	}
	namespace, name, _ := strings.Cut(approval.Cluster, "/")
	var cluster v1alpha1.FleetCluster
	if err := hub.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &cluster); err != nil {
		return fmt.Errorf("reading the FleetCluster %s: %w", name, err)
	}
	digest := ""
	if reported := cluster.Status; reported.Attempt.Underway() {
		digest = reported.Attempt.Digest
	} else if reported.Assessment != nil {
		digest = reported.Assessment.Digest
	}
	if digest != approval.Digest {
		return fmt.Errorf("%s has another plan: %w", name, ErrOutdated)
	}
	return nil
}

func (e edit) store(ctx context.Context, hub client.Client, s signature) error {
	// During a rollout the statuses are written often.
	backoff := retry.DefaultRetry
	backoff.Steps, backoff.Jitter = 30, 4
	return retry.RetryOnConflict(backoff, func() error {
		fresh := e.blank()
		if err := hub.Get(ctx, client.ObjectKeyFromObject(e.object), fresh); err != nil {
			return err
		}
		if fresh.GetUID() != e.object.GetUID() {
			return ErrOutdated
		}
		before := fresh.DeepCopyObject().(client.Object)
		if err := e.apply(fresh, s); err != nil || equality.Semantic.DeepEqual(before, fresh) {
			return err
		}
		return ownapi.Edit(ctx, hub, before, fresh)
	})
}
