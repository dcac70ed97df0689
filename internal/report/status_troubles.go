package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/status"
)

// troubles writes those that need a person, each cause once, and returns the others in a few words.
func (p *page) troubles(troubles []status.Trouble, room detail) (young []string) {
	var groups [][]status.Trouble
	for _, t := range troubles {
		i := slices.IndexFunc(groups, func(group []status.Trouble) bool {
			return group[0].Problem == t.Problem && group[0].Cause == t.Cause && group[0].Since.IsZero() == t.Since.IsZero()
		})
		switch {
		case !t.NeedsPerson:
			young = append(young, strings.TrimSuffix(
				fmt.Sprintf("%s %s for %s (%s)", t.Subject, problemWords(t.Problem), t.For, p.reason(t.Reason)), " ()"))
		case i >= 0:
			groups[i] = append(groups[i], t)
		default:
			groups = append(groups, []status.Trouble{t})
		}
	}
	for i, group := range groups {
		if i == 0 || room.lines != 1 {
			p.line("")
		}
		if i == room.items {
			p.line(fmt.Sprintf("And %d more: --verbose prints them all.", len(groups)-i))
			break
		}
		p.trouble(strconv.Itoa(i+1)+". ", group, room)
	}
	return young
}

// trouble writes troubles with one cause, of which the first is the oldest.
func (p *page) trouble(lead string, group []status.Trouble, room detail) {
	var subjects []string
	for _, t := range group {
		subjects = append(subjects, t.Subject)
	}
	first := group[0]
	text := component.Few(subjects, room.items) + ": " + problemWords(first.Problem)
	switch {
	case first.Since.IsZero():
	case first.For == group[len(group)-1].For:
		text += " for " + first.For.String()
	default:
		text += " for up to " + first.For.String()
	}
	for _, line := range wrapped(lead, len(lead), text+".", p.Width) {
		p.line(p.styled(bold, line))
	}
	first.Reason = p.reason(first.Reason)
	if cause := causeText(first.Cause); cause != "" {
		p.excerpt(len(lead), cause, room.lines)
	}
}

// reason keeps a reason that joins several from crowding out its message.
func (p *page) reason(reason string) string {
	if p.Verbose {
		return reason
	}
	return component.Clip(reason, p.Width/2)
}

func problemWords(problem status.Problem) string {
	switch problem {
	case status.Slow:
		return "still updating"
	case status.Refused:
		return "refusing the update"
	}
	return strings.ReplaceAll(string(problem), "-", " ")
}
