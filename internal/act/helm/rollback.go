package helm

import (
	"context"
	"fmt"
	"slices"
	"time"

	"helm.sh/helm/v4/pkg/release/common"
	release "helm.sh/helm/v4/pkg/release/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
)

// RollBack makes a revision that is a copy of the checkpoint's, or removes a release that was not there before. Of what
// later revisions added, it spares what holds data and what they adopted.
func (Deployer) RollBack(ctx context.Context, job *act.Job, to v1alpha1.ReleaseCheckpoint) (act.Outcome, error) {
	return run(ctx, job, func(p *pass) (act.Outcome, error) {
		number := int(to.Revision)
		if p.newest == nil || !p.newest.madeBy(job, rollingBack) {
			switch changed, err := p.changedSince(number); {
			case err != nil:
				return act.Outcome{}, err
			case !changed:
				return p.replaceMissing(ctx, number)
			}
			if err := p.makeWay(ctx); err != nil {
				return act.Outcome{}, err
			}
			if number == 0 {
				return p.undoInstall(ctx)
			}
			if err := p.beginRollback(ctx, number); err != nil {
				return act.Outcome{}, err
			}
		}
		r := p.newest
		done := act.Done("revision %d is deployed, a copy of revision %d at %s", r.Version, number, r.chartVersion)
		earlier := p.history.upTo(r.Version - 1)
		if r.Info.Status == common.StatusDeployed {
			return done, p.store.supersede(ctx, earlier)
		}
		if !r.Info.Status.IsPending() {
			return act.Outcome{}, failure(r)
		}
		how := method{serverSide: r.serverSide(), convert: true}
		if upgrade := job.Step.Action.Upgrade; upgrade != nil {
			how.force = upgrade.ForceConflicts
		}
		var err error
		if how.from, how.undoing, err = p.undone(ctx, earlier, number); err != nil {
			return act.Outcome{}, err
		}
		return done, p.deploy(ctx, how, slices.Concat(how.from...))
	})
}

// CanRollBack only reads.
func (Deployer) CanRollBack(ctx context.Context, job *act.Job, to v1alpha1.ReleaseCheckpoint) (act.Outcome, error) {
	return run(ctx, job, func(p *pass) (act.Outcome, error) {
		changed, err := p.changedSince(int(to.Revision))
		switch {
		case err != nil:
		case changed && p.isAnothersTurn():
			return waitingFor(p.newest), nil
		case to.Revision != 0:
			_, err = p.revision(ctx, int(to.Revision))
		}
		return act.Done(""), err
	})
}

// changedSince reports whether there is a revision to undo. A step that has failed undoes only its own.
func (p *pass) changedSince(number int) (bool, error) {
	if !p.history.exists() || p.newest.Version <= number {
		return false, nil
	}
	if p.Step.Action.Upgrade == nil || p.Component.Deployer != string(component.Helm) ||
		p.newest.madeBy(p.Job, installing, upgrading) {
		return true, nil
	}
	if p.history[0].busy() || p.history.current().number != number {
		return false, act.Fail("revision %d of the release %s is not stile's, and is left as it is",
			p.newest.Version, p.newest.Name)
	}
	return false, nil
}

// undone returns the manifests that live objects may be as, the newest first, and when the first revision after a
// number was made.
func (p *pass) undone(
	ctx context.Context, h history, number int,
) (from [][]component.Object, since time.Time, _ error) {
	since = time.Now()
	for _, e := range h {
		if e.number > number {
			since = e.CreationTimestamp.Time
		}
		// With none deployed, each since the last good one may have been half applied.
		current := h.current()
		if e.number <= number || current.status == common.StatusDeployed && e.number < current.number {
			continue
		}
		r, err := p.store.summary(ctx, e)
		if err != nil {
			return nil, since, err
		}
		members, err := p.members(r)
		if err != nil {
			return nil, since, err
		}
		from = append(from, members)
	}
	return from, since, nil
}

func (p *pass) revision(ctx context.Context, number int) (*revision, error) {
	if h := p.history.upTo(number); len(h) > 0 && h[0].number == number {
		return p.store.read(ctx, h[0])
	}
	return nil, act.Fail("the release %s no longer has revision %d", p.Component.Name, number)
}

func (p *pass) beginRollback(ctx context.Context, number int) error {
	r, err := p.revision(ctx, number)
	if err != nil {
		return err
	}
	r.Version, r.holder = p.newest.Version+1, metav1.ObjectMeta{}
	r.Info = &release.Info{
		FirstDeployed: p.newest.Info.FirstDeployed, LastDeployed: time.Now(), Notes: r.Info.Notes, RollbackRevision: number,
	}
	p.open(r, common.StatusPendingRollback, fmt.Sprint(rollingBack, " to ", number))
	return p.add(ctx, r)
}

// replaceMissing makes again what steps have deleted for an upgrade that made no revision.
func (p *pass) replaceMissing(ctx context.Context, number int) (act.Outcome, error) {
	if number == 0 {
		return act.Done("the release %s is not installed", p.Component.Name), nil
	}
	r, err := p.revision(ctx, number)
	if err != nil {
		return act.Outcome{}, err
	}
	members, err := p.members(r)
	if err != nil {
		return act.Outcome{}, err
	}
	var missing []component.Object
	for _, object := range members {
		switch found, err := p.find(ctx, object.Ref); {
		case err != nil:
			return act.Outcome{}, err
		case found != nil && found.Leaving():
			return act.Working("waiting for %s to go, to make it again", title(object.Ref)), nil
		case found == nil && component.Get(object.Body, "spec", "ttlSecondsAfterFinished") == nil:
			missing = append(missing, object)
		}
	}
	done := act.Done("revision %d was never left", number)
	if len(missing) > 0 {
		done.Message += "; made " + component.Count(len(missing), "object", "objects") + " of it again"
	}
	return done, p.apply(ctx, marked(missing, r), method{serverSide: r.serverSide()})
}

// undoInstall runs no hook, as those of an uninstall often delete CRDs and data.
func (p *pass) undoInstall(ctx context.Context) (act.Outcome, error) {
	own := p.history
	if i := slices.IndexFunc(own, func(e entry) bool { return e.status == common.StatusUninstalled }); i >= 0 {
		own = own[:i]
	}
	from, since, err := p.undone(ctx, own, 0)
	if err == nil {
		err = p.backUp(ctx, nil, true, p.store.refs(own)...)
	}
	if err == nil {
		err = p.prune(ctx, pruning{had: slices.Concat(from...), undoing: since})
	}
	if err == nil {
		err = p.store.remove(ctx, own)
	}
	return act.Done("the release %s is removed, but for its CRDs, claims and namespaces", p.Component.Name), err
}
