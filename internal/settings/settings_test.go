package settings

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func sample(t *testing.T) string {
	t.Helper()
	raw, err := os.ReadFile("../../testdata/compat/settings/v1alpha1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(raw)
}

func parse(t *testing.T, text string) Settings {
	t.Helper()
	s, err := Parse(FileName, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestTheSampleAsPeopleSaveIt(t *testing.T) {
	want := Settings{
		Cluster: Cluster{KubeVersion: "1.30", Context: "admin@home"},
		Clusters: map[string]Cluster{
			"prod": {KubeVersion: "v1.33.4", Context: "admin@prod"}, "staging": {Context: "admin@staging"},
		},
		Accept: []Accept{
			{"immutable-field:queue-ui", "queue-ui", "prod", ">=1.4.0 <1.5.0", "The Deployment is deleted by hand on Monday."},
			{"record", "kiln-operator", "", "1.10", "Its steps were taken in März."},
			{"crd-dropped", "relay", "", "main", "No Relay exists."},
		},
	}
	clean := sample(t)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"clean": clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\uFEFF" + clean, "UTF-16": wide,
		"empty documents": "---\n---\n" + clean + "---\n",
	} {
		if got := parse(t, text); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAnchorsAndMergeKeys(t *testing.T) {
	got := parse(t, `accept:
  - &first {finding: record, component: a, versions: &range 2.x, reason: Done.}
  - {<<: *first, component: b}
  - {finding: record, component: c, versions: *range, reason: Done.}`).Accept
	if len(got) != 3 || got[1] != (Accept{"record", "b", "", "2.x", "Done."}) || got[2].Versions != "2.x" {
		t.Errorf("got %+v", got)
	}
}

func TestAFaultNamesItsLine(t *testing.T) {
	entry := func(finding, versions string) string {
		return "accept:\n- finding: " + finding + "\n  component: a\n  versions: " + versions + "\n  reason: r\n"
	}
	for text, want := range map[string]string{
		"\naccepts: []":              `:2: unknown key "accepts"`,
		"- a":                        ":1: a map of keys is expected",
		"accept: {finding: record}":  ":1: a list is expected",
		"accept:\n- finding: record": ":2: an acceptance needs finding, component, versions and reason",
		"accept:\n-\n":               "has no finding",
		"apiVersion: stile.dev/v9":   ":1: this stile reads apiVersion stile.dev/v1alpha1",
		"clusters:\n  a:\n    kubeVersion: newest": `:3: "newest" is not a Kubernetes version`,
		"context: a\n---\ncontext: b":              ":3: the settings are one document",
		"context: a\ncontext: b":                   "twice",
		entry("crd-droped", "1.x"):                 `:2: "crd-droped" is not a hazard`,
		entry("record:a@1.0.0", "1.x"):             `:2: write "finding: record"`,
		entry("record", `">= one"`):                `:4: ">= one" is not a range`,
		entry("record", "[1.0.0, 1.1.0]"):          ":4: text is expected",
		entry("record", ">=1.4.0"):                 ":4:",
	} {
		if _, err := Parse(FileName, []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestTheVersionsThatAnAcceptanceHoldsFor(t *testing.T) {
	for _, c := range []struct {
		versions, pin string
		want          bool
	}{
		{">=1.4.0 <1.5.0", "v1.4.7", true}, {">=1.4.0 <1.5.0", "1.5.0", false}, {">=1.4.0 <1.5.0", "1.4.1-rc.1", false},
		{"1.10", "1.10.3", true}, {"1.10", "1.1.0", false}, {"1.2.3", "1.2.3@sha256:0a", true}, {"1.2.3", "1.2.4", false},
		{"main", "main", true}, {"main", "1.0.0", false}, {"1.x", "main", false}, {"*", "main", true},
	} {
		if got := (Accept{Versions: c.versions}).holds(c.pin); got != c.want {
			t.Errorf("%s for %s: got %t", c.versions, c.pin, got)
		}
	}
}

func TestWhatAChangeAcceptsForItself(t *testing.T) {
	before := parse(t, sample(t))
	freshOnes := func(old, next string, before *Settings) (names string) {
		for _, x := range parse(t, strings.Replace(sample(t), old, next, 1)).Acceptances(before) {
			if x.Fresh {
				names += x.Component
			}
		}
		return names
	}
	for _, c := range [][3]string{
		{"No Relay exists.", "None does.", ""}, {"<1.5.0", "<2.0.0", "queue-ui"}, {"    cluster: prod\n", "", "queue-ui"},
	} {
		if got := freshOnes(c[0], c[1], &before); got != c[2] {
			t.Errorf("%q to %q: %q are fresh", c[0], c[1], got)
		}
	}
	if got := freshOnes("<1.5.0", "<2.0.0", nil); got != "" {
		t.Errorf("with no base, %q are fresh", got)
	}
}

func TestWhatIsKnownOfACluster(t *testing.T) {
	s := parse(t, sample(t))
	for asked, want := range map[[2]string][2]string{
		{"", ""}: {"1.30", "admin@home"}, {"prod", ""}: {"v1.33.4", "admin@prod"}, {"staging", ""}: {"1.30", "admin@staging"},
		{"edge", ""}: {"1.30", ""}, {"", "prod"}: {"v1.33.4", "admin@prod"}, {"", "edge"}: {"1.30", ""},
	} {
		s.Unnamed = asked[1]
		if got := s.For(asked[0]); [2]string{got.KubeVersion, got.Context} != want {
			t.Errorf("%q: got %+v", asked, got)
		}
	}
}
