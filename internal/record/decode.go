package record

import (
	"encoding"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/agext/levenshtein"
	"go.yaml.in/yaml/v3"

	"stile.dev/stile/internal/component"
)

// A place is where a map and its keys stand in their file.
type place struct {
	line int
	keys map[string]int
	// refused holds the keys whose value was reported, so that no rule takes them for missing.
	refused map[string]bool
}

func (p *place) setPlace(to place) { *p = to }

// lineOf returns the line of a key, or of its map where the key is left out.
func (p place) lineOf(key string) int {
	if line, found := p.keys[key]; found {
		return line
	}
	return p.line
}

// A decoder fills a record's structs from YAML nodes. Unlike the library's own, it goes on after a fault, keeps the
// lines, and knows which keys each format has.
type decoder struct {
	*linter
	aicr bool
}

// decode fills out, and reports whether the node had the shape for it.
func (d decoder) decode(key string, node *yaml.Node, out reflect.Value) bool {
	node = resolve(node)
	if node.ShortTag() == "!!null" {
		return true
	}
	if out.Kind() == reflect.Pointer {
		out.Set(reflect.New(out.Type().Elem()))
		out = out.Elem()
	}
	parser, parses := out.Addr().Interface().(encoding.TextUnmarshaler)
	switch {
	case parses:
		return d.is(key, node, yaml.ScalarNode, "a version or a range") && d.parse(key, node, parser)
	case out.Kind() == reflect.Struct:
		return d.is(key, node, yaml.MappingNode, "a map") && d.decodeMap(node, out)
	case out.Kind() == reflect.Slice:
		return d.is(key, node, yaml.SequenceNode, "a list") && d.decodeList(key, node, out)
	case out.Kind() == reflect.String:
		out.SetString(strings.TrimSpace(node.Value))
		return d.is(key, node, yaml.ScalarNode, "text")
	case node.Decode(out.Addr().Interface()) == nil:
		return true
	case out.Type() == reflect.TypeFor[time.Duration]():
		d.fault(node.Line, ruleValue, "%s must be a duration, such as 90s or 10m", key)
	default:
		d.fault(node.Line, ruleValue, "%s must be true or false, without quotes", key)
	}
	return false
}

func (d decoder) is(key string, node *yaml.Node, kind yaml.Kind, want string) bool {
	if node.Kind != kind {
		d.fault(node.Line, ruleValue, "%s must be %s", key, want)
	}
	return node.Kind == kind
}

func (d decoder) parse(key string, node *yaml.Node, parser encoding.TextUnmarshaler) bool {
	err := parser.UnmarshalText([]byte(strings.TrimSpace(node.Value)))
	if err != nil {
		d.fault(node.Line, ruleRange, "%s: %v", key, err)
	}
	return err == nil
}

func (d decoder) decodeList(key string, node *yaml.Node, out reflect.Value) bool {
	out.Set(reflect.MakeSlice(out.Type(), 0, len(node.Content)))
	for _, child := range node.Content {
		item := reflect.New(out.Type().Elem()).Elem()
		if resolve(child).ShortTag() == "!!null" {
			d.fault(child.Line, ruleValue, "an item of %s is empty", key)
		} else if d.decode("an item of "+key, child, item) {
			out.Set(reflect.Append(out, item))
		}
	}
	return out.Len() == len(node.Content)
}

func (d decoder) decodeMap(node *yaml.Node, out reflect.Value) bool {
	fields := fieldsOf(out.Type())
	at := place{node.Line, map[string]int{}, map[string]bool{}}
	for _, entry := range d.entries(node) {
		key, line := entry.key.Value, entry.key.Line
		field, known := fields[key]
		switch {
		case !known:
			meant := nearest(key, slices.Sorted(maps.Keys(fields)))
			d.fault(line, ruleUnknownKey, "unknown key %q; the nearest known key is %q", key, meant)
			at.refused[meant] = true
		case d.aicr && field.Tag.Get("only") == "stile":
			d.fault(line, ruleUnknownKey, "%s has no key %q; it needs apiVersion: %s", aicrFormat, key, stileFormat)
		default:
			at.keys[key] = line
			value := out.FieldByIndex(field.Index)
			if !d.decode(key, entry.value, value) || !d.allowed(key, line, field, value) {
				at.refused[key] = true
			}
		}
	}
	if placed, ok := out.Addr().Interface().(interface{ setPlace(place) }); ok {
		placed.setPlace(at)
	}
	return true
}

func (d decoder) allowed(key string, line int, field reflect.StructField, value reflect.Value) bool {
	choices := strings.Fields(field.Tag.Get("oneOf"))
	if len(choices) == 0 || value.IsZero() || slices.Contains(choices, value.String()) {
		return true
	}
	d.fault(line, ruleValue, "%s cannot be %q; write %s", key, value.String(), component.Join(choices, "or"))
	return false
}

type entry struct{ key, value *yaml.Node }

// entries returns a map's own entries, then those of the maps that it merges with "<<" and does not override.
func (d decoder) entries(node *yaml.Node) []entry {
	var own, merged []entry
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := resolve(pair[0]), resolve(pair[1])
		if key.ShortTag() == "!!merge" {
			merged = append(merged, d.mergedEntries(value)...)
		} else if first, twice := lines[key.Value]; twice {
			d.fault(key.Line, ruleSyntax, "%q is given twice; the first is on line %d", key.Value, first)
		} else {
			lines[key.Value] = key.Line
			own = append(own, entry{key, value})
		}
	}
	for _, e := range merged {
		if _, overridden := lines[e.key.Value]; !overridden {
			lines[e.key.Value] = e.key.Line
			own = append(own, e)
		}
	}
	return own
}

func (d decoder) mergedEntries(value *yaml.Node) (merged []entry) {
	sources := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		sources = value.Content
	}
	for _, source := range sources {
		if source = resolve(source); d.is("what << merges", source, yaml.MappingNode, "a map") {
			merged = append(merged, d.entries(source)...)
		}
	}
	return merged
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// fieldsOf returns a struct's fields by their keys, with those of inlined structs.
func fieldsOf(t reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(t) {
		if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "" && key != "-" {
			fields[key] = field
		}
	}
	return fields
}

// nearest returns the known word that is most like the given one.
func nearest[S ~string](word S, known []S) S {
	likeness := func(other S) float64 {
		return levenshtein.Match(strings.ToLower(string(word)), strings.ToLower(string(other)), nil)
	}
	best := known[0]
	for _, other := range known[1:] {
		if likeness(other) > likeness(best) {
			best = other
		}
	}
	return best
}
