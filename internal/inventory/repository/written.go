package repository

import (
	"context"
	"slices"
	"strings"
	"sync"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/argocd"
	"stile.dev/stile/internal/inventory/flux"
	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/manifest"
	"stile.dev/stile/internal/once"
)

// written finds objects wherever they are written in the repository, whether or not anything applies them.
type written struct {
	repository gitops.Repository
	names      func() []string
	byKind     once.Map[string, map[string][]gitops.Object]
	clusters   func() argocd.Clusters
}

func newWritten(r gitops.Repository, folder string) *written {
	w := &written{repository: r, names: sync.OnceValue(func() []string {
		return slices.DeleteFunc(filesUnder(r.Files, r.Top), func(name string) bool {
			return !manifest.IsFile(name) || isShelved(name, folder)
		})
	})}
	w.clusters = sync.OnceValue(func() argocd.Clusters { return argocd.ClustersOf(w.inFilesWith(argocd.SecretType)) })
	return w
}

func (w *written) inFilesWith(part string) (objects []gitops.Object) {
	for _, name := range w.names() {
		if text, err := w.repository.Text(name); err == nil && holds(text, part) {
			objects = append(objects, w.repository.Parse(name).Objects...)
		}
	}
	return objects
}

// nearest returns the object with a key that lies nearest to the first of some files, and else to the next.
// Kustomize may yet give it its namespace. One of another cluster's folder is never taken.
func (w *written) nearest(key component.Key, near ...string) (best gitops.Object, found bool) {
	byName, _ := w.byKind.Do(context.Background(), key.Kind, func() (map[string][]gitops.Object, error) {
		byName := map[string][]gitops.Object{}
		// An ExternalArtifact is written as part of an ArtifactGenerator.
		for _, object := range w.inFilesWith(strings.TrimPrefix(key.Kind, "External")) {
			for _, object := range append(flux.Artifacts(object), object) {
				byName[object.Name] = append(byName[object.Name], object)
			}
		}
		return byName, nil
	})
	var bestScore []int
	for _, object := range byName[key.Name] {
		own, other := clusterFolder(near[0]), clusterFolder(object.At.File)
		if !object.Is(key.Group, key.Kind) || own != "" && other != "" && own != other ||
			object.Namespace != "" && key.Namespace != "" && object.Namespace != key.Namespace {
			continue
		}
		var score []int
		for _, name := range near {
			score = append(score, sharedSegments(name, object.At.File))
		}
		if slices.Compare(score, bestScore) > 0 {
			best, bestScore, found = object, score, true
		}
	}
	return best, found
}

func sharedSegments(a, b string) (shared int) {
	first, second := strings.Split(a, "/"), strings.Split(b, "/")
	for shared < min(len(first), len(second)) && first[shared] == second[shared] {
		shared++
	}
	return shared
}
