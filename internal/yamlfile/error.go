package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
)

// An Error is a fault in a user's file. Line is 0 where the fault has no place.
type Error struct {
	File  string
	Line  int
	Cause string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Cause
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
}

var (
	linePrefix = regexp.MustCompile(`(?s)^.*?line (\d+): `)
	anchorName = regexp.MustCompile(`anchor '(.*)'`)
	// The parsers quote the value that they could not use, and it may be a secret.
	quotedValue = regexp.MustCompile("(?s) `.*`|: (map\\[|\\[\\]interface).*")
)

// parseError turns a YAML parser's error into ours. The parsed text began at firstLine of the file.
func parseError(name string, firstLine int, text []byte, err error) *Error {
	cause, line := strings.TrimPrefix(err.Error(), "yaml: "), firstLine
	if match := linePrefix.FindStringSubmatch(cause); match != nil {
		offset, _ := strconv.Atoi(match[1])
		cause, line = cause[len(match[0]):], firstLine+max(offset, 1)-1
	}
	cause, _, _ = strings.Cut(quotedValue.ReplaceAllString(cause, ""), "\n")
	switch {
	case strings.Contains(cause, "excessive aliasing"):
		cause = tooManyAliases
	case strings.Contains(cause, "exceeded max depth"):
		cause = tooDeep
	case anchorName.MatchString(cause):
		// The name may be a password that begins with * and was not quoted.
		if at := bytes.Index(text, []byte("*"+anchorName.FindStringSubmatch(cause)[1])); at >= 0 {
			line = firstLine + bytes.Count(text[:at], newline)
		}
		cause = "not valid YAML: an alias names no anchor before it; a value that begins with * needs quotes"
	case strings.HasPrefix(cause, "invalid map key"):
		cause = "not valid YAML: a key is a map or a list; is this a template that was not rendered?"
	default:
		cause = "not valid YAML: " + cause
		if index, slip := slipNear(text, line-firstLine); slip != "" {
			line, cause = firstLine+index, "not valid YAML: "+slip
		}
	}
	return &Error{name, line, cause}
}

// slipNear looks at a line and its neighbours for what copying and pasting leaves, which the parser names badly.
func slipNear(text []byte, index int) (int, string) {
	lines := strings.SplitN(string(text), "\n", index+3)
	for _, i := range []int{index, index + 1, index - 1} {
		if i < 0 || i >= len(lines) {
			continue
		}
		switch line := strings.TrimLeft(lines[i], " "); {
		case i >= index && strings.HasPrefix(line, "\t"):
			return i, "the line is indented with a tab; use spaces"
		case i >= index && strings.HasPrefix(lines[i], "```"):
			return i, "the line is a Markdown fence; delete it and the one that closes it"
		case strings.Contains(line, ":\u00a0") || strings.HasPrefix(line, "\u00a0"):
			return i, "the line has a no-break space; use a plain one"
		}
	}
	return 0, ""
}

// WithoutPath drops the system call and the path from an error, for a message that names the file itself.
func WithoutPath(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}
