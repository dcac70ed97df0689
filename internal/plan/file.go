package plan

import (
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"stile.dev/stile/internal/yamlfile"
)

// A file tells where a field stands in a plan's text.
type file struct {
	name string
	root *yaml.Node
}

func (f file) fault(field, format string, arguments ...any) error {
	return &yamlfile.Error{File: f.name, Line: f.lineOf(field), Cause: fmt.Sprintf(format, arguments...)}
}

// lineOf returns the line of a field, such as spec.steps[2].id, or else that of the nearest one around it. Empty
// brackets stand for the first item that has the rest.
func (f file) lineOf(field string) int {
	line, _ := descend(f.root, f.root.Line, strings.Split(strings.ReplaceAll(field, "[", ".["), "."))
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
