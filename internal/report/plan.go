package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/conduct"
)

// Plan writes a plan for a person: what it comes to, its steps in order, and then what it rests on.
func Plan(w io.Writer, plan *v1alpha1.UpdatePlan, t Terminal) error {
	p, steps := newPage(t), plan.Spec.Steps
	noReturn := slices.IndexFunc(steps, func(s v1alpha1.Step) bool { return !s.Reversible })
	p.wrap(p.styled(bold, Plain(plan.Name))+": ", 0, planHeadline(steps, noReturn))
	p.line("")
	p.planOverview(steps, noReturn)
	for i, step := range steps {
		p.plannedStep(i, step, i == noReturn)
	}
	p.planFooter(plan)
	_, err := io.WriteString(w, p.String())
	return err
}

func planHeadline(steps []v1alpha1.Step, noReturn int) string {
	var total time.Duration
	var blocking, manual []string
	for i, step := range steps {
		total += step.Duration.ETA.Duration
		if m := step.Action.Manual; m != nil && m.Blocks {
			blocking = append(blocking, fmt.Sprint(i+1))
		} else if waitsForPerson(step) {
			manual = append(manual, fmt.Sprint(i+1))
		}
	}
	headline := component.Count(len(steps), "step", "steps")
	if total > 0 {
		headline += ", about " + roughly(conduct.Duration(total))
	}
	headline += "."
	say := func(numbers []string, one, many string) {
		if len(numbers) == 1 {
			headline += " Step " + numbers[0] + " " + one
		} else if len(numbers) > 1 {
			headline += " Steps " + component.Few(numbers, 5) + " " + many
		}
	}
	say(blocking, "blocks it: mend that, and plan again.", "block it: mend those, and plan again.")
	say(manual, "waits for you.", "wait for you.")
	if noReturn >= 0 {
		headline += fmt.Sprintf(" From step %d on there is no way back.", noReturn+1)
	}
	return headline
}

func waitsForPerson(step v1alpha1.Step) bool {
	pin := step.Action.EditPin
	return step.Action.Manual != nil || pin != nil && (pin.File == "" || pin.Via == v1alpha1.ViaPullRequest)
}

func (p *page) planOverview(steps []v1alpha1.Step, noReturn int) {
	const name = 1
	cells := [][]string{{"#", "STEP", "TIME", "USERS", "WORKLOADS"}}
	for i, step := range steps {
		took := roughly(conduct.Duration(step.Duration.ETA.Duration))
		if m := step.Action.Manual; m != nil && m.Blocks {
			took = p.styled(verdicts[component.Blocked], "blocks")
		} else if waitsForPerson(step) {
			took = p.styled(verdicts[component.Manual], "you")
		}
		cells = append(cells, []string{
			fmt.Sprint(i + 1), Plain(titleOf(step)), took, p.level(step.Impact.Users), p.level(step.Impact.Workloads),
		})
	}
	if over := widest(columns(cells)) + 2 - p.Width; over > 0 {
		longest := 0
		for _, row := range cells {
			longest = max(longest, width(row[name]))
		}
		for _, row := range cells {
			row[name] = clippedTo(row[name], longest-over)
		}
	}
	for i, line := range columns(cells) {
		if i == 0 {
			line = p.styled(faint, line)
		} else if i-1 == noReturn {
			p.line("  " + p.styled(verdicts[component.Blocked], "-- point of no return --"))
		}
		p.line("  " + line)
	}
}

func (p *page) level(level v1alpha1.Level) string {
	switch level {
	case v1alpha1.MajorImpact:
		return p.styled(verdicts[component.Manual], string(level))
	case v1alpha1.NoImpact:
		return p.styled(faint, string(level))
	}
	return Plain(string(level))
}

// titleOf leads a step's name with its component, unless the name has that.
func titleOf(step v1alpha1.Step) string {
	words := strings.FieldsFunc(step.Name, func(r rune) bool { return r == ' ' || r == ':' })
	if step.Component == "" || step.Name == "" || slices.Contains(words, step.Component) {
		return step.Name
	}
	return step.Component + ": " + strings.ToLower(step.Name[:1]) + step.Name[1:]
}

func (p *page) plannedStep(i int, step v1alpha1.Step, isNoReturn bool) {
	indent := p.taskTitle(i+1, fullStop(titleOf(step)), Plain(step.ID))
	say := func(lines ...string) {
		for _, line := range lines {
			if line != "" {
				p.wrap(spaces(indent), indent, line)
			}
		}
	}
	if isNoReturn {
		p.line(spaces(indent) + p.styled(verdicts[component.Blocked], "This is the point of no return."))
	}
	if step.Joined {
		say(fmt.Sprintf("Follows step %d at once.", i))
	}
	if step.Suspend {
		say("Its reconciler is suspended meanwhile.")
	}
	say(p.foldedLines(step.Description)...)
	if m := step.Action.Manual; m != nil {
		say(p.foldedLines(strings.Split(m.Cause, "\n"))...)
		for line := range strings.SplitSeq(m.Instructions, "\n") {
			p.wrap(spaces(indent)+"- ", indent+2, line)
		}
		if m.Run != "" {
			p.command(indent+4, m.Run)
		}
	}
	say(step.Impact.Info...)
	say(p.foldedLines(step.Constraints)...)
	for _, check := range step.Checks {
		say("Waits until this holds: " + cmp.Or(check.Description, check.Expression))
	}
	if upgrade := step.Action.Upgrade; upgrade != nil {
		say(afterFailure(*upgrade))
	}
	if p.Verbose && len(step.Duration.Info) > 0 {
		say("Takes " + strings.Join(step.Duration.Info, " + ") + ".")
	}
	if deadline := step.Duration.Deadline; p.Verbose && deadline != nil {
		say("Fails after " + conduct.Duration(deadline.Duration).String() + ".")
	}
}

func (p *page) foldedLines(lines []string) []string {
	const shown = 3
	if p.Verbose || len(lines) <= shown+1 {
		return lines
	}
	return append(lines[:shown:shown], "And more, which --verbose prints.")
}

func afterFailure(upgrade v1alpha1.Upgrade) string {
	switch back := upgrade.WayBack; {
	case back.Outlook == v1alpha1.OneWay:
		return "If it fails, no rollback is tried."
	case len(back.ByHand) > 0:
		return "If it fails, it is left as it is, since the way back needs you: " + back.ByHand[0].Instructions
	case upgrade.From == "":
		return ""
	case len(back.Fixes) > 0:
		return "If it fails, it is rolled back, after " + component.Count(len(back.Fixes), "fix.", "fixes.")
	}
	return "If it fails, it is rolled back."
}

func (p *page) planFooter(plan *v1alpha1.UpdatePlan) {
	var windows []string
	for _, w := range plan.Spec.Windows {
		windows = append(windows, fmt.Sprintf("%s %s-%s %s",
			cmp.Or(strings.Join(w.Days, ","), "daily"), w.Start, w.End, cmp.Or(w.TimeZone, "UTC")))
	}
	accepted := appendIf(nil, "", strings.Join(plan.Spec.Accepted, ", "))
	if len(windows)+len(accepted)+len(plan.Spec.Skipped) > 0 {
		p.line("")
	}
	p.section("Windows", windows)
	p.section("Accepted", accepted)
	p.section("Not checked", plan.Spec.Skipped)
}
