package render

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"stile.dev/stile/internal/chart/charttest"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/render/worker"
)

func reasons(t *testing.T, r Request) []string {
	t.Helper()
	refusal := render(t, r).Refusal
	if refusal == nil {
		return nil
	}
	return each(refusal.Reasons, func(reason component.RefusedValue) string { return reason.Key + ": " + reason.Message })
}

func TestSchemaRefusals(t *testing.T) {
	files := works.With("charts/kiln/values.schema.json", `{"required": ["fuel"], "$defs": {"n": {"type": "integer"}},
"properties": {
  "heat": {"$ref": "#/$defs/n"}, "token": {"pattern": "^t-"}, "mode": {"enum": ["gas", "wood"]},
  "shelves": {"items": {"additionalProperties": false}}}}`).
		With("charts/clay/values.schema.json", `{"required": ["disabled, so never asked for"]}`)
	r := request(t, files, "oven: {heat: hot, token: hunter22, mode: hunter22, shelves: [{a.b: 1}]}")
	want(t, reasons(t, r), []string{
		"oven.fuel: the schema requires it",
		"oven.heat: the schema wants an integer, not a string",
		"oven.mode: the schema says: value must be one of 'gas', 'wood'",
		`oven.shelves[0].a\.b: the schema has no such key`,
		"oven.token: the schema wants text that matches ^t-",
	})
	r.Component.Options.SkipSchema = true
	want(t, reasons(t, r), nil)
}

func TestASchemaOpensNothing(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("the schema's address was opened")
	}))
	defer server.Close()
	refusing := filepath.Join(charttest.Files{"no.json": "false"}.Write(t, t.TempDir()), "no.json")
	for _, target := range []string{server.URL + "/defs.json#/definitions/a", "file://" + refusing, refusing} {
		for _, keyword := range []string{"$ref", "$dynamicRef"} {
			schema := fmt.Sprintf(`{"$schema": %q, "properties": {"a": {%q: %q}, "b": {"type": "string"}}}`,
				server.URL, keyword, target)
			r := request(t, kiln("").With("values.schema.json", schema), "a: 1\nb: 1")
			want(t, reasons(t, r), []string{"b: the schema wants a string, not a number"})
			want(t, len(render(t, r).Skipped), 1)
		}
	}
}

func TestTemplateRefusals(t *testing.T) {
	const place = " (kiln/templates/main.yaml:6)"
	for _, c := range []struct{ defaults, line, values, want string }{
		{"db: {}", `it: {{ required "set .Values.other" .Values.db.host }}`, "a: 1", "db.host: set .Values.other" + place},
		{"", `{{ if .Values.old }}{{ fail "#####\n old is gone\n#####" }}{{ end }}`, "a: 1\nold: true\nz: 1", "old: old is gone" + place},
		{"", `{{ fail "never works" }}`, "a: 1", ": never works" + place},
		{
			"", `{{ with .Values.key }}{{ fail (printf "bad key %q (%s)" . (b64enc .)) }}{{ end }}`, "key: hunter\"22",
			`key: bad key "(hidden)" ((hidden))` + place,
		},
		{"", `{{ with .Values.key }}{{ fail (print "=== bad " .) }}{{ end }}`, "key: hun!!!ter", "key: bad (hidden)" + place},
		{
			"policy: {enabled: false}", `it: {{ .Values.policy.enabled }}`, "a: 1\npolicy: true\nz: 1",
			"policy: can't evaluate field enabled in type interface {}" + place,
		},
		{
			"", `it: {{ .Values.text }}`, "a: 1\ntext: 'x: y: z'",
			"text: the output of kiln/templates/main.yaml:6: not valid YAML: mapping values are not allowed in this context",
		},
	} {
		want(t, reasons(t, request(t, kiln(c.defaults, c.line), c.values)), []string{c.want})
	}
	want(
		t,
		reasons(t, request(t, works, "oven: hunter22")),
		[]string{"oven: the values of the subchart oven must be a map"},
	)
}

func TestBrokenCharts(t *testing.T) {
	for words, files := range map[string]charttest.Files{
		`kiln/templates/main.yaml:6): function "env" not defined`:   kiln("", `it: {{ env "HOME" }}`),
		"nil pointer evaluating interface {}.b (kiln/templates/mai": kiln("", `it: {{ .Values.missing.b }}`),
		"the output of kiln/templates/main.yaml:6: not valid YAML":  kiln("", `it: x: y`),
		"kiln/values.yaml:2: not valid YAML":                        kiln("a: 1\n\tb: 2"),
		"kiln/crds/bad.yaml:1: not a Kubernetes object":             kiln("").With("crds/bad.yaml", "just: text"),
		"kiln/values.schema.json is not a valid schema":             kiln("").With("values.schema.json", "{"),
		"is a library chart":                                        kiln("").Declaring("type: library"),
		"includes itself deeper than Helm's limit": kiln("").
			With("templates/loop.yaml", `{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}`),
	} {
		_, err := shared.Render(t.Context(), request(t, files, "a: 1"))
		wantError(t, err, words)
	}
}

const endless = `{{ range 2000000000 }}{{ range 2000000000 }}{{ end }}{{ end }}`

func TestLimits(t *testing.T) {
	// Only the case about time has little of it, so that a slow machine cannot reach that limit first.
	hurried := newRenderer(worker.Limits{Time: 2 * time.Second, Memory: 256, Output: 1})
	defer hurried.Close()
	_, err := hurried.Render(t.Context(), request(t, kiln("", endless), ""))
	wantError(t, err, "longer than the limit of 2s; does a template never end?")
	if _, err := hurried.Render(t.Context(), request(t, works, "")); err != nil {
		t.Errorf("after the time ran out: %v", err)
	}

	renderer := newRenderer(worker.Limits{Time: time.Minute, Memory: 256, Output: 1})
	defer renderer.Close()
	for _, c := range []struct{ line, words string }{
		{`{{ $s := "x" }}{{ range 50 }}{{ $s = print $s $s }}{{ end }}`, "more memory than the limit of 256 MiB"},
		{`{{ until 2000000000 | len }}`, "more memory than the limit of 256 MiB"},
		{`{{ $d := dict }}{{ $_ := set $d "self" $d }}{{ deepCopy $d }}`, "more memory than the limit of 256 MiB"},
		{`it: {{ repeat 2000000 "x" }}`, "print more than the limit of 1 MiB"},
	} {
		_, err := renderer.Render(t.Context(), request(t, kiln("", c.line), ""))
		wantError(t, err, c.words)
	}
	if _, err := renderer.Render(t.Context(), request(t, works, "")); err != nil {
		t.Errorf("after the refusals: %v", err)
	}
}

func TestCancelStopsARender(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r := request(t, kiln("", `{{ $_ := lookup "v1" "Node" "" "" }}`+endless), "")
	r.Lookup = func(context.Context, string, string, string, string) (map[string]any, error) {
		time.AfterFunc(10*time.Millisecond, cancel)
		return nil, nil
	}
	if _, err := shared.Render(ctx, r); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAnAlterationThatNeverEndsCostsOnlyTheProbes(t *testing.T) {
	renderer := newRenderer(worker.Limits{Time: time.Second, Memory: 256, Output: 1})
	defer renderer.Close()
	c := renderer.Compare(t.Context(), request(t, kiln("", "it: {{ .Values.spin }}"), "spin: false"),
		request(t, kiln("", "{{ if .Values.spin }}"+endless+"{{ end }}"), "spin: false"))
	if !hasObjects(c.New) || len(c.Probes.Skipped) != 1 || !strings.Contains(c.Probes.Skipped[0], "limit of 1s") {
		t.Errorf("got %+v", c)
	}
}
