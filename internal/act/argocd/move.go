package argocd

import (
	"cmp"
	"context"
	"reflect"

	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/act/owner"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/argocd"
	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/ownapi"
)

// refresh asks for a new comparison. Argo CD removes the annotation when it has made one.
const refresh = "argocd.argoproj.io/refresh"

// A move brings an Application to a version, forwards or back.
type move struct {
	*owner.Owner
	job      *act.Job
	purpose  string
	from, to string
}

func (m move) whyNotPinned() string {
	switch keeper := m.Keeper(); {
	case keeper != "":
		return keeper + " would revert an edit"
	case m.Declared.Digest != "":
		return "it is pinned by a digest, which stile does not change"
	case argocd.Sources(m.Body["spec"]) == nil:
		return "it is hydrated from Git"
	case m.Declared.NoChart != "" && !m.IsExact():
		return "its revision is a ref of Git, and no version"
	}
	return ""
}

// pass asks for the move if that is still to do, and otherwise says how it stands. Wanted is the Application with
// every change but the pin.
func (m move) pass(ctx context.Context, wanted component.Object) (act.Outcome, error) {
	if isSuspendedByOthers(m.Object) {
		return suspendedByOthers(m.Object), nil
	}
	if m.whyNotPinned() == "" && !owner.IsVersion(m.Declared.Version, m.to) {
		wanted = withSource(wanted, m.Source, func(source map[string]any) {
			source["targetRevision"] = owner.Spelled(m.to, m.Declared.Version, m.from)
		})
	}
	now, then := application{m.Object}, application{wanted}
	hasChanges := !reflect.DeepEqual(wanted.Body["spec"], m.Body["spec"])
	isOther := now.phase() == "Terminating" || !then.lastSyncFits() && (hasChanges || now.phase() == "Running")
	if now.isOperating() && isOther && !isSuspended(m.Object) {
		return m.awaitOther(ctx, now)
	}
	// A sync from before the step may have failed for what has been fixed since, or made what has been deleted.
	again := !owner.HasAsked(m.job, m.purpose) && !now.isOperating() &&
		(owner.FollowsFix(m.job) || now.lastSyncFits() && now.phase() != "Succeeded")
	if again || isSuspended(m.Object) || hasChanges {
		// One write, so that the old version is never applied over a fix.
		if err := owner.Update(ctx, m.job, asking(application{resumed(wanted)})); err != nil {
			return act.Outcome{}, err
		}
		return act.Working("asked Argo CD for %s", m.to), owner.NoteAsked(ctx, m.job, m.purpose)
	}
	if err := owner.NoteAsked(ctx, m.job, m.purpose); err != nil {
		return act.Outcome{}, err
	}
	return m.follow(ctx, now)
}

// awaitOther waits for a sync of something else. A rollback ends it as argocd app terminate-op does, since the sync
// that has failed may be waiting for a hook or a retry.
func (m move) awaitOther(ctx context.Context, app application) (act.Outcome, error) {
	if m.purpose == owner.RollingBack && app.phase() == "Running" {
		terminating := app.With("Terminating", "status", "operationState", "phase")
		return act.Working("ending the sync of %s", m.Owner), owner.Update(ctx, m.job, terminating)
	}
	return act.Working("Argo CD is still on another sync of %s", m.Owner), nil
}

// asking returns an Application that Argo CD will compare afresh. A last operation that would pass for the new one is
// dropped, as Argo CD drops it when one starts: automated sync never repeats what it has tried.
func asking(app application) component.Object {
	asked := owner.Annotated(app.Object, refresh, "normal")
	if app.phase() == "Running" && app.lastSyncFits() {
		return asked
	}
	if app.lastSyncFits() || app.isOperating() {
		asked = asked.With(nil, "operation").With(nil, "status", "operationState")
	}
	return asked
}

// syncing returns an Application with the operation that argocd app sync would start. It prunes nothing.
func syncing(app application) component.Object {
	sync := map[string]any{}
	if options := component.Get(app.Body, "spec", "syncPolicy", "syncOptions"); options != nil {
		sync["syncOptions"] = options
	}
	for _, field := range []string{"revision", "revisions"} {
		if compared := app.status("sync", field); compared != nil {
			sync[field] = compared
		}
	}
	operation := map[string]any{"initiatedBy": map[string]any{"username": ownapi.FieldManager}, "sync": sync}
	if retry := component.Get(app.Body, "spec", "syncPolicy", "retry"); retry != nil {
		operation["retry"] = retry
	}
	return app.With(operation, "operation").With(nil, "status", "operationState")
}

func (m move) follow(ctx context.Context, app application) (act.Outcome, error) {
	working := func(what string) (act.Outcome, error) { return act.Working("%s: %s", m.Owner, m.Words(what)), nil }
	said := app.text("operationState", "message")
	hasSynced := app.lastSyncFits() && m.isOurs(app, "operationState", "syncResult")
	switch {
	case app.isOperating():
		return working(cmp.Or(said, "a sync is starting"))
	case hasSynced && app.phase() != "Succeeded":
		return act.Outcome{}, act.Fail("Argo CD has not synced %s to %s: %s", m.Owner, m.to, m.Words(said))
	case !app.isCompared() || !m.isOurs(app, "sync") || app.text("sync", "status") == "Unknown":
		return working(cmp.Or(app.complaint(), "Argo CD has not compared it with "+m.to+" yet"))
	case !hasSynced && app.needsSync(m.Declared.Behaviour().Prunes):
		// Automated sync is left to do it, since it keeps to the project's sync windows.
		if app.isAutomated() {
			return working(cmp.Or(app.complaint(), "automated sync has not started yet"))
		}
		return act.Working("started a sync of %s", m.Owner), owner.Update(ctx, m.job, syncing(app))
	// Both are in UTC, so they sort as text.
	case hasSynced && app.text("reconciledAt") < app.text("operationState", "finishedAt"):
		return working("Argo CD has not looked at its health since the sync")
	case app.ailment() != "":
		return working(app.ailment())
	}
	return act.Done("Argo CD has synced %s to %s", m.Owner, m.to), nil
}

// isOurs reports whether a part of the status has no other version than the move's. The revision of a source in Git or
// OCI is a hash, which tells nothing.
func (m move) isOurs(app application, part ...string) bool {
	revisions := argocd.Revisions(app.status(part...))
	if m.Source >= len(revisions) {
		return true
	}
	revision := gitops.Text(revisions[m.Source])
	return component.ParseVersion(revision) == nil || owner.IsVersion(revision, m.to)
}
