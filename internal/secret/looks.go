// Package secret knows what may be a credential, and takes it out of words that others wrote. It is the one place
// that decides this, so that what a plan leaves out is what a message hides.
package secret

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"stile.dev/stile/internal/component"
)

var (
	// Any value under such a name is a secret.
	sureName = regexp.MustCompile(
		`(?i:pass(word|wd|phrase)?|pwd|secret|token|key|credentials?|auth|dsn|(^|[_.-])(pw|sk))$|[a-z]P[wW]$`)
	// A text anywhere below such a name may be one.
	likelyName = regexp.MustCompile(`(?i)pass|secret|token|credential|keys$|auth|cert|dsn|connection`)
	// These only say where a secret is kept, or name a label. A message that hid them would be of no use.
	pointerName = regexp.MustCompile(`(?i)^existing\w*secret$|secretname$|(secret|key)ref$|imagepullsecrets$|topologykey$`)
	setting     = regexp.MustCompile(`^(true|false|\d{1,4}(\.\d+)?(ms|[smhd]|[KMGT]i?))$`)

	assignment = regexp.MustCompile(
		`(?i)(?:password|passwd|\bpwd?|\bpass|secret|token|api_?key)"?\s*[:=]\s*["']?([^\s"',;&]*)`)
	passwordInURL = regexp.MustCompile(`://[^/\s:]*:([^/\s]*)@`)
	privateKey    = regexp.MustCompile(`(?i)PRIVATE KEY`)
	// Whoever has a webhook's address may post to it.
	secretURL = regexp.MustCompile(`://(hooks\.[^/\s]+/\S|[^/?\s]+[/?]\S*(` +
		`webhook(s|b2)/\S|[A-Za-z0-9]{20}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}))`)

	// These say which build runs, which a reviewer has to see, however random it looks.
	buildName = regexp.MustCompile(
		`(?i:image|version|revision|commit|checksum)$|^(?i:tag|digest|sha|sha256)$|(Tag|Digest|Sha|SHA)$`)
	buildText = regexp.MustCompile(`sha(256|512):[0-9a-f]+|^[a-z0-9.:-]+(/[a-z0-9._-]+)+:[\w.-]+`)

	encodedRun = regexp.MustCompile(`[A-Za-z0-9+/_-]{20,}`)
	plainRun   = regexp.MustCompile(`[A-Za-z0-9]{24,}`)
	word       = regexp.MustCompile(`[A-Z]?[a-z]{4,}`)
)

// Looks reports whether any part of a value may be a credential, by the keys above it or by its text.
func Looks(path []string, value any) bool {
	var at place
	for _, key := range path {
		at = at.below(key)
	}
	return len(at.secrets(nil, value)) > 0
}

// A place is what the keys above a value say of it.
type place struct {
	key          string
	sure, likely bool
}

func (p place) below(key string) place {
	if pointerName.MatchString(key) {
		return place{key: key}
	}
	sure := sureName.MatchString(key)
	return place{key, sure, sure || p.likely || likelyName.MatchString(key)}
}

// secrets appends the text of each part of a value that may be a credential.
func (p place) secrets(found []string, value any) []string {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			found = p.secrets(found, item)
		}
	case map[string]any:
		for key, inner := range value {
			found = p.field(value, key).secrets(found, inner)
		}
	case string:
		if p.sure || p.likely && len(value) >= shortest && !setting.MatchString(value) || p.showsSecret(value) {
			return append(found, value)
		}
	default:
		if p.sure {
			return append(found, Every(value)...)
		}
	}
	return found
}

func (p place) field(parent map[string]any, key string) place {
	switch name, named := parent["name"].(string); {
	case key == "value" && named: // an entry of an env list says by its name what its value is
		return p.below(name)
	case key == "key" && (parent["operator"] != nil || parent["effect"] != nil || pointerName.MatchString(p.key)):
		return place{key: key}
	}
	return p.below(key)
}

func (p place) showsSecret(text string) bool {
	if len(text) < shortest {
		return false
	}
	if assignment.MatchString(text) || privateKey.MatchString(text) || WithoutLogin(text) != text {
		return true
	}
	text = buildText.ReplaceAllString(text, "")
	return secretURL.MatchString(text) || !buildName.MatchString(p.key) && len(Tokens(text)) > 0
}

// Every returns each text and number in a JSON value, for where none of it is to be repeated.
func Every(value any) (found []string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			found = append(found, Every(item)...)
		}
	case map[string]any:
		for _, inner := range value {
			found = append(found, Every(inner)...)
		}
	case float64:
		return []string{strconv.FormatFloat(value, 'f', -1, 64)}
	case string, int64, int:
		return []string{fmt.Sprint(value)}
	}
	return found
}

// In returns what some objects hold in secret: the data of Secrets, as written and decoded, and the values of
// environment variables that look secret.
func In(objects ...component.Object) (found []string) {
	for _, object := range objects {
		if !object.Is("", "Secret") {
			if !object.IsCRD() {
				found = inEnvironments(found, object.Body["spec"])
			}
			continue
		}
		for _, text := range component.TextMap(object.Body["stringData"]) {
			found = append(found, text)
		}
		for _, encoded := range component.TextMap(object.Body["data"]) {
			plain, _ := base64.StdEncoding.DecodeString(encoded) // what is not base64 is known as written
			found = append(found, encoded, string(plain))
		}
	}
	return found
}

func inEnvironments(found []string, value any) []string {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			found = inEnvironments(found, item)
		}
	case map[string]any:
		for _, inner := range value {
			found = inEnvironments(found, inner)
		}
		for _, variable := range component.At[[]any](value, "env") {
			// A name such as CERT_DIR or AUTH_MODE says too little to make a secret of whatever the values put there.
			name, text := component.At[string](variable, "name"), component.At[string](variable, "value")
			if at := (place{}).below(name); text != "" && !setting.MatchString(text) && at.sure {
				found = append(found, text)
			}
		}
	}
	return found
}

// Tokens returns the long runs in a text that are not made of words: of both cases, as base64 is, or with digits, as
// hex is.
func Tokens(text string) []string {
	wordless := func(run string) bool { return 2*len(word.ReplaceAllString(run, "")) > len(run) }
	encoded := slices.DeleteFunc(encodedRun.FindAllString(text, -1), func(run string) bool {
		return !wordless(run) || 6*min(countIn(run, 'a', 'z'), countIn(run, 'A', 'Z')) < len(run)
	})
	return append(encoded, slices.DeleteFunc(plainRun.FindAllString(text, -1), func(run string) bool {
		digits := countIn(run, '0', '9')
		return digits == len(run) || digits < 2 || digits < 5 && !wordless(run)
	})...)
}

func countIn(text string, first, last rune) (count int) {
	for _, r := range text {
		if first <= r && r <= last {
			count++
		}
	}
	return count
}
