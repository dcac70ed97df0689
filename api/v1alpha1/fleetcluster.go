package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// A FleetCluster is a cluster that takes PlatformReleases: the one that the controller runs in.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=stile
// +kubebuilder:printcolumn:name=Channel,type=string,JSONPath=`.spec.channel`
// +kubebuilder:printcolumn:name=Pinned,type=string,JSONPath=`.spec.pinnedVersion`
// +kubebuilder:printcolumn:name=Version,type=string,JSONPath=`.status.version`
// +kubebuilder:printcolumn:name=Available,type=string,JSONPath=`.status.availableVersion`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.message`
// +kubebuilder:printcolumn:name=Controller,type=string,JSONPath=`.status.controllerVersion`,priority=1
// +kubebuilder:validation:XValidation:message="the name may have at most 63 characters",rule="size(self.metadata.name) <= 63"
type FleetCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec FleetClusterSpec `json:"spec"`
	// +optional
	Status FleetClusterStatus `json:"status,omitzero"`
}

// A FleetClusterList is a list of clusters.
//
// +kubebuilder:object:root=true
type FleetClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []FleetCluster `json:"items"`
}

// FleetClusterSpec says which releases a cluster takes, and how.
type FleetClusterSpec struct {
	// +kubebuilder:default=stable
	Channel Channel `json:"channel,omitempty"`
	// PinnedVersion wins over the channel. The cluster still takes that version's hotfixes.
	PinnedVersion PlatformVersion `json:"pinnedVersion,omitempty"`
	// Distribution is for a cluster that does not tell its own.
	Distribution string `json:"distribution,omitempty"`
	// ServiceAccountName is the account, in this namespace, that the cluster is read as and that its plans run as.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	ServiceAccountName string `json:"serviceAccountName"`
	// +optional
	Plans PlanSettings `json:"plans,omitzero"`
}

// PlanSettings go into each plan that is made for a cluster.
type PlanSettings struct {
	// Accept lists findings and records, as --accept takes them.
	Accept []string `json:"accept,omitempty"`
	// Settle is how long a component must stay healthy before its step is completed.
	// +kubebuilder:validation:XValidation:message="must be a duration, such as 30s",rule="duration(self) >= duration('0s')"
	Settle *metav1.Duration `json:"settle,omitempty"`
	// +kubebuilder:validation:MaxItems=50
	Windows []Window `json:"windows,omitempty"`
	// BlockingOperations also keep a guarded HelmRelease or Application from changing its version.
	// +kubebuilder:validation:MaxItems=50
	BlockingOperations []ObjectCondition `json:"blockingOperations,omitempty"`
	// +optional
	Conduct ConductPolicy `json:"conduct,omitzero"`
}

// FleetClusterStatus is what a cluster runs, and what it could.
type FleetClusterStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Version is the release that it runs. It is empty until the cluster has taken one, or is found to match one.
	Version string `json:"version,omitempty"`
	// Since is when it reached that version.
	Since *metav1.Time `json:"since,omitempty"`
	// AvailableVersion is the release that it is offered.
	AvailableVersion string `json:"availableVersion,omitempty"`
	// Plan names the UpdatePlan for that release, or the one that is under way.
	Plan    string `json:"plan,omitempty"`
	Message string `json:"message,omitempty"`
	// PassedOver lists the newer releases that the cluster does not admit, the newest first.
	PassedOver []PassedOver `json:"passedOver,omitempty"`
	// ControllerVersion is that of the stile which wrote this status.
	ControllerVersion string `json:"controllerVersion,omitempty"`
}

// PassedOver is a release, with the first line of its compatibility that a cluster fails.
type PassedOver struct {
	Version string `json:"version"`
	// Field is such as compatibility.kubernetes.
	Field   string `json:"field"`
	Message string `json:"message"`
}
