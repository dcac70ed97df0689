package chart

import (
	"reflect"
	"regexp"
	"testing"

	"go.yaml.in/yaml/v3"
)

// FuzzIndex holds the thinned reading against the whole one, on indexes as a YAML library writes them.
func FuzzIndex(f *testing.F) {
	f.Add("kiln", "1.0.0", "kiln-1.0.0.tgz", "Fires pots.\n\n- version: 9.9.9\n# urls: none\n", false)
	f.Add("1.10", "v2", "https://charts.example/a b.tgz", "'a': *b", true)
	chartName := regexp.MustCompile(`^[\w.-]{1,63}$`)
	oneLine := regexp.MustCompile(`^[ -~]*$`)
	f.Fuzz(func(t *testing.T, name, version, address, description string, raw bool) {
		if raw {
			thinned, _ := parseIndex([]byte(description))
			for _, releases := range thinned {
				_, _ = releases() // it may refuse, and must not crash
			}
		}
		entry := map[string]any{
			"annotations": map[string]string{"version": description}, "description": description, "version": version,
			"urls": []string{address}, "dependencies": []any{map[string]string{"version": "0.0.1"}},
		}
		text, err := yaml.Marshal(map[string]any{"entries": map[string]any{name: []any{entry, entry}}})
		whole, fault := parseWholeIndex(text)
		if err != nil || fault != nil || whole[name] == nil || !chartName.MatchString(name) || !oneLine.MatchString(version+address) {
			return
		}
		want, _ := whole[name]()
		thinned, err := parseIndex(text)
		if err != nil || thinned[name] == nil {
			t.Fatalf("%q is not found, with the error %v, in\n%s", name, err, text)
		}
		if got, err := thinned[name](); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %q, %v, and not %q, of\n%s", got, err, want, text)
		}
	})
}
