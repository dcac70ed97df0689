package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	release "helm.sh/helm/v4/pkg/release/v1"

	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
)

// hooksOf returns a revision's hooks for an event, in Helm's order.
func hooksOf(r *revision, event release.HookEvent) []*release.Hook {
	hooks := slices.DeleteFunc(slices.Clone(r.Hooks), func(h *release.Hook) bool {
		return !slices.Contains(h.Events, event)
	})
	slices.SortStableFunc(hooks, func(a, b *release.Hook) int {
		return cmp.Or(cmp.Compare(a.Weight, b.Weight), cmp.Compare(a.Name, b.Name))
	})
	return hooks
}

// forget makes hooks ones that have not run. A hook has one record for all its events.
func forget(hooks []*release.Hook) {
	for _, hook := range hooks {
		hook.LastRun = release.HookExecution{}
	}
}

func deletes(hook *release.Hook, when release.HookDeletePolicy) bool {
	return slices.Contains(hook.DeletePolicies, when) ||
		len(hook.DeletePolicies) == 0 && when == release.HookBeforeHookCreation
}

// ends reports whether a hook is one that is waited for.
func ends(ref component.Ref) bool { return ref.Is("batch", "Job") || ref.Is("", "Pod") }

func (p *pass) hookObjects(r *revision, hook *release.Hook) ([]component.Object, error) {
	objects, err := parse(hook.Path, hook.Manifest)
	p.objects = append(p.objects, objects...)
	return r.place(objects), err
}

// runHooks runs those of an event's hooks that have not run. One that is running is waited for, and not started again.
func (p *pass) runHooks(ctx context.Context, r *revision, event release.HookEvent) error {
	hooks := hooksOf(r, event)
	for _, hook := range hooks {
		err := p.runHook(ctx, r, hook)
		if _, paused := errors.AsType[pause](err); paused {
			return err
		}
		if err != nil {
			return fmt.Errorf("the %s hook %w", event, err)
		}
	}
	return p.clearHooks(ctx, r, hooks)
}

func (p *pass) runHook(ctx context.Context, r *revision, hook *release.Hook) error {
	switch hook.LastRun.Phase {
	case release.HookPhaseSucceeded:
		return nil
	case release.HookPhaseFailed:
		return act.Fail("%s %s has failed", hook.Kind, hook.Name)
	}
	objects, err := p.hookObjects(r, hook)
	if err != nil {
		return err
	}
	waited := slices.ContainsFunc(objects, func(o component.Object) bool { return ends(o.Ref) })
	if hook.LastRun.Phase != release.HookPhaseRunning {
		// A Job that an earlier revision has left would pass for this one's, whatever the hook's policy.
		if waited || deletes(hook, release.HookBeforeHookCreation) {
			if err := p.deleteHook(ctx, objects, true); err != nil {
				return err
			}
		}
		hook.LastRun = release.HookExecution{StartedAt: time.Now(), Phase: release.HookPhaseRunning}
		if waited {
			if err := p.store.write(ctx, r); err != nil {
				return err
			}
		}
	}
	for _, object := range objects {
		if ends(object.Ref) {
			err = p.runToEnd(ctx, object, method{serverSide: r.serverSide()})
		} else {
			err = p.apply(ctx, []component.Object{object}, method{serverSide: r.serverSide()})
		}
		if err != nil {
			return err
		}
	}
	hook.LastRun.CompletedAt, hook.LastRun.Phase = time.Now(), release.HookPhaseSucceeded
	if waited {
		return p.store.write(ctx, r)
	}
	return nil
}

// clearHooks deletes the hooks that ask for that, once they have succeeded or failed.
func (p *pass) clearHooks(ctx context.Context, r *revision, hooks []*release.Hook) error {
	for _, hook := range slices.Backward(hooks) {
		phase := hook.LastRun.Phase
		if phase == release.HookPhaseSucceeded && deletes(hook, release.HookSucceeded) ||
			phase == release.HookPhaseFailed && deletes(hook, release.HookFailed) {
			objects, err := p.hookObjects(r, hook)
			if err == nil {
				err = p.deleteHook(ctx, objects, false)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// deleteHook deletes a hook's objects but, like Helm, never a CRD.
func (p *pass) deleteHook(ctx context.Context, objects []component.Object, await bool) error {
	for _, object := range objects {
		if object.IsCRD() {
			continue
		}
		found, err := p.find(ctx, object.Ref)
		if found != nil {
			if err = remove(ctx, found); err == nil && await {
				err = p.awaitGone(ctx, object.Ref)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
