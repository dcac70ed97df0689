package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"charm.land/lipgloss/v2"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/conduct"
	"stile.dev/stile/internal/status"
)

var (
	fine    = bold.Foreground(lipgloss.Green)
	busy    = bold.Foreground(lipgloss.Blue)
	wanting = bold.Foreground(lipgloss.Yellow)
	alarm   = bold.Foreground(lipgloss.Red)
)

var stateLooks = map[v1alpha1.State]struct {
	word  string
	style lipgloss.Style
}{
	v1alpha1.NotStarted: {"not started", faint}, v1alpha1.Scheduled: {"waiting", wanting},
	v1alpha1.InProgress: {"running", busy}, v1alpha1.Stuck: {"stuck", alarm}, v1alpha1.Paused: {"paused", wanting},
	v1alpha1.Completed: {"completed", fine}, v1alpha1.Failed: {"failed", alarm}, v1alpha1.Aborted: {"aborted", wanting},
}

var phaseWords = map[v1alpha1.Phase]string{
	v1alpha1.Verifying: "verifying", v1alpha1.RollingBack: "rolling back", v1alpha1.VerifyingRollback: "rolling back",
	v1alpha1.CleaningUp: "cleaning up",
}

// PlanStatus writes where a plan stands, for the process that runs it. With a Height, it folds steps to fit.
func PlanStatus(w io.Writer, plan *v1alpha1.UpdatePlan, now time.Time, t Terminal) error {
	p := newPage(t)
	p.planStatus(status.OfPlan(plan, now, false), t.Height)
	_, err := io.WriteString(w, p.String())
	return err
}

// planStatus keeps the head and the foot whole, and gives the steps what is left of a height.
func (p *page) planStatus(plan status.Plan, height int) {
	head, foot := newPage(p.Terminal), newPage(p.Terminal)
	head.planHead(plan)
	foot.planFoot(plan)
	p.WriteString(head.String())
	for shown := len(plan.Steps); ; shown = min(shown-1, height) {
		steps := newPage(p.Terminal)
		steps.stepRows(plan, shown)
		if height == 0 || shown <= 1 || head.lines()+steps.lines()+foot.lines() <= height {
			p.WriteString(steps.String() + foot.String())
			return
		}
	}
}

func (p *page) lines() int { return strings.Count(p.String(), "\n") }

func planLook(plan status.Plan) (word string, style lipgloss.Style) {
	if plan.Unattended {
		return "unattended", alarm
	}
	look := stateLooks[plan.State]
	return cmp.Or(look.word, Plain(string(plan.State))), look.style
}

func (p *page) planHead(plan status.Plan) {
	word, style := planLook(plan)
	p.wrap(p.styled(style, word+":")+" ", 2, fmt.Sprintf("plan %s, from %s to %s.", plan.Name, plan.Source, plan.Target))
	text := fmt.Sprintf("%d of %s done", plan.StepsDone, component.Count(len(plan.Steps), "step", "steps"))
	if !plan.StartedAt.IsZero() {
		text += " in " + plan.Elapsed.String()
	}
	if plan.Left > 0 {
		text += "; about " + roughly(plan.Left) + " of work left"
	}
	p.wrap(p.bar(plan.StepsDone, len(plan.Steps))+" ", 2, text+".")
}

func (p *page) bar(done, total int) string {
	const length = 20
	filled := length * done / max(total, 1)
	return "[" + p.styled(fine, strings.Repeat("#", filled)) + p.styled(faint, strings.Repeat(".", length-filled)) + "]"
}

// roughly keeps an estimate from looking exact.
func roughly(d conduct.Duration) string {
	if time.Duration(d) > 2*time.Minute {
		d = conduct.Duration(time.Duration(d).Round(time.Minute))
	}
	return d.String()
}

// stepRows writes as many steps as are to be shown, from just before the current one.
func (p *page) stepRows(plan status.Plan, shown int) {
	current := plan.Current()
	first := max(min(current-(shown-1)/3, len(plan.Steps)-shown), 0)
	steps := plan.Steps[first : first+shown]
	rows := [][]string{{"", p.styled(faint, "STATUS"), p.styled(faint, "ESTIMATE"), p.styled(faint, "TOOK"), ""}}
	for i, step := range steps {
		took := "-"
		if step.Took != nil {
			took = conduct.Duration(time.Duration(*step.Took).Round(time.Second)).String()
		}
		number := fmt.Sprintf("%*d", len(fmt.Sprint(len(plan.Steps)))+2, first+i+1)
		rows = append(rows, []string{number, p.stepState(step, first+i == current), step.ETA.String(), took, ""})
	}
	lines := columns(rows)
	at := widest(lines) + 2
	p.line("")
	p.line(lines[0] + spaces(at-width(lines[0])) + p.styled(faint, "STEP"))
	indent := width(rows[len(rows)-1][0]) + 2
	p.foldedSteps(indent, plan.Steps[:first], "earlier")
	for i, step := range steps {
		if step.NoReturn {
			p.line(spaces(indent) + p.styled(wanting, "-- point of no return --"))
		}
		p.line(lines[i+1] + spaces(at-width(lines[i+1])) + clippedTo(Plain(step.Name), p.Width-at))
		if message := stepMessage(step); message != "" && (first+i == current || p.Verbose) {
			p.excerpt(indent+2, message, p.Height/4)
		}
	}
	p.foldedSteps(indent, plan.Steps[first+shown:], "later")
}

func (p *page) stepState(step status.Step, isCurrent bool) string {
	look := stateLooks[step.State]
	switch {
	case step.State == v1alpha1.InProgress:
		look.word = cmp.Or(phaseWords[step.Phase], look.word)
	case step.State != v1alpha1.Scheduled:
	case !isCurrent:
		look.word, look.style = "queued", faint
	case step.Manual:
		look.word = "needs you"
	case step.Gate != "":
		look.word = "held"
	}
	return p.styled(look.style, cmp.Or(look.word, Plain(string(step.State))))
}

func stepMessage(step status.Step) string {
	if step.Gate != "" {
		return fmt.Sprintf("Held by the %s gate. %s", step.Gate, step.Message)
	}
	return step.Message
}

func (p *page) foldedSteps(indent int, steps []status.Step, which string) {
	if len(steps) == 0 {
		return
	}
	text := component.Count(len(steps), which+" step", which+" steps")
	for _, step := range steps {
		if step.NoReturn {
			text += ", with the point of no return"
		}
	}
	p.line(spaces(indent) + p.styled(faint, "… "+text))
}

func (p *page) planFoot(plan status.Plan) {
	if len(plan.Violations) > 0 || plan.Suspended != "" {
		p.line("")
	}
	if plan.Suspended != "" {
		p.wrap(p.styled(bold, "Suspended:")+" ", 2, "the reconciler of "+plan.Suspended+", until the run resumes it.")
	}
	p.planViolations(plan.Violations)
	p.next(plan.Next)
}

func (p *page) next(commands []status.Command) {
	for i, command := range commands {
		if i == 0 {
			p.line("")
		}
		p.wrap("", 0, command.Purpose+":")
		p.command(2, command.Run)
	}
}

// planViolations writes those that hold the plan first.
func (p *page) planViolations(violations []status.Violation) {
	var holding, others []string
	for _, v := range violations {
		to := cmp.Or(v.To, &v.From)
		text := fmt.Sprintf("%s broke %s %s", v.Component, v.Rule, period(v.From.Time, to.Time))
		if v.Accepted {
			text += " (accepted)"
		}
		if text += ". " + p.brief(causeText(conduct.Cause{Reason: v.Reason, Message: v.Message})); v.Holds {
			holding = append(holding, text)
		} else {
			others = append(others, text)
		}
	}
	all := slices.Concat(holding, others)
	if most := max(p.Height/12, 1); p.Height > 0 && len(all) > most+1 {
		all = append(all[:most], fmt.Sprintf("And %d more.", len(all)-most))
	}
	p.section("Conduct", all)
}

// brief cuts a condition's message to about two lines, unless verbose.
func (p *page) brief(text string) string {
	if p.Verbose {
		return text
	}
	return component.Clip(text, 2*p.Width)
}

func causeText(c conduct.Cause) string {
	if c.Reason == "" || c.Message == "" {
		return c.Reason + c.Message
	}
	return c.Reason + ": " + c.Message
}
