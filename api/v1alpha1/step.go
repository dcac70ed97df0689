package v1alpha1

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A Step is one thing that a plan does.
//
// +kubebuilder:validation:XValidation:message="only a manual step can be confirmed",rule="!has(self.confirmed) || !self.confirmed || has(self.action.manual)"
type Step struct {
	// +kubebuilder:validation:MaxLength=100
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`
	ID   string `json:"id"`
	Name string `json:"name"`
	// Commence lets the step go when its turn comes.
	// +optional
	Commence bool `json:"commence"`
	// Confirmed says that a person has done what a manual step asks.
	Confirmed bool `json:"confirmed,omitempty"`
	// CommencedBy is the user who last commenced or confirmed it, or skipped one of its gates.
	CommencedBy string `json:"commencedBy,omitempty"`
	// SkipGates names the gates that it passes without their holding.
	// +listType=set
	// +kubebuilder:validation:MaxItems=10
	SkipGates []Gate `json:"skipGates,omitempty"`
	// Joined says that it follows the step before it at once, since that one leaves something down or half done.
	// Joined steps start only when all of them are commenced, and no gate but world stands between them.
	Joined bool `json:"joined,omitempty"`
	// Suspend says that the component's reconciler would undo the step, and is suspended while it runs.
	Suspend bool `json:"suspend,omitempty"`
	// Component is the id of the component that it is for.
	Component   string   `json:"component,omitempty"`
	Description []string `json:"description,omitempty"`
	// Constraints say what is no longer possible once it has run, and what it needs.
	Constraints []string `json:"constraints,omitempty"`
	// +kubebuilder:validation:Enum=cluster;machine
	Granularity string   `json:"granularity"`
	Duration    Duration `json:"duration"`
	Impact      Impact   `json:"impact"`
	// Reversible is false for a step that cannot be undone. The first of those is the point of no return.
	Reversible bool `json:"reversible"`
	// Expect is the world as it was planned for.
	// +optional
	Expect Expectation `json:"expect,omitzero"`
	// Checks are a record's: each must hold for every object that it selects.
	Checks []ObjectCondition `json:"checks,omitempty"`
	Action Action            `json:"action"`
}

// Skips reports whether the step passes a gate unasked.
func (s *Step) Skips(gate Gate) bool { return slices.Contains(s.SkipGates, gate) }

// The granularities.
const (
	ClusterGranularity = "cluster"
	MachineGranularity = "machine"
)

// A Gate is a condition that must hold before a step starts.
//
// +kubebuilder:validation:Enum=window;conduct;world;operations;checks;health
type Gate string

// The gates.
const (
	WindowGate     Gate = "window"
	ConductGate    Gate = "conduct"
	WorldGate      Gate = "world"
	OperationsGate Gate = "operations"
	ChecksGate     Gate = "checks"
	HealthGate     Gate = "health"
)

// Duration is how long a step takes.
type Duration struct {
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]+)?(ns|us|µs|ms|s|m|h)){1,2}([0-9]{1,6}(\.[0-9]+)?(ns|us|µs|ms|s|m))?$`
	ETA metav1.Duration `json:"eta"`
	// Deadline is how long after its start it fails. With none, it goes on trying.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]+)?(ns|us|µs|ms|s|m|h)){1,2}([0-9]{1,6}(\.[0-9]+)?(ns|us|µs|ms|s|m))?$`
	Deadline *metav1.Duration `json:"deadline,omitempty"`
	// Info shows the sum behind the estimate.
	Info []string `json:"info,omitempty"`
}

// Impact is who feels a step.
type Impact struct {
	Users     Level    `json:"users"`
	Workloads Level    `json:"workloads"`
	Info      []string `json:"info,omitempty"`
	// Outages names the workloads that are down from this step until the last that is joined to it has completed.
	Outages []ObjectRef `json:"outages,omitempty"`
}

// A Level is how much something is felt.
//
// +kubebuilder:validation:Enum=none;minor;major
type Level string

// The levels.
const (
	NoImpact    Level = "none"
	MinorImpact Level = "minor"
	MajorImpact Level = "major"
)

// An Expectation holds the facts that a step's planning rests on. While one does not hold, the step waits.
type Expectation struct {
	// KubeVersion is the cluster's major and minor version, as 1.34.
	KubeVersion string `json:"kubeVersion,omitempty"`
	// Release is how the component is installed.
	Release *ExpectedRelease `json:"release,omitempty"`
	Objects []ExpectedObject `json:"objects,omitempty"`
	// Unused names the CRDs that have no objects.
	Unused []string `json:"unused,omitempty"`
}

// An ExpectedRelease is the state of an installed component.
type ExpectedRelease struct {
	// Absent says that it is not installed.
	Absent bool `json:"absent,omitempty"`
	// Version is the chart's.
	Version string `json:"version,omitempty"`
	// Revision is Helm's newest deployed one, where that is known beforehand.
	Revision int32 `json:"revision,omitempty"`
}

// An ExpectedObject is the state of an object that a step acts on.
type ExpectedObject struct {
	ObjectRef `json:",inline"`
	// Absent says that there is no such object.
	Absent bool `json:"absent,omitempty"`
	// UID tells it from another of the same name.
	UID string `json:"uid,omitempty"`
	// Generation is that of its spec, where a change to that matters.
	Generation int64 `json:"generation,omitempty"`
}

// An ObjectRef names an object.
type ObjectRef struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Namespace is empty for a cluster-scoped object.
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}
