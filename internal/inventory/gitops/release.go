package gitops

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"stile.dev/stile/internal/component"
)

// A Release is a component on its way into an inventory.
type Release struct {
	component.Component
	// Declared is where the object or entry that asks for the release begins.
	Declared Place
	// Exact says that Pin is where the version is written. Otherwise it is only the nearest place known.
	Exact bool
	// Uninstalled marks a release that is to be taken away rather than installed.
	Uninstalled bool
	// ChartPath is the chart's folder or archive, where that is in the repository.
	ChartPath string
	// OwnValues are what an umbrella chart passes to this dependency.
	OwnValues component.Values
	// Held becomes Custody, when all of it is known.
	Held component.Custody
}

// A Yield is what one step of a deployer brings.
type Yield struct {
	Releases []Release
	Objects  []Object
	// Revisions are those of the Git sources whose files were read from the checkout instead, or not at all.
	Revisions []string
	// Forgotten is as in component.Inventory. Only the start of a Terraform root module has it.
	Forgotten []string
}

// Add appends another yield.
func (y *Yield) Add(other Yield) {
	y.Releases = append(y.Releases, other.Releases...)
	y.Objects = append(y.Objects, other.Objects...)
	y.Revisions = append(y.Revisions, other.Revisions...)
}

// NewRelease returns the release that an object asks for.
func NewRelease(c component.Component, owner Object) Release {
	c.Cluster, c.Skipped = owner.Cluster, append(c.Skipped, owner.Unknown...)
	c.Unread += owner.Unread
	c.Pin = component.Pin{File: owner.At.File, Line: owner.At.Line}
	return Release{Component: c, Declared: owner.At}
}

// PinAt notes that the version was read from a field of an object. The pin is exact if the field is written as it
// was read and nothing else can have set it.
func (r *Release) PinAt(holder Object, field ...string) {
	r.Pin, r.Exact = component.Pin{File: holder.At.File, Line: holder.At.Line}, r.Version == ""
	node := Lookup(holder.Node, field...)
	if r.Exact || node == nil || node.Kind != yaml.ScalarNode {
		return
	}
	r.Pin.Line, r.Pin.Column = node.Line, node.Column
	if holder.Patched != nil && holder.Patched(r.Version) || node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		return
	}
	if Text(YAML12.Value(node)) == r.Version {
		r.Version = node.Value // 1.10 is no number
	}
	r.Exact = strings.Contains(node.Value, r.Version) && !strings.Contains(node.Value, "{")
}
