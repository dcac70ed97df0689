package report

import (
	"fmt"
	"io"

	"stile.dev/stile/internal/status"
	"stile.dev/stile/internal/steer"
)

// Change writes what a change of a fleet will do, below the plan that it approves.
func Change(w io.Writer, c steer.Change, t Terminal) error {
	p := newPage(t)
	if cluster := c.Cluster; cluster != nil {
		p.wrap("", 2, whyText(*cluster))
		if cluster.Freshness != "" {
			p.wrap("", 0, cluster.Freshness)
		}
		p.clusterPlan(*cluster)
		p.line("")
	}
	p.wrap("", 2, c.Summary)
	for _, effect := range c.Effects {
		p.wrap("- ", 2, effect)
	}
	for _, warning := range c.Warnings {
		p.wrap(p.styled(wanting, "Warning:")+" ", 2, warning)
	}
	_, err := io.WriteString(w, p.String())
	return err
}

// FleetChanges returns a line for each thing that stands otherwise than before, for a log. Time alone makes none.
func FleetChanges(before, after status.Fleet) []string {
	return changes(fleetStatements(before), fleetStatements(after))
}

func fleetStatements(f status.Fleet) (all []statement) {
	if f.Time.IsZero() {
		return nil
	}
	for _, m := range f.Clusters {
		text := fmt.Sprintf("%s: %s. %s", m.Label, memberWords(m), m.Message)
		all = append(all, statement{"cluster " + m.Label, text, m.Label + ": gone"})
	}
	for _, rollout := range f.Rollouts {
		subject := "release " + rollout.Version
		if rollout.Halt != nil {
			all = append(all, statement{subject, subject + ": halted. " + rollout.Halt.Message, subject + ": no longer halted"})
		}
		for _, wave := range rollout.Waves {
			subject := subject + ", wave " + wave.Name
			text := fmt.Sprintf("%s: %s. %s", subject, phaseLooks[wave.Phase].word, wave.Message)
			all = append(all, statement{subject: subject, text: text})
		}
	}
	if f.Controller.Message != "" {
		all = append(all, statement{"controller", f.Controller.Message, "The hub's controller is running."})
	}
	word, _ := fleetLook(f)
	all = append(all, statement{subject: "fleet", text: word + ": " + fleetHeadline(f)})
	for _, command := range f.Next {
		all = append(all, statement{subject: command.Run, text: command.Purpose + ": " + command.Run})
	}
	return all
}
