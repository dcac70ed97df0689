package repository

import (
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// smallRepositories has one for each deployer's reader. Those in testdata take too long to be fuzzed.
var smallRepositories = []string{`
-- a.yaml --
{apiVersion: KUSTOMIZATION, metadata: {name: a}, spec: {path: b, sourceRef: {kind: GitRepository, name: a}, postBuild: {substitute: {V: 1.0.0}}}}
-- b/c.yaml --
{apiVersion: SOURCE, kind: OCIRepository, metadata: {name: c}, spec: {url: "oci://registry.example/c", ref: {tag: "${V:=2}"}}}
---
{apiVersion: HELMRELEASE, metadata: {name: c}, spec: {chartRef: {kind: OCIRepository, name: c}, valuesFrom: [{kind: ConfigMap, name: c, targetPath: a.b}]}}
`, `
-- a.yaml --
apiVersion: ARGO
kind: ApplicationSet
metadata: {name: a}
spec:
  goTemplate: true
  generators: [{matrix: {generators: [{list: {elements: [{a: b}]}}, {git: {repoURL: "GIT", files: [{path: "*.json"}]}}]}}, {clusters: {selector: {matchLabels: {a: b}}}}]
  template: {metadata: {name: "{{.a}}"}, spec: {sources: [{repoURL: "CHARTS", chart: c, targetRevision: "{{.v}}", helm: {parameters: [{name: "a[0]", value: b}]}}]}}
-- b.json --
{"v": "1.0.0"}
`, `
-- helmfile.yaml.gotmpl --
environments: {prod: {values: [{v: 1.0.0}]}}
---
repositories: [{name: r, url: "CHARTS"}]
templates: {t: {namespace: a}}
releases: [{name: c, chart: r/c, version: {{ .Values | get "v" "2.0.0" }}, inherit: [{template: t}], needs: [a/b], set: [{name: a, values: [b]}]}]
`, `
-- main.tf --
variable "v" { default = { a = "1.0.0" } }
locals { r = "CHARTS" }
moved {
  from = helm_release.b[0]
  to   = helm_release.c["a"]
}
resource "helm_release" "c" {
  for_each   = var.v
  name       = "c-${each.key}"
  chart      = "c"
  repository = local.r
  version    = each.value
  values     = [yamlencode({ a = 1 })]
}
`, `
-- a/fleet.yaml --
{helm: {repo: "CHARTS", chart: c, version: 1.0.0}, targetCustomizations: [{name: a, clusterSelector: {}, helm: {version: 2.0.0}}]}
-- a/.fleetignore --
!b/**
-- b.yaml --
{apiVersion: helm.cattle.io/v1, kind: HelmChart, metadata: {name: c}, spec: {chart: c, version: &v 1.10, valuesContent: "a: b", set: {a: *v}}}
`, `
-- kustomization.yaml --
resources: ["GIT//a?ref=v1.0.0"]
helmCharts: [{name: c, repo: "CHARTS", version: 1.0.0, valuesInline: {a: b}}]
configMapGenerator: [{name: a, literals: [a=b]}]
patches: [{target: {kind: ConfigMap}, patch: "[{op: add, path: /data/c, value: d}]"}]
`}

func FuzzRepository(f *testing.F) {
	for _, text := range smallRepositories {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "-- --") {
			return // txtar crashes on a marker with no name
		}
		archive := txtar.Parse([]byte(text))
		archive.Files = slices.DeleteFunc(archive.Files, func(file txtar.File) bool {
			return !fs.ValidPath(file.Name) || file.Name == "." || strings.Contains(file.Name, " -> ")
		})
		components := read(t, filesOf(archive, func(_ string, data []byte) []byte { return data })).Components
		if len(components) == 0 && slices.Contains(smallRepositories, text) {
			t.Error("the seed has no component")
		}
		for _, c := range components {
			if c.Pin.File != "" && !fs.ValidPath(c.Pin.File) || c.Local != nil && !fs.ValidPath(c.Local.Path) {
				t.Errorf("%s has a pin or a chart outside the repository: %+v, %+v", c.Name, c.Pin, c.Local)
			}
		}
	})
}
