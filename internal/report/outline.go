package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/component"
)

// A row is one result, which several clusters may share.
type row struct {
	assess.Assessment
	clusters []string
	// Label is the component's name, with what it takes to tell it from the other rows.
	Label string
}

func rowsOf(report assess.Report) (rows []row) {
	places := map[string]int{}
	for _, a := range report.Components {
		shared := a
		shared.Cluster, shared.Pin = "", component.Pin{}
		encoded, _ := json.Marshal(shared)
		place, seen := places[string(encoded)]
		if !seen {
			place, places[string(encoded)] = len(rows), len(rows)
			rows = append(rows, row{Assessment: a})
		}
		if a.Cluster != "" {
			rows[place].clusters = append(rows[place].clusters, a.Cluster)
		}
	}
	for i, r := range rows {
		rows[i].Label = r.label(rows)
	}
	return rows
}

func (r row) label(all []row) string {
	label := r.Name
	if slices.ContainsFunc(all, func(o row) bool { return o.Name == r.Name && o.Namespace != r.Namespace }) {
		label = r.Namespace + "/" + r.Name
	}
	if r.Change != nil && r.Change.Component().Umbrella != nil && r.Chart != r.Name {
		label += ":" + r.Chart
	}
	switch {
	case len(r.clusters) > 2:
		label += fmt.Sprintf(" (%d clusters)", len(r.clusters))
	case len(r.clusters) > 0:
		label += " (" + strings.Join(r.clusters, ", ") + ")"
	}
	return label
}

// Extent is the span of a move, or else what kind of move it is.
func (r row) Extent() string {
	switch {
	case r.Change != nil && r.Change.Idle:
		return "unchanged"
	case r.Move == component.Downgraded && r.Span != "":
		return r.Span + " back"
	case r.Move == component.Upgraded:
		return cmp.Or(r.Span, "-")
	}
	return string(r.Move)
}

// WayBack is the rollback outlook in a few words.
func (r row) WayBack() string {
	if r.Rollback.From != "" {
		return string(r.Rollback.Outlook) + " from " + r.Rollback.From
	}
	return string(r.Rollback.Outlook)
}

// shortPin leaves a digest's first digits, and writes a dash for no pin.
func shortPin(pin string) string {
	if tag, _, hasDigest := strings.Cut(pin, "@"); hasDigest && tag != "" {
		pin = tag
	}
	return cmp.Or(component.Clip(pin, 20), "-")
}

// headline says what the verdict means for the whole report. It follows the verdict and a colon.
func headline(report assess.Report) string {
	total, noun := len(report.Components), "upgrade"
	counts, accepted := map[component.Verdict]int{}, 0
	for _, a := range report.Components {
		if a.Move != component.Upgraded {
			noun = "change"
		}
		if a.Accepted {
			accepted++
		} else {
			counts[a.Verdict]++
		}
	}
	if total > 0 &&
		!slices.ContainsFunc(report.Components, func(a assess.Assessment) bool { return a.Change == nil || !a.Change.Idle }) {
		noun = "component"
	}
	subject := fmt.Sprintf("these %d %ss", total, noun)
	if total == 1 {
		subject = "this " + noun
	}
	clauses := troubles(counts, accepted, total, noun)
	unread := ""
	if report.Incomplete {
		unread = " A part of the input could not be read, so more may have changed."
	}
	switch {
	case total == 0 && report.Incomplete:
		return "nothing that could be read has moved, but a part could not be read."
	case total == 0:
		return "nothing has moved."
	case len(clauses) == 0 && counts[component.Clear] == 0:
		return "a record vouches for " + subject + "." + unread
	case len(clauses) == 0:
		return "nothing was found in the way of " + subject + "." + unread
	case total == 1:
		return subject + " " + clauses[0] + "." + unread
	}
	return fmt.Sprintf("of %d %ss, %s.%s", total, noun, component.Join(clauses, "and"), unread)
}

func troubles(counts map[component.Verdict]int, accepted, total int, noun string) (clauses []string) {
	blocked := "cannot go in one jump"
	if noun != "upgrade" {
		blocked = "cannot go ahead"
	}
	add := func(n int, one, many string) {
		if n > 0 && total == 1 {
			clauses = append(clauses, one)
		} else if n > 0 {
			clauses = append(clauses, component.Count(n, one, many))
		}
	}
	add(counts[component.Blocked], blocked, blocked)
	add(counts[component.Manual], "needs you first", "need you first")
	add(counts[component.Unknown], "needs a look", "need a look")
	add(counts[component.Unversioned], "has no versions to compare", "have no versions to compare")
	add(accepted, "has only what you accepted", "have only what you accepted")
	return clauses
}
