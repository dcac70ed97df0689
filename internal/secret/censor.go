package secret

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"stile.dev/stile/internal/component"
)

const (
	hidden = "(hidden)"
	// A shorter secret would be found inside ordinary words.
	shortest = 4
	// A shorter line of a secret file is its syntax.
	shortestLine = 8
	// A quoted text longer than any name is a dump of data.
	longestName    = 100
	longestMessage = 600
)

// A Censor takes secrets out of what an API server, a webhook, a template or a deployer says. They echo what they
// were sent. The zero Censor knows only the logins in addresses.
type Censor struct {
	// forms are the ways in which the secrets may be written, the longest first.
	forms    []string
	isPublic func(string) bool
}

// NewCensor returns a Censor that knows what looks secret in some JSON values, and what is In the objects.
func NewCensor(values any, objects ...component.Object) Censor {
	return Of(place{}.secrets(In(objects...), values)...)
}

// With returns a Censor that also knows a component's secret values. The component may be nil.
func (c Censor) With(of *component.Component) Censor {
	if of == nil {
		return c
	}
	return c.And(place{}.secrets(Every(of.SecretValues), of.Values)...)
}

// For returns a Censor that knows a component's secret values.
func For(c component.Component) Censor { return Censor{}.With(&c) }

// Of returns a Censor that knows these secrets.
func Of(secrets ...string) Censor { return Censor{}.And(secrets...) }

// And returns a Censor that knows more secrets.
func (c Censor) And(secrets ...string) Censor {
	c.forms = slices.Clone(c.forms)
	for _, secret := range secrets {
		for _, part := range partsOf(secret) {
			if len(part) >= shortest {
				c.forms = append(c.forms, formsOf(part)...)
			}
		}
	}
	slices.SortFunc(c.forms, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) })
	c.forms = slices.Compact(c.forms)
	return c
}

// Except returns a Censor that leaves alone the texts that are known to be no secret.
func (c Censor) Except(isPublic func(text string) bool) Censor {
	c.isPublic = isPublic
	return c
}

// partsOf returns a secret with the pieces of it that may be repeated alone.
func partsOf(secret string) []string {
	parts := append(Tokens(secret), secret, strings.TrimSpace(secret))
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); len(line) >= shortestLine {
			parts = append(parts, line)
		}
	}
	for _, match := range assignment.FindAllStringSubmatch(secret, -1) {
		if !setting.MatchString(match[1]) {
			parts = append(parts, match[1])
		}
	}
	for _, match := range passwordInURL.FindAllStringSubmatch(secret, -1) {
		plain, _ := url.PathUnescape(match[1]) // what cannot be unescaped is known as written
		parts = append(parts, match[1], plain)
	}
	// Go's templates print a number of seven digits or more with an exponent.
	if number, err := strconv.ParseInt(secret, 10, 64); err == nil && number >= 1e6 {
		parts = append(parts, strconv.FormatFloat(float64(number), 'e', -1, 64))
	}
	return parts
}

// formsOf returns a text as it is, and as Go, JSON, an address and a Secret write it.
func formsOf(text string) []string {
	quoted := strconv.Quote(text)
	inJSON, _ := json.Marshal(text) // any string can be
	return []string{
		text, quoted[1 : len(quoted)-1], string(inJSON[1 : len(inJSON)-1]), url.QueryEscape(text),
		base64.StdEncoding.EncodeToString([]byte(text)),
	}
}

// Hide returns the words without the secrets that the Censor knows, and without the logins in addresses.
func (c Censor) Hide(words string) string {
	for _, form := range c.forms {
		if strings.Contains(words, form) && (c.isPublic == nil || !c.isPublic(form)) {
			words = strings.ReplaceAll(words, form, hidden)
		}
	}
	return WithoutLogin(words)
}

var (
	quoted    = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	dumpStart = regexp.MustCompile(`[\w.*&\[\]]*\{|\[?map\[`)
)

// Clean is Hide for words that may quote whole objects: it drops those too, and returns one line of bounded length.
func (c Censor) Clean(words string) string {
	words = quoted.ReplaceAllStringFunc(c.Hide(words), func(text string) string {
		if len(text) > longestName || strings.Contains(text, "{") && strings.Contains(text, `\"`) {
			return hidden
		}
		return text
	})
	return OneLine(withoutDumps(words))
}

// OneLine returns words as one line of bounded length. It comes after Hide, which would not know a secret that is cut.
func OneLine(words string) string {
	if words = strings.Join(strings.Fields(words), " "); len(words) > longestMessage {
		return strings.ToValidUTF8(words[:longestMessage], "") + "…"
	}
	return words
}

// withoutDumps replaces Go's and JSON's printed structures. What has no colon, such as a pattern's {2,8}, is none.
func withoutDumps(words string) string {
	var kept strings.Builder
	for {
		start := dumpStart.FindStringIndex(words)
		if start == nil {
			return kept.String() + words
		}
		end := start[0] + dumpLength(words[start[0]:], start[1]-start[0])
		if strings.Contains(words[start[0]:end], ":") {
			kept.WriteString(words[:start[0]] + hidden)
		} else {
			kept.WriteString(words[:end])
		}
		words = words[end:]
	}
}

// dumpLength returns where the brackets that open in the first bytes of text have all closed.
func dumpLength(text string, opening int) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth <= 0 && i >= opening {
				return i + 1
			}
		case '"':
			if literal, err := strconv.QuotedPrefix(text[i:]); err == nil {
				i += len(literal) - 1
			}
		}
	}
	return len(text)
}
