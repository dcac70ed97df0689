package fix

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/backup"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/reach"
)

// migrate leaves a CRD with one stored version. Its objects count as written only under the CRD's present generation:
// under any other, the storage version may have been another for a while.
func (p *pass) migrate(ctx context.Context, what v1alpha1.MigrateObjects) (act.Outcome, error) {
	live, err := p.cluster.FindCRD(ctx, what.CRD)
	if live == nil {
		return act.Done("nothing to migrate: the CRD %s does not exist", what.CRD), err
	}
	if _, has := live.CRD().Find(what.Version); !has {
		return act.Outcome{}, act.Fail("the CRD %s has no version %s to migrate to", what.CRD, what.Version)
	}
	if slices.Equal(live.CRD().StoredVersions(), []string{what.Version}) {
		return act.Done("%s is stored in %s alone", what.CRD, what.Version), p.conclude(ctx, live)
	}
	if live.Leaving() {
		return act.Waiting("waiting for the CRD %s, which is being deleted", what.CRD), nil
	}
	if _, err := p.backUp(ctx, backup.Take, backup.Selection{CRDs: []string{what.CRD}}); err != nil {
		return act.Outcome{}, err
	}
	if !p.isMigrating(live) {
		if hindrance, err := p.switchStorage(ctx, live, what.Version); hindrance != "" || err != nil {
			return act.Waiting("%s", hindrance), err
		}
		if err := p.save(ctx, func(c *v1alpha1.FixCheckpoint) {
			c.UID, c.Generation, c.Objects, c.Continue = string(live.GetUID()), live.GetGeneration(), 0, ""
		}); err != nil {
			return act.Outcome{}, err
		}
	}
	written, outcome, err := p.rewrite(ctx, live.CRD())
	if err != nil || !outcome.Done {
		return outcome, err
	}
	return p.trim(ctx, what, written)
}

func (p *pass) isMigrating(live *reach.Found) bool {
	return live != nil && p.saved.UID == string(live.GetUID()) && p.saved.Generation == live.GetGeneration()
}

func (p *pass) trim(ctx context.Context, what v1alpha1.MigrateObjects, written int64) (act.Outcome, error) {
	live, err := p.cluster.FindCRD(ctx, what.CRD)
	if err != nil || !p.isMigrating(live) {
		return act.Working("%s has changed meanwhile, so its objects are written again", what.CRD), err
	}
	status := component.Object{}.With([]string{what.Version}, "status", "storedVersions")
	if err := live.Merge(ctx, ownapi.FieldManager, status.Body, "status"); err != nil {
		return act.Outcome{}, fmt.Errorf("trimming the stored versions of %s: %w", what.CRD, err)
	}
	return act.Done("migrated %s of %s to %s", objects(written), what.CRD, what.Version), p.conclude(ctx, live)
}

// conclude follows the trim, in the same pass or after a kill.
func (p *pass) conclude(ctx context.Context, live *reach.Found) error {
	if err := disown(ctx, live); err != nil || !p.isMigrating(live) {
		return err
	}
	definition := live.CRD()
	var others []string
	for _, version := range definition.Versions {
		if !version.Storage {
			others = append(others, version.Name)
		}
	}
	p.Journal.Event("CRDVersionDeprecated", fmt.Sprintf("%s is stored in %s alone, and no longer needs %s",
		definition.Name, definition.Storage().Name, strings.Join(others, " or ")))
	return p.save(ctx, func(c *v1alpha1.FixCheckpoint) { c.Generation, c.Objects, c.Continue = 0, 0, "" })
}
