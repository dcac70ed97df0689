// Package document reads YAML into structs and keeps where each part was written, and writes structs as YAML. It serves
// catalogs, recipes, health checks, exceptions and mappings. Records have a decoder of their own, which goes on after a
// fault.
package document

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/yamlfile"
)

// A Place is where something is written. A struct's field of this type is filled in when the struct is read.
type Place struct {
	File string
	Line int
	node *yaml.Node
}

// Find returns the place of something below p. A step is a map's key, or a list's item by its text or its name.
// Where the steps lead nowhere, it returns the last place on the way.
func (p Place) Find(steps ...string) (_ Place, found bool) {
	for _, step := range steps {
		line, node := child(p.node, step)
		if node == nil {
			return p, false
		}
		p.Line, p.node = line, node
	}
	return p, true
}

// At is Find for messages, which do with the nearest place.
func (p Place) At(steps ...string) Place {
	p, _ = p.Find(steps...)
	return p
}

// Text returns the scalar at p as it is written.
func (p Place) Text(steps ...string) string {
	if at, found := p.Find(steps...); found && at.node != nil {
		return at.node.Value
	}
	return ""
}

// Items returns the places of a list's items.
func (p Place) Items() (items []Place) {
	if p.node != nil && p.node.Kind == yaml.SequenceNode {
		for _, item := range p.node.Content {
			items = append(items, Place{p.File, item.Line, item})
		}
	}
	return items
}

// Under returns a place in which p is found under a key, for a field that takes its default from elsewhere.
func (p Place) Under(key string) Place {
	p.node = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Value: key, Line: p.Line}, p.node}}
	return p
}

// Pin returns the place of the value itself.
func (p Place) Pin() component.Pin {
	if p.node == nil {
		return component.Pin{File: p.File, Line: p.Line}
	}
	return component.Pin{File: p.File, Line: p.node.Line, Column: p.node.Column}
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// Errorf returns a fault at p.
func (p Place) Errorf(format string, arguments ...any) error {
	return &yamlfile.Error{File: p.File, Line: p.Line, Cause: fmt.Sprintf(format, arguments...)}
}

// Skipf returns a remark on something at p that is passed over.
func (p Place) Skipf(format string, arguments ...any) component.Skip {
	return component.Skip{File: p.File, Line: p.Line, Cause: fmt.Sprintf(format, arguments...)}
}

func child(node *yaml.Node, step string) (line int, _ *yaml.Node) {
	switch {
	case node == nil:
	case node.Kind == yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			if pair[0].Value == step {
				return pair[0].Line, pair[1]
			}
		}
	case node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			if _, name := child(item, "name"); item.Value == step || name != nil && name.Value == step {
				return item.Line, item
			}
		}
	}
	return 0, nil
}
