package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// FleetClusterStatus is what a cluster runs, and what it could. The hub writes the Direction, and whoever acts on the
// cluster the rest. They share one object, so that a go-ahead is either taken up or taken back, and never both.
type FleetClusterStatus struct {
	Direction `json:",inline"`

	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Answered is the serial of the last assignment that the cluster was looked at after.
	Answered int64 `json:"answered,omitempty"`
	// Version is the release that it runs. It is empty until the cluster has taken one, or is found to match one.
	// +kubebuilder:validation:MaxLength=253
	Version string `json:"version,omitempty"`
	// Channel is that of this release.
	Channel Channel `json:"channel,omitempty"`
	// Since is when it reached that version.
	Since *metav1.Time `json:"since,omitempty"`
	// Conditions are Connected, Authenticated, ControllersHealthy and CRDsRegistered.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=8
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	Facts      *ClusterFacts      `json:"facts,omitempty"`
	// Verdict is that of the Assessment.
	// +kubebuilder:validation:MaxLength=63
	Verdict    string      `json:"verdict,omitempty"`
	Assessment *Assessment `json:"assessment,omitempty"`
	// Attempt is the last that the cluster has made at a release.
	Attempt *Attempt `json:"attempt,omitempty"`
	// Plan names the UpdatePlan, in the cluster itself, for the release on offer or the one that is under way.
	Plan string `json:"plan,omitempty"`
	// ControllerVersion is that of the stile which acts on the cluster.
	ControllerVersion string `json:"controllerVersion,omitempty"`
}

// The conditions of a FleetCluster. It is upgraded only while all are true.
const (
	Connected          = "Connected"
	Authenticated      = "Authenticated"
	ControllersHealthy = "ControllersHealthy"
	CRDsRegistered     = "CRDsRegistered"
)

// A Direction is what the hub has decided for a cluster.
type Direction struct {
	State ClusterState `json:"state,omitempty"`
	// Reason is what a cluster that is Waiting waits for.
	Reason  WaitReason `json:"reason,omitempty"`
	Message string     `json:"message,omitempty"`
	// AvailableVersion is the release that it is offered.
	AvailableVersion string `json:"availableVersion,omitempty"`
	// PassedOver lists the newer releases that the cluster does not admit, the newest first.
	PassedOver []PassedOver `json:"passedOver,omitempty"`
	Assignment *Assignment  `json:"assignment,omitempty"`
}

// A ClusterState is how a cluster stands in its fleet.
//
// +kubebuilder:validation:Enum=UpToDate;BurningIn;Assessing;Waiting;Updating;NeedsPerson;Failed;Pinned;Inadmissible;Unhealthy;Unreachable
type ClusterState string

// The states of a cluster.
const (
	ClusterUpToDate     ClusterState = "UpToDate"
	ClusterBurningIn    ClusterState = "BurningIn"
	ClusterAssessing    ClusterState = "Assessing"
	ClusterWaiting      ClusterState = "Waiting"
	ClusterUpdating     ClusterState = "Updating"
	ClusterNeedsPerson  ClusterState = "NeedsPerson"
	ClusterFailed       ClusterState = "Failed"
	ClusterPinned       ClusterState = "Pinned"
	ClusterInadmissible ClusterState = "Inadmissible"
	ClusterUnhealthy    ClusterState = "Unhealthy"
	ClusterUnreachable  ClusterState = "Unreachable"
)

// A WaitReason is what keeps a cluster from a release that is on offer.
//
// +kubebuilder:validation:Enum=EarlierWave;BurnIn;Approval;Window;Concurrency;Paused;Halted;NoWave
type WaitReason string

// The reasons to wait.
const (
	ForEarlierWave WaitReason = "EarlierWave"
	ForBurnIn      WaitReason = "BurnIn"
	ForApproval    WaitReason = "Approval"
	ForWindow      WaitReason = "Window"
	ForConcurrency WaitReason = "Concurrency"
	WhilePaused    WaitReason = "Paused"
	WhileHalted    WaitReason = "Halted"
	WithNoWave     WaitReason = "NoWave"
)

// PassedOver is a release, with the first line of its compatibility that a cluster fails.
type PassedOver struct {
	Version string `json:"version"`
	// Field is such as compatibility.kubernetes.
	Field   string `json:"field"`
	Message string `json:"message"`
}

// An Assignment is all that a cluster is told. With no release, it only asks for a fresh look.
type Assignment struct {
	// Serial rises whenever the hub wants an answer, and AskedAt is when, by the hub's clock.
	Serial  int64       `json:"serial"`
	AskedAt metav1.Time `json:"askedAt"`
	// Release is the name of the PlatformRelease.
	Release string `json:"release,omitempty"`
	Version string `json:"version,omitempty"`
	Order   Order  `json:"order,omitempty"`
	// Attempt is the number of the one that may be made, and Digest that of the assessment which it must still match.
	Attempt int32  `json:"attempt,omitempty"`
	Digest  string `json:"digest,omitempty"`
	// Generation is that of the cluster's spec which a go-ahead is for. After an edit, such as a pin, it is void.
	Generation int64 `json:"generation,omitempty"`
	// ApprovedBy is the person who has let the cluster's own plan go ahead.
	ApprovedBy string `json:"approvedBy,omitempty"`
	// Confirm lists the manual steps that are done, and Accept the violations that hold nothing up.
	Confirm []string `json:"confirm,omitempty"`
	Accept  []string `json:"accept,omitempty"`
	// Windows are the wave's, for a cluster that has none of its own.
	Windows   []Window  `json:"windows,omitempty"`
	OnFailure OnFailure `json:"onFailure,omitempty"`
	// Estimates are the times that other clusters' steps have taken.
	Estimates []StepTime `json:"estimates,omitempty"`
}

// An Order is what a cluster is to do about its release.
//
// +kubebuilder:validation:Enum=Wait;Proceed;Abort
type Order string

// The orders.
const (
	// Wait has the release assessed. A plan that is under way pauses before its next step.
	Wait Order = "Wait"
	// Proceed has the plan begun, or go on.
	Proceed Order = "Proceed"
	// Abort ends a plan that is under way before its next step.
	Abort Order = "Abort"
)

// A StepTime is how long a step takes, its settling included.
type StepTime struct {
	ID   string          `json:"id"`
	Took metav1.Duration `json:"took"`
}

// ClusterFacts are what a release's compatibility is held against.
type ClusterFacts struct {
	// ID is the UID of the cluster's kube-system namespace.
	ID           string `json:"id,omitempty"`
	KubeVersion  string `json:"kubeVersion"`
	Distribution string `json:"distribution,omitempty"`
	// +kubebuilder:validation:MaxItems=500
	Components []InstalledComponent `json:"components,omitempty"`
	// Incomplete says that it may have other components too.
	Incomplete bool `json:"incomplete,omitempty"`
	// CRDs answers for each that a release asks for.
	// +kubebuilder:validation:MaxItems=500
	CRDs []CRDFact `json:"crds,omitempty"`
}

// An InstalledComponent is one that a cluster has.
type InstalledComponent struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
	// Chart is left out where it is Name.
	Chart   string `json:"chart,omitempty"`
	Version string `json:"version,omitempty"`
}

// A CRDFact says whether a cluster serves a version of a CRD.
type CRDFact struct {
	ServedCRD `json:",inline"`
	Served    bool `json:"served"`
}
