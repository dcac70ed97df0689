package main

import (
	"encoding"
	"encoding/json"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/invopop/jsonschema"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/catalog"
	"stile.dev/stile/internal/conduct"
	"stile.dev/stile/internal/observe"
	"stile.dev/stile/internal/recipe"
	"stile.dev/stile/internal/record"
	"stile.dev/stile/internal/rehearse"
	"stile.dev/stile/internal/report"
	"stile.dev/stile/internal/status"
)

// A format is a kind of file with the type that it is read into, or printed from.
type format struct {
	file, kind string
	value      any
}

// .stile.yaml is read with no struct, so its schema is written out in schemas/, and a test holds it against the parser.
var (
	written = []format{
		{"record", "ComponentUpgrades", record.File{}},
		{"registry", "ComponentRegistry", catalog.Registry{}},
		{"overlay", "RecipeMetadata", catalog.Specified[catalog.Overlay]{}},
		{"mixin", "RecipeMixin", catalog.Specified[catalog.Mixin]{}},
		{"recipe", recipe.Kind, recipe.Recipe{}},
		{"exceptions", "ConductExceptions", conduct.ExceptionsFile{}},
		{"mapping", "ConditionMapping", observe.MappingFile{}},
	}
	printed = []format{
		{"check-report", "CheckReport", assess.Report{}},
		{"inventory", "Inventory", report.Listing{}},
		{"lint-report", "LintReport", report.Lint{}},
		{"catalog-report", "CatalogReport", catalog.Survey{}},
		{"rehearsal-report", rehearse.Kind, rehearse.Report{}},
		{"status-report", "StatusReport", status.Report{}},
		{"conduct-report", "ConductReport", conduct.Report{}},
		{"fleet-report", "FleetReport", status.Fleet{}},
		{"fleet-cluster-report", "FleetClusterReport", status.FleetCluster{}},
		{"fleet-calendar", "FleetCalendar", report.FleetCalendar{}},
	}
)

// schemas returns the text of each schema, by its path.
func schemas() (map[string][]byte, error) {
	var source jsonschema.Reflector
	for _, folder := range []string{"api", "internal"} {
		if err := source.AddGoComments("stile.dev/stile", folder); err != nil {
			return nil, err
		}
	}
	for name, comment := range source.CommentMap {
		source.CommentMap[name] = forCoders.ReplaceAllString(strings.Join(strings.Fields(comment), " "), "")
	}
	files := map[string][]byte{}
	for isWritten, formats := range map[bool][]format{true: written, false: printed} {
		for _, f := range formats {
			text, err := json.MarshalIndent(f.schema(isWritten, source.CommentMap), "", "  ")
			if err != nil {
				return nil, err
			}
			files[filepath.Join("schemas", f.file+".json")] = append(text, '\n')
		}
	}
	return files, nil
}

// forCoders matches a comment from its first marker on, or from the first sentence that names something of Go's.
var forCoders = regexp.MustCompile(`(^|\s)(\+[a-z]|[A-Z][^.]*(\bnil\b|\b[a-z]+\.[A-Z])).*`)

// schema is closed for a file that people write, so that a slip is marked. A report's is open, since later releases add keys,
// and so is a recipe's, since AICR writes more.
func (f format) schema(isWritten bool, comments map[string]string) *jsonschema.Schema {
	types := map[string]reflect.Type{}
	reflector := jsonschema.Reflector{
		Anonymous: true, ExpandedStruct: true, CommentMap: comments, Mapper: asText,
		AllowAdditionalProperties: !isWritten || f.kind == recipe.Kind, RequiredFromJSONSchemaTags: isWritten,
		Namer: func(t reflect.Type) string {
			if t.Name() == "" {
				return ""
			}
			name := path.Base(t.PkgPath()) + "." + strings.TrimSuffix(path.Base(t.Name()), "]")
			types[name] = t
			return name
		},
	}
	if _, isRecord := f.value.(record.File); isRecord {
		reflector.FieldNameTag = "yaml"
	}
	top := reflector.Reflect(f.value)
	top.Title, top.Description = f.kind, ""
	top.Properties.Value("kind").Const = f.kind
	if isWritten {
		addChoices(top, reflect.TypeOf(f.value))
		for name, definition := range top.Definitions {
			addChoices(definition, types[name])
			loosen(definition, reflector.FieldNameTag == "")
		}
		loosen(top, reflector.FieldNameTag == "")
	}
	return top
}

// asText maps the types that read or write themselves: versions, ranges, times and durations.
func asText(t reflect.Type) *jsonschema.Schema {
	if t == reflect.TypeFor[metav1.Time]() {
		return &jsonschema.Schema{Extras: map[string]any{"type": []string{"string", "null"}}}
	}
	for _, own := range []reflect.Type{
		reflect.TypeFor[encoding.TextMarshaler](), reflect.TypeFor[encoding.TextUnmarshaler](), reflect.TypeFor[json.Marshaler](),
	} {
		if reflect.PointerTo(t).Implements(own) || t == reflect.TypeFor[time.Duration]() {
			return &jsonschema.Schema{Type: "string"}
		}
	}
	return nil
}

// addChoices gives each field the words that the decoder of records allows it.
func addChoices(object *jsonschema.Schema, t reflect.Type) {
	if t.Kind() != reflect.Struct {
		return
	}
	for _, field := range reflect.VisibleFields(t) {
		key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		for choice := range strings.FieldsSeq(field.Tag.Get("oneOf")) {
			property := object.Properties.Value(key)
			property.Enum = append(property.Enum, choice)
		}
	}
}

// loosen allows what the decoders take: a key with no value, text that YAML would read as a number or a truth, and
// where extensible, keys that start with x-.
func loosen(s *jsonschema.Schema, extensible bool) {
	if s == nil || s.Type == "" {
		return
	}
	allowed := []string{s.Type, "null"}
	if s.Type == "string" {
		allowed = append(allowed, "number", "boolean")
	}
	s.Type, s.Extras = "", map[string]any{"type": allowed}
	loosen(s.Items, extensible)
	loosen(s.AdditionalProperties, extensible)
	if s.Properties == nil {
		return
	}
	if extensible {
		s.PatternProperties = map[string]*jsonschema.Schema{"^x-": jsonschema.TrueSchema}
	}
	for property := range s.Properties.ValuesFromOldest() {
		loosen(property, extensible)
	}
}
