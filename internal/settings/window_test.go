package settings

import (
	"fmt"
	"strings"
	"testing"
)

func TestWindowsAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]string{
		"Sat,Sun 02:00-06:00 Europe/Berlin": "{[Sat Sun] 02:00 06:00 Europe/Berlin}",
		"22:00-4:30":                        "{[] 22:00 04:30 }",
		" fri – monday, Sat 2:00 – 24:00 ":  "{[Fri Sat Sun Mon] 02:00 00:00 }",
		"Sat":                               `"Sat" is not a window`,
		"Caturday 02:00-06:00":              `"Caturday" is not a day`,
		"02:00-25:00":                       "25:00 is not a time of day",
		"02:00-06:00 Berlin":                `"Berlin" is not a time zone`,
		"02:00-06:00 Local":                 `"Local" is not a time zone`,
	} {
		w, err := ParseWindow(text)
		got := fmt.Sprint(w)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestAClusterHasItsOwnWindowsAndOperations(t *testing.T) {
	s := parse(t, `
windows: [Sat 02:00-06:00]
clusters:
  test: {windows: [], blockingOperations: []}
  prod:
    blockingOperations: [{apiVersion: batch/v1, kind: Job, labelSelector: backup, expression: has(object.status.active)}]
`)
	test, prod, other := s.For("test"), s.For("prod"), s.For("other")
	if len(test.Windows) != 0 || test.BlockingOperations == nil || len(prod.Windows) != 1 ||
		prod.BlockingOperations[0].LabelSelector != "backup" || other.BlockingOperations != nil {
		t.Errorf("%+v\n%+v\n%+v", test, prod, other)
	}
	for text, want := range map[string]string{
		"\nwindows: [soon]":                 `:2: "soon" is not a window`,
		"blockingOperations: [{kind: Job}]": ":1: a blocking operation needs",
		"blockingOperations:\n- apiVersion: v1\n  kind: Pod\n  expression: 1 +": ":4: the expression is not valid CEL",
	} {
		if _, err := Parse(FileName, []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
