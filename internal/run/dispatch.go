package run

import (
	"context"
	"fmt"
	"strings"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/act/argocd"
	"stile.dev/stile/internal/act/fix"
	"stile.dev/stile/internal/act/flux"
	"stile.dev/stile/internal/act/helm"
	"stile.dev/stile/internal/act/helmfile"
	"stile.dev/stile/internal/act/observed"
	"stile.dev/stile/internal/act/pin"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/machine"
	"stile.dev/stile/internal/ready"
)

var deployers = map[component.Deployer]act.Deployer{
	component.Helm:       helm.Deployer{},
	component.Helmfile:   helmfile.Deployer{},
	component.Flux:       flux.Deployer{},
	component.ArgoCD:     argocd.Deployer{},
	component.ArgoCDHelm: argocd.Deployer{},
	component.Terraform:  observed.Deployer{},
	component.Fleet:      observed.Deployer{},
	component.K3s:        observed.Deployer{},
}

func (r *Runner) deployerOf(job *act.Job) (act.Deployer, error) {
	name := component.Deployer(job.Component.Deployer)
	for _, known := range []map[component.Deployer]act.Deployer{r.Deployers, deployers} {
		if deployer := known[name]; deployer != nil {
			return deployer, nil
		}
	}
	if job.Component.ID == "" {
		return nil, act.Fail("the step %s names no component of the plan", job.Step.ID)
	}
	return nil, act.Fail("stile cannot act through %s, which installs %s", name, job.Component.ID)
}

// dispatch makes one pass of a task.
func (d *drive) dispatch(ctx context.Context, task machine.Task, job *act.Job) (act.Outcome, error) {
	action, deployedBy := job.Step.Action, component.Deployer(job.Component.Deployer)
	givesUp := task.Kind == machine.CleanUp && (action.Upgrade != nil || action.RollBack != nil)
	switch {
	case givesUp && deployedBy == component.Helm:
		return act.Done(""), helm.GiveUp(ctx, job)
	case givesUp && deployedBy == component.Helmfile:
		return helmfile.GiveUp(ctx, job)
	case task.Kind == machine.Conclude, task.Kind == machine.CleanUp && action.UpdateNodes == nil:
		return act.Done(""), nil
	case task.Kind == machine.CleanUp:
		return d.nodes.of(job.Step.ID).CleanUp(ctx, job)
	case task.Kind == machine.FixBack:
		if outcome, err := d.canRollBack(ctx, job, *job.Checkpoint.Release); err != nil || !outcome.Done {
			return outcome, err
		}
		job.Part = fmt.Sprint("back-", task.Fix+1)
		return runFix(ctx, job, action.Upgrade.WayBack.Fixes[task.Fix])
	case task.Kind != machine.Act:
	case action.UpdateNodes != nil:
		return d.nodes.of(job.Step.ID).Update(ctx, job, *action.UpdateNodes)
	case action.EditPin != nil:
		return pin.Edit(ctx, job, *action.EditPin)
	case action.Fix != v1alpha1.Fix{}:
		return runFix(ctx, job, action.Fix)
	}
	deployer, err := d.deployerOf(job)
	if err != nil && task.Kind == machine.Resume {
		return act.Done(""), nil // it cannot have been suspended either
	} else if err != nil {
		return act.Outcome{}, err
	}
	return deploy(ctx, task.Kind, job, deployer)
}

// canRollBack is done unless a job's deployer knows of something that would stop a rollback.
func (r *Runner) canRollBack(ctx context.Context, job *act.Job, to v1alpha1.ReleaseCheckpoint) (act.Outcome, error) {
	deployer, err := r.deployerOf(job)
	if scout, is := deployer.(act.Scout); is {
		return scout.CanRollBack(ctx, job, to)
	}
	return act.Done(""), err
}

func runFix(ctx context.Context, job *act.Job, f v1alpha1.Fix) (act.Outcome, error) {
	if f.RewriteManifest != nil {
		return helm.RewriteManifest(ctx, job, *f.RewriteManifest)
	}
	return fix.Run(ctx, job, f)
}

func deploy(ctx context.Context, kind machine.Kind, job *act.Job, deployer act.Deployer) (act.Outcome, error) {
	reconciler, reconciles := deployer.(act.Reconciler)
	switch action := job.Step.Action; {
	case (kind == machine.Suspend || kind == machine.Resume) && !reconciles:
		return act.Done(""), nil
	case kind == machine.Suspend:
		return reconciler.Suspend(ctx, job)
	case kind == machine.Resume:
		return reconciler.Resume(ctx, job)
	case kind == machine.Verify && action.Upgrade != nil:
		return verify(ctx, job, deployer, action.Upgrade.Chart.Version, action.Upgrade.HealthCheck)
	case kind == machine.Verify && action.RollBack != nil:
		return verify(ctx, job, deployer, action.RollBack.To.Version, "")
	case kind == machine.VerifyRollback:
		return verify(ctx, job, deployer, job.Checkpoint.Release.Version, "")
	case kind == machine.RollBack:
		return deployer.RollBack(ctx, job, *job.Checkpoint.Release)
	case action.Upgrade != nil:
		return deployer.Upgrade(ctx, job, *action.Upgrade)
	case action.RollBack != nil:
		return deployer.RollBack(ctx, job, action.RollBack.To)
	case action.Uninstall != nil:
		return deployer.Uninstall(ctx, job)
	}
	return act.Outcome{}, act.Fail("the step's action is not one that this version of stile knows")
}

// verify is done while the component is at a version, and healthy there.
func verify(ctx context.Context, job *act.Job, deployer act.Deployer, version, check string) (act.Outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	installed, err := deployer.Installed(ctx, job)
	switch {
	case err != nil:
		return act.Outcome{}, err
	case installed == nil && version == "":
		return act.Done(""), nil
	case installed == nil:
		return act.Waiting("%s is no longer installed", job.Component.ID), nil
	case installed.Unsettled != "":
		return act.Waiting("%s", installed.Unsettled), nil
	case differ(installed.Version, version):
		return act.Waiting("%s is at %s, not at %s", job.Component.ID, installed.Version, version), nil
	}
	options := ready.Options{HealthCheck: check, Rolled: true}
	if started := job.Plan.Status.Of(job.Step.ID).StartedAt; started != nil {
		options.Since = started.Time
	}
	problems, err := ready.Check(ctx, job.Site, installed.Objects, options)
	if err != nil || len(problems) > 0 {
		return act.Waiting("%s", firstOf(problems)), err
	}
	return act.Done(""), nil
}

// differ reports whether two versions are known to be different. A branch or a commit tells nothing.
func differ(a, b string) bool {
	one, other := component.ParseVersion(a), component.ParseVersion(b)
	return one != nil && other != nil && !one.Equal(other)
}

func firstOf(problems []string) string {
	clauses := make([]string, len(problems))
	for i, problem := range problems {
		clauses[i] = strings.TrimSuffix(problem, ".")
	}
	return component.AtMost(clauses, 3, "; ")
}
