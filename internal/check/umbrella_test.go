package check

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"stile.dev/stile/internal/component"
)

func TestAReleaseThatOneSideHasAsOneIsOneMove(t *testing.T) {
	tree := fstest.MapFS{"u/Chart.yaml": {Data: []byte("name: u\nversion: 2.0.0\n")}}
	for _, c := range []struct{ running, declared, want string }{
		{"a/u@1.0.0 helm=", "a/u@7.0.0 part=x", "u 2.0.0 whole"},
		{"a/u@1.0.0 helm=", "a/u@7.0.0 part=x, a/u@8.0.0 part=y", "u 2.0.0 whole"},
		{"a/u@1.0.0 helm=", "a/u@7.0.0 part=u", "u 2.0.0 whole"},
		{"a/u@6.0.0 helm= chart=x", "a/u@7.0.0 part=x", "x 7.0.0 part"},
		{"a/u@6.0.0 argocd=u chart=y", "a/u@7.0.0 part=x, a/u@8.0.0 part=y", "y 8.0.0 whole"},
	} {
		running, declared := parse(c.running), parse(c.declared)
		running[0].Release = &component.Release{}
		for i := range declared {
			declared[i].Local = &component.LocalChart{Tree: tree, Path: "u"}
		}
		forth, back := Moves(running, declared, ovenReplacesStove), Moves(declared, running, ovenReplacesStove)
		if len(forth) != 1 || len(back) != 1 || forth[0].From == nil || back[0].To == nil {
			t.Fatalf("%s to %s: got %v and %v", c.running, c.declared, forth, back)
		}
		for _, side := range []*component.Component{forth[0].To, back[0].From} {
			got := fmt.Sprint(side.Chart, " ", side.Version)
			if !strings.HasPrefix(c.want, got) || strings.HasSuffix(c.want, "whole") != (side.Umbrella == nil) {
				t.Errorf("%s to %s: got %s in %v, want %s", c.running, c.declared, got, side.Umbrella, c.want)
			}
		}
	}
}
