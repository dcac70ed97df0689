package test

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/settings"
	"stile.dev/stile/internal/yamlfile"
)

// schemas has the published schemas by their titles: a kind, or .stile.yaml.
var schemas = sync.OnceValue(func() map[string]*jsonschema.Schema {
	names, _ := filepath.Glob("../schemas/*.json")
	compiler, all := jsonschema.NewCompiler(), map[string]*jsonschema.Schema{}
	for _, name := range names {
		schema := compiler.MustCompile(name)
		all[schema.Title] = schema
	}
	return all
})

// conforms holds JSON against the schema of its kind. Any other text conforms.
func conforms(text string) error {
	var value any
	if json.Unmarshal([]byte(text), &value) == nil {
		if schema := schemas()[component.At[string](value, "kind")]; schema != nil {
			return schema.Validate(value)
		}
	}
	return nil
}

func TestOurOwnFilesFitTheirSchemas(t *testing.T) {
	unused := maps.Clone(schemas())
	patterns := []string{
		"reports/*", "settings/*", "records/*", "recipes/*.yaml", "recipes/catalog/*.yaml", "recipes/catalog/*s/*.yaml",
		"recordings/*.yaml", "mappings/*", "inventories/*", "rehearsals/*", "../../records/*.yaml", "../../examples/platform/*.yaml",
		"../../examples/platform/overlays/*",
	}
	for name, text := range samples(t, patterns...) {
		for _, document := range yamlfile.Split(name, text) {
			value, err := document.Parse()
			title := component.At[string](value, "kind")
			if strings.Contains(name, "settings") {
				title = settings.FileName
			}
			if delete(unused, title); err == nil && value != nil {
				if schemas()[title] == nil {
					t.Fatalf("%s: there is no schema for %q", name, title)
				}
				err = schemas()[title].Validate(value)
			}
			if err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
	if len(unused) > 0 {
		t.Errorf("no sample is a %v", slices.Sorted(maps.Keys(unused)))
	}
}

func TestASchemaMarksASlip(t *testing.T) {
	for _, text := range []string{
		`{"kind": "ComponentUpgrades", "transitions": [{"verdict": "unknown"}]}`,
		`{"kind": "ComponentUpgrades", "transitions": [{"stepsByDeployer": [{"step": []}]}]}`,
		`{"kind": "ComponentRegistry", "components": [{"helm": {"defaultVerison": "1.0.0"}}]}`,
		`{"kind": "RecipeMetadata", "spec": {"componentRefs": {"name": "kiln"}}}`,
		`{"kind": "CheckReport", "verdict": "clear"}`,
	} {
		if conforms(text) == nil {
			t.Errorf("%s conforms", text)
		}
	}
}

// The parser names the keys that it knows beside one that it does not.
func TestTheSchemaOfTheSettingsHasTheParsersKeys(t *testing.T) {
	top := schemas()[settings.FileName]
	for around, schema := range map[string]*jsonschema.Schema{
		"%s":                       top,
		"clusters: {prod: %s}":     top.Properties["clusters"].AdditionalProperties.(*jsonschema.Schema).Ref,
		"accept: [%s]":             top.Properties["accept"].Items2020.Ref,
		"blockingOperations: [%s]": top.Properties["blockingOperations"].Ref.Items2020.Ref,
	} {
		_, err := settings.Parse("", fmt.Appendf(nil, around, "{unknown: 1}"))
		_, known, _ := strings.Cut(fmt.Sprint(err), "the keys here are ")
		if keys := slices.Sorted(maps.Keys(schema.Properties)); !slices.Equal(keys, slices.Sorted(strings.SplitSeq(known, ", "))) {
			t.Errorf("in %q the schema has %v, and the parser %s", around, keys, known)
		}
	}
}
