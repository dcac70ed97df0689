package plan

import (
	"cmp"
	"slices"
	"strings"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

// A chore is work for a person. Findings with one headline share it.
type chore struct {
	id, title string
	// causes come before what the findings say.
	causes        []string
	findings      []component.Finding
	steps         []component.Step
	blocks, after bool
	// backUps come before it.
	backUps []fix
	// accept holds the words of --accept that would take it out of the plan.
	accept []string
}

func (w *work) choreFor(finding component.Finding, blocks, after bool) *chore {
	i := slices.IndexFunc(w.chores, func(c *chore) bool {
		return c.title == finding.Headline && c.blocks == blocks && c.after == after
	})
	if i < 0 {
		i = len(w.chores)
		w.chores = append(w.chores, &chore{id: finding.Hazard, title: finding.Headline, blocks: blocks, after: after})
	}
	c := w.chores[i]
	if c.findings = append(c.findings, finding); !finding.Blocks {
		c.accept = add(c.accept, finding.Hazard)
	}
	return c
}

func (c *chore) addSteps(steps ...component.Step) { c.steps = append(c.steps, steps...) }

func (c *chore) backUp(fixes []fix) { c.backUps = append(c.backUps, fixes...) }

func (c *chore) manual() v1alpha1.Manual {
	var instructions, commands []string
	for _, step := range c.steps {
		instructions, commands = add(instructions, step.Description), add(commands, step.Run)
	}
	return v1alpha1.Manual{
		Cause: strings.Join(slices.Concat(c.causes, causesOf(c.findings)), "\n"), Run: strings.Join(commands, "\n"), Blocks: c.blocks,
		Instructions: cmp.Or(strings.Join(instructions, "\n"), "See that this does no harm in your cluster."),
	}
}

// recordChores returns the record's steps, or its reason to block.
func (l *leg) recordChores() (chores []*chore) {
	r := l.Record
	accept := []string{"record"}
	switch {
	case r.Accepted:
		return nil
	case r.Verdict == component.Blocked:
		c := &chore{id: "record", title: "its record blocks the move", blocks: true, accept: accept}
		c.causes = add(c.causes, r.Explanation, r.Summary)
		if c.addSteps(r.Steps...); len(l.Route) > 1 && len(l.journey.Hops) == 1 {
			c.addSteps(component.Step{Description: "The route is " + strings.Join(l.Route, ", ") +
				", and stile cannot get the charts on the way. Plan for " + l.Route[0] + " first."})
		} else if r.StopAt != "" {
			c.addSteps(component.Step{Description: "Plan for " + r.StopAt + " first."})
		} else if len(c.steps) == 0 {
			c.addSteps(component.Step{Description: "Take another version."})
		}
		return []*chore{c}
	case r.Verdict != component.Manual:
		return nil
	}
	before := &chore{id: "before", title: "take the record's steps", accept: accept, causes: add(nil, r.Summary)}
	after := &chore{id: "after", title: "take the record's last steps", accept: accept, causes: before.causes, after: true}
	if r.Precondition != "" {
		before.addSteps(component.Step{Description: r.Precondition})
	}
	// A record that gives no times lists the upgrade itself among its steps.
	upgraded := false
	for _, step := range r.Steps {
		switch {
		case l.settled(step):
		case step.When == "" && step.ID == "upgrade":
			upgraded = true
		case step.When == component.After || step.When == "" && upgraded:
			after.addSteps(step)
		default:
			before.addSteps(step)
		}
	}
	if len(before.steps) > 0 || len(r.Steps) == 0 {
		chores = append(chores, before)
	}
	if len(after.steps) > 0 {
		chores = append(chores, after)
	}
	return chores
}

func (l *leg) choreStep(c *chore) v1alpha1.Step {
	subject := l.journey.id
	if len(l.journey.legs) > 1 {
		subject += " " + l.To
	}
	step := l.step(cmp.Or(c.id, "blocked"), subject+": "+c.title)
	step.Action.Manual = new(c.manual())
	if !c.after {
		// It may come before what its component depends on is there.
		step.Component = ""
	}
	var words []string
	for _, id := range c.accept {
		words = append(words, l.acceptWord(id))
	}
	if c.blocks {
		step.Constraints = []string{"Confirming cannot mend this: mend it, and plan again."}
	}
	if len(words) > 0 && !l.refused() {
		step.Constraints = append(step.Constraints,
			"If you have judged it yourself, plan again with --accept "+strings.Join(words, ",")+".")
	}
	return step
}

// blocks returns the steps that the plan cannot pass.
func (l *leg) blocks() (steps []v1alpha1.Step) {
	for _, c := range l.chores {
		if c.blocks {
			steps = append(steps, l.choreStep(c))
		}
	}
	return steps
}

// preparations returns what a person does before the hop, after the backup that it calls for.
func (l *leg) preparations() (steps []v1alpha1.Step) {
	if l.impassable() {
		return nil
	}
	var backUps []fix
	for _, c := range l.chores {
		if backUps = append(backUps, c.backUps...); !c.blocks && !c.after {
			steps = append(steps, l.choreStep(c))
		}
	}
	for _, a := range backUpAction(backUps) {
		backUp := l.fixStep(a)
		backUp.ID, backUp.Component = backUp.ID+"-first", ""
		steps = slices.Insert(steps, 0, backUp)
	}
	return steps
}

// followUps returns what a person does after the hop.
func (l *leg) followUps() (steps []v1alpha1.Step) {
	for _, c := range l.chores {
		if c.after {
			steps = append(steps, l.choreStep(c))
		}
	}
	return steps
}
