package plan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/record"
	"stile.dev/stile/internal/yamlfile"
)

var schemaOfPlans = sync.OnceValues(func() (*crd.Validator, error) { return ownapi.Schema("updateplans") })

// A file is a plan's text.
type file struct{ ownapi.File }

// Read reads a plan's file, in YAML or JSON, and refuses whatever the API server would refuse or drop. The name is
// for errors. A status and the server's own metadata come back as the file has them.
func Read(name string, raw []byte) (*v1alpha1.UpdatePlan, error) {
	text, err := yamlfile.Text(name, raw)
	if err != nil {
		return nil, err
	}
	roots, err := yamlfile.Nodes(name, text)
	switch {
	case err != nil:
		return nil, err
	case len(roots) == 0:
		return nil, &yamlfile.Error{File: name, Cause: "it is empty; stile plan -o yaml writes a plan"}
	case len(roots) > 1:
		return nil, &yamlfile.Error{File: name, Line: roots[1].Line, Cause: "a plan is one document, and this is a second"}
	}
	f := file{ownapi.File{Name: name, Root: roots[0]}}
	if f.Root.Kind != yaml.MappingNode {
		return nil, f.Fault("", "it is not an UpdatePlan; stile plan -o yaml writes one")
	}
	if err := f.Repeats(); err != nil {
		return nil, err
	}
	var encoded []byte
	for _, document := range yamlfile.Split(name, text) {
		if parsed, err := document.Parse(); err != nil {
			return nil, err
		} else if parsed != nil {
			encoded = asJSON(parsed)
		}
	}
	if err := f.validate(encoded); err != nil {
		return nil, err
	}
	var plan v1alpha1.UpdatePlan
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.DisallowUnknownFields()
	// The schema has vouched for all but the metadata.
	if err := decoder.Decode(&plan); err != nil {
		return nil, f.Fault("metadata", "metadata: %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	if err := f.check(&plan); err != nil {
		return nil, err
	}
	return &plan, nil
}

func (f file) validate(encoded []byte) error {
	var body map[string]any
	if err := utiljson.Unmarshal(encoded, &body); err != nil {
		return f.Fault("", "it holds a value that JSON cannot")
	}
	switch {
	case body["kind"] != "UpdatePlan":
		return f.Fault("kind", "it is not an UpdatePlan; stile plan -o yaml writes one")
	case body["apiVersion"] != v1alpha1.GroupVersion.String():
		return f.Fault("apiVersion", "this stile reads apiVersion %s", v1alpha1.GroupVersion)
	}
	schema, err := schemaOfPlans()
	if err != nil {
		return err
	}
	if unknown := schema.Prune(body); len(unknown) > 0 {
		return f.Fault(unknown[0], "unknown field %s", unknown[0])
	}
	violations := append(schema.Validate(body), badDurations(body)...)
	if len(violations) == 0 {
		return nil
	}
	first := f.First(violations)
	if strings.HasSuffix(first.Field, ".action") && !strings.Contains(first.Cause, "required") {
		first.Cause = "must have exactly one field"
	}
	return f.Fault(first.Field, "%s", strings.TrimPrefix(first.Field+": "+first.Cause, ": "))
}

// badDurations finds what the schema takes for any text.
func badDurations(body map[string]any) (violations []crd.Violation) {
	check := func(field string, value any) {
		text, isText := value.(string)
		if d, err := time.ParseDuration(text); isText && (err != nil || d < 0) {
			violations = append(violations, crd.Violation{Field: field, Cause: "must be a time, such as 30s or 1h30m"})
		}
	}
	check("spec.settle", component.Get(body, "spec", "settle"))
	for i, step := range component.At[[]any](body, "spec", "steps") {
		for _, key := range []string{"eta", "deadline"} {
			check(fmt.Sprintf("spec.steps[%d].duration.%s", i, key), component.Get(step, "duration", key))
		}
	}
	return violations
}

// check finds what would only show once the plan runs.
func (f file) check(plan *v1alpha1.UpdatePlan) error {
	if len(validation.IsDNS1123Subdomain(plan.Name)) > 0 {
		return f.Fault("metadata.name", "metadata.name: must be lower-case letters, digits, '-' and '.'")
	}
	if plan.Namespace != "" && len(validation.IsDNS1123Label(plan.Namespace)) > 0 {
		return f.Fault("metadata.namespace", "metadata.namespace: must be lower-case letters, digits and '-'")
	}
	for i, window := range plan.Spec.Windows {
		if _, err := time.LoadLocation(window.TimeZone); err != nil {
			return f.Fault(fmt.Sprintf("spec.windows[%d].timeZone", i), "%q is not a time zone", window.TimeZone)
		}
	}
	if err := f.compile("spec.blockingOperations", plan.Spec.BlockingOperations); err != nil {
		return err
	}
	for i, c := range plan.Spec.Components {
		for _, id := range c.DependsOn {
			if _, found := plan.Spec.Component(id); !found {
				return f.Fault(fmt.Sprintf("spec.components[%d].dependsOn", i), "spec.components has no %q", id)
			}
		}
	}
	for i, step := range plan.Spec.Steps {
		at, does := fmt.Sprintf("spec.steps[%d]", i), step.Action
		needsOne := does.Manual == nil && does.UpdateNodes == nil && does.BackUp == nil && does.Restore == nil
		switch _, found := plan.Spec.Component(step.Component); {
		case step.Component == "" && needsOne:
			return f.Fault(at, "the step %s names no component", step.ID)
		case step.Component != "" && !found:
			return f.Fault(at+".component", "spec.components has no %q", step.Component)
		case step.Joined && i == 0:
			return f.Fault(at+".joined", "the first step has none before it to be joined to")
		}
		if err := f.compile(at+".checks", step.Checks); err != nil {
			return err
		}
	}
	return nil
}

func (f file) compile(field string, conditions []v1alpha1.ObjectCondition) error {
	for i, condition := range conditions {
		if err := (record.Check{Expression: condition.Expression}).Compiles(); err != nil {
			return f.Fault(fmt.Sprintf("%s[%d].expression", field, i), "%v", err)
		}
	}
	return nil
}
