package kustomize

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/secret"
)

// addTransformers stages all that edits objects.
func (s *stage) addTransformers(f *folder, k types.Kustomization) {
	for _, patch := range k.Patches {
		f.Patches = append(f.Patches, s.readPatches(f, patch)...)
	}
	for _, replacement := range k.Replacements {
		s.copies = true
		var content any = replacement
		if replacement.Path != "" {
			if replacement.Path = s.addYAML(f, replacement.Path); replacement.Path == "" {
				continue
			}
			content = s.files[len(s.files)-1]
		}
		f.unrepeated = append(f.unrepeated, content)
		f.Replacements = append(f.Replacements, replacement)
	}
	for _, name := range k.Configurations {
		if staged := s.addYAML(f, name); staged != "" {
			f.Configurations = append(f.Configurations, staged)
		}
	}
	for _, entry := range k.Transformers {
		staged, others := s.addPlugins(f, entry)
		f.Transformers, f.unrepeated = append(f.Transformers, staged...), append(f.unrepeated, others...)
	}
	if len(k.Vars) > 0 { //nolint:staticcheck // repositories still have them
		s.Skip(f.at, "Kustomize's deprecated vars are not filled in")
	}
}

func inlineOrPath(entry string) types.Patch {
	if isInline(entry) {
		return types.Patch{Patch: entry}
	}
	return types.Patch{Path: entry}
}

// reachable returns the name of a file that a kustomization needs, or notes why it cannot be had.
func (s *stage) reachable(f *folder, entry string) (string, bool) {
	name := path.Join(f.dir, entry)
	_, _, err := s.Resolve(name)
	switch {
	case err != nil && isRemote(entry):
		s.partial = true
		address, _, _ := strings.Cut(entry, "?") // a query may hold a token
		s.Miss(f.at, "%s is not fetched", secret.WithoutLogin(address))
	case path.IsAbs(entry):
		s.lose(f.at, "%s: %v", entry, gitops.ErrOutside)
	case err != nil:
		s.lose(f.at, "%s: %v", entry, err)
	default:
		return name, true
	}
	return "", false
}

// documents returns the YAML that a patch or plugin holds or names.
func (s *stage) documents(f *folder, source types.Patch) []*yaml.Node {
	if source.Path == "" {
		roots, err := gitops.Roots(f.at.File, []byte(source.Patch))
		if err != nil {
			s.lose(f.at, "an inline patch is %s", gitops.Cause(err))
		}
		return roots
	}
	if name, found := s.reachable(f, source.Path); found {
		return s.load(name).Roots
	}
	return nil
}

// addYAML stages a file of one document, and returns its name or "".
func (s *stage) addYAML(f *folder, entry string) string {
	roots := s.documents(f, types.Patch{Path: entry})
	if len(roots) == 0 {
		return ""
	}
	return s.addFile(gitops.JSON(gitops.YAML12.Value(roots[0])))
}

// readPatches returns a patch inline, one for each of its documents.
func (s *stage) readPatches(f *folder, patch types.Patch) (patches []types.Patch) {
	for _, root := range s.documents(f, patch) {
		value := gitops.YAML12.Value(root)
		if gitops.Encrypted(gitops.Map(value)) {
			s.Skip(f.at, "the patch %s is encrypted with SOPS, so it is not applied", patch.Path)
			continue
		}
		text := gitops.JSON(value)
		s.patches.WriteString(strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(text))
		s.copies = s.copies || strings.Contains(text, `"op":"copy"`) || strings.Contains(text, `"op":"move"`)
		patches = append(patches, types.Patch{Patch: text, Target: patch.Target, Options: patch.Options})
	}
	return patches
}

// targeted gives every patch a target, so that one whose object is not there does nothing instead of failing.
func targeted(patches []types.Patch) []types.Patch {
	patches = slices.Clone(patches)
	for i, patch := range patches {
		if roots, _ := gitops.Roots("", []byte(patch.Patch)); patch.Target == nil && len(roots) > 0 {
			patches[i].Target = &types.Selector{ResId: resid.ResId{
				Gvk:  resid.Gvk{Kind: gitops.Written(roots[0], "kind")},
				Name: regexp.QuoteMeta(gitops.Written(roots[0], "metadata", "name")),
			}}
		}
	}
	return patches
}
