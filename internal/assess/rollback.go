package assess

import (
	"fmt"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/hazard"
)

// An Outlook is how a rollback would go.
type Outlook string

// The outlooks.
const (
	Clean       Outlook = "clean"
	WithSteps   Outlook = "manual"
	OneWay      Outlook = "one-way"
	NotForeseen Outlook = "unknown"
)

// A Rollback is the way back from the state that a move leaves.
type Rollback struct {
	Outlook Outlook  `json:"outlook"`
	Reasons []string `json:"reasons"`
	// From is the version that a record names as the point of no return.
	From  string           `json:"from,omitempty"`
	Steps []component.Step `json:"steps,omitempty"`
}

// OutlookOf returns the way back from a move, by its record and its findings.
func OutlookOf(a Assessment) Rollback {
	r := Rollback{Outlook: Clean, Reasons: []string{}}
	because := func(reason string) {
		if reason != "" && !slices.Contains(r.Reasons, reason) {
			r.Reasons = append(r.Reasons, reason)
		}
	}
	if a.Change.Idle {
		return r
	}
	if r.From = a.Record.OneWayFrom; r.From != "" {
		because(fmt.Sprintf("The record says that %s cannot be undone.", r.From))
	}
	for _, finding := range a.Findings {
		because(finding.Irreversible)
	}
	var errors []component.Finding
	if a.Change.Analysed() {
		var oneWay []string
		errors, oneWay = hazard.WayBack(a.Change)
		for _, reason := range oneWay {
			because(reason)
		}
	}
	switch {
	case len(r.Reasons) > 0:
		r.Outlook = OneWay
	case !a.Change.Analysed():
		r.Outlook = NotForeseen
		because("The two sides could not be compared.")
	case len(errors) > 0:
		r.Outlook = WithSteps
		for _, finding := range errors {
			because(fmt.Sprintf("To go back, %s: %s.", finding.Headline, finding.Object))
			for _, step := range finding.Steps {
				step.Description = strings.ReplaceAll(step.Description, "upgrading", "rolling back")
				if !slices.ContainsFunc(r.Steps, func(s component.Step) bool { return s.ID == step.ID && s.Run == step.Run }) {
					r.Steps = append(r.Steps, step)
				}
			}
		}
	}
	because(a.Record.Reversible)
	return r
}
