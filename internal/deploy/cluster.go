// Package deploy installs, upgrades, rolls back and uninstalls a component's rendered objects as its deployer would.
// It never renders a chart, and waits for neither hooks nor workloads.
package deploy

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/manifest"
)

// patience bounds each wait for the API server itself, such as for a CRD to be served or an object to go.
const patience = time.Minute

// A Release is a component with the objects that it renders to.
type Release struct {
	component.Component
	Objects []component.Object
	// ForceConflicts takes fields from their other managers, even where the deployer would not by itself.
	ForceConflicts bool
}

// Behaviour returns what the deployer does with this release.
func (r Release) Behaviour() component.Behaviour {
	behaviour := r.Component.Behaviour()
	behaviour.Forces = behaviour.Forces || r.ForceConflicts
	return behaviour
}

// where returns the release's objects that pass a test.
func (r Release) where(test func(component.Object) bool) []component.Object {
	return slices.DeleteFunc(slices.Clone(r.Objects), func(o component.Object) bool { return !test(o) })
}

// A Refusal is the failure of one object.
type Refusal struct {
	Object component.Ref
	// Err is or wraps the API server's answer, a meta.NoKindMatchError or ErrNotOwned.
	Err error
}

// Refusals is the error of an action that failed over particular objects.
type Refusals []Refusal

func (r Refusals) Error() string {
	lines := make([]string, len(r))
	for i, refusal := range r {
		lines[i] = refusal.Object.String() + ": " + refusal.Err.Error()
	}
	return strings.Join(lines, "\n")
}

func (r *Refusals) note(object component.Ref, err error) {
	if err != nil {
		*r = append(*r, Refusal{Object: object, Err: err})
	}
}

func (r Refusals) orNil() error {
	if len(r) == 0 {
		return nil
	}
	return r
}

// A Cluster is where releases are deployed.
type Cluster struct {
	config    *rest.Config
	client    dynamic.Interface
	discovery discovery.CachedDiscoveryInterface
	mapper    meta.ResettableRESTMapper
	// crdWritten is when a CRD was last sent: see AwaitSchemas.
	crdWritten atomic.Pointer[time.Time]
}

// NewCluster makes no request.
func NewCluster(config *rest.Config) (*Cluster, error) {
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	uncached, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	cached := memory.NewMemCacheClient(uncached)
	return &Cluster{
		config: config, client: client, discovery: cached, mapper: restmapper.NewDeferredDiscoveryRESTMapper(cached),
	}, nil
}

// Resource returns a client for the objects of a reference's kind and version in its namespace, or in all of them.
func (c *Cluster) Resource(ref component.Ref) (dynamic.ResourceInterface, error) {
	return c.resource(ref, ref.Version())
}

func (c *Cluster) resource(ref component.Ref, versions ...string) (dynamic.ResourceInterface, error) {
	mapping, err := c.mapper.RESTMapping(schema.GroupKind{Group: ref.Group(), Kind: ref.Kind}, versions...)
	if err != nil {
		return nil, err
	}
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		return c.client.Resource(mapping.Resource), nil
	}
	return c.client.Resource(mapping.Resource).Namespace(ref.Namespace), nil
}

// NearestResource is like Resource, but falls back on the preferred version.
func (c *Cluster) NearestResource(ref component.Ref) (dynamic.ResourceInterface, error) {
	if resource, err := c.Resource(ref); !meta.IsNoMatchError(err) {
		return resource, err
	}
	return c.resource(ref)
}

// Get returns a live object, or nil where there is none or its kind is not served.
func (c *Cluster) Get(ctx context.Context, ref component.Ref) (*component.Object, error) {
	live, err := c.get(ctx, ref)
	// The kind may have come since discovery, or its version gone.
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err) {
		c.mapper.Reset()
		live, err = c.get(ctx, ref)
	}
	return live, ignoreAbsence(err)
}

func (c *Cluster) get(ctx context.Context, ref component.Ref) (*component.Object, error) {
	resource, err := c.NearestResource(ref)
	if err != nil {
		return nil, err
	}
	live, err := resource.Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return new(manifest.New(live.Object, "")), nil
}

// Delete deletes an object if it exists, and waits until it has gone or nothing but a finalizer can make it go.
func (c *Cluster) Delete(ctx context.Context, ref component.Ref) error {
	resource, err := c.NearestResource(ref)
	if err == nil {
		options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
		err = resource.Delete(ctx, ref.Name, options)
	}
	if err != nil {
		return ignoreAbsence(err)
	}
	return c.awaitGone(ctx, ref)
}

// awaitGone gives up quietly on what a finalizer holds: whatever needs the object gone will fail in its own words.
func (c *Cluster) awaitGone(ctx context.Context, ref component.Ref) error {
	limit := 5 * time.Second
	if ref.IsCRD() {
		limit = patience
	}
	err := poll(ctx, limit, func(ctx context.Context) (bool, error) {
		live, err := c.Get(ctx, ref)
		if live == nil && ref.IsCRD() {
			c.mapper.Reset()
		}
		return live == nil || component.Get(live.Body, "metadata", "deletionTimestamp") == nil, err
	})
	if wait.Interrupted(err) {
		return ctx.Err()
	}
	return err
}

// poll bounds the polling and not the requests, which a timeout would cut off in the middle.
func poll(ctx context.Context, limit time.Duration, done wait.ConditionWithContextFunc) error {
	return wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, limit, true, func(context.Context) (bool, error) {
		return done(ctx)
	})
}

func ignoreAbsence(err error) error {
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil
	}
	return err
}
