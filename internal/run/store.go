package run

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/machine"
	"stile.dev/stile/internal/ownapi"
)

// requestLimit keeps a connection that has silently died from holding a run up.
const requestLimit = 30 * time.Second

var errDeleted = act.Fail("the plan was deleted while it ran")

// A store is the plan in the cluster. Each write is of the version that was decided on, so that an edit which comes
// between the two, such as a commence that is taken back, wins.
type store struct {
	*Runner
	key client.ObjectKey
	// mutex guards the rest, which a pass and the loop share. A plan is replaced, never edited.
	mutex  sync.Mutex
	plan   *v1alpha1.UpdatePlan
	readAt time.Time
}

func (s *store) current() *v1alpha1.UpdatePlan {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.plan
}

func (s *store) read(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	fresh := &v1alpha1.UpdatePlan{}
	switch err := s.Own.Get(ctx, s.key, fresh); {
	case s.plan != nil && (ownapi.IsMissing(err) || err == nil && fresh.UID != s.plan.UID):
		return errDeleted
	case err != nil:
		return err
	}
	if known := cmp.Or(s.plan, s.Agreed); s.Agreed != nil &&
		(known.UID != fresh.UID || known.Generation != fresh.Generation && !sameWork(known, fresh)) {
		return act.Fail("the plan %[1]s was edited while it ran: read it, and run stile apply %[1]s", fresh.Name)
	}
	if s.Vouch != nil {
		if err := s.Vouch(fresh); err != nil {
			return act.Fail("%w", err)
		}
	}
	s.adopt(fresh)
	return nil
}

func (s *store) adopt(fresh *v1alpha1.UpdatePlan) {
	changed := s.plan == nil || s.plan.ResourceVersion != fresh.ResourceVersion
	s.plan, s.readAt = fresh, time.Now()
	if changed && s.Show != nil {
		s.Show(fresh.DeepCopy())
	}
}

// update stores the status that a function makes of the plan, and asks it again after a conflict.
func (s *store) update(ctx context.Context, next func(*v1alpha1.UpdatePlan) (v1alpha1.UpdatePlanStatus, error)) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for stale := time.Since(s.readAt) > time.Second; ; stale = true {
		if stale {
			if err := s.read(ctx); err != nil {
				return err
			}
		}
		status, err := next(s.plan)
		if err != nil || equality.Semantic.DeepEqual(status, s.plan.Status) {
			return err
		}
		written := s.plan.DeepCopy()
		written.Status = status
		limited, cancel := context.WithTimeout(ctx, requestLimit)
		err = s.Own.Status().Update(limited, written)
		cancel()
		if err == nil {
			s.adopt(written)
			return nil
		}
		// The write may have been made all the same.
		if s.readAt = (time.Time{}); !apierrors.IsConflict(err) && !ownapi.IsMissing(err) {
			return err
		}
	}
}

// decide stores the next decision, and publishes its events. What was seen was seen of one generation of the plan.
func (s *store) decide(ctx context.Context, seen machine.Seen, seenOf int64) (decision machine.Decision, err error) {
	err = s.update(ctx, func(plan *v1alpha1.UpdatePlan) (v1alpha1.UpdatePlanStatus, error) {
		if plan.Generation != seenOf && seen.Task.Kind == machine.CheckGates {
			seen.Task = machine.Task{} // it may be another step by now
		}
		decision = machine.Next(plan, seen, time.Now())
		return decision.Status, nil
	})
	if err == nil {
		s.publish(ctx, s.current(), decision.Events...)
	}
	return decision, err
}

var errHasWork = errors.New("the plan has work to do")

// settleAlone deals with a plan that needs no Lease: one that has ended, or has not begun and cannot yet.
func (s *store) settleAlone(ctx context.Context) (settled bool, err error) {
	var decision machine.Decision
	err = s.update(ctx, func(plan *v1alpha1.UpdatePlan) (v1alpha1.UpdatePlanStatus, error) {
		decision = machine.Next(plan, machine.Seen{TakenUp: time.Now()}, time.Now())
		if !plan.Status.Status.Ended() && (decision.Task.Kind != machine.Rest || decision.Status.StartedAt != nil) {
			return plan.Status, errHasWork
		}
		return decision.Status, nil
	})
	if errors.Is(err, errHasWork) {
		return false, nil
	}
	if err == nil {
		s.publish(ctx, s.plan, decision.Events...)
	}
	return true, err
}

// saveCheckpoint refuses once the step has left the phase that its task was given in.
func (s *store) saveCheckpoint(ctx context.Context, given v1alpha1.StepStatus, checkpoint v1alpha1.Checkpoint) error {
	return s.update(ctx, func(plan *v1alpha1.UpdatePlan) (v1alpha1.UpdatePlanStatus, error) {
		status := *plan.Status.DeepCopy()
		i := machine.Current(&status)
		if i == len(status.Steps) || status.Steps[i].ID != given.ID || status.Steps[i].Phase != given.Phase {
			return status, errors.New("the step has moved on")
		}
		status.Steps[i].Checkpoint = checkpoint
		return status, nil
	})
}
