package flux

import (
	"io/fs"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/inventory/kustomize"
)

// A folder is the path of a Kustomization.
type folder struct {
	gitops.Reading
	dir       string
	revisions []string
	ignored   gitops.IgnoreRules
}

// alwaysIgnored are the YAML files and folders that a source leaves out unless told otherwise.
const alwaysIgnored = ".github/\n.circleci/\n.travis.yml\n.gitlab-ci.yml\nappveyor.yml\n.drone.yml\ncloudbuild.yaml\n" +
	"codeship-services.yml\ncodeship-steps.yml\n.goreleaser.yml\n.sops.yaml\n.flux.yaml\n"

func readIgnored(r gitops.Reading, ofSource string) gitops.IgnoreRules {
	return r.IgnoreRulesIn(r.Top, ".sourceignore", gitops.IgnoreRules{}.With(r.Top, alwaysIgnored)).With(r.Top,
		ofSource)
}

// resources lists what Flux puts into the kustomization that it writes for a folder without one.
func (f folder) resources() []string {
	resources := []string{}
	var scan func(dir string, ignored gitops.IgnoreRules)
	scan = func(dir string, ignored gitops.IgnoreRules) {
		if dir != f.Top {
			ignored = f.IgnoreRulesIn(dir, ".sourceignore", ignored)
		}
		for _, name := range f.List(dir) {
			resolved, kind, err := f.Resolve(name)
			entry := "./" + strings.TrimPrefix(name, f.dir+"/")
			isYAML := path.Ext(name) == ".yaml" || path.Ext(name) == ".yml"
			switch {
			case err != nil && !isYAML && path.Ext(name) != "":
			case kind.IsDir() && kustomize.FileIn(f.Files, name) == "":
				if resolved == name && !f.IsChart(name) {
					scan(name, ignored)
				}
			case kind.IsDir() && !ignored.Match(kustomize.FileIn(f.Files, name)),
				!kind.IsDir() && (isYAML || err != nil) && !ignored.Match(name):
				resources = append(resources, entry)
			}
		}
	}
	scan(f.dir, f.ignored)
	return resources
}

// Artifacts returns the ExternalArtifacts that an ArtifactGenerator makes, each with its copy operations as its spec
// and the generator's sources beside that.
func Artifacts(generator gitops.Object) (artifacts []gitops.Object) {
	if !generator.Is("source.extensions.fluxcd.io", "ArtifactGenerator") {
		return nil
	}
	for _, artifact := range gitops.List(generator.Body, "spec", "artifacts") {
		artifacts = append(artifacts, generator.WithBody(map[string]any{
			"apiVersion": SourceGroup + "/v1", "kind": "ExternalArtifact", "spec": artifact,
			"sources":  gitops.List(generator.Body, "spec", "sources"),
			"metadata": map[string]any{"name": gitops.Text(artifact, "name"), "namespace": generator.Namespace},
		}))
	}
	return artifacts
}

// artifactRevisions returns the revisions of the sources that an artifact of Artifacts is made of.
func artifactRevisions(artifact gitops.Object, find gitops.Finder) (revisions []string) {
	for _, from := range gitops.List(artifact.Body, "sources") {
		source, _ := find.Nearest(reference(from, SourceGroup, "", artifact.Namespace))
		revisions = append(revisions, contentRevision(source.Object))
	}
	return revisions
}

// artifactFiles lays out an artifact of Artifacts. Copying follows cp: a folder goes into the target, and what a
// pattern matches keeps its path from where the pattern begins.
func artifactFiles(r gitops.Reading, artifact gitops.Object) *gitops.Files {
	copies := map[string]string{}
	for _, operation := range gitops.List(artifact.Body, "spec", "copy") {
		_, from, _ := strings.Cut(gitops.Text(operation, "from"), "/")
		to := gitops.Text(operation, "to")
		base, pattern := doublestar.SplitPattern(r.FromTop(from))
		if !strings.ContainsAny(from, "*?[{") {
			if !r.IsDir(r.FromTop(from)) {
				if strings.HasSuffix(to, "/") || to == gitops.Artifact {
					to = path.Join(to, path.Base(from))
				}
				copies[path.Clean(to)] = r.FromTop(from)
				continue
			}
			base, pattern, to = r.FromTop(from), "**", path.Join(to, path.Base(from))
		}
		r.Walk(base, func(name string, kind fs.FileMode) bool {
			inside := strings.TrimPrefix(name, base+"/")
			matches := doublestar.MatchUnvalidated(pattern, inside)
			for _, excluded := range gitops.Texts(operation, "exclude") {
				matches = matches && !doublestar.MatchUnvalidated(excluded, inside) &&
					!doublestar.MatchUnvalidated(excluded, path.Base(name))
			}
			if matches && !kind.IsDir() {
				copies[path.Join(to, inside)] = name
			}
			return true
		})
	}
	return r.WithCopies(copies)
}
