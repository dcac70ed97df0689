package main

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

func apiPage() (string, error) {
	var p page
	p.add("# API", "The custom resources of "+code("stile.dev/v1alpha1")+", from their CRDs in "+
		"["+code("charts/stile/definitions")+"](../../charts/stile/definitions).\nTheir Go types are in "+
		code("stile.dev/stile/api/v1alpha1")+". A field in bold is required where its parent is given.")
	names, err := filepath.Glob("charts/stile/definitions/*.yaml")
	if err != nil {
		return "", err
	}
	for _, name := range names {
		var crd apiextensions.CustomResourceDefinition
		text, err := os.ReadFile(name)
		if err = cmp.Or(err, yaml.Unmarshal(text, &crd)); err != nil {
			return "", err
		}
		top := crd.Spec.Versions[0].Schema.OpenAPIV3Schema
		p.add("## "+crd.Spec.Names.Kind, prose(top.Description), "Scope: "+string(crd.Spec.Scope)+".")
		fields := fieldTable{seen: map[string]string{}}
		maps.DeleteFunc(top.Properties, func(key string, _ apiextensions.JSONSchemaProps) bool { return key != "spec" && key != "status" })
		fields.add("", *top)
		p.add(table([]string{"Field", "Type", "Means"}, fields.rows))
	}
	return p.String(), nil
}

type fieldTable struct {
	rows [][]string
	// seen has the first path of each set of fields, so that a type which is used twice is listed once.
	seen map[string]string
}

func (t *fieldTable) add(prefix string, parent apiextensions.JSONSchemaProps) {
	for _, key := range slices.Sorted(maps.Keys(parent.Properties)) {
		field := parent.Properties[key]
		path, kind, inner := prefix+key, "", field
		name, means := code(path), prose(field.Description)
		if slices.Contains(parent.Required, key) {
			name = "**" + name + "**"
		}
		if field.Items != nil {
			path, kind, inner = path+"[]", "list of ", *field.Items.Schema
		}
		if field.Default != nil {
			means += " Default: " + rawValues(*field.Default) + "."
		}
		shape, _ := json.Marshal(inner.Properties) // it was read from YAML
		first, repeats := t.seen[string(shape)]
		if repeats {
			t.rows = append(t.rows, []string{name, kind + "as " + code(first), means})
			continue
		}
		t.rows = append(t.rows, []string{name, kind + typeOf(inner), means})
		if len(inner.Properties) > 0 {
			t.seen[string(shape)] = path
			t.add(path+".", inner)
		}
	}
}

func typeOf(field apiextensions.JSONSchemaProps) string {
	switch {
	case len(field.Enum) > 0:
		return rawValues(field.Enum...)
	case field.XIntOrString:
		return "integer or string"
	case field.Format == "date-time":
		return "time"
	case field.AdditionalProperties != nil && field.AdditionalProperties.Schema != nil:
		return "map of " + typeOf(*field.AdditionalProperties.Schema)
	}
	return cmp.Or(field.Type, "any")
}

func rawValues(values ...apiextensions.JSON) string {
	var words []string
	for _, value := range values {
		words = append(words, code(cmp.Or(strings.Trim(string(value.Raw), `"`), `""`)))
	}
	return strings.Join(words, ", ")
}
