package conduct

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// A Judge holds one upgrade to the rules, an observation at a time. Its memory grows with the number of components
// and nodes, and not with that of observations. It is not safe for concurrent use.
type Judge struct {
	limits Limits
	only   map[string]bool
	tracks map[string]*track
	nodes  nodes
	// Until Started is seen, the upgrade is taken to have begun with the first observation.
	start, now        time.Time
	started, finished bool
	failure           Cause
	skipped           []string
	gaps              gaps
	// fresh holds the components that went Progressing since the last churn: its news may come a moment later.
	fresh map[*track]bool
}

// NewJudge returns a Judge that has seen nothing. It judges the named components, or else all.
func NewJudge(limits Limits, only ...string) *Judge {
	j := &Judge{
		limits: limits, only: map[string]bool{}, tracks: map[string]*track{}, nodes: newNodes(), fresh: map[*track]bool{},
	}
	for _, name := range only {
		j.only[name] = true
	}
	return j
}

// Add takes the next observation. One that is older than the last takes its time. After Finished, none counts.
func (j *Judge) Add(o Observation) {
	if j.finished {
		return
	}
	j.now = later(j.now, o.Time.Round(0).UTC())
	if j.start.IsZero() {
		j.start = j.now
	}
	switch {
	case o.Component != "" && len(j.only) > 0 && !j.only[o.Component]:
	case o.Component != "":
		j.addComponent(o)
	case o.Node != "":
		j.addNode(o)
	case o.Event == Started && !j.started:
		j.begin()
	case o.Event == Finished:
		j.finished, j.failure = true, o.Cause
	case o.Event == Skipped && len(j.skipped) < mostListed:
		j.skipped = append(j.skipped, o.Cause.clipped().Message)
	case o.Event == Gap, o.Event == Resumed:
		for _, t := range j.tracks {
			t.advance()
			t.missed = t.missed || o.Event == Gap
		}
		j.gaps.set(o.Event == Gap, j.gapOf(o), j.now)
	}
}

func (j *Judge) gapOf(o Observation) Unobserved {
	from := j.now
	if !o.Since.IsZero() && o.Since.Before(from) {
		from = later(j.start, o.Since.UTC())
	}
	return Unobserved{Component: o.Component, From: from, Cause: o.Cause.clipped()}
}

// begin forgets what was judged so far, and keeps how things stand.
func (j *Judge) begin() {
	j.started, j.start = true, j.now
	j.gaps.restart(j.now)
	j.nodes.restart(j.now)
	clear(j.fresh)
	for name, before := range j.tracks {
		if before.gone {
			delete(j.tracks, name)
			continue
		}
		t := j.newTrack(name)
		t.lost, t.gaps = before.lost, before.gaps
		t.gaps.restart(j.now)
		if before.seen {
			t.observe(before.state)
		}
	}
}

func (j *Judge) newTrack(name string) *track {
	t := &track{judge: j, name: name, at: j.now, found: findings{}, missed: j.gaps.open}
	j.tracks[name] = t
	return t
}

func (j *Judge) addComponent(o Observation) {
	t := j.tracks[o.Component]
	if t == nil {
		t = j.newTrack(o.Component)
	}
	t.advance()
	switch o.Event {
	case Gap:
		t.lost, t.missed = true, true
		t.gaps.set(true, j.gapOf(o), j.now)
	case Resumed:
		t.lost = false
		t.noteUnknown()
	case Gone:
		t.leave()
	default:
		t.lost = false
		t.observe(o.State)
	}
}

func (j *Judge) addNode(o Observation) {
	if !j.nodes.add(o.Node, o.Event, j.now) {
		return
	}
	for t := range j.fresh {
		if j.now.Sub(t.rollout.from) <= skew {
			t.rollout.churn = j.nodes.churn(j.now)
		}
		delete(j.fresh, t)
	}
}

// Violations returns the breaches so far, oldest first. One that still lasts has no end. What only the end can show
// is left out until Finished, and NeverProgressing is taken back if the component says Progressing after all.
func (j *Judge) Violations() []Violation { return j.violations(j.finished) }

func (j *Judge) violations(atEnd bool) (all []Violation) {
	for _, t := range j.tracks {
		all = append(all, t.violations(atEnd)...)
	}
	if !j.limits.Judged(j.nodes.most) {
		all = slices.DeleteFunc(all, func(v Violation) bool { return v.Rule == TooSlow })
	}
	slices.SortStableFunc(all, func(a, b Violation) int {
		return cmp.Or(a.From.Compare(b.From), cmp.Compare(a.Component, b.Component),
			slices.Index(Rules, a.Rule)-slices.Index(Rules, b.Rule))
	})
	return all
}

// Gaps returns the times that were not observed so far, oldest first. One that still lasts has no end.
func (j *Judge) Gaps() []Unobserved {
	all := slices.Clone(j.gaps.all)
	for _, t := range j.tracks {
		all = append(all, t.gaps.all...)
	}
	slices.SortStableFunc(all, func(a, b Unobserved) int {
		return cmp.Or(a.From.Compare(b.From), cmp.Compare(a.Component, b.Component))
	})
	return all
}

// Upgrade returns the result as if the upgrade ended with the last observation. The name is its recording's.
func (j *Judge) Upgrade(name string) Upgrade {
	u := Upgrade{
		Name: name, From: j.start, To: j.now, Nodes: j.nodes.most, TimesJudged: j.limits.Judged(j.nodes.most),
		Unfinished: j.started && !j.finished, Failure: j.failure, Skipped: j.skipped,
		Violations: j.violations(true), Gaps: j.Gaps(),
		Reboots: j.nodes.reboots.until(j.now), Comings: slices.Clone(j.nodes.comings.spans),
	}
	for i := range u.Violations {
		u.Violations[i].To = cmp.Or(u.Violations[i].To, j.now)
	}
	for i := range u.Gaps {
		u.Gaps[i].To = cmp.Or(u.Gaps[i].To, j.now)
	}
	for _, name := range slices.Sorted(maps.Keys(j.tracks)) {
		u.Components = append(u.Components, j.tracks[name].course())
	}
	for _, name := range slices.Sorted(maps.Keys(j.only)) {
		if j.tracks[name] == nil {
			u.Components = append(u.Components, Course{Name: name})
			u.Gaps = append(u.Gaps, Unobserved{
				Component: name, From: j.start, To: j.now, Cause: Cause{"NeverSeen", "No component of that name was seen."},
			})
		}
	}
	return u
}
