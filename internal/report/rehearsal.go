package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/rehearse"
)

// Rehearsal writes a rehearsal for a person: how it went, then each prediction beside what was seen, then its limits.
func Rehearsal(w io.Writer, r rehearse.Report, t Terminal) error {
	p := newPage(t)
	p.wrap(p.styled(verdicts[r.Verdict], string(r.Verdict))+": ", 0, rehearsalHeadline(r))
	for _, result := range r.Components {
		p.line("")
		p.rehearsed(result)
	}
	for _, run := range r.Plans {
		p.line("")
		p.rehearsedPlan(run)
	}
	p.line("")
	p.section("Not read", notChecked(nil, r.Skipped, false))
	if len(r.Components) > 0 {
		p.wrap(p.styled(bold, "Sandbox:")+" ", 2, "Kubernetes "+r.KubeVersion+". "+strings.Join(r.Limits, " "))
	}
	if r.Verdict.ExitCode() != 0 {
		p.section("What to do", []string{"stile check, with the same sources, prints the steps."})
	}
	_, err := io.WriteString(w, strings.TrimRight(p.String(), "\n")+"\n")
	return err
}

func rehearsalHeadline(r rehearse.Report) string {
	if len(r.Components) == 0 {
		return "nothing moves, so there is nothing to rehearse."
	}
	var fates []string
	counts, wrong := map[string]int{}, 0
	for _, result := range r.Components {
		fate := fateOf(result)
		if counts[fate]++; counts[fate] == 1 {
			fates = append(fates, fate)
		}
		wrong += result.Disagreements()
	}
	sentence := "the upgrade " + fates[0] + "."
	if len(r.Components) > 1 {
		for i, fate := range fates {
			fates[i] = fmt.Sprint(counts[fate], " ", fate)
		}
		sentence = fmt.Sprintf("of %d upgrades, %s.", len(r.Components), component.Join(fates, "and"))
	}
	switch {
	case wrong > 0:
		return sentence + " The prediction was wrong " + component.Count(wrong, "time", "times") + "."
	case counts[notRehearsed] == len(r.Components):
		return sentence
	}
	return sentence + " Nothing that was seen contradicts check."
}

const notRehearsed = "could not be rehearsed"

func fateOf(result rehearse.Result) string {
	harmed := slices.ContainsFunc(result.Comparisons, func(c rehearse.Comparison) bool {
		return c.Observed != nil && c.Observed.Severity == component.Error && c.Agreement != rehearse.Untested
	})
	switch {
	case result.Upgrade.Outcome == rehearse.NotRun:
		return notRehearsed
	case result.Upgrade.Outcome == rehearse.Failed:
		return "failed"
	case harmed:
		return "reported success but did harm"
	}
	return "went through"
}

func (p *page) rehearsed(r rehearse.Result) {
	title := strings.TrimPrefix(r.Cluster+"/"+r.Name, "/")
	if r.From != "" || r.To != "" {
		title += fmt.Sprintf(" %s to %s", cmp.Or(shortPin(r.From), "nothing"), cmp.Or(shortPin(r.To), "nothing"))
	}
	if r.Apply != "" {
		apply := strings.NewReplacer("helm-", "", "kubectl-", "").Replace(string(r.Apply))
		title += fmt.Sprintf(" (%s, %s)", r.Deployer, apply)
	}
	for _, line := range wrapped("", 2, title+": "+fateOf(r), p.Width) {
		p.line(p.styled(bold, line))
	}
	verdict := fmt.Sprintf("The verdict of check is %s (%s).", r.Predicted, r.Reason)
	if r.Verdict != r.Predicted {
		verdict += fmt.Sprintf(" The rehearsal makes it %s.", r.Verdict)
	}
	p.wrap("  ", 2, verdict)
	if r.Upgrade.Outcome == rehearse.NotRun {
		p.wrap("  ", 2, r.Upgrade.Cause+" "+r.Install.Cause)
	}
	p.comparisons(rehearsalRows(r, p.Verbose))
	if len(r.Interventions)+len(r.Skipped) > 0 {
		p.line("")
	}
	if len(r.Interventions) > 0 {
		shown := r.Interventions
		if !p.Verbose {
			shown = []string{component.Few(shown, shownDetails-1)}
		}
		p.section("Done beside the deployer, to see further", sentences(shown))
	}
	p.section("Not rehearsed", sentences(r.Skipped))
}

func sentences(clauses []string) (lines []string) {
	for _, clause := range clauses {
		lines = append(lines, fullStop(shortKinds(clause)))
	}
	return lines
}

func shortKinds(text string) string {
	return strings.ReplaceAll(text, "CustomResourceDefinition/", "CRD ")
}

func (p *page) comparisons(rows []rehearsalRow) {
	if len(rows) == 0 {
		return
	}
	cells := [][]string{{"AGREEMENT", "PREDICTED", "OBSERVED"}}
	for _, row := range rows {
		agreement := string(row.agreement)
		if row.agreement.Disagrees() {
			agreement = p.styled(verdicts[component.Blocked], strings.ToUpper(agreement))
		}
		cells = append(cells, []string{agreement, row.predicted, row.observed})
	}
	lines := columns(cells)
	p.line("")
	p.line("  " + p.styled(faint, lines[0]))
	for i, row := range rows {
		p.line("  " + lines[i+1])
		for _, detail := range row.details {
			p.wrap(spaces(4), 6, shortKinds(detail))
		}
	}
}
