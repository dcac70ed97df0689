package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/component"
)

// The bytes that the parts of a comment may take. Together they stay below GitHub's 65,536 characters, with room for
// headings and for what CI adds.
const (
	maxComment = 62_000
	maxList    = 5_000
	maxRows    = 40_000
)

// maxOpenRows is the length of a table beyond which the components that pass are folded.
const maxOpenRows = 20

var symbols = map[component.Verdict]string{
	component.Blocked: "⛔", component.Manual: "⚠️", component.Unknown: "❔", component.Unversioned: "❔",
	component.Clear: "✅", component.Safe: "✅",
}

// Markdown writes a check as a comment on a pull request: the verdict, a row for each component, the detail folded,
// and what was not seen. Where all would not fit a comment, the best verdicts are left out first, and counted.
func Markdown(w io.Writer, report assess.Report) error {
	d := newDocument(report, false)
	fresh, skipped := markdownList("> - ", d.Fresh), markdownList("- ", d.AllUnchecked)
	rows := fitting(d.Entries, markdownRow, maxRows)
	details := fitting(d.Entries, markdownDetail, maxComment-len(fresh)-len(skipped)-len(strings.Join(rows, "")))

	var out strings.Builder
	fmt.Fprintf(&out, "### %s %s: %s\n", symbols[d.Verdict], d.Verdict, d.Headline)
	if fresh != "" {
		out.WriteString("\n> **Accepted here**\n>\n" + fresh)
	}
	passing := slices.IndexFunc(d.Entries, func(e entry) bool { return e.Verdict.ExitCode() == 0 })
	if passing < 0 || len(d.Entries) <= maxOpenRows {
		passing = len(d.Entries)
	}
	out.WriteString(markdownComponents(rows[:passing], details[:passing]))
	if rest := markdownComponents(rows[passing:], details[passing:]); rest != "" {
		fmt.Fprintf(&out, "\n<details><summary>✅ %s</summary>\n%s\n</details>\n", tally(d.Entries[passing:]), rest)
	}
	out.WriteString(leftOut(d.Entries, rows, details))
	if skipped != "" {
		out.WriteString("\n**Not checked**\n\n" + skipped)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// fitting writes each item, and leaves "" in the place of one that there is no room for any more.
func fitting[T any](items []T, write func(T) string, room int) []string {
	parts := make([]string, len(items))
	for i, item := range items {
		if part := write(item); len(part) <= room {
			parts[i], room = part, room-len(part)
		}
	}
	return parts
}

func markdownList(bullet string, lines []string) string {
	items := fitting(lines, func(line string) string { return bullet + paragraph(line) + "\n" }, maxList)
	items = slices.DeleteFunc(items, func(item string) bool { return item == "" })
	if rest := len(lines) - len(items); rest > 0 {
		items = append(items, fmt.Sprintf("%sAnd %d more: `-o html` has all.\n", bullet, rest))
	}
	return strings.Join(items, "")
}

func markdownComponents(rows, details []string) string {
	table := strings.Join(rows, "")
	if table != "" {
		table = "\n| Verdict | Component | From | To | Span | Deployer | Rollback |\n|---|---|---|---|---|---|---|\n" + table
	}
	return table + strings.Join(details, "")
}

// leftOut says what there was no room for.
func leftOut(entries []entry, rows, details []string) string {
	var noRow, noDetail []entry
	for i, e := range entries {
		if rows[i] == "" {
			noRow = append(noRow, e)
		}
		if details[i] == "" && e.hasFold() {
			noDetail = append(noDetail, e)
		}
	}
	parts := appendIf(appendIf(nil, "the rows of ", tally(noRow)), "the details of ", tally(noDetail))
	if len(parts) == 0 {
		return ""
	}
	return "\nA comment has no room for " + strings.Join(parts, ", nor for ") + ". `-o html` has all.\n"
}

// tally counts entries by their verdicts: "2 clear and 1 safe".
func tally(entries []entry) string {
	counts := map[component.Verdict]int{}
	for _, e := range entries {
		counts[e.Verdict]++
	}
	var parts []string
	for _, verdict := range component.Verdicts {
		if counts[verdict] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[verdict], verdict))
		}
	}
	return component.Join(parts, "and")
}

func markdownRow(e entry) string {
	line := "| " + symbols[e.Verdict] + " " + string(e.Verdict)
	if e.Accepted {
		line += ", accepted"
	}
	for _, cell := range []string{e.Label, e.FromPin, e.ToPin, e.Extent(), e.By, e.WayBack()} {
		line += " | " + inMarkdown.text(cell)
	}
	return line + " |\n"
}
