package gitops

import (
	"strings"
	"testing"
)

func TestATemplateCannotHoardMemory(t *testing.T) {
	for text, want := range map[string]string{
		`{{ $s := repeat 9000000 "a" }}{{ range until 40 }}{{ $s = print $s $s }}{{ end }}`:                           "limit of 64 MiB",
		`{{ $l := until 100000 }}{{ range until 40 }}{{ $l = concat $l $l }}{{ end }}`:                                "limit of 1000000 items",
		`{{ $s := repeat 9000000 "a" }}{{ $l := list }}{{ range until 9000 }}{{ $l = append $l (trim $s) }}{{ end }}`: "limit of 512 MiB",
	} {
		if _, err := (Template{}).Render(Place{File: "a.gotmpl", Line: 1}, text, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
	got, err := Template{}.Render(Place{}, `{{ printf "%s-%d" "a" 1 }} {{ print 1 2 }} {{ default "b" .absent }} {{ first (list) }}`, map[string]any{})
	if want := "a-1 1 2 b <no value>"; got != want || err != nil {
		t.Errorf("got %q, %v, and not %q", got, err, want)
	}
}
