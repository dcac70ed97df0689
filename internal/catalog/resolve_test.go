package catalog

import (
	"encoding/json"
	"os"
	"testing"

	"stile.dev/stile/internal/recipe"
	"stile.dev/stile/internal/valuepath"
)

func valuesOf(t *testing.T, c *Catalog, r *recipe.Recipe, name string) string {
	t.Helper()
	values, err := c.Values(*r.Ref(name))
	must(t, err)
	text, err := json.Marshal(values)
	must(t, err)
	return string(text)
}

func TestOverlaysApplyGeneralBeforeSpecific(t *testing.T) {
	dir := tree{
		"overlays/base.yaml": overlay("base", "componentRefs: [{name: a, dependencyRefs: [b]}, {name: b}]",
			`constraints: [{name: K, value: "> 1"}, {name: L, value: x}]`),
		"overlays/all.yml": overlay("everywhere", "criteria: {os: any}"),
		"overlays/eks/leaf.yaml": overlay(
			"a-leaf",
			"base: shared",
			"criteria: {service: EKS, zone: 1.10}",
			"componentRefs: [{name: a, version: 1.2.0}]",
		),
		"overlays/eks.yaml": overlay("eks", "criteria: {service: eks}", `constraints: [{name: K, value: "> 2"}]`,
			"componentRefs: [{name: a, version: 1.1.0, namespace: two, dependencyRefs: [c]}, {name: c}]"),
		"overlays/shared.yaml": "apiVersion: aicr.run/v1beta1\n" + overlay(
			"shared",
			"componentRefs: [{name: b, install: false}]",
		),
		"overlays/gke.yaml": overlay("gke", "criteria: {service: gke}"),
	}.write(t)
	r, _, err := resolve(Request{Criteria: map[string]string{"service": "eks", "zone": "1.10"}}, dir)
	must(t, err)
	a := r.Ref("a")
	equal(t, "overlays", r.Metadata.AppliedOverlays, []string{"base", "everywhere", "eks", "shared", "a-leaf"})
	equal(t, "a", append([]string{a.Version, a.Namespace}, a.DependencyRefs...), []string{"1.2.0", "two", "b", "c"})
	equal(t, "chart", r.Ref("b").Chart, "bee")
	equal(t, "constraints", []string{r.Constraints[0].Value, r.Constraints[1].Value}, []string{"> 2", "x"})
	equal(t, "order", r.DeploymentOrder, []string{"c", "a"})

	r, _, err = resolve(Request{}, dir)
	must(t, err)
	equal(t, "with no criteria", r.Metadata.AppliedOverlays, []string{"base", "everywhere"})
}

func TestValuesMerge(t *testing.T) {
	r, c, err := resolve(Request{}, tree{
		"components/a/values.yaml": "m: {kept: 1, gone: 1, over: 1}\nlist: [1, 2]\nchartDefault: null\n",
		"components/a/more.yaml":   "m: {over: 2}\nlist: [3]\n",
		"overlays/base.yaml": overlay("base", "x-shared: &shared {p: yes, q: 'yes'}",
			"componentRefs: [{name: a, valuesFile: components/a/more.yaml, overrides: {o: {<<: *shared, r: 2024-01-01}}}]"),
		"overlays/top.yaml": overlay("top", "componentRefs: [{name: a, overrides: {m: {gone: null, new: ~}, o: {s: 9000000}}}]"),
	}.write(t))
	must(t, err)
	equal(t, "values", valuesOf(t, c, r, "a"), `{"chartDefault":null,"list":[3],"m":{"kept":1,"new":null,"over":2},`+
		`"o":{"p":true,"q":"yes","r":"2024-01-01","s":9000000}}`)
}

func TestLaterFoldersWin(t *testing.T) {
	under := tree{
		"overlays/base.yaml":       overlay("base", "componentRefs: [{name: a}, {name: b}]"),
		"overlays/hidden.yaml":     overlay("hidden", "componentRefs: [{name: c}]"),
		"overlays/named.yaml":      overlay("named", "componentRefs: [{name: c}]"),
		"components/a/values.yaml": "under: 1",
	}.write(t)
	over := tree{
		registryFile:               "kind: ComponentRegistry\ncomponents: [{name: a, helm: {defaultRepository: 'oci://x', defaultVersion: 5.0.0}}]",
		"overlays/hidden.yaml":     overlay("other"),
		"overlays/renamed.yaml":    overlay("named"),
		"components/a/values.yaml": "over: 1",
	}.write(t)
	r, c, err := resolve(Request{}, under, over)
	must(t, err)
	equal(t, "order", r.DeploymentOrder, []string{"a", "b"})
	equal(t, "versions", []string{r.Ref("a").Version, r.Ref("b").Version}, []string{"5.0.0", "2.0.0"})
	equal(t, "values", valuesOf(t, c, r, "a"), `{"over":1}`)

	c, err = ForRecipe(r, under)
	must(t, err)
	equal(t, "a folder over what the recipe carries", valuesOf(t, c, r, "a"), `{"under":1}`)
}

const samples = "../../testdata/compat/recipes/"

func TestTheSampleCatalogGivesTheSampleRecipe(t *testing.T) {
	r, _, err := resolve(Request{Criteria: map[string]string{"service": "mill"}}, samples+"catalog")
	must(t, err)
	got, err := r.YAML()
	must(t, err)
	want, err := os.ReadFile(samples + "stile-v1alpha1.yaml")
	must(t, err)
	equal(t, "recipe", string(got), string(want))
}

func TestTheSampleRecipeStandsAlone(t *testing.T) {
	r, _, err := recipe.Read(samples + "stile-v1alpha1.yaml")
	must(t, err)
	c, err := ForRecipe(r)
	must(t, err)
	loom := *r.Ref("loom")
	equal(t, "values", valuesOf(t, c, r, "loom"), `{"engine":{"enabled":false},"threads":4000000,"tracing":{"mode":"on"}}`)
	equal(t, "ownsCRDs", c.Entry("weaver").OwnsCRDsOf(loom), true)
	check, err := c.HealthCheck(loom)
	must(t, err)
	equal(t, "check", check.Path, "checks/loom/health-check.yaml")
	for path, want := range map[string]string{
		"engine": "engine.boilers", "engine.enabled.x": "engine.enabled", "enabled": "enabled", "engine.oil": "",
	} {
		owned, _ := r.Metadata.SelectedProfile.Owns("loom", recipe.ParsePath(path))
		equal(t, path, owned, want)
	}
	loom.Version = "1.11.0"
	equal(t, "ownsCRDs at another version", c.Entry("loom").OwnsCRDsOf(loom), false)
}

func TestTheSampleOfAICRsRecipe(t *testing.T) {
	r, skipped, err := recipe.Read(samples + "aicr-v1alpha1.yaml")
	must(t, err)
	c, err := ForRecipe(r, samples+"catalog")
	must(t, err)
	equal(t, "version", r.Ref("loom").Version, "1.10")
	equal(t, "values", valuesOf(t, c, r, "loom"), `{"debug":true,"threads":3}`)
	equal(t, "installed", r.Ref("spindle").Installed(), false)
	equal(t, "unknown keys", len(skipped), 1)
}

func TestAProfileIsChosen(t *testing.T) {
	r, c, err := resolve(Request{map[string]string{"service": "mill"}, "drive=steam"}, samples+"catalog")
	must(t, err)
	values, err := c.Values(*r.Ref("loom"))
	must(t, err)
	boilers, _ := valuepath.Of("engine", "boilers").Get(values)
	equal(t, "boilers", boilers, any(2.0))
	equal(t, "kept", r.Metadata.SelectedProfile.Value, "steam")
}

func TestManifestsBecomeAChartWithoutHooks(t *testing.T) {
	r, c, err := resolve(Request{}, tree{
		"overlays/base.yaml": overlay("base", "componentRefs: [{name: a, preManifestFiles: [x/m.yaml, y/m.yaml]}]"),
		"x/m.yaml":           "metadata:\r\n  annotations:\r\n    \"helm.sh/hook\": post-install\r\n    helm.sh/hook-weight: '1'\r\n    a: b\r\n",
		"y/m.yaml":           "a: {{ .Values.a.n }}",
	}.write(t))
	must(t, err)
	chart, values, err := c.ManifestChart(*r.Ref("a"), Pre, map[string]any{"n": 1})
	must(t, err)
	equal(
		t,
		"files",
		sortedKeys(chart.Files),
		[]string{"a-pre/Chart.yaml", "a-pre/templates/01-m.yaml", "a-pre/templates/02-m.yaml"},
	)
	equal(t, "template", string(chart.Files["a-pre/templates/01-m.yaml"]), "metadata:\n  annotations:\n\n\n    a: b\n")
	equal(t, "values", values, map[string]any{"a": map[string]any{"n": 1}})
}

func TestIdentityIsInherited(t *testing.T) {
	running, _, err := resolve(Request{}, tree{
		"overlays/base.yaml":       overlay("base", "componentRefs: [{name: a, namespace: old, chart: ay, source: 'oci://old'}]"),
		"components/a/values.yaml": "fullnameOverride: old\nreplicas: 1",
	}.write(t))
	must(t, err)
	c, err := Load(tree{
		"overlays/base.yaml": overlay(
			"base",
			"componentRefs: [{name: a, version: 2.0.0, overrides: {nameOverride: new}}, {name: c}]",
		),
		"components/a/values.yaml": "sub: {fullnameOverride: new}\nreplicas: 2",
	}.write(t))
	must(t, err)
	r, err := c.Resolve(Request{})
	must(t, err)
	_, err = c.InheritIdentity(r, running)
	must(t, err)
	a := r.Ref("a")
	equal(t, "a", []string{a.Namespace, a.Chart, a.Source, a.Version}, []string{"old", "ay", "oci://old", "2.0.0"})
	equal(t, "values", valuesOf(t, c, r, "a"), `{"fullnameOverride":"old","replicas":2,"sub":{}}`)

	r, err = c.Resolve(Request{})
	must(t, err)
	InheritNamespaces(r, running)
	equal(t, "namespace only", []string{r.Ref("a").Namespace, r.Ref("a").Source}, []string{"old", "https://example.org"})
	equal(
		t,
		"the catalog is as it was",
		valuesOf(t, c, r, "a"),
		`{"nameOverride":"new","replicas":2,"sub":{"fullnameOverride":"new"}}`,
	)
}
