package report

import (
	"cmp"
	"fmt"
	"io"
	"reflect"
	"slices"

	"stile.dev/stile/internal/assess"
)

// Table writes a check for a person: the verdict, then what to do, in order, then what was not seen.
func Table(w io.Writer, report assess.Report, t Terminal) error {
	p, rows := newPage(t), rowsOf(report)
	p.wrap(p.styled(verdicts[report.Verdict], string(report.Verdict))+": ", 0, headline(report))
	if len(rows) > 0 {
		p.line("")
		p.overview(rows)
	}
	var shown []task
	for _, r := range rows {
		first := len(shown)
		for _, next := range tasksOf(r, t.Verbose) {
			p.task(len(shown)+1, r, next, shown[first:])
			shown = append(shown, next)
		}
	}
	p.footer(report, rows, shown)
	_, err := io.WriteString(w, p.String())
	return err
}

// overview drops the least needed of its columns until the table fits.
func (p *page) overview(rows []row) {
	const label, deployer = 1, 5
	cells := [][]string{{"VERDICT", "COMPONENT", "FROM", "TO", "SPAN", "DEPLOYER", "ROLLBACK"}}
	for _, r := range rows {
		cells = append(cells, []string{
			p.styled(verdicts[r.Verdict], string(r.Verdict)), Plain(r.Label), Plain(shortPin(r.From)), Plain(shortPin(r.To)),
			r.Extent(), cmp.Or(string(r.Deployer), "-"), Plain(r.WayBack()),
		})
	}
	excess := func() int { return widest(columns(cells)) + 2 - p.Width }
	if excess() > 0 {
		for i, r := range rows {
			cells[i+1][deployer+1] = string(r.Rollback.Outlook)
		}
	}
	if excess() > 0 {
		for i := range cells {
			cells[i] = slices.Delete(cells[i], deployer, deployer+1)
		}
	}
	if over := excess(); over > 0 {
		longest := 0
		for _, row := range cells {
			longest = max(longest, width(row[label]))
		}
		for _, row := range cells {
			row[label] = clippedInside(row[label], max(longest-over, 2*len("COMPONENT")))
		}
	}
	for i, line := range columns(cells) {
		if i == 0 {
			line = p.styled(faint, line)
		}
		p.line("  " + line)
	}
}

// task writes one numbered task. Earlier are those of the same row, whose steps are not repeated.
func (p *page) task(number int, r row, t task, earlier []task) {
	indent := p.taskTitle(number, r.Label+": "+t.Title+".", t.Tag())
	for _, detail := range t.Details {
		p.wrap(spaces(indent), indent, detail)
	}
	same := slices.IndexFunc(earlier, func(o task) bool { return reflect.DeepEqual(o.Steps, t.Steps) })
	switch {
	case t.Accepted && !p.Verbose:
	case same >= 0 && len(t.Steps) > 0:
		p.line(fmt.Sprintf("%s- As in %d.", spaces(indent), number-len(earlier)+same))
	default:
		p.steps(indent, t.Steps)
	}
	for _, link := range t.Links {
		p.wrap(spaces(indent), indent, link)
	}
}

// taskTitle writes a numbered title with a tag at the right, and returns the indent of what follows it.
func (p *page) taskTitle(number int, text, tag string) (indent int) {
	lead := fmt.Sprintf("%d. ", number)
	indent = len(lead)
	p.line("")
	title := wrapped(lead, indent, text, p.Width)
	if width(title[len(title)-1])+2+len(tag) > p.Width {
		title = append(title, "")
	}
	for i, line := range title {
		tail := ""
		if i == len(title)-1 {
			tail = spaces(p.Width-width(line)-len(tag)) + p.styled(faint, tag)
		}
		p.line(p.styled(bold, line) + tail)
	}
	return indent
}

func (p *page) steps(indent int, steps []taskStep) {
	if !p.Verbose {
		steps = folded(steps)
	}
	for _, step := range steps {
		p.wrap(spaces(indent)+"- ", indent+2, step.Description)
		for _, run := range step.Commands {
			p.command(indent+4, run)
		}
		if step.More > 0 {
			p.line(fmt.Sprintf("%s# and %d more like these: --verbose prints them all", spaces(indent+4), step.More))
		}
	}
}

func (p *page) footer(report assess.Report, rows []row, tasks []task) {
	several := len(rows) > 1
	var back, notes []string
	for _, r := range rows {
		prefix := ""
		if several {
			prefix = r.Label + ": "
		}
		back = appendIf(back, prefix, wayBack(r, p.Verbose))
		for _, line := range notesOf(r, p.Verbose) {
			notes = append(notes, prefix+line)
		}
	}
	if several && !p.Verbose {
		notes = appendIf(nil, "", noteSummary(rows))
	}
	var more []string
	if len(tasks) > 0 {
		more = []string{"stile explain " + tasks[0].ID}
	}
	mark := p.Len()
	for _, section := range []struct {
		title string
		lines []string
	}{
		{"Accepted", freshAcceptances(rows)}, {"Rollback", back},
		{"Not checked", notChecked(rows, report.Skipped, several)}, {"Notes", notes}, {"More on any finding", more},
	} {
		if len(section.lines) > 0 && p.Len() == mark {
			p.line("")
		}
		p.section(section.title, section.lines)
	}
}

// section writes a title with its only line beside it, or with a list below it.
func (p *page) section(title string, lines []string) {
	const most = 12
	lead := p.styled(bold, title+":")
	if len(lines) == 1 {
		p.wrap(lead+" ", 2, lines[0])
		return
	}
	for i, line := range lines {
		if i == 0 {
			p.line(lead)
		}
		if i == most && len(lines) > most+1 && !p.Verbose {
			p.line(fmt.Sprintf("- And %d more: --verbose prints them all.", len(lines)-most))
			return
		}
		p.wrap("- ", 2, line)
	}
}
