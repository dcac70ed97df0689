package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// A FleetCluster is a cluster that takes PlatformReleases: the hub's own, or a member of its fleet.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=stile
// +kubebuilder:printcolumn:name=Wave,type=string,JSONPath=`.spec.wave`
// +kubebuilder:printcolumn:name=Channel,type=string,JSONPath=`.spec.channel`
// +kubebuilder:printcolumn:name=Pinned,type=string,JSONPath=`.spec.pinnedVersion`
// +kubebuilder:printcolumn:name=Version,type=string,JSONPath=`.status.version`
// +kubebuilder:printcolumn:name=Available,type=string,JSONPath=`.status.availableVersion`
// +kubebuilder:printcolumn:name=Verdict,type=string,JSONPath=`.status.verdict`
// +kubebuilder:printcolumn:name=State,type=string,JSONPath=`.status.state`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.message`
// +kubebuilder:printcolumn:name=Mode,type=string,JSONPath=`.spec.mode`,priority=1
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
//
// +kubebuilder:validation:XValidation:message="the mode Local needs a serviceAccountName, and no other takes one",rule="has(self.serviceAccountName) == (self.mode == 'Local')"
// +kubebuilder:validation:XValidation:message="the modes Push and GitOps need a kubeconfig, and no other takes one",rule="has(self.kubeconfig) == (self.mode in ['Push', 'GitOps'])"
// +kubebuilder:validation:XValidation:message="the mode GitOps needs git, and no other takes it",rule="has(self.git) == (self.mode == 'GitOps')"
// +kubebuilder:validation:XValidation:message="a cluster other than the hub's own needs a wave",rule="has(self.wave) || self.mode == 'Local'"
type FleetClusterSpec struct {
	// Fleet may be left out on a hub that has only one.
	// +kubebuilder:validation:MaxLength=63
	Fleet string `json:"fleet,omitempty"`
	// Wave is one of its fleet's. With none, the hub's own cluster gets a plan for each release, which a person commences.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Wave string `json:"wave,omitempty"`
	// +kubebuilder:default=stable
	Channel Channel `json:"channel,omitempty"`
	// PinnedVersion wins over its wave's, and over the channel. The cluster still takes that version's hotfixes.
	PinnedVersion PlatformVersion `json:"pinnedVersion,omitempty"`
	// Distribution is for a cluster that does not tell its own.
	Distribution string `json:"distribution,omitempty"`
	// +kubebuilder:default=Local
	Mode Mode `json:"mode,omitempty"`
	// ServiceAccountName is the account, in this namespace, that the hub's own cluster is read as and that its plans run as.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
	// Kubeconfig is the way to the cluster. It may run no program and name no file.
	Kubeconfig *KubeconfigRef `json:"kubeconfig,omitempty"`
	// Git is the repository that holds the cluster's pins.
	Git *GitRepository `json:"git,omitempty"`
	// +optional
	Plans PlanSettings `json:"plans,omitzero"`
}

// A Mode says who acts on a cluster.
//
// +kubebuilder:validation:Enum=Local;Push;Pull;GitOps
type Mode string

// The modes.
const (
	// Local is the hub's own cluster.
	Local Mode = "Local"
	// Push has the hub act through a kubeconfig.
	Push Mode = "Push"
	// Pull has an agent in the cluster dial the hub, and run the plan itself.
	Pull Mode = "Pull"
	// GitOps has the hub commit the pins, and follow them through a kubeconfig.
	GitOps Mode = "GitOps"
)

// A KubeconfigRef names one key of a Secret in the FleetCluster's namespace.
type KubeconfigRef struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	SecretName string `json:"secretName"`
	// +kubebuilder:default=kubeconfig
	Key string `json:"key,omitempty"`
}

// A GitRepository is where a cluster's pins are committed.
type GitRepository struct {
	// URL has no password.
	// +kubebuilder:validation:MaxLength=2000
	// +kubebuilder:validation:Pattern=`^(https?://|ssh://([A-Za-z0-9_][A-Za-z0-9._-]*@)?)[A-Za-z0-9\[][^/@?#\s]*/[^?#\s]+$`
	URL string `json:"url"`
	// Branch is the repository's default one if left out.
	// +kubebuilder:validation:MaxLength=253
	Branch string `json:"branch,omitempty"`
	// Folder is the part of the repository that is read, from its top.
	// +kubebuilder:validation:MaxLength=1000
	Folder string `json:"folder,omitempty"`
	// Cluster is the repository's name for the cluster, where it has several.
	// +kubebuilder:validation:MaxLength=253
	Cluster string `json:"cluster,omitempty"`
	// SecretName is a Secret in this namespace, with the keys of Flux's GitRepository: username and password, or
	// identity and known_hosts; and ca.crt.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	SecretName string `json:"secretName,omitempty"`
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
