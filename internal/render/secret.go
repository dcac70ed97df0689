package render

import (
	"regexp"
	"slices"

	"stile.dev/stile/internal/component"
)

var (
	secretName = regexp.MustCompile(
		`(?i:pass(word|wd|phrase)?|pwd|secret|token|key|credentials?|auth|dsn|(^|[_.-])(pw|sk))$|[a-z]P[wW]$`)
	secretText = regexp.MustCompile(
		`(?i)://[^/\s]*:[^/\s]*@|PRIVATE KEY|(password|passwd|\bpwd?|\bpass|secret|token|api_?key)"?\s*[:=]`)
	// Whoever has a webhook's address may post to it.
	secretURL = regexp.MustCompile(`://(hooks\.[^/\s]+/\S|[^/?\s]+[/?]\S*(` +
		`webhook(s|b2)/\S|[A-Za-z0-9]{20}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}))`)

	// These say which build runs, which a reviewer has to see, however random it looks.
	buildName = regexp.MustCompile(`(?i)(image|version|revision|commit|checksum)$`)
	buildText = regexp.MustCompile(`sha(256|512):[0-9a-f]+|^[a-z0-9.:-]+(/[a-z0-9._-]+)+:[\w.-]+`)

	encodedRun = regexp.MustCompile(`[A-Za-z0-9+/_-]{20,}`)
	plainRun   = regexp.MustCompile(`[A-Za-z0-9]{24,}`)
	word       = regexp.MustCompile(`[A-Z]?[a-z]{4,}`)
)

// LooksSecret reports whether a value may be a credential, by its key or its text.
func LooksSecret(key string, value any) bool {
	if _, isSwitch := value.(bool); isSwitch {
		return false
	}
	return secretName.MatchString(key) || secretText.MatchString(asJSON(value)) || holdsToken(key, value)
}

func holdsToken(key string, value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return holdsToken(key, item) })
	case map[string]any:
		// An entry of an env list says by its name what its value is.
		if value["value"] != nil && secretName.MatchString(component.At[string](value, "name")) {
			return true
		}
		for name, inner := range value {
			if holdsToken(name, inner) {
				return true
			}
		}
	case string:
		text := buildText.ReplaceAllString(value, "")
		return secretURL.MatchString(text) || !pinName.MatchString(key) && !buildName.MatchString(key) && looksRandom(text)
	}
	return false
}

// looksRandom finds a long run that is not made of words: of both cases, as base64 is, or with digits, as hex is.
func looksRandom(text string) bool {
	wordless := func(run string) bool { return 2*len(word.ReplaceAllString(run, "")) > len(run) }
	return slices.ContainsFunc(encodedRun.FindAllString(text, -1), func(run string) bool {
		return wordless(run) && 6*min(countIn(run, 'a', 'z'), countIn(run, 'A', 'Z')) >= len(run)
	}) || slices.ContainsFunc(plainRun.FindAllString(text, -1), func(run string) bool {
		digits := countIn(run, '0', '9')
		return digits < len(run) && (digits >= 5 || digits >= 2 && wordless(run))
	})
}

func countIn(text string, first, last rune) (count int) {
	for _, r := range text {
		if first <= r && r <= last {
			count++
		}
	}
	return count
}
