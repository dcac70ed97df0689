package render

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"

	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/chart/charttest"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/manifest"
	"stile.dev/stile/internal/yamlfile"
)

// shared saves each test the start of its workers, which end with the test binary.
var shared = New()

// configMap returns a template of a ConfigMap whose data is the lines.
func configMap(name string, lines ...string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\ndata:\n  " + strings.Join(
		lines,
		"\n  ",
	) + "\n"
}

func object(kind, name, metadata string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: %s, metadata: {name: %s, %s}}\n", kind, name, metadata)
}

// kiln returns a chart with defaults and one ConfigMap.
func kiln(defaults string, lines ...string) charttest.Files {
	return charttest.New("kiln", "1.0.0").
		With("values.yaml", defaults).
		With("templates/main.yaml", configMap("kiln", lines...))
}

func request(t *testing.T, files charttest.Files, values string) Request {
	t.Helper()
	parsed, err := yamlfile.Values("values", []byte(values))
	if err != nil {
		t.Fatal(err)
	}
	return Request{Chart: files.Load(t), Component: component.Component{Name: "main", Namespace: "works", Values: parsed}}
}

func render(t *testing.T, r Request) *component.Rendering {
	t.Helper()
	rendering, err := shared.Render(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	return rendering
}

func want[T any](t *testing.T, got, wanted T) {
	t.Helper()
	if !reflect.DeepEqual(got, wanted) {
		t.Errorf("got  %+v\nwant %+v", got, wanted)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one with %q", err, words)
	}
}

func each[T any](items []T, describe func(T) string) (lines []string) {
	for _, item := range items {
		lines = append(lines, describe(item))
	}
	return lines
}

// said returns the value of "it" in the first object's data.
func said(t *testing.T, r Request) any {
	t.Helper()
	rendering := render(t, r)
	if len(rendering.Objects) == 0 {
		t.Fatalf("no objects; the refusal is %+v", rendering.Refusal)
	}
	return component.Get(rendering.Objects[0].Body, "data", "it")
}

const crd = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s}}\n"

var works = charttest.New("works", "2.0.0").Declaring(`dependencies:
- {name: kiln, version: 1.0.0, alias: oven, condition: oven.enabled}
- {name: clay, version: 1.0.0, condition: clay.enabled}`).
	With("values.yaml", "clay: {enabled: false}\noven: {heat: 900}\nglobal: {site: north}").
	With("crds/two.yaml", fmt.Sprintf(crd+"---\n"+crd, "a.example.io", "b.example.io")).
	With("templates/NOTES.txt", "Thank you: {{ .Release.Name }}: and goodbye").
	With("templates/all.yaml", object("Service", "plain", "")+object("Service", "away", "namespace: other")+
		object("Namespace", "wide", "namespace: ignored")+
		object("Pod", "hook", "annotations: {helm.sh/hook: pre-upgrade}")+
		object("Pod", "test", "annotations: {helm.sh/hook: test}")+
		object("Pod", "unknown", "annotations: {helm.sh/hook: crd-install}")).
	WithSubchart("kiln", kiln("heat: 1", "it: {{ .Values.heat }} {{ .Values.global.site }}").
		With("crds/kiln.yaml", fmt.Sprintf(crd, "kilns.example.io"))).
	WithSubchart("clay", charttest.New("clay", "1.0.0").With("crds/clay.yaml", fmt.Sprintf(crd, "clays.example.io")))

func placeOf(o component.Object) string {
	return fmt.Sprintf("%s/%s %s %s", o.Namespace, o.Name, []string{"template", "crds", "hook"}[o.Origin], o.Source)
}

func TestObjects(t *testing.T) {
	want(t, each(render(t, request(t, works, "")).Objects, placeOf), []string{
		"/a.example.io crds works/crds/two.yaml",
		"/b.example.io crds works/crds/two.yaml",
		"/kilns.example.io crds works/charts/oven/crds/kiln.yaml",
		"works/kiln template works/charts/oven/templates/main.yaml",
		"works/plain template works/templates/all.yaml",
		"other/away template works/templates/all.yaml",
		"/wide template works/templates/all.yaml",
		"works/hook hook works/templates/all.yaml",
	})
}

func TestAListWithANameIsItsItems(t *testing.T) {
	list := "{apiVersion: v1, kind: List, metadata: {name: all}, items: [{apiVersion: v1, kind: Pod, metadata: {name: a}}]}"
	objects := render(t, request(t, kiln("").With("templates/main.yaml", list), "")).Objects
	want(t, each(objects, placeOf), []string{"works/a template kiln/templates/main.yaml"})
}

func TestUmbrella(t *testing.T) {
	r := request(t, works, "global: {site: south}")
	r.Component.Umbrella = &component.Umbrella{Key: "oven"}
	rendering := render(t, r)
	want(
		t,
		each(rendering.Objects, func(o component.Object) string { return o.Name }),
		[]string{"a.example.io", "b.example.io", "kilns.example.io", "kiln", "plain", "away", "wide", "hook"},
	)
	want(t, component.Get(rendering.Objects[3].Body, "data", "it"), "900 south")
	want(t, rendering.Chart.Name+" "+rendering.Chart.Version, "kiln 1.0.0")

	r.Component.Umbrella = &component.Umbrella{Key: "glaze"}
	_, err := shared.Render(t.Context(), r)
	wantError(t, err, "works 2.0.0 cannot be rendered: it has no dependency glaze")
}

// The worker drives Helm's engine one template at a time and replaces some functions. A plain run is the reference.
func TestSameAsHelmsEngine(t *testing.T) {
	files := works.With("crds/two.yaml", "").With("charts/kiln/crds/kiln.yaml", "").With("files/motd", "hello\n").
		With("templates/_help.tpl", `{{ define "who" }}{{ .Chart.Name }}-{{ .Release.Name }}{{ end }}`).
		With("charts/kiln/templates/_help.tpl", `{{ define "who" }}overridden{{ end }}`).
		With("templates/z.yaml", `{{ $_ := set .Values "left" "by z" }}`).
		With("templates/all.yaml", configMap("all",
			`who: {{ include "who" . }} {{ include "who" .Subcharts.oven }} {{ .Chart.IsRoot }}`,
			`left: {{ .Values.left }}{{ .Values.missing }}`,
			`tpl: {{ tpl "{{ .Template.Name }} {{ .Values.big }}" . }}`,
			`sum: {{ include (print .Template.BasePath "/NOTES.txt") . | sha256sum }}`,
			`{{ $c := deepCopy . }}{{ $_ := set $c.Values.oven "heat" 0 }}`,
			`copy: {{ $c.Files.Get "files/motd" | trim }} {{ $c.Values.oven.heat }} {{ .Values.oven.heat }}`,
			`gone: {{ hasKey .Values.global "site" }} {{ required "?" .Release.Revision }} {{ getHostByName "localhost" }}`,
			`keys: {{ keys .Values.oven | sortAlpha | toJson }}`,
			"block: |\n    last line"))
	r := request(t, files, "big: 1000000\nglobal: {site: null}")
	loaded, err := chart.Load(r.Chart.Files())
	if err == nil {
		err = chartutil.ProcessDependencies(loaded, r.Component.Values)
	}
	options := common.ReleaseOptions{Name: "main", Namespace: "works", Revision: 1, IsInstall: true}
	values, valuesErr := util.ToRenderValues(loaded, r.Component.Values, options, nil)
	texts, renderErr := engine.Engine{}.RenderWithContext(t.Context(), loaded, values)
	if err = errors.Join(err, valuesErr, renderErr); err != nil {
		t.Fatal(err)
	}
	objects := render(t, r).Objects
	want(t, len(objects), 2)
	for _, got := range objects {
		helms, _ := manifest.Parse(got.Source, []byte(texts[got.Source]))
		want(t, got.Body, helms[0].Body)
	}
}

func TestNumbersKeepTheirTypes(t *testing.T) {
	r := request(t, kiln("", "it: {{ .Values.fromFile }} {{ .Values.fromSet }}"), "fromFile: 1000000")
	r.Component.Values["fromSet"] = int64(1000000)
	want(t, said(t, r), "1e+06 1000000")
}

func TestValuesFiles(t *testing.T) {
	files := kiln(
		"a: 1\nb: 1\nc: 1",
		"it: a{{ .Values.a }} b{{ .Values.b }} c{{ .Values.c }}",
	).With("prod.yaml", "b: 2\nc: 2")
	r := request(t, files, "c: 3")
	r.Component.ValuesFiles = []string{"values.yaml", "./prod.yaml"}
	want(t, said(t, r), "a1 b2 c3")
	r.Component.ValuesFiles = []string{"prod.yaml"}
	want(t, said(t, r), "a b2 c3")
	r.Component.ValuesFiles = []string{"test.yaml"}
	_, err := shared.Render(t.Context(), r)
	wantError(t, err, "it has no values file test.yaml")
}

func TestCapabilitiesAndRelease(t *testing.T) {
	files := kiln("", `it: {{ .Capabilities.KubeVersion.Version }} r{{ .Release.Revision }}`+
		`{{ range list "policy/v1beta1" "apps/v1/Deployment" "own/v1" }} {{ $.Capabilities.APIVersions.Has . }}{{ end }}`).
		Declaring(`kubeVersion: "<1.25.0-0"`)
	r := request(t, files, "")
	want(t, said(t, r), "v1.24.0 r1 true true false")
	r.KubeVersion, r.APIVersions, r.IsUpgrade = "1.34", []string{"own/v1"}, true
	want(t, said(t, r), "v1.34.0 r2 false true true")
	r.ExactAPIs, r.Component.Release = true, &component.Release{Revision: 7}
	want(t, said(t, r), "v1.34.0 r8 false false true")
}

func TestPostRenderers(t *testing.T) {
	r := request(
		t,
		kiln("", "it: raw").With("templates/pod.yaml", object("Pod", "twice", "")+object("Pod", "twice", "")),
		"",
	)
	r.Component.PostRenderers = []string{
		`patches: [{target: {kind: ConfigMap}, patch: '[{"op": "replace", "path": "/data/it", "value": "patched"}]'}]`,
		`commonAnnotations: {team: north}`,
	}
	objects := render(t, r).Objects
	want(t, placeOf(objects[0]), "works/kiln template kiln/templates/main.yaml")
	want(t, said(t, r), "patched")
	want(t, component.Get(objects[0].Body, "metadata", "annotations"), any(map[string]any{"team": "north"}))
	want(t, len(objects), 3)

	for _, kustomization := range []string{"resources: [other.yaml]", "patches: [{path: patch.yaml}]"} {
		r.Component.PostRenderers = []string{kustomization}
		_, err := shared.Render(t.Context(), r)
		wantError(t, err, "would read a file or an address")
	}
}

func TestLookup(t *testing.T) {
	r := request(t, kiln("", `it: {{ dig "data" "colour" "none" (lookup "v1" "ConfigMap" "works" "paint") }}`), "")
	want(t, said(t, r), "none")
	want(
		t,
		render(t, r).Lookups,
		[]component.Lookup{{APIVersion: "v1", Kind: "ConfigMap", Namespace: "works", Name: "paint"}},
	)

	r.Lookup = func(_ context.Context, _, _, _, name string) (map[string]any, error) {
		return map[string]any{"data": map[string]any{"colour": "red " + name, "nothing": nil}}, nil
	}
	want(t, said(t, r), "red paint")
	want(t, render(t, r).Lookups, nil)

	r.Component.Deployer = component.ArgoCD
	want(t, said(t, r), "none")

	r.Component.Deployer, r.Component.Cluster = component.Helm, "guarded"
	r.Lookup = func(context.Context, string, string, string, string) (map[string]any, error) {
		return nil, errors.New("forbidden")
	}
	want(t, render(t, r).Skipped, []string{"The chart's lookup of ConfigMap/paint: forbidden."})
}

func TestAChartThatNeedsLookupRefusesNoValues(t *testing.T) {
	const missing = `(not (lookup "v1" "Secret" "works" "kiln"))`
	r := request(
		t,
		kiln("", `it: fine{{ if and .Release.IsUpgrade `+missing+` }}{{ fail "give the password" }}{{ end }}`),
		"",
	)
	r.IsUpgrade = true
	want(t, said(t, r), "fine")
	want(t, len(render(t, r).Skipped), 1)

	_, err := shared.Render(t.Context(), request(t, kiln("", `{{ if `+missing+` }}{{ fail "no secret" }}{{ end }}`), ""))
	wantError(t, err, "it needs a cluster to look up: no secret")
}

func volatileOf(f component.VolatileField) string {
	return fmt.Sprintf("%s %s %v", f.Object.Kind, strings.Join(f.Path, "."), f.Guarded)
}

func TestVolatile(t *testing.T) {
	files := kiln("", `it: {{ .Values.handedOn }}`, `fixed: {{ keys (dict "b" 1 "a" 2 "c" 3) | join "" }}`).
		With("templates/z.yaml", `{{ $_ := set .Values "handedOn" uuidv4 }}`).
		With("templates/job.yaml", object("Pod", "job-{{ randNumeric 1 }}", `labels: {day: '{{ now | date "Jan 2" }}'}`)).
		With("templates/secret.yaml", `{{ $old := lookup "v1" "Secret" .Release.Namespace "kiln" }}
{{ $ca := genCA "ca" 1 }}
apiVersion: v1
kind: Secret
metadata: {name: kiln}
stringData:
  kept: {{ dig "data" "kept" (randAlpha 9 | b64enc) $old | b64dec | quote }}
  lost: {{ (genSignedCert "kiln" nil nil 1 $ca).Cert | quote }}`)
	want(t, each(render(t, request(t, files, "")).Volatile, volatileOf), []string{
		"Pod metadata.labels.day false", "Pod metadata.name false", "ConfigMap data.it false",
		"Secret stringData.kept true", "Secret stringData.lost false",
	})
	pinned := kiln("", `it: {{ .Values.password | default (randAlpha 9) }}`)
	want(t, render(t, request(t, pinned, "password: chosen")).Volatile, nil)
}

func TestStoredSize(t *testing.T) {
	var noise strings.Builder
	for noise.Len() < 1200<<10 {
		noise.WriteString(rand.Text())
	}
	if size := render(t, request(t, kiln("").With("noise", noise.String()), "")).StoredSize; size < 1<<20 || size > 2<<20 {
		t.Errorf("a chart with 750 KiB of noise is stored in %d bytes", size)
	}
	want(t, render(t, request(t, kiln("").With("zeros", string(make([]byte, 2<<20))), "")).StoredSize, 0)
}

func TestIdenticalWorkIsDoneOnce(t *testing.T) {
	var renders atomic.Int32
	files := works.With("templates/ask.yaml", `{{ $_ := lookup "v1" "Node" "" "" }}`)
	var requests []Request
	for i := range 24 {
		r := request(t, files, fmt.Sprint("unused: ", i%3))
		r.Lookup = func(context.Context, string, string, string, string) (map[string]any, error) {
			renders.Add(1)
			return nil, nil
		}
		requests = append(requests, r)
	}
	renderer := New()
	defer renderer.Close()
	bodies := make([]uintptr, len(requests))
	var group sync.WaitGroup
	for i, r := range requests {
		group.Go(func() {
			if c := renderer.Compare(t.Context(), r, requests[(i+1)%len(requests)]); c.OldErr != nil || c.NewErr != nil {
				t.Error(c.OldErr, c.NewErr)
			} else {
				bodies[i] = reflect.ValueOf(c.New.Objects[0].Body).Pointer()
			}
		})
	}
	group.Wait()
	want(t, renders.Load(), 3)
	want(t, len(slices.Compact(bodies)), 1)
}

func TestAWorkerServesManyCharts(t *testing.T) {
	for round := range 2 {
		for i := range 12 {
			r := request(t, kiln("", fmt.Sprintf("it: chart %d round {{ .Values.round }}", i)), fmt.Sprint("round: ", round))
			want(t, said(t, r), any(fmt.Sprintf("chart %d round %d", i, round)))
		}
	}
}
