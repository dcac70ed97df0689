// Package fleet reads Rancher Fleet's GitRepos, HelmOps and fleet.yaml files.
package fleet

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"strings"

	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/secret"
)

// Group is Fleet's API group.
const Group = "fleet.cattle.io"

// IsFile reports whether a file is named as a bundle's options.
func IsFile(name string) bool {
	return path.Base(name) == "fleet.yaml" || path.Base(name) == "fleet.yml"
}

func fileIn(files *gitops.Files, dir string) string {
	for _, name := range []string{"fleet.yaml", "fleet.yml"} {
		if name = path.Join(dir, name); files.Has(name) {
			return name
		}
	}
	return ""
}

// Paths returns the paths of a GitRepo, which may be patterns.
func Paths(gitRepo gitops.Object) []string {
	paths := gitops.Texts(gitRepo.Body, "spec", "paths")
	for _, entry := range gitops.List(gitRepo.Body, "spec", "bundles") {
		paths = append(paths, gitops.Text(entry, "base"))
	}
	if len(paths) == 0 {
		return []string{"."}
	}
	return paths
}

// Folders returns those paths of a GitRepo that are folders of this repository.
func Folders(r gitops.Repository, gitRepo gitops.Object) (dirs []string) {
	for _, pattern := range Paths(gitRepo) {
		for _, dir := range r.Glob(r.FromTop(pattern)) {
			if r.IsDir(dir) && (dir != r.Top || r.Holds(gitops.Text(gitRepo.Body, "spec", "repo"), "", ".")) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

// Deploy returns what a GitRepo or HelmOp installs.
func Deploy(ctx context.Context, r gitops.Reading, object gitops.Object) (yield gitops.Yield) {
	spec := gitops.Map(object.Body, "spec")
	if object.Kind == "HelmOp" {
		b := bundle{Reading: r, name: object.Name, holder: object, at: []string{"spec"}, options: spec, owner: object}
		return b.deploy(ctx, gitops.List(spec, "targets"))
	}
	var bundles []bundle
	for _, entry := range gitops.List(spec, "bundles") {
		dir := r.FromTop(gitops.Text(entry, "base"))
		if options := gitops.Text(entry, "options"); options != "" {
			b := newBundle(r, dir, path.Join(dir, options), object)
			b.name = cmp.Or(gitops.Text(b.options, "name"),
				bundleName(b.name, strings.TrimSuffix(options, path.Ext(options))))
			bundles = append(bundles, b)
		} else if r.IsDir(dir) {
			bundles = append(bundles, newBundle(r, dir, fileIn(r.Files, dir), object))
		}
	}
	dirs := Folders(r.Repository, object)
	if len(dirs) == 0 {
		r.MissWith(object.At, []any{spec["revision"], spec["branch"], Paths(object), spec["targetNamespace"]},
			"GitRepo %s deploys from %s, which is not fetched", object.Name, secret.WithoutLogin(gitops.Text(spec, "repo")))
	}
	for _, dir := range dirs {
		if r.Name(dir); spec["bundles"] == nil {
			bundles = append(bundles, bundlesUnder(r, dir, object)...)
		}
	}
	releaseOf := map[string]string{}
	for _, b := range bundles {
		releaseOf[b.name] = cmp.Or(gitops.Text(b.options, "helm", "releaseName"), shorten(b.name))
		yield.Add(b.deploy(ctx, gitops.List(spec, "targets")))
	}
	for _, release := range yield.Releases {
		for i, name := range release.DependsOn {
			release.DependsOn[i] = cmp.Or(releaseOf[name], name)
		}
	}
	return yield
}

// DeployFile returns what a fleet.yaml installs where no GitRepo is at hand.
func DeployFile(ctx context.Context, r gitops.Reading, name string) gitops.Yield {
	return newBundle(r, path.Dir(name), name, gitops.Object{}).deploy(ctx, nil)
}

// bundlesUnder returns the bundle of a path, and one for each folder below it that has a fleet.yaml.
func bundlesUnder(r gitops.Reading, top string, gitRepo gitops.Object) []bundle {
	bundles := []bundle{newBundle(r, top, fileIn(r.Files, top), gitRepo)}
	r.Walk(top, func(dir string, kind fs.FileMode) bool {
		if file := fileIn(r.Files, dir); kind.IsDir() && file != "" {
			bundles = append(bundles, newBundle(r, dir, file, gitRepo))
		}
		return true
	})
	return bundles
}

// newBundle reads a folder with the options in a file, which may be "".
func newBundle(r gitops.Reading, dir, file string, gitRepo gitops.Object) bundle {
	b := bundle{Reading: r, dir: dir, holder: gitops.Object{At: gitRepo.At}, owner: gitRepo}
	if file != "" {
		b.holder = r.Load(file).Root()
	}
	b.options = b.holder.Body
	inside := strings.TrimPrefix(dir+"/", r.Top+"/")
	b.name = cmp.Or(gitops.Text(b.options, "name"), bundleName(gitRepo.Name, inside),
		path.Base(gitops.Text(b.options, "helm", "chart")))
	return b
}
