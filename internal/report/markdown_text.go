package report

import (
	"html"
	"regexp"
	"strings"

	"stile.dev/stile/internal/component"
)

// maxText is the most characters of one name or message that Markdown shows.
const maxText = 1000

var (
	webAddress = regexp.MustCompile(`^https://[\w./#%?=&:+~-]+$`)
	// A token is a word, or several that their author has marked as code.
	token      = regexp.MustCompile("\\(?`[^`| ][^`|]*`[.,;:)]*( |$)|[^ ]+")
	markedCode = regexp.MustCompile("^(\\(?)`([^`| ][^`|]*)`([.,;:)]* ?)$")
	// Code can hold neither a backtick, which would end it, nor a bar, which would end a table's cell.
	piece = regexp.MustCompile("[`|]|[^`|]+")
	// meaningful finds markup, and what GitHub and GitLab make a link, mention, emoji or quick action of.
	meaningful = regexp.MustCompile(`[\\*_~\[\]<>&$@#]|[!%][\w"]|:[\w+/-]|^/|(?i:www\.|gh-\d)`)
	blockStart = regexp.MustCompile(`^(\d+)([.)](?: |$))|^()([-+=])`)
)

// A notation says how code, a backtick and a bar are written where a text stands.
type notation struct {
	code          func(string) string
	backtick, bar string
}

var (
	inMarkdown = notation{func(text string) string { return "`" + text + "`" }, "&#96;", `\|`}
	// Markdown is not read on the line of a <summary>.
	inSummary = notation{func(text string) string { return "<code>" + html.EscapeString(text) + "</code>" }, "`", "|"}
)

// text makes someone else's text stay text. Each word that could mean something is set as code: unlike an escape,
// that keeps a forge from linking it, and it reads well as source too.
func (n notation) text(text string) string {
	return token.ReplaceAllStringFunc(strings.TrimSpace(component.Clip(Plain(text), maxText)), func(word string) string {
		if parts := markedCode.FindStringSubmatch(word); parts != nil {
			return parts[1] + n.code(parts[2]) + parts[3]
		}
		return piece.ReplaceAllStringFunc(word, n.piece)
	})
}

func (n notation) piece(text string) string {
	switch {
	case text == "`":
		return n.backtick
	case text == "|":
		return n.bar
	case !meaningful.MatchString(text):
		return text
	}
	// The sentence's own punctuation stays outside.
	opened := strings.TrimLeft(text, "(")
	word := strings.TrimRight(opened, ".,;:)")
	return text[:len(text)-len(opened)] + n.code(word) + opened[len(word):]
}

// paragraph is for text at the start of a line or a list item, where it could begin a list or a rule.
func paragraph(text string) string {
	return blockStart.ReplaceAllString(inMarkdown.text(text), `${1}${3}\${2}${4}`)
}

// codeBlock writes lines of shell inside a list item.
func codeBlock(lines []string) string {
	if strings.Contains(strings.Join(lines, "\n"), "```") {
		// Parsers limit the length of a fence, but no text can end an indented block.
		return "\n      " + strings.Join(lines, "\n      ") + "\n"
	}
	return "\n  ```sh\n  " + strings.Join(lines, "\n  ") + "\n  ```\n"
}
