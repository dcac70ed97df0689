// Package observed is the deployer of what Terraform, Fleet or k3s installs. stile does not run them: it waits until
// they have done the work, and then verifies it.
package observed

import (
	"context"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/act/helm"
	"stile.dev/stile/internal/act/owner"
)

// Deployer only reads.
type Deployer struct{}

// Installed reads the stored release.
func (Deployer) Installed(ctx context.Context, job *act.Job) (*act.Installed, error) {
	return helm.Deployer{}.Installed(ctx, job)
}

// Upgrade waits until the stored release is at the target.
func (d Deployer) Upgrade(ctx context.Context, job *act.Job, upgrade v1alpha1.Upgrade) (act.Outcome, error) {
	installed, err := d.Installed(ctx, job)
	if err != nil {
		return act.Outcome{}, err
	}
	if job.Checkpoint.Release == nil {
		good := &v1alpha1.ReleaseCheckpoint{Version: upgrade.From}
		if installed != nil && owner.IsVersion(installed.Version, upgrade.From) {
			good.Revision = int32(installed.Revision)
		}
		if err := job.Save(ctx, func(c *v1alpha1.Checkpoint) { c.Release = good }); err != nil {
			return act.Outcome{}, err
		}
	}
	outcome := await(job, installed, upgrade.Chart.Version)
	// With the version as it was, only the values tell that the work is done.
	if outcome.Done && owner.IsVersion(upgrade.From, upgrade.Chart.Version) {
		unmet, err := owner.Unmet(ctx, job, installed.Values, upgrade.Values)
		if err != nil || len(unmet) > 0 {
			return act.Waiting("have %s apply the new values of %s", title(job), job.Component.Name), err
		}
	}
	return outcome, nil
}

// RollBack waits for the way back where a plan asks for that, and is no part of a failed upgrade.
func (d Deployer) RollBack(ctx context.Context, job *act.Job, to v1alpha1.ReleaseCheckpoint) (act.Outcome, error) {
	installed, err := d.Installed(ctx, job)
	if err != nil {
		return act.Outcome{}, err
	}
	if to.Version == "" {
		return act.Outcome{}, act.Fail("stile does not run %s: have it remove %s", title(job), job.Component.Name)
	}
	outcome := await(job, installed, to.Version)
	if !outcome.Done && job.Step.Action.RollBack == nil {
		return act.Outcome{}, noWayBack(job, to)
	}
	return outcome, nil
}

func noWayBack(job *act.Job, to v1alpha1.ReleaseCheckpoint) error {
	return act.Fail("stile does not run %s: set the version of %s back to %s, and apply that",
		title(job), job.Component.Name, to.Version)
}

// Suspend suspends nothing. It ends the way back of a failed upgrade before a fix has deleted anything for it.
func (Deployer) Suspend(_ context.Context, job *act.Job) (act.Outcome, error) {
	if back := owner.Retreat(job); back != nil {
		return act.Outcome{}, noWayBack(job, *back)
	}
	return act.Done(""), nil
}

// Resume has nothing to undo.
func (Deployer) Resume(context.Context, *act.Job) (act.Outcome, error) { return act.Done(""), nil }

// Uninstall waits until the stored release is gone.
func (d Deployer) Uninstall(ctx context.Context, job *act.Job) (act.Outcome, error) {
	installed, err := d.Installed(ctx, job)
	if err != nil || installed != nil {
		return act.Waiting("have %s remove %s", title(job), job.Component.Name), err
	}
	return act.Done("%s has removed %s", title(job), job.Component.Name), nil
}

func await(job *act.Job, installed *act.Installed, version string) act.Outcome {
	name := job.Component.Name
	switch {
	case installed != nil && installed.Unsettled != "":
		return act.Waiting("have %s bring %s to %s: %s", title(job), name, version, installed.Unsettled)
	case installed == nil || !owner.IsVersion(installed.Version, version):
		return act.Waiting("have %s bring %s to %s", title(job), name, version)
	}
	return act.Done("%s has brought %s to %s", title(job), name, version)
}

func title(job *act.Job) string { return act.Plain(job.Component).Behaviour().Title }
