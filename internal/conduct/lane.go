package conduct

import (
	"slices"
	"time"
)

// A Span is a stretch of a timeline.
type Span struct {
	From, To time.Time
	Kind     SpanKind
	Cause
	// Merged says that it stands for several that are too short to draw, and shows the worst of them.
	Merged bool
}

// A SpanKind is what a span shows. Among those of one lane, the greater is the worse.
type SpanKind uint8

// The kinds of span.
const (
	WellSpan SpanKind = iota
	ProgressingSpan
	OutageSpan
	DegradedSpan
	UnavailableSpan
	JoinedSpan
	LeftSpan
	RebootingSpan
)

func (k SpanKind) String() string {
	return [...]string{"well", "progressing", "outage", "degraded", "unavailable", "joined", "left", "rebooting"}[k]
}

// A lane with more than mostSpans is redrawn in slots of equal length, which leaves at most two spans for each.
const mostSpans, slots = 600, 200

// A lane is a row of spans in the order of time.
type lane struct {
	spans []Span
	// open says that the last span has not ended.
	open bool
}

// enter begins a span, unless one of its kind is under way.
func (l *lane) enter(span Span, start time.Time) {
	if l.open && l.spans[len(l.spans)-1].Kind == span.Kind {
		return
	}
	l.leave(span.From)
	l.add(span, start)
	l.open = true
}

func (l *lane) leave(now time.Time) {
	if l.open {
		l.spans[len(l.spans)-1].To, l.open = now, false
	}
}

func (l *lane) add(span Span, start time.Time) {
	if len(l.spans) >= mostSpans {
		l.coarsen(span.From.Sub(start)/slots + 1)
	}
	l.spans = append(l.spans, span)
}

func (l *lane) coarsen(slot time.Duration) {
	merged := l.spans[:1]
	for _, span := range l.spans[1:] {
		last := &merged[len(merged)-1]
		if span.To.Sub(last.From) > slot {
			merged = append(merged, span)
			continue
		}
		if last.To, last.Merged = span.To, true; span.Kind > last.Kind {
			last.Kind, last.Cause = span.Kind, span.Cause
		}
	}
	l.spans = merged
}

func (l *lane) until(now time.Time) []Span {
	ended := lane{slices.Clone(l.spans), l.open}
	ended.leave(now)
	return ended.spans
}
