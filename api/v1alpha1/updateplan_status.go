package v1alpha1

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A State is how a plan or a step stands.
//
// +kubebuilder:validation:Enum=NotStarted;Scheduled;InProgress;Stuck;Paused;Completed;Failed;Aborted
type State string

// The states.
const (
	// NotStarted is a step that is not commenced.
	NotStarted State = "NotStarted"
	// Scheduled is commenced and waiting: for its turn, a window, a gate or a person.
	Scheduled  State = "Scheduled"
	InProgress State = "InProgress"
	// Stuck has overrun its estimate, and goes on trying.
	Stuck State = "Stuck"
	// Paused is a plan whose next step is not commenced.
	Paused    State = "Paused"
	Completed State = "Completed"
	Failed    State = "Failed"
	Aborted   State = "Aborted"
)

// Ended reports whether nothing more will happen.
func (s State) Ended() bool { return s == Completed || s == Failed || s == Aborted }

// UpdatePlanStatus is all that a run needs to go on, wherever it is taken up.
type UpdatePlanStatus struct {
	Status  State  `json:"status,omitempty"`
	Message string `json:"message,omitempty"`
	// Step is the id of the step that runs, is next, or ended the plan.
	Step string `json:"step,omitempty"`
	// Progress counts the completed steps, as 2/5.
	Progress           string       `json:"progress,omitempty"`
	ObservedGeneration int64        `json:"observedGeneration,omitempty"`
	StartedAt          *metav1.Time `json:"startedAt,omitempty"`
	EndedAt            *metav1.Time `json:"endedAt,omitempty"`
	// Suspended is the id of the component whose reconciler the run has suspended, or is about to.
	Suspended string `json:"suspended,omitempty"`
	// Violations are the breaches of the rules of conduct that were seen.
	Violations []Violation `json:"violations,omitempty"`
	// Conditions has Completed and Failed, for kubectl wait.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// +kubebuilder:validation:MaxItems=1000
	Steps []StepStatus `json:"steps,omitempty"`
}

// Of returns the status of the step with an id, which is NotStarted where there is none.
func (s *UpdatePlanStatus) Of(id string) StepStatus {
	if i := slices.IndexFunc(s.Steps, func(step StepStatus) bool { return step.ID == id }); i >= 0 {
		return s.Steps[i]
	}
	return StepStatus{ID: id, Status: NotStarted}
}

// StepStatus is how one step stands.
type StepStatus struct {
	// Number is its place in the plan, from 1.
	// +kubebuilder:validation:Minimum=1
	Number  int32  `json:"number"`
	ID      string `json:"id"`
	Name    string `json:"name"`
	Status  State  `json:"status"`
	Message string `json:"message,omitempty"`
	// Gate is the one that keeps it from starting.
	Gate      Gate         `json:"gate,omitempty"`
	StartedAt *metav1.Time `json:"startedAt,omitempty"`
	// Duration is how long it took, once it has ended.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]+)?(ns|us|µs|ms|s|m|h)){1,2}([0-9]{1,6}(\.[0-9]+)?(ns|us|µs|ms|s|m))?$`
	Duration *metav1.Duration `json:"duration,omitempty"`
	// Phase is the part of a started step that runs.
	Phase Phase `json:"phase,omitempty"`
	// Waiting says that it has nothing under way, so that the plan can be aborted here.
	Waiting bool `json:"waiting,omitempty"`
	// Failure is set from the moment that it is given up.
	Failure *Failure `json:"failure,omitempty"`
	// +optional
	Checkpoint Checkpoint `json:"checkpoint,omitzero"`
}

// A Phase is a part of a started step.
//
// +kubebuilder:validation:Enum=Acting;Verifying;RollingBack;VerifyingRollback;CleaningUp
type Phase string

// The phases.
const (
	Acting            Phase = "Acting"
	Verifying         Phase = "Verifying"
	RollingBack       Phase = "RollingBack"
	VerifyingRollback Phase = "VerifyingRollback"
	CleaningUp        Phase = "CleaningUp"
)

// A Failure is why a step was given up, and what came of the way back.
type Failure struct {
	At    metav1.Time `json:"at"`
	Cause string      `json:"cause"`
	// Fixes counts those of the way back that are done.
	Fixes int32 `json:"fixes,omitempty"`
	// Rollback is empty until it is known, and for a step that is no upgrade.
	Rollback RollbackResult `json:"rollback,omitempty"`
}

// A RollbackResult is what came of the way back from a failed upgrade.
//
// +kubebuilder:validation:Enum=Succeeded;Failed;NotTried
type RollbackResult string

// The results of a rollback.
const (
	RollbackSucceeded RollbackResult = "Succeeded"
	RollbackFailed    RollbackResult = "Failed"
	RollbackNotTried  RollbackResult = "NotTried"
)

// A Checkpoint is what an action stores before it acts, so that it can be run again.
type Checkpoint struct {
	Fix     *FixCheckpoint     `json:"fix,omitempty"`
	Pin     *PinCheckpoint     `json:"pin,omitempty"`
	Release *ReleaseCheckpoint `json:"release,omitempty"`
	Nodes   *NodesCheckpoint   `json:"nodes,omitempty"`
	// Reached is how far an upgrade has got. While it is empty, any part of the new version may be applied.
	Reached Stage `json:"reached,omitempty"`
}

// A Stage is a point in an upgrade.
//
// +kubebuilder:validation:Enum=Prepared;Hooks;Applied
type Stage string

// The stages.
const (
	// Prepared has changed nothing.
	Prepared Stage = "Prepared"
	// Hooks may have run those that come first, and has applied no object.
	Hooks Stage = "Hooks"
	// Applied has applied every object.
	Applied Stage = "Applied"
)

// Unapplied reports whether an upgrade is known to have applied no object.
func (c Checkpoint) Unapplied() bool { return c.Reached == Prepared || c.Reached == Hooks }

// A ReleaseCheckpoint is a component's last good state, before its upgrade.
type ReleaseCheckpoint struct {
	// Version is the chart's. It is empty where the component was not installed.
	Version string `json:"version,omitempty"`
	// Revision is Helm's.
	Revision int32 `json:"revision,omitempty"`
	// Pin is what its HelmRelease or Application asked for, where that is a range or a digest.
	Pin string `json:"pin,omitempty"`
	// Secret, beside the plan, holds the fields of that object other than the pin which the upgrade changes.
	Secret string `json:"secret,omitempty"`
}

// A Violation is a breach of a rule of conduct.
type Violation struct {
	// ID is RULE:COMPONENT:STEP, with the step that ran or was next.
	ID        string       `json:"id"`
	Rule      string       `json:"rule"`
	Component string       `json:"component"`
	From      metav1.Time  `json:"from"`
	To        *metav1.Time `json:"to,omitempty"`
	Reason    string       `json:"reason,omitempty"`
	Message   string       `json:"message,omitempty"`
}
