package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/conduct"
)

func conductHeadline(r conduct.Report) string {
	culprits, excepted := map[string]bool{}, 0
	for _, v := range r.Violations {
		if v.Excepted {
			excepted++
		} else {
			culprits[v.Component] = true
		}
	}
	all := component.Count(len(r.Components), "component", "components")
	over := "over " + component.Count(len(r.Recordings), "recording", "recordings")
	if len(r.Recordings) == 1 {
		over = "in " + between(r.Recordings[0].From, r.Recordings[0].To)
	}
	var text string
	switch {
	case len(r.Components) == 0:
		text = "no component was observed."
	case len(culprits) > 0:
		text = fmt.Sprintf("%d of %s broke a rule of conduct %s.", len(culprits), all, over)
	case len(r.Gaps) > 0:
		text = fmt.Sprintf("%s kept the rules as far as was seen %s, but not all was seen.", all, over)
	case excepted > 0:
		text = fmt.Sprintf("%s kept the rules %s, but for %s.", all, over,
			component.Count(excepted, "excepted violation", "excepted violations"))
	default:
		text = fmt.Sprintf("%s kept the rules of conduct %s.", all, over)
	}
	if r.Verdict == conduct.Failed {
		return "the upgrade's command failed; " + text
	}
	return text
}

// A conductNote is a list under a title, after the violations.
type conductNote struct {
	Title string
	Lines []string
}

func conductNotes(r conduct.Report) []conductNote {
	var failures, gaps, skipped, notes, expired, unused []string
	for _, u := range r.Recordings {
		if failure := u.Failure; failure != (conduct.Cause{}) {
			failures = append(failures, inRecording(r, u.Name)+fullStop(cmp.Or(failure.Message, failure.Reason)))
		}
		for _, text := range u.Skipped {
			skipped = append(skipped, inRecording(r, u.Name)+fullStop(text))
		}
		if !u.TimesJudged {
			notes = append(notes, fmt.Sprintf("%sOn %d nodes, times are reported and not judged.",
				inRecording(r, u.Name), u.Nodes))
		}
		if u.Unfinished {
			notes = append(notes, inRecording(r, u.Name)+
				`The recording has no "finished" line, so its last is taken as the end of the upgrade.`)
		}
	}
	for _, gap := range r.Gaps {
		gaps = append(gaps, gapText(r, gap))
	}
	for _, e := range r.Expired {
		expired = append(expired, fmt.Sprintf("%s held until %s.", exceptionText(e), e.Expiry))
	}
	for _, e := range r.Unused {
		unused = append(unused, exceptionText(e)+" matches no violation.")
	}
	return slices.DeleteFunc([]conductNote{
		{"Command", failures}, {"Not observed", gaps}, {"Not read", skipped}, {"Expired exceptions", expired},
		{"Unused exceptions", unused}, {"Notes", notes},
	}, func(note conductNote) bool { return len(note.Lines) == 0 })
}

func gapText(r conduct.Report, gap conduct.Unobserved) string {
	return strings.TrimSpace(fmt.Sprintf("%s %s. %s", cmp.Or(gap.Component, "All components"),
		whenAndWhere(r, gap.From, gap.To, gap.Repeats, gap.Recording), cmp.Or(gap.Message, gap.Reason)))
}

func exceptionText(e conduct.Exception) string {
	return fmt.Sprintf("%s of %s (%s, line %d)", e.Rule, e.Component, e.Ticket, e.Line)
}

func inRecording(r conduct.Report, name string) string {
	if len(r.Recordings) > 1 {
		return name + ": "
	}
	return ""
}

func whenAndWhere(r conduct.Report, from, to time.Time, repeats int, recording string) string {
	text := period(from, to)
	if len(r.Recordings) > 1 {
		text += " in " + recording
	}
	if repeats > 0 {
		text += ", and " + component.Count(repeats, "more time", "more times")
	}
	return text
}

func period(from, to time.Time) string {
	text := "at " + from.UTC().Format("15:04:05 MST")
	if to.After(from) {
		text += " for " + between(from, to)
	}
	return text
}

func between(from, to time.Time) string { return conduct.Duration(to.Sub(from)).String() }

func violationCause(v conduct.Violation) string {
	return causeText(conduct.Cause{Reason: v.Reason, Message: v.Message})
}

// conductOf is a component's verdict, or "excepted" where that is all that makes it good.
func conductOf(u conduct.Upgrade, c conduct.Course) string {
	if c.Verdict == conduct.Good &&
		slices.ContainsFunc(u.Violations, func(v conduct.Violation) bool { return v.Component == c.Name }) {
		return "excepted"
	}
	return string(c.Verdict)
}

func lastVersion(c conduct.Course) string {
	if c.Gone {
		return "removed"
	}
	return c.To
}

func tookText(c conduct.Course) string {
	if c.Took == 0 {
		return ""
	}
	return conduct.Duration(c.Took).String()
}
