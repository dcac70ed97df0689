package record

import (
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
)

func TestRangeHolds(t *testing.T) {
	for _, c := range []struct{ text, in, out string }{
		{"<2.0.0", "0.0.0 1.9.9 2.0.0-rc.1", "2.0.0 2.0.1"},
		{">=2.0.0 <=2.1.3", "2.0.0 2.1.0-beta 2.1.3 2.1.3+build", "2.0.0-rc.1 2.1.4-0 2.1.4"},
		{">1.0.0", "1.0.1-0 1.0.1 9.0.0", "1.0.0 0.9.0"},
		{"v1.2.3", "1.2.3", "1.2.2 1.2.3-rc.1 1.2.4"},
		{">=1.0.0\u00a0<2.0.0", "1.0.0", "2.0.0"},
		{"=1.2.3", "1.2.3", "1.2.4"},
		{">= v1.0.0, < v2.0.0", "1.0.0 1.5.0", "0.9.0 2.0.0"},
		{">=0.1.0-alpha.9 <0.1.0-alpha.13", "0.1.0-alpha.9 0.1.0-alpha.12", "0.1.0-alpha.2 0.1.0-alpha.13 0.1.0"},
		{">=1.0.0 >=1.2.0 <3.0.0 <2.0.0", "1.2.0", "1.1.0 2.0.0"},
	} {
		r, err := parseRange(c.text)
		if err != nil {
			t.Fatalf("%s: %v", c.text, err)
		}
		for want, versions := range map[bool]string{true: c.in, false: c.out} {
			for version := range strings.FieldsSeq(versions) {
				equal(t, c.text+" holds "+version, r.Holds(semver.MustParse(version)), want)
			}
		}
	}
}

func TestRangeRefusalsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"<1.0.0 || >2.0.0":    "||",
		"1.0.0 - 2.0.0":       "hyphen range",
		"^1.2.0":              "^ is not allowed",
		"~1.2.0":              "~ is not allowed",
		"1.2.x":               "wildcard",
		"*":                   "wildcard",
		">=1.X":               "wildcard",
		">=1.2":               "partial version",
		"<2":                  "partial version",
		"1.2.3+build":         "build metadata",
		">=2.0.0 <2.0.0":      "holds no version",
		">2.0.0 <1.0.0":       "holds no version",
		"1.0.0 2.0.0":         "holds no version",
		">1.0.0-a <1.0.0-a.0": "holds no version",
		"!=1.0.0":             "not a comparator",
		"=>1.0.0":             "not a comparator",
		">=":                  "not a version",
		">=1.0.0 and <2.0.0":  "not a version",
		"1.02.0":              "not a version",
		" ":                   "empty",
	} {
		if _, err := parseRange(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
