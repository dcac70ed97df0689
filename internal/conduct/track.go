package conduct

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A track is what a Judge knows of one component.
type track struct {
	judge *Judge
	name  string
	state State
	// at is the time up to which its Progressing is counted.
	at         time.Time
	seen, gone bool
	// lost says that it is in a gap of its own, and missed that it may have been Progressing unseen.
	lost, missed bool
	// installing holds from when it came, during the upgrade, until it is first Available.
	installing bool
	progress
	found findings
	gaps  gaps
	lane  lane
}

func (t *track) blind() bool { return t.lost || t.judge.gaps.open }

func (t *track) observe(s State) {
	now := t.judge.now
	s.Available.Cause, s.Progressing.Cause = s.Available.clipped(), s.Progressing.clipped()
	s.Degraded.Cause = s.Degraded.clipped()
	before := t.state
	if !t.seen {
		before, t.first, t.version = s, s.Version, s.Version
		if now.After(t.judge.start) {
			t.installing = s.Derived || s.Progressing.Status == True
		} else if v, is := t.unwell(UnhealthyBefore, s); is {
			t.found.add(v)
		}
	}
	t.state, t.seen, t.gone = s, true, false
	t.installing = t.installing && s.Available.Status != True
	t.found.set(s.Available.Status == False && !s.Outage && !t.installing, t.breach(Unavailable, s.Available.Cause))
	t.found.set(s.Degraded.Status == True && !s.Outage, t.breach(Degraded, s.Degraded.Cause))
	t.follow(before)
	t.noteUnknown()
	t.lane.enter(t.span(), t.judge.start)
}

func (t *track) leave() {
	t.found.set(false, t.breach(Unavailable, Cause{}))
	t.found.set(false, t.breach(Degraded, Cause{}))
	t.rollout.answers = true
	t.endRollout()
	t.gone, t.lost = true, false
	t.gaps.set(false, Unobserved{}, t.judge.now)
	t.lane.leave(t.judge.now)
}

func (t *track) breach(rule Rule, cause Cause) Violation {
	return Violation{Rule: rule, Component: t.name, From: t.judge.now, Reason: cause.Reason, Message: cause.Message}
}

// unwell returns the breach of a rule that wants a component at rest.
func (t *track) unwell(rule Rule, s State) (Violation, bool) {
	var what string
	var cause Cause
	switch {
	case s.Outage || t.blind():
		return Violation{}, false
	case s.Available.Status != True:
		what, cause = "not Available", s.Available.Cause
	case s.Degraded.Status == True:
		what, cause = "Degraded", s.Degraded.Cause
	case s.Progressing.Status == True:
		what, cause = "Progressing", s.Progressing.Cause
	default:
		return Violation{}, false
	}
	cause.Message = strings.TrimSpace("It was " + what + ". " + cause.Message)
	v := t.breach(rule, cause)
	v.To = v.From
	return v, true
}

// noteUnknown keeps a gap open while a condition is unknown.
func (t *track) noteUnknown() {
	s, gap := t.state, Unobserved{Component: t.name, From: t.judge.now}
	i := slices.Index([]Status{s.Available.Status, s.Progressing.Status, s.Degraded.Status}, Unknown)
	if i >= 0 {
		cause := []Cause{s.Available.Cause, s.Progressing.Cause, s.Degraded.Cause}[i]
		name := []string{"Available", "Progressing", "Degraded"}[i]
		gap.Reason = cmp.Or(cause.Reason, "ConditionUnknown")
		gap.Message = strings.TrimSpace(fmt.Sprintf("Its %s condition is unknown. %s", name, cause.Message))
	}
	t.missed = t.missed || s.Progressing.Status == Unknown
	t.gaps.set(i >= 0, gap, t.judge.now)
}

func (t *track) span() Span {
	s, span := t.state, Span{From: t.judge.now, Kind: WellSpan}
	switch {
	case s.Outage && (s.Available.Status == False || s.Degraded.Status == True):
		span.Kind, span.Cause = OutageSpan, s.Available.Cause
	case s.Available.Status == False && !t.installing:
		span.Kind, span.Cause = UnavailableSpan, s.Available.Cause
	case s.Degraded.Status == True:
		span.Kind, span.Cause = DegradedSpan, s.Degraded.Cause
	case s.Progressing.Status == True || t.installing:
		span.Kind, span.Cause = ProgressingSpan, s.Progressing.Cause
	}
	return span
}

func (t *track) violations(atEnd bool) (all []Violation) {
	for _, rule := range Rules {
		if list := t.found[rule]; list != nil {
			all = append(all, list.all...)
		}
	}
	all = append(all, t.pending(atEnd)...)
	if v, is := t.unwell(UnsettledAfter, t.state); is && atEnd && t.seen && !t.gone {
		all = append(all, v)
	}
	return all
}

func (t *track) course() Course {
	return Course{
		Name: t.name, From: t.first, To: t.version, Changed: t.changedAt, Gone: t.gone,
		Took: max(t.longest, t.taking()), Spans: t.lane.until(t.judge.now),
	}
}
