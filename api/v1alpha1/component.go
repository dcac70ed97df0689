package v1alpha1

import apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

// A Component is one installed thing, and the way to whatever owns it.
type Component struct {
	// ID is what steps know it by: its name, and its namespace too where two share that.
	// +kubebuilder:validation:MaxLength=100
	ID string `json:"id"`
	// Name is that of its Helm release.
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	// +kubebuilder:validation:Enum=helm;helmfile;flux;argocd;argocd-helm;terraform;fleet;kustomize;k3s
	Deployer string `json:"deployer"`
	// StorageNamespace holds the Helm release, where that is not Namespace.
	StorageNamespace string `json:"storageNamespace,omitempty"`
	// StorageDriver is configmap where Helm does not store the release in Secrets.
	// +kubebuilder:validation:Enum=secret;configmap
	StorageDriver string `json:"storageDriver,omitempty"`
	// Owner is the HelmRelease, Application or like object that declares it.
	Owner *ObjectRef `json:"owner,omitempty"`
	// DependsOn holds the ids of the components that must be healthy for it to be changed.
	DependsOn []string `json:"dependsOn,omitempty"`
}

// A Chart is one version of a Helm chart.
type Chart struct {
	// Repository is empty for a chart that was at hand. It never holds a login.
	Repository string `json:"repository,omitempty"`
	// Path is where a chart that was at hand lay. stile apply keeps a copy in the cluster for whoever takes over.
	Path    string `json:"path,omitempty"`
	Name    string `json:"name"`
	Version string `json:"version"`
	// Digest identifies its content, however it was packed. It is empty only where the chart could not be read.
	Digest string `json:"digest,omitempty"`
}

// Values say how the values that a release has become those that it is to have. The rest stay as they are.
type Values struct {
	// Unset lists the paths of the values that go.
	Unset []ValuePath `json:"unset,omitempty"`
	// Set lists the values that come or change.
	Set []Value `json:"set,omitempty"`
}

// A ValuePath is a path of map keys in a chart's values.
//
// +kubebuilder:validation:MinItems=1
type ValuePath []string

// A Value is what stands at a path. With neither Value nor SecretKeyRef it is null, which deletes a chart's default.
type Value struct {
	Path  ValuePath             `json:"path"`
	Value *apiextensionsv1.JSON `json:"value,omitempty"`
	// SecretKeyRef stands for a value that looks secret. The key holds it as JSON.
	SecretKeyRef *SecretKeyRef `json:"secretKeyRef,omitempty"`
}

// A SecretKeyRef names one key of a Secret in the plan's namespace.
type SecretKeyRef struct {
	Name string `json:"name"`
	Key  string `json:"key"`
}
