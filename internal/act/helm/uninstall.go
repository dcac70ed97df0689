package helm

import (
	"context"
	"slices"
	"time"

	"helm.sh/helm/v4/pkg/release/common"

	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/backup"
	"stile.dev/stile/internal/component"
)

// Uninstall backs up the release with all that goes with it, and removes it as helm uninstall does.
func (Deployer) Uninstall(ctx context.Context, job *act.Job) (act.Outcome, error) {
	return run(ctx, job, func(p *pass) (act.Outcome, error) {
		done := act.Done("the release %s is uninstalled", job.Component.Name)
		if !p.history.exists() {
			return done, nil
		}
		r := p.newest
		prune, err := p.everything(ctx)
		if err == nil && (r.Info.Status != common.StatusUninstalling || !r.madeBy(job, uninstalling)) {
			err = p.beginUninstall(ctx, prune)
		}
		if err == nil {
			err = p.follow(ctx, r, func() error { return p.prune(ctx, prune) })
		}
		if err == nil {
			err = p.store.remove(ctx, p.history)
		}
		return done, err
	})
}

// everything returns the pruning of all that a release has. An object is kept if its manifest or it itself says so.
func (p *pass) everything(ctx context.Context) (prune pruning, err error) {
	_, deployed, err := p.base(ctx, p.history)
	if err != nil {
		return prune, err
	}
	newest, err := p.members(p.newest)
	prune.had = slices.Concat(deployed, newest)
	prune.staying = slices.DeleteFunc(slices.Clone(prune.had), func(o component.Object) bool {
		return !o.Has(component.HelmKeep)
	})
	return prune, err
}

// beginUninstall saves the objects of every CRD among the members, kept or not, as a hook may delete them.
func (p *pass) beginUninstall(ctx context.Context, prune pruning) error {
	if p.newest.Info.Status != common.StatusUninstalling {
		if err := p.makeWay(ctx); err != nil {
			return err
		}
	}
	selection := backup.Selection{Objects: p.store.refs(p.history)}
	for _, object := range prune.had {
		selectForBackup(&selection, object.Ref)
	}
	if _, err := backup.Take(ctx, p.Job, selection); err != nil {
		return pause{backup.Waiting(err)}
	}
	p.open(p.newest, common.StatusUninstalling, uninstalling)
	p.newest.Info.Deleted = time.Now()
	return p.store.write(ctx, p.newest)
}
