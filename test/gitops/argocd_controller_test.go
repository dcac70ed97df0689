//go:build unix

package gitops

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/engine"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/retry"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/deploy"
	"stile.dev/stile/internal/inventory/argocd"
	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/manifest"
	"stile.dev/stile/test/internal/fluxtest"
)

// An applicationController keeps to Argo CD's status contract for the Application widget. Each turn does one thing, so
// that every stale state in between can be seen.
type applicationController struct {
	*world
	// tracked is every object that it has applied.
	tracked map[component.Ref]component.Object
}

func now() string { return time.Now().UTC().Format(time.RFC3339) }

// withSources adds an Application's sources and their revisions to some fields, as the status has them.
func withSources(app component.Object, fields map[string]any, sources, revisions bool) map[string]any {
	var all, pins []any
	for _, source := range argocd.Sources(app.Body["spec"]) {
		copied := component.Object{Body: gitops.Map(source)}
		if component.Get(source, "helm", "skipCrds") == false {
			copied = copied.With(nil, "helm", "skipCrds")
		}
		all, pins = append(all, copied.Body), append(pins, gitops.Text(source, "targetRevision"))
	}
	for key, list := range map[string][]any{"source": all, "revision": pins} {
		switch {
		case key == "source" && !sources || key == "revision" && !revisions:
		case component.Get(app.Body, "spec", "sources") != nil:
			fields[key+"s"] = list
		default:
			fields[key] = list[0]
		}
	}
	return fields
}

func (a *applicationController) render(app component.Object) deploy.Release {
	all, _ := argocd.Components(app)
	c := all[slices.IndexFunc(all, func(c component.Component) bool { return c.Chart == "widget" })]
	chart, _ := loader.LoadArchive(bytes.NewReader(widget(c.Version).Archive()))
	values, _ := util.ToRenderValues(chart, c.Values, common.ReleaseOptions{}, nil)
	files, _ := engine.Render(chart, values)
	objects, err := manifest.Parse("widget", []byte(strings.Join(slices.Sorted(maps.Values(files)), "\n---\n")))
	if err != nil {
		a.Error(err)
	}
	objects = slices.DeleteFunc(objects, func(o component.Object) bool {
		return o.Annotation("argocd.argoproj.io/hook") != ""
	})
	return deploy.Release{Component: c, Objects: manifest.Place(objects, a.name)}
}

func (a *applicationController) reconcile(ctx context.Context) {
	app := a.find(ctx, "Application", "widget")
	state := gitops.Map(app.Body, "status", "operationState")
	switch {
	case app.Body == nil || app.Annotation("argocd.argoproj.io/skip-reconcile") == "true":
	case component.Get(app.Body, "metadata", "deletionTimestamp") != nil:
		for ref := range a.tracked {
			_ = a.Cluster.Delete(ctx, ref)
		}
		_ = a.update(ctx, app.With(nil, "metadata", "finalizers"))
	case app.Body["operation"] == nil:
		a.compare(ctx, app)
	case state == nil || state["finishedAt"] != nil:
		_ = a.update(ctx, app.With(map[string]any{
			"phase": "Running", "startedAt": now(), "operation": app.Body["operation"],
			"syncResult": withSources(app, map[string]any{"revision": ""}, true, true),
		}, "status", "operationState"))
	case state["phase"] == "Terminating":
		a.finish(ctx, "Failed", "Operation terminated")
	default:
		a.sync(ctx, app)
	}
}

func (a *applicationController) sync(ctx context.Context, app component.Object) {
	to := a.render(app)
	to.Options.Prune = new(gitops.True(app.Body, "operation", "sync", "prune"))
	for _, object := range to.Objects {
		a.tracked[object.Ref] = object
	}
	err := a.Cluster.Upgrade(ctx, deploy.Release{Component: to.Component,
		Objects: slices.Collect(maps.Values(a.tracked))}, to)
	switch {
	case err != nil:
		a.finish(ctx, "Failed", "one or more objects failed to apply, reason: "+err.Error())
	case to.Version == "3.0.0": // the hook waits for a healthy Deployment
	default:
		a.finish(ctx, "Succeeded", "successfully synced (all tasks run)")
	}
}

func (a *applicationController) finish(ctx context.Context, phase, message string) {
	_ = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		app := a.find(ctx, "Application", "widget").With(nil, "operation")
		for key, value := range map[string]string{"phase": phase, "message": message, "finishedAt": now()} {
			app = app.With(value, "status", "operationState", key)
		}
		if history := gitops.List(app.Body, "status", "history"); phase == "Succeeded" {
			entry := withSources(app, map[string]any{"id": int64(len(history)), "deployedAt": now()}, true, true)
			app = app.With(append(history, entry), "status", "history")
		}
		return a.update(ctx, app)
	})
}

func (a *applicationController) compare(ctx context.Context, app component.Object) {
	wanted := a.render(app)
	sync, health, differs := "Synced", "Healthy", false
	var resources []any
	all := maps.Clone(a.tracked)
	for _, object := range wanted.Objects {
		all[object.Ref] = object
	}
	for _, ref := range slices.SortedFunc(maps.Keys(all), func(a, b component.Ref) int {
		return strings.Compare(a.Name, b.Name)
	}) {
		live := a.find(ctx, ref.Kind, ref.Name)
		isLeftover := !slices.ContainsFunc(wanted.Objects, func(o component.Object) bool { return o.Ref == ref })
		if isLeftover && live.Body == nil {
			continue
		}
		resource := map[string]any{"group": ref.Group(), "version": "v1", "kind": ref.Kind, "namespace": a.name,
			"name": ref.Name, "status": "Synced"}
		if isLeftover || live.Annotation(corev1.LastAppliedConfigAnnotation) != gitops.JSON(all[ref].Body) {
			sync, resource["status"], resource["requiresPruning"] = "OutOfSync", "OutOfSync", isLeftover
			differs = differs || !isLeftover || wanted.Behaviour().Prunes && !live.Has(component.ArgoKeep)
		}
		if s := live.Body["status"]; ref.Kind == "Deployment" &&
			(component.Get(s, "observedGeneration") != fluxtest.Generation(live) ||
				component.Get(s, "replicas") != int64(1) || component.Get(s, "availableReplicas") != int64(1)) {
			health = "Progressing"
		}
		resources = append(resources, resource)
	}
	compared := withSources(app, map[string]any{"destination": component.Get(app.Body, "spec", "destination")}, true,
		false)
	next := app.With(withSources(app, map[string]any{"status": sync, "comparedTo": compared}, false, true), "status",
		"sync").
		With(health, "status", "health", "status").With(resources, "status", "resources").
		With(now(), "status", "reconciledAt").
		With(nil, "metadata", "annotations", "argocd.argoproj.io/refresh")
	automated, state := gitops.Map(app.Body, "spec", "syncPolicy", "automated"),
		gitops.Map(app.Body, "status", "operationState")
	tried := gitops.JSON(argocd.Sources(state["syncResult"])) == gitops.JSON(argocd.Sources(compared))
	if differs && automated != nil && (!tried || state["phase"] == "Succeeded" && automated["selfHeal"] == true) {
		next = next.With(nil, "status", "operationState").With(map[string]any{
			"initiatedBy": map[string]any{"automated": true},
			"sync":        withSources(app, map[string]any{"prune": automated["prune"] == true}, true, true),
		}, "operation")
	}
	if gitops.JSON(next.Body) != gitops.JSON(app.Body) && ctx.Err() == nil {
		if err := a.update(ctx, next); err != nil && !strings.Contains(err.Error(), "has been modified") {
			a.Log(err)
		}
	}
}
