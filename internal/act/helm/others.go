package helm

import (
	"context"
	"slices"

	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
)

// Newest returns the number of the release's newest revision, whatever came of it, or 0.
func Newest(ctx context.Context, job *act.Job) (int, error) {
	h, err := storeOf(job).history(ctx)
	if len(h) == 0 {
		return 0, err
	}
	return h[0].number, nil
}

// AtRisk returns what RollBack to a revision would spare, and another engine that goes back there would prune. Where
// the revision is no longer stored, it is whatever holds data.
func AtRisk(ctx context.Context, job *act.Job, number int) (refs []component.Ref, err error) {
	_, err = run(ctx, job, func(p *pass) (act.Outcome, error) {
		from, since, err := p.undone(ctx, p.history, number)
		if err != nil {
			return act.Outcome{}, err
		}
		prune := pruning{had: slices.Concat(from...)}
		r, err := p.revision(ctx, number)
		if err == nil {
			prune.staying, err = p.members(r)
		}
		if err != nil && !act.IsFailure(err) {
			return act.Outcome{}, err
		}
		doomed, err := p.doomed(ctx, prune)
		for _, found := range doomed {
			if live := found.Plain(); HoldsData(live) || r != nil && found.GetCreationTimestamp().Time.Before(since) {
				refs = append(refs, live.Ref)
			}
		}
		return act.Outcome{}, err
	})
	return refs, err
}

// Unlock marks the newest revision as failed if it is pending. The caller knows that the helm which made it is dead.
func Unlock(ctx context.Context, job *act.Job) error {
	_, err := run(ctx, job, func(p *pass) (act.Outcome, error) {
		if p.newest == nil || !p.newest.Info.Status.IsPending() {
			return act.Outcome{}, nil
		}
		return act.Outcome{}, p.fail(ctx, "its helm was killed")
	})
	return err
}
