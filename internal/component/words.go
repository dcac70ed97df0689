package component

import (
	"fmt"
	"strings"
)

// Count writes a number with the form of a word that goes with it: "1 pod", "3 pods".
func Count[N int | int64 | uint64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// Join writes all of a list for a sentence: "a, b or c".
func Join[S ~string](items []S, conjunction string) string {
	var joined strings.Builder
	for i, item := range items {
		if i == len(items)-1 && i > 0 {
			joined.WriteString(" " + conjunction + " ")
		} else if i > 0 {
			joined.WriteString(", ")
		}
		joined.WriteString(string(item))
	}
	return joined.String()
}

// Few writes a list of names, and counts those after the first few: "a, b and c", "a, b and 5 more". A single one
// that is over is named, as that is no longer than counting it.
func Few(names []string, shown int) string { return FewOf(names, len(names), shown) }

// FewOf is Few for the first names of a total.
func FewOf(names []string, total, shown int) string {
	if total <= len(names) && total <= shown+1 {
		return Join(names, "and")
	}
	names = names[:min(shown, len(names))]
	return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), total-len(names))
}

// AtMost writes the first of some clauses, and counts the rest in one more: "a; b; and 5 more".
func AtMost(clauses []string, most int, separator string) string {
	if len(clauses) <= most {
		return strings.Join(clauses, separator)
	}
	return fmt.Sprintf("%s%sand %d more", strings.Join(clauses[:most], separator), separator, len(clauses)-most)
}

// Clip cuts text to so many characters, of which the last is then an ellipsis.
func Clip(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}
