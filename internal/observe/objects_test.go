package observe_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"stile.dev/stile/internal/conduct"
	"stile.dev/stile/internal/manifest"
	"stile.dev/stile/internal/observe"
)

func TestSavedObjects(t *testing.T) {
	text, err := os.ReadFile("testdata/saved.yaml")
	if err != nil {
		t.Fatal(err)
	}
	objects, err := manifest.Parse("saved.yaml", text)
	if err != nil {
		t.Fatal(err)
	}
	mapping, err := observe.ReadMapping("testdata/mapping.yaml")
	if err != nil {
		t.Fatal(err)
	}
	view := observe.FromObjects(objects, observe.Options{Mapping: mapping}, time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC))
	got := view.Skipped
	for _, o := range view.Observations {
		line := o.Component + " " + o.Version
		for _, c := range []conduct.Condition{o.Available, o.Progressing, o.Degraded} {
			if line += " " + [...]string{"?", "no", "yes"}[c.Status]; c.Reason != "" {
				line += fmt.Sprintf("(%s %s)", c.Reason, c.Since.UTC().Format("15:04"))
			}
		}
		got = append(got, line)
	}
	want := `Deployment/unapplied cannot be read: it has no status, so it was not saved from a cluster
blue/cache 7.2 yes no no
green/cache 7.4 no(NoPodAvailable 11:20) no no
coredns v1.12.0 yes no yes(PodsUnavailable 00:00)
dns 4.20.0 yes yes(Rolling 11:00) ?
kiln 2.1.0 yes no yes(GitUnreachable 10:00)
metrics 3.0.0+build yes yes(RollingOut 00:00) no
queue 1.4.0 yes no no`
	if strings.Join(got, "\n") != want {
		t.Errorf("want\n%s\ngot\n%s", want, strings.Join(got, "\n"))
	}
}

func TestAnEntryThatSelectsNothingIsNamed(t *testing.T) {
	mapping, err := observe.ReadMapping("testdata/mapping.yaml")
	if err != nil {
		t.Fatal(err)
	}
	skipped := observe.FromObjects(nil, observe.Options{Mapping: mapping}, time.Time{}).Skipped
	if len(skipped) != 1 || skipped[0] != "no Kiln of example.org/v1 is seen for line 4 of the mapping" {
		t.Errorf("skipped: %q", skipped)
	}
}

func TestFaultsOfAMappingAreNamed(t *testing.T) {
	const head = "apiVersion: stile.dev/v1alpha1\nkind: ConditionMapping\nobjects:\n"
	const kiln = head + "- apiVersion: example.org/v1\n  kind: Kiln\n"
	for text, want := range map[string]string{
		"objects: []":                       ":1: a mapping begins with apiVersion",
		head:                                "lists no objects",
		head + "- kind: Kiln":               ":4: each entry needs an apiVersion",
		kiln + "  availably: Ready":         ":6: ",
		kiln + "  available: Ready=Maybe":   "available must name conditions",
		kiln + "  degraded: true":           "degraded must name conditions",
		kiln + "  version: .status[":        "version must be a JSONPath",
		kiln + "  component: kiln-operator": "component needs name",
		kiln + "  labelSelector: a in":      "labelSelector: ",
	} {
		path := filepath.Join(t.TempDir(), "mapping.yaml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := observe.ReadMapping(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: want %q, got %v", text, want, err)
		}
	}
}
