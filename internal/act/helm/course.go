package helm

import (
	"context"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/release/common"
	release "helm.sh/helm/v4/pkg/release/v1"

	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/ready"
)

// shortestWait is the least time that hooks give the pods before them.
const shortestWait = 2 * time.Minute

// events holds the hooks that come before and after the objects of a revision, by its status.
var events = map[common.Status]struct{ before, after release.HookEvent }{
	common.StatusPendingInstall:  {release.HookPreInstall, release.HookPostInstall},
	common.StatusPendingUpgrade:  {release.HookPreUpgrade, release.HookPostUpgrade},
	common.StatusPendingRollback: {release.HookPreRollback, release.HookPostRollback},
	common.StatusUninstalling:    {release.HookPreDelete, release.HookPostDelete},
}

// open makes a revision one that is under way, for a purpose.
func (p *pass) open(r *revision, status common.Status, purpose string) {
	r.Info.Status, r.Info.Description = status, purpose+signature(p.Job)
	forget(slices.Concat(hooksOf(r, events[status].before), hooksOf(r, events[status].after)))
	if r.setStage(applying); len(hooksOf(r, events[status].before)) > 0 {
		r.setStage(beforeHooks)
	}
}

// follow takes a revision from its stage to its end: hooks, the change to its objects, and hooks again.
func (p *pass) follow(ctx context.Context, r *revision, change func() error) error {
	around := events[r.Info.Status]
	after := hooksOf(r, around.after)
	advance := func(stage string) error {
		r.setStage(stage)
		return p.store.write(ctx, r)
	}
	if _, stage := r.stage(); stage == beforeHooks {
		if err := p.runHooks(ctx, r, around.before); err != nil {
			return err
		}
		if err := advance(applying); err != nil {
			return err
		}
	}
	if _, stage := r.stage(); stage == applying {
		if err := change(); err != nil || len(after) == 0 {
			return err
		}
		forget(after)
		r.Info.LastDeployed = time.Now()
		if err := advance(afterHooks); err != nil {
			return err
		}
	}
	if len(after) > 0 && after[0].LastRun.Phase == "" && r.Info.Status != common.StatusUninstalling {
		if err := p.awaitPods(ctx, r, around.after); err != nil {
			return err
		}
	}
	return p.runHooks(ctx, r, around.after)
}

// awaitPods keeps the order of helm --wait, but not for ever: the pods of a chart that is installed without it may be
// waiting for the hook.
func (p *pass) awaitPods(ctx context.Context, r *revision, event release.HookEvent) error {
	if time.Since(r.Info.LastDeployed) > max(shortestWait, p.Step.Duration.ETA.Duration) {
		return nil
	}
	members, err := p.members(r)
	if err != nil {
		return err
	}
	workloads := slices.DeleteFunc(members, func(o component.Object) bool { return o.Group() != "apps" })
	options := ready.Options{Rolled: true, Since: r.holder.CreationTimestamp.Time}
	for start := time.Now(); ; {
		problems, err := ready.Check(ctx, p.Site, workloads, options)
		if err != nil || len(problems) == 0 {
			return err
		}
		if time.Since(start) > patience {
			return atOnce("the %s hooks wait, as %s", event, problems[0])
		}
		select {
		case <-ctx.Done():
		case <-time.After(200 * time.Millisecond):
		}
	}
}

// deploy finishes the newest revision, which is pending. A refusal leaves it failed, and a setback pending.
func (p *pass) deploy(ctx context.Context, how method, had []component.Object) error {
	r := p.newest
	members, err := p.members(r)
	if err == nil {
		err = p.follow(ctx, r, func() error {
			if p.Checkpoint.Unapplied() {
				if err := p.Reach(ctx, ""); err != nil {
					return err
				}
			}
			if err := p.apply(ctx, marked(members, r), how); err != nil {
				return err
			}
			return p.prune(ctx, pruning{had: had, staying: members, undoing: how.undoing})
		})
	}
	if err != nil {
		if !p.hopeless(ctx, err) {
			return err
		}
		if err := p.fail(ctx, p.clean(err.Error())); err != nil {
			return err
		}
		return act.Fail("%w", err)
	}
	r.Info.Status = common.StatusDeployed
	r.setStage("")
	if err := p.store.write(ctx, r); err != nil {
		return err
	}
	return p.store.supersede(ctx, p.history.upTo(r.Version-1))
}

// fail gives up the newest revision, which is pending, and so lets Helm work on the release again.
func (p *pass) fail(ctx context.Context, cause string) error {
	r := p.newest
	_, stage := r.stage()
	var hooks []*release.Hook
	switch stage {
	case beforeHooks:
		hooks = hooksOf(r, events[r.Info.Status].before)
	case afterHooks:
		hooks = hooksOf(r, events[r.Info.Status].after)
	}
	// The failure is recorded before its Job goes, or a later pass would run that again.
	running := func(h *release.Hook) bool { return h.LastRun.Phase == release.HookPhaseRunning }
	if i := slices.IndexFunc(hooks, running); i >= 0 {
		hooks[i].LastRun.CompletedAt, hooks[i].LastRun.Phase = time.Now(), release.HookPhaseFailed
		if err := p.store.write(ctx, r); err != nil {
			return err
		}
	}
	if err := p.clearHooks(ctx, r, hooks); err != nil && !p.hopeless(ctx, err) {
		return err
	}
	r.Info.Status, p.history[0].status = common.StatusFailed, common.StatusFailed
	r.setStage(failed + cause)
	return p.store.write(ctx, r)
}

// makeWay sees that no revision is under way: it gives up one of stile's, and waits for any other.
func (p *pass) makeWay(ctx context.Context) error {
	switch {
	case p.isAnothersTurn():
		return pause{waitingFor(p.newest)}
	case p.newest != nil && p.history[0].busy():
		return p.fail(ctx, "it was given up")
	}
	return nil
}

// isAnothersTurn reports whether a revision is under way that stile may not give up.
func (p *pass) isAnothersTurn() bool {
	return p.newest != nil && p.history[0].busy() && (!p.newest.Info.Status.IsPending() || !p.newest.stiles())
}

// failure returns the error of a revision that a pass has left failed.
func failure(r *revision) error {
	_, stage := r.stage()
	if cause, told := strings.CutPrefix(stage, failed); told {
		return act.Fail("%s", cause)
	}
	return act.Fail("revision %d of the release %s was marked %s", r.Version, r.Name, r.Info.Status)
}

// GiveUp marks as failed a revision that a job has left pending, which would keep Helm from the release for ever. It is
// for a step that has failed and is not rolled back.
func GiveUp(ctx context.Context, job *act.Job) error {
	_, err := run(ctx, job, func(p *pass) (act.Outcome, error) {
		if r := p.newest; r != nil && r.Info.Status.IsPending() && r.madeBy(job, installing, upgrading, rollingBack) {
			return act.Outcome{}, p.makeWay(ctx)
		}
		return act.Outcome{}, nil
	})
	return err
}
