package document

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/yamlfile"
)

// Decode fills a struct from the document at p, by the keys of its json tags. Text fields take a scalar as it is
// written, so that 1.10 stays 1.10; a map[string]any is read as Helm reads values, with whole numbers as int64.
//
// An unknown key is an error in stile's format. AICR's gains keys with each release, so there it is an error only
// where it looks like a slip, and is otherwise returned as skipped.
func (p Place) Decode(out any) ([]component.Skip, error) {
	d := decoder{strict: p.Text("apiVersion") == APIVersion}
	err := d.decode("the document", p, reflect.ValueOf(out).Elem())
	return d.skipped, err
}

// DecodeStrictly is Decode for a file that only stile has, where an unknown key is always an error.
func (p Place) DecodeStrictly(out any) error {
	return (&decoder{strict: true}).decode("the document", p, reflect.ValueOf(out).Elem())
}

type decoder struct {
	strict  bool
	skipped []component.Skip
}

var shapes = map[reflect.Kind]struct {
	kind yaml.Kind
	name string
}{
	reflect.Struct: {yaml.MappingNode, "a map"},
	reflect.Map:    {yaml.MappingNode, "a map"},
	reflect.Slice:  {yaml.SequenceNode, "a list"},
	reflect.String: {yaml.ScalarNode, "text"},
	reflect.Int:    {yaml.ScalarNode, "a whole number"},
	reflect.Bool:   {yaml.ScalarNode, "true or false, without quotes"},
}

func (d *decoder) decode(what string, at Place, out reflect.Value) error {
	if at.node.ShortTag() == "!!null" {
		return nil
	}
	if out.Kind() == reflect.Pointer {
		out.Set(reflect.New(out.Type().Elem()))
		out = out.Elem()
	}
	shape := shapes[out.Kind()]
	parsed := out.Kind() == reflect.Bool || out.Kind() == reflect.Int
	if at.node.Kind != shape.kind || parsed && at.node.Decode(out.Addr().Interface()) != nil {
		return at.Errorf("%s must be %s", what, shape.name)
	}
	switch {
	case out.Kind() == reflect.String:
		out.SetString(at.node.Value)
	case out.Kind() == reflect.Struct:
		return d.decodeStruct(at, out)
	case out.Type() == reflect.TypeFor[map[string]any]():
		return decodeValues(what, at, out)
	case out.Kind() == reflect.Map:
		return d.decodeMap(at, out)
	case out.Kind() == reflect.Slice:
		return d.decodeList(what, at, out)
	}
	return nil
}

func (d *decoder) decodeList(what string, at Place, out reflect.Value) error {
	out.Set(reflect.MakeSlice(out.Type(), len(at.node.Content), len(at.node.Content)))
	for i, place := range at.Items() {
		if place.node.ShortTag() == "!!null" {
			return place.Errorf("an item of %s is empty; fill it in or remove it", what)
		}
		if err := d.decode("an item of "+what, place, out.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) decodeMap(at Place, out reflect.Value) error {
	out.Set(reflect.MakeMap(out.Type()))
	for pair := range slices.Chunk(at.node.Content, 2) {
		item := reflect.New(out.Type().Elem()).Elem()
		if err := d.decode(pair[0].Value, Place{at.File, pair[0].Line, pair[1]}, item); err != nil {
			return err
		}
		out.SetMapIndex(reflect.ValueOf(pair[0].Value), item)
	}
	return nil
}

func (d *decoder) decodeStruct(at Place, out reflect.Value) error {
	if field := out.FieldByName("Place"); field.IsValid() {
		field.Set(reflect.ValueOf(at))
	}
	fields := fieldsOf(out.Type())
	for pair := range slices.Chunk(at.node.Content, 2) {
		key, place := pair[0].Value, Place{at.File, pair[0].Line, pair[1]}
		if index, known := fields[key]; known {
			if err := d.decode(key, place, out.FieldByIndex(index)); err != nil {
				return err
			}
			if field := out.FieldByIndex(index); field.Kind() == reflect.String {
				field.SetString(trimmed(field.String()))
			}
			continue
		}
		keys := slices.Sorted(maps.Keys(fields))
		switch meant := Nearest(key, keys); {
		case meant != "":
			return place.Errorf("unknown key %q; the nearest known key is %q", key, meant)
		case strings.HasPrefix(key, "x-"): // a home for anchors
		case d.strict:
			return place.Errorf("unknown key %q; the keys here are %s", key, strings.Join(keys, ", "))
		default:
			d.skipped = append(d.skipped, place.Skipf("stile does not know the key %q", key))
		}
	}
	return nil
}

// trimmed drops the spaces around one line. In several lines, they may be indentation.
func trimmed(text string) string {
	if strings.Contains(strings.TrimSpace(text), "\n") {
		return text
	}
	return strings.TrimSpace(text)
}

func decodeValues(what string, at Place, out reflect.Value) error {
	text, err := yaml.Marshal(quotingText(at.node))
	var parsed any
	if err == nil {
		parsed, err = yamlfile.Document{File: at.File, Line: at.Line, Text: text}.Parse()
	}
	values, isMap := parsed.(map[string]any)
	if err != nil || !isMap {
		return at.Errorf("%s holds something that JSON cannot, such as .inf or an empty key", what)
	}
	out.Set(reflect.ValueOf(values))
	return nil
}

// quotingText returns a tree in the styles that are read back as they were written.
func quotingText(node *yaml.Node) *yaml.Node {
	copied := &yaml.Node{Kind: node.Kind, Tag: node.Tag, Value: node.Value}
	if node.Kind == yaml.ScalarNode && node.Tag == "!!str" && (node.Style != 0 || strings.Contains(node.Value, "\n")) {
		copied.Style = yaml.DoubleQuotedStyle
	}
	for _, item := range node.Content {
		copied.Content = append(copied.Content, quotingText(item))
	}
	return copied
}

var knownFields sync.Map

func fieldsOf(t reflect.Type) map[string][]int {
	if fields, known := knownFields.Load(t); known {
		return fields.(map[string][]int)
	}
	fields := map[string][]int{}
	for _, field := range reflect.VisibleFields(t) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
			fields[key] = field.Index
		}
	}
	knownFields.Store(t, fields)
	return fields
}
