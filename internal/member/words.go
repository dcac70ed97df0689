package member

import (
	"fmt"
	"regexp"
	"strings"

	"stile.dev/stile/internal/component"
)

// maxMessage keeps a status of many messages well within what the API server stores.
const maxMessage = 1000

// fleeting matches what differs each time that the same error comes: a local port, a stream, the time of day.
var fleeting = regexp.MustCompile(`\S+:\d+->|stream ID \d+; |current time \S+ `)

// sentence returns one line, which is the same for the same trouble and reads the same once it has been stored.
func sentence(format string, arguments ...any) string {
	text := strings.Join(strings.Fields(fleeting.ReplaceAllString(fmt.Sprintf(format, arguments...), "")), " ")
	return clipped(strings.TrimSuffix(text, ".") + ".")
}

func clipped(text string) string { return component.Clip(strings.ToValidUTF8(text, "?"), maxMessage) }

func first[T any](items []T, most int) []T { return items[:min(len(items), most)] }

// someOf joins the first few of some phrases.
func someOf(phrases []string) string { return component.AtMost(phrases, 3, "; ") }
