// Package record reads upgrade records, in which people write down a component's version boundaries, and matches
// moves against them. It also lints and drafts records, and works out where to stop when one jump is blocked.
package record

import (
	"time"

	"stile.dev/stile/internal/component"
)

// The two formats. stile's is a superset of AICR's: the fields tagged only:"stile" are what it adds.
const (
	aicrFormat  = "aicr.run/v1beta1"
	stileFormat = "stile.dev/v1alpha1"
	recordKind  = "ComponentUpgrades"
)

// A File is one component's record. It is never changed once it is loaded.
type File struct {
	place       `yaml:"-"`
	APIVersion  string        `yaml:"apiVersion"`
	Kind        string        `yaml:"kind"`
	Component   string        `yaml:"component"`
	Charts      []Chart       `yaml:"charts,omitempty" only:"stile"`
	VersionOf   string        `yaml:"versionOf,omitempty" only:"stile" oneOf:"chart app"`
	StepLimit   string        `yaml:"stepLimit,omitempty" oneOf:"minor major"`
	References  []string      `yaml:"references,omitempty" only:"stile"`
	Requires    []Requirement `yaml:"requires,omitempty" only:"stile"`
	Transitions []Transition  `yaml:"transitions,omitempty"`
	Notes       []Note        `yaml:"notes,omitempty" only:"stile"`
	Replaces    *Replacement  `yaml:"replaces,omitempty"`

	// Path is where the record was read from.
	Path string `yaml:"-"`
	// builtIn marks a record of the embedded library, which is held to softer rules because it ages.
	builtIn bool
	// guessed is the chart that the record was chosen for by name alone.
	guessed *Chart
}

// ByApp reports whether the record's versions are those of the application rather than of its chart.
func (f *File) ByApp() bool { return f != nil && f.VersionOf == "app" }

// A Transition describes the moves from any version in From to any in To.
type Transition struct {
	place             `yaml:"-"`
	From              Range `yaml:"from"`
	To                Range `yaml:"to"`
	Claim             `yaml:",inline"`
	Precondition      string             `yaml:"precondition,omitempty"`
	Reversible        *bool              `yaml:"reversible,omitempty"`
	ReversibleNotes   string             `yaml:"reversibleNotes,omitempty"`
	RequiredStop      bool               `yaml:"requiredStop,omitempty"`
	Skips             []Version          `yaml:"skips,omitempty"`
	Hooks             []Hook             `yaml:"hooks,omitempty"`
	AffectedResources []AffectedResource `yaml:"affectedResources,omitempty"`
	Checks            []Check            `yaml:"checks,omitempty" only:"stile"`
	Impact            *Impact            `yaml:"impact,omitempty" only:"stile"`
	ETA               time.Duration      `yaml:"eta,omitempty" only:"stile"`
	References        []string           `yaml:"references,omitempty"`
}

// A Claim is a verdict with its evidence or its steps.
type Claim struct {
	Verdict         component.Verdict `yaml:"verdict" oneOf:"safe manual blocked"`
	VerifiedBy      string            `yaml:"verifiedBy,omitempty"`
	Summary         string            `yaml:"summary"`
	StepsByDeployer []StepGroup       `yaml:"stepsByDeployer,omitempty"`
}

// A Replacement joins the removal of Component and the addition of the record's own into one move.
type Replacement struct {
	place     `yaml:"-"`
	Component string `yaml:"component"`
	Claim     `yaml:",inline"`
}

// A StepGroup is the steps of some deployers. With Deployers left out, it is for all that no other group names.
type StepGroup struct {
	place     `yaml:"-"`
	Deployers []component.Deployer `yaml:"deployers,omitempty,flow"`
	Steps     []Step               `yaml:"steps"`
}

// A Step is one thing that a person does. Run is shown and never executed.
type Step struct {
	place       `yaml:"-"`
	ID          string         `yaml:"id"`
	Description string         `yaml:"description"`
	Reason      string         `yaml:"reason,omitempty"`
	Run         string         `yaml:"run,omitempty" only:"stile"`
	When        component.When `yaml:"when,omitempty" only:"stile" oneOf:"before after"`
	SettledBy   []string       `yaml:"settledBy,omitempty,flow" only:"stile"`
}

// A Hook is a migration manifest that AICR applies by itself. For stile it is a step.
type Hook struct {
	place `yaml:"-"`
	File  string `yaml:"file"`
	Phase string `yaml:"phase" oneOf:"pre-upgrade post-upgrade"`
}

// An AffectedResource names the kinds of one API group that a transition touches.
type AffectedResource struct {
	Group string   `yaml:"group"`
	Kinds []string `yaml:"kinds,flow"`
}

// Impact is what a transition does to a cluster's users and workloads while it runs.
type Impact struct {
	Users     string   `yaml:"users,omitempty" oneOf:"none minor major"`
	Workloads string   `yaml:"workloads,omitempty" oneOf:"none minor major"`
	Info      []string `yaml:"info,omitempty"`
}

// A Note is a change that touches only some users. It is shown to a move that reaches At and changes no verdict.
type Note struct {
	place      `yaml:"-"`
	At         Version  `yaml:"at"`
	Summary    string   `yaml:"summary"`
	References []string `yaml:"references,omitempty"`
}

// verdict is the written one, except that a hook is work for a person, since stile does not apply it.
func (t *Transition) verdict() component.Verdict {
	if t.Verdict == component.Safe && len(t.Hooks) > 0 {
		return component.Manual
	}
	return t.Verdict
}

func (t *Transition) oneWay() bool { return t.Reversible != nil && !*t.Reversible }
