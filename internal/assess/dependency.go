package assess

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/record"
)

// A Dependency is a chart with a record that moves inside an umbrella chart.
type Dependency struct {
	Chart  string
	Record *record.File
	record.Query
}

// withDependencies adds what the records of its dependencies demand to what an umbrella chart's own says. One that
// calls its part safe does not vouch for the whole.
func withDependencies(whole record.Result, dependencies []Dependency) record.Result {
	for _, d := range dependencies {
		part := record.Match(d.Record, d.Query)
		if part.OneWayFrom != "" {
			whole.OneWayFrom = cmp.Or(whole.OneWayFrom, d.Chart+" "+part.OneWayFrom)
		}
		for _, note := range part.Notes {
			whole.Notes = append(whole.Notes, "Of its dependency "+d.Chart+": "+note)
		}
		whole.Crossed = slices.Concat(whole.Crossed, part.Crossed)
		if part.Verdict != component.Blocked && part.Verdict != component.Manual || part.Verdict.Rank() > whole.Verdict.Rank() {
			continue
		}
		if part.Verdict != whole.Verdict {
			whole = record.Result{
				Verdict: part.Verdict, Reason: part.Reason, Steps: []component.Step{},
				Notes: whole.Notes, OneWayFrom: whole.OneWayFrom, Crossed: whole.Crossed,
			}
		}
		move := fmt.Sprintf("Its dependency %s goes from %s to %s.", d.Chart, d.From, d.To)
		whole.Explanation = sentences(whole.Explanation, move, part.Explanation)
		whole.Summary, whole.Precondition = sentences(whole.Summary, part.Summary), sentences(whole.Precondition, part.Precondition)
		whole.Steps, whole.References = append(slices.Clip(whole.Steps), part.Steps...), slices.Concat(whole.References, part.References)
	}
	return whole
}

func sentences(texts ...string) string { return strings.TrimSpace(strings.Join(texts, " ")) }
