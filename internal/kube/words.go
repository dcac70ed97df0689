package kube

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"stile.dev/stile/internal/component"
)

const (
	hidden = "(hidden)"
	// A quoted text longer than any name is a dump of data.
	longestName = 100
	// A shorter secret would be found inside ordinary words.
	shortestSecret = 4
	longestMessage = 600
)

var (
	quoted    = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	dumpStart = regexp.MustCompile(`[\w.*&\[\]]*\{|\[?map\[`)
	secretKey = regexp.MustCompile(`(?i)pass|secret|token|credential|key$|auth|cert|dsn|connection`)
)

// A Censor takes secrets out of what an API server, a webhook or a deployer says. They echo what they were sent.
type Censor struct{ secrets []string }

// NewCensor returns a Censor that knows the secret-looking values and the data of the Secrets among the objects.
func NewCensor(values component.Values, objects ...component.Object) Censor {
	var c Censor
	c.learn(values, false)
	for _, object := range objects {
		if !object.Is("", "Secret") {
			continue
		}
		c.learn(object.Body["stringData"], true)
		for _, value := range component.At[map[string]any](object.Body, "data") {
			c.learn(value, true)
			if plain, err := base64.StdEncoding.DecodeString(component.At[string](value)); err == nil {
				c.learn(string(plain), true)
			}
		}
	}
	slices.SortFunc(c.secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return c
}

func (c *Censor) learn(value any, secret bool) {
	switch value := value.(type) {
	case map[string]any:
		// An entry of an env list says by its name what its value is.
		named := secretKey.MatchString(component.At[string](value, "name"))
		for key, inner := range value {
			c.learn(inner, secret || secretKey.MatchString(key) || named && key == "value")
		}
	case []any:
		for _, inner := range value {
			c.learn(inner, secret)
		}
	case string:
		if secret && len(value) >= shortestSecret {
			escaped := strconv.Quote(value)
			c.secrets = append(c.secrets,
				value, escaped[1:len(escaped)-1], base64.StdEncoding.EncodeToString([]byte(value)))
		}
	}
}

// KnowsAny reports whether anything that the Censor was made from looks secret.
func (c Censor) KnowsAny() bool { return len(c.secrets) > 0 }

// Clean returns the words on one line, without dumps of objects and without the secrets that the Censor knows.
func (c Censor) Clean(words string) string {
	for _, secret := range c.secrets {
		words = strings.ReplaceAll(words, secret, hidden)
	}
	words = quoted.ReplaceAllStringFunc(words, func(text string) string {
		if len(text) > longestName || strings.Contains(text, "{") && strings.Contains(text, `\"`) {
			return hidden
		}
		return text
	})
	words = strings.Join(strings.Fields(withoutDumps(words)), " ")
	if len(words) > longestMessage {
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

// Why says in a few words why a read has failed.
func Why(err error) string {
	if apierrors.IsForbidden(err) {
		return "your role does not allow it"
	}
	return Censor{}.Clean(err.Error())
}

// NoEgress is part of the error of a sandbox's API server whenever it was kept from dialling an address.
const NoEgress = "sandbox-dials-nothing"
