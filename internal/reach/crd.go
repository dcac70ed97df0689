package reach

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
	"stile.dev/stile/internal/kube"
)

// Condition returns the status and the message of a live CRD's condition, which are empty where it has none.
func Condition(definition crd.CRD, name string) (status, message string) {
	for _, condition := range component.At[[]any](definition.Body, "status", "conditions") {
		if component.Get(condition, "type") == name {
			return component.At[string](condition, "status"), component.At[string](condition, "message")
		}
	}
	return "", ""
}

// Established reports whether a live CRD can have objects. One that has been established stays so.
func Established(definition crd.CRD) bool {
	status, _ := Condition(definition, "Established")
	return status == "True"
}

// Instances returns the resource of a live CRD's objects: at the storage version, which needs no conversion, if that
// is served.
func Instances(definition crd.CRD) (kube.Resource, error) {
	versions := append([]crd.Version{definition.Storage()}, definition.Versions...)
	served := slices.IndexFunc(versions, func(v crd.Version) bool { return v.Served })
	if served < 0 {
		return kube.Resource{}, fmt.Errorf("%s serves no version, so its objects cannot be read", definition.Name)
	}
	names := definition.Names
	return kube.Resource{
		GroupVersionKind: schema.GroupVersionKind{Group: names.Group, Version: versions[served].Name, Kind: names.Kind},
		Plural:           names.Plural, Namespaced: definition.Namespaced,
	}, nil
}
