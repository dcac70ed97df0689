package gitops

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/strvals"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/yamlfile"
)

// StandIn takes the place of a text that exists and cannot be read. It passes for a name and for a host.
const StandIn = "not-known"

// AddValues lays values over the component's.
func AddValues(c *component.Component, values map[string]any) {
	if len(values) > 0 {
		c.Values = yamlfile.MergeValues(c.Values, yamlfile.HelmNumbers(values).(map[string]any))
	}
}

// AddValuesText lays the text of a values file over the component's values. What names it in a sentence. Text that
// is encrypted is noted as skipped.
func AddValuesText(c *component.Component, what string, text []byte) error {
	plain, err := yamlfile.Text(what, text)
	if err != nil {
		return err
	}
	values, err := yamlfile.Values(what, plain)
	if err != nil {
		return err
	}
	if Encrypted(values) {
		SkipEncrypted(c, what, Text(values, "sops", "mac"))
		return nil
	}
	AddValues(c, values)
	return nil
}

// NoteSecretValues marks as secret the values that a function adds to a component.
func NoteSecretValues(c *component.Component, add func(*component.Component)) {
	alone := component.Component{Values: c.SecretValues}
	add(&alone)
	c.SecretValues = alone.Values
}

// SkipValues notes that a component goes without some of its values.
func SkipValues(c *component.Component, what, why string) {
	c.Skipped = append(c.Skipped, fmt.Sprintf("the values in %s: %s", what, why))
	Fingerprint(c, what+why)
}

// SkipEncrypted is SkipValues for what is encrypted. The ciphertext tells whether it changes.
func SkipEncrypted(c *component.Component, what, ciphertext string) {
	c.Skipped = append(c.Skipped, "the values in "+what+": they are encrypted with SOPS")
	Fingerprint(c, ciphertext)
}

// SkipInput notes a setting that shapes the render and is not applied, so that a change to its content shows.
func SkipInput(c *component.Component, cause string, content any) {
	c.Skipped = append(slices.Clip(c.Skipped), cause)
	Fingerprint(c, cause+JSON(content))
}

// SkipStep is SkipInput for what the deployer does around the render, such as a hook or a post-renderer.
func SkipStep(c *component.Component, cause string, content any) {
	c.SkippedSteps = append(slices.Clip(c.SkippedSteps), cause)
	Fingerprint(c, cause+JSON(content))
}

// Fingerprint adds to Unread a text that changes with something that the component goes without.
func Fingerprint(c *component.Component, text string) {
	c.Unread += fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
}

// A SetMode is one of Helm's --set flags.
type SetMode int

// The modes: --set, --set-string and --set-literal.
const (
	SetTyped SetMode = iota
	SetString
	SetLiteral
)

// SetValue sets one of the component's values as Helm's --set flags do.
func SetValue(c *component.Component, mode SetMode, key, value string) {
	values := Clone(c.Values)
	parse := [...]func(string, map[string]any) error{
		strvals.ParseInto, strvals.ParseIntoString, strvals.ParseLiteralInto,
	}[mode]
	// Helm's own message may quote the value, which may be a secret.
	if parse(key+"="+value, values) != nil {
		c.Skipped = append(c.Skipped, "the value of "+key+": Helm's --set would not accept it")
		Fingerprint(c, key+"="+value)
		return
	}
	c.Values = values
}

// EscapeCommas keeps --set from splitting a value, unless that is a list in braces.
func EscapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return strings.ReplaceAll(strings.ReplaceAll(value, `\,`, ","), ",", `\,`)
}

// Clone returns a deep copy of an unstructured map, which is never nil.
func Clone(fields map[string]any) map[string]any {
	return MapStrings(fields, func(text string) string { return text }).(map[string]any)
}

// MapStrings returns a deep copy of an unstructured value in which every key and string has gone through edit.
func MapStrings(value any, edit func(string) string) any {
	switch value := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(value))
		for key, item := range value {
			fields[edit(key)] = MapStrings(item, edit)
		}
		return fields
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = MapStrings(item, edit)
		}
		return items
	case string:
		return edit(value)
	}
	return value
}

// Cause returns an error's cause without the file and line that it may name.
func Cause(err error) string {
	if fault, ok := errors.AsType[*yamlfile.Error](err); ok {
		return fault.Cause
	}
	return err.Error()
}
