package record

import (
	"regexp"
	"slices"

	"stile.dev/stile/internal/component"
)

// mustHaveSteps are the deployers that a manual or blocked claim may not leave without.
var mustHaveSteps = []component.Deployer{
	component.ArgoCD, component.ArgoCDHelm, component.Flux, component.Helm, component.Helmfile,
}

// A full stop inside a version or a name has no space after it, and that of "e.g." has one letter before it.
var sentenceBreak = regexp.MustCompile(`[^.\s]{2}[.!?]\s+\S|\d[.!?]\s+\S`)

func (l *linter) lintClaim(at place, c *Claim) {
	l.need(at, "verdict", c.Verdict != "")
	l.lintSummary(at, c.Summary)
	l.lintGroups(c.StepsByDeployer)
	switch c.Verdict {
	case component.Safe:
		if c.VerifiedBy == "" && !at.refused["verifiedBy"] {
			l.fault(at.lineOf("verdict"), ruleSafeEvidence, "safe needs verifiedBy: the run or the note that shows it")
		}
		if len(c.steps("")) > 0 {
			l.fault(at.lineOf("stepsByDeployer"), ruleSafeSteps, "safe has no steps; with steps it is manual")
		}
	case component.Manual, component.Blocked:
		l.lintEveryoneHasSteps(at, c)
	}
}

func (l *linter) lintSummary(at place, summary string) {
	if summary == "" && !at.refused["summary"] {
		l.fault(at.lineOf("summary"), ruleSummary, "summary is missing")
	}
	if sentences := len(sentenceBreak.FindAllString(summary, -1)) + 1; sentences > 2 {
		l.advise(at.lineOf("summary"), adviceLongSummary,
			"the summary has %d sentences; keep it to two and put the rest in steps or references", sentences)
	}
}

func (l *linter) lintEveryoneHasSteps(at place, c *Claim) {
	uncovered := slices.Clone(mustHaveSteps)
	for _, group := range c.StepsByDeployer {
		if len(group.Steps) == 0 && !group.refused["steps"] {
			l.fault(group.lineOf("steps"), ruleStepsMissing, "%s needs at least one step in every group", c.Verdict)
		}
		deployers := c.deployersOf(group)
		uncovered = slices.DeleteFunc(uncovered, func(d component.Deployer) bool { return slices.Contains(deployers, d) })
	}
	if len(uncovered) > 0 && !at.refused["stepsByDeployer"] {
		l.fault(at.lineOf("stepsByDeployer"), ruleStepsMissing,
			"%s has no steps for %s; a group without deployers covers all that are left",
			c.Verdict, component.Join(uncovered, "and"))
	}
}

func (l *linter) lintGroups(groups []StepGroup) {
	claimed := map[component.Deployer]int{}
	remainder := 0
	for _, group := range groups {
		line := group.lineOf("deployers")
		switch {
		case group.refused["deployers"]:
		case group.Deployers == nil && remainder != 0:
			l.fault(line, ruleGroups, "only one group may leave deployers out, and that on line %d does", remainder)
		case group.Deployers == nil:
			remainder = line
		case len(group.Deployers) == 0:
			l.fault(line, ruleGroups, "deployers is empty; leave the key out to mean every other deployer")
		}
		for _, d := range group.Deployers {
			if first, twice := claimed[d]; twice {
				l.fault(line, ruleGroups, "%q is already in the group on line %d", d, first)
			} else if claimed[d] = line; !d.Known() {
				l.fault(line, ruleGroups, "%q is not a deployer; the nearest is %q", d, nearest(d, component.Deployers))
			}
		}
		ids := map[string]bool{}
		for _, step := range group.Steps {
			l.lintID(step.place, step.ID, ids)
			l.need(step.place, "description", step.Description != "")
		}
	}
}

func (l *linter) lintID(at place, id string, taken map[string]bool) {
	switch {
	case id == "":
		l.need(at, "id", false)
	case id != kebab(id):
		l.fault(at.lineOf("id"), ruleStepID, "id %q is not kebab-case, such as drop-old-crd", id)
	case taken[id]:
		l.fault(at.lineOf("id"), ruleStepID, "id %q is used twice in this list", id)
	}
	taken[id] = true
}
