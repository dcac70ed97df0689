package status

import (
	"cmp"
	"slices"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/conduct"
)

// An Attempt is one run of a release's plan on a cluster.
type Attempt struct {
	Version     string           `json:"version"`
	Number      int32            `json:"number"`
	State       v1alpha1.State   `json:"status"`
	Message     string           `json:"message,omitempty"`
	NeedsPerson bool             `json:"needsPerson,omitempty"`
	StartedAt   time.Time        `json:"startedAt"`
	EndedAt     time.Time        `json:"endedAt,omitzero"`
	ETA         conduct.Duration `json:"eta"`
	Elapsed     conduct.Duration `json:"elapsed"`
	StepsDone   int              `json:"stepsDone"`
	// PastNoReturn says that a step has begun which cannot be undone.
	PastNoReturn bool        `json:"pastPointOfNoReturn,omitempty"`
	RolledBack   bool        `json:"rolledBack,omitempty"`
	Misbehaved   bool        `json:"misbehaved,omitempty"`
	Steps        []Step      `json:"steps"`
	Violations   []Violation `json:"violations,omitempty"`
}

func attemptOf(stored *v1alpha1.Attempt, accepted []string, now time.Time) *Attempt {
	a := &Attempt{
		Version: stored.Version, Number: stored.Number, State: stored.Status, Message: stored.Message,
		NeedsPerson: stored.NeedsPerson && stored.Underway(), StartedAt: stored.StartedAt.UTC(),
		RolledBack: stored.RolledBack, Misbehaved: stored.Misbehaved,
	}
	if stored.EndedAt != nil {
		a.EndedAt, now = stored.EndedAt.UTC(), stored.EndedAt.Time
	}
	a.Elapsed, a.Steps = since(a.StartedAt, now), stepsOf(stored.Steps, now)
	for i, step := range a.Steps {
		a.ETA += step.ETA
		a.PastNoReturn = a.PastNoReturn || step.NoReturn && step.Took != nil
		switch {
		case step.State == v1alpha1.Completed:
			a.StepsDone++
		case step.State == v1alpha1.Scheduled && !stored.Underway():
			a.Steps[i].State = v1alpha1.NotStarted // its turn will not come
		}
	}
	for _, v := range stored.Violations {
		isAccepted := slices.Contains(accepted, v.ID)
		a.Violations = append(a.Violations, Violation{v, isAccepted, a.NeedsPerson && !isAccepted})
	}
	return a
}

func stepsOf(summaries []v1alpha1.StepSummary, now time.Time) []Step {
	steps := make([]Step, len(summaries))
	noReturn := slices.IndexFunc(summaries, func(s v1alpha1.StepSummary) bool { return s.OneWay })
	for i, s := range summaries {
		steps[i] = Step{
			ID: s.ID, Name: s.Name, State: cmp.Or(s.Status, v1alpha1.NotStarted), ETA: conduct.Duration(s.ETA.Duration),
			Manual: s.Manual, NoReturn: i == noReturn,
		}
		switch {
		case s.Took != nil:
			steps[i].Took = new(conduct.Duration(s.Took.Duration))
		case s.StartedAt != nil:
			steps[i].Took = new(since(s.StartedAt.Time, now))
		}
	}
	return steps
}

// Underway reports whether there is an attempt, and it may still act.
func (a *Attempt) Underway() bool { return a != nil && a.EndedAt.IsZero() }

// Awaited returns the manual step that an attempt waits at, and the violations that hold it.
func (a *Attempt) Awaited() (confirm, accept []string) {
	if a == nil || !a.NeedsPerson {
		return nil, nil
	}
	if i := (&Plan{Steps: a.Steps}).Current(); i < len(a.Steps) && a.Steps[i].Manual {
		confirm = []string{a.Steps[i].ID}
	}
	for _, v := range a.Violations {
		if v.Holds {
			accept = append(accept, v.ID)
		}
	}
	return confirm, accept
}
