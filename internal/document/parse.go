package document

import (
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"go.yaml.in/yaml/v3"

	"stile.dev/stile/internal/yamlfile"
)

// APIVersion is stile's own version of the catalog's kinds.
const APIVersion = "stile.dev/v1alpha1"

// Parse returns the top of each document of a text, with aliases and merge keys written out.
func Parse(name string, text []byte) (tops []Place, err error) {
	roots, err := yamlfile.Nodes(name, yamlfile.WithYAMLEscapes(text))
	if err != nil {
		return nil, err
	}
	for _, root := range roots {
		if root, err = expand(name, root); err != nil {
			return nil, err
		}
		tops = append(tops, Place{name, root.Line, root})
	}
	return tops, nil
}

// Expect refuses a document of another kind, or of a version that is neither stile's nor AICR's.
func (p Place) Expect(kind string) error {
	if found := p.Text("kind"); !strings.EqualFold(found, kind) {
		return p.At("kind").Errorf("the kind is %q; write \"kind: %s\", or move the document elsewhere", found, kind)
	}
	version := p.Text("apiVersion")
	group, _, _ := strings.Cut(version, "/")
	if version == "" || version == APIVersion || group == "aicr.run" || group == "aicr.nvidia.com" {
		return nil
	}
	return p.At("apiVersion").Errorf("apiVersion %q is not known; write %s", version, APIVersion)
}

func expand(file string, node *yaml.Node) (*yaml.Node, error) {
	if node.Kind == yaml.AliasNode {
		return expand(file, node.Alias)
	}
	plain := &yaml.Node{
		Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value, Line: node.Line, Column: node.Column,
	}
	for _, item := range node.Content {
		item, err := expand(file, item)
		if err != nil {
			return nil, err
		}
		plain.Content = append(plain.Content, item)
	}
	if node.Kind == yaml.MappingNode {
		return plain, mergeKeys(file, plain)
	}
	return plain, nil
}

func mergeKeys(file string, mapping *yaml.Node) error {
	var own, merged []*yaml.Node
	lines := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := pair[0], pair[1]
		at := Place{File: file, Line: key.Line}
		switch first, twice := lines[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			return at.Errorf("a key is a map or a list; is this a template that was not rendered?")
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case twice:
			return at.Errorf("%q is given twice; the first is on line %d", key.Value, first)
		default:
			lines[key.Value], own = key.Line, append(own, key, value)
		}
	}
	for _, source := range merged {
		if source.Kind != yaml.MappingNode {
			return Place{File: file, Line: source.Line}.Errorf("what << merges must be a map")
		}
		for pair := range slices.Chunk(source.Content, 2) {
			if _, set := lines[pair[0].Value]; !set {
				lines[pair[0].Value], own = pair[0].Line, append(own, pair...)
			}
		}
	}
	mapping.Content = own
	return nil
}

// Nearest returns the known word that a given one is a slip for, or "".
func Nearest(word string, known []string) (nearest string) {
	least := min(len(word)/4, 2) + 1
	for _, other := range slices.Sorted(slices.Values(known)) {
		if distance := levenshtein.Distance(strings.ToLower(word), strings.ToLower(other), nil); distance < least {
			nearest, least = other, distance
		}
	}
	return nearest
}
