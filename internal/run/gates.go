package run

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/machine"
	"stile.dev/stile/internal/ready"
)

// checkGates returns the first gate that is closed. One that cannot be read is closed too.
func (r *Runner) checkGates(ctx context.Context, job *act.Job, unwatched error) (v1alpha1.Gate, act.Outcome) {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	place := job.Plan.Spec.StepIndex(job.Step.ID)
	readers := map[v1alpha1.Gate]func(context.Context, *act.Job, int) ([]string, error){
		v1alpha1.WorldGate: r.moved, v1alpha1.OperationsGate: operations, v1alpha1.ChecksGate: failedChecks,
		v1alpha1.HealthGate: r.unhealthy,
	}
	gates := machine.Gates(&job.Plan.Spec, place)
	if unwatched != nil && slices.Contains(gates, v1alpha1.ConductGate) {
		return v1alpha1.ConductGate, act.Waiting("The gate %s cannot be read: %v.", v1alpha1.ConductGate, unwatched)
	}
	gates = slices.DeleteFunc(gates, func(g v1alpha1.Gate) bool { return readers[g] == nil })
	closed := make([][]string, len(gates))
	var group errgroup.Group
	for i, gate := range gates {
		group.Go(func() (err error) {
			if closed[i], err = readers[gate](ctx, job, place); err != nil {
				closed[i] = []string{fmt.Sprintf("The gate %s cannot be read: %v", gate, err)}
			}
			return nil
		})
	}
	_ = group.Wait() // each has noted its own error
	for i, gate := range gates {
		if len(closed[i]) > 0 {
			return gate, act.Waiting("%s.", firstOf(closed[i]))
		}
	}
	return "", act.Done("")
}

// componentsAtOnce bounds the requests of a look at a large plan's health.
const componentsAtOnce = 8

// unhealthy looks at every component of the plan, which has those that they depend on too.
func (r *Runner) unhealthy(ctx context.Context, job *act.Job, place int) ([]string, error) {
	spec := &job.Plan.Spec
	problems := make([][]string, len(spec.Components))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(componentsAtOnce)
	for i, c := range spec.Components {
		options, changing := soFar(spec.Steps[:place], c.ID)
		of := &act.Job{Site: job.Site, Plan: job.Plan, Component: c}
		deployer, err := r.deployerOf(of)
		if changing || err != nil {
			continue
		}
		group.Go(func() error {
			installed, err := deployer.Installed(ctx, of)
			if err != nil || installed == nil {
				return err
			}
			gone, err := deletedEarly(ctx, job, spec.Steps[place:], c.ID)
			if err != nil {
				return err
			}
			options.Except = append(options.Except, gone...)
			found, err := ready.Check(ctx, job.Site, installed.Objects, options)
			if len(found) > 0 {
				problems[i] = []string{c.ID + " is not healthy: " + firstOf(found)}
			}
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(problems...), err
}

// deletedEarly returns the objects that steps to come would delete, and that someone has deleted already.
func deletedEarly(ctx context.Context, job *act.Job, coming []v1alpha1.Step, id string) (gone []component.Ref, err error) {
	for _, step := range coming {
		if doomed := step.Action.Deletes(); doomed != nil && step.Component == id {
			if live, err := job.Cluster.Get(ctx, act.Ref(*doomed)); err != nil {
				return nil, err
			} else if live == nil {
				gone = append(gone, act.Ref(*doomed))
			}
		}
	}
	return gone, nil
}

// soFar says what the completed steps mean for a component's health: which objects are gone on purpose, which check
// fits its version, and whether its deployer has a new pin that it may be rolling out.
func soFar(completed []v1alpha1.Step, id string) (options ready.Options, changing bool) {
	for _, step := range completed {
		switch action := step.Action; {
		case action.Delete != nil:
			options.Except = append(options.Except, act.Ref(action.Delete.Object))
		case step.Component != id:
		case action.EditPin != nil:
			changing = true
		case action.Upgrade != nil:
			options, changing = ready.Options{HealthCheck: action.Upgrade.HealthCheck}, false
		case action.RollBack != nil, action.Uninstall != nil:
			options, changing = ready.Options{}, false
		}
	}
	return options, changing
}

func operations(ctx context.Context, job *act.Job, _ int) ([]string, error) {
	return Blocking(ctx, job.Client, job.Plan.Spec.BlockingOperations)
}

// failedChecks takes those of the joined steps too, since no gate but world stands before them.
func failedChecks(ctx context.Context, job *act.Job, place int) (failed []string, err error) {
	_, end := job.Plan.Spec.Run(place)
	for _, step := range job.Plan.Spec.Steps[place:end] {
		for _, check := range step.Checks {
			failing, err := where(ctx, job.Client, check, false)
			if err != nil {
				return nil, err
			}
			if failing.Count > 0 {
				failed = append(failed, fmt.Sprintf("A record's check fails for %s: %s", sampled(check.Kind, failing), check.Description))
			}
		}
	}
	return failed, nil
}

func sampled(kind string, objects component.Sample) string {
	if objects.Count == 1 {
		return kind + " " + objects.Names[0]
	}
	return fmt.Sprintf("%s %s and %d more", kind, objects.Names[0], objects.Count-1)
}
