package record

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"stile.dev/stile/internal/component"
)

const header = "apiVersion: stile.dev/v1alpha1\nkind: ComponentUpgrades\ncomponent: kiln\n"

// transition writes one transition on one line. Its step, if it has one, is named after its from range.
func transition(from, to string, verdict component.Verdict, more ...string) string {
	claim := fmt.Sprintf("stepsByDeployer: [{steps: [{id: %s, description: Do it.}]}]", kebab("from "+from))
	if verdict == component.Safe {
		claim = "verifiedBy: A run."
	}
	for _, entry := range more {
		claim += ", " + entry
	}
	return fmt.Sprintf("- {from: %q, to: %q, verdict: %s, summary: It changes., %s}\n", from, to, verdict, claim)
}

func transitions(lines ...string) string {
	text := "transitions:\n"
	for _, line := range lines {
		text += line
	}
	return text
}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// kiln reads the record of the component kiln, which must have no fault.
func kiln(t failer, body string) *File {
	t.Helper()
	var l linter
	files := l.parse("kiln.yaml", []byte(header+body), true)
	if len(l.faults) > 0 {
		t.Fatalf("%s\nhas faults: %v", body, l.faults)
	}
	return files[0]
}

func builtIn(f *File) *File {
	f.builtIn = true
	return f
}

// folder writes files, by their slash-separated paths, into a new folder.
func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func stepIDs(steps []component.Step) (ids []string) {
	for _, step := range steps {
		ids = append(ids, step.ID)
	}
	return ids
}

func equal[T any](t failer, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %#v, want %#v", what, got, want)
	}
}
