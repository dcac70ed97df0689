package conduct

import (
	"cmp"
	"fmt"
	"time"
)

const (
	// reaction is how far a change may lie from the Progressing that belongs to it.
	reaction = 2 * time.Minute
	// skew is how much later than a component's news that of a node may come, through another watch.
	skew = 10 * time.Second
)

// progress follows a component's Progressing and its version, for the three rules that join them.
type progress struct {
	first, previous, version string
	// changedAt is when its version last changed, and unansweredAt when anything did while it was not Progressing.
	changedAt, unansweredAt time.Time
	progressed, retemplated bool
	rollout                 rollout
	change                  change
	longest                 time.Duration
	// suspect is a rollout on node churn that has ended. A new version just after it explains it.
	suspect      *Violation
	suspectSpent time.Duration
}

// A rollout is one stretch of Progressing.
type rollout struct {
	open bool
	from time.Time
	// spent is the part of it that was observed.
	spent time.Duration
	cause Cause
	// churn says what nodes did as it began.
	churn string
	// answers says that it has a reason other than nodes.
	answers bool
}

// A change sums the rollouts that lead to a new version, so that a blink of Progressing=False resets no clock.
type change struct {
	from  time.Time
	spent time.Duration
	// left is the version before it, once the new one is reported.
	left string
}

func (c *change) add(from time.Time, spent time.Duration) {
	c.from, c.spent = cmp.Or(c.from, from), c.spent+spent
}

// advance counts the time since the last call. What was not observed is not held against it.
func (t *track) advance() {
	t.rollout.spent, t.at = t.rolling(), t.judge.now
}

func (t *track) rolling() time.Duration {
	if !t.rollout.open || t.blind() || t.state.Outage {
		return t.rollout.spent
	}
	return t.rollout.spent + t.judge.now.Sub(t.at)
}

// taking returns the time so far of a change whose new version is known.
func (t *track) taking() time.Duration {
	if t.change.left == "" {
		return 0
	}
	return t.change.spent + t.rolling()
}

func (t *track) follow(before State) {
	s, now := t.state, t.judge.now
	isNew := s.Version != "" && t.version != "" && s.Version != t.version
	t.retemplated = t.retemplated || s.Templates != before.Templates
	if isNew || s.Config != before.Config || s.Templates != before.Templates {
		if t.rollout.answers = true; !t.rollout.open {
			t.unansweredAt = now
		}
	}
	if isNew {
		t.changeVersion()
	}
	t.first, t.version = cmp.Or(t.first, s.Version), cmp.Or(s.Version, t.version)
	switch {
	case s.Progressing.Status == True && !t.rollout.open:
		t.beginRollout()
	case s.Progressing.Status != True:
		t.endRollout()
	}
}

func (t *track) changeVersion() {
	if t.suspect != nil && t.judge.now.Sub(t.suspect.To) <= reaction && t.state.Progressing.Status != True {
		t.change.add(t.suspect.From, t.suspectSpent)
		t.suspect = nil
	}
	t.changedAt, t.previous, t.change.left = t.judge.now, t.version, cmp.Or(t.change.left, t.version)
}

func (t *track) beginRollout() {
	now := t.judge.now
	if t.suspect != nil {
		t.found.add(*t.suspect)
		t.suspect = nil
	}
	if now.Sub(t.changedAt) > reaction && t.change.left != "" {
		t.change = change{}
	} else if now.Sub(t.changedAt) <= reaction && !t.unansweredAt.Before(t.changedAt) {
		// The version came first.
		t.change.left = t.previous
	}
	// Why it went Progressing is not known where that was in a gap, or before it was first seen.
	unseen := t.blind() || len(t.lane.spans) == 0
	t.rollout = rollout{
		open: true, from: now, cause: t.state.Progressing.Cause, churn: t.judge.nodes.churn(now),
		answers: unseen || t.installing || t.state.Outage || now.Sub(t.unansweredAt) <= reaction,
	}
	t.progressed, t.unansweredAt = true, time.Time{}
	t.judge.fresh[t] = true
}

func (t *track) endRollout() {
	if t.rollout.open {
		if t.suspect, t.suspectSpent = t.onChurn(), t.rollout.spent; t.suspect == nil {
			t.change.add(t.rollout.from, t.rollout.spent)
		}
		t.rollout = rollout{}
		delete(t.judge.fresh, t)
	}
	// With no Progressing yet, that may still follow the new version.
	if t.change.left == "" || t.change.from.IsZero() {
		return
	}
	if v := t.slow(); v != nil {
		v.To = t.judge.now
		t.found.add(*v)
	}
	t.longest, t.change = max(t.longest, t.change.spent), change{}
}

func (t *track) onChurn() *Violation {
	if !t.rollout.open || t.rollout.answers || t.rollout.churn == "" {
		return nil
	}
	message := fmt.Sprintf("It went Progressing with no change of its own, as %s.", t.rollout.churn)
	if t.rollout.cause.Message != "" {
		message += " " + t.rollout.cause.Message
	}
	v := t.breach(ProgressingOnNodeChurn, Cause{t.rollout.cause.Reason, message})
	v.From, v.To = t.rollout.from, t.judge.now
	return &v
}

func (t *track) slow() *Violation {
	took, limit := t.taking(), t.judge.limits.For(t.name, t.state.UpdatesNodes)
	if took <= limit {
		return nil
	}
	v := t.breach(TooSlow, Cause{Message: fmt.Sprintf("From %s to %s took %s; the limit is %s.",
		t.change.left, t.version, Duration(took), Duration(limit))})
	v.From = cmp.Or(t.change.from, t.rollout.from)
	return &v
}

// pending returns the breaches that are not filed, since what follows may still change them.
func (t *track) pending(atEnd bool) (all []Violation) {
	if !t.changedAt.IsZero() && !t.progressed && !t.missed && (!t.state.Derived || t.retemplated) {
		v := t.breach(NeverProgressing, Cause{Message: fmt.Sprintf(
			"It went from %s to %s and never said Progressing.", t.first, t.version)})
		v.From, v.To = t.changedAt, t.changedAt
		all = append(all, v)
	}
	if t.suspect != nil {
		all = append(all, *t.suspect)
	}
	if v := t.onChurn(); v != nil && atEnd {
		all = append(all, *v)
	}
	if v := t.slow(); v != nil {
		all = append(all, *v)
	}
	return all
}
