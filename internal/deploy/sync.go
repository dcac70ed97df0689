package deploy

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"strings"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"stile.dev/stile/internal/component"
)

const argoPrefix = "argocd.argoproj.io/"

type phase int

const (
	never phase = iota
	preSync
	inSync
	postSync
)

// A task is one object of a sync.
type task struct {
	component.Object
	hook  bool
	phase phase
	wave  int
}

// sync goes from one render to another as Argo CD does, or as kubectl apply where there are neither hooks nor pruning.
// There is no release: an install, an upgrade and a rollback are all the same.
func (c *Cluster) sync(ctx context.Context, from, to Release) error {
	tasks, pruned := plan(to), false
	for rest := tasks; len(rest) > 0 || !pruned; {
		if !pruned && (len(rest) == 0 || rest[0].phase > preSync) {
			if err := c.prune(ctx, from, to); err != nil {
				return err
			}
			pruned = true
			continue
		}
		size := 1
		for size < len(rest) && rest[size].phase == rest[0].phase && rest[size].wave == rest[0].wave {
			size++
		}
		if err := c.syncWave(ctx, to.Behaviour(), rest[:size]); err != nil {
			return err
		}
		rest = rest[size:]
	}
	var refusals Refusals
	for _, t := range tasks {
		if t.hook && to.Behaviour().DeletesAfter(t.Object) {
			refusals.note(t.Ref, c.Delete(ctx, t.Ref))
		}
	}
	return refusals.orNil()
}

// plan orders a release's objects by phase, wave and kind.
func plan(r Release) []task {
	behaviour := r.Behaviour()
	var tasks []task
	for _, object := range r.Objects {
		t := task{Object: object, phase: inSync}
		if behaviour.Hooks {
			t = argoTask(object)
		}
		if t.phase != never && (object.Origin != component.FromCRDsFolder || behaviour.CRDs != component.CRDsIgnored) {
			tasks = append(tasks, t)
		}
	}
	rank := func(t task) uint { return uint(slices.Index(releaseutil.InstallOrder, t.Kind)) } // unknown kinds go last
	slices.SortStableFunc(tasks, func(a, b task) int {
		return cmp.Or(cmp.Compare(a.phase, b.phase), cmp.Compare(a.wave, b.wave), cmp.Compare(rank(a), rank(b)))
	})
	return tasks
}

// argoTask reads Argo CD's annotations, or else Helm's, which it maps to its own.
func argoTask(object component.Object) task {
	t := task{Object: object, hook: true}
	t.wave, _ = strconv.Atoi(cmp.Or(object.Annotation(argoPrefix+"sync-wave"), object.Annotation("helm.sh/hook-weight")))
	own := object.AnnotationList(component.ArgoHook)
	switch {
	case slices.Contains(own, "PreSync"), len(own) == 0 && object.RunsOn("pre-install", "pre-upgrade"):
		t.phase = preSync
	case slices.Contains(own, "PostSync"), len(own) == 0 && object.RunsOn("post-install", "post-upgrade"):
		t.phase = postSync
	case slices.Contains(own, "Sync"):
		t.phase = inSync
	case len(own) == 0 && (object.Origin != component.FromHook || object.RunsOn("crd-install")):
		t.phase, t.hook = inSync, false
	}
	if t.hook && component.Get(object.Body, "metadata", "name") == nil {
		t.Name += strings.ToLower(rand.Text()[:7])
		t.Object = t.With(t.Name, "metadata", "name")
	}
	return t
}

func (c *Cluster) syncWave(ctx context.Context, behaviour component.Behaviour, wave []task) error {
	var refusals Refusals
	var crds []component.Object
	for _, t := range wave {
		if !t.IsCRD() {
			if err := c.AwaitCRDs(ctx, crds); err != nil {
				return err
			}
			crds = nil
		} else {
			crds = append(crds, t.Object)
		}
		refusals.note(t.Ref, c.syncOne(ctx, behaviour, t))
	}
	return cmp.Or(c.AwaitCRDs(ctx, crds), refusals.orNil())
}

func (c *Cluster) syncOne(ctx context.Context, behaviour component.Behaviour, t task) error {
	if behaviour.DeletesFirst(t.Object) {
		if err := c.Delete(ctx, t.Ref); err != nil {
			return err
		}
	}
	// A replace, like a server-side apply, writes no last-applied annotation.
	if behaviour.ApplyModeOf(t.Object) == component.ServerSide || behaviour.SyncOption(t.Object, "Replace=true") {
		return c.ApplyServerSide(ctx, t.Object, behaviour.FieldManager)
	}
	return c.Send(ctx, t.Ref, func() error { return c.applyClientSide(ctx, t.Object, behaviour.FieldManager) })
}

func (c *Cluster) prune(ctx context.Context, from, to Release) error {
	behaviour := to.Behaviour()
	staying := map[component.Key]bool{}
	for _, object := range to.Objects {
		staying[object.Key()] = true
	}
	var refusals Refusals
	for _, t := range plan(from) {
		if t.hook || staying[t.Key()] || !behaviour.Prunes || t.IsCRD() && !behaviour.PrunesCRDs {
			continue
		}
		live, err := c.Get(ctx, t.Ref)
		if live != nil && !live.Has(behaviour.Keep) {
			err = c.Delete(ctx, t.Ref)
		}
		refusals.note(t.Ref, err)
	}
	return refusals.orNil()
}
