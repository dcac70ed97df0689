package flux

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/act/owner"
	"stile.dev/stile/internal/component"
)

// Flux heeds a reset or a force only while requestedAt has the same value.
const (
	requestedAt = "reconcile.fluxcd.io/requestedAt"
	resetAt     = "reconcile.fluxcd.io/resetAt"
	forceAt     = "reconcile.fluxcd.io/forceAt"
)

// A move brings a HelmRelease to a version, forwards or back.
type move struct {
	*owner.Owner
	job     *act.Job
	purpose string
	to      string
}

func (m move) status() status { return statusOf(m.Object) }

// pass asks for the move if that is still to do, and otherwise says how it stands. Wanted is the HelmRelease with
// every change but the pin.
func (m move) pass(ctx context.Context, wanted component.Object) (act.Outcome, error) {
	if isSuspendedByOthers(m.Object) {
		return suspendedByOthers(m.Object), nil
	}
	hasChanges := !reflect.DeepEqual(wanted.Body["spec"], m.Body["spec"])
	toPin := m.mayPin() && !owner.IsVersion(m.Declared.Version, m.to)
	if m.hasOwnSource() {
		if toPin {
			return m.pinSource(ctx, hasChanges)
		}
		// Until the source has the new chart, the HelmRelease would apply the old one.
		if source := statusOf(m.Holder); !source.isReady() {
			return m.awaitSource(ctx, m.Holder)
		}
	} else if toPin {
		wanted = m.pinned(wanted)
	}
	isFirst := !owner.HasAsked(m.job, m.purpose)
	again := isFirst && !m.isOurs(resetAt) && (owner.FollowsFix(m.job) || m.status().failure(m.to) != "")
	if toPin || hasChanges || isSuspended(m.Object) || again {
		// One write, so that the old version is never applied over a fix.
		if err := owner.Update(ctx, m.job, m.requesting(resumed(wanted), resetAt)); err != nil {
			return act.Outcome{}, err
		}
		return act.Working("asked Flux for %s", m.to), owner.NoteAsked(ctx, m.job, m.purpose)
	}
	if err := owner.NoteAsked(ctx, m.job, m.purpose); err != nil {
		return act.Outcome{}, err
	}
	return m.follow(ctx)
}

func (m move) follow(ctx context.Context) (act.Outcome, error) {
	s := m.status()
	isHeard := (!m.isOurs(resetAt) || s.LastHandledResetAt == m.Annotation(resetAt)) &&
		(!m.isOurs(forceAt) || s.LastHandledForceAt == m.Annotation(forceAt))
	switch failure := s.failure(m.to); {
	case isHeard && s.hasDeployed(m.to):
		// A release that was in sync all along has not been applied, so what a fix deleted is still missing.
		if owner.FollowsFix(m.job) && m.Annotation(resetAt) == m.token(resetAt) && !m.isOurs(forceAt) {
			return act.Working("asked Flux to apply %s again", m.to), owner.Update(ctx, m.job, m.requesting(m.Object, forceAt))
		}
		return act.Done("Flux has deployed %s as revision %d", m.to, s.newest().Version), nil
	case failure != "" && (isHeard || s.isObserved() && s.Failures == 0):
		return act.Outcome{}, act.Fail("Flux has not brought %s to %s: %s", m.Owner, m.to, m.Words(failure))
	case s.condition("Ready").Reason == "SourceNotReady":
		chart, err := m.chartSource(ctx)
		if err != nil {
			return act.Outcome{}, err
		}
		if chart != nil && !statusOf(*chart).isReady() {
			return m.awaitSource(ctx, *chart)
		}
	}
	return act.Working("%s: %s", m.Owner, m.Words(s.progress())), nil
}

func (m move) prefix() string { return "stile-" + owner.Token(m.job, m.job.Step.ID) + "-" + m.purpose }

// token is the value of a request. It tells which revision was the newest when it was made.
func (m move) token(request string) string {
	kind := strings.TrimSuffix(request[strings.IndexByte(request, '/')+1:], "At")
	return fmt.Sprintf("%s-%s-%d", m.prefix(), kind, m.status().newest().Version)
}

func (m move) isOurs(request string) bool {
	return strings.HasPrefix(m.Annotation(request), m.prefix())
}

func (m move) requesting(release component.Object, request string) component.Object {
	return owner.Annotated(owner.Annotated(release, request, m.token(request)), requestedAt, m.token(request))
}
