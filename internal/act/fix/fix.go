// Package fix does what clears the way for an upgrade or a rollback: it backs up and restores objects, applies CRDs,
// migrates stored objects, and adopts, keeps, recreates, deletes and patches objects.
package fix

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/backup"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/reach"
	"stile.dev/stile/internal/secret"
)

// Run makes one pass of a fix. RewriteManifest is not among them, as it belongs to Helm.
func Run(ctx context.Context, job *act.Job, fix v1alpha1.Fix) (act.Outcome, error) {
	cluster, err := reach.Connect(job.Config)
	if err != nil {
		return act.Outcome{}, err
	}
	p := &pass{Job: job, cluster: cluster, does: act.Plain(job.Component).Behaviour()}
	if saved := job.Checkpoint.Fix; saved != nil && saved.Part == job.Part {
		p.saved = *saved
	}
	outcome, err := p.run(ctx, fix)
	missing, unsaved := errors.AsType[noBackup](err)
	switch {
	case err == nil:
		return outcome, nil
	case ctx.Err() != nil:
		return act.Outcome{}, ctx.Err()
	case unsaved:
		return backup.Waiting(missing.error), nil
	}
	return act.Outcome{}, censored{err, p.censor.Clean(err.Error())}
}

// A pass is one call of a fix.
type pass struct {
	*act.Job
	cluster *reach.Cluster
	does    component.Behaviour
	// saved is this fix's checkpoint, as it was last stored.
	saved  v1alpha1.FixCheckpoint
	censor secret.Censor
}

func (p *pass) run(ctx context.Context, fix v1alpha1.Fix) (act.Outcome, error) {
	switch {
	case fix.BackUp != nil:
		taken, err := p.backUp(ctx, backup.Take, backup.Selection{Objects: refs(fix.BackUp.Objects), CRDs: fix.BackUp.CRDs})
		return act.Done("saved %s in %s", objects(taken.Objects), taken.Folder), err
	case fix.Restore != nil:
		return backup.Restore(ctx, p.Job, *fix.Restore)
	case fix.ApplyCRDs != nil:
		return p.applyCRDs(ctx, *fix.ApplyCRDs)
	case fix.MigrateObjects != nil:
		return p.migrate(ctx, *fix.MigrateObjects)
	case fix.Adopt != nil:
		return p.adopt(ctx, refs(fix.Adopt.Objects))
	case fix.Keep != nil:
		return p.keep(ctx, refs(fix.Keep.Objects))
	case fix.Recreate != nil:
		return p.remove(ctx, *fix.Recreate)
	case fix.Delete != nil:
		return p.remove(ctx, v1alpha1.Recreate{Object: fix.Delete.Object})
	case fix.Patch != nil:
		return p.patch(ctx, *fix.Patch)
	}
	return act.Outcome{}, act.Fail("the step holds no fix that this version of stile can do")
}

// save edits the checkpoint, and stores it if that has changed it.
func (p *pass) save(ctx context.Context, edit func(*v1alpha1.FixCheckpoint)) error {
	next := p.saved
	next.Part = p.Part
	if edit(&next); next == p.saved {
		return nil
	}
	if err := p.Save(ctx, func(c *v1alpha1.Checkpoint) { c.Fix = &next }); err != nil {
		return err
	}
	p.saved = next
	return nil
}

// noBackup makes the step wait, from however deep it comes.
type noBackup struct{ error }

type taker func(context.Context, *act.Job, backup.Selection) (backup.Backup, error)

// backUp comes before every change, in every pass: the checkpoint's backup may be on another machine.
func (p *pass) backUp(ctx context.Context, take taker, selection backup.Selection) (backup.Backup, error) {
	taken, err := take(ctx, p.Job, selection)
	if err != nil {
		return taken, noBackup{err}
	}
	return taken, p.save(ctx, func(c *v1alpha1.FixCheckpoint) {
		if c.Backup == "" {
			c.Backup = taken.Folder
		}
	})
}

// find returns a live object, and learns what must not be quoted of it.
func (p *pass) find(ctx context.Context, ref component.Ref) (*reach.Found, error) {
	live, err := p.cluster.Find(ctx, ref)
	if live != nil && ref.Is("", "Secret") {
		p.censor = secret.NewCensor(nil, live.Plain())
	}
	return live, err
}

// censored keeps secrets out of an error, since API servers and webhooks echo what they were sent.
type censored struct {
	cause error
	words string
}

func (c censored) Error() string { return c.words }

func (c censored) Unwrap() error { return c.cause }

// refused gives a step up if the API server will never take what it was sent.
func refused(ref component.Ref, err error) error {
	switch {
	case err == nil:
		return nil
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err), apierrors.IsRequestEntityTooLargeError(err):
		return act.Fail("%s: %w", ref, err)
	}
	return fmt.Errorf("%s: %w", ref, err)
}

// disown leaves the fields that stile has written to no one, or else a deployer's server-side apply of another value
// would conflict with stile. An object must keep some manager, since one with none gets a made-up one that owns it all.
func disown(ctx context.Context, live *reach.Found) error {
	all := live.GetManagedFields()
	others := slices.DeleteFunc(slices.Clone(all), isOurs)
	if len(others) == len(all) || len(others) == 0 {
		return nil
	}
	return live.PatchMetadata(ctx, ownapi.FieldManager, map[string]any{"managedFields": others})
}

func isOurs(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == ownapi.FieldManager }

func refs(planned []v1alpha1.ObjectRef) []component.Ref {
	plain := make([]component.Ref, len(planned))
	for i, ref := range planned {
		plain[i] = act.Ref(ref)
	}
	return plain
}

func objects[N int | int64](n N) string { return component.Count(n, "object", "objects") }
