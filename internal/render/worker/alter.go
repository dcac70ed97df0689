package worker

import (
	"regexp"
	"slices"
	"strconv"

	"stile.dev/stile/internal/valuepath"
)

const mostComparedTexts = 6

// alterations returns other values for a key, the likeliest to show first. One is seldom enough to prove that a key
// does nothing: a template may only ask whether it is empty, over a bound or one certain word.
func (s *session) alterations(key valuepath.Path) []any {
	current, _ := key.Get(s.values)
	switch value := current.(type) {
	case bool:
		return []any{!value, nil}
	case string:
		others := []any{altered(value), nil}
		for _, word := range s.executor.mentions().compared[key.Name()] {
			if word != value && len(others) < mostComparedTexts+2 && !slices.Contains(others, any(word)) {
				others = append(others, word)
			}
		}
		return others
	case float64:
		return []any{value + 1, nil, value*10 + 100}
	case int64:
		return []any{value + 1, nil, value*10 + 100}
	case []any:
		if len(value) == 0 {
			return []any{[]any{filler}, []any{map[string]any{"name": filler}}}
		}
		return []any{append(altered(value).([]any), altered(value[0])), []any{}}
	}
	return []any{valuepath.Unset{}} // the user's null gives way to the default again
}

const filler = "stile"

var firstNumber = regexp.MustCompile(`^v?(\d{1,9})`)

// altered returns another value of the same form, so that a size or a version stays one.
func altered(value any) any {
	switch value := value.(type) {
	case bool:
		return !value
	case float64:
		return value + 1
	case int64:
		return value + 1
	case string:
		if at := firstNumber.FindStringSubmatchIndex(value); at != nil {
			number, _ := strconv.Atoi(value[at[2]:at[3]])
			return value[:at[2]] + strconv.Itoa(number+1) + value[at[3]:]
		}
		if value == "" || isWordByte(value[0]) {
			return filler + value // in front, since names are cut to length
		}
		return value + filler
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = altered(item)
		}
		return items
	}
	return value
}

// isSwitch reports whether a value says no more than yes or no.
func isSwitch(value any) bool {
	items, isList := value.([]any)
	return value == nil || value == true || value == false || value == "" || isList && len(items) == 0
}
