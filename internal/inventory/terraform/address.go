package terraform

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"stile.dev/stile/internal/component"
)

const maxFormerAddresses = 1000

// index returns what an instance adds to its block's address.
func (i instance) index() string {
	if count, counted := i.scope["count"]; counted {
		return "[" + text(field(count, "index")) + "]"
	}
	if _, keyed := i.scope["each"]; keyed {
		return "[" + strconv.Quote(text(field(i.scope["each"], "key"))) + "]"
	}
	return ""
}

// addressOf writes a reference as Terraform does, and gives "" for any other expression.
func addressOf(expression hcl.Expression) (address string) {
	traversal, _ := hcl.AbsTraversalForExpr(expression)
	for _, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			address = step.Name
		case hcl.TraverseAttr:
			address += "." + step.Name
		case hcl.TraverseIndex:
			if key := text(step.Key); step.Key.Type() == cty.String {
				address += "[" + strconv.Quote(key) + "]"
			} else {
				address += "[" + key + "]"
			}
		}
	}
	return address
}

func (h helmRelease) address() string {
	return h.prefix + "helm_release." + h.block.Labels[1] + h.index()
}

// holders returns the release's place in the state. Terraform destroys what is at an address that is no longer written.
func (h helmRelease) holders() []component.Holder {
	if isUnknown(h.address()) {
		return nil
	}
	// Terraform moves a resource by itself when it gains or loses a count.
	plain := func(address string) string { return strings.TrimSuffix(address, "[0]") }
	holder := component.Holder{
		Ref: component.Ref{Kind: "resource", Name: plain(h.address())}, Prunes: true, Cascades: true, Exclusive: true,
	}
	var moves [][2]string
	for m := h.module; m != nil; m = m.parent {
		for _, block := range m.refactoring {
			from, to := block.Body.Attributes["from"], block.Body.Attributes["to"]
			if from != nil && to != nil {
				moves = append(moves, [2]string{m.prefix + addressOf(from.Expr), m.prefix + addressOf(to.Expr)})
			}
		}
		holder.Succeeds = append(holder.Succeeds, m.forgets()...)
	}
	former := []string{h.address()}
	for i := 0; i < len(former) && i < maxFormerAddresses; i++ {
		for _, move := range moves {
			earlier := move[0] + strings.TrimPrefix(former[i], move[1])
			if component.AddressUnder(former[i], move[1]) && !slices.Contains(former, earlier) {
				former, holder.Succeeds = append(former, earlier), append(holder.Succeeds, plain(earlier))
			}
		}
	}
	return []component.Holder{holder}
}

// forgets returns the addresses of the module's removed blocks that destroy nothing. Where a block does not say,
// Terraform destroys and OpenTofu does not, and only a file's name can tell which of the two reads it.
func (m *module) forgets() (addresses []string) {
	for _, block := range m.refactoring {
		destroys := path.Ext(block.DefRange().Filename) != ".tofu"
		for _, inner := range block.Body.Blocks {
			if said := text(m.attribute(inner, "destroy", nil)); inner.Type == "lifecycle" && said != "" {
				destroys = said != "false"
			}
		}
		if from := block.Body.Attributes["from"]; block.Type == "removed" && from != nil && !destroys {
			addresses = append(addresses, m.prefix+addressOf(from.Expr))
		}
	}
	return addresses
}

// unknownInputs names the references in the release's values that only an apply would resolve.
func (h helmRelease) unknownInputs() []string {
	var addresses []string
	visit := func(node hclsyntax.Node) hcl.Diagnostics {
		if reference, is := node.(*hclsyntax.ScopeTraversalExpr); is && !h.evaluate(reference, h.scope).IsWhollyKnown() {
			addresses = append(addresses, addressOf(reference))
		}
		return nil
	}
	for name, attribute := range h.block.Body.Attributes {
		if name == "values" || strings.HasPrefix(name, "set") {
			_ = hclsyntax.VisitAll(attribute, visit) // the visitor finds no faults
		}
	}
	for _, block := range h.block.Body.Blocks {
		if block.Type == "dynamic" || strings.HasPrefix(block.Type, "set") {
			_ = hclsyntax.VisitAll(block, visit)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(addresses)))
}
