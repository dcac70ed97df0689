package conduct

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"sigs.k8s.io/json"

	"stile.dev/stile/internal/document"
)

var keys = strings.Fields(`time component node event since version available progressing degraded reason message causes
	config derived templates updatesNodes outage`)

// parse reads a line. An unknown key is refused, since a slip in "degraded" would hide a violation.
func parse(text []byte) (Observation, error) {
	if !utf8.Valid(text) {
		return Observation{}, errors.New("this is not UTF-8 or UTF-16 text; save the file as UTF-8")
	}
	if text[0] != '{' {
		return Observation{}, errors.New("this is no JSON object; a recording has one on each line")
	}
	var l line
	strict, err := json.UnmarshalStrict(text, &l)
	if err != nil {
		return Observation{}, inPlainWords(err)
	}
	if len(strict) > 0 {
		return Observation{}, keyFault(strict[0])
	}
	o := Observation{Component: l.Component, Node: l.Node, Event: l.Event}
	if o.Time, err = l.Time.parse("time"); err == nil && l.Since != "" {
		o.Since, err = l.Since.parse("since")
	}
	if l.Event == "" {
		o.State = l.state()
	} else {
		o.Cause = Cause{l.Reason, l.Message}
	}
	if err == nil {
		err = l.check()
	}
	return o, err
}

func (s stamp) parse(key string) (time.Time, error) {
	if s == "" {
		return time.Time{}, fmt.Errorf("the key %q is missing", key)
	}
	// RFC 3339 allows both a space and lower case.
	text := strings.ToUpper(strings.Replace(string(s), " ", "T", 1))
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		// This is what date +%z writes.
		t, err = time.Parse("2006-01-02T15:04:05Z0700", text)
	}
	// Durations overflow at 292 years.
	if err != nil || t.Year() < 1970 || t.Year() > 2200 {
		return t, fmt.Errorf("%s %.40q is not a time such as 2026-03-01T10:00:00Z", key, string(s))
	}
	return t.UTC(), nil
}

// check refuses a line that is about two things, or about none.
func (l *line) check() error {
	subject, events := "the upgrade", []Event{Started, Finished, Gap, Resumed, Skipped}
	switch {
	case l.Component != "" && l.Node != "":
		return errors.New("a line is about a component or a node, not both")
	case l.Component != "" && l.Event == "":
		return nil
	case l.Component != "":
		subject, events = "a component", []Event{Gone, Gap, Resumed}
	case l.Node != "":
		subject, events = "a node", []Event{Present, Joined, Left, Rebooting, Ready}
	case l.Event == "":
		return errors.New("the line names no component, node or event")
	}
	if !slices.Contains(events, l.Event) {
		return fmt.Errorf("the event of %s is one of %s, not %.40q", subject, joined(events), string(l.Event))
	}
	if l.Available != nil || l.Progressing != nil || l.Degraded != nil {
		return errors.New("a line has conditions or an event, not both")
	}
	return nil
}

func joined[T ~string](words []T) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = string(word)
	}
	return strings.Join(texts, ", ")
}

var typeFault = regexp.MustCompile(`into Go struct field \w*\.(\S+) of type (\S+)`)

func inPlainWords(err error) error {
	match := typeFault.FindStringSubmatch(err.Error())
	switch {
	case match == nil:
		return fmt.Errorf("this is not JSON: %w", err)
	case match[2] == "bool":
		return fmt.Errorf("%s must be true or false, without quotes", match[1])
	case strings.HasPrefix(strings.ToLower(match[2]), "conduct.cause"):
		return fmt.Errorf("%s must be an object", match[1])
	}
	return fmt.Errorf("%s must be text, in quotes", match[1])
}

func keyFault(err error) error {
	field, isField := errors.AsType[json.FieldError](err)
	if !isField {
		return err
	}
	key := field.FieldPath()
	if strings.HasPrefix(err.Error(), "duplicate") {
		return fmt.Errorf("the key %.60q is given twice", key)
	}
	if near := document.Nearest(key, keys); near != "" {
		return fmt.Errorf("unknown key %.60q; is it %q?", key, near)
	}
	return fmt.Errorf("unknown key %.60q; the keys are %s", key, joined(keys))
}
