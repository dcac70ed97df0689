// Package helmfile upgrades a release with the user's own helmfile, so that its hooks, secrets and patches apply.
package helmfile

import (
	"context"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/act/helm"
	"stile.dev/stile/internal/act/observed"
	"stile.dev/stile/internal/act/owner"
	"stile.dev/stile/internal/act/pin"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/secret"
)

// Deployer runs helmfile only for the user of this machine. Elsewhere it waits for someone to run it.
type Deployer struct{}

// Installed reads the stored release.
func (Deployer) Installed(ctx context.Context, job *act.Job) (*act.Installed, error) {
	return helm.Deployer{}.Installed(ctx, job)
}

// Upgrade runs helmfile sync for the one release, once the checkout has the new pin.
func (d Deployer) Upgrade(ctx context.Context, job *act.Job, upgrade v1alpha1.Upgrade) (act.Outcome, error) {
	// A run that was killed may have left out hooks, so only one that ends counts.
	outcome, err := observed.Deployer{}.Upgrade(ctx, job, upgrade)
	wasKilled := owner.HasAsked(job, owner.Upgrading)
	if err != nil || outcome.Done && !wasKilled || !job.Local || job.Checkout == "" {
		return outcome, err
	}
	to := upgrade.Chart.Version
	declared, err := pin.Declared(ctx, job)
	switch {
	case err != nil || declared.Deployer != component.Helmfile:
		return notDeclared(job, outcome, err), nil
	case declared.Local == nil && !owner.IsVersion(declared.Version, to):
		return act.Waiting("change the version of %s from %s to %s in %s",
			declared.Name, declared.Version, to, declared.Pin.File), nil
	}
	return withRelease(ctx, job, func(w *workplace) (act.Outcome, error) {
		before, err := d.Installed(ctx, job)
		if err != nil {
			return act.Outcome{}, err
		}
		if before != nil && before.Unsettled != "" {
			return act.Waiting("someone else's helm is at work on %s: %s", declared.Name, before.Unsettled), nil
		}
		if err := owner.NoteAsked(ctx, job, owner.Upgrading); err != nil {
			return act.Outcome{}, err
		}
		if err := job.Reach(ctx, ""); err != nil {
			return act.Outcome{}, err
		}
		job.Journal.Say("running helmfile sync for " + declared.Name)
		said, failure := w.sync(ctx, job, declared)
		after, err := d.Installed(ctx, job)
		if err == nil && failure != nil {
			err = noteUnapplied(ctx, job)
		}
		switch {
		case err != nil:
			return act.Outcome{}, err
		case failure != nil && said == "":
			return act.Outcome{}, act.Fail("helmfile: %w", failure)
		case failure != nil:
			return act.Outcome{}, act.Fail("helmfile has failed: %s", censor(declared.Component, before, after).Clean(said))
		case after == nil || !owner.IsVersion(after.Version, to):
			return act.Outcome{}, act.Fail("helmfile has run, and the release %s is not at %s", declared.Name, to)
		}
		return act.Done("helmfile has deployed %s as revision %d", to, after.Revision), nil
	})
}

// noteUnapplied saves that a helmfile which has failed has made no revision. Its own hooks may have run.
func noteUnapplied(ctx context.Context, job *act.Job) error {
	newest, err := helm.Newest(ctx, job)
	if err != nil || newest == 0 || newest != int(job.Checkpoint.Release.Revision) {
		return err
	}
	return job.Reach(ctx, v1alpha1.Hooks)
}

func notDeclared(job *act.Job, waiting act.Outcome, err error) act.Outcome {
	if waiting.Done {
		return waiting
	}
	if err != nil {
		return act.Waiting("%s; stile cannot, as %v", waiting.Message, err)
	}
	return act.Waiting("%s; stile cannot, as no helmfile in %s has it", waiting.Message, job.Checkout)
}

// censor knows the secrets that stile can read, and those that helmfile has decrypted into the release.
func censor(declared component.Component, states ...*act.Installed) secret.Censor {
	values := []any{declared.Values}
	var objects []component.Object
	for _, installed := range states {
		if installed != nil {
			values, objects = append(values, installed.Values), append(objects, installed.Objects...)
		}
	}
	return secret.NewCensor(values, objects...)
}

// CanRollBack looks at the stored release, once no helmfile of the step's is at work on it.
func (Deployer) CanRollBack(ctx context.Context, job *act.Job, to v1alpha1.ReleaseCheckpoint) (act.Outcome, error) {
	if err := unknownRevision(job, to); err != nil {
		return act.Outcome{}, err
	}
	return withRelease(ctx, job, func(*workplace) (act.Outcome, error) {
		return helm.Deployer{}.CanRollBack(ctx, job, to)
	})
}

func unknownRevision(job *act.Job, to v1alpha1.ReleaseCheckpoint) error {
	if to.Version == "" || to.Revision != 0 {
		return nil
	}
	return act.Fail("the revision that had %s is not known: set the version of %s back, and run helmfile",
		to.Version, job.Component.Name)
}

// GiveUp marks as failed a revision that a step's helmfile or rollback has left pending.
func GiveUp(ctx context.Context, job *act.Job) (act.Outcome, error) {
	return withRelease(ctx, job, func(*workplace) (act.Outcome, error) { return act.Done(""), helm.GiveUp(ctx, job) })
}

// RollBack goes back to the stored revision, since helmfile has no rollback, and reverts the pin.
func (Deployer) RollBack(ctx context.Context, job *act.Job, to v1alpha1.ReleaseCheckpoint) (act.Outcome, error) {
	if err := unknownRevision(job, to); err != nil {
		return act.Outcome{}, err
	}
	outcome, err := withRelease(ctx, job, func(*workplace) (act.Outcome, error) {
		// From here on, a pending revision is the rollback's own.
		if err := owner.NoteAsked(ctx, job, owner.RollingBack); err != nil {
			return act.Outcome{}, err
		}
		return helm.Deployer{}.RollBack(ctx, job, to)
	})
	if err != nil || !outcome.Done || to.Version == "" {
		return outcome, err
	}
	// The release is back, which a pin that cannot be reverted does not change.
	switch byHand, err := pin.Revert(ctx, job, to.Version); {
	case err != nil:
		outcome.Message += "; its pin is not reverted: " + err.Error()
	case byHand != "":
		outcome.Message += "; " + byHand
	}
	return outcome, ctx.Err()
}

// Uninstall removes the release as Helm does. An entry that has left a helmfile is nothing to helmfile any more.
func (Deployer) Uninstall(ctx context.Context, job *act.Job) (act.Outcome, error) {
	return helm.Deployer{}.Uninstall(ctx, job)
}
