package worker

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/valuepath"
	"stile.dev/stile/internal/yamlfile"
)

// sourceMark carries an object's template through Kustomize.
const sourceMark = "stile.dev/source"

// postRender applies kustomizations to the templates' output. It returns a file for each object, named as its template.
func postRender(files []component.Document, kustomizations []string, rawHooks bool) ([]component.Document, error) {
	if len(kustomizations) == 0 {
		return files, nil
	}
	var resources []string
	var repeated []component.Document
	seen := map[component.Key]bool{}
	for _, file := range files {
		objects, err := objectsOf(file.Name, file.Text)
		if err != nil {
			return files, nil //nolint:nilerr // the parent reports it, as it does with no post-renderer
		}
		for _, object := range objects {
			// Kustomize takes no two objects of one name, such as the hooks for two events.
			if seen[object.Key()] || component.Get(object.Body, "metadata", "name") == nil ||
				rawHooks && object.Origin == component.FromHook {
				repeated = append(repeated, component.Document{Name: file.Name, Text: asYAML(object.Body)})
				continue
			}
			seen[object.Key()] = true
			valuepath.Of("metadata", "annotations", sourceMark).Set(object.Body, file.Name)
			resources = append(resources, asYAML(object.Body))
		}
	}
	text := []byte(strings.Join(resources, "---\n"))
	for i, kustomization := range kustomizations {
		var err error
		if text, err = kustomize(kustomization, text); err != nil {
			return nil, fmt.Errorf("post-renderer %d: %w", i+1, err)
		}
	}
	objects, err := objectsOf("the post-renderers' output", string(text))
	for _, object := range objects {
		source := cmp.Or(object.Annotation(sourceMark), object.Source)
		annotations := component.At[map[string]any](object.Body, "metadata", "annotations")
		if delete(annotations, sourceMark); len(annotations) == 0 {
			delete(component.At[map[string]any](object.Body, "metadata"), "annotations")
		}
		repeated = append(repeated, component.Document{Name: source, Text: asYAML(object.Body)})
	}
	slices.SortStableFunc(repeated, func(a, b component.Document) int { return strings.Compare(a.Name, b.Name) })
	return repeated, err
}

func asYAML(body map[string]any) string {
	text, _ := yaml.Marshal(body) // a body holds JSON types only
	return string(text)
}

// inlineFields are those of a kustomization that need no other file, address or program.
var inlineFields = strings.Fields(`apiVersion kind patches patchesJson6902 images replicas replacements labels
	commonLabels commonAnnotations namespace namePrefix nameSuffix`)

func kustomize(kustomization string, resources []byte) ([]byte, error) {
	parsed, err := yamlfile.Document{File: "its kustomization", Line: 1, Text: []byte(kustomization)}.Parse()
	fields, isMap := parsed.(map[string]any)
	if err != nil || !isMap {
		return nil, cmp.Or(err, errors.New("it is not a kustomization"))
	}
	for name, value := range fields {
		items, _ := value.([]any)
		namesFile := slices.ContainsFunc(items, func(item any) bool { return component.Get(item, "path") != nil })
		if namesFile || !slices.Contains(inlineFields, name) {
			return nil, fmt.Errorf("its %s would read a file or an address, which stile does not do for a post-renderer", name)
		}
	}
	if len(resources) == 0 {
		return nil, nil
	}
	fields["resources"] = []any{"rendered.yaml"}
	memory := filesys.MakeFsInMemory()
	err = errors.Join(
		memory.WriteFile("/rendered.yaml", resources), memory.WriteFile("/kustomization.yaml", []byte(asYAML(fields))))
	if err != nil {
		return nil, err
	}
	result, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(memory, "/")
	if err != nil {
		// Kustomize goes on to quote the patch or the object, which may be a Secret.
		cause, _, _ := strings.Cut(strings.NewReplacer("{", "\n", "[", "\n").Replace(err.Error()), "\n")
		return nil, errors.New(strings.TrimRight(cause, ` :"`))
	}
	return result.AsYaml()
}
