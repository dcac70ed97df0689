package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// A Fleet is the order in which clusters take a release, and what each wave must show before the next one starts.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories=stile
// +kubebuilder:printcolumn:name=Clusters,type=integer,JSONPath=`.status.clusters`
// +kubebuilder:printcolumn:name=Paused,type=boolean,JSONPath=`.spec.paused`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.message`
// +kubebuilder:validation:XValidation:message="the name may have at most 63 characters",rule="size(self.metadata.name) <= 63"
type Fleet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec FleetSpec `json:"spec"`
	// +optional
	Status FleetStatus `json:"status,omitzero"`
}

// A FleetList is a list of fleets.
//
// +kubebuilder:object:root=true
type FleetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []Fleet `json:"items"`
}

// FleetSpec is how releases are rolled out.
type FleetSpec struct {
	// Waves take each release in this order.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=50
	// +kubebuilder:validation:XValidation:message="two waves have one name",rule="self.all(a, self.exists_one(b, a.name == b.name))"
	Waves []Wave `json:"waves"`
	// Paused starts no plan, and has those that are under way pause before their next step.
	Paused bool `json:"paused,omitempty"`
	// +optional
	Policy FleetPolicy `json:"policy,omitzero"`
	// Discovery makes a release of each new version of a chart.
	Discovery *Discovery `json:"discovery,omitempty"`
	// AgentTimeout is how long an agent may take to answer before its cluster is unreachable: 5m if left out.
	// +kubebuilder:validation:XValidation:message="must be a duration of 1s at least, such as 5m",rule="duration(self) >= duration('1s')"
	AgentTimeout *metav1.Duration `json:"agentTimeout,omitempty"`
	// Approvals are what people have allowed. stile fleet approve, expedite and resume add them.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=500
	Approvals []Approval `json:"approvals,omitempty"`
}

// A Wave is a group of clusters that take a release together.
type Wave struct {
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`
	Name string `json:"name"`
	// BurnIn is how long it must stay healthy on a release before the next wave starts.
	// +kubebuilder:validation:XValidation:message="must be a duration, such as 24h",rule="duration(self) >= duration('0s')"
	// +optional
	BurnIn metav1.Duration `json:"burnIn,omitzero"`
	// PinnedVersion is for its clusters that have no pin of their own.
	PinnedVersion PlatformVersion `json:"pinnedVersion,omitempty"`
	// MaxConcurrent is how many of its clusters may be upgraded at once, as 5 or 10%: 1 if left out.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^([1-9][0-9]?|100)%$`
	// +kubebuilder:validation:XValidation:message="must be from 1 to 1000000, or a percentage",rule="type(self) in [string] || self >= 1 && self <= 1000000"
	MaxConcurrent *intstr.IntOrString `json:"maxConcurrent,omitempty"`
	// FailureBudget is how many of its clusters may fail or misbehave before the release is halted: 0 if left out.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^([1-9]?[0-9]|100)%$`
	// +kubebuilder:validation:XValidation:message="must be from 0 to 1000000, or a percentage",rule="type(self) in [string] || self >= 0 && self <= 1000000"
	FailureBudget *intstr.IntOrString `json:"failureBudget,omitempty"`
	// MaxUnhealthy is how many of the clusters that took a release may have trouble without the burn-in starting over:
	// 0 if left out.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^([1-9]?[0-9]|100)%$`
	// +kubebuilder:validation:XValidation:message="must be from 0 to 1000000, or a percentage",rule="type(self) in [string] || self >= 0 && self <= 1000000"
	MaxUnhealthy *intstr.IntOrString `json:"maxUnhealthy,omitempty"`
	// MinClusters is how many must have burnt a release in for the next wave to need no approval: 1 if left out.
	// +kubebuilder:validation:Minimum=0
	MinClusters *int32 `json:"minClusters,omitempty"`
	// Windows are the times at which its clusters may be upgraded. With none, they may at any time.
	// +kubebuilder:validation:MaxItems=50
	Windows []Window `json:"windows,omitempty"`
	// Approval is Manual where it takes no release until a person says so, and Automatic if left out.
	// +kubebuilder:validation:Enum=Automatic;Manual
	Approval string `json:"approval,omitempty"`
}

// The values of a wave's Approval.
const (
	AutomaticApproval = "Automatic"
	ManualApproval    = "Manual"
)

// A FleetPolicy is what may happen to a cluster with no person asked.
type FleetPolicy struct {
	// Fixes are the kinds that a plan may make. A plan with any other waits for approval.
	// +listType=set
	Fixes []FixKind `json:"fixes,omitempty"`
	// OnFailure is RollBack if left out.
	OnFailure OnFailure `json:"onFailure,omitempty"`
}

// A FixKind is the key of a fix in a step's action.
//
// +kubebuilder:validation:Enum=backUp;restore;applyCRDs;migrateObjects;adopt;keep;recreate;delete;patch;rewriteManifest
type FixKind string

// OnFailure says what becomes of a failed plan's earlier steps. The step that failed is rolled back in any case.
//
// +kubebuilder:validation:Enum=RollBack;Stop
type OnFailure string

// The values of OnFailure.
const (
	// RollBackOnFailure undoes them, where that needs no person.
	RollBackOnFailure OnFailure = "RollBack"
	StopOnFailure     OnFailure = "Stop"
)

// Discovery is a chart whose versions are the platform's.
type Discovery struct {
	// Repository is the address of a chart repository or an OCI folder, with no login.
	// +kubebuilder:validation:MaxLength=2000
	// +kubebuilder:validation:Pattern=`^(https?|oci)://[^/@?#\s]+(/[^?#\s]*)?$`
	Repository string `json:"repository"`
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=180
	Chart string `json:"chart"`
	// Name is that of the Helm release, where that is not Chart.
	// +kubebuilder:validation:MaxLength=53
	Name string `json:"name,omitempty"`
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`
	// Versions is a range as a record writes it, such as ">=1.4.0 <2.0.0".
	Versions string `json:"versions,omitempty"`
	// ChannelAnnotation is the chart's annotation that names its channel: stile.dev/channel if left out.
	ChannelAnnotation string `json:"channelAnnotation,omitempty"`
	// Interval is how often the repository is read: 10m if left out.
	// +kubebuilder:validation:XValidation:message="must be a duration of 1s at least, such as 10m",rule="duration(self) >= duration('1s')"
	Interval *metav1.Duration `json:"interval,omitempty"`
	// ServiceAccountName is one of the controller's accounts in stile-system. Its imagePullSecrets are the logins.
	// +kubebuilder:validation:MaxLength=253
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
}

// An Approval is one thing that a person has allowed of a release.
//
// +kubebuilder:validation:XValidation:message="an approval of the type Wave needs a wave",rule="self.type != 'Wave' || has(self.wave)"
// +kubebuilder:validation:XValidation:message="an approval of the type Cluster needs a cluster, an attempt and a digest",rule="self.type != 'Cluster' || has(self.cluster) && has(self.attempt) && has(self.digest)"
// +kubebuilder:validation:XValidation:message="an approval of the type Expedite needs a reason",rule="self.type != 'Expedite' || has(self.reason)"
type Approval struct {
	Type    ApprovalType    `json:"type"`
	Version PlatformVersion `json:"version"`
	// Wave is the one that may start, or whose burn-in is cut short. An Expedite with none is for every wave.
	// +kubebuilder:validation:MaxLength=63
	Wave string `json:"wave,omitempty"`
	// Unproven lets that wave start even if the one before it has proved nothing.
	Unproven bool `json:"unproven,omitempty"`
	// Cluster is NAMESPACE/NAME.
	// +kubebuilder:validation:MaxLength=127
	Cluster string `json:"cluster,omitempty"`
	// Attempt and Digest tell which plan of the cluster was read. Another is not approved.
	Attempt int32 `json:"attempt,omitempty"`
	// +kubebuilder:validation:MaxLength=100
	Digest string `json:"digest,omitempty"`
	// Confirm lists that plan's manual steps that are done, and Accept its violations that hold nothing up.
	Confirm []string `json:"confirm,omitempty"`
	Accept  []string `json:"accept,omitempty"`
	// Failures are those that no longer count toward a budget.
	Failures []AttemptRef `json:"failures,omitempty"`
	// By is the user who gave it. The hub's admission policy keeps it true.
	// +kubebuilder:validation:MaxLength=500
	By string      `json:"by"`
	At metav1.Time `json:"at"`
	// +kubebuilder:validation:MaxLength=500
	Reason string `json:"reason,omitempty"`
}

// An ApprovalType is what an approval allows.
//
// +kubebuilder:validation:Enum=Wave;Cluster;Expedite;Resume
type ApprovalType string

// The types of approval.
const (
	// WaveApproval lets a wave start that is Manual, or with Unproven one that follows a wave which has proved nothing.
	WaveApproval ApprovalType = "Wave"
	// ClusterApproval lets one cluster's plan go ahead when its turn comes, or be tried again.
	ClusterApproval ApprovalType = "Cluster"
	// ExpediteApproval ends a burn-in as soon as its clusters have been seen to be healthy.
	ExpediteApproval ApprovalType = "Expedite"
	// ResumeApproval lifts a halt.
	ResumeApproval ApprovalType = "Resume"
)

// An AttemptRef names one thing that went wrong with an attempt at a release.
type AttemptRef struct {
	// Cluster is NAMESPACE/NAME.
	Cluster string `json:"cluster"`
	Attempt int32  `json:"attempt"`
	// Fault is left out where its plan has failed.
	Fault Fault `json:"fault,omitempty"`
}

// A Fault counts against an attempt whose plan need not have failed.
//
// +kubebuilder:validation:Enum=Misbehaved;Undone
type Fault string

// The faults.
const (
	Misbehaved Fault = "Misbehaved"
	// Undone is a completed attempt on a cluster that has gone back to an older release since.
	Undone Fault = "Undone"
)
