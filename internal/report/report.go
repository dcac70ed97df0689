// Package report prints what the other packages have found. It decides nothing.
package report

import (
	"encoding/json"
	"io"

	yamldocument "stile.dev/stile/internal/document"
)

// JSON writes a value as indented JSON.
func JSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// YAML writes a value with the keys of its JSON, in their order.
func YAML(w io.Writer, value any) error {
	text, err := yamldocument.Encode(value)
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}
