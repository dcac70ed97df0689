package observe

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/jsonpath"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/conduct"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/secret"
)

// A report is a component's own word on how it stands.
type report struct {
	key  key
	kind string
	gone bool
	// line is its rule's.
	line  int
	state conduct.State
}

// A rule says how to read the objects of a kind, each of which is a component.
type rule struct {
	apiVersion, kind, namespace, name string
	selector                          labels.Selector
	// component names the one that it stands for, where that is not the object itself.
	component key
	// version is a JSONPath template.
	version                          string
	available, progressing, degraded []test
	updatesNodes                     bool
	// line is that of its entry in a mapping.
	line int
	// strict takes a Progressing or Degraded that is absent as unknown, and not as false.
	strict bool
}

// A test holds where an object's condition of a type has a status.
type test struct{ kind, status string }

var clusterOperators = rule{
	apiVersion: "config.openshift.io/v1", kind: "ClusterOperator", selector: labels.Everything(),
	version:     `{.status.versions[?(@.name=="operator")].version}`,
	available:   []test{{kind: "Available", status: "True"}},
	progressing: []test{{kind: "Progressing", status: "True"}},
	degraded:    []test{{kind: "Degraded", status: "True"}},
	strict:      true,
}

func (r rule) selects(object component.Object) bool {
	return object.Is(component.Ref{APIVersion: r.apiVersion}.Group(), r.kind) &&
		cmp.Or(r.name, object.Name) == object.Name &&
		(object.Namespace == "" || cmp.Or(r.namespace, object.Namespace) == object.Namespace) &&
		r.selector.Matches(labels.Set((&unstructured.Unstructured{Object: object.Body}).GetLabels()))
}

// source returns the source of the rule's objects, unless they lie outside the namespace.
func (r rule) source(c clients, resource kube.Resource, namespace string) (source, bool) {
	s := c.custom(resource, "their own conditions are not seen", func(object *unstructured.Unstructured) fact {
		return r.read(object)
	})
	if s.labels = r.selector.String(); r.name != "" {
		s.fields = fields.OneTermEqualSelector("metadata.name", r.name).String()
	}
	if within := cmp.Or(r.namespace, namespace); resource.Namespaced && within != "" {
		s.namespaces = []string{within}
		return s, namespace == "" || within == namespace
	}
	return s, true
}

func (r rule) read(object *unstructured.Unstructured) *report {
	conditions := component.At[[]any](object.Object, "status", "conditions")
	absent := conduct.False
	if r.strict {
		absent = conduct.Unknown
	}
	state := conduct.State{
		Version:      evaluate(r.version, object.Object),
		Available:    condition(conditions, r.available, conduct.Unknown),
		Progressing:  condition(conditions, r.progressing, absent),
		Degraded:     condition(conditions, r.degraded, absent),
		Config:       strconv.FormatInt(object.GetGeneration(), 10),
		UpdatesNodes: r.updatesNodes,
	}
	// An operator may repeat what its object was given.
	censor := secret.NewCensor(object.Object["spec"])
	for _, c := range []*conduct.Condition{&state.Available, &state.Progressing, &state.Degraded} {
		c.Message = censor.Hide(c.Message)
	}
	home := key{cmp.Or(r.component.namespace, object.GetNamespace()), cmp.Or(r.component.name, object.GetName())}
	return &report{key: home, kind: r.kind, line: r.line, state: state}
}

// condition is true if any test holds. Otherwise it is unknown if a tested condition is, and false if one is there.
func condition(conditions []any, tests []test, absent conduct.Status) conduct.Condition {
	var found []conduct.Condition
	for _, t := range tests {
		for _, c := range conditions {
			text := func(field string) string { return component.At[string](c, field) }
			if text("type") != t.kind {
				continue
			}
			read := conduct.Condition{Cause: conduct.Cause{Reason: text("reason"), Message: text("message")}}
			read.Since, _ = time.Parse(time.RFC3339, text("lastTransitionTime"))
			// A file that is written by hand may hold True unquoted.
			switch status := fmt.Sprint(component.Get(c, "status")); {
			case strings.EqualFold(status, t.status):
				read.Status = conduct.True
				return read
			case strings.EqualFold(status, "True"), strings.EqualFold(status, "False"),
				strings.EqualFold(t.status, "Unknown"):
				read.Status = conduct.False
			}
			found = append(found, read)
		}
	}
	if len(found) == 0 {
		return conduct.Condition{Status: absent}
	}
	return slices.MinFunc(found, func(a, b conduct.Condition) int { return cmp.Compare(a.Status, b.Status) })
}

// evaluate returns what a JSONPath template gives for an object, or "" where it does not fit.
func evaluate(template string, object map[string]any) string {
	path := jsonpath.New("version").AllowMissingKeys(true)
	var text strings.Builder
	if path.Parse(template) != nil || path.Execute(&text, object) != nil {
		return ""
	}
	return text.String()
}
