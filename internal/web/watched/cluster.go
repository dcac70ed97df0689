// Package watched is the dashboard's view of a real cluster: one set of watches, however many browsers look.
package watched

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	authenticationv1 "k8s.io/api/authentication/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/run"
	"stile.dev/stile/internal/status/gather"
	"stile.dev/stile/internal/web"
)

const (
	// A watch that has hung looks like a quiet one, so a question goes along the same connection at every pulse.
	pulse, patience = 2 * time.Second, 10 * time.Second
	retryTime       = time.Second
)

// A Cluster is a web.Source.
type Cluster struct {
	api       client.WithWatch
	transport http.RoundTripper
	audit     io.Writer

	mutex                             sync.Mutex
	fleets, releases, clusters, plans kind
	probed, vacant                    bool
	leader                            *coordinationv1.Lease
	revision                          uint64
	// heard is when all was last known to be current, and lost why it no longer is.
	heard time.Time
	lost  string
}

// New makes no request. The audit log takes what is commenced.
func New(config *rest.Config, audit io.Writer) (*Cluster, error) {
	connection, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	c := &Cluster{
		transport: connection.Transport, audit: audit, lost: "It has not been read yet.",
		fleets:   kind{plural: "fleets", empty: &v1alpha1.FleetList{}},
		releases: kind{plural: "platformreleases", empty: &v1alpha1.PlatformReleaseList{}},
		clusters: kind{plural: "fleetclusters", empty: &v1alpha1.FleetClusterList{}},
		plans:    kind{plural: "updateplans", empty: &v1alpha1.UpdatePlanList{}, home: ownapi.Namespace},
	}
	// Discovery takes no context, so it could hang for ever.
	known := meta.NewDefaultRESTMapper(nil)
	known.Add(v1alpha1.GroupVersion.WithKind("Fleet"), meta.RESTScopeRoot)
	known.Add(v1alpha1.GroupVersion.WithKind("PlatformRelease"), meta.RESTScopeRoot)
	known.Add(v1alpha1.GroupVersion.WithKind("FleetCluster"), meta.RESTScopeNamespace)
	known.Add(v1alpha1.GroupVersion.WithKind("UpdatePlan"), meta.RESTScopeNamespace)
	known.Add(coordinationv1.SchemeGroupVersion.WithKind("Lease"), meta.RESTScopeNamespace)
	known.Add(authenticationv1.SchemeGroupVersion.WithKind("SelfSubjectReview"), meta.RESTScopeRoot)
	c.api, err = client.NewWithWatch(config, client.Options{
		Scheme: ownapi.Scheme(), Mapper: known, HTTPClient: connection, FieldOwner: ownapi.FieldManager, Log: logr.FromSlogHandler(slog.DiscardHandler),
	})
	return c, err
}

func (c *Cluster) kinds() []*kind { return []*kind{&c.fleets, &c.releases, &c.clusters, &c.plans} }

// Run watches until the context ends. After any failure it starts over, on a new connection.
func (c *Cluster) Run(ctx context.Context) error {
	for {
		group, together := errgroup.WithContext(ctx)
		for _, k := range c.kinds() {
			group.Go(func() error { return c.follow(together, k) })
		}
		group.Go(func() error { return c.probe(together) })
		why := reasonOf(group.Wait())
		if ctx.Err() != nil {
			return ctx.Err()
		}
		c.edit(func() bool {
			for _, k := range c.kinds() {
				k.current = false
			}
			c.probed, c.lost = false, why
			return true
		})
		if err := sleep(ctx, retryTime); err != nil {
			return err
		}
		utilnet.CloseIdleConnectionsFor(c.transport)
	}
}

func reasonOf(err error) string {
	switch {
	case apierrors.IsUnauthorized(err):
		return "It refuses your login, which may have expired."
	case errors.Is(err, context.DeadlineExceeded):
		return "It does not answer in time."
	}
	// Without the request's address, it is the same whichever watch has failed first.
	if request, is := errors.AsType[*url.Error](err); is {
		err = request.Err
	}
	return "The last try failed: " + kube.Why(err)
}

// probe reads the two Leases that tell whether the controller runs, and whether a plan is attended.
func (c *Cluster) probe(ctx context.Context) error {
	for {
		leader, err := c.lease(ctx, gather.LeaderLease)
		if err != nil {
			return err
		}
		runs, err := c.lease(ctx, run.LeaseKey)
		if err != nil {
			return err
		}
		// They are renewed often, and a view does not last long, so only the first answer is a change.
		c.edit(func() bool {
			first := !c.probed
			c.probed, c.leader, c.vacant = true, leader, runs != nil && gather.IsVacant(runs)
			return first
		})
		if err := sleep(ctx, pulse); err != nil {
			return err
		}
	}
}

// lease returns an empty one where there is none, and nil where it may not be read. Both are answers.
func (c *Cluster) lease(ctx context.Context, key client.ObjectKey) (*coordinationv1.Lease, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	lease := &coordinationv1.Lease{}
	err := c.api.Get(ctx, key, lease)
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	return lease, client.IgnoreNotFound(err)
}

// edit takes in an answer of the cluster. The function reports whether it has changed anything.
func (c *Cluster) edit(change func() bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if change() {
		c.revision++
	}
	if c.probed && !slices.ContainsFunc(c.kinds(), func(k *kind) bool { return !k.current }) {
		c.heard, c.lost = time.Now(), ""
	}
}

// Revision implements web.Source.
func (c *Cluster) Revision() uint64 {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.revision
}

// Snapshot implements web.Source.
func (c *Cluster) Snapshot() web.Snapshot {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	s := web.Snapshot{Now: time.Now(), Lost: c.lost, Vacant: c.vacant, Plans: objectsOf[*v1alpha1.UpdatePlan](&c.plans)}
	if s.Lease = c.leader; c.lost != "" {
		s.Now = c.heard
	}
	for _, k := range c.kinds() {
		switch {
		case k.forbidden:
			s.Skipped = append(s.Skipped, fmt.Sprintf("Your role may not list and watch %s.", k.plural))
		case k.confined:
			s.Skipped = append(s.Skipped, fmt.Sprintf("Your role may list and watch %s only in %s.", k.plural, k.home))
		}
	}
	// A fleet without its clusters or its releases would look finished.
	if c.releases.forbidden || c.clusters.forbidden || c.fleets.forbidden {
		s.Skipped = append(s.Skipped, "So no fleet can be shown.")
		return s
	}
	s.Clusters = objectsOf[*v1alpha1.FleetCluster](&c.clusters)
	for _, f := range objectsOf[*v1alpha1.Fleet](&c.fleets) {
		s.Fleets = append(s.Fleets, *f)
	}
	for _, release := range objectsOf[*v1alpha1.PlatformRelease](&c.releases) {
		s.Releases = append(s.Releases, *release)
	}
	return s
}
