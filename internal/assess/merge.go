package assess

import (
	"cmp"

	"stile.dev/stile/internal/component"
)

// A Part is the report about one cluster of several.
type Part struct {
	Cluster string
	Report
	// Unchecked says why there is no report.
	Unchecked error
}

// Merge makes one report of several clusters'. With one that was not checked, its verdict is unknown at best.
func Merge(parts []Part) Report {
	var all []Assessment
	var unchecked, skipped []component.Skip
	incomplete := false
	for _, part := range parts {
		if part.Unchecked != nil {
			incomplete = true
			unchecked = append(unchecked, component.Skip{Cause: part.Cluster + ": " + part.Unchecked.Error(), Broken: true})
			continue
		}
		incomplete = incomplete || part.Incomplete
		for _, a := range part.Components {
			a.Cluster = cmp.Or(a.Cluster, part.Cluster) // Argo CD may install it in yet another
			all = append(all, a)
		}
		for _, skip := range part.Skipped {
			skip.Cause = part.Cluster + ": " + skip.Cause
			skipped = append(skipped, skip)
		}
	}
	return NewReport(all, append(unchecked, skipped...), incomplete)
}
