package chart_test

import (
	"testing"

	"stile.dev/stile/internal/chart"
)

func TestUnder(t *testing.T) {
	folders := []string{"https://charts.example.org/team/", "oci://registry.example.org", ""}
	for repository, want := range map[string]bool{
		"https://charts.example.org/team":              true,
		"https://Charts.Example.org/team/stable/":      true,
		"oci://registry.example.org/any":               true,
		"https://charts.example.org":                   false,
		"https://charts.example.org/team-b":            false,
		"https://charts.example.org/team/..":           false,
		"https://charts.example.org/team/../other":     false,
		"https://charts.example.org/team/%2e%2e/other": false,
		"https://charts.example.org/team/..;/other":    false,
		"https://charts.example.org:8443/team":         false,
		"http://charts.example.org/team":               false,
		"oci://registry.example.org.example.com":       false,
		"oci://registry.example.org@example.com":       false,
		"":                                             false,
	} {
		if got := chart.Under(repository, folders); got != want {
			t.Errorf("%q: %t, want %t", repository, got, want)
		}
	}
	if chart.Under("https://charts.example.org", nil) {
		t.Error("it is under an empty list")
	}
}
