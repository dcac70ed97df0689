package crd

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"

	"stile.dev/stile/internal/component"
)

// A Validator treats custom resources as the API server does under one schema. It is safe for concurrent use.
type Validator struct {
	structure *structural.Structural
	openAPI   validation.SchemaValidator
	// rules are compiled on first use, which takes long on a large schema.
	rules func() *cel.Validator
}

// NewValidator fails for a schema that the API server would not accept either.
func NewValidator(s Schema) (*Validator, error) {
	if s == nil {
		s = Schema{"type": "object", "x-kubernetes-preserve-unknown-fields": true}
	}
	encoded, err := json.Marshal(withoutDescriptions(s))
	if err != nil {
		return nil, err
	}
	var external apiextensionsv1.JSONSchemaProps
	if err := json.Unmarshal(encoded, &external); err != nil {
		return nil, fmt.Errorf("the schema is malformed: %w", err)
	}
	var props apiextensions.JSONSchemaProps
	err = apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&external, &props, nil)
	if err != nil {
		return nil, err
	}
	v := &Validator{}
	if v.structure, err = structural.NewStructural(&props); err != nil {
		return nil, fmt.Errorf("the schema is not structural: %w", err)
	}
	if v.openAPI, _, err = validation.NewSchemaValidator(&props); err != nil {
		return nil, err
	}
	v.rules = sync.OnceValue(func() *cel.Validator { return cel.NewValidator(v.structure, true, celconfig.PerCallLimit) })
	return v, nil
}

// withoutDescriptions drops nine tenths of a real schema's bytes.
func withoutDescriptions(s Schema) Schema {
	lean := make(Schema, len(s))
	for key, value := range s {
		inner, isMap := value.(Schema)
		switch {
		case key == "description":
			continue
		case key == "x-kubernetes-validations":
			value = withoutMessageExpressions(value)
		case isMap && key == "properties":
			fields := make(Schema, len(inner))
			for name, field := range inner {
				fieldSchema, _ := field.(Schema)
				fields[name] = withoutDescriptions(fieldSchema)
			}
			value = fields
		case isMap && (key == "items" || key == "additionalProperties"):
			value = withoutDescriptions(inner)
		}
		lean[key] = value
	}
	return lean
}

// withoutMessageExpressions leaves each rule its fixed message. A computed one may quote the object's values.
func withoutMessageExpressions(rules any) (fixed []any) {
	for _, rule := range component.At[[]any](rules) {
		fields := maps.Clone(component.At[map[string]any](rule))
		delete(fields, "messageExpression")
		fixed = append(fixed, fields)
	}
	return fixed
}

// Prune edits the object as the server does on reading or writing it: unknown fields and stray nulls go, and
// defaults are filled in. It returns the paths of the unknown fields, such as spec.ports[].name.
func (v *Validator) Prune(object map[string]any) []string {
	paths := pruning.PruneWithOptions(object, v.structure, true,
		structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	defaulting.PruneNonNullableNullsWithoutDefaults(object, v.structure)
	defaulting.Default(object, v.structure)
	for i, path := range paths {
		paths[i] = listIndex.ReplaceAllString(path, "[]")
	}
	return paths
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// A Violation is one way in which an object breaks a schema. Cause holds none of the object's values.
type Violation struct{ Field, Cause string }

// Validate returns what the server would refuse in creating an object that has been pruned.
func (v *Validator) Validate(object map[string]any) []Violation {
	errs := validation.ValidateCustomResource(nil, object, v.openAPI)
	errs = append(errs, listtype.ValidateListSetsAndMaps(nil, v.structure, object)...)
	return v.withRules(errs, object, nil)
}

// ValidateUpdate returns what the server would refuse in updating old to object, both pruned. With ratcheting, which
// Kubernetes has since 1.30, a value that breaks the schema may mostly stay as long as it is not touched.
func (v *Validator) ValidateUpdate(object, old map[string]any, ratcheting bool) []Violation {
	var options []validation.ValidationOption
	var ruleOptions []cel.Option
	if ratcheting {
		correlated := common.NewCorrelatedObject(object, old, &model.Structural{Structural: v.structure})
		options = append(options, validation.WithRatcheting(correlated))
		ruleOptions = append(ruleOptions, cel.WithRatcheting(correlated))
	}
	errs := validation.ValidateCustomResourceUpdate(nil, object, old, v.openAPI, options...)
	if len(listtype.ValidateListSetsAndMaps(nil, v.structure, old)) == 0 {
		errs = append(errs, listtype.ValidateListSetsAndMaps(nil, v.structure, object)...)
	}
	return v.withRules(errs, object, old, ruleOptions...)
}

// withRules runs the CEL rules too, unless the object is already refused: they presume the right types.
func (v *Validator) withRules(errs field.ErrorList, object map[string]any, old any, options ...cel.Option) []Violation {
	if len(errs) == 0 && v.rules() != nil {
		errs, _ = v.rules().Validate(
			context.Background(), nil, v.structure, object, old, celconfig.RuntimeCELCostBudget, options...)
	}
	violations := make([]Violation, len(errs))
	for i, err := range errs {
		violations[i] = Violation{Field: strings.TrimPrefix(err.Field, "<nil>"), Cause: cause(err)}
	}
	return violations
}

// The schema validator ends some messages with the value.
var trailingValue = regexp.MustCompile(`(?s)^(must be of type [^:]+): ".*"$`)

func cause(err *field.Error) string {
	detail := err.Detail
	if _, after, found := strings.Cut(detail, " in body "); found {
		detail = trailingValue.ReplaceAllString(after, "$1")
	}
	switch {
	case err.Type == field.ErrorTypeRequired && detail == "":
		return "is required"
	case err.Type == field.ErrorTypeDuplicate:
		return "is there twice"
	case detail == "":
		return strings.ToLower(err.Type.String())
	}
	return detail
}
