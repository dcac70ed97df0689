package v1alpha1

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// An UpdatePlan is an upgrade of one cluster as data: what happens, in which order, who feels it and how long it takes.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=stile
// +kubebuilder:printcolumn:name=Target,type=string,JSONPath=`.spec.target`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.status`
// +kubebuilder:printcolumn:name=Done,type=string,JSONPath=`.status.progress`
// +kubebuilder:printcolumn:name=Step,type=string,JSONPath=`.status.step`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.message`
// +kubebuilder:printcolumn:name=Source,type=string,JSONPath=`.spec.source`,priority=1
// +kubebuilder:validation:XValidation:message="a step that has started cannot be edited, moved or removed, nor its commence taken back",rule="!has(oldSelf.status) || !has(oldSelf.status.steps) || oldSelf.status.steps.all(s, !has(s.startedAt) || s.number > size(oldSelf.spec.steps) || s.number <= size(self.spec.steps) && self.spec.steps[s.number - 1] == oldSelf.spec.steps[s.number - 1])"
type UpdatePlan struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec UpdatePlanSpec `json:"spec"`
	// Status is empty until the first step is commenced.
	// +optional
	Status UpdatePlanStatus `json:"status,omitzero"`
}

// An UpdatePlanList is a list of plans.
//
// +kubebuilder:object:root=true
type UpdatePlanList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []UpdatePlan `json:"items"`
}

// UpdatePlanSpec is what is to be done, and how much of it may go ahead.
//
// +kubebuilder:validation:XValidation:message="an abort cannot be taken back",rule="!has(oldSelf.abort) || !oldSelf.abort || has(self.abort) && self.abort"
// +kubebuilder:validation:XValidation:message="components cannot change: make a new plan",rule="has(self.components) == has(oldSelf.components) && (!has(self.components) || self.components == oldSelf.components)"
// +kubebuilder:validation:XValidation:message="rollbackOf cannot change",rule="has(self.rollbackOf) == has(oldSelf.rollbackOf) && (!has(self.rollbackOf) || self.rollbackOf == oldSelf.rollbackOf)"
type UpdatePlanSpec struct {
	// Cluster is the name that people know the cluster by.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:message="cluster cannot change",rule="self == oldSelf"
	Cluster string `json:"cluster"`
	// ClusterID is the UID of the cluster's kube-system namespace. Where it is set, the plan runs nowhere else.
	ClusterID string `json:"clusterID,omitempty"`
	// Source names what runs before the plan.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:message="source cannot change",rule="self == oldSelf"
	Source string `json:"source"`
	// Target names what runs after it.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:message="target cannot change",rule="self == oldSelf"
	Target string `json:"target"`
	// RollbackOf names the plan that this one is the way back from. It waits for neither health nor a window.
	// +kubebuilder:validation:MaxLength=253
	RollbackOf string `json:"rollbackOf,omitempty"`
	// ServiceAccountName is the account, in the plan's namespace, that the controller runs the plan as. The controller
	// leaves a plan without one alone.
	// +kubebuilder:validation:MaxLength=253
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
	// Accepted lists the findings and records that were accepted in planning, as --accept takes them.
	Accepted []string `json:"accepted,omitempty"`
	// Skipped lists what could not be checked in planning.
	Skipped []string `json:"skipped,omitempty"`
	// Settle is how long a component must stay healthy before its step is completed.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]+)?(ns|us|µs|ms|s|m|h)){1,2}([0-9]{1,6}(\.[0-9]+)?(ns|us|µs|ms|s|m))?$`
	Settle metav1.Duration `json:"settle"`
	// Windows are the times at which a step may start. With none, it may at any time.
	// +kubebuilder:validation:MaxItems=50
	Windows []Window `json:"windows,omitempty"`
	// BlockingOperations keep a step from starting while they run.
	// +kubebuilder:validation:MaxItems=50
	BlockingOperations []ObjectCondition `json:"blockingOperations,omitempty"`
	// +optional
	Conduct ConductPolicy `json:"conduct,omitzero"`
	// Abort ends the plan as soon as it is between steps, or at one that is only waiting.
	Abort bool `json:"abort,omitempty"`
	// Components are those that the steps change, and those that they depend on.
	// +listType=map
	// +listMapKey=id
	// +kubebuilder:validation:MaxItems=500
	Components []Component `json:"components,omitempty"`
	// Steps run strictly in this order.
	// +listType=map
	// +listMapKey=id
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=1000
	Steps []Step `json:"steps"`
}

// Component returns the component with an id.
func (s *UpdatePlanSpec) Component(id string) (Component, bool) {
	if i := slices.IndexFunc(s.Components, func(c Component) bool { return c.ID == id }); i >= 0 {
		return s.Components[i], true
	}
	return Component{}, false
}

// StepIndex returns the place of the step with an id, or -1.
func (s *UpdatePlanSpec) StepIndex(id string) int {
	return slices.IndexFunc(s.Steps, func(step Step) bool { return step.ID == id })
}

// Run returns the bounds of the steps that are joined with the one at a place: the first, and the one after the last.
func (s *UpdatePlanSpec) Run(i int) (first, end int) {
	for first = i; first > 0 && s.Steps[first].Joined; {
		first--
	}
	for end = i + 1; end < len(s.Steps) && s.Steps[end].Joined; {
		end++
	}
	return first, end
}

// A Window is a time of the week.
type Window struct {
	// Days are those on which it opens. With none, it opens every day.
	// +kubebuilder:validation:MaxItems=7
	// +kubebuilder:validation:items:Enum=Mon;Tue;Wed;Thu;Fri;Sat;Sun
	Days []string `json:"days,omitempty"`
	// Start is when it opens, as 22:00.
	// +kubebuilder:validation:Pattern=`^([01][0-9]|2[0-3]):[0-5][0-9]$`
	Start string `json:"start"`
	// End is when it closes: on the next day, unless it is after Start.
	// +kubebuilder:validation:Pattern=`^([01][0-9]|2[0-3]):[0-5][0-9]$`
	End string `json:"end"`
	// TimeZone is an IANA name, and UTC if left out.
	TimeZone string `json:"timeZone,omitempty"`
}

// An ObjectCondition is a CEL expression over each object of a kind.
type ObjectCondition struct {
	// Description says it in words.
	Description string `json:"description,omitempty"`
	APIVersion  string `json:"apiVersion"`
	Kind        string `json:"kind"`
	// Namespace is empty for all of them.
	Namespace     string `json:"namespace,omitempty"`
	LabelSelector string `json:"labelSelector,omitempty"`
	// Expression is CEL over the variable "object".
	Expression string `json:"expression"`
}

// A ConductPolicy says what follows from a component's misbehaviour during the run.
type ConductPolicy struct {
	// OnViolation is Hold, the default, to keep the next step waiting until a violation is accepted, or Report.
	// +kubebuilder:validation:Enum=Hold;Report
	OnViolation string `json:"onViolation,omitempty"`
	// Accepted lists the ids of the violations that hold nothing up.
	Accepted []string `json:"accepted,omitempty"`
}

// The values of OnViolation.
const (
	HoldOnViolation   = "Hold"
	ReportOnViolation = "Report"
)
