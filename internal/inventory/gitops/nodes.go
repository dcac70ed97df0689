package gitops

import (
	"errors"
	"iter"
	"math"
	"strconv"

	"go.yaml.in/yaml/v3"

	"stile.dev/stile/internal/yamlfile"
)

// Roots parses each document of a text by itself, so that one broken document does not hide the others. It returns
// the first fault too.
func Roots(name string, text []byte) (roots []*yaml.Node, fault error) {
	for _, document := range yamlfile.Split(name, text) {
		nodes, err := yamlfile.Nodes(name, yamlfile.WithYAMLEscapes(document.Text))
		if placed, ok := errors.AsType[*yamlfile.Error](err); ok && fault == nil {
			fault = &yamlfile.Error{File: name, Line: placed.Line + document.Line - 1, Cause: placed.Cause}
		}
		for _, root := range nodes {
			shift(root, document.Line-1)
			roots = append(roots, root)
		}
	}
	return roots, fault
}

func shift(node *yaml.Node, lines int) {
	node.Line += lines
	for _, child := range node.Content {
		shift(child, lines)
	}
}

func followAlias(node *yaml.Node) *yaml.Node {
	for node != nil && node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	return node
}

// Entries yields the keys and values of a mapping, those of merge keys first, so that the last for a key counts.
func Entries(node *yaml.Node) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) { yieldEntries(followAlias(node), yield) }
}

func yieldEntries(node *yaml.Node, yield func(string, *yaml.Node) bool) bool {
	if node == nil || node.Kind != yaml.MappingNode {
		return true
	}
	for i := 0; i < len(node.Content); i += 2 {
		if node.Content[i].Tag != "!!merge" {
			continue
		}
		merged := []*yaml.Node{followAlias(node.Content[i+1])}
		if merged[0].Kind == yaml.SequenceNode {
			merged = merged[0].Content
		}
		for j := range merged {
			if !yieldEntries(followAlias(merged[len(merged)-1-j]), yield) {
				return false
			}
		}
	}
	for i := 0; i < len(node.Content); i += 2 {
		if key := followAlias(node.Content[i]); key.Tag != "!!merge" &&
			!yield(key.Value, followAlias(node.Content[i+1])) {
			return false
		}
	}
	return true
}

// Lookup returns the node at a path of keys and list indexes, through aliases and merge keys, or nil.
func Lookup(node *yaml.Node, path ...string) *yaml.Node {
	for _, step := range path {
		var next *yaml.Node
		for key, value := range Entries(node) {
			if key == step {
				next = value
			}
		}
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(Items(node)) {
			next = Items(node)[i]
		}
		node = next
	}
	return followAlias(node)
}

// Items returns the items of the list at a path, or nil.
func Items(node *yaml.Node, path ...string) []*yaml.Node {
	if node = Lookup(node, path...); node == nil || node.Kind != yaml.SequenceNode {
		return nil
	}
	return node.Content
}

// Written returns the scalar at a path as it is written, so that 1.10 stays 1.10. All else gives "".
func Written(node *yaml.Node, path ...string) string {
	if node = Lookup(node, path...); node == nil || node.Kind != yaml.ScalarNode || node.Tag == "!!null" {
		return ""
	}
	return node.Value
}

// A Dialect is a version of YAML.
type Dialect bool

// Kustomize reads YAML 1.2. Helm, kubectl and most others read 1.1, where yes and on are true.
const (
	YAML12 Dialect = false
	YAML11 Dialect = true
)

var oldBooleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

// Value returns a node as JSON types, with whole numbers as int64.
func (d Dialect) Value(node *yaml.Node) any {
	switch node = followAlias(node); {
	case node == nil:
		return nil
	case node.Kind == yaml.MappingNode:
		fields := make(map[string]any, len(node.Content)/2)
		for key, value := range Entries(node) {
			fields[key] = d.Value(value)
		}
		return fields
	case node.Kind == yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			items[i] = d.Value(item)
		}
		return items
	}
	return d.scalar(node)
}

func (d Dialect) scalar(node *yaml.Node) any {
	var number float64
	var whole int64
	switch truth, isOld := oldBooleans[node.Value]; {
	case isOld && d == YAML11 && node.Style == 0:
		return truth
	case node.Tag == "!!null":
		return nil
	case node.Tag == "!!bool" && node.Decode(&truth) == nil:
		return truth
	case node.Tag == "!!int" && node.Decode(&whole) == nil:
		return whole
	case node.Tag != "!!int" && node.Tag != "!!float", node.Decode(&number) != nil,
		math.IsNaN(number), math.IsInf(number, 0):
		return node.Value
	case number == math.Trunc(number) && math.Abs(number) < 1<<53:
		return int64(number)
	}
	return number
}
