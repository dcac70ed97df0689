package report

import "fmt"

// maxDetail keeps one component from taking the room of all the others.
const maxDetail = 10_000

// hasFold is HasDetail for a comment, which lists what was not checked in one place.
func (e entry) hasFold() bool { return len(e.Tasks)+len(e.Asides) > 0 || e.Back != "" }

// markdownDetail writes what there is to say of a component, folded under its first task.
func markdownDetail(e entry) string {
	if !e.hasFold() {
		return ""
	}
	var blocks []string
	for i, t := range e.Tasks {
		blocks = append(blocks, markdownTask(i+1, t)...)
	}
	if e.Back != "" {
		blocks = append(blocks, "\n**Rollback**\n\n"+paragraph(e.Back)+"\n")
	}
	if notes := "\n" + markdownList("- ", e.Asides); len(blocks) == 0 {
		blocks = []string{notes}
	} else if len(e.Asides) > 0 {
		blocks = append(blocks, "\n**Notes**\n"+notes)
	}
	body := ""
	for _, block := range blocks {
		// Steps are taken in order, so none is shown after one that is left out.
		if len(body)+len(block) > maxDetail {
			body += "\nThe rest is too long for a comment. `-o html` has all.\n"
			break
		}
		body += block
	}
	// <dd> indents the body, so that open folds do not run into each other.
	return fmt.Sprintf("\n<details><summary>%s <b>%s</b>: %s</summary><dl><dd>\n%s\n</dd></dl></details>\n",
		symbols[e.Verdict], inSummary.text(e.Label), inSummary.text(e.gist()), body)
}

func (e entry) gist() string {
	if len(e.Tasks) == 0 && e.Back != "" {
		return "the rollback"
	} else if len(e.Tasks) == 0 {
		return "notes"
	}
	gist := e.Tasks[0].Title
	if len(e.Tasks) > 1 {
		gist += fmt.Sprintf(", and %d more", len(e.Tasks)-1)
	}
	if e.Accepted {
		gist += " (accepted)"
	}
	return gist
}

func markdownTask(number int, t task) []string {
	blocks := []string{fmt.Sprintf("\n**%d. %s** (%s)\n", number, inMarkdown.text(fullStop(Capitalised(t.Title))), t.Tag())}
	for _, detail := range t.Details {
		blocks = append(blocks, "\n"+paragraph(detail)+"\n")
	}
	if !t.Accepted {
		for _, step := range folded(t.Steps) {
			blocks = append(blocks, markdownStep(step))
		}
	}
	for _, link := range t.Links {
		if webAddress.MatchString(link) {
			blocks = append(blocks, "\n<"+link+">\n")
		}
	}
	return blocks
}

func markdownStep(step taskStep) string {
	var lines []string
	for _, run := range step.Commands {
		lines = append(lines, commandLines(run, commandWidth)...)
	}
	if step.More > 0 {
		lines = append(lines, fmt.Sprintf("# and %d more like these: -o html has all", step.More))
	}
	item := "\n- " + paragraph(step.Description) + "\n"
	if len(lines) > 0 {
		item += codeBlock(lines)
	}
	return item
}
