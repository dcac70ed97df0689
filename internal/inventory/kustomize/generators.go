package kustomize

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"stile.dev/stile/internal/inventory/gitops"
)

func (s *stage) addGenerators(f *folder, k types.Kustomization) {
	for _, generator := range k.ConfigMapGenerator {
		s.addGenerator(f, &generator.GeneratorArgs)
		f.ConfigMapGenerator = append(f.ConfigMapGenerator, generator)
	}
	for _, generator := range k.SecretGenerator {
		s.addGenerator(f, &generator.GeneratorArgs)
		f.SecretGenerator = append(f.SecretGenerator, generator)
	}
	for _, entry := range k.Generators {
		staged, _ := s.addPlugins(f, entry) // a generator edits no chart
		f.Generators = append(f.Generators, staged...)
	}
}

func (s *stage) addGenerator(f *folder, generator *types.GeneratorArgs) {
	s.names[generator.Name] = s.names[generator.Name] || generator.Behavior != "merge" &&
		generator.Behavior != "replace"
	sources := generator.KvPairSources
	staged := types.KvPairSources{LiteralSources: sources.LiteralSources}
	for _, entry := range sources.FileSources {
		key, file, named := strings.Cut(entry, "=")
		if !named {
			key, file = path.Base(entry), entry
		}
		if name, found := s.addData(f, file); found {
			staged.FileSources = append(staged.FileSources, key+"="+name)
		}
	}
	for _, file := range sources.EnvSources {
		if name, found := s.addData(f, file); found {
			staged.EnvSources = append(staged.EnvSources, name)
		}
	}
	generator.KvPairSources = staged
}

// addData stages a file of any content.
func (s *stage) addData(f *folder, entry string) (string, bool) {
	name, found := s.reachable(f, entry)
	if !found {
		return "", false
	}
	data, err := s.Read(name)
	if err != nil {
		data, err = s.Bytes(name) // it need not be text
	}
	if err != nil {
		s.Fail(f.at, err)
	}
	return s.addFile(string(data)), err == nil
}

// fileless are the built-in plugins whose configuration names no file.
var fileless = []string{
	"AnnotationsTransformer", "HashTransformer", "ImageTagTransformer", "LabelTransformer", "NamespaceTransformer",
	"PrefixSuffixTransformer", "PrefixTransformer", "SuffixTransformer", "ReplicaCountTransformer",
}

// addPlugins stages an entry of generators or transformers. A built-in plugin that names files becomes the field
// of the kustomization that does the same, and no other plugin is ever run. Others has the text of those that do not
// become fields.
func (s *stage) addPlugins(f *folder, entry string) (staged []string, others []any) {
	if !isInline(entry) && s.IsDir(path.Join(f.dir, entry)) {
		s.partial = true
		s.Skip(f.at, "the plugins in the folder %s are not run", entry)
		s.Walk(path.Join(f.dir, entry), func(name string, _ fs.FileMode) bool {
			text, _ := s.Text(name) // a folder has none
			others = append(others, string(text))
			return true
		})
		return nil, others
	}
	for _, root := range s.documents(f, inlineOrPath(entry)) {
		plugin := gitops.NewObject(gitops.Map(gitops.YAML12.Value(root)), f.at)
		if !isInline(entry) {
			plugin.At, plugin.Node = gitops.Place{File: s.Parse(path.Join(f.dir, entry)).Name, Line: root.Line}, root
		}
		switch builtin := plugin.APIVersion == "builtin"; {
		case builtin && slices.Contains(fileless, plugin.Kind):
			others = append(others, gitops.JSON(plugin.Body))
			// A function annotation would turn it into a program.
			plugin.Body["metadata"] = map[string]any{"name": "p" + gitops.Index(len(s.files))}
			staged = append(staged, s.addFile(gitops.JSON(plugin.Body)))
		case builtin && plugin.Kind == "HelmChartInflationGenerator":
			s.addChart(f, plugin, nil, gitops.Text(plugin.Body, "chartHome"))
		case !builtin || !s.addAsField(f, plugin):
			s.partial, others = true, append(others, gitops.JSON(plugin.Body))
			s.Skip(plugin.At, "the Kustomize plugin %s is not run", plugin.Kind)
		}
	}
	return staged, others
}

func (s *stage) addAsField(f *folder, plugin gitops.Object) bool {
	var fields map[string]any
	switch plugin.Kind {
	case "PatchTransformer":
		fields = map[string]any{"patches": []any{plugin.Body}}
	case "PatchJson6902Transformer":
		plugin.Body["patch"] = plugin.Body["jsonOp"]
		fields = map[string]any{"patches": []any{plugin.Body}}
	case "PatchStrategicMergeTransformer":
		fields = map[string]any{
			"patchesStrategicMerge": plugin.Body["paths"],
			"patches":               []any{map[string]any{"patch": plugin.Body["patches"]}},
		}
	case "ReplacementTransformer":
		fields = map[string]any{"replacements": plugin.Body["replacements"]}
	case "ConfigMapGenerator", "SecretGenerator":
		plugin.Body["name"], plugin.Body["namespace"] = plugin.Name, plugin.Namespace
		fields = map[string]any{plugin.Kind: []any{plugin.Body}}
	}
	k, err := decode(fields)
	if fields == nil || err != nil {
		return false
	}
	s.addGenerators(f, k)
	s.addTransformers(f, k)
	return true
}
