// Package repository reads what a GitOps repository installs: it finds the entry points, follows each as its
// deployer would, names the clusters and traces every version back to the line where it is written.
package repository

import (
	"cmp"
	"context"
	"slices"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/manifest"
)

// Options are what Read needs from outside.
type Options struct {
	// Render renders a chart of the repository that makes Applications or HelmReleases.
	Render func(context.Context, component.Component) (*component.Rendering, error)
	// Cache may be nil.
	Cache *Cache
}

// A Cache lets several Reads, also concurrent ones, do identical work once. The zero value is ready to use.
type Cache = gitops.Cache

type reader struct {
	gitops.Repository
	folder  string
	survey  survey
	written *written
	// declared has the deployers that are told where to start, so that nothing else is an entry point of theirs.
	declared map[component.Deployer]bool
	coverage coverage
}

// Read returns the inventory of a tree. What is wrong with its files is listed in Skipped, and is no error.
func Read(ctx context.Context, tree *Tree, options Options) (component.Inventory, error) {
	r := &reader{
		Repository: gitops.NewRepository(tree.files, cmp.Or(options.Cache, &Cache{}), options.Render),
		folder:     tree.folder, declared: map[component.Deployer]bool{},
	}
	r.survey = surveyFolder(r.Repository, r.folder)
	paths := r.gitPaths()
	r.locateTop(paths)
	r.written = newWritten(r.Repository, r.folder)
	walks := r.walkEntryPoints(ctx, paths)
	r.trace(ctx, walks)
	dropBootstrapped(walks)
	nameClusters(walks)
	r.takeCustody(walks)
	if err := ctx.Err(); err != nil {
		return component.Inventory{}, err
	}
	forgotten := map[string][]string{}
	for _, w := range walks {
		if len(w.forgotten) > 0 {
			forgotten[w.entry.path] = w.forgotten
		}
	}
	return component.Inventory{
		Components: components(walks, tree, false), Uninstalled: components(walks, tree, true),
		Forgotten: forgotten, Objects: objects(walks), Skipped: r.skipped(walks, tree),
	}, nil
}

func (r *reader) edited(edits map[string][]byte) *reader {
	edited := *r
	edited.Repository = r.Edited(edits)
	edited.written = newWritten(edited.Repository, r.folder)
	return &edited
}

func components(walks []*walk, tree *Tree, uninstalled bool) (all []component.Component) {
	for _, w := range walks {
		for _, release := range w.releases {
			c := release.Component
			if c.Pin.File = tree.shown(c.Pin.File); !release.Exact {
				c.Pin.Column = 0
			}
			c.Namespace = cmp.Or(c.Namespace, "default")
			if release.Uninstalled == uninstalled {
				all = append(all, c)
			}
		}
	}
	key := func(c component.Component) string {
		if c.Umbrella == nil {
			return ""
		}
		return c.Umbrella.Key
	}
	compare := func(a, b component.Component) int {
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.Chart, b.Chart), cmp.Compare(key(a), key(b)), cmp.Compare(a.Deployer, b.Deployer),
			cmp.Compare(a.Pin.File, b.Pin.File), cmp.Compare(a.Pin.Line, b.Pin.Line), cmp.Compare(a.Version, b.Version))
	}
	slices.SortStableFunc(all, compare)
	return slices.CompactFunc(all, func(a, b component.Component) bool { return compare(a, b) == 0 })
}

func objects(walks []*walk) map[string][]component.Object {
	byCluster, seen := map[string][]component.Object{}, map[identity]bool{}
	for _, w := range walks {
		for _, object := range w.objects {
			if id := (identity{cluster: object.Cluster, Key: object.Key()}); !seen[id] && object.Name != "" {
				// Source is for a chart's files, and a folder named crds would make it one of theirs.
				object.Origin, object.Source = component.FromTemplate, ""
				seen[id], byCluster[id.cluster] = true, append(byCluster[id.cluster], object.Object)
			}
		}
	}
	for cluster, objects := range byCluster {
		byCluster[cluster] = manifest.Place(objects, "default")
	}
	return byCluster
}

func (r *reader) skipped(walks []*walk, tree *Tree) []component.Skip {
	all := slices.Concat(r.unlisted(walks), r.catalogPins(), r.survey.unreadable)
	for _, w := range walks {
		all = append(all, w.Skipped...)
	}
	for i := range all {
		all[i].File = tree.shown(all[i].File)
	}
	compare := func(a, b component.Skip) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Cause, b.Cause))
	}
	slices.SortFunc(all, func(a, b component.Skip) int { return cmp.Or(compare(a, b), cmp.Compare(a.Input, b.Input)) })
	var distinct []component.Skip
	for _, skip := range slices.Compact(all) {
		if last := len(distinct) - 1; last >= 0 && compare(distinct[last], skip) == 0 {
			distinct[last].Broken = distinct[last].Broken || skip.Broken
			distinct[last].Input += skip.Input
		} else {
			distinct = append(distinct, skip)
		}
	}
	return distinct
}
