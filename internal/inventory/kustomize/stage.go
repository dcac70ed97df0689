package kustomize

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"stile.dev/stile/internal/inventory/gitops"
)

// maxObjects bounds a build, in which bases that share bases multiply.
const maxObjects = 100_000

// A stage gathers all that one build needs.
type stage struct {
	gitops.Reading
	ctx     context.Context
	folders []*folder
	byName  map[string]*folder
	// files are named by their index, as /f0.
	files []string
	// written finds an object by its originKey.
	written map[string]gitops.Object
	// names are those of the ConfigMaps and Secrets that are written or generated.
	names map[string]bool
	// patches has the text of everything that edits objects, and copies says that fields are copied between them.
	patches strings.Builder
	copies  bool
	// partial is set where objects are left out that a patch might look for.
	partial bool
}

// A folder is a kustomization whose paths are the stage's.
type folder struct {
	types.Kustomization
	dir    string
	at     gitops.Place
	staged string
	open   bool
	// size counts the objects and kustomizations that building it meets.
	size     int
	releases []gitops.Release
	// unrepeated has the edits that reach its objects and are not handed on to its charts.
	unrepeated []any
}

func (s *stage) addFile(text string) string {
	s.files = append(s.files, text)
	return fmt.Sprintf("/f%d", len(s.files)-1)
}

// addFolder stages a kustomization. What cannot be read is noted and left out, so that the rest is still built.
func (s *stage) addFolder(dir string, written gitops.Object, overlay Overlay) *folder {
	f := &folder{dir: dir, at: written.At, staged: fmt.Sprintf("k%d", len(s.folders)), open: true, size: 1}
	s.folders, s.byName[dir] = append(s.folders, f), f
	defer func() { f.open = false }()
	f.releases, s.partial = overlay.Releases, s.partial || len(overlay.Releases) > 0
	k, err := decode(written.Body)
	if err == nil {
		err = overlay.apply(&k)
	}
	if err != nil {
		s.lose(written.At, "%v", err)
		k = types.Kustomization{}
	}
	// Only fields that are known to name no file are taken over as they are.
	f.Kustomization = types.Kustomization{
		TypeMeta: types.TypeMeta{Kind: k.Kind}, MetaData: &types.ObjectMeta{Name: f.staged},
		NamePrefix: k.NamePrefix, NameSuffix: k.NameSuffix, Namespace: k.Namespace, Labels: k.Labels,
		CommonAnnotations: k.CommonAnnotations, Images: k.Images, Replicas: k.Replicas,
		GeneratorOptions: k.GeneratorOptions,
	}
	for _, resource := range k.Resources {
		f.Resources = append(f.Resources, s.addResource(f, written, resource)...)
	}
	s.addCharts(f, written)
	s.addGenerators(f, k)
	for _, name := range k.Components {
		f.Components = append(f.Components, s.addResource(f, written, name)...)
	}
	s.addTransformers(f, k)
	f.transformCharts(f)
	return f
}

// lose notes a part of the build that cannot be read.
func (s *stage) lose(at gitops.Place, format string, args ...any) {
	s.partial = true
	s.Break(at, format, args...)
}

// addResource stages an entry of resources or components, and returns what stands for it, if anything.
func (s *stage) addResource(f *folder, written gitops.Object, entry string) []string {
	at, field := placeOf(written, entry)
	if isRemote(entry) && !s.Has(path.Join(f.dir, entry)) {
		s.addRemote(f, written, entry, at, field)
		return nil
	}
	name := path.Join(f.dir, entry)
	resolved, kind, err := s.Resolve(name)
	switch {
	case path.IsAbs(entry):
		s.lose(at, "%s: %v", entry, gitops.ErrOutside)
	case err != nil:
		s.lose(at, "%s: %v", entry, err)
	case !kind.IsDir():
		return []string{s.addObjects(f, name)}
	case s.byName[resolved] != nil && s.byName[resolved].open:
		s.lose(at, "%s leads back to this kustomization", entry)
	case s.byName[resolved] == nil && FileIn(s.Files, resolved) == "":
		s.lose(at, "the folder %s has no kustomization.yaml", entry)
	default:
		base := s.byName[resolved]
		if base == nil {
			base = s.addFolder(resolved, s.loadKustomization(FileIn(s.Files, resolved)), Overlay{})
		}
		if f.size = min(f.size+base.size, maxObjects+1); f.size <= maxObjects {
			if base.Kind == types.ComponentKind {
				base.transformCharts(f)
			}
			f.releases = append(f.releases, base.releases...)
		}
		return []string{"../" + base.staged}
	}
	return nil
}

// placeOf finds an entry in a kustomization.
func placeOf(written gitops.Object, entry string) (gitops.Place, []string) {
	for _, list := range []string{"resources", "bases", "components"} {
		if i := slices.Index(gitops.List(written.Body, list), any(entry)); i >= 0 && written.Node != nil {
			field := []string{list, gitops.Index(i)}
			return gitops.Place{File: written.At.File, Line: gitops.Lookup(written.Node, field...).Line}, field
		}
	}
	return written.At, nil
}

func (s *stage) load(name string) *gitops.File {
	file := s.Load(name)
	s.partial = s.partial || file.Fault != nil
	return file
}

func (s *stage) loadKustomization(name string) gitops.Object {
	file := s.load(name)
	written := file.Root()
	if cause := refusal(written); cause != "" && file.Fault == nil {
		s.lose(written.At, "%s", cause)
	}
	return written
}

// originKey is an annotation that Kustomize keeps even through a patch that replaces all annotations.
const originKey = "internal.config.kubernetes.io/stile-origin"

func origin(file *gitops.File, i int) string { return file.Name + "#" + gitops.Index(i) }

// addObjects stages the objects of a file, each marked with where it comes from.
func (s *stage) addObjects(f *folder, name string) string {
	file := s.load(name)
	for i, object := range file.Objects {
		s.written[origin(file, i)] = object
		s.names[object.Name] = s.names[object.Name] || object.Is("", "ConfigMap", "Secret")
		if object.Name == "" && object.Group() != "kustomize.config.k8s.io" {
			s.lose(object.At, "this %s has no metadata.name", object.Kind)
		}
	}
	f.size += len(file.Objects)
	text, _ := gitops.Cached(s.ctx, s.Cache, fmt.Sprintf("staged %x %s", file.Sum, file.Name), func() (string, error) {
		var documents []string
		for i, object := range file.Objects {
			if object.Name != "" {
				documents = append(documents, gitops.JSON(withOrigin(object, origin(file, i))))
			}
		}
		return strings.Join(documents, "\n---\n"), nil
	})
	return s.addFile(text)
}

func withOrigin(object gitops.Object, origin string) map[string]any {
	annotations := map[string]any{}
	for key, value := range gitops.Map(object.Body, "metadata", "annotations") {
		annotations[key] = gitops.Text(value)
	}
	annotations[originKey] = origin
	return gitops.WithField(object.Body, map[string]any{"name": object.Name, "annotations": annotations}, "metadata")
}

// An Overlay is what Flux or Argo CD adds to a folder's kustomization before building it.
type Overlay struct {
	// Fields are as a kustomization writes them. Lists are appended, and the others replace.
	Fields map[string]any
	At     gitops.Place
	// Releases are charts whose objects the deployer adds to the resources.
	Releases []gitops.Release
}

func (o Overlay) apply(k *types.Kustomization) error {
	if len(o.Fields) == 0 {
		return nil
	}
	over, err := decode(o.Fields)
	k.Namespace = cmp.Or(over.Namespace, k.Namespace)
	k.NamePrefix, k.NameSuffix = cmp.Or(over.NamePrefix, k.NamePrefix), cmp.Or(over.NameSuffix, k.NameSuffix)
	k.Resources, k.Components = append(k.Resources, over.Resources...), append(k.Components, over.Components...)
	k.Patches, k.Images = append(k.Patches, over.Patches...), append(k.Images, over.Images...)
	k.Labels = append(k.Labels, over.Labels...)
	return err
}
