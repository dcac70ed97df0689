package observe

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/argocd"
)

// FromObjects tells how saved objects stand, taking now for the time at which they were saved. Of two copies of an
// object, the later counts.
func FromObjects(objects []component.Object, options Options, now time.Time) View {
	var view View
	var facts []fact
	known, podsSeenIn := applications{}, map[string]bool{}
	openShift := options.Namespace == "" && slices.ContainsFunc(objects, clusterOperators.selects)
	rules := options.Mapping.with(openShift)
	for _, object := range objects {
		if object.Is(argocd.Group, "Application") {
			known.add(object)
		}
		if options.Namespace != "" && object.Namespace != "" && object.Namespace != options.Namespace {
			continue
		}
		for _, rule := range rules {
			if rule.selects(object) {
				facts = append(facts, rule.read(&unstructured.Unstructured{Object: object.Body}))
			}
		}
		f, err := trimSaved(object)
		if err != nil {
			view.Skipped = append(view.Skipped, fmt.Sprintf("%s cannot be read: %v", object.Ref, err))
		}
		if p, is := f.(*pod); is {
			p.uid, podsSeenIn[object.Namespace] = types.UID(object.Name), true
		}
		facts = append(facts, f)
	}
	view.Skipped = append(view.Skipped, options.Mapping.unmatched(facts)...)
	m := newModel(byMarks(known, openShift))
	m.podsSeenIn = podsSeenIn
	view.Observations = m.begin(now, facts)
	return view
}

func trimSaved(object component.Object) (fact, error) {
	isWorkload := object.Is("apps", deployment, statefulSet, daemonSet)
	if !isWorkload && !object.Is("", "Pod", "Node") {
		return nil, nil
	}
	if isWorkload && object.Body["status"] == nil {
		return nil, errors.New("it has no status, so it was not saved from a cluster")
	}
	typed, err := scheme.Scheme.New(schema.GroupVersionKind{Group: object.Group(), Version: "v1", Kind: object.Kind})
	if err != nil {
		return nil, err
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Body, typed); err != nil {
		return nil, err
	}
	return trimBuiltIn(typed), nil
}
