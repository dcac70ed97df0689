// Package valuepath names, reads and edits single places in Helm values.
package valuepath

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A Path leads to a value. Each step is a map's key (string) or a list's index (int).
type Path []any

// Of returns the path of map keys.
func Of(keys ...string) Path {
	path := make(Path, len(keys))
	for i, key := range keys {
		path[i] = key
	}
	return path
}

var escaper = strings.NewReplacer(`\`, `\\`, ".", `\.`, ",", `\,`, "=", `\=`, "[", `\[`)

// String writes the path as --set does.
func (p Path) String() string {
	var text strings.Builder
	for i, step := range p {
		if index, inList := step.(int); inList {
			text.WriteString("[" + strconv.Itoa(index) + "]")
			continue
		}
		if i > 0 {
			text.WriteByte('.')
		}
		text.WriteString(escaper.Replace(step.(string)))
	}
	return text.String()
}

// Keys returns the steps that are map keys.
func (p Path) Keys() (keys []string) {
	for _, step := range p {
		if key, isKey := step.(string); isKey {
			keys = append(keys, key)
		}
	}
	return keys
}

// Name returns the last map key.
func (p Path) Name() string {
	for _, step := range slices.Backward(p) {
		if key, isKey := step.(string); isKey {
			return key
		}
	}
	return ""
}

// Under reports whether the path is the prefix or lies below it.
func (p Path) Under(prefix Path) bool {
	return len(p) >= len(prefix) && slices.Equal(p[:len(prefix)], prefix)
}

// Get returns the value at the path.
func (p Path) Get(value any) (_ any, found bool) {
	for _, step := range p {
		if index, inList := step.(int); inList {
			items, _ := value.([]any)
			if index >= len(items) {
				return nil, false
			}
			value = items[index]
			continue
		}
		fields, _ := value.(map[string]any)
		if value, found = fields[step.(string)]; !found {
			return nil, false
		}
	}
	return value, true
}

// Unset stands for no value at all: setting it takes a key out of its map.
type Unset struct{}

// Set puts a value at the path, in place, and makes what is missing on the way.
func (p Path) Set(values map[string]any, value any) { p.set(values, value) }

func (p Path) set(parent, value any) any {
	if len(p) == 0 {
		return Clone(value)
	}
	if index, inList := p[0].(int); inList {
		items, _ := parent.([]any)
		items = append(items, make([]any, max(index+1-len(items), 0))...)
		items[index] = p[1:].set(items[index], value)
		return items
	}
	fields, isMap := parent.(map[string]any)
	if !isMap {
		fields = map[string]any{}
	}
	if _, unset := value.(Unset); unset && len(p) == 1 {
		delete(fields, p[0].(string))
	} else {
		fields[p[0].(string)] = p[1:].set(fields[p[0].(string)], value)
	}
	return fields
}

// Clone copies the maps and lists of a value. A nil map becomes an empty one.
func Clone[T any](value T) T {
	switch original := any(value).(type) {
	case map[string]any:
		fields := make(map[string]any, len(original))
		for key, item := range original {
			fields[key] = Clone(item)
		}
		return any(fields).(T)
	case []any:
		items := slices.Clone(original)
		for i, item := range items {
			items[i] = Clone(item)
		}
		return any(items).(T)
	}
	return value
}

// A Setting is a value at its path.
type Setting struct {
	Path  Path
	Value any
}

// Leaves returns, in order, what values set: scalars, nulls, lists and empty maps.
func Leaves(values map[string]any) []Setting { return appendLeaves(nil, nil, values, false) }

// DeepLeaves is Leaves with each list of maps taken apart too.
func DeepLeaves(values map[string]any) []Setting { return appendLeaves(nil, nil, values, true) }

func appendLeaves(leaves []Setting, path Path, value any, deep bool) []Setting {
	if fields, isMap := value.(map[string]any); isMap && (len(fields) > 0 || len(path) == 0) {
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			leaves = appendLeaves(leaves, append(slices.Clip(path), key), fields[key], deep)
		}
		return leaves
	}
	items, _ := value.([]any)
	if !deep || len(items) == 0 || slices.ContainsFunc(items, isNoMap) {
		return append(leaves, Setting{path, value})
	}
	for i, item := range items {
		leaves = appendLeaves(leaves, append(slices.Clip(path), i), item, deep)
	}
	return leaves
}

func isNoMap(value any) bool {
	_, isMap := value.(map[string]any)
	return !isMap
}
