package controller

import (
	"context"
	"fmt"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/member"
	"stile.dev/stile/internal/ownapi"
)

// A link is all that an agent sees of its hub: its own FleetCluster, and the releases.
type link struct {
	key   client.ObjectKey
	hub   client.Client
	cache cache.Cache
	// hasReleases says that the cache has once been filled.
	hasReleases func() bool
	// worker is woken by each change.
	worker atomic.Pointer[member.Worker]
}

// newLink makes no request, not even for discovery, so that it works while the hub is away.
func newLink(ctx context.Context, config *rest.Config, key client.ObjectKey) (l *link, err error) {
	own := &metav1.PartialObjectMetadata{}
	own.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("FleetCluster"))
	kinds := meta.NewDefaultRESTMapper(nil)
	kinds.Add(own.GroupVersionKind(), meta.RESTScopeNamespace)
	kinds.Add(v1alpha1.GroupVersion.WithKind("PlatformRelease"), meta.RESTScopeRoot)

	l = &link{key: key}
	l.hub, err = client.New(config, client.Options{Scheme: ownapi.Scheme(), Mapper: kinds, FieldOwner: ownapi.FieldManager})
	if err != nil {
		return nil, err
	}
	l.cache, err = cache.New(config, cache.Options{
		Scheme: ownapi.Scheme(), Mapper: kinds, DefaultTransform: cache.TransformStripManagedFields(),
		ByObject: map[client.Object]cache.ByObject{own: {
			Namespaces: map[string]cache.Config{key.Namespace: {}}, Field: fields.OneTermEqualSelector("metadata.name", key.Name),
		}},
	})
	if err != nil {
		return nil, err
	}
	for _, kind := range []client.Object{own, &v1alpha1.PlatformRelease{}} {
		informer, err := l.cache.GetInformer(ctx, kind, cache.BlockUntilSynced(false))
		if err == nil {
			_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
				AddFunc: l.wake, DeleteFunc: l.wake, UpdateFunc: func(_, changed any) { l.wake(changed) },
			})
		}
		if err != nil {
			return nil, err
		}
		if kind != own {
			l.hasReleases = informer.HasSynced
		}
	}
	return l, nil
}

func (l *link) wake(any) {
	if worker := l.worker.Load(); worker != nil {
		worker.Wake()
	}
}

// releases asks the hub itself until the cache is filled, which may be a minute after a hub is back.
func (l *link) releases(ctx context.Context) ([]v1alpha1.PlatformRelease, error) {
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	var from client.Reader = l.hub
	if l.hasReleases() {
		from = l.cache
	}
	var list v1alpha1.PlatformReleaseList
	if err := from.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("reading the hub's releases: %w", err)
	}
	return list.Items, nil
}
