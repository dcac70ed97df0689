package plan

import (
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"sigs.k8s.io/yaml"
)

func sample(t *testing.T) string {
	t.Helper()
	raw, err := os.ReadFile("../../testdata/compat/plans/v1alpha1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(raw)
}

func TestTheSampleAsPeopleSaveIt(t *testing.T) {
	text := sample(t)
	whole, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, variant := range map[string]string{
		"as it is": text, "CRLF and BOM": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), "UTF-16": string(wide),
		"between markers": "---\n" + text + "---\n", "JSON": string(whole),
	} {
		p, err := Read("plan.yaml", []byte(variant))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if again, _ := yaml.YAMLToJSON(asJSON(p)); string(again) != string(whole) {
			t.Errorf("%s: got\n%s\nwant\n%s", name, again, whole)
		}
	}
}

func TestFaultsHaveLines(t *testing.T) {
	for _, test := range [][3]string{
		{"kind: UpdatePlan", "kind: Recipe", ":3: it is not an UpdatePlan"},
		{"\napiVersion: stile.dev/v1alpha1", "\napiVersion: stile.dev/v2", ":2: this stile reads"},
		{"  name: prod-1-kiln-2.0.0\n", "  name: Prod\n", ":5: metadata.name"},
		{"  namespace: stile-system", "  namespac: x", `:4: metadata: unknown field "namespac"`},
		{"settle: 30s", "settle: a while", ":15: spec.settle: must be a time"},
		{"settle: 30s", "settle: 30s\n  settle: 1s", `:16: the key "settle" is there twice`},
		{"Europe/Berlin", "Berlin", `:17: "Berlin" is not a time zone`},
		{"== 'InProgress'", "==", ":21: the expression is not valid CEL"},
		{"dependsOn: [certs]", "dependsOn: [cert]", `:31: spec.components has no "cert"`},
		{"      suspend: true", "      suspnd: true", ":62: unknown field spec.steps[].suspnd"},
		{`"1.34"`, "1.34", ":52: spec.steps[1].expect.kubeVersion: must be of type string"},
		{"users: major", "users: huge", ":79: spec.steps[3].impact.users"},
		{"id: kiln-pin", "id: kiln-before", ":59: spec.steps[2]: is there twice"},
		{"        migrateObjects:", "        manual: {instructions: x}\n        migrateObjects:", ":57: spec.steps[1].action: must have exactly one"},
		{"      component: kiln\n", "", ":43: the step kiln-migrate-pots names no component"},
		{"      component: kiln\n", "      component: kiln\n      confirmed: true\n", ":43: spec.steps[1]: only a manual step"},
		{"  steps:", "---\n  steps:", ":34: a plan is one document"},
	} {
		_, err := Read("plan.yaml", []byte(strings.Replace(sample(t), test[0], test[1], 1)))
		mentions(t, err, "plan.yaml"+test[2])
	}
	for _, text := range []string{"", "[]", "text"} {
		_, err := Read("plan.yaml", []byte(text))
		mentions(t, err, "stile plan -o yaml")
	}
}
