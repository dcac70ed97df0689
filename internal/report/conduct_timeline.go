package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/conduct"
)

// A timeline is one upgrade, laid out. Places are percentages of its length.
type timeline struct {
	conduct.Upgrade
	Summary  string
	Ticks    []shape
	NodeRow  []shape
	Lanes    []timelineLane
	Breaches []breach
	// Legend holds the kinds of shape that are drawn.
	Legend []string
}

type timelineLane struct {
	Name, Versions, Conduct, Took string
	Shapes                        []shape
	Flags                         []laneFlag
	// busy is when something first happened in it.
	busy time.Time
}

type shape struct {
	Left, Width float64
	Kind, Title string
}

// A laneFlag points from a lane to a violation, and to More that are too near to have their own.
type laneFlag struct {
	Left     float64
	Number   int
	More     bool
	Excepted bool
	Title    string
}

type breach struct {
	conduct.Violation
	Number      int
	When, Cause string
}

const gapKind, versionKind = "unobserved", "version"

var legendOrder = []string{
	"well", "progressing", "degraded", "unavailable", "outage", gapKind, versionKind, "rebooting", "joined", "left",
}

// newTimeline lays an upgrade out. Its violations are numbered after those of earlier ones.
func newTimeline(u conduct.Upgrade, numbered int) timeline {
	t := timeline{Upgrade: u}
	t.Summary = fmt.Sprintf("%s UTC, for %s, on %s", u.From.Format("2 Jan 2006, 15:04:05"), between(u.From, u.To),
		component.Count(u.Nodes, "node", "nodes"))
	t.Ticks = t.ticks()
	for _, span := range slices.Concat(u.Reboots, u.Comings) {
		t.NodeRow = append(t.NodeRow, t.draw(span))
	}
	flags, gaps := map[string][]laneFlag{}, map[string][]shape{}
	for i, v := range u.Violations {
		b := breach{v, numbered + i + 1, whenAndWhere(conduct.Report{}, v.From, v.To, v.Repeats, ""), violationCause(v)}
		t.Breaches, flags[v.Component] = append(t.Breaches, b), t.flagged(flags[v.Component], b)
	}
	for _, gap := range u.Gaps {
		gaps[gap.Component] = append(gaps[gap.Component], t.shape(gap.From, gap.To, gapKind, causeText(gap.Cause)))
	}
	t.NodeRow = append(t.NodeRow, gaps[""]...)
	for _, course := range u.Components {
		lane := t.lane(course)
		lane.Shapes, lane.Flags = slices.Concat(lane.Shapes, gaps[""], gaps[course.Name]), flags[course.Name]
		t.Lanes = append(t.Lanes, lane)
	}
	slices.SortStableFunc(t.Lanes, func(a, b timelineLane) int { return a.busy.Compare(b.busy) })
	slices.SortFunc(t.Legend, func(a, b string) int { return slices.Index(legendOrder, a) - slices.Index(legendOrder, b) })
	return t
}

func (t *timeline) lane(c conduct.Course) timelineLane {
	lane := timelineLane{
		Name: c.Name, Versions: c.From, Conduct: conductOf(t.Upgrade, c), Took: tookText(c),
		busy: cmp.Or(c.Changed, t.To.Add(1)),
	}
	if last := lastVersion(c); last != c.From {
		lane.Versions += " → " + last
	}
	for _, span := range c.Spans {
		lane.Shapes = append(lane.Shapes, t.draw(span))
		if span.Kind != conduct.WellSpan && span.From.Before(lane.busy) {
			lane.busy = span.From
		}
	}
	if !c.Changed.IsZero() {
		lane.Shapes = append(lane.Shapes, t.shape(c.Changed, c.Changed, versionKind, c.To))
	}
	return lane
}

func (t *timeline) draw(span conduct.Span) shape {
	detail := component.Clip(causeText(span.Cause), 300)
	if span.Merged {
		detail = "The worst of several that are too near to draw. " + detail
	}
	return t.shape(span.From, span.To, span.Kind.String(), detail)
}

func (t *timeline) shape(from, to time.Time, kind, detail string) shape {
	if !slices.Contains(t.Legend, kind) {
		t.Legend = append(t.Legend, kind)
	}
	title := kind + " " + period(from, to)
	if detail != "" {
		title += ": " + detail
	}
	return shape{Left: t.share(from.Sub(t.From)), Width: t.share(to.Sub(from)), Kind: kind, Title: title}
}

func (t *timeline) share(d time.Duration) float64 {
	return math.Round(1e5*float64(d)/float64(max(t.To.Sub(t.From), 1))) / 1e3
}

func (t *timeline) flagged(flags []laneFlag, b breach) []laneFlag {
	const room = 4
	left, title := t.share(b.From.Sub(t.From)), strconv.Itoa(b.Number)+". "+string(b.Rule)
	if n := len(flags); n > 0 && left-flags[n-1].Left < room {
		last := &flags[n-1]
		last.More, last.Excepted, last.Title = true, last.Excepted && b.Excepted, component.Clip(last.Title+"; "+title, 300)
		return flags
	}
	return append(flags, laneFlag{Left: left, Number: b.Number, Excepted: b.Excepted, Title: title})
}

func (t *timeline) ticks() (ticks []shape) {
	for _, tick := range Ticks(t.From, t.To) {
		ticks = append(ticks, shape{Left: t.share(tick.At.Sub(t.From)), Title: tick.Label})
	}
	return ticks
}

// A Tick is a mark on an axis of time.
type Tick struct {
	At    time.Time
	Label string
}

// Ticks returns up to eight round times.
func Ticks(from, to time.Time) (ticks []Tick) {
	const most, day = 8, 24 * time.Hour
	length := to.Sub(from)
	step, layout := (length/most/day+1)*day, "2 Jan"
	for _, seconds := range []time.Duration{1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200} {
		if length/(seconds*time.Second) < most {
			step, layout = seconds*time.Second, "15:04"
			break
		}
	}
	if step < time.Minute {
		layout = "15:04:05"
	}
	for at := from.Add(step - 1).Truncate(step); !at.After(to); at = at.Add(step) {
		ticks = append(ticks, Tick{at, at.Format(layout)})
	}
	return ticks
}
