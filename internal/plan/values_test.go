package plan

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
)

func anyValues(depth int) *rapid.Generator[component.Values] {
	value := rapid.SampledFrom([]any{nil, true, int64(1), 2.5, "", "text", []any{}, []any{"a"}})
	if depth > 0 {
		value = rapid.OneOf(value, anyValues(depth-1).AsAny())
	}
	return rapid.MapOf(rapid.SampledFrom([]string{"a", "b", "c.d"}), value)
}

func TestTheDifferenceGivesTheTarget(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := steady("kiln")
		c.From.Values, c.To.Values = anyValues(3).Draw(t, "old"), anyValues(3).Draw(t, "new")
		p, _, err := Make(inputOf(c), Options{})
		if err != nil {
			t.Fatal(err)
		}
		got, err := new(act.Job).Values(t.Context(), c.From.Values, p.Spec.Steps[0].Action.Upgrade.Values)
		if err != nil || !sameValue(got, c.To.Values) {
			t.Fatalf("got %s, %v", asJSON(got), err)
		}
	})
}

func TestWhatOnlyTheClusterHasStays(t *testing.T) {
	c := steady("kiln")
	c.From.Values, c.To.Values = body{"db": body{"host": "a"}, "size": 1.0}, body{"size": 2.0}
	in := inputOf(c)
	in.Moves[0].Installed = &component.Component{Values: body{"db": body{"host": "a", "password": "p"}, "size": int64(2)}}
	same(t, made(t, in, Options{}).Spec.Steps[0].Action.Upgrade.Values, `{"unset":[["db","host"]]}`)
}

func TestSecretsStayOutOfThePlan(t *testing.T) {
	login := object("v1", "Secret", "login", body{
		"data":       body{"url": base64.StdEncoding.EncodeToString([]byte("db://hunter3@host"))},
		"stringData": body{"pin": "4711", "config": "users:\n  - hunter4\n"},
	})
	c := change("kiln", objects(), objects(login, inFolder(pots)))
	c.To.Values = body{
		"db": body{"password": "hunter2", "login": "hunter3"}, "users": []any{"hunter4"}, "pin": int64(4711), "size": "big",
	}
	p, secrets, err := Make(inputOf(c), Options{Name: "next"})
	if err != nil {
		t.Fatal(err)
	}
	if text := string(asJSON(p)); strings.Contains(text, "hunter") || strings.Contains(text, "4711") {
		t.Fatal(text)
	}
	got := map[string]json.RawMessage{}
	for _, value := range stepOf(t, p, "kiln-upgrade").Action.Upgrade.Values.Set {
		if ref := value.SecretKeyRef; ref != nil {
			got[ref.Name+" "+strings.Join(value.Path, ".")] = secrets[ref.Key]
		}
	}
	same(t, got, `{"next-values db.login":"hunter3","next-values db.password":"hunter2","next-values pin":4711,`+
		`"next-values users":["hunter4"]}`)
}
