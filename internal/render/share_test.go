package render

import (
	"context"
	"testing"

	"stile.dev/stile/internal/component"
)

func TestVisitsShareOnlyWhatLooksNothingUp(t *testing.T) {
	renderer := New()
	defer renderer.Close()
	on := func(cluster string, r Request) any {
		t.Helper()
		r.Lookup = func(context.Context, string, string, string, string) (map[string]any, error) {
			return map[string]any{"cluster": cluster}, nil
		}
		rendering, err := renderer.Visit().Render(t.Context(), r)
		if err != nil {
			t.Fatal(err)
		}
		return component.Get(rendering.Objects[0].Body, "data", "seen")
	}
	plain := request(t, kiln("", "seen: {{ .Values.word }}"), "word: same")
	looking := request(t, kiln("", `seen: {{ (lookup "v1" "ConfigMap" "works" "kiln").cluster }}`), "")
	for _, cluster := range []string{"east", "west", "north", "south"} {
		if seen := on(cluster, plain); seen != "same" {
			t.Errorf("%s has %v", cluster, seen)
		}
		if seen := on(cluster, looking); seen != cluster {
			t.Errorf("%s has the render of %v", cluster, seen)
		}
	}
	if seen := on("east", request(t, kiln("", "seen: {{ .Values.word }}"), "word: other")); seen != "other" {
		t.Errorf("other values give %v", seen)
	}
	if done, spared := renderer.Counts(); done != 6 || spared != 3 {
		t.Errorf("%d renders were done and %d shared", done, spared)
	}
}

func TestARevisionPartsOnlyTheRendersThatReadIt(t *testing.T) {
	renderer := New()
	defer renderer.Close()
	for _, c := range []struct {
		template, values string
		renders          uint64
	}{
		{"{{ .Release.Name }}", "", 1},
		{"{{ .Release.Revision }}", "", 2},
		{"{{ toJson .Release | quote }}", "", 2},
		{"{{ tpl .Values.word . }}", "word: '{{ .Release.Revision }}'", 2},
	} {
		before, _ := renderer.Counts()
		for _, revision := range []int{3, 7} {
			r := request(t, kiln("", "seen: "+c.template), c.values)
			r.Component.Release = &component.Release{Revision: revision}
			if _, err := renderer.Visit().Render(t.Context(), r); err != nil {
				t.Fatal(err)
			}
		}
		if after, _ := renderer.Counts(); after-before != c.renders {
			t.Errorf("%s was rendered %d times", c.template, after-before)
		}
	}
}
