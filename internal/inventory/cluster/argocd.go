package cluster

import (
	"cmp"
	"context"
	"slices"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/argocd"
)

// applications returns what Argo CD's Applications install. For one that targets another cluster, Cluster is the
// destination's URL, or else its name.
func (r *reader) applications(ctx context.Context) (components []component.Component) {
	objects, _ := r.declarations(ctx, argocd.Group+"/v1alpha1", "Application", "Argo CD's Applications")
	for _, application := range objects {
		installed, err := argocd.Components(application)
		if err != nil {
			r.miss("in %s, %v", application.Namespace, err)
		}
		for _, c := range installed {
			c.Cluster = r.destination(application)
			c.Version = cmp.Or(argocd.SyncedVersion(application, c.Chart), c.Version)
			c.Release = syncState(application)
			components = append(components, c)
		}
	}
	return components
}

func (r *reader) destination(application component.Object) string {
	destination := component.Get(application.Body, "spec", "destination")
	where := cmp.Or(component.At[string](destination, "server"), component.At[string](destination, "name"))
	if where == "in-cluster" || r.client.IsAt(where) {
		return ""
	}
	return where
}

func syncState(application component.Object) *component.Release {
	phase := component.At[string](application.Body, "status", "operationState", "phase")
	if application.Body["operation"] != nil || slices.Contains([]string{"Running", "Terminating"}, phase) {
		return &component.Release{State: component.Syncing}
	}
	return &component.Release{}
}
