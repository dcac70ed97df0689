package main

import (
	"slices"
	"strings"

	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/hazard"
)

func hazardsPage() string {
	var p page
	p.add("# Hazards", `A hazard is a kind of trouble that stile can find in a change. A finding is one case of it: the object, the field,
what will happen, and the steps that fix it under your deployer. [Checking an upgrade](../check.md) says what the
severities mean, and `+code("stile explain ID")+" prints these paragraphs.")
	byID := func(a, b hazard.Hazard) int { return strings.Compare(a.ID, b.ID) }
	for _, h := range slices.SortedFunc(slices.Values(hazard.All), byID) {
		p.add("## "+h.ID, prose(h.Doc))
	}
	var reasons [][]string
	for _, reason := range assess.Reasons {
		reasons = append(reasons, []string{code(reason.ID), prose(reason.Doc)})
	}
	p.add("## Reasons", "A component's verdict, and that of its record, come with one of these.", table([]string{"Reason", "Means"}, reasons))
	return p.String()
}
