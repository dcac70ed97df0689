package component

import (
	"maps"
	"slices"
	"strings"
)

// A Ref names a Kubernetes object.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Namespace is empty for a cluster-scoped object.
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// A Key is an object's identity in a cluster, which its API version is no part of.
type Key struct{ Group, Kind, Namespace, Name string }

// Group returns the API group, empty for the core group.
func (r Ref) Group() string {
	if group, _, found := strings.Cut(r.APIVersion, "/"); found {
		return group
	}
	return ""
}

// Version returns the API version without its group.
func (r Ref) Version() string { return r.APIVersion[strings.LastIndexByte(r.APIVersion, '/')+1:] }

// Key returns the object's identity.
func (r Ref) Key() Key { return Key{r.Group(), r.Kind, r.Namespace, r.Name} }

// Is reports whether the object is of one of the kinds in the group.
func (r Ref) Is(group string, kinds ...string) bool {
	return slices.Contains(kinds, r.Kind) && r.Group() == group
}

// IsCRD reports whether the object is a CustomResourceDefinition.
func (r Ref) IsCRD() bool { return r.Is("apiextensions.k8s.io", "CustomResourceDefinition") }

func (r Ref) String() string { return r.Kind + "/" + r.Name }

// An Origin is the way by which a chart brings an object.
type Origin int

// The origins. Only FromTemplate objects are members of a Helm release.
const (
	FromTemplate Origin = iota
	FromCRDsFolder
	FromHook
)

// An Object is one rendered or live Kubernetes object.
type Object struct {
	Ref
	// Body holds JSON types only, with whole numbers as int64. Objects may share it, so it is never edited.
	Body   map[string]any
	Origin Origin
	// Source is the chart's file that the object comes from, where that is known.
	Source string
}

// Get returns the value at a path of map keys in an unstructured value, or nil.
func Get(value any, path ...string) any {
	for _, key := range path {
		fields, _ := value.(map[string]any)
		value = fields[key]
	}
	return value
}

// At returns the value at a path if it has the type T, and the zero value otherwise.
func At[T any](value any, path ...string) T {
	typed, _ := Get(value, path...).(T)
	return typed
}

// Texts returns the items of an unstructured list that are text.
func Texts(list any) (items []string) {
	for _, value := range At[[]any](list) {
		if text, isText := value.(string); isText {
			items = append(items, text)
		}
	}
	return items
}

// TextMap returns an unstructured map, such as a set of labels, with "" for each value that is not text.
func TextMap(value any) map[string]string {
	texts := map[string]string{}
	for key, item := range At[map[string]any](value) {
		texts[key], _ = item.(string)
	}
	return texts
}

// With returns the object with a value set at a path of map keys, or removed if it is nil. Its Ref stays as it is.
func (o Object) With(value any, path ...string) Object {
	if value == nil && Get(o.Body, path...) == nil {
		return o
	}
	body := make(map[string]any, len(o.Body)+1)
	maps.Copy(body, o.Body)
	switch key := path[0]; {
	case len(path) > 1:
		body[key] = Object{Body: At[map[string]any](body, key)}.With(value, path[1:]...).Body
	case value == nil:
		delete(body, key)
	default:
		body[key] = value
	}
	o.Body = body
	return o
}

// Annotation returns an annotation's value, or "".
func (o Object) Annotation(key string) string {
	return At[string](o.Body, "metadata", "annotations", key)
}

// Label returns a label's value, or "".
func (o Object) Label(key string) string { return At[string](o.Body, "metadata", "labels", key) }

// AnnotationList returns the items of a comma-separated annotation.
func (o Object) AnnotationList(key string) (items []string) {
	for item := range strings.SplitSeq(o.Annotation(key), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Has reports whether the object carries the mark. Helm's is no list: an upgrade heeds that very word alone.
func (o Object) Has(mark Mark) bool {
	if mark == HelmKeep {
		return o.Annotation(mark.Key) == mark.Value
	}
	return slices.Contains(o.AnnotationList(mark.Key), mark.Value)
}

// RunsOn reports whether the object is a Helm hook for one of the events, such as "pre-upgrade".
func (o Object) RunsOn(events ...string) bool {
	return slices.ContainsFunc(o.AnnotationList("helm.sh/hook"), func(event string) bool {
		return slices.Contains(events, strings.ToLower(event))
	})
}

// CRDRef refers to a CustomResourceDefinition.
func CRDRef(name string) Ref {
	return Ref{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Name: name}
}
