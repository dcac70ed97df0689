package ownapi

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
	"stile.dev/stile/internal/yamlfile"
)

// A File tells where a field stands in the text of one object.
type File struct {
	Name string
	Root *yaml.Node
}

// Fault returns an error at a field's line.
func (f File) Fault(field, format string, arguments ...any) error {
	return &yamlfile.Error{File: f.Name, Line: f.lineOf(field), Cause: fmt.Sprintf(format, arguments...)}
}

// lineOf returns the line of a field, such as spec.steps[2].id, or else that of the nearest one around it. Empty
// brackets stand for the first item that has the rest.
func (f File) lineOf(field string) int {
	line, _ := descend(f.Root, f.Root.Line, strings.Split(strings.ReplaceAll(field, "[", ".["), "."))
	return line
}

func descend(node *yaml.Node, line int, path []string) (int, bool) {
	if node.Alias != nil {
		node = node.Alias
	}
	if len(path) == 0 {
		return line, true
	}
	for i, child := range node.Content {
		switch {
		case node.Kind == yaml.MappingNode && i%2 == 0 && child.Value == path[0]:
			return descend(node.Content[i+1], child.Line, path[1:])
		case node.Kind == yaml.SequenceNode && path[0] == "["+strconv.Itoa(i)+"]":
			return descend(child, child.Line, path[1:])
		case node.Kind == yaml.SequenceNode && path[0] == "[]":
			if at, found := descend(child, child.Line, path[1:]); found {
				return at, true
			}
		}
	}
	return line, false
}

// Repeats returns an error for the first key that is there twice.
func (f File) Repeats() error {
	if key := repeatedKey(f.Root); key != nil {
		return &yamlfile.Error{File: f.Name, Line: key.Line, Cause: fmt.Sprintf("the key %q is there twice", key.Value)}
	}
	return nil
}

// First returns the violation that comes first in the text, of one at least.
func (f File) First(violations []crd.Violation) crd.Violation {
	return slices.MinFunc(violations, func(a, b crd.Violation) int {
		return cmp.Or(f.lineOf(a.Field)-f.lineOf(b.Field), strings.Compare(a.Field+a.Cause, b.Field+b.Cause))
	})
}

// Schema returns the validator of one of stile's resources, by its plural.
func Schema(plural string) (*crd.Validator, error) {
	definition, err := CRD(plural)
	if err != nil {
		return nil, err
	}
	return crd.NewValidator(crd.Parse(component.Object{Body: definition.Object}).Storage().Schema)
}

// repeatedKey returns the first key that its map has had already, or nil.
func repeatedKey(node *yaml.Node) *yaml.Node {
	seen := map[string]bool{}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			if seen[child.Value] {
				return child
			}
			seen[child.Value] = true
		} else if key := repeatedKey(child); key != nil {
			return key
		}
	}
	return nil
}
