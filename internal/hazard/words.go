package hazard

import (
	"fmt"
	"strings"

	"stile.dev/stile/internal/component"
)

func steps(each ...component.Step) []component.Step { return each }

func note(object component.Ref, field, format string, arguments ...any) component.Finding {
	return component.Finding{
		Severity: component.Note, Object: object, Field: field, Message: fmt.Sprintf(format, arguments...),
	}
}

const shownNames = 3

// some joins the first few items of a list, and counts the rest.
func some(items []string) string { return component.Few(items, shownNames) }

func named(sample component.Sample) string {
	return component.FewOf(sample.Names, sample.Count, shownNames)
}

// agree picks the form of a verb that goes with a count.
func agree(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// sentence ends someone else's words with a full stop.
func sentence(text string) string {
	return strings.TrimRight(strings.Join(strings.Fields(text), " "), ".") + "."
}
