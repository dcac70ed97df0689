package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A PlatformRelease is one version of the platform: its components' pins, and the clusters that it fits.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=stile
// +kubebuilder:printcolumn:name=Version,type=string,JSONPath=`.spec.version`
// +kubebuilder:printcolumn:name=Channel,type=string,JSONPath=`.spec.channel`
// +kubebuilder:printcolumn:name=Withdrawn,type=boolean,JSONPath=`.spec.withdrawn`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type PlatformRelease struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec PlatformReleaseSpec `json:"spec"`
}

// A PlatformReleaseList is a list of releases.
//
// +kubebuilder:object:root=true
type PlatformReleaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []PlatformRelease `json:"items"`
}

// PlatformReleaseSpec is what a release holds. What it does not name stays as a cluster has it.
//
// +kubebuilder:validation:XValidation:message="give components or a recipe, and not both",rule="has(self.components) != has(self.recipe)"
// +kubebuilder:validation:XValidation:message="components cannot change: make a new release",rule="has(self.components) == has(oldSelf.components) && (!has(self.components) || self.components == oldSelf.components)"
type PlatformReleaseSpec struct {
	// +kubebuilder:validation:XValidation:message="version cannot change: make a new release",rule="self == oldSelf"
	Version PlatformVersion `json:"version"`
	// Channel is the most cautious one that sees it.
	// +kubebuilder:default=stable
	Channel Channel `json:"channel,omitempty"`
	// Withdrawn keeps it from being offered to any cluster.
	Withdrawn bool `json:"withdrawn,omitempty"`
	// Components pin its charts.
	// +listType=map
	// +listMapKey=namespace
	// +listMapKey=name
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=500
	Components []ReleasedComponent `json:"components,omitempty"`
	// Recipe is the text of a recipe that carries its catalog.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:XValidation:message="recipe cannot change: make a new release",rule="self == oldSelf"
	Recipe string `json:"recipe,omitempty"`
	// Records holds the text of upgrade records, by the name of the component that each is for.
	Records map[string]string `json:"records,omitempty"`
	// +optional
	Compatibility Compatibility `json:"compatibility,omitzero"`
}

// A PlatformVersion is a semantic version in lower case. 1.4.2-hotfix.1 follows 1.4.2.
//
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^v?(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)(-[0-9a-z]+([.-][0-9a-z]+)*)?$`
type PlatformVersion string

// A Channel says how proven a release is, and how proven a cluster wants it.
//
// +kubebuilder:validation:Enum=stable;candidate;edge
type Channel string

// The channels. Each sees its own releases, and those of the ones before it.
const (
	Stable    Channel = "stable"
	Candidate Channel = "candidate"
	Edge      Channel = "edge"
)

// A ReleasedComponent is one Helm release at one version of its chart. A cluster that lacks it has it installed.
type ReleasedComponent struct {
	// Name is that of the Helm release.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=53
	Name string `json:"name"`
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`
	// Repository is the address of a chart repository or an OCI folder, with no login.
	// +kubebuilder:validation:MaxLength=2000
	// +kubebuilder:validation:Pattern=`^(https?|oci)://[^/@?#\s]+(/[^?#\s]*)?$`
	Repository string `json:"repository"`
	// Chart is the chart's name, where that is not Name.
	// +kubebuilder:validation:MaxLength=253
	Chart string `json:"chart,omitempty"`
	// Version is the chart's, and no range.
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:Pattern=`^v?[0-9]+\.[0-9]+\.[0-9]+([-+][0-9A-Za-z.+-]+)?$`
	Version string `json:"version"`
	// Values are laid over those that the cluster has for it. Anyone who may read releases sees them.
	// +kubebuilder:validation:Type=object
	Values *apiextensionsv1.JSON `json:"values,omitempty"`
}

// Compatibility is what a cluster must have to be offered a release.
type Compatibility struct {
	// Kubernetes is a range as a record writes it, such as ">=1.32.0 <1.36.0".
	Kubernetes string `json:"kubernetes,omitempty"`
	// Distributions are such as eks, gke, aks, openshift, k3s or rke2.
	Distributions []string    `json:"distributions,omitempty"`
	Companions    []Companion `json:"companions,omitempty"`
	CRDs          []ServedCRD `json:"crds,omitempty"`
}

// A Companion is a component that the release relies on and does not bring.
type Companion struct {
	// Component is the name of its Helm release or of its chart.
	Component string `json:"component"`
	// AtLeast is the lowest version of its chart that will do.
	AtLeast string `json:"atLeast"`
	// Optional says that it need not be installed.
	Optional bool `json:"optional,omitempty"`
}

// A ServedCRD is one version of a CRD.
type ServedCRD struct {
	// Name is such as certificates.cert-manager.io.
	Name    string `json:"name"`
	Version string `json:"version"`
}
