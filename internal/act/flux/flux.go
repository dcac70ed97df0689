// Package flux upgrades a component through its HelmRelease, or the source that holds its version.
package flux

import (
	"cmp"
	"context"
	"strings"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/act/helm"
	"stile.dev/stile/internal/act/owner"
	"stile.dev/stile/internal/act/pin"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/flux"
)

// Deployer asks helm-controller for what it wants, and never writes a Helm release.
type Deployer struct{}

// Installed reads the release that helm-controller has stored.
func (Deployer) Installed(ctx context.Context, job *act.Job) (*act.Installed, error) {
	installed, err := helm.Deployer{}.Installed(ctx, job)
	if installed == nil || err != nil {
		return nil, err
	}
	installed.Version = flux.ChartVersion(installed.Version)
	release, err := owner.Get(ctx, job)
	if release != nil && installed.Unsettled == "" && !isSuspended(*release) &&
		statusOf(*release).condition("Ready").Status == "Unknown" {
		installed.Unsettled = "Flux is reconciling " + owner.Name(release.Ref)
	}
	return installed, err
}

// Upgrade sets the pin and the values, unless Git owns them, and waits for helm-controller.
func (Deployer) Upgrade(ctx context.Context, job *act.Job, upgrade v1alpha1.Upgrade) (act.Outcome, error) {
	return owner.Pass(func() (act.Outcome, error) {
		o, err := owner.Read(ctx, job)
		if o == nil || err != nil {
			return owner.Missing(job), err
		}
		if err := saveGood(ctx, job, o, upgrade); err != nil {
			return act.Outcome{}, err
		}
		m := move{job: job, Owner: o, purpose: owner.Upgrading, to: upgrade.Chart.Version}
		wanted, obstacle, err := m.prepare(ctx, upgrade)
		if err != nil || obstacle != "" {
			return act.Waiting("%s", obstacle), err
		}
		if arrived, err := m.hasArrived(ctx); err != nil || !arrived && !m.mayPin() {
			return act.Waiting("set %s to %s where it comes from: %s", o, m.to, m.whyNotPinned()), err
		}
		if keeper := owner.Keeper(o.Object); keeper != "" {
			if lacking, err := o.Lacks(ctx, job, upgrade); err != nil || len(lacking) > 0 {
				return act.Waiting("set %s of %s where it comes from: %s", strings.Join(lacking, ", "), o, keeper), err
			}
		}
		return m.pass(ctx, wanted)
	})
}

// prepare returns the HelmRelease with every change but the pin, or what a person has to see to first.
func (m move) prepare(ctx context.Context, upgrade v1alpha1.Upgrade) (_ component.Object, obstacle string, err error) {
	if isSuspendedByOthers(m.Object) {
		return m.Object, suspendedByOthers(m.Object).Message, nil
	}
	if hindrance := m.Hindrance(upgrade); hindrance != "" && !m.status().hasDeployed(m.to) {
		return m.Object, hindrance, nil
	}
	if m.mayPin() && !m.Pins(m.to) {
		err = cmp.Or(m.OtherChart(upgrade.Chart), m.sharesSource(ctx))
	}
	if err != nil || owner.Keeper(m.Object) != "" {
		return m.Object, "", err
	}
	wanted, err := withChanges(ctx, m.job, m.Owner, upgrade)
	return wanted, "", err
}

// saveGood goes by the plan's version, since Flux may have begun already if the pin came through Git.
func saveGood(ctx context.Context, job *act.Job, o *owner.Owner, upgrade v1alpha1.Upgrade) (err error) {
	if job.Checkpoint.Release != nil {
		return nil
	}
	good := o.Good(upgrade)
	good.Revision = statusOf(o.Object).lastGood(upgrade.From)
	if owner.Keeper(o.Object) == "" && owner.ChangesMore(upgrade) {
		if good.Secret, err = owner.SetAside(ctx, job, changeable(o.Object)); err != nil {
			return err
		}
	}
	return job.Save(ctx, func(c *v1alpha1.Checkpoint) { c.Release = &good })
}

// CanRollBack only reads.
func (Deployer) CanRollBack(ctx context.Context, job *act.Job, to v1alpha1.ReleaseCheckpoint) (act.Outcome, error) {
	o, err := owner.ReadForRollBack(ctx, job, to)
	if err == nil {
		_, err = owner.TakeBack(ctx, job, to)
	}
	if err != nil {
		return act.Outcome{}, err
	}
	if isSuspendedByOthers(o.Object) {
		return suspendedByOthers(o.Object), nil
	}
	m := move{job: job, Owner: o, to: to.Version}
	if arrived, err := m.hasArrived(ctx); err != nil || !arrived && !m.mayPin() {
		return o.AwaitPin(job, to), err
	}
	return act.Done(""), nil
}

// RollBack asks for the old version and values again, which helm-controller applies as one more upgrade.
func (Deployer) RollBack(ctx context.Context, job *act.Job, to v1alpha1.ReleaseCheckpoint) (act.Outcome, error) {
	return owner.Pass(func() (act.Outcome, error) {
		o, err := owner.ReadForRollBack(ctx, job, to)
		if err != nil {
			return act.Outcome{}, err
		}
		m := move{job: job, Owner: o, purpose: owner.RollingBack, to: to.Version}
		if !owner.HasAsked(job, m.purpose) {
			if err := spare(ctx, job, to); err != nil {
				return act.Outcome{}, err
			}
		}
		switch arrived, err := m.hasArrived(ctx); {
		case err != nil:
			return act.Outcome{}, err
		case !arrived && !m.mayPin():
			return pin.GoBack(ctx, job, o, to)
		}
		before, err := pin.TakeBack(ctx, job, to)
		if err != nil {
			return act.Outcome{}, err
		}
		return m.pass(ctx, withFields(o.Object, before))
	})
}

// Uninstall deletes the HelmRelease, unless Git owns it, and waits until the release is gone.
func (d Deployer) Uninstall(ctx context.Context, job *act.Job) (act.Outcome, error) {
	release, err := owner.Get(ctx, job)
	switch {
	case err != nil:
		return act.Outcome{}, err
	case release == nil:
		installed, err := helm.Deployer{}.Installed(ctx, job)
		if installed != nil {
			return act.Outcome{}, act.Fail("its HelmRelease is gone, and Flux has left the release %s", job.Component.Name)
		}
		return act.Done("Flux has uninstalled %s", job.Component.Name), err
	case component.Get(release.Body, "metadata", "deletionTimestamp") != nil:
		return act.Working("Flux is uninstalling %s", job.Component.Name), nil
	// Flux lets a suspended HelmRelease go without uninstalling it.
	case isSuspendedByOthers(*release):
		return suspendedByOthers(*release), nil
	case isSuspended(*release):
		_, err := d.Resume(ctx, job)
		return act.Working("resumed %s", owner.Name(release.Ref)), err
	}
	return owner.Remove(ctx, job, *release)
}

// spare keeps the way back from pruning the CRDs and claims that the upgrade has brought, and what it has adopted.
func spare(ctx context.Context, job *act.Job, to v1alpha1.ReleaseCheckpoint) error {
	refs, err := helm.AtRisk(ctx, job, int(to.Revision))
	if err != nil {
		return err
	}
	for _, ref := range refs {
		live, err := job.Cluster.Get(ctx, ref)
		if live != nil {
			err = owner.Spare(ctx, job, *live)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
