package web

import (
	"cmp"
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
		if longest = max(longest, step.Estimate); step.Took != nil {
			longest = max(longest, *step.Took)
		}
	}
	c, current := &course{}, (&status.Plan{Steps: steps}).Current()
	for i, step := range steps {
		s := courseStep{Step: step, Number: i + 1, Look: stateLook(step.State).saying(capital(report.StepWord(step, i == current)))}
		if step.Manual && i == current && step.State == v1alpha1.Scheduled {
			s.Look.Class = person.Class
		}
		s.EstimateBar = []span{{waiting.Class, 0, percent(step.Estimate, longest)}}
		if step.Took != nil {
			s.TookBar = []span{{s.Look.Class, 0, percent(*step.Took, longest)}}
			s.Overran = !step.Manual && step.Estimate > 0 && *step.Took > 2*step.Estimate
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
	Breach int
	from   time.Time
}

type breach struct {
	status.Violation
	Number int
	Look   look
	When   string
}

// timelineOf returns nil where nothing has happened. A violation that has no end lasts to the end of the run.
func timelineOf(steps []courseStep, starts map[string]time.Time, violations []status.Violation, from, to time.Time) *timeline {
	for _, v := range violations {
		from = slices.MinFunc([]time.Time{from, v.From.Time}, time.Time.Compare)
		to = slices.MaxFunc([]time.Time{to, cmp.Or(v.To, &v.From).Time}, time.Time.Compare)
	}
	t, length := &timeline{}, max(to.Sub(from), time.Second)
	add := func(l lane, begin time.Time, lasted time.Duration) {
		l.from, l.Span = begin, span{l.Look.Class, percent(begin.Sub(from), length), percent(lasted, length)}
		l.Span.Width = max(l.Span.Width, 0.6)
		l.Span.Left = min(l.Span.Left, 100-l.Span.Width)
		t.Lanes = append(t.Lanes, l)
	}
	for _, step := range steps {
		if begin, begun := starts[step.ID]; begun && step.Took != nil {
			add(lane{Look: step.Look, Name: step.Name}, begin, time.Duration(*step.Took))
		}
	}
	for i, v := range violations {
		b, end := breach{v, i + 1, unwell.saying("Violation"), report.Period(v.From.Time, v.From.Time) + ", and not seen to end"}, to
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
		add(lane{Look: b.Look, Name: v.Component + " broke " + v.Rule, Breach: b.Number}, v.From.Time, end.Sub(v.From.Time))
	}
	if len(t.Lanes) == 0 {
		return nil
	}
	slices.SortStableFunc(t.Lanes, func(a, b lane) int { return a.from.Compare(b.from) })
	for _, mark := range report.Ticks(from.UTC(), from.Add(length).UTC()) {
		t.Ticks = append(t.Ticks, tick{percent(mark.At.Sub(from), length), mark.Label})
	}
	return t
}
