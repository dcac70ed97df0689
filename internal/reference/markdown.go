package main

import "strings"

// A page is Markdown that is being written.
type page struct{ strings.Builder }

// add writes blocks, such as headings and paragraphs, and leaves out the empty ones.
func (p *page) add(blocks ...string) {
	for _, block := range blocks {
		if block == "" {
			continue
		}
		if p.Len() > 0 {
			p.WriteString("\n")
		}
		p.WriteString(strings.TrimRight(block, "\n") + "\n")
	}
}

// table returns "" for no rows.
func table(head []string, rows [][]string) string {
	if len(rows) == 0 {
		return ""
	}
	text := "| " + strings.Join(head, " | ") + " |\n" + strings.Repeat("|---", len(head)) + "|\n"
	for _, row := range rows {
		for _, cell := range row {
			text += "| " + strings.ReplaceAll(strings.Join(strings.Fields(cell), " "), "|", `\|`) + " "
		}
		text += "|\n"
	}
	return text
}

func code(text string) string { return "`" + text + "`" }

// prose keeps words that were written for a terminal from being read as markup.
var prose = strings.NewReplacer("<", `\<`, "*", `\*`, "[", `\[`).Replace
