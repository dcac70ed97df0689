package report

import (
	"fmt"
	"strings"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/status"
)

// StatusChanges returns a line for each thing that stands otherwise than before, for a log. Time alone makes none.
func StatusChanges(before, after status.Report) []string {
	return changes(statements(before), statements(after))
}

func changes(old, current []statement) (lines []string) {
	said, subjects := map[string]string{}, map[string]bool{}
	for _, s := range old {
		said[s.subject] = s.text
	}
	for _, s := range current {
		if subjects[s.subject] = true; said[s.subject] != s.text {
			lines = append(lines, Plain(s.text))
		}
	}
	for _, s := range old {
		if !subjects[s.subject] && s.over != "" {
			lines = append(lines, Plain(s.over))
		}
	}
	return lines
}

// A statement is what is said of a subject, and what is said once it no longer holds.
type statement struct{ subject, text, over string }

func statements(r status.Report) (all []statement) {
	for _, plan := range r.Plans {
		all = append(all, planStatements(plan)...)
	}
	if c := r.Cluster; c != nil {
		for _, one := range c.Components {
			text := strings.TrimSuffix(fmt.Sprintf("%s: %s at %s", one.Name, one.State, one.Version), " at ")
			all = append(all, statement{"component " + one.Name, text, one.Name + ": gone"})
		}
		for _, t := range c.Troubles {
			subject := t.Subject + ": " + problemWords(t.Problem)
			text := subject
			if t.NeedsPerson {
				text += ", and needs you"
			}
			all = append(all, statement{
				subject, strings.TrimSpace(text + ". " + causeText(t.Cause)), t.Subject + ": no longer " + problemWords(t.Problem),
			})
		}
		for _, pool := range c.Pools {
			subject := "node pool " + pool.Name
			all = append(all, statement{
				subject, fmt.Sprintf("%s: %d of %d nodes updated", subject, pool.Updated, pool.Nodes), subject + ": updated",
			})
		}
		all = append(all, statement{subject: "cluster", text: string(c.State) + ": " + clusterHeadline(c)})
	}
	for _, text := range r.Skipped {
		all = append(all, statement{subject: text, text: "not read: " + text})
	}
	return all
}

func planStatements(plan status.Plan) (all []statement) {
	lead, bare := "plan "+plan.Name, newPage(Terminal{})
	for i, step := range plan.Steps[:min(plan.Current()+1, len(plan.Steps))] {
		if step.State != v1alpha1.NotStarted {
			subject := lead + ", step " + step.ID
			text := subject + ": " + bare.stepState(step, i == plan.Current()) + ". " + stepMessage(step)
			all = append(all, statement{subject: subject, text: strings.TrimSpace(text)})
		}
	}
	for _, v := range plan.Violations {
		text := fmt.Sprintf("%s: %s broke %s. %s", lead, v.Component, v.Rule, v.Message)
		all = append(all, statement{subject: lead + " " + v.ID, text: strings.TrimSpace(text)})
	}
	word, _ := planLook(plan)
	all = append(all, statement{
		lead, fmt.Sprintf("%s: %s, %d of %d steps done", lead, word, plan.StepsDone, len(plan.Steps)),
		lead + ": no longer under way",
	})
	for _, command := range plan.Next {
		all = append(all, statement{subject: command.Run, text: command.Purpose + ": " + command.Run})
	}
	return all
}
