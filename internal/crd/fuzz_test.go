package crd

import (
	"regexp"
	"testing"
)

func FuzzPattern(f *testing.F) {
	f.Add(`^[a-z]+$`, `^[a-z0-9-]*$`, "kiln")
	f.Add(`^(\d+(ms|s))?$`, `s|^$`, "10ms")
	f.Fuzz(func(t *testing.T, old, next, text string) {
		before, err := regexp.Compile(old)
		after, other := regexp.Compile(next)
		if err != nil || other != nil || len(old)+len(next) > 60 || !before.MatchString(text) || after.MatchString(text) {
			return
		}
		if patternAdmits(old, next) {
			t.Errorf("%q is taken to admit all of %q, and refuses %q", next, old, text)
		}
	})
}
