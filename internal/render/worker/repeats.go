package worker

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/manifest"
	"stile.dev/stile/internal/yamlfile"
)

// repeatedKeys returns the first key that each object of the templates' output, test hooks too, has twice in one map.
// What cannot be parsed is the parent's to report.
func repeatedKeys(files []component.Document, namespace string) (found []component.Duplicate) {
	for _, file := range files {
		for _, document := range Documents(file) {
			roots, _ := yamlfile.Nodes(file.Name, document.Text)
			if len(roots) == 0 {
				continue
			}
			field := repeatIn(roots[0])
			if field == "" {
				continue
			}
			if objects, _ := manifest.ParseDocument(document, file.Name); len(objects) > 0 {
				found = append(found, component.Duplicate{
					Object: manifest.Place(objects, namespace)[0].Ref, Field: strings.TrimPrefix(field, "."),
					InHook: objects[0].Origin == component.FromHook,
				})
			}
		}
	}
	return found
}

// repeatIn returns the path of a repeated key, such as .spec.ports[0].name, or "".
func repeatIn(node *yaml.Node) string {
	if node.Kind == yaml.SequenceNode {
		for i, item := range node.Content {
			if path := repeatIn(item); path != "" {
				return "[" + strconv.Itoa(i) + "]" + path
			}
		}
		return ""
	}
	seen := make(map[string]bool, len(node.Content)/2)
	for i := 0; i+1 < len(node.Content); i += 2 {
		key := node.Content[i].Value
		if path := repeatIn(node.Content[i+1]); path != "" || seen[key] {
			return "." + key + path
		}
		seen[key] = true
	}
	return ""
}
