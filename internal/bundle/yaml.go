package bundle

import (
	"bytes"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/document"
)

// An object is a Kubernetes object that a bundle writes.
type object struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Metadata   metadata `json:"metadata"`
	Spec       any      `json:"spec"`
}

type metadata struct {
	Name        string            `json:"name"`
	Namespace   string            `json:"namespace"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// bundleLabel marks the objects of a bundle, and the clusters that Fleet is to install it on.
const bundleLabel = "stile.dev/bundle"

func (t Target) metadata(name, namespace string) metadata {
	return metadata{Name: name, Namespace: namespace, Labels: map[string]string{bundleLabel: t.AppName}}
}

// encode is given only our own structs and values that came from JSON, so it cannot fail.
func encode[T any](documents ...T) []byte {
	var texts [][]byte
	for _, value := range documents {
		text, err := document.Encode(value)
		if err != nil {
			panic(err)
		}
		texts = append(texts, text)
	}
	return bytes.Join(texts, []byte("---\n"))
}

func encodeValues(values component.Values) []byte {
	if values == nil {
		values = component.Values{}
	}
	return encode(values)
}

// untemplated makes text come out of a Go template as it is.
func untemplated(text string) string { return strings.ReplaceAll(text, "{{", "{{`{{`}}") }
