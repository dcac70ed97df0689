package component

import "slices"

// Severity is SARIF's.
type Severity string

// The severities.
const (
	// Error: it will fail, lose data or silently not take effect.
	Error Severity = "error"
	// Warning: it may, and what is at hand cannot settle it.
	Warning Severity = "warning"
	// Note: worth knowing; it changes no verdict.
	Note Severity = "note"
)

// Rank orders severities, the worst first.
func (s Severity) Rank() int { return slices.Index([]Severity{Error, Warning, Note}, s) }

// A Finding is one case of a hazard, with its fix.
type Finding struct {
	Hazard   string   `json:"hazard"`
	Severity Severity `json:"severity"`
	Object   Ref      `json:"object,omitzero"`
	Field    string   `json:"field,omitempty"`
	Message  string   `json:"message"`
	Accepted bool     `json:"accepted"`
	Steps    []Step   `json:"steps"`
	// AcceptedBecause is the reason that a settings file gives.
	AcceptedBecause string `json:"acceptedBecause,omitempty"`

	// Headline says what to do, in a few words. Findings with the same one are shown together.
	Headline string `json:"-"`
	// Blocks marks an error that has no fix in place.
	Blocks bool `json:"-"`
	// Irreversible says, as a sentence, what cannot be had back once the upgrade has run.
	Irreversible string `json:"-"`
	// Unused says that it would be worse if Object, a CRD, had any objects.
	Unused bool `json:"-"`
	// Version is the one that a chart's upgrade note is about, where it names one.
	Version string `json:"-"`
	// Pods is how many pods restart, for the restart hazard.
	Pods int `json:"-"`
}

// When places a step relative to the upgrade itself.
type When string

// The places of a step.
const (
	Before When = "before"
	After  When = "after"
)

// A Step is one thing to do.
type Step struct {
	ID          string `json:"id"`
	Description string `json:"description"`
	Reason      string `json:"reason,omitempty"`
	// Run is a command for a POSIX shell that runs as printed.
	Run  string `json:"run,omitempty"`
	When When   `json:"when,omitempty"`
	// Deployers names those that a record's step is for, where the steps of every deployer are shown.
	Deployers []Deployer `json:"deployers,omitempty"`
	// SettledBy names the checks and hazards that find every cluster in which a record's step has yet to be taken.
	SettledBy []string `json:"-"`
	Fix       Fix      `json:"-"`
}
