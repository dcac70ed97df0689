package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"charm.land/lipgloss/v2"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/conduct"
)

var conductLooks = map[conduct.Verdict]lipgloss.Style{
	conduct.Good: fine, conduct.Untold: verdicts[component.Unknown], conduct.Violated: alarm, conduct.Failed: alarm,
}

// Conduct writes the conduct of one upgrade or several.
func Conduct(w io.Writer, r conduct.Report, t Terminal) error {
	p := newPage(t)
	p.wrap(p.styled(conductLooks[r.Verdict], string(r.Verdict)+":")+" ", 2, conductHeadline(r))
	if len(r.Recordings) == 1 {
		p.courses(r.Recordings[0])
	} else {
		p.grid(recordingRows(r))
		rows := complianceRows(r)
		for i, row := range rows {
			// The broken rules follow at length.
			rows[i] = row[:len(row)-1]
		}
		p.grid(rows)
	}
	p.breaches(r)
	notes := conductNotes(r)
	if len(notes) > 0 || len(r.Violations) > 0 {
		p.line("")
	}
	for _, note := range notes {
		p.section(note.Title, note.Lines)
	}
	if len(r.Violations) > 0 {
		p.line("More on any rule: " + p.styled(typed, "stile explain "+string(r.Violations[0].Rule)))
	}
	_, err := io.WriteString(w, p.String())
	return err
}

// courses writes a row for each component, and only counts those to which nothing happened.
func (p *page) courses(u conduct.Upgrade) {
	rows, idle := [][]string{{"CONDUCT", "COMPONENT", "FROM", "TO", "TOOK"}}, 0
	courses := slices.Clone(u.Components)
	slices.SortStableFunc(courses, func(a, b conduct.Course) int {
		return verdictRank(b.Verdict) - verdictRank(a.Verdict)
	})
	for _, c := range courses {
		if isIdle(u, c) && !p.Verbose {
			idle++
			continue
		}
		rows = append(rows, []string{
			conductOf(u, c), clippedInside(c.Name, p.Width/2-6), clippedInside(c.From, 14), clippedInside(lastVersion(c), 14),
			tookText(c),
		})
	}
	if p.grid(rows); idle > 0 && len(rows) > 1 {
		p.line(p.styled(faint, "Nothing was seen to happen to "+component.Count(idle, "other", "others")+"."))
	}
}

func verdictRank(v conduct.Verdict) int {
	return slices.Index([]conduct.Verdict{conduct.Good, conduct.Untold, conduct.Violated}, v)
}

func isIdle(u conduct.Upgrade, c conduct.Course) bool {
	return c.Changed.IsZero() && !c.Gone && len(c.Spans) == 1 && c.Spans[0].Kind == conduct.WellSpan &&
		!slices.ContainsFunc(u.Gaps, func(gap conduct.Unobserved) bool { return gap.Component == c.Name })
}

func recordingRows(r conduct.Report) [][]string {
	rows := [][]string{{"CONDUCT", "RECORDING", "STARTED", "TOOK", "NODES"}}
	for _, u := range r.Recordings {
		rows = append(rows, []string{
			string(u.Verdict), clippedInside(u.Name, 30), u.From.Format("2006-01-02 15:04"), between(u.From, u.To),
			strconv.Itoa(u.Nodes),
		})
	}
	return rows
}

func complianceRows(r conduct.Report) [][]string {
	rows := [][]string{{"COMPONENT", "COMPLIANT", "FASTEST", "MEDIAN", "SLOWEST", "BROKE"}}
	for _, c := range r.Components {
		row := []string{c.Name, fmt.Sprintf("%d of %d", c.Compliant, c.Recordings), "", "", "", ""}
		if len(c.Times) > 0 {
			row[2], row[3], row[4] = slices.Min(c.Times).String(), c.Median().String(), slices.Max(c.Times).String()
		}
		var broken []string
		for _, rule := range conduct.Rules {
			if c.Broken[rule] > 0 {
				broken = append(broken, string(rule))
			}
		}
		row[5] = strings.Join(broken, ", ")
		rows = append(rows, row)
	}
	return rows
}

// breaches writes the violations, those that count first. Unless verbose, one stands for its like.
func (p *page) breaches(r conduct.Report) {
	const most = 20
	type kind struct {
		component string
		rule      conduct.Rule
	}
	var shown []conduct.Violation
	places := map[kind]int{}
	for _, v := range r.Violations {
		if i, known := places[kind{v.Component, v.Rule}]; known && !p.Verbose {
			shown[i].Repeats += 1 + v.Repeats
			continue
		}
		places[kind{v.Component, v.Rule}], shown = len(shown), append(shown, v)
	}
	slices.SortStableFunc(shown, func(a, b conduct.Violation) int { return cmp.Compare(a.Ticket, b.Ticket) })
	for i, v := range shown {
		if p.line(""); i == most && !p.Verbose {
			p.line(fmt.Sprintf("And %d more: --verbose prints them all.", len(shown)-most))
			return
		}
		lead := strconv.Itoa(i+1) + ". "
		p.wrap(lead+p.styled(bold, Plain(v.Component)+": "+string(v.Rule))+" ", len(lead),
			whenAndWhere(r, v.From, v.To, v.Repeats, v.Recording)+".")
		if cause := violationCause(v); cause != "" {
			p.excerpt(len(lead), cause, 4)
		}
		if v.Excepted {
			p.wrap(spaces(len(lead))+p.styled(fine, "Excepted:")+" ", len(lead), v.Ticket)
		}
	}
}
