package run

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/machine"
)

// readLimit bounds a pass that only looks.
const readLimit = 5 * time.Minute

// A pass is one call of an action, beside the loop. It is the action's journal.
type pass struct {
	store   *store
	ctx     context.Context // Journal.Event passes none
	state   v1alpha1.StepStatus
	message atomic.Value
	cancel  context.CancelFunc
	ended   chan result
}

type result struct {
	machine.Seen
	again time.Duration
	// needsPerson says that the pass waits for someone's merge or apply.
	needsPerson bool
}

func (d *drive) begin(ctx context.Context, task machine.Task) *pass {
	plan := d.current()
	d.seenOf = plan.Generation
	p := &pass{store: d.store, state: plan.Status.Of(task.Step), ended: make(chan result, 1)}
	p.ctx, p.cancel = context.WithCancel(ctx)
	job := &act.Job{Site: d.Site, Plan: plan.DeepCopy(), Checkpoint: *p.state.Checkpoint.DeepCopy(), Journal: p}
	if i := plan.Spec.StepIndex(task.Step); i >= 0 {
		job.Step = job.Plan.Spec.Steps[i]
	}
	job.Component, _ = job.Plan.Spec.Component(job.Step.Component)
	if task.Kind == machine.Resume {
		job.Component, _ = job.Plan.Spec.Component(plan.Status.Suspended)
	}
	go func() {
		defer p.cancel()
		p.ended <- d.perform(p.ctx, task, job)
	}()
	return p
}

func (d *drive) perform(ctx context.Context, task machine.Task, job *act.Job) (r result) {
	r.Task = task
	// A plan that is malformed in some way not foreseen must not take a controller down.
	defer func() {
		if cause := recover(); cause != nil {
			r.Failed, r.Message = true, fmt.Sprint("stile has a fault: ", cause)
		}
	}()
	var outcome act.Outcome
	var err error
	// Only a step that has yet to start is held up for want of a watch.
	unwatched := d.conduct.start(ctx, d.Runner, job.Plan)
	if task.Kind == machine.CheckGates {
		r.Gate, outcome = d.checkGates(ctx, job, unwatched)
	} else {
		outcome, err = d.dispatch(ctx, task, job)
	}
	r.Done, r.Waiting, r.Message, r.again = outcome.Done, outcome.Waiting, outcome.Message, outcome.Again
	if err != nil {
		r.Done, r.Failed, r.Setback, r.Message = false, act.IsFailure(err), !act.IsFailure(err), err.Error()
		// An action that cannot get anywhere must not keep a plan with no deadline for ever.
		r.Waiting = job.Step.Duration.Deadline == nil
	}
	r.needsPerson = r.Waiting && (task.Kind == machine.Act || task.Kind == machine.Suspend) &&
		job.Step.Duration.Deadline == nil && job.Step.Action.UpdateNodes == nil
	r.Violations = d.violations(ctx, task.Kind)
	return r
}

func (p *pass) Save(ctx context.Context, checkpoint v1alpha1.Checkpoint) error {
	return p.store.saveCheckpoint(ctx, p.state, checkpoint)
}

func (p *pass) Say(message string) { p.message.Store(message) }

func (p *pass) said() string {
	message, _ := p.message.Load().(string)
	return message
}

func (p *pass) Event(reason, message string) {
	p.store.publish(p.ctx, p.store.current(), machine.Event{Reason: reason, Step: p.state.ID, Message: message})
}
