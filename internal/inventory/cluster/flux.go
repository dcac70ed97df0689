package cluster

import (
	"cmp"
	"context"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/flux"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/manifest"
	"stile.dev/stile/internal/secret"
)

// helmReleases returns what Flux's HelmReleases declare, and whether all of them were seen.
func (r *reader) helmReleases(ctx context.Context) ([]component.Component, bool) {
	objects, complete := r.declarations(ctx, flux.HelmGroup+"/v2", "HelmRelease", "Flux's HelmReleases")
	var references sync.Map // of each key, a function that fetches its object once
	for _, object := range objects {
		references.Store(object.Key(), func() (component.Object, error) { return object, nil })
	}
	components := make([]component.Component, len(objects))
	inParallel(len(objects), func(i int) {
		var unread []string
		c, err := flux.Release(objects[i], func(key component.Key) (component.Object, bool) {
			get, _ := references.LoadOrStore(key, sync.OnceValues(func() (component.Object, error) { return r.get(ctx, key) }))
			object, err := get.(func() (component.Object, error))()
			if err != nil {
				unread = append(unread, "its "+key.Kind+" "+key.Name+": "+kube.Why(err))
			}
			return object, object.Body != nil
		})
		if err != nil {
			r.miss("in %s, %v", objects[i].Namespace, err)
			return
		}
		c.Skipped = append(c.Skipped, unread...)
		components[i] = withFluxStatus(c, objects[i])
	})
	return slices.DeleteFunc(components, func(c component.Component) bool { return c.Name == "" }), complete
}

// get returns the zero object where there is none.
func (r *reader) get(ctx context.Context, key component.Key) (component.Object, error) {
	var body map[string]any
	var err error
	if resource, served := r.apis.Nearest(key.Group+"/", key.Kind); served {
		err = r.client.Get(ctx, resource, key.Namespace, key.Name, &body)
	}
	if apierrors.IsNotFound(err) {
		err = nil
	}
	return manifest.New(body, ""), err
}

// withFluxStatus adds what the controller says: which release it has installed, and how that stands.
func withFluxStatus(c component.Component, object component.Object) component.Component {
	spec, status := object.Body["spec"], object.Body["status"]
	c.Cluster = cmp.Or(component.At[string](spec, "kubeConfig", "secretRef", "name"),
		component.At[string](spec, "kubeConfig", "configMapRef", "name"))
	c.Release = &component.Release{}
	c.Version = cmp.Or(component.At[string](status, "lastAppliedRevision"), c.Version)
	for _, snapshot := range component.At[[]any](status, "history") {
		if component.At[string](snapshot, "status") == "deployed" {
			c.Name = cmp.Or(component.At[string](snapshot, "name"), c.Name)
			c.Namespace = cmp.Or(component.At[string](snapshot, "namespace"), c.Namespace)
			c.Version = cmp.Or(component.At[string](snapshot, "chartVersion"), c.Version)
			c.Release.Revision = int(component.At[int64](snapshot, "version"))
			break
		}
	}
	c.Version = flux.ChartVersion(c.Version)
	storage := cmp.Or(component.At[string](status, "storageNamespace"),
		component.At[string](spec, "storageNamespace"), object.Namespace)
	if c.Options.StorageNamespace = ""; storage != c.Namespace {
		c.Options.StorageNamespace = storage
	}
	for _, condition := range component.At[[]any](status, "conditions") {
		if component.Get(condition, "type") == "Stalled" && component.Get(condition, "status") == "True" {
			c.Release.State = component.Stalled
			c.Release.Message = secret.For(c).Clean(component.At[string](condition, "message"))
		}
	}
	if component.At[bool](spec, "suspend") {
		c.Release.State, c.Release.Message = component.Suspended, ""
	}
	return c
}

// joinFlux makes one component of each HelmRelease and the release that it owns, and returns the other releases too.
func joinFlux(declared, stored []component.Component, unseen gap) (joined, unowned []component.Component) {
	unowned = slices.Clone(stored)
	for _, c := range declared {
		index := slices.IndexFunc(unowned, func(release component.Component) bool {
			return c.Cluster == "" && release.Name == c.Name && storedIn(release) == storedIn(c)
		})
		switch {
		case index >= 0:
			c = withRelease(c, unowned[index])
			unowned = slices.Delete(unowned, index, index+1)
		case c.Cluster == "" && unseen.covers(storedIn(c)):
			c.Skipped = append(c.Skipped, "its stored manifest: its release Secret could not be read")
		}
		joined = append(joined, c)
	}
	return joined, unowned
}

func withRelease(c, stored component.Component) component.Component {
	c.Chart, c.Version = stored.Chart, flux.ChartVersion(stored.Version)
	c.ReadRendered = stored.ReadRendered
	c.Options.Apply = cmp.Or(c.Options.Apply, stored.Options.Apply)
	// Flux upgrades with the values that are declared now. Where some are out of reach, the last ones are nearest.
	if len(c.Skipped) > 0 {
		c.Values = stored.Values
	}
	release := *stored.Release
	if c.Release.State != "" {
		release.State, release.Message = c.Release.State, secret.For(stored).Clean(c.Release.Message)
	}
	c.Release = &release
	return c
}
