package worker

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/valuepath"
)

// Validate holds merged values against the schemas of a chart whose subcharts are settled. Unlike Helm, it opens no
// file or address that a schema names.
func Validate(c *chartv2.Chart, values map[string]any) ([]component.RefusedValue, error) {
	s := session{chart: &loadedChart{schemas: map[string]compiledSchema{}}, setup: setup{chart: c, values: values}}
	reasons, _, err := s.validate()
	return reasons, err
}

// validate holds the values against the schema of the chart and of each enabled subchart, as Helm does.
func (s *session) validate() (reasons []component.RefusedValue, skipped []string, err error) {
	eachChart(s.setup.chart, nil, func(sub *chartv2.Chart, place valuepath.Path) {
		values, _ := place.Get(s.values)
		if len(sub.Schema) == 0 || values == nil || err != nil {
			return
		}
		compiled, known := s.chart.schemas[sub.ChartFullPath()]
		if !known {
			compiled = compileSchema(sub.Schema)
			s.chart.schemas[sub.ChartFullPath()] = compiled
		}
		if compiled.err != nil {
			cause, _, _ := strings.Cut(compiled.err.Error(), "\n")
			err = fmt.Errorf("%s/values.schema.json is not a valid schema: %s", sub.ChartFullPath(), cause)
			return
		}
		if len(compiled.outside) > 0 {
			skipped = append(skipped, fmt.Sprintf("The part of the values schema of %s that lies at %s: stile opens "+
				"no file or address that a chart names.", sub.Name(), compiled.outside[0]))
		}
		if fault, refused := errors.AsType[*jsonschema.ValidationError](compiled.schema.Validate(values)); refused {
			reasons = append(reasons, explainFault(fault, place, values)...)
		}
	})
	slices.SortFunc(reasons, func(a, b component.RefusedValue) int {
		return cmp.Or(strings.Compare(a.Key, b.Key), strings.Compare(a.Message, b.Message))
	})
	return slices.Compact(reasons), skipped, err
}

// explainFault returns the innermost complaints of a validation.
func explainFault(
	fault *jsonschema.ValidationError,
	place valuepath.Path,
	values any,
) (reasons []component.RefusedValue) {
	path := slices.Clone(place)
	for _, step := range fault.InstanceLocation {
		parent, _ := path[len(place):].Get(values)
		if _, inList := parent.([]any); inList {
			index, _ := strconv.Atoi(step)
			path = append(path, index)
		} else {
			path = append(path, step)
		}
	}
	forEach := func(names []string, text string) []component.RefusedValue {
		for _, name := range names {
			reasons = append(reasons, component.RefusedValue{Key: append(slices.Clip(path), name).String(), Message: text})
		}
		return reasons
	}
	switch k := fault.ErrorKind.(type) {
	case *kind.Required:
		return forEach(k.Missing, "the schema requires it")
	case *kind.AdditionalProperties:
		return forEach(k.Properties, "the schema has no such key")
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range fault.Causes {
			reasons = append(reasons, explainFault(cause, place, values)...)
		}
		return reasons
	}
	return []component.RefusedValue{{Key: path.String(), Message: demand(fault)}}
}

// demand words a complaint without the value, which the validator's own words often quote.
func demand(fault *jsonschema.ValidationError) string {
	switch k := fault.ErrorKind.(type) {
	case *kind.Type:
		return "the schema wants " + article(strings.Join(k.Want, " or ")) + ", not " + article(k.Got)
	case *kind.Pattern:
		return "the schema wants text that matches " + k.Want
	case *kind.Format:
		return "the schema wants a valid " + k.Want
	case *kind.ContentEncoding, *kind.ContentMediaType, *kind.InvalidJsonValue:
		return "the schema cannot read it"
	case *kind.FalseSchema:
		return "the schema does not allow it"
	case *kind.AnyOf, *kind.OneOf:
		return "it does not fit one of the forms that the schema allows"
	}
	return "the schema says: " + fault.ErrorKind.LocalizedString(message.NewPrinter(language.English))
}

func article(noun string) string {
	switch {
	case strings.HasPrefix(noun, "null"):
		return noun
	case strings.ContainsAny(noun[:1], "aeiou"):
		return "an " + noun
	}
	return "a " + noun
}

type compiledSchema struct {
	schema *jsonschema.Schema
	// outside lists the references to other documents. Anything passes for them.
	outside []string
	err     error
}

const schemaURL = "file:///values.schema.json"

// compileSchema stands for Helm's own, which follows a reference to any file or address.
func compileSchema(text []byte) (compiled compiledSchema) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return compiledSchema{err: err}
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // it knows no scheme
	own := map[string]bool{"": true, "values.schema.json": true, schemaURL: true}
	eachMap(document, func(fields map[string]any) {
		id, _, _ := strings.Cut(component.At[string](fields, "$id"), "#")
		own[id], own[id[strings.LastIndexByte(id, '/')+1:]] = true, true
	})
	eachMap(document, func(fields map[string]any) {
		for _, keyword := range []string{"$ref", "$dynamicRef", "$recursiveRef"} {
			if target, _, _ := strings.Cut(component.At[string](fields, keyword), "#"); !own[target] {
				compiled.outside = append(compiled.outside, target)
				delete(fields, keyword)
			}
		}
		if draft, named := fields["$schema"].(string); named && !strings.Contains(draft, "//json-schema.org/") {
			delete(fields, "$schema")
		}
	})
	slices.Sort(compiled.outside)
	if compiled.err = compiler.AddResource(schemaURL, document); compiled.err == nil {
		compiled.schema, compiled.err = compiler.Compile(schemaURL)
	}
	return compiled
}

func eachMap(value any, visit func(map[string]any)) {
	switch value := value.(type) {
	case map[string]any:
		visit(value)
		for _, item := range value {
			eachMap(item, visit)
		}
	case []any:
		for _, item := range value {
			eachMap(item, visit)
		}
	}
}
