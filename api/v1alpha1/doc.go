// Package v1alpha1 holds stile's custom resources. They are stored formats: a field may be added, and none is ever
// renamed, removed or given another meaning.
//
// +kubebuilder:object:generate=true
// +groupName=stile.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:generate go tool controller-gen object crd paths=. output:crd:dir=../../internal/ownapi/crds
//go:generate go tool controller-gen crd paths=. output:crd:dir=../../charts/stile/definitions

// GroupVersion is that of every kind in this package.
var GroupVersion = schema.GroupVersion{Group: "stile.dev", Version: "v1alpha1"}

// AddToScheme registers the kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&UpdatePlan{}, &UpdatePlanList{},
		&NodeGroup{}, &NodeGroupList{},
		&PlatformRelease{}, &PlatformReleaseList{},
		&FleetCluster{}, &FleetClusterList{},
		&Fleet{}, &FleetList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
