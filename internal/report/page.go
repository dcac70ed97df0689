package report

import (
	"strconv"
	"strings"
	"unicode"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"stile.dev/stile/internal/component"
)

// A Terminal says how text is laid out.
type Terminal struct {
	// Width is 80 where it is 0.
	Width int
	// Height is the most lines that a live screen can show, and 0 for no limit.
	Height int
	// Colour only repeats what the words say.
	Colour bool
	// Verbose folds nothing.
	Verbose bool
}

// A page is text being laid out for a terminal.
type page struct {
	Terminal
	strings.Builder
}

func newPage(t Terminal) *page {
	const usual, narrowest, widest = 80, 60, 120
	if t.Width == 0 {
		t.Width = usual
	}
	t.Width = min(max(t.Width, narrowest), widest)
	return &page{Terminal: t}
}

// Plain keeps someone else's text from moving the cursor, changing colours or reordering a line.
func Plain(text string) string {
	var plain strings.Builder
	for _, r := range text {
		switch {
		case r == '\n' || r == '\t':
			plain.WriteByte(' ')
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\u2028' || r == '\u2029':
			plain.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			plain.WriteRune(r)
		}
	}
	return plain.String()
}

func width(text string) int { return lipgloss.Width(text) }

var (
	bold     = lipgloss.NewStyle().Bold(true)
	faint    = lipgloss.NewStyle().Faint(true)
	typed    = lipgloss.NewStyle().Foreground(lipgloss.Cyan)
	verdicts = map[component.Verdict]lipgloss.Style{
		component.Blocked:     bold.Foreground(lipgloss.Red),
		component.Manual:      bold.Foreground(lipgloss.Yellow),
		component.Unknown:     bold.Foreground(lipgloss.Magenta),
		component.Unversioned: bold.Foreground(lipgloss.Magenta),
		component.Clear:       bold.Foreground(lipgloss.Green),
		component.Safe:        bold.Foreground(lipgloss.Green),
	}
)

func (p *page) styled(style lipgloss.Style, text string) string {
	if !p.Colour {
		return text
	}
	return style.Render(text)
}

func (p *page) line(text string) { p.WriteString(strings.TrimRight(text, " ") + "\n") }

// wrap writes a paragraph after a lead, which is printed as it is. Its later lines are indented.
func (p *page) wrap(lead string, indent int, text string) {
	for _, line := range wrapped(lead, indent, text, p.Width) {
		p.line(line)
	}
}

func wrapped(lead string, indent int, text string, limit int) (lines []string) {
	line, used, empty := lead, width(lead), true
	for _, word := range strings.Fields(Plain(text)) {
		if !empty && used+1+width(word) > limit {
			lines, line, used, empty = append(lines, line), spaces(indent), indent, true
		}
		if !empty {
			word = " " + word
		}
		line, used, empty = line+word, used+width(word), false
	}
	return append(lines, line)
}

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// command writes a shell command so that it can be pasted.
func (p *page) command(indent int, run string) {
	for _, line := range commandLines(run, p.Width-indent) {
		p.line(spaces(indent) + p.styled(typed, line))
	}
}

// columns lays out rows of cells, each column as wide as its widest cell. Cells may be styled already.
func columns(rows [][]string) (lines []string) {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], width(cell))
		}
	}
	for _, row := range rows {
		line := ""
		for i, cell := range row {
			line += cell + spaces(widths[i]-width(cell)+2)
		}
		lines = append(lines, strings.TrimRight(line, " "))
	}
	return lines
}

func widest(lines []string) (most int) {
	for _, line := range lines {
		most = max(most, width(line))
	}
	return most
}

// clippedInside keeps both ends of a label, since its cluster is at the end.
func clippedInside(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:(most-1)/2]) + "…" + string(runes[len(runes)-most/2:])
	}
	return text
}

func fullStop(text string) string { return strings.TrimRight(text, ". ") + "." }

// excerpt writes an indented paragraph. Unless verbose, it is cut after so many lines; 0 is no limit.
func (p *page) excerpt(indent int, text string, most int) {
	p.paragraph(spaces(indent), indent, text, most)
}

// paragraph is an excerpt after a lead.
func (p *page) paragraph(lead string, indent int, text string, most int) {
	lines := wrapped(lead, indent, text, p.Width)
	if most > 0 && len(lines) > most && !p.Verbose {
		lines = append(lines[:most-1], clippedTo(lines[most-1]+" "+strings.TrimSpace(lines[most]), p.Width))
	}
	for _, line := range lines {
		p.line(line)
	}
}

// clippedTo cuts text to a number of columns.
func clippedTo(text string, most int) string { return ansi.Truncate(text, max(most, 8), "…") }
