package web

import (
	"slices"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/conduct"
	"stile.dev/stile/internal/report"
	"stile.dev/stile/internal/status"
)

// A course is the steps of a plan, whether it lies in this cluster or in a member.
type course struct {
	Steps    []courseStep
	Timeline *timeline
}

type courseStep struct {
	status.Step
	Number int
	Look   look
	// The bars are to one scale.
	EstimateBar, TookBar []span
	Overran              bool
	// Planned is known only of a plan in this cluster.
	Planned *v1alpha1.Step
}

func courseOf(steps []status.Step) *course {
	var longest conduct.Duration
	for _, step := range steps {
		if longest = max(longest, step.ETA); step.Took != nil {
			longest = max(longest, *step.Took)
		}
	}
	c, current := &course{}, (&status.Plan{Steps: steps}).Current()
	for i, step := range steps {
		word := report.Capitalised(report.StepWord(step, i == current))
		s := courseStep{Step: step, Number: i + 1, Look: stateLook(step.State).saying(word)}
		if step.Manual && i == current && step.State == v1alpha1.Scheduled {
			s.Look.Class = person.Class
		}
		s.EstimateBar = []span{{waiting.Class, 0, percent(step.ETA, longest)}}
		if step.Took != nil {
			s.TookBar = []span{{s.Look.Class, 0, percent(*step.Took, longest)}}
			s.Overran = !step.Manual && step.ETA > 0 && *step.Took > 2*step.ETA
		}
		c.Steps = append(c.Steps, s)
	}
	return c
}

// A timeline has the steps that have begun, and the violations of conduct, on one axis.
type timeline struct {
	Ticks    []tick
	Lanes    []lane
	Breaches []breach
}

type tick struct {
	Left  float64
	Label string
}

type lane struct {
	Look look
	Name string
	Span span
	// Breach is the number of the violation, for a lane that is one.
	Breach   int
	from, to time.Time
}

type breach struct {
	status.Violation
	Number int
	Look   look
	When   string
}

// timelineOf returns nil where nothing has happened. A violation that has no end lasts as long as the run has.
func timelineOf(steps []courseStep, starts map[string]time.Time, violations []status.Violation, ranUntil time.Time) *timeline {
	t := &timeline{}
	for _, step := range steps {
		if begin, begun := starts[step.ID]; begun && step.Took != nil {
			t.Lanes = append(t.Lanes, lane{Look: step.Look, Name: step.Name, from: begin, to: begin.Add(time.Duration(*step.Took))})
		}
	}
	for i, v := range violations {
		b, end := breach{v, i + 1, unwell.saying("Violation"), report.Period(v.From.Time, v.From.Time) + ", and not seen to end"}, ranUntil
		if v.To != nil {
			b.When, end = report.Period(v.From.Time, v.To.Time), v.To.Time
		}
		switch {
		case v.Accepted:
			b.Look = warning.saying("Accepted")
		case v.Holds:
			b.Look.Word = "Holds the plan"
		}
		t.Breaches = append(t.Breaches, b)
		t.Lanes = append(t.Lanes, lane{Look: b.Look, Name: v.Component + " broke " + v.Rule, Breach: b.Number, from: v.From.Time, to: end})
	}
	if len(t.Lanes) == 0 {
		return nil
	}
	t.layOut()
	return t
}

// layOut fits the axis to the lanes, since a plan may have been paused for days after them.
func (t *timeline) layOut() {
	const thinnest = 0.6
	slices.SortStableFunc(t.Lanes, func(a, b lane) int { return a.from.Compare(b.from) })
	from, length := t.Lanes[0].from, time.Second
	for _, l := range t.Lanes {
		length = max(length, l.to.Sub(from))
	}
	for i, l := range t.Lanes {
		width := max(percent(l.to.Sub(l.from), length), thinnest)
		t.Lanes[i].Span = span{l.Look.Class, min(percent(l.from.Sub(from), length), 100-width), width}
	}
	for _, mark := range report.Ticks(from.UTC(), from.Add(length).UTC()) {
		t.Ticks = append(t.Ticks, tick{percent(mark.At.Sub(from), length), mark.Label})
	}
}
