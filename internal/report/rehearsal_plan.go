package report

import (
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/rehearse"
)

var planFates = map[rehearse.Outcome]string{
	rehearse.Succeeded: "completed", rehearse.Stopped: "stopped", rehearse.Failed: "failed", rehearse.NotRun: "not run",
}

// rehearsedPlan gives the message only of the step that ended the run, unless all are asked for.
func (p *page) rehearsedPlan(run rehearse.PlanRun) {
	title := "The plan"
	if run.Cluster != "" {
		title += " of " + run.Cluster
	}
	for _, line := range wrapped("", 2, title+", with its fixes: "+planFates[run.Outcome], p.Width) {
		p.line(p.styled(bold, line))
	}
	if run.Outcome == rehearse.NotRun {
		p.wrap("  ", 2, run.Cause)
	}
	const indent = len("  completed  ")
	for _, step := range run.Steps {
		fate := "  " + planFates[step.Outcome]
		p.wrap(fate+strings.Repeat(" ", indent-len(fate)), indent, step.Name)
		if step.Message != "" && (p.Verbose || step.Outcome == rehearse.Stopped || step.Outcome == rehearse.Failed) {
			p.wrap(spaces(indent), indent, shortKinds(step.Message))
		}
	}
	if run.Intact && run.Objects > 0 {
		p.wrap("  ", 2, component.Count(run.Objects, "custom resource is", "custom resources are")+" intact.")
	}
	p.section("Custom resources that are not intact", run.Losses)
	p.section("Not followed", sentences(run.Skipped))
}
