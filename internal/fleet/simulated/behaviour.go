package simulated

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

// A Member is how one cluster behaves. Its functions must give the same answer to the same question, until it is edited.
type Member struct {
	// Assess returns its verdict on a release, and its assessment: Clear(version, DefaultDuration) if nil. The version
	// and the ETA are filled in, and so is the digest where there is no obstacle. With no steps there is nothing to do.
	Assess func(version string) (verdict string, assessment v1alpha1.Assessment)
	// Step says how one step of an attempt goes. If nil, each takes its estimate.
	Step func(version string, attempt int32, step v1alpha1.StepSummary) Outcome
	// HeldByViolations has its plan wait after a violation, until that is accepted.
	HeldByViolations bool
	Spells           []Spell
	// Lag is how long it takes to answer the hub. It takes as long again to assess, and to begin.
	Lag time.Duration
	// Skew is how far its clock is ahead of the hub's.
	Skew time.Duration
}

// An Outcome is how a step goes.
type Outcome struct {
	// Took is the step's estimate if zero.
	Took time.Duration
	// Failure is the message of a step that is given up.
	Failure string
	// Violation is committed during the step. Its ID and its times are filled in.
	Violation *v1alpha1.Violation
}

// A Spell is a time of trouble, by the hub's clock.
type Spell struct {
	Trouble Trouble
	// To is zero for one that never ends.
	From, To time.Time
	Message  string
	// Unnoticed trouble is found only by a look that the hub asks for.
	Unnoticed bool
}

// A Trouble is what is wrong with a cluster. All but Silent are named after the condition that they make false.
type Trouble string

// The troubles.
const (
	Unreachable     Trouble = v1alpha1.Connected
	Unauthenticated Trouble = v1alpha1.Authenticated
	Unhealthy       Trouble = v1alpha1.ControllersHealthy
	CRDsMissing     Trouble = v1alpha1.CRDsRegistered
	// Silent does nothing and tells nothing, as an agent that is down.
	Silent Trouble = "Silent"
)

func (s Spell) covers(t time.Time) bool {
	return !t.Before(s.From) && (s.To.IsZero() || t.Before(s.To))
}

// DefaultDuration is how long a plan takes that nothing is known of.
const DefaultDuration = 10 * time.Minute

// Clear returns the assessment of a release in which nothing is found, with a plan of one step.
func Clear(version string, takes time.Duration) (verdict string, assessment v1alpha1.Assessment) {
	step := v1alpha1.StepSummary{ID: "upgrade", Name: "Upgrade to " + version, ETA: metav1.Duration{Duration: takes}}
	return string(component.Clear), v1alpha1.Assessment{Steps: []v1alpha1.StepSummary{step}}
}
