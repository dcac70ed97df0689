package run

import (
	"cmp"
	"context"
	"errors"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/machine"
)

const (
	// tick is how often the plan is decided on while a pass runs or the run waits.
	tick = time.Second
	// partingLimit is how long a run that is stopped tries to resume a reconciler.
	partingLimit = 30 * time.Second
)

// A drive is one call of Run.
type drive struct {
	*store
	conduct watch
	nodes   nodeStep
	again   time.Time

	seen machine.Seen
	// seenOf is the generation of the plan that the last pass was begun on.
	seenOf int64
	pass   *pass
	// taskSince is when the task was first given, idleSince since when it has only waited, and due its next pass.
	taskSince, idleSince, due time.Time
}

// loop decides and acts under the Lease, which held stands for, until there is nothing to do or the caller stops it.
func (d *drive) loop(held, caller context.Context) error {
	ctx, cancel := context.WithCancel(held)
	defer cancel()
	defer context.AfterFunc(caller, func() {
		d.awaitWhole(ctx)
		cancel()
	})()
	defer d.nodes.close()
	d.seen = machine.Seen{TakenUp: time.Now()}
	err := d.turns(ctx)
	d.endPass()
	switch {
	case held.Err() != nil:
		return err
	case errors.Is(err, errDeleted):
		d.abandon(held)
		return err
	case d.current().Status.Suspended != "" && (err == nil || !d.HasStandby):
		d.leave(held)
	}
	return cmp.Or(err, d.storeViolations(held))
}

// awaitWhole keeps a run that is told to stop going for a while, where it has deleted something that is yet to be made
// again. A reconciler would otherwise put the old object back.
func (d *drive) awaitWhole(ctx context.Context) {
	if d.HasStandby || !machine.HalfDone(d.current()) {
		return
	}
	d.say("Going on until what was deleted is made again. Interrupt once more to stop at once")
	for began := time.Now(); time.Since(began) < 2*partingLimit && machine.HalfDone(d.current()); {
		if sleep(ctx, quickestPass) != nil {
			return
		}
	}
}

// storeViolations keeps what was seen since the last gate, for the run that comes to the next.
func (d *drive) storeViolations(held context.Context) error {
	ctx, cancel := context.WithTimeout(held, 5*time.Second)
	defer cancel()
	violations := d.violations(ctx, machine.Rest)
	if len(violations) == 0 {
		return nil
	}
	_, err := d.decide(ctx, machine.Seen{Violations: violations, TakenUp: d.seen.TakenUp, Leaving: true}, 0)
	return err
}

func (d *drive) turns(ctx context.Context) error {
	for {
		var decision machine.Decision
		err := d.persist(ctx, func(ctx context.Context) (err error) {
			if err = d.followGroups(ctx); err == nil {
				decision, err = d.decide(ctx, d.seen, d.seenOf)
			}
			if err != nil && d.pass == nil && d.seen.Task.Kind != machine.Act {
				d.forget() // what was seen will be old by the time that the answer can be stored
			}
			return err
		})
		if err != nil {
			return err
		}
		d.conduct.update(d.current())
		if decision.Task != d.seen.Task || !decision.NotBefore.IsZero() {
			d.endPass()
			d.forget()
			d.taskSince, d.idleSince, d.due = time.Now(), time.Time{}, time.Time{}
		}
		if d.returnsAt(decision) {
			return nil
		}
		if d.pass == nil && !time.Now().Before(d.due) && !time.Now().Before(decision.NotBefore) {
			d.pass = d.begin(ctx, decision.Task)
		}
		if err := d.await(ctx, decision); err != nil {
			return err
		}
	}
}

// forget keeps the violations, which may not have been stored and cannot be seen again.
func (d *drive) forget() {
	d.seen = machine.Seen{TakenUp: d.seen.TakenUp, Leaving: d.seen.Leaving, Violations: d.seen.Violations}
}

// returnsAt reports whether the run is over for now.
func (d *drive) returnsAt(decision machine.Decision) bool {
	switch task := decision.Task; {
	case task.Kind == machine.Rest, task.Kind == machine.CheckGates && task.Step == d.Until:
		return true
	case time.Until(decision.NotBefore) > d.Patience:
		d.again = decision.NotBefore
		return true
	case !d.idleSince.IsZero() && d.pass == nil && time.Since(d.idleSince) >= d.Patience:
		d.again = time.Now().Add(slowestPass)
		return true
	}
	return false
}

// await waits for the pass to end, for the next to be due, or for a tick.
func (d *drive) await(ctx context.Context, decision machine.Decision) error {
	if d.pass == nil {
		if wait := time.Until(d.due); wait > 0 {
			return sleep(ctx, min(tick, wait))
		}
		return sleep(ctx, min(tick, time.Until(decision.NotBefore)))
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(tick):
		d.seen.Task, d.seen.Running, d.seen.Message = decision.Task, true, d.pass.said()
	case result := <-d.pass.ended:
		d.pass = nil
		if ctx.Err() != nil {
			return context.Cause(ctx) // a pass that was cut off has shown nothing
		}
		d.take(result)
	}
	return nil
}

const (
	quickestPass = 100 * time.Millisecond
	slowestPass  = 5 * time.Second
)

// take notes what a pass has shown, and when the next is due.
func (d *drive) take(result result) {
	before := d.seen
	d.seen = result.Seen
	d.seen.TakenUp, d.seen.Leaving, d.seen.DoneSince = before.TakenUp, before.Leaving, time.Now()
	if d.seen.Violations == nil {
		d.seen.Violations = before.Violations
	}
	if before.Done && before.Task == d.seen.Task {
		d.seen.DoneSince = before.DoneSince
	}
	// Pausing for a twentieth of the time so far costs a step no more than that.
	pause := min(max(time.Since(d.taskSince)/20, quickestPass), slowestPass)
	switch {
	case result.again > 0:
		pause = result.again
	case d.seen.Setback, d.seen.Gate != "":
		pause = max(pause, time.Second)
	case d.seen.Done:
		pause = min(time.Second, time.Until(d.seen.DoneSince.Add(d.current().Spec.Settle.Duration)))
	}
	d.due = time.Now().Add(pause)
	switch {
	case d.seen.Gate == "" && !result.needsPerson:
		d.idleSince = time.Time{}
	case d.idleSince.IsZero():
		d.idleSince = time.Now()
	}
}

// endPass stops a pass that is no longer wanted. Nothing else is begun until it has returned.
func (d *drive) endPass() {
	if d.pass != nil {
		d.pass.cancel()
		<-d.pass.ended
		d.pass = nil
	}
}

// leave resumes the reconciler that a run which stops would leave suspended.
func (d *drive) leave(held context.Context) {
	ctx, cancel := context.WithTimeout(held, partingLimit)
	defer cancel()
	d.seen = machine.Seen{TakenUp: d.seen.TakenUp, Leaving: true}
	_ = d.turns(ctx) // the status tells how it went
	d.endPass()
	if suspended := d.current().Status.Suspended; suspended != "" {
		d.say(suspended + " is still suspended: stile apply or stile abort resumes it")
	}
}

// abandon undoes what a plan that no longer exists cannot remember.
func (d *drive) abandon(held context.Context) {
	ctx, cancel := context.WithTimeout(held, partingLimit)
	defer cancel()
	plan := d.current()
	var tasks []machine.Task
	if plan.Status.Suspended != "" {
		tasks = append(tasks, machine.Task{Kind: machine.Resume})
	}
	if plan.Status.Of(plan.Status.Step).Phase == v1alpha1.Acting {
		tasks = append(tasks, machine.Task{Kind: machine.CleanUp, Step: plan.Status.Step})
	}
	for _, task := range tasks {
		for !(<-d.begin(ctx, task).ended).Done {
			if sleep(ctx, tick) != nil {
				return
			}
		}
	}
}
