// Package argocd upgrades a component through its Application.
package argocd

import (
	"context"
	"slices"
	"strings"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/act/helm"
	"stile.dev/stile/internal/act/owner"
	"stile.dev/stile/internal/act/pin"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/argocd"
	"stile.dev/stile/internal/inventory/gitops"
)

// Deployer edits the Application through the Kubernetes API, and needs no login to Argo CD.
type Deployer struct{}

// Installed reads the Application's status. Its objects are those of all its sources.
func (Deployer) Installed(ctx context.Context, job *act.Job) (*act.Installed, error) {
	o, err := owner.Read(ctx, job)
	if o == nil || err != nil {
		return nil, err
	}
	app := application{o.Object}
	installed := &act.Installed{Version: argocd.SyncedVersion(o.Object, o.Declared.Chart), Values: o.Declared.Values}
	if installed.Version == "" {
		if app.status("history") == nil && app.status("sync", "status") != "Synced" {
			return nil, nil
		}
		installed.Version = o.Declared.Version
	}
	// One that heals itself syncs single objects again and again, for as long as it has a leftover that is kept.
	if app.isOperating() && component.Get(o.Body, "operation", "sync", "resources") == nil {
		installed.Unsettled = "Argo CD is syncing " + o.String()
	}
	for _, r := range app.resources() {
		if !r.isLeftover {
			installed.Objects = append(installed.Objects, component.Object{Ref: r.Ref})
		}
	}
	return installed, nil
}

// Upgrade sets the revision and the values, unless Git owns them, and waits for the sync.
func (Deployer) Upgrade(ctx context.Context, job *act.Job, upgrade v1alpha1.Upgrade) (act.Outcome, error) {
	return owner.Pass(func() (act.Outcome, error) {
		o, err := owner.Read(ctx, job)
		if o == nil || err != nil {
			return owner.Missing(job), err
		}
		if err := saveGood(ctx, job, o, upgrade); err != nil {
			return act.Outcome{}, err
		}
		m := move{job: job, Owner: o, purpose: owner.Upgrading, from: upgrade.From, to: upgrade.Chart.Version}
		if why := m.whyNotPinned(); why != "" && !o.Pins(m.to) {
			return act.Waiting("set %s to %s where it comes from: %s", o, m.to, why), nil
		}
		if keeper := o.Keeper(); keeper != "" {
			lacking, err := o.Lacks(ctx, job, upgrade)
			if err != nil || len(lacking) > 0 {
				return act.Waiting("set %s of %s where it comes from: %s", strings.Join(lacking, ", "), o, keeper), err
			}
		}
		wanted, err := prepare(ctx, job, o, upgrade)
		if err != nil {
			return act.Outcome{}, err
		}
		return m.pass(ctx, wanted)
	})
}

// prepare returns the Application with every change but the pin.
func prepare(ctx context.Context, job *act.Job, o *owner.Owner, upgrade v1alpha1.Upgrade) (component.Object, error) {
	if o.Keeper() != "" {
		return o.Object, nil
	}
	if err := o.OtherChart(upgrade.Chart); err != nil && !o.Pins(upgrade.Chart.Version) {
		return o.Object, err
	}
	return withChanges(ctx, job, o, upgrade)
}

func saveGood(ctx context.Context, job *act.Job, o *owner.Owner, upgrade v1alpha1.Upgrade) (err error) {
	if job.Checkpoint.Release != nil {
		return nil
	}
	good := o.Good(upgrade)
	if o.Keeper() == "" && owner.ChangesMore(upgrade) {
		if good.Secret, err = owner.SetAside(ctx, job, changeable(o)); err != nil {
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
	switch {
	case err != nil:
		return act.Outcome{}, err
	case isSuspendedByOthers(o.Object):
		return suspendedByOthers(o.Object), nil
	case move{Owner: o}.whyNotPinned() != "" && !o.Pins(to.Version):
		return o.AwaitPin(job, to), nil
	}
	return act.Done(""), nil
}

// RollBack syncs to the old revision and values. Argo CD's own rollback would leave the pin, and refuses auto-sync.
func (Deployer) RollBack(ctx context.Context, job *act.Job, to v1alpha1.ReleaseCheckpoint) (act.Outcome, error) {
	return owner.Pass(func() (act.Outcome, error) {
		o, err := owner.ReadForRollBack(ctx, job, to)
		if err != nil {
			return act.Outcome{}, err
		}
		m := move{job: job, Owner: o, purpose: owner.RollingBack, to: to.Version}
		m.from = argocd.SyncedVersion(o.Object, o.Declared.Chart)
		if !owner.HasAsked(job, m.purpose) {
			if err := spare(ctx, job, o, to.Version); err != nil {
				return act.Outcome{}, err
			}
		}
		if m.whyNotPinned() != "" && !o.Pins(m.to) {
			return pin.GoBack(ctx, job, o, to)
		}
		before, err := pin.TakeBack(ctx, job, to)
		if err != nil {
			return act.Outcome{}, err
		}
		return m.pass(ctx, withFields(o, before))
	})
}

// spare keeps the way back from pruning data. Argo CD does not say which objects the old version lacks, so it is those
// that were made since that was last synced.
func spare(ctx context.Context, job *act.Job, o *owner.Owner, version string) error {
	if !o.Declared.Behaviour().Prunes {
		return nil
	}
	for _, r := range (application{o.Object}).resources() {
		if !r.IsCRD() && !r.Is("", "Namespace", "PersistentVolumeClaim", "PersistentVolume") && !r.Is("apps", "StatefulSet") {
			continue
		}
		live, err := job.Cluster.Get(ctx, r.Ref)
		if live != nil && helm.HoldsData(*live) &&
			gitops.Text(live.Body, "metadata", "creationTimestamp") >= argocd.SyncedAt(o.Object, o.Declared.Chart, version) {
			err = owner.Spare(ctx, job, *live)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

const resourcesFinalizer = "resources-finalizer.argocd.argoproj.io"

// Uninstall deletes the Application with its objects, unless Git owns it or it has other sources.
func (Deployer) Uninstall(ctx context.Context, job *act.Job) (act.Outcome, error) {
	return owner.Pass(func() (act.Outcome, error) {
		o, err := owner.Read(ctx, job)
		switch {
		case o == nil || err != nil:
			return act.Done("no Application declares %s any more", job.Component.Name), err
		case isSuspendedByOthers(o.Object):
			return suspendedByOthers(o.Object), nil
		case isSuspended(o.Object):
			return act.Working("resumed %s", o), owner.Update(ctx, job, resumed(o.Object))
		case component.Get(o.Body, "metadata", "deletionTimestamp") != nil:
			return act.Working("Argo CD is deleting the objects of %s", o), nil
		case len(argocd.SourcePlaces(o.Object)) > 1:
			return act.Waiting("remove the source of %s from %s, which has others, and sync it", o.Declared.Chart, o), nil
		case o.Keeper() == "" && !o.Declared.Behaviour().UninstallsRemoved:
			finalizers := append(slices.Clip(gitops.List(o.Body, "metadata", "finalizers")), resourcesFinalizer)
			if err := owner.Update(ctx, job, o.With(finalizers, "metadata", "finalizers")); err != nil {
				return act.Outcome{}, err
			}
		}
		return owner.Remove(ctx, job, o.Object)
	})
}
