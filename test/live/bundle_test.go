package live

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"stile.dev/stile/internal/chart/charttest"
	"stile.dev/stile/internal/cli"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

// hostile is text that a shell, Helm, helmfile, Terraform, Flux or Fleet would act on, given the chance.
const hostile = `it's "$(touch pwned)" ` + "`id`" + ` ${HOME} %{ if x } {{ fail "x" }} ref+echo://gone \n #: yes`

// A kilnCRD is a CRD in a site's own group.
type kilnCRD struct {
	plural, annotations, names, fields string
	versions                           []string
}

func (k kilnCRD) String() string {
	text := fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.SITE.example.org, annotations: {%[2]s}}
spec:
  group: SITE.example.org
  scope: Namespaced
  names: {plural: %[1]s, kind: K%[1]s, %[3]s}
  versions:
`, k.plural, k.annotations, k.names)
	for i, version := range k.versions {
		text += fmt.Sprintf(`  - name: %s
    served: true
    storage: %t
    schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%s}}}}}
`, version, i == 0, k.fields)
	}
	return text
}

var (
	oldFirings = kilnCRD{
		plural: "firings", annotations: "old: mark", names: "shortNames: [SITEf]",
		fields: "note: {type: string}, legacy: {type: string}", versions: []string{"v1", "v1beta1"},
	}
	newFirings = kilnCRD{
		plural: "firings", fields: "note: {type: string}, cone: {type: integer}", versions: []string{"v1"},
	}
)

// kiln is a chart that puts its version and its value "note" in a ConfigMap.
func (s *site) kiln(version string, crds ...kilnCRD) charttest.Files {
	chart := charttest.New("kiln", version).With("templates/map.yaml", `apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data: {version: {{ .Chart.Version | quote }}, note: {{ .Values.note | default "none" | toJson }}}
`)
	var text string
	for _, crd := range crds {
		text += "# A comment.\n---\n" + s.expand(crd.String())
	}
	if text == "" {
		return chart
	}
	return chart.With("crds/all.yaml", text)
}

type newServer = func(charttest.Login, ...charttest.Files) *charttest.Server

func (s *site) serve(start newServer, charts ...charttest.Files) *charttest.Server {
	server := start(charttest.Login{}, charts...)
	s.Cleanup(server.Close)
	return server
}

// platform writes a catalog and a recipe in which kiln owns its CRDs. The registry's entry and the recipe's
// reference end with more lines.
func (s *site) platform(source, version, entry, ref string) {
	s.write("catalog/registry.yaml", fmt.Sprintf(`apiVersion: stile.dev/v1alpha1
kind: ComponentRegistry
components:
- name: kiln
  helm: {defaultRepository: %q, defaultVersion: %s}
  ownsCRDs: true
%s`, source, version, entry))
	s.write("recipe.yaml", fmt.Sprintf(`apiVersion: stile.dev/v1alpha1
kind: RecipeResult
componentRefs:
- name: kiln
  namespace: SITE
  source: %q
  version: %s
%s`, source, version, ref))
}

// bundle writes the folder "the bundle". Offline it cannot audit, which leaves every check to the scripts.
func (s *site) bundle(arguments ...string) {
	s.Helper()
	arguments = append([]string{
		"bundle", "-r", filepath.Join(s.dir, "recipe.yaml"), "--data", filepath.Join(s.dir, "catalog"),
		"-o", filepath.Join(s.dir, "the bundle"), "--offline",
	}, arguments...)
	var output bytes.Buffer
	if cli.Run(s.Context(), arguments, nil, &output, &output) != 0 {
		s.Fatal(output.String())
	}
}

func (s *site) expectField(object, path, wanted string) {
	s.Helper()
	if got := s.run("kubectl get -n SITE " + object + " -o 'jsonpath=" + path + "'"); got != s.expand(wanted) {
		s.Errorf("%s of %s is %q, not %q", path, object, got, wanted)
	}
}

const (
	firings   = "crd/firings.SITE.example.org"
	deployAll = "'the bundle/deploy.sh'"
)

// withManifests gives kiln a manifest on each side, and a second component that comes from the catalog.
func (s *site) withManifests(source, version, spec string) {
	s.write("catalog/pre.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: early}}\n")
	s.write("catalog/post.yaml", `apiVersion: SITE.example.org/v1
kind: Kfirings
metadata:
  name: first
  annotations: {helm.sh/hook: post-install, helm.sh/hook-delete-policy: hook-succeeded, aicr/disable-wait: "true"}
spec:
  note: {{ .Values.kiln.note | toJson }}
  `+spec+"\n")
	for name, text := range s.kiln(version) {
		s.write("catalog/charts/kiln/"+name, text)
	}
	s.platform(source, version, "", `  preManifestFiles: [pre.yaml]
  manifestFiles: [post.yaml]
- {name: glaze, namespace: SITE, source: "file://charts", chart: kiln, dependencyRefs: [kiln]}
`)
}

func (s *site) expectUpgraded() {
	s.Helper()
	s.expectField("cm/kiln cm/glaze", "{.items[*].data.version}", "2.0.0 2.0.0")
	s.expectField("cm/kiln", "{.data.note}", hostile)
	s.expectField("cm/glaze", "{.data.note}", "none")
	s.expectField("firings.SITE.example.org/first", "{.spec.cone} {.spec.note}", "6 "+hostile)
	s.expectField(firings, "{.spec.versions[*].name}", "v1")
	var releases []struct{ Name, Revision, Status string }
	s.must(json.Unmarshal([]byte(s.run("helm list -n SITE -o json")), &releases))
	const wanted = "[{glaze 2 deployed} {kiln 2 deployed} {kiln-post 2 deployed} {kiln-pre 2 deployed}]"
	if got := fmt.Sprint(releases); got != wanted {
		s.Errorf("the releases are %s", got)
	}
	if found := s.run("find . -name pwned"); found != "" {
		s.Errorf("a value was run: %s", found)
	}
}

func TestHelmBundleInstallsAndUpgrades(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandboxtest.Shared(t))
	server := s.serve(charttest.NewRepository, s.kiln("1.0.0", oldFirings), s.kiln("2.0.0", newFirings))
	s.withManifests(server.URL, "1.0.0", "legacy: yes please")
	s.bundle("--set", "kiln:note=first", "--set", "glaze:note=first")
	s.run(deployAll)
	s.expectField("firings.SITE.example.org/first", "{.spec.legacy}", "yes please")

	s.withManifests(server.URL, "2.0.0", "cone: 6")
	s.bundle("--set", "kiln:note="+hostile)
	before := server.Requests()
	s.run(deployAll + " --timeout 1m")
	if requests := server.Requests() - before; requests != 2 {
		t.Errorf("%d requests, not one for the index and one for the chart", requests)
	}
	s.expectUpgraded()
	s.expectField(firings, "{..legacy}{.spec.names.shortNames}{.metadata.annotations.old}", "")
}

func TestHelmfileBundleInstallsAndUpgrades(t *testing.T) {
	t.Parallel()
	sync := "'" + sandboxtest.Judge(t, "helmfile") + "' --file 'the bundle/helmfile.yaml' sync"
	s := newSite(t, sandboxtest.Shared(t))
	server := s.serve(charttest.NewRepository, s.kiln("1.0.0", oldFirings), s.kiln("2.0.0", newFirings))
	s.withManifests(server.URL, "1.0.0", "legacy: yes please")
	s.bundle("--deployer", "helmfile", "--set", "kiln:note=first", "--set", "glaze:note=first")
	s.run(sync)

	s.withManifests(server.URL, "2.0.0", "cone: 6")
	s.bundle("--deployer", "helmfile", "--set", "kiln:note="+hostile)
	// The README's step by hand.
	var crds bytes.Buffer
	if cli.Run(t.Context(), []string{"crds", server.URL + "/kiln@2.0.0"}, nil, &crds, &crds) != 0 {
		t.Fatal(crds.String())
	}
	s.write("crds.yaml", crds.String())
	s.run("kubectl apply --server-side --force-conflicts --field-manager helm -f crds.yaml; " + sync)
	s.expectUpgraded()
}

func TestApplyCRDsRemovesWhatTheInstallerWrote(t *testing.T) {
	t.Parallel()
	for name, install := range map[string]string{
		"Helm 3":    "kubectl create --field-manager helm -f old.yaml",
		"Helm 4":    "kubectl apply --server-side --field-manager helm -f old.yaml",
		"Terraform": "kubectl create --field-manager terraform-provider-helm_v3.1.2_x5 -f old.yaml",
		"kubectl":   "kubectl apply -f old.yaml",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, sandboxtest.Shared(t))
			old := oldFirings
			old.annotations += ", helm.sh/resource-policy: keep"
			s.write("old.yaml", old.String())
			s.run(install + "; kubectl label " + firings + " theirs=stays")
			s.platform(s.serve(charttest.NewRegistry, s.kiln("2.0.0", newFirings)).URL, "2.0.0", "", "")
			s.bundle()
			s.run("'the bundle/001-kiln/apply-crds.sh' --plain-http")
			s.expectField(firings,
				`{.spec.versions[*].name} [{..legacy}{.spec.names.shortNames}{.metadata.annotations.old}] `+
					`{.metadata.labels.theirs} {.metadata.annotations.helm\.sh/resource-policy}`, "v1 [] stays keep")
		})
	}
}

func TestApplyCRDsLeavesOutExcludedAndDisabledSubcharts(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandboxtest.Shared(t))
	sub := func(name string) charttest.Files {
		crd := kilnCRD{plural: name, versions: []string{"v1"}}
		return charttest.New(name, "1.0.0").With("crds/a.yaml", s.expand(crd.String()))
	}
	chart := s.kiln("2.0.0", newFirings).Declaring(`dependencies:
- {name: shared, version: 1.0.0, alias: store}
- {name: unused, version: 1.0.0, condition: unused.enabled}
- {name: packed, version: 1.0.0}
`).WithSubchart("unused", sub("unused")).
		With("charts/packed-1.0.0.tgz", string(sub("packed").Archive())).
		With("charts/shared-1.0.0.tgz", string(sub("shared").WithSubchart("inner", sub("inner")).Archive()))
	s.platform(s.serve(charttest.NewRepository, chart).URL, "2.0.0", "  ownsCRDsExcludeSubcharts: [shared]\n", "")
	s.bundle("--set", "kiln:unused.enabled=false")
	s.run("'the bundle/001-kiln/apply-crds.sh'")
	got := s.run("kubectl get crd -o name | sed -n 's|.*/\\(.*\\)\\.SITE\\.example\\.org|\\1|p'")
	if got != "firings\npacked\n" {
		t.Errorf("it applied:\n%s", got)
	}
}

func TestUpgradeStopsWhenCRDsAreNotApplied(t *testing.T) {
	t.Parallel()
	harmless := kilnCRD{plural: "glazes", versions: []string{"v1"}}
	dropsStored := kilnCRD{plural: "firings", versions: []string{"v2"}}
	for complaint, next := range map[string]func(*site) charttest.Files{
		"storedVersions":  func(s *site) charttest.Files { return s.kiln("2.0.0", harmless, dropsStored) },
		"no CRD in crds/": func(s *site) charttest.Files { return s.kiln("2.0.0").With("crds/a.yaml", "# none\n") },
		"not be pulled":   func(s *site) charttest.Files { return s.kiln("3.0.0", newFirings) },
		"by webhook": func(s *site) charttest.Files {
			return s.kiln("2.0.0", harmless).With("crds/z.yaml",
				s.expand(newFirings.String())+"  conversion: {strategy: Webhook}\n")
		},
	} {
		t.Run(complaint, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, sandboxtest.Shared(t))
			s.kiln("1.0.0", oldFirings).Write(t, filepath.Join(s.dir, "old"))
			s.run("helm install kiln ./old -n SITE")
			s.write("catalog/after.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: after}}\n")
			s.platform(s.serve(charttest.NewRepository, next(s)).URL, "2.0.0", "", "  manifestFiles: [after.yaml]\n")
			s.bundle()
			if output, err := s.try(deployAll); err == nil || !strings.Contains(output, complaint) {
				t.Errorf("deploy.sh: %v\n%s", err, output)
			}
			s.expectField("cm/kiln cm/after crd/glazes.SITE.example.org "+firings+" --ignore-not-found",
				"{.items[*].metadata.name} {..data.version} {..spec.versions[*].name}",
				"kiln firings.SITE.example.org 1.0.0 v1 v1beta1")
		})
	}
}

func TestHelmBundleInstallsANamespaceAndAKustomization(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandboxtest.Shared(t))
	s.write("git/prod/kustomization.yaml", "resources: [maps.yaml]\n")
	s.write("git/prod/maps.yaml", `{apiVersion: v1, kind: ConfigMap, metadata: {name: placed}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: elsewhere, namespace: SITE}}
`)
	s.run(`git config --global "url.file://$PWD/git.insteadOf" https://git.invalid/a.git
		cd git; git init -q; git add .; git -c user.name=a -c user.email=a@example.org commit -qm a; git tag v1`)
	s.write("catalog/registry.yaml", "{apiVersion: stile.dev/v1alpha1, kind: ComponentRegistry, components: []}\n")
	s.write("catalog/ns.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: SITE-own, labels: {tier: base}}}\n")
	s.write("recipe.yaml", `apiVersion: stile.dev/v1alpha1
kind: RecipeResult
componentRefs:
- {name: a, namespace: SITE-own, type: Kustomize, source: "https://git.invalid/a.git", path: prod, tag: v1,
   preManifestFiles: [ns.yaml]}
`)
	s.bundle()
	if output, err := s.try(deployAll + " --dry-run"); err == nil {
		t.Errorf("an unknown option was taken:\n%s", output)
	}
	s.run(deployAll + "; " + deployAll)
	s.expectField("namespace/SITE-own", "{.metadata.labels.tier}", "base")
	s.run("kubectl get -n SITE-own cm/placed; kubectl get -n SITE cm/elsewhere")
}
