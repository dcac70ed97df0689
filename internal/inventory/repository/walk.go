package repository

import (
	"cmp"
	"context"
	"slices"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/argocd"
	"stile.dev/stile/internal/inventory/fleet"
	"stile.dev/stile/internal/inventory/flux"
	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/inventory/k3s"
)

// The limits on what one entry point may bring.
const (
	maxObjects = 500_000
	maxRounds  = 100
)

// A walk follows one entry point to all that it installs.
type walk struct {
	gitops.Reading
	entry    entry
	written  *written
	releases []gitops.Release
	objects  []gitops.Object
	applied  map[identity]gitops.Object
	pending  []gitops.Object
	// owners has the object that each release comes from.
	owners    []gitops.Object
	forgotten []string
}

type identity struct {
	cluster string
	component.Key
	// destination keeps apart Applications that would get their names from a cluster whose name is not known.
	destination string
}

func (w *walk) run(ctx context.Context, start gitops.Yield) {
	w.forgotten = start.Forgotten
	w.add(w.unfold(ctx, start), gitops.Object{})
	for round := 0; len(w.pending) > 0 && ctx.Err() == nil; round++ {
		if round == maxRounds || len(w.objects) > maxObjects {
			w.Break(w.pending[0].At, "this goes on past the limit of %d levels or %d objects", maxRounds, maxObjects)
			break
		}
		batch := w.nextBatch()
		yields := make([]gitops.Yield, len(batch))
		inParallel(len(batch), func(i int) { yields[i] = w.step(ctx, batch[i]) })
		for i, yield := range yields {
			w.add(yield, batch[i])
		}
	}
	w.order()
}

// nextBatch takes the pending objects that have least to wait for. A release is read when all else is in place.
func (w *walk) nextBatch() (batch []gitops.Object) {
	patience := func(object gitops.Object) int {
		switch role := roleOf(object); {
		case !role.leads:
			return 2
		case role == fluxKustomization && slices.ContainsFunc(flux.Needs(object), func(key component.Key) bool {
			_, found := w.finder(object).Applied(key)
			return !found
		}):
			return 1
		}
		return 0
	}
	var groups [3][]gitops.Object
	for _, object := range w.pending {
		groups[patience(object)] = append(groups[patience(object)], object)
	}
	first := slices.IndexFunc(groups[:], func(group []gitops.Object) bool { return len(group) > 0 })
	w.pending = slices.Concat(groups[first+1:]...)
	return groups[first]
}

func (w *walk) finder(from gitops.Object) gitops.Finder {
	applied := func(key component.Key) (gitops.Object, bool) {
		object, found := w.applied[identity{cluster: from.Cluster, Key: key}]
		return object, found
	}
	return gitops.Finder{Applied: applied, Nearest: func(key component.Key) (gitops.Object, bool) {
		if object, found := applied(key); found {
			return object, true
		}
		object, found := w.written.nearest(key, w.entry.path, from.At.File)
		if found {
			w.Consult(object.At.File)
		}
		return object, found
	}}
}

func (w *walk) step(ctx context.Context, object gitops.Object) (yield gitops.Yield) {
	if !isServed(object) {
		w.Lose()
		w.Break(object.At, "%s has no %s in %s", component.Component{Deployer: roleOf(object).deployer}.Behaviour().Title,
			object.Kind, object.APIVersion)
		return yield
	}
	switch roleOf(object) {
	case fluxKustomization:
		yield = flux.Apply(ctx, w.Reading, object, w.finder(object))
		// The Kustomization that starts a cluster applies itself, perhaps with patches, and then counts as patched.
		i := slices.IndexFunc(yield.Objects, func(other gitops.Object) bool { return other.Key() == object.Key() })
		if i >= 0 && gitops.JSON(yield.Objects[i].Body["spec"]) != gitops.JSON(object.Body["spec"]) {
			yield = flux.Apply(ctx, w.Reading, yield.Objects[i], w.finder(object))
		}
	case helmRelease:
		yield = flux.Install(w.Reading, object, w.finder(object))
	case application:
		yield = argocd.Sync(ctx, w.Reading, object, w.written.clusters())
	case applicationSet:
		yield = argocd.Generate(ctx, w.Reading, object, w.written.clusters())
	case gitRepo, helmOp:
		yield = fleet.Deploy(ctx, w.Reading, object)
		spec := object.Body["spec"]
		yield.Revisions = []string{cmp.Or(gitops.Text(spec, "revision"), gitops.Text(spec, "branch"))}
	case helmChart:
		yield = k3s.Install(w.Reading, object, w.finder(object))
	}
	return w.unfold(ctx, yield)
}

// unfold replaces the releases of charts in the repository, and of charts that only declare, by what they stand for.
func (w *walk) unfold(ctx context.Context, folded gitops.Yield) gitops.Yield {
	yield := gitops.Yield{Objects: folded.Objects, Revisions: folded.Revisions}
	for _, release := range folded.Releases {
		inner := gitops.Yield{Releases: []gitops.Release{release}}
		if release.ChartPath != "" {
			inner = w.InstallLocal(ctx, release)
		}
		yield.Objects = append(yield.Objects, inner.Objects...)
		for _, release := range inner.Releases {
			if release.Chart != argocd.AppsChart || release.Local != nil && release.Umbrella == nil {
				yield.Releases = append(yield.Releases, release)
				continue
			}
			yield.Objects = append(yield.Objects, argocd.OfAppsChart(release)...)
			w.Skip(gitops.Place{File: release.Pin.File, Line: release.Pin.Line},
				"the chart %s makes only Applications, which are listed in its place", release.Chart)
		}
	}
	return yield
}

// add takes in what an object has brought. An object that is there already is passed over, so cycles end.
func (w *walk) add(yield gitops.Yield, parent gitops.Object) {
	revisions := sideRevisions(parent.Revisions, yield.Revisions)
	for _, release := range yield.Releases {
		if release.Held.Revisions = revisions; release.Deployer == component.Flux || release.Deployer == component.ArgoCD {
			release.Held.Destination, release.Held.Holders = release.Cluster, parent.Holders
		}
		w.releases, w.owners = append(w.releases, release), append(w.owners, parent)
	}
	for _, object := range yield.Objects {
		id, role := identity{cluster: object.Cluster, Key: object.Key()}, roleOf(object)
		if role == application {
			id.destination = gitops.JSON(component.Get(object.Body, "spec", "destination"))
		}
		if _, known := w.applied[id]; known {
			continue
		}
		object.Parent, object.Holders, object.Revisions = parent.Key(), holdersOf(object, parent), revisions
		w.applied[id], w.objects = object, append(w.objects, object)
		if role != plainObject {
			w.pending = append(w.pending, object)
		}
		w.add(gitops.Yield{Objects: flux.Artifacts(object)}, parent)
	}
}
