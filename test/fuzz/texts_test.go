package fuzz

import (
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"

	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/bump"
	"stile.dev/stile/internal/bundle"
	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/health"
	"stile.dev/stile/internal/inventory"
	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/kubeapi"
	"stile.dev/stile/internal/plan"
	"stile.dev/stile/internal/recipe"
	"stile.dev/stile/internal/record"
	"stile.dev/stile/internal/releasenotes"
	"stile.dev/stile/internal/secret"
	"stile.dev/stile/internal/settings"
)

// FuzzWords gives one word to each parser of a flag's value, a range or a pin. None may crash.
func FuzzWords(f *testing.F) {
	for _, word := range []string{
		"kiln@1.2.0,oven=oci://registry.example/oven@1.2.3@sha256:ab", "record:kiln@2.0.0", "Sat-Mon 22:00-06:00 Europe/Berlin",
		">=1.0.0-rc.1 <2.0.0", `kiln:a.b\.c[0]={"d": 1}`, "dedicated=system:NoSchedule", "v1.34.1-eks", "version: 1.10 # 1.1",
	} {
		f.Add(word, "1.1")
	}
	f.Fuzz(func(t *testing.T, word, version string) {
		_, _, _ = chart.ParseReference(word)
		_, _ = assess.ParseAcceptance(word)
		_, _, _ = plan.ParseAcceptances([]string{word})
		_, _ = bump.ParseRequest(word)
		_, _ = bundle.ParseSetting(word, false)
		_, _ = bundle.ParseSetting(word, true)
		_, _ = bundle.ParsePlacement("system", []string{version}, []string{word})
		_, _ = kubeapi.ParseRelease(word)
		_, _ = settings.ParseWindow(word)
		inventory.ParsePins(word)
		recipe.ParsePath(word)
		recipe.Constraint{Value: word}.Evaluate([]string{version})
		component.Span(component.ParseVersion(word), component.ParseVersion(version))
		var first, second record.Range
		if first.UnmarshalText([]byte(word)) == nil && second.UnmarshalText([]byte(first.String())) != nil {
			t.Errorf("the range %q is written as %q, which is refused", word, first)
		}
		end := 0
		for _, found := range gitops.Occurrences([]byte(word), version) {
			if found.Start < end || word[found.Start:found.End] != found.Text {
				t.Errorf("%+v is not where it is said to be", found)
			}
			end = found.End
		}
	})
}

func FuzzReleaseNotes(f *testing.F) {
	f.Add("# Upgrading\n\n## From 1.x to 2.0.0\n\nYou must delete it.\n```sh\n# 3.0.0\n```\n\nv2.1\n----\n- [a](b)!: c\n", "- {kind: removed, description: a}")
	from, to := semver.MustParse("1.0.0"), semver.MustParse("3.0.0")
	f.Fuzz(func(t *testing.T, text, changes string) {
		info := component.ChartInfo{Changes: changes, Documents: []component.Document{{Name: "README.md", Text: text}, {Name: "CHANGELOG.md", Text: text}}}
		for _, section := range releasenotes.Crossed(info, from, to) {
			if at := component.ParseVersion(section.Version); at != nil && (!from.LessThan(at) || to.LessThan(at)) {
				t.Errorf("%+v is not crossed", section)
			}
		}
	})
}

func FuzzHealthCheck(f *testing.F) {
	f.Add(`{apiVersion: chainsaw.kyverno.io/v1alpha1, kind: Test, spec: {steps: [{try: [
  {assert: {resource: {apiVersion: v1, kind: Pod, metadata: {labels: {a: b}}, status: {"(conditions[?type == 'Ready'])": [{status: "True"}]}}}},
  {error: {resource: {apiVersion: v1, kind: Pod, (length(status.conditions) > ` + "`1`" + `): true}}}]}]}}`)
	pod := component.Object{Ref: component.Ref{APIVersion: "v1", Kind: "Pod", Name: "a"}, Body: map[string]any{
		"metadata": map[string]any{"labels": map[string]any{"a": "b"}, "generation": int64(2)},
		"status":   map[string]any{"conditions": []any{map[string]any{"type": "Ready", "status": "True"}}},
	}}
	f.Fuzz(func(t *testing.T, text string) {
		check := health.Of(&component.Expectations{Check: component.Document{Name: input, Text: text}})
		if _, skipped := check.Evaluate(nil); len(check.Assertions) > 0 && len(skipped) == 0 {
			t.Error("it can be told with nothing listed")
		}
		listed := map[health.Listing]health.Listed{}
		for _, listing := range check.Listings() {
			listed[listing] = health.Listed{Objects: []component.Object{pod}}
		}
		check.Evaluate(listed)
	})
}

func FuzzCensor(f *testing.F) {
	f.Add(`refused "{\"a\": `, "hunter2!", `"} at https://user:pass@charts.example/a?sig=b, map[c:d]`)
	f.Fuzz(func(t *testing.T, before, password, after string) {
		password = "Q9" + password + "z#"
		censor := secret.Of(password)
		for _, said := range []string{censor.Hide(before + password + after), censor.Clean(before + password + after)} {
			// What stands around it could spell it anew.
			if strings.Contains(said, password) && !strings.Contains(before+after, "Q") {
				t.Errorf("%q is shown in %q", password, said)
			}
		}
	})
}
