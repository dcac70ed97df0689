package report

import (
	"fmt"
	"slices"
	"strings"

	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/hazard"
)

// notChecked lists what was skipped, each cause once with the components that it is true of.
func notChecked(rows []row, skips []component.Skip, named bool) (lines []string) {
	var causes []string
	of := map[string][]string{}
	for _, r := range rows {
		for _, cause := range r.Skipped {
			if of[cause] == nil {
				causes = append(causes, cause)
			}
			of[cause] = append(of[cause], r.Label)
		}
	}
	for _, cause := range causes {
		if named {
			cause = component.Few(of[cause], shownDetails) + ": " + cause
		}
		lines = append(lines, fullStop(cause))
	}
	for _, skip := range skips {
		lines = append(lines, skipLine(skip))
	}
	return lines
}

func skipLine(skip component.Skip) string {
	switch {
	case skip.File == "":
		return fullStop(skip.Cause)
	case skip.Line == 0:
		return skip.File + ": " + fullStop(skip.Cause)
	}
	return fmt.Sprintf("%s:%d: %s", skip.File, skip.Line, fullStop(skip.Cause))
}

// wayBack says why a rollback is not clean, or returns "".
func wayBack(r row, verbose bool) string {
	if r.Rollback.Outlook != assess.OneWay && r.Rollback.Outlook != assess.WithSteps {
		return ""
	}
	reasons := r.Rollback.Reasons
	if len(reasons) > 2 && !verbose {
		return fmt.Sprintf("%s And %d more.", reasons[0], len(reasons)-1)
	}
	return strings.Join(reasons, " ")
}

// notesOf lists a row's notes. Unless verbose, each hazard has one line.
func notesOf(r row, verbose bool) (lines []string) {
	if r.Record.Verdict == component.Safe {
		lines = appendIf(lines, "Verified by: ", r.Record.VerifiedBy)
	}
	lines = append(lines, r.Notes...)
	for _, h := range hazard.All {
		notes := slices.DeleteFunc(slices.Clone(r.Findings), func(f component.Finding) bool {
			return f.Hazard != h.ID || f.Severity != component.Note
		})
		if h.ID == hazard.Restart {
			// What stops service matters more than what rolls, and its message is the longer.
			slices.SortStableFunc(notes, func(a, b component.Finding) int { return len(b.Message) - len(a.Message) })
		}
		all := details(notes, verbose)
		if !verbose && len(all) > 1 {
			lines = append(lines, fmt.Sprintf("%s (%s, and %d more)", all[0], h.ID, len(details(notes, true))-1))
			continue
		}
		for _, line := range all {
			lines = append(lines, line+" ("+h.ID+")")
		}
	}
	return lines
}

// noteSummary counts the notes of many rows in a sentence or two.
func noteSummary(rows []row) string {
	restarting, pods, others := 0, 0, 0
	for _, r := range rows {
		before := pods
		others += len(r.Notes)
		for _, f := range r.Findings {
			if pods += f.Pods * max(len(r.clusters), 1); f.Severity == component.Note && f.Pods == 0 {
				others++
			}
		}
		if pods > before {
			restarting++
		}
	}
	var sentences []string
	if pods > 0 {
		sentences = append(sentences, fmt.Sprintf("%s %s in all.",
			component.Count(restarting, "component restarts", "components restart"), component.Count(pods, "pod", "pods")))
	}
	if others > 0 {
		sentences = append(sentences, "--verbose shows "+component.Count(others, "more note", "more notes")+".")
	}
	return strings.Join(sentences, " ")
}

// freshAcceptances points out what the change under review accepts for itself.
func freshAcceptances(rows []row) (lines []string) {
	for _, r := range rows {
		if len(r.FreshlyAccepted) > 0 {
			lines = append(lines, fmt.Sprintf("This change itself adds the acceptance of %s for %s. Review that too.",
				component.Few(r.FreshlyAccepted, shownDetails), r.Label))
		}
	}
	return lines
}
