package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/conduct"
	"stile.dev/stile/internal/status"
)

// Why writes what a cluster waits for and until when, and what to type. Verbose adds all that it has reported.
func Why(w io.Writer, c status.FleetCluster, t Terminal) error {
	p := newPage(t)
	look := memberLooks[c.State]
	p.paragraph(p.styled(look.style, cmp.Or(look.word, "in no wave")+":")+" ", 2, whyText(c), 8)
	p.controller(c.Controller)
	if c.Freshness != "" && (c.Stale || c.Unanswered || p.Verbose) {
		p.wrap("", 0, c.Freshness)
	}
	switch {
	case p.Verbose:
		p.clusterDetail(c)
	case c.Assessment != nil && c.Assessment.Obstacle != "":
		p.findings(c.Assessment)
	}
	p.next(c.Next)
	p.asOf(c.Head)
	_, err := io.WriteString(w, p.String())
	return err
}

func whyText(c status.FleetCluster) string {
	text := cmp.Or(c.Message, "It has no wave, so a person commences its plans.")
	if rest, found := strings.CutPrefix(text, "It "); found {
		text = c.Label + " " + rest
	} else if rest, found := strings.CutPrefix(text, "Its "); found {
		text = c.Label + "'s " + rest
	} else {
		text = c.Label + ". " + text
	}
	bare := strings.TrimSuffix(text, ".")
	switch {
	case c.Until.After(c.Time):
		return fmt.Sprintf("%s, until %s (in %s).", bare, when(c.Until), span(conduct.Duration(c.Until.Sub(c.Time))))
	case c.State == v1alpha1.ClusterUpdating && c.Steps > 0:
		return fmt.Sprintf("%s: %d of %s done.", bare, c.StepsDone, component.Count(c.Steps, "step", "steps"))
	}
	return text
}

func (p *page) clusterDetail(c status.FleetCluster) {
	runs := c.Version
	if !c.Since.IsZero() && runs != "" {
		runs += ", since " + when(c.Since)
	}
	p.line("")
	for _, fact := range [][2]string{
		{"Cluster", fmt.Sprintf("%s/%s, in mode %s", c.Namespace, c.Name, c.Mode)},
		{"Wave", c.Wave + prefixed(", of the fleet ", c.Fleet)}, {"Channel", string(c.Channel)}, {"Pin", c.Pin},
		{"Runs", runs}, {"Offered", c.Available}, {"Approved", prefixed("by ", c.ApprovedBy)},
		{"Kubernetes", c.KubeVersion + prefixed(" on ", c.Distribution)}, {"Plan", c.Plan},
	} {
		if fact[1] != "" {
			p.wrap(p.styled(faint, fact[0])+spaces(12-len(fact[0])), 12, fact[1])
		}
	}
	var conditions, passedOver []string
	for _, condition := range c.Conditions {
		text := fmt.Sprintf("%s is %s since %s.", condition.Type, condition.Status, when(condition.LastTransitionTime.Time))
		if condition.Status != metav1.ConditionTrue {
			text += " " + condition.Message
		}
		conditions = append(conditions, text)
	}
	for _, release := range c.PassedOver {
		passedOver = append(passedOver, fmt.Sprintf("%s (%s)", release.Message, release.Field))
	}
	if len(conditions)+len(passedOver) > 0 {
		p.line("")
	}
	p.section("Conditions", conditions)
	p.section("Passed over", passedOver)
	p.clusterPlan(c)
}

// clusterPlan writes a cluster's last attempt, and what it has assessed since.
func (p *page) clusterPlan(c status.FleetCluster) {
	if c.Attempt != nil && (p.Verbose || c.Attempt.Version == c.Available) {
		p.attempt(c.Attempt)
	}
	if c.Assessment != nil && !c.Attempt.Underway() {
		p.assessment(c.Assessment)
	}
}

func (p *page) attempt(a *status.Attempt) {
	text := fmt.Sprintf("%s, %d of %s done in %s, for an estimate of %s.", cmp.Or(stateLooks[a.State].word, string(a.State)),
		a.StepsDone, component.Count(len(a.Steps), "step", "steps"), a.Elapsed, a.ETA)
	if a.RolledBack {
		text += " It is rolled back."
	} else if a.PastNoReturn {
		text += " It is past the point of no return."
	}
	p.line("")
	p.wrap(p.styled(bold, fmt.Sprintf("Attempt %d at %s:", a.Number, cell(a.Version, 63)))+" ", 2, text+" "+a.Message)
	if len(a.Steps) > 0 && (a.Underway() || p.Verbose) {
		p.stepRows(status.Plan{Steps: a.Steps}, len(a.Steps))
	}
	if len(a.Violations) > 0 {
		p.line("")
		p.planViolations(a.Violations)
	}
}

func (p *page) assessment(a *status.Assessment) {
	verdict := cell(a.Verdict, 11)
	p.line("")
	p.wrap(p.styled(bold, "Its check of "+cell(a.Version, 63)+":")+" "+p.styled(verdicts[component.Verdict(verdict)], verdict)+". ",
		2, cmp.Or(a.Obstacle, a.NeedsPerson))
	if len(a.Moves) > 0 {
		rows := [][]string{{"COMPONENT", "FROM", "TO", "VERDICT", "ROLLBACK"}}
		for _, m := range a.Moves {
			rows = append(rows, []string{
				cell(m.Name, 53), cell(m.From, 20), cell(m.To, 20),
				p.styled(verdicts[component.Verdict(m.Verdict)], cell(m.Verdict, 11)), cell(m.Rollback, 24),
			})
		}
		p.line("")
		p.table(rows)
	}
	p.findings(a)
	if len(a.Skipped) > 0 {
		p.line("")
		p.section("Not checked", a.Skipped)
	}
	if len(a.Steps) == 0 {
		return
	}
	p.line("")
	p.wrap(p.styled(bold, "Its plan:")+" ", 2, component.Count(len(a.Steps), "step", "steps")+", about "+roughly(a.ETA)+".")
	for i, step := range a.Steps {
		if step.NoReturn {
			p.line("  " + p.styled(wanting, "-- point of no return --"))
		}
		note := step.ETA.String()
		if step.Manual {
			note = "by hand: " + step.ID
		}
		lead := fmt.Sprintf("  %d. ", i+1)
		p.wrap(lead, len(lead), fmt.Sprintf("%s (%s)", step.Name, note))
	}
}

func (p *page) findings(a *status.Assessment) {
	number, more := 0, int(a.OmittedFindings)
	for _, f := range a.Findings {
		if component.Severity(f.Severity) == component.Note && !p.Verbose {
			more++
			continue
		}
		number++
		tag := cell(f.Hazard, 40)
		if f.Accepted {
			tag += ", accepted"
		}
		indent := p.taskTitle(number, f.Component+prefixed(": ", f.Object), tag)
		p.wrap(spaces(indent), indent, f.Message)
		for _, step := range f.Steps {
			p.wrap(spaces(indent)+"- ", indent+2, step.Description)
			if step.Run != "" {
				p.command(indent+4, step.Run)
			}
		}
	}
	if more > 0 {
		p.line("")
		p.line("Not shown: " + component.Count(more, "finding", "findings") + " of no more weight.")
	}
}
