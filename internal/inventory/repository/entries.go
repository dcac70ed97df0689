package repository

import (
	"context"
	"path"
	"slices"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/fleet"
	"stile.dev/stile/internal/inventory/flux"
	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/inventory/helmfile"
	"stile.dev/stile/internal/inventory/kustomize"
	"stile.dev/stile/internal/inventory/terraform"
)

// walkEntryPoints follows the candidates that nothing else reaches. Those likeliest to reach others go first, so
// that few are followed in vain.
func (r *reader) walkEntryPoints(ctx context.Context, paths []gitPath) []*walk {
	namers := map[string][]string{}
	for _, p := range paths {
		namers[r.FromTop(p.path)] = append(namers[r.FromTop(p.path)], p.by.At.File)
	}
	isNamed := func(e entry) bool {
		return !e.always && e.bootstrap == 0 && anyAbove(e.files[0], func(dir string) bool {
			return slices.ContainsFunc(namers[dir], func(file string) bool { return !slices.Contains(e.files, file) })
		})
	}
	var tiers [4][]entry
	for _, e := range r.candidates() {
		switch named := isNamed(e); {
		case e.bootstrap > 0:
			tiers[0] = append(tiers[0], e)
		case e.leads && !named:
			tiers[1] = append(tiers[1], e)
		case e.leads:
			tiers[2] = append(tiers[2], e)
		case !named:
			tiers[3] = append(tiers[3], e)
		}
	}
	r.coverage = coverage{reached: map[string][]*walk{}, named: map[string][]*walk{}}
	var walks []*walk
	for _, tier := range tiers {
		tier = slices.DeleteFunc(tier, func(e entry) bool { return len(r.coverage.of(e)) > 0 })
		for _, w := range r.walkAll(ctx, tier) {
			r.coverage.add(w)
			walks = append(walks, w)
		}
	}
	return r.coverage.outermost(walks)
}

func (r *reader) walkAll(ctx context.Context, entries []entry) []*walk {
	walks := make([]*walk, len(entries))
	inParallel(len(entries), func(i int) { walks[i] = r.perEnvironment(ctx, r.walkFrom(ctx, entries[i])) })
	return walks
}

func (r *reader) walkFrom(ctx context.Context, e entry) *walk {
	w := &walk{Reading: gitops.NewReading(r.Repository), entry: e, written: r.written}
	w.applied = map[identity]gitops.Object{}
	w.run(ctx, r.start(ctx, w.Reading, e))
	return w
}

func (r *reader) start(ctx context.Context, reading gitops.Reading, e entry) (yield gitops.Yield) {
	switch {
	case e.bootstrap > 0:
		if kustomizations, _ := flux.Bootstraps(r.Parse(e.files[0])); e.bootstrap <= len(kustomizations) {
			yield.Objects = kustomizations[e.bootstrap-1 : e.bootstrap]
			yield.Revisions = yield.Objects[0].Revisions
		}
		return yield
	case e.environments != nil:
		return startEnvironments(ctx, reading, e)
	case e.form == chartFile:
		return startChart(ctx, reading, e.path, "")
	case e.form == fleetFile:
		return fleet.DeployFile(ctx, reading, e.files[0])
	case e.form == helmfileFile:
		return helmfile.Read(ctx, reading, e.files[0])
	case e.form == terraformFile:
		return terraform.Read(ctx, reading, e.path)
	case e.form == kustomizationFile:
		yield = kustomize.Build(ctx, reading, e.path, kustomize.Overlay{})
	default:
		for _, name := range e.files {
			yield.Objects = append(yield.Objects, reading.Load(name).Applied()...)
		}
		yield.Objects = slices.DeleteFunc(yield.Objects, func(o gitops.Object) bool {
			return roleOf(o) != plainObject && isFragment(o)
		})
	}
	yield.Objects = slices.DeleteFunc(yield.Objects, func(object gitops.Object) bool {
		return r.declared[component.Flux] && roleOf(object).deployer == component.Flux
	})
	// A Kustomization that applies the entry point itself decides what becomes of the rest, as with its variables.
	for _, object := range yield.Objects {
		dir := r.FromTop(gitops.Text(object.Body, "spec", "path"))
		isScanned := gitops.Under(e.path, dir) && kustomize.FileIn(r.Files, dir) == ""
		if roleOf(object) == fluxKustomization && dir != r.Top && (dir == e.path || isScanned) {
			return gitops.Yield{Objects: []gitops.Object{object}}
		}
	}
	return yield
}

func anyAbove(name string, test func(dir string) bool) bool {
	for ; !test(name); name = path.Dir(name) {
		if name == "." {
			return false
		}
	}
	return true
}

// coverage says which walks have reached each file, and which have named each path.
type coverage struct{ reached, named map[string][]*walk }

func (c coverage) add(w *walk) {
	for name := range w.Reached {
		c.reached[name] = append(c.reached[name], w)
	}
	for name := range w.Named {
		c.named[name] = append(c.named[name], w)
	}
}

// of returns the walks that rule an entry out: they reach it, or name a path that it lies under.
func (c coverage) of(e entry) (walks []*walk) {
	if e.bootstrap > 0 {
		return nil
	}
	walks = slices.Clone(c.reached[e.files[0]])
	if !e.always {
		anyAbove(e.files[0], func(dir string) bool {
			walks = append(walks, c.named[dir]...)
			return false
		})
	}
	return walks
}

// outermost returns the walks that no other covers. Of two that cover each other, the one stays that really reaches
// the other, and else the first.
func (c coverage) outermost(walks []*walk) []*walk {
	reaches := func(a, b *walk) bool { return a.Reached[b.entry.files[0]] }
	return slices.DeleteFunc(slices.Clone(walks), func(w *walk) bool {
		return slices.ContainsFunc(c.of(w.entry), func(other *walk) bool {
			switch {
			case other == w:
				return false
			case !slices.Contains(c.of(other.entry), w):
				return true
			case reaches(other, w) != reaches(w, other):
				return reaches(other, w)
			}
			return slices.Index(walks, other) < slices.Index(walks, w)
		})
	})
}
