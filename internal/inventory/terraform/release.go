package terraform

import (
	"cmp"
	"path"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/gitops"
)

// A helmRelease is one instance of a helm_release resource.
type helmRelease struct {
	*module
	block *hclsyntax.Block
	instance
}

func (m *module) releasesOf(block *hclsyntax.Block) (releases []gitops.Release) {
	instances := m.instancesOf(block)
	if len(instances) == 0 {
		m.Skip(placeOf(block.DefRange()), "helm_release.%s has no instance under %s", block.Labels[1], m.dir)
	}
	for _, each := range instances {
		if release, known := (helmRelease{m, block, each}).read(); known {
			releases = append(releases, release)
		}
	}
	return releases
}

func (h helmRelease) partly(expression hcl.Expression) string {
	return partly(expression, func(part hcl.Expression) cty.Value { return h.evaluate(part, h.scope) })
}

func (h helmRelease) text(name string) string {
	if attribute := h.block.Body.Attributes[name]; attribute != nil {
		return h.partly(attribute.Expr)
	}
	return ""
}

func isUnknown(text string) bool { return strings.Contains(text, gitops.StandIn) }

func (h helmRelease) read() (gitops.Release, bool) {
	at := placeOf(h.block.DefRange())
	for _, name := range []string{"name", "chart", "version"} {
		if value := h.text(name); isUnknown(value) || value == "" && name != "version" {
			what := "helm_release." + h.block.Labels[1]
			if version := h.text("version"); !isUnknown(version) {
				what = gitops.AtVersion(what, version)
			}
			h.MissWith(at, toPlain(h.resource(h.block, h.scope)),
				"the %s of %s is not known before Terraform runs", name, what)
			return gitops.Release{}, false
		}
	}
	release := gitops.NewRelease(component.Component{
		Name: h.text("name"), Namespace: cmp.Or(h.text("namespace"), "default"), Deployer: component.Terraform,
		Options: component.Options{
			RollsBack: h.text("atomic") == "true", SkipInstallCRDs: h.text("skip_crds") == "true",
			NoHooks:      h.text("disable_webhooks") == "true",
			ReusesValues: h.text("reuse_values") == "true" && h.text("reset_values") != "true",
		},
	}, gitops.Object{At: at})
	c := &release.Component
	if h.text("take_ownership") == "true" {
		c.Options.TakeOwnership = new(true)
	}
	if h.assumed {
		c.Skipped = append(c.Skipped, "whether it is installed: that is not known before Terraform runs")
	}
	if isUnknown(c.Namespace) {
		c.Skipped = append(c.Skipped, "its namespace: that is not known before Terraform runs")
	}
	h.setChart(&release)
	h.addValues(c)
	if inputs := h.unknownInputs(); len(inputs) > 0 && len(c.Skipped) > 0 {
		gitops.Fingerprint(c, gitops.JSON(inputs))
	}
	for _, renderer := range h.postRenderers() {
		gitops.SkipStep(c, "its postrender: the program is not run", toPlain(renderer))
	}
	release.Held.Holders = h.holders()
	h.addDependencies(c)
	return release, true
}

func (h helmRelease) setChart(release *gitops.Release) {
	repository, chart := h.text("repository"), h.text("chart")
	local := h.path(path.Join(repository, chart))
	switch alias, name, hasAlias := strings.Cut(chart, "/"); {
	case strings.Contains(repository+chart, "://"):
	case h.IsChart(local) || strings.HasPrefix(repository+chart, ".") || path.Ext(chart) == ".tgz":
		release.ChartPath = local
	case repository == "" && hasAlias:
		repository, chart = alias, name
	}
	gitops.SetChart(&release.Component, repository, chart, h.text("version"))
	if isUnknown(repository) {
		release.Repository, release.NoChart = "", "its repository is not known before Terraform runs"
	}
	release.Exact = release.Version == ""
	if attribute := h.block.Body.Attributes["version"]; attribute != nil && !release.Exact {
		start := attribute.Expr.Range().Start
		template, isTemplate := attribute.Expr.(*hclsyntax.TemplateExpr)
		release.Pin = component.Pin{File: attribute.SrcRange.Filename, Line: start.Line, Column: start.Column}
		release.Exact = isTemplate && template.IsStringLiteral()
	}
}

func (h helmRelease) addValues(c *component.Component) {
	const unknown = "not all of them are known before Terraform runs"
	for i, text := range h.valuesTexts() {
		what := "entry " + gitops.Index(i+1) + " of values"
		if err := gitops.AddValuesText(c, what, []byte(text)); isUnknown(text) {
			gitops.SkipValues(c, what, unknown)
		} else if err != nil {
			gitops.SkipValues(c, what, gitops.Cause(err))
			h.Break(placeOf(h.block.DefRange()), "%s: %s", what, gitops.Cause(err))
		}
	}
	for _, kind := range []string{"set", "set_list", "set_sensitive", "set_wo"} {
		for _, set := range h.settings(kind) {
			name, value := text(field(set, "name")), text(field(set, "value"))
			mode := map[string]gitops.SetMode{"string": gitops.SetString,
				"literal": gitops.SetLiteral}[text(field(set, "type"))]
			if kind == "set_list" {
				value = "{" + strings.Join(gitops.Texts(toPlain(field(set, "value"))), ",") + "}"
			}
			if isUnknown(name + value) {
				c.Skipped = append(c.Skipped, "the value of "+name+": it is not known before Terraform runs")
			}
			if isUnknown(name) {
				continue
			}
			add := func(c *component.Component) { gitops.SetValue(c, mode, name, value) }
			if add(c); kind == "set_sensitive" || kind == "set_wo" {
				gitops.NoteSecretValues(c, add)
			}
		}
	}
}

func (h helmRelease) valuesTexts() (texts []string) {
	attribute := h.block.Body.Attributes["values"]
	if attribute == nil {
		return nil
	}
	if list, isList := attribute.Expr.(*hclsyntax.TupleConsExpr); isList {
		for _, item := range list.Exprs {
			texts = append(texts, h.partly(item))
		}
		return texts
	}
	for _, each := range iterate(h.evaluate(attribute.Expr, h.scope), "item", nil) {
		texts = append(texts, text(field(each.scope["item"], "value")))
	}
	return texts
}

// settings returns the entries of set and its like: blocks, dynamic blocks, or since version 3 of the provider a list.
func (h helmRelease) settings(kind string) (entries []cty.Value) {
	for _, each := range iterate(h.attribute(h.block, kind, h.scope), "item", nil) {
		entries = append(entries, field(each.scope["item"], "value"))
	}
	for _, block := range h.block.Body.Blocks {
		if block.Type == kind {
			entries = append(entries, h.resource(block, h.scope))
		}
		if block.Type != "dynamic" || len(block.Labels) == 0 || block.Labels[0] != kind || len(block.Body.Blocks) == 0 {
			continue
		}
		iterator := kind
		if attribute := block.Body.Attributes["iterator"]; attribute != nil {
			iterator = hcl.ExprAsKeyword(attribute.Expr)
		}
		for _, each := range iterate(h.attribute(block, "for_each", h.scope), iterator, h.scope) {
			entries = append(entries, h.resource(block.Body.Blocks[0], each.scope))
		}
	}
	return entries
}

// postRenderers returns postrender, which since version 3 of the provider is an object in place of a block.
func (h helmRelease) postRenderers() []cty.Value {
	if object := h.attribute(h.block, "postrender", h.scope); !object.IsKnown() || !object.IsNull() {
		return []cty.Value{object}
	}
	return h.settings("postrender")
}

func (h helmRelease) addDependencies(c *component.Component) {
	attribute := h.block.Body.Attributes["depends_on"]
	if attribute == nil {
		return
	}
	for _, traversal := range attribute.Expr.Variables() {
		key := "resource." + strings.Join(namesIn(traversal), ".")
		if block := h.blocks[key]; block != nil && traversal.RootName() == "helm_release" {
			for _, each := range h.instancesOf(block) {
				c.DependsOn = append(c.DependsOn, helmRelease{h.module, block, each}.text("name"))
			}
		}
	}
}
