// Package terraform reads the helm_release resources of Terraform and OpenTofu modules. It asks no provider and no
// state, so what only an apply would tell is unknown.
package terraform

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"stile.dev/stile/internal/inventory/gitops"
)

// maxInstances bounds the instances of all modules and resources that are looked at.
const maxInstances = 50_000

// A root is what the modules under one root module share.
type root struct {
	gitops.Reading
	dir       string
	sources   map[string]*source
	functions map[string]function.Function
	instances int
	templates int
	// forgotten has the addresses of the removed blocks that destroy nothing.
	forgotten []string
}

// A module is one instance of a module. Its values are worked out when they are first needed.
type module struct {
	*root
	*source
	folder string
	// prefix begins the address of each of its resources.
	prefix string
	parent *module
	// input returns the value that the caller gives a variable.
	input    func(name string) (cty.Value, bool)
	values   map[string]cty.Value
	children map[*hclsyntax.Block][]*module
}

// Read returns the releases of a root module.
func Read(ctx context.Context, r gitops.Reading, dir string) gitops.Yield {
	yield, err := gitops.Bounded(ctx, func() (gitops.Yield, error) {
		yield, err := evaluateRoot(r, dir, automaticFiles(r, dir))
		if err == nil {
			tryVarFiles(r, dir, yield.Releases)
		}
		return yield, err
	})
	if err != nil {
		r.Fail(gitops.Place{File: dir}, err)
	}
	return yield
}

func evaluateRoot(r gitops.Reading, dir string, varFiles []string) (yield gitops.Yield, _ error) {
	top := &root{Reading: r, dir: dir, sources: map[string]*source{}}
	top.functions = top.allFunctions()
	variables := readVariables(r, varFiles)
	yield.Releases = top.newModule(dir, "", nil, func(name string) (cty.Value, bool) {
		value, given := variables[name]
		return value, given
	}).releases()
	if yield.Forgotten = top.forgotten; top.instances > maxInstances {
		return yield, fmt.Errorf("the module has more than the limit of %d instances", maxInstances)
	}
	return yield, nil
}

func (r *root) newModule(folder, prefix string, parent *module, input func(string) (cty.Value, bool)) *module {
	if r.sources[folder] == nil {
		r.sources[folder] = readSource(r.Reading, folder)
	}
	return &module{r, r.sources[folder], folder, prefix, parent, input, map[string]cty.Value{},
		map[*hclsyntax.Block][]*module{}}
}

func (m *module) releases() (releases []gitops.Release) {
	m.forgotten = append(m.forgotten, m.forgets()...)
	for _, block := range m.installing {
		if block.Type == "resource" {
			releases = append(releases, m.releasesOf(block)...)
			continue
		}
		m.noteRemote(block)
		for _, child := range m.called(block) {
			releases = append(releases, child.releases()...)
		}
	}
	return releases
}

// called returns the instances of a local module.
func (m *module) called(call *hclsyntax.Block) []*module {
	if children, known := m.children[call]; known {
		return children
	}
	m.children[call] = nil
	at := placeOf(call.DefRange())
	written, isLocal := localSource(m.folder, call)
	if !isLocal {
		return nil
	}
	folder, _, err := m.Resolve(written)
	if err != nil {
		m.Break(at, "the module %s: %v", written, err)
		return nil
	}
	for caller := m; caller != nil; caller = caller.parent {
		if caller.folder == folder {
			m.Break(at, "the module %s calls itself", written)
			return nil
		}
	}
	var children []*module
	for _, i := range m.instancesOf(call) {
		prefix := m.prefix + "module." + call.Labels[0] + i.index() + "."
		children = append(children, m.newModule(folder, prefix, m, func(name string) (cty.Value, bool) {
			if attribute := call.Body.Attributes[name]; attribute != nil {
				return m.evaluate(attribute.Expr, i.scope), true
			}
			return cty.NilVal, false
		}))
	}
	m.children[call] = children
	return children
}

func (m *module) variable(name string) cty.Value {
	block := m.blocks["variable."+name]
	if block == nil {
		return cty.DynamicVal
	}
	attributes := block.Body.Attributes
	value, given := m.input(name)
	if given && value.IsNull() && attributes["nullable"] != nil {
		given = text(m.evaluate(attributes["nullable"].Expr, nil)) != "false"
	}
	switch {
	case !given && attributes["default"] == nil:
		return cty.DynamicVal
	case !given:
		value = m.evaluate(attributes["default"].Expr, nil)
	}
	if attributes["type"] == nil {
		return value
	}
	return conformed(value, attributes["type"].Expr)
}

// conformed fills in a type's optional attributes and converts to it, as far as that can be done.
func conformed(value cty.Value, constraint hcl.Expression) cty.Value {
	wanted, defaults, faults := typeexpr.TypeConstraintWithDefaults(constraint)
	if faults.HasErrors() {
		return value
	}
	if defaults != nil && !value.IsNull() {
		value = defaults.Apply(value)
	}
	if converted, err := convert.Convert(value, wanted); err == nil {
		return converted
	}
	return value
}

func (m *module) outputs() cty.Value {
	outputs := map[string]cty.Value{}
	for _, key := range slices.Sorted(maps.Keys(m.blocks)) {
		if name, isOutput := strings.CutPrefix(key, "output."); isOutput {
			outputs[name] = m.attribute(m.blocks[key], "value", nil)
		}
	}
	return cty.ObjectVal(outputs)
}
