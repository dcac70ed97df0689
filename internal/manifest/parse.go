// Package manifest reads rendered Kubernetes objects, as helm template prints them or a release stores them.
package manifest

import (
	"bytes"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/yamlfile"
)

// Parse reads the objects in text, which yamlfile has made plain. Their namespaces are as written: see Place.
func Parse(name string, text []byte) ([]component.Object, error) {
	documents := yamlfile.Split(name, text)
	parsed := make([][]component.Object, len(documents))
	faults := make([]error, len(documents))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	source := ""
	for i, document := range documents {
		// Helm prints one comment for a whole file of crds/, however many documents it holds.
		if named := sourceOf(document.Text); named != "" {
			source = named
		}
		documentSource := source
		group.Go(func() error {
			parsed[i], faults[i] = ParseDocument(document, documentSource)
			return nil
		})
	}
	_ = group.Wait() // faults are kept by document, so that the first in the file is the one reported
	var objects []component.Object
	for i := range documents {
		if faults[i] != nil {
			return nil, faults[i]
		}
		objects = append(objects, parsed[i]...)
	}
	return objects, nil
}

func sourceOf(text []byte) string {
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		if source, found := bytes.CutPrefix(line, []byte("# Source:")); found {
			return strings.ReplaceAll(string(bytes.TrimSpace(source)), `\`, "/")
		}
		if len(line) > 0 && line[0] != '#' {
			break
		}
	}
	return ""
}

// ParseDocument reads the objects in one document. Source is the chart's file that it comes from, or "".
func ParseDocument(document yamlfile.Document, source string) ([]component.Object, error) {
	value, err := document.Parse()
	if err != nil || isPullNotice(value) {
		return nil, err
	}
	objects, fault := flatten(value, source)
	if fault != "" {
		return nil, &yamlfile.Error{File: document.File, Line: document.ContentLine(), Cause: fault}
	}
	return objects, nil
}

// isPullNotice recognises the two lines that Helm prints ahead of the objects of an OCI chart.
func isPullNotice(value any) bool {
	fields, _ := value.(map[string]any)
	return len(fields) == 2 && fields["Pulled"] != nil && fields["Digest"] != nil
}

// flatten returns the objects in a document, which may be a list of them, or else what is wrong with it.
func flatten(value any, source string) (objects []component.Object, fault string) {
	items, isList := value.([]any)
	// A list may have a name, and a custom kind may end in List.
	kind := component.At[string](value, "kind")
	if kind == "List" || strings.HasSuffix(kind, "List") && component.Get(value, "metadata", "name") == nil {
		items, isList = component.At[[]any](value, "items"), true
	}
	for _, item := range items {
		inner, fault := flatten(item, source)
		if fault != "" {
			return nil, fault
		}
		objects = append(objects, inner...)
	}
	body, isMap := value.(map[string]any)
	if isList || value == nil || isMap && len(body) == 0 {
		return objects, ""
	}
	object := New(body, source)
	switch {
	case object.Kind == "" || object.APIVersion == "":
		return nil, "not a Kubernetes object: it needs an apiVersion and a kind"
	case object.Name == "" && object.Origin != component.FromHook:
		return nil, "this " + object.Kind + " has no metadata.name"
	}
	return []component.Object{object}, ""
}

var crdsFolder = regexp.MustCompile(`^[^/]+(/charts/[^/]+)*/crds/`)

// New makes an object of a body. Source is the chart's file that it comes from, or "".
func New(body map[string]any, source string) component.Object {
	object := component.Object{
		Ref: component.Ref{
			APIVersion: component.At[string](body, "apiVersion"),
			Kind:       component.At[string](body, "kind"),
			Namespace:  component.At[string](body, "metadata", "namespace"),
			Name:       component.At[string](body, "metadata", "name"),
		},
		Body:   body,
		Source: source,
	}
	if object.Name == "" {
		object.Name = component.At[string](body, "metadata", "generateName")
	}
	switch {
	case crdsFolder.MatchString(source):
		object.Origin = component.FromCRDsFolder
	case object.Annotation("helm.sh/hook") != "":
		object.Origin = component.FromHook
	}
	return object
}

// IsFile reports whether a file's name is that of YAML or JSON.
func IsFile(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
}
