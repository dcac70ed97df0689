package rehearse

import (
	"time"

	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/component"
)

// The type of a Report, which people keep and cite: a key, once written, keeps its meaning.
const (
	APIVersion = "stile.dev/v1alpha1"
	Kind       = "RehearsalReport"
)

// A Report is the result of a rehearsal.
type Report struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	Time       time.Time `json:"time"`
	// KubeVersion is the sandbox's.
	KubeVersion string            `json:"kubeVersion"`
	Verdict     component.Verdict `json:"verdict"`
	// Agrees says that nothing was missed or refuted.
	Agrees     bool     `json:"agrees"`
	Components []Result `json:"components"`
	// Plans has the run of each cluster's plan.
	Plans []PlanRun `json:"plans"`
	// Skipped lists what could not be read of the sources.
	Skipped []component.Skip `json:"skipped"`
	// Incomplete says that moves may be missing for want of those parts.
	Incomplete bool `json:"incomplete"`
	// Limits lists what no rehearsal can show.
	Limits []string `json:"limits"`
}

// A Result is the rehearsal of one component.
type Result struct {
	Name      string              `json:"name"`
	Namespace string              `json:"namespace"`
	Cluster   string              `json:"cluster"`
	Deployer  component.Deployer  `json:"deployer"`
	Apply     component.ApplyMode `json:"apply,omitempty"`
	Move      component.MoveKind  `json:"move"`
	From      string              `json:"from"`
	To        string              `json:"to"`
	// FromDigest and ToDigest identify the charts, where the sides are charts.
	FromDigest string `json:"fromDigest,omitempty"`
	ToDigest   string `json:"toDigest,omitempty"`
	// Predicted and Reason are check's. Verdict is the same, or a worse one where the sandbox showed more.
	Predicted component.Verdict `json:"predicted"`
	Reason    string            `json:"reason"`
	Verdict   component.Verdict `json:"verdict"`
	// Standing is the verdict without what has been accepted. It decides the exit status.
	Standing component.Verdict `json:"-"`

	Install       Stage        `json:"install"`
	Upgrade       Stage        `json:"upgrade"`
	Comparisons   []Comparison `json:"comparisons"`
	Interventions []string     `json:"interventions"`
	Rollback      Rollback     `json:"rollback"`
	Skipped       []string     `json:"skipped"`
}

// An Agreement is how a prediction and the sandbox compare.
type Agreement string

// The agreements. The first two are faults of stile's.
const (
	Missed    Agreement = "missed"    // seen, and not predicted
	Refuted   Agreement = "refuted"   // predicted, and not seen where it would have been
	Confirmed Agreement = "confirmed" // predicted and seen
	Untested  Agreement = "untested"  // beyond what the sandbox could settle
	Harmless  Agreement = "harmless"  // seen, and not the kind of thing that check reports
)

// Agreements lists every agreement, the one most in need of reading first.
var Agreements = []Agreement{Missed, Refuted, Confirmed, Untested, Harmless}

// Disagrees reports whether the sandbox has proved the prediction wrong.
func (a Agreement) Disagrees() bool { return a == Missed || a == Refuted }

// A Comparison sets what was predicted of an object beside what was observed. Either may be missing.
type Comparison struct {
	Agreement Agreement     `json:"agreement"`
	Object    component.Ref `json:"object,omitzero"`
	Predicted *Prediction   `json:"predicted,omitempty"`
	Observed  *Observation  `json:"observed,omitempty"`
}

// A Prediction is a finding of check's, without its fix.
type Prediction struct {
	Hazard   string             `json:"hazard"`
	Severity component.Severity `json:"severity"`
	Message  string             `json:"message"`
	Accepted bool               `json:"accepted"`
}

// A Rollback sets the predicted outlook beside the way back as it went.
type Rollback struct {
	Outlook assess.Outlook `json:"outlook"`
	Stage
	// Unrecovered names what held data before the upgrade, and is gone or empty after the rollback.
	Unrecovered []component.Ref `json:"unrecovered"`
	// Dropped names what the upgrade brought to hold data, and the rollback deleted.
	Dropped   []component.Ref `json:"dropped"`
	Agreement Agreement       `json:"agreement"`
}

// Disagreements counts what was missed or refuted.
func (r Result) Disagreements() (count int) {
	for _, comparison := range r.Comparisons {
		if comparison.Agreement.Disagrees() {
			count++
		}
	}
	if r.Rollback.Agreement.Disagrees() {
		count++
	}
	return count
}
