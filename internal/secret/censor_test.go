package secret

import (
	"testing"

	"stile.dev/stile/internal/component"
)

func TestCensor(t *testing.T) {
	secret := component.Object{
		Ref:  component.Ref{APIVersion: "v1", Kind: "Secret"},
		Body: map[string]any{"data": map[string]any{"pin": "b3BlbiBzZXNhbWU="}},
	}
	censor := NewCensor(component.Values{
		"image": "relay", "db": map[string]any{"password": `hun"ter2`},
		"env": []any{map[string]any{"name": "API_TOKEN", "value": "t0ps3cret"}},
		"url": "postgres://app:p%40ssage@db/shop", "token": 12345678.0, "pw": "a<b&c",
	}, secret).With(&component.Component{SecretValues: component.Values{"motto": "say friend"}})
	for words, want := range map[string]string{
		`Invalid value: "hun\"ter2": too short`:                      `Invalid value: "(hidden)": too short`,
		"denied:\n open sesame, b3BlbiBzZXNhbWU= and t0ps3cret":      "denied: (hidden), (hidden) and (hidden)",
		`Invalid value: core.Pod{Env:[]Var{{Value:"}x"}}}: is fixed`: `Invalid value: (hidden): is fixed`,
		`Invalid value: {"a":{"b":"c"}}: is fixed`:                   `Invalid value: (hidden): is fixed`,
		`patch: Invalid value: "{\"data\":1}": no`:                   `patch: Invalid value: (hidden): no`,
		`the list [map[name:A value:b]] is out of order`:             `the list (hidden) is out of order`,
		`p@ssage, 1.2345678e+07, a\u003cb\u0026c`:                    `(hidden), (hidden), (hidden)`,
		`the motto is say friend`:                                    `the motto is (hidden)`,
		`cut short: {"a":"b`:                                         `cut short: (hidden)`,
		`"relay" must match '[a-z]{2,8}'`:                            `"relay" must match '[a-z]{2,8}'`,
	} {
		if got := censor.Clean(words); got != want {
			t.Errorf("%s\n got %s\nwant %s", words, got, want)
		}
	}
}
