// Package health reads a catalog's health checks, which are Chainsaw's assert and error operations, and evaluates
// them over listed objects. It runs nothing and asks no cluster.
package health

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/document"
	"stile.dev/stile/internal/yamlfile"
)

// A Check is all that a healthy component meets.
type Check struct {
	Assertions []Assertion
	// Skipped lists the parts that cannot be evaluated, each with its place.
	Skipped []string
}

// An Assertion says that some object fits a pattern or, if it Forbids, that none does.
type Assertion struct {
	// Place is its file and line.
	Place   string
	Forbids bool
	// Target and Labels select the objects. What is empty in Target, but for its kind, matches all.
	Target component.Ref
	Labels map[string]string

	pattern fields
}

// Of returns the check that a catalog's expectations, which may be nil, come to.
func Of(e *component.Expectations) (c Check) {
	if e == nil {
		return c
	}
	if e.Unread != "" {
		c.Skipped = append(c.Skipped, e.Unread)
	}
	tops, err := document.Parse(e.Check.Name, []byte(e.Check.Text))
	c.skip(err)
	for _, top := range tops {
		if strings.HasPrefix(top.Text("apiVersion"), "chainsaw.kyverno.io/") {
			c.addTest(top)
		} else {
			c.skip(c.add(top, false)) // a bare object is an assert, as in the files that Chainsaw's operations name
		}
	}
	for _, object := range e.Objects {
		c.expect(object)
	}
	return c
}

func (c *Check) skip(err error) {
	if err != nil {
		c.Skipped = append(c.Skipped, err.Error())
	}
}

func (c *Check) addTest(top document.Place) {
	parts := len(c.Assertions) + len(c.Skipped)
	for _, step := range top.At("spec", "steps").Items() {
		try, found := step.Find("try")
		if !found || len(try.Items()) == 0 {
			c.skip(step.Errorf("the step has no list of operations under try"))
		}
		for _, operation := range try.Items() {
			c.skip(c.addOperation(operation))
		}
	}
	if len(c.Assertions)+len(c.Skipped) == parts {
		c.skip(top.Errorf("the check asserts nothing; give it spec.steps"))
	}
}

func (c *Check) addOperation(operation document.Place) error {
	for _, verb := range []string{"assert", "error"} {
		if resource, found := operation.Find(verb, "resource"); found {
			return c.add(resource, verb == "error")
		}
	}
	return operation.Errorf("only an assert or an error with its resource written in place is evaluated")
}

func (c *Check) add(resource document.Place, forbids bool) error {
	var body map[string]any
	if _, err := resource.Decode(&body); err != nil {
		return err
	}
	a := Assertion{Place: resource.String(), Forbids: forbids, Labels: map[string]string{}, Target: component.Ref{
		APIVersion: resource.Text("apiVersion"), Kind: resource.Text("kind"),
		Namespace: resource.Text("metadata", "namespace"), Name: resource.Text("metadata", "name"),
	}}
	if a.Target.APIVersion == "" || a.Target.Kind == "" {
		return resource.Errorf("a resource needs an apiVersion and a kind")
	}
	rest := component.Object{Body: body}.With(nil, "apiVersion").With(nil, "kind").
		With(nil, "metadata", "name").With(nil, "metadata", "namespace")
	selectors := []string{a.Target.APIVersion, a.Target.Kind, a.Target.Namespace, a.Target.Name}
	for key := range component.At[map[string]any](body, "metadata", "labels") {
		if !isExpression(key) {
			a.Labels[key], rest = resource.Text("metadata", "labels", key), rest.With(nil, "metadata", "labels", key)
			selectors = append(selectors, a.Labels[key])
		}
	}
	if slices.ContainsFunc(selectors, isExpression) {
		return resource.Errorf("an expression cannot select objects; write the name, namespace and labels out")
	}
	for _, path := range [][]string{{"metadata", "labels"}, {"metadata"}} {
		if len(component.At[map[string]any](rest.Body, path...)) == 0 {
			rest = rest.With(nil, path...)
		}
	}
	var err error
	if a.pattern, err = compileFields(yamlfile.HelmNumbers(rest.Body).(map[string]any)); err != nil {
		return resource.Errorf("%v", err)
	}
	if a.Target.Is("", "Secret") && slices.ContainsFunc(a.pattern, func(f field) bool {
		return f.key != "type" && f.key != "metadata"
	}) {
		return resource.Errorf("the data of Secrets are not read")
	}
	c.Assertions = append(c.Assertions, a)
	return nil
}

// readiness returns what holds for a workload whose pods all serve, or "" for another kind.
func readiness(kind string) string {
	switch kind {
	case "Deployment":
		return "((status.availableReplicas || `0`) >= spec.replicas)"
	case "StatefulSet":
		return "((status.readyReplicas || `0`) >= spec.replicas)"
	case "DaemonSet":
		return "(status.numberReady >= status.desiredNumberScheduled)"
	}
	return ""
}

func (c *Check) expect(object component.ExpectedObject) {
	target := component.Ref{Kind: object.Kind, Namespace: object.Namespace, Name: object.Name}
	a := Assertion{Place: object.Place, Target: target}
	if ready := readiness(object.Kind); ready != "" {
		var err error
		a.Target.APIVersion = "apps/v1"
		a.pattern, err = compileFields(map[string]any{ready: true})
		c.skip(err)
	}
	c.Assertions = append(c.Assertions, a)
}

// Selects reports whether an assertion speaks of an object. A cluster-wide object is in every namespace.
func (a Assertion) Selects(object component.Object) bool {
	t := a.Target
	if object.Kind != t.Kind || t.APIVersion != "" && object.Group() != t.Group() || t.Name != "" && object.Name != t.Name ||
		t.Namespace != "" && object.Namespace != "" && object.Namespace != t.Namespace {
		return false
	}
	for key, value := range a.Labels {
		if component.Get(object.Body, "metadata", "labels", key) != value {
			return false
		}
	}
	return true
}

// Subject says in words what an assertion selects.
func (a Assertion) Subject() string {
	words := strings.TrimSuffix(a.Target.String(), "/")
	if a.Target.Namespace != "" {
		words += " in " + a.Target.Namespace
	}
	var labels []string
	for _, key := range slices.Sorted(maps.Keys(a.Labels)) {
		labels = append(labels, fmt.Sprintf("%s=%s", key, a.Labels[key]))
	}
	if len(labels) > 0 {
		words += " with " + strings.Join(labels, ",")
	}
	return words
}

// WantsAbsence reports whether an assertion forbids its objects whatever their state.
func (a Assertion) WantsAbsence() bool { return a.Forbids && len(a.pattern) == 0 }

// Fields returns the paths that an assertion is sure to read, such as status.conditions[].type.
func (a Assertion) Fields() []string { return a.pattern.paths("") }
