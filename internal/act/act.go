// Package act is what the actions of a plan have in common: the cluster as they reach it, the job that they are given
// and the outcome that they return. The folders in it hold the actions.
//
// An action makes one bounded pass, and is called again until it is done. It may be killed at any moment and called by
// another process, so it saves what it needs before it acts, and doing it twice does no more than doing it once. An
// error is a setback after which it is tried again, unless Fail made it.
package act

import (
	"context"
	"errors"
	"fmt"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

// A Job is one step, as an action sees it.
type Job struct {
	*Site
	// Plan is a copy that the job may keep.
	Plan *v1alpha1.UpdatePlan
	Step v1alpha1.Step
	// Component is the step's, and empty for one that has none.
	Component v1alpha1.Component
	// Checkpoint is as it was last saved.
	Checkpoint v1alpha1.Checkpoint
	// Part tells apart the fixes of a step's way back, as in "back-1". It is empty for the step's own action.
	Part string
	// Journal is nil in a job that only reads.
	Journal Journal
}

// A Journal takes what an action has to store and to tell.
type Journal interface {
	// Save stores a checkpoint in the plan. After an error the action must not go on.
	Save(context.Context, v1alpha1.Checkpoint) error
	// Say tells what a long pass is doing.
	Say(message string)
	// Event adds to the plan's events and the audit log.
	Event(reason, message string)
}

// Save edits the checkpoint, and stores it.
func (j *Job) Save(ctx context.Context, edit func(*v1alpha1.Checkpoint)) error {
	next := *j.Checkpoint.DeepCopy()
	edit(&next)
	if err := j.Journal.Save(ctx, next); err != nil {
		return err
	}
	j.Checkpoint = next
	return nil
}

// Reach saves how far an upgrade has got, or is about to.
func (j *Job) Reach(ctx context.Context, stage v1alpha1.Stage) error {
	if j.Checkpoint.Reached == stage {
		return nil
	}
	return j.Save(ctx, func(c *v1alpha1.Checkpoint) { c.Reached = stage })
}

// An Outcome is what came of one pass.
type Outcome struct {
	Done bool
	// Message says what was done, or what is waited for: which pod, which budget. It holds no secret.
	Message string
	// Waiting says that nothing is under way or half done, so that the plan can be aborted here.
	Waiting bool
	// Again is how soon the next pass is worth making. Zero leaves it to the run, which backs off up to a few seconds.
	Again time.Duration
}

// Done is the outcome of an action that has finished.
func Done(format string, arguments ...any) Outcome {
	return Outcome{Done: true, Message: fmt.Sprintf(format, arguments...)}
}

// Working is the outcome of an action that has something under way.
func Working(format string, arguments ...any) Outcome {
	return Outcome{Message: fmt.Sprintf(format, arguments...)}
}

// Waiting is the outcome of an action that only waits.
func Waiting(format string, arguments ...any) Outcome {
	return Outcome{Waiting: true, Message: fmt.Sprintf(format, arguments...)}
}

type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// Fail returns an error after which trying again is of no use, so that the step is given up at once.
func Fail(format string, arguments ...any) error { return failure{fmt.Errorf(format, arguments...)} }

// IsFailure reports whether Fail made an error.
func IsFailure(err error) bool {
	_, is := errors.AsType[failure](err)
	return is
}

// A Deployer goes through whatever owns a component.
type Deployer interface {
	// Installed returns nil for a component that is not there. It only reads, and the job may have no step.
	Installed(context.Context, *Job) (*Installed, error)
	// Upgrade first saves the last good state as Checkpoint.Release. It is done when the deployer has applied the
	// target: the health of what was applied is verified after it.
	Upgrade(context.Context, *Job, v1alpha1.Upgrade) (Outcome, error)
	// RollBack goes back to a checkpoint, from wherever an upgrade has got to. It deletes no CRD and no data.
	RollBack(context.Context, *Job, v1alpha1.ReleaseCheckpoint) (Outcome, error)
	Uninstall(context.Context, *Job) (Outcome, error)
}

// A Reconciler is a Deployer that undoes what is done behind its back, unless it is suspended.
type Reconciler interface {
	// Suspend is done once nothing more will be applied.
	Suspend(context.Context, *Job) (Outcome, error)
	// Resume undoes Suspend. It does nothing where that was never called, or someone else suspended the component.
	Resume(context.Context, *Job) (Outcome, error)
}

// A Scout is a Deployer that can tell beforehand what would stop a rollback, so that no fix deletes anything in vain.
type Scout interface {
	// CanRollBack is done where RollBack would go ahead, and otherwise waits or fails as that would. It changes none of
	// the component's objects.
	CanRollBack(context.Context, *Job, v1alpha1.ReleaseCheckpoint) (Outcome, error)
}

// Installed is a component as its deployer last applied it.
type Installed struct {
	// Version is the chart's, and Revision is Helm's newest deployed one, or 0 with no Helm release.
	Version  string
	Revision int
	// Unsettled says why the deployer is not at rest, such as a pending revision or a sync under way.
	Unsettled string
	// Objects are its members, without hooks. Where the deployer keeps no manifest they have no Body.
	Objects []component.Object
	// Values are the user's.
	Values component.Values
}
