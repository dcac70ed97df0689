package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// An Assessment is a cluster's own check of a release, and the outline of its plan. It holds no value of a chart.
type Assessment struct {
	Version string `json:"version"`
	// Digest identifies what the plan would do and what was found. It is empty where there is no plan that can run.
	Digest string `json:"digest,omitempty"`
	// Obstacle says why there is none. No approval gets past it.
	Obstacle string `json:"obstacle,omitempty"`
	// NeedsPerson says why no policy lets the plan go ahead unread, such as a manual step or a downgrade.
	NeedsPerson string `json:"needsPerson,omitempty"`
	// Fixes are the kinds that the plan makes.
	Fixes []FixKind `json:"fixes,omitempty"`
	// ETA is the sum of the steps' estimates.
	// +optional
	ETA metav1.Duration `json:"eta,omitzero"`
	// +kubebuilder:validation:MaxItems=500
	Moves []MoveSummary `json:"moves,omitempty"`
	// Findings are the gravest. OmittedFindings counts the rest.
	// +kubebuilder:validation:MaxItems=50
	Findings        []FindingSummary `json:"findings,omitempty"`
	OmittedFindings int32            `json:"omittedFindings,omitempty"`
	// Skipped lists what could not be checked.
	// +kubebuilder:validation:MaxItems=50
	Skipped []string `json:"skipped,omitempty"`
	// +kubebuilder:validation:MaxItems=1000
	Steps []StepSummary `json:"steps,omitempty"`
}

// A MoveSummary is one component's way to a release.
type MoveSummary struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
	// From is empty for an install.
	From    string `json:"from,omitempty"`
	To      string `json:"to,omitempty"`
	Verdict string `json:"verdict"`
	// Rollback is the outlook, as stile check gives it.
	Rollback string `json:"rollback,omitempty"`
}

// A FindingSummary is a finding, or under the hazard "record" a step that a record asks for.
type FindingSummary struct {
	Component string `json:"component"`
	Hazard    string `json:"hazard"`
	Severity  string `json:"severity"`
	// Object is such as Deployment kilns/kiln.
	Object   string `json:"object,omitempty"`
	Message  string `json:"message"`
	Accepted bool   `json:"accepted,omitempty"`
	// +kubebuilder:validation:MaxItems=10
	Steps []Advice `json:"steps,omitempty"`
}

// Advice is one thing to do about a finding.
type Advice struct {
	Description string `json:"description"`
	// Run is a shell command. stile shows it, and never runs it.
	Run string `json:"run,omitempty"`
}

// A StepSummary is a step of a plan that lies in another cluster.
type StepSummary struct {
	// +kubebuilder:validation:MaxLength=100
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Component string          `json:"component,omitempty"`
	ETA       metav1.Duration `json:"eta"`
	// OneWay marks a step that cannot be undone. The first of those is the point of no return.
	OneWay bool `json:"oneWay,omitempty"`
	// Manual marks one that a person must do and confirm.
	Manual bool `json:"manual,omitempty"`
	// The rest is empty until the plan has begun.
	Status    State            `json:"status,omitempty"`
	StartedAt *metav1.Time     `json:"startedAt,omitempty"`
	Took      *metav1.Duration `json:"took,omitempty"`
}

// An Attempt is one run of a release's plan on a cluster, with its way back. It is stored before the plan is.
type Attempt struct {
	// +kubebuilder:validation:MaxLength=63
	Version string `json:"version"`
	// Number counts the cluster's attempts at this version, from 1.
	Number int32 `json:"number"`
	// Digest is that of the assessment that it was begun on.
	Digest string `json:"digest"`
	// Status is its plan's, and Failed from the moment that a step is given up.
	Status  State  `json:"status"`
	Message string `json:"message,omitempty"`
	// NeedsPerson says that it waits for a step to be confirmed, or a violation to be accepted.
	NeedsPerson bool        `json:"needsPerson,omitempty"`
	StartedAt   metav1.Time `json:"startedAt"`
	// EndedAt is empty for as long as the plan, or its way back, may act.
	EndedAt *metav1.Time `json:"endedAt,omitempty"`
	// RolledBack says that the cluster is as it was before.
	RolledBack bool `json:"rolledBack,omitempty"`
	// Work identifies the steps as they were planned. The hub runs no plan that was edited in the cluster.
	Work string `json:"work,omitempty"`
	// +kubebuilder:validation:MaxItems=1000
	Steps []StepSummary `json:"steps,omitempty"`
	// +kubebuilder:validation:MaxItems=50
	Violations []Violation `json:"violations,omitempty"`
	// Misbehaved says that one of them is not excused by the cluster's own settings. It counts toward the failure budget.
	Misbehaved bool `json:"misbehaved,omitempty"`
}

// Underway reports whether there is an attempt, and it may still act.
func (a *Attempt) Underway() bool { return a != nil && a.EndedAt == nil }
