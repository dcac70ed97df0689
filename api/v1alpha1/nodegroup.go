package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// The groups that every cluster has. A NodeGroup of either name has no selector, and gives that group its settings.
const (
	// ControlPlaneGroup holds the nodes with the control plane's role label, whatever else selects them.
	ControlPlaneGroup = "control-plane"
	// DefaultGroup holds the nodes that no other group selects.
	DefaultGroup = "default"
)

// What stile reads and writes on a Node.
const (
	// NodeDisabledLabel, set to "true", has a node count as updated.
	NodeDisabledLabel = "stile.dev/disabled"
	// NodePhaseLabel is Draining or Updating while stile holds the node. An external updater acts on Updating.
	NodePhaseLabel = "stile.dev/update-phase"
	// NodeUpdateAnnotation holds the state of the node's update, as JSON.
	NodeUpdateAnnotation = "stile.dev/update"
)

// A NodeGroup selects nodes, and says when and how they are updated.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=stile
// +kubebuilder:printcolumn:name=Order,type=integer,JSONPath=`.spec.order`
// +kubebuilder:printcolumn:name="Max Unavailable",type=string,JSONPath=`.spec.maxUnavailable`
// +kubebuilder:printcolumn:name=Topology,type=string,JSONPath=`.spec.topologyKey`
// +kubebuilder:printcolumn:name="Per Node",type=string,JSONPath=`.spec.timePerNode`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Labels,type=string,JSONPath=`.spec.selector.matchLabels`,priority=1
// +kubebuilder:validation:XValidation:message="the name must have no dot, and 63 characters at most",rule="size(self.metadata.name) <= 63 && !self.metadata.name.contains('.')"
// +kubebuilder:validation:XValidation:message="control-plane and default take no selector, and every other group needs one",rule="has(self.spec.selector) != (self.metadata.name in ['control-plane', 'default'])"
// +kubebuilder:validation:XValidation:message="the control plane goes first, one node at a time: it takes no order or maxUnavailable",rule="self.metadata.name != 'control-plane' || !has(self.spec.order) && (!has(self.spec.maxUnavailable) || string(self.spec.maxUnavailable) == '1')"
// +kubebuilder:validation:XValidation:message="must be a number from 1, or 1% to 100%",fieldPath=".spec.maxUnavailable",rule="!has(self.spec.maxUnavailable) || (type(self.spec.maxUnavailable) == int ? self.spec.maxUnavailable >= 1 && self.spec.maxUnavailable <= 1000000 : self.spec.maxUnavailable.matches('^(100|[1-9][0-9]?)%$'))"
// +kubebuilder:validation:XValidation:message="an operator is In or NotIn, with values, or Exists or DoesNotExist, with none",fieldPath=".spec.selector",rule="!has(self.spec.selector) || !has(self.spec.selector.matchExpressions) || self.spec.selector.matchExpressions.all(e, has(e.values) && size(e.values) > 0 ? e.operator == 'In' || e.operator == 'NotIn' : e.operator == 'Exists' || e.operator == 'DoesNotExist')"
type NodeGroup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec NodeGroupSpec `json:"spec"`
}

// A NodeGroupList is a list of groups.
//
// +kubebuilder:object:root=true
type NodeGroupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []NodeGroup `json:"items"`
}

// NodeGroupSpec is which nodes a group has, and how they are updated.
type NodeGroupSpec struct {
	// Selector picks nodes by their labels. A node that several groups select belongs to the one that goes first.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// Order places the group among the workers, lowest first. Groups without one follow. Ties go by name, default last.
	Order *int32 `json:"order,omitempty"`
	// MaxUnavailable is a number of nodes, or a percentage of the group that is rounded down. It is 1 at least, and
	// if left out.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=4
	// +kubebuilder:validation:XValidation:message="is too large",rule="type(self) != int || self >= 0 && self <= 1000000"
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// TopologyKey is a node label. Only nodes that agree in it are updated together.
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:Pattern=`^([a-z0-9.-]+/)?[A-Za-z0-9]([A-Za-z0-9_.-]*[A-Za-z0-9])?$`
	TopologyKey string `json:"topologyKey,omitempty"`
	// Updater is external if left out.
	// +optional
	Updater NodeUpdater `json:"updater,omitzero"`
	// +optional
	Drain Drain `json:"drain,omitzero"`
	// TimePerNode is how long one node is expected to take, from cordon to uncordon. It is 5m if left out.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h)){1,4}$`
	TimePerNode *metav1.Duration `json:"timePerNode,omitempty"`
	// ReturnTimeout is how long a drained node may take to be Ready at the target before it stops the group. If left
	// out, it is twice TimePerNode, and five minutes more at least.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h)){1,4}$`
	ReturnTimeout *metav1.Duration `json:"returnTimeout,omitempty"`
}

// A NodeUpdater is what brings a drained node to the target. Only one field is set.
//
// +kubebuilder:validation:MaxProperties=1
type NodeUpdater struct {
	// Job is a Job template, with metadata and spec, that is run once on each node. Its containers get STILE_NODE,
	// STILE_NODE_GROUP and STILE_KUBE_VERSION. It runs in the plan's namespace, as the plan's service account.
	// +kubebuilder:pruning:PreserveUnknownFields
	Job *runtime.RawExtension `json:"job,omitempty"`
	// External leaves the drained node to something else, and waits until it is at the target or has been replaced.
	External *ExternalUpdater `json:"external,omitempty"`
}

// An ExternalUpdater has no settings.
type ExternalUpdater struct{}

// Drain says which pods may be evicted, and how long they are waited for. No setting overrides a budget.
type Drain struct {
	// DeleteEmptyDirData evicts pods with an emptyDir volume, whose data is lost. Without it they hold up the drain.
	DeleteEmptyDirData bool `json:"deleteEmptyDirData,omitempty"`
	// EvictUnmanagedPods evicts pods that no controller makes again. Without it they hold up the drain.
	EvictUnmanagedPods bool `json:"evictUnmanagedPods,omitempty"`
	// GracePeriod replaces each pod's own time to shut down.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h)){1,4}$`
	GracePeriod *metav1.Duration `json:"gracePeriod,omitempty"`
	// TerminatingTimeout is how long an evicted pod is waited for after its grace period. If left out, there is no
	// limit while the node is Ready.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h)){1,4}$`
	TerminatingTimeout *metav1.Duration `json:"terminatingTimeout,omitempty"`
}
