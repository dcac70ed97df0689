package hazard

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/kubeapi"
)

// A side holds each object of a rendering once, with the origin that its deployer sees in it.
type side struct {
	does    component.Behaviour
	objects []component.Object
	byKey   map[component.Key]component.Object
}

func newSide(owner *component.Component, rendering *component.Rendering) side {
	if owner == nil || rendering == nil {
		return side{}
	}
	s := side{does: owner.Behaviour(), byKey: make(map[component.Key]component.Object, len(rendering.Objects))}
	var order []component.Key
	for _, object := range rendering.Objects {
		if object.Origin == component.FromHook && owner.Options.NoHooks {
			continue
		}
		object.Origin = s.does.OriginOf(object)
		key := identity(object.Ref)
		first, twice := s.byKey[key]
		if !twice {
			order = append(order, key)
		}
		// Where a hook or crds/ brings a member too, the member is what an upgrade patches.
		if !twice || first.Origin != component.FromTemplate {
			s.byKey[key] = object
		}
	}
	for _, key := range order {
		object := s.byKey[key]
		s.objects, s.byKey[object.Key()] = append(s.objects, object), object
	}
	return s
}

// identity sees through the kinds that the extensions group once served as well.
func identity(ref component.Ref) component.Key {
	key := ref.Key()
	if key.Group == "extensions" {
		if successor := kubeapi.Successor(ref.APIVersion, ref.Kind, kubeapi.Newest); successor != "" {
			key.Group = component.Ref{APIVersion: successor}.Group()
		}
	}
	return key
}

func (s side) has(key component.Key) bool {
	_, found := s.byKey[key]
	return found
}

func (s side) hasMember(key component.Key) bool {
	object, found := s.byKey[key]
	return found && object.Origin == component.FromTemplate
}

func (s side) ofKind(group string, kinds ...string) (objects []component.Object) {
	for _, object := range s.objects {
		if object.Is(group, kinds...) {
			objects = append(objects, object)
		}
	}
	return objects
}

// workloads returns the members that keep pods running.
func (s side) workloads() []component.Object {
	return slices.DeleteFunc(s.ofKind("apps", "Deployment", "StatefulSet", "DaemonSet"),
		func(o component.Object) bool { return o.Origin != component.FromTemplate })
}

// behind returns the workloads whose pods a Service selects.
func (s side) behind(service component.Object) []component.Object {
	selector := labels.Set(component.TextMap(component.Get(service.Body, "spec", "selector")))
	return slices.DeleteFunc(s.workloads(), func(workload component.Object) bool {
		return len(selector) == 0 || workload.Namespace != service.Namespace ||
			!selector.AsSelectorPreValidated().Matches(podLabels(workload))
	})
}

func podLabels(workload component.Object) labels.Set {
	return component.TextMap(component.Get(workload.Body, "spec", "template", "metadata", "labels"))
}

func isCustom(ref component.Ref) bool {
	group := ref.Group()
	_, builtIn := kubeapi.LifecycleOf(ref.APIVersion, ref.Kind)
	return !builtIn && strings.Contains(group, ".")
}
