package helmfile

import (
	"slices"

	"stile.dev/stile/internal/inventory/gitops"
)

// addPatches repeats a release's patches as a post-renderer, and notes what else helmfile does to its chart.
func (s *state) addPatches(r *gitops.Release, fields, data map[string]any) {
	var patches []any
	for _, patch := range s.documents(r, fields, "strategicMergePatches", data) {
		// With a target, a patch for an object that the post-renderer is not given, such as one in crds/, is no fault.
		target := map[string]any{"kind": gitops.Text(patch, "kind"), "name": gitops.Text(patch, "metadata", "name")}
		patches = append(patches, map[string]any{"target": target, "patch": gitops.JSON(patch)})
	}
	for _, patch := range s.documents(r, fields, "jsonPatches", data) {
		if operations := gitops.List(patch, "patch"); operations != nil {
			patches = append(patches, map[string]any{"target": patch["target"], "patch": gitops.JSON(operations)})
		} else {
			skipStep(r, "jsonPatches", patch)
		}
	}
	if len(patches) > 0 {
		r.PostRenderers = append(r.PostRenderers, gitops.JSON(map[string]any{"patches": patches}))
	}
	if transformers := s.documents(r, fields, "transformers", data); len(transformers) > 0 {
		skipStep(r, "transformers", transformers)
	}
	for _, key := range []string{"dependencies", "forceNamespace", "postRenderer", "postRendererArgs"} {
		if fields[key] != nil {
			skipStep(r, key, fields[key])
		} else if value := gitops.Map(s.fields, "helmDefaults")[key]; value != nil {
			skipStep(r, key, value)
		}
	}
	if hooks := slices.Concat(gitops.List(s.fields, "hooks"), gitops.List(fields, "hooks")); len(hooks) > 0 {
		gitops.SkipStep(&r.Component, "its helmfile hooks: they are not run", hooks)
	}
	if arguments := gitops.List(s.fields, "helmDefaults", "args"); len(arguments) > 0 {
		gitops.SkipInput(&r.Component, "the args of helmDefaults: the chart is rendered without them", arguments)
	}
}

func skipStep(r *gitops.Release, key string, content any) {
	gitops.SkipStep(&r.Component, "its "+key+": what helmfile does to the chart is not repeated", content)
}

// documents returns the entries of a list in which each is written out or names a file.
func (s *state) documents(r *gitops.Release, fields map[string]any, key string, data any) (all []map[string]any) {
	for _, entry := range gitops.List(fields, key) {
		if inline := gitops.Map(entry); inline != nil {
			all = append(all, inline)
		}
		for _, name := range s.valuesFiles(gitops.Text(entry), fields) {
			text, err := s.valuesText(name, data)
			roots, fault := gitops.Roots(name, []byte(text))
			if err != nil || fault != nil {
				skipStep(r, key, name+text)
				s.Break(gitops.Place{File: name}, "these %s of the release %s cannot be read", key, r.Name)
			}
			for _, root := range roots {
				if document := gitops.Map(gitops.YAML11.Value(root)); document != nil {
					all = append(all, document)
				}
			}
		}
	}
	return all
}
