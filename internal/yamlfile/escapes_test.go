package yamlfile

import "testing"

func TestEscapesThatOnlyJSONHas(t *testing.T) {
	nodes, err := Nodes("a.json", WithYAMLEscapes([]byte(`{"a": "x\/y \ud83d\ude00 \\/ \n"}`)))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := nodes[0].Content[1].Value, "x/y 😀 \\/ \n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
