package fuzz

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"testing/fstest"
	"time"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/conduct"
	"stile.dev/stile/internal/manifest"
	"stile.dev/stile/internal/observe"
	"stile.dev/stile/internal/plan"
	"stile.dev/stile/internal/recipe"
	"stile.dev/stile/internal/record"
	"stile.dev/stile/internal/settings"
	"stile.dev/stile/internal/status"
	"stile.dev/stile/internal/status/gather"
	"stile.dev/stile/internal/yamlfile"
)

func FuzzObjectsAndValues(f *testing.F) {
	seed(f, top+"test/testdata/parts/c[lo]*", top+"test/testdata/parts/crd.yaml")
	f.Add([]byte("# Source: a/crds/b.yaml\nkind: List\nitems:\n- &a {apiVersion: v1, kind: Pod, metadata: {name: a}}\n- {<<: *a}\n...\n"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		text, err := yamlfile.Text(input, raw)
		if refused(t, err) {
			return
		}
		_, err = yamlfile.Values(input, text)
		refused(t, err)
		objects, err := manifest.Parse(input, text)
		if refused(t, err) || bytes.Contains(text, []byte("\ufeff")) {
			return
		}
		fromWindows, err := yamlfile.Text(input, append([]byte("\ufeff"), bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))...))
		if again, _ := manifest.Parse(input, fromWindows); err != nil || !reflect.DeepEqual(again, objects) {
			t.Errorf("saved on Windows it is %v, %v, and not %v", again, err, objects)
		}
	})
}

func FuzzRecord(f *testing.F) {
	seed(f, compat+"records/*")
	f.Fuzz(func(t *testing.T, text []byte) {
		set, err := record.LoadFS(fstest.MapFS{input: {Data: text}})
		if refused(t, err) {
			return
		}
		roots, _ := yamlfile.Nodes(input, text)
		var named struct{ Component string }
		if len(roots) == 0 || roots[0].Decode(&named) != nil {
			return
		}
		file := set.For(component.Component{Name: named.Component})
		versions := []string{"0.1.0", "1.0.0", "1.9.4", "2.0.0-rc.1", "2.0.0", "2.1.3", "3.0.0"}
		for i, from := range versions {
			for j, to := range versions {
				result := record.Match(file, record.Query{From: from, To: to, FromApp: from, ToApp: to})
				if result.Verdict == component.Safe && (j < i || result.VerifiedBy == "") {
					t.Errorf("%s to %s is %+v", from, to, result)
				}
			}
		}
	})
}

func FuzzRecipe(f *testing.F) {
	seed(f, compat+"recipes/*.yaml", compat+"inventories/*")
	f.Fuzz(func(t *testing.T, text []byte) {
		_, err := recipe.ParseSnapshot(input, text)
		refused(t, err)
		read, _, err := recipe.Parse(input, text)
		if refused(t, err) {
			return
		}
		if len(read.Constraints) > 0 && read.Constraints[0].Evaluate(nil).Status == recipe.Passed {
			t.Errorf("%+v passes with no reading", read.Constraints[0])
		}
		read.Evaluate(recipe.Snapshot{"K8s.server.version": {"v1.34.1-eks-1"}})
	})
}

func FuzzSettingsExceptionsAndMappings(f *testing.F) {
	seed(f, compat+"settings/*", compat+"recordings/*.yaml", compat+"mappings/*")
	path := filepath.Join(f.TempDir(), input)
	f.Fuzz(func(t *testing.T, text []byte) {
		read, err := settings.Parse(input, text)
		if !refused(t, err) && len(read.Acceptances(&read)) != len(read.Accept) {
			t.Errorf("of %+v, an acceptance is lost", read.Accept)
		}
		if err := os.WriteFile(path, text, 0o600); err != nil {
			t.Fatal(err)
		}
		_, err = conduct.ReadExceptions(path)
		refused(t, err)
		_, err = observe.ReadMapping(path)
		refused(t, err)
	})
}

func FuzzPlan(f *testing.F) {
	seed(f, compat+"plans/*")
	f.Fuzz(func(t *testing.T, text []byte) {
		read, err := plan.Read(input, text)
		if refused(t, err) {
			return
		}
		written, _ := json.Marshal(read)
		if _, err := plan.Read(input, written); err != nil {
			t.Errorf("as stile writes it, it is refused: %v", err)
		}
	})
}

func FuzzSavedObjects(f *testing.F) {
	seed(f, compat+"fleet/*", compat+"plans/run-*")
	f.Add([]byte(`{apiVersion: config.openshift.io/v1, kind: ClusterOperator, metadata: {name: dns}, status: {
  versions: [{name: operator, version: 4.20.0}], conditions: [{type: Available, status: "True"}]}}
---
{apiVersion: config.openshift.io/v1, kind: ClusterVersion, metadata: {name: version}, status: {desired: {version: 4.20.1},
  history: [{state: Partial, version: 4.20.1, startedTime: "2026-03-01T10:00:00Z"}]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: a, labels: {app.kubernetes.io/instance: a}}, spec: {replicas: 2}}`))
	now := time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text []byte) {
		_, err := gather.ReadHubFile(input, text)
		refused(t, err)
		objects, err := manifest.Parse(input, text)
		if err != nil {
			return
		}
		if facts, err := gather.Saved([]gather.File{{Name: input, Objects: objects}}, gather.Question{}, now); err == nil {
			if _, err := json.Marshal(status.Of(facts, now)); err != nil {
				t.Error(err)
			}
		}
	})
}

func FuzzRecording(f *testing.F) {
	seed(f, compat+"recordings/*.jsonl")
	f.Fuzz(func(t *testing.T, text []byte) {
		var written bytes.Buffer
		if refused(t, conduct.Read(input, bytes.NewReader(text), conduct.NewWriter(&written).Write)) {
			return
		}
		first, second := conduct.NewJudge(conduct.Limits{}), conduct.NewJudge(conduct.Limits{})
		if _, err := conduct.Replay(t.Context(), input, bytes.NewReader(text), first); err != nil {
			t.Fatal(err)
		}
		if _, err := conduct.Replay(t.Context(), input, &written, second); err != nil || len(first.Violations()) != len(second.Violations()) {
			t.Errorf("written again it has %v, %v, and not %v", second.Violations(), err, first.Violations())
		}
	})
}
