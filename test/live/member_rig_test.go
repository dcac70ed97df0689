package live

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/chart/charttest"
	"stile.dev/stile/internal/member"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/render"
	"stile.dev/stile/internal/sandbox"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

// A pushed is a cluster with a worker that reaches it as the hub's does. One API server is both, and the test gives the
// hub's orders.
type pushed struct {
	*site
	api        client.Client
	repository *charttest.Server
	options    member.Options

	way     atomic.Pointer[rest.Config]
	hubAway atomic.Bool
	// onWrite is called before each write to the hub or the cluster, and may refuse it.
	onWrite atomic.Pointer[func(*http.Request) error]

	worker *member.Worker
	stop   func()
	ended  chan error
}

type roundTrip func(*http.Request) (*http.Response, error)

func (f roundTrip) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func newPushed(t *testing.T, charts ...charttest.Files) *pushed {
	box := sandboxtest.New(t, sandbox.Options{Workloads: true, Nodes: 1})
	p := &pushed{site: newSite(t, box), repository: charttest.NewRepository(charttest.Login{}, charts...)}
	t.Cleanup(p.repository.Close)
	var err error
	p.api, err = ownapi.NewClient(box.Config())
	p.must(err)
	p.must(ownapi.Install(t.Context(), p.api, "fleetclusters", "platformreleases"))
	p.way.Store(p.watched(box.Config(), &atomic.Bool{}))
	hub, err := ownapi.NewClient(p.watched(box.Config(), &p.hubAway))
	p.must(err)
	p.options = member.Options{
		Hub: hub, Renderer: render.New(), Version: "test", Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
		LeaseTime: 6 * time.Second, Pace: time.Second,
		Serves: func(*v1alpha1.FleetCluster) bool { return true },
		Releases: func(ctx context.Context) ([]v1alpha1.PlatformRelease, error) {
			var list v1alpha1.PlatformReleaseList
			err := hub.List(ctx, &list)
			return list.Items, err
		},
		Reach: func(context.Context, *v1alpha1.FleetCluster) (member.Access, error) {
			if p.hubAway.Load() {
				return member.Access{}, errAway
			}
			return member.Access{Config: p.way.Load(), BackupDir: p.dir}, nil
		},
		Trust: func(repository string) error {
			if repository != p.repository.URL {
				return fmt.Errorf("%s is not trusted", repository)
			}
			return nil
		},
	}
	t.Cleanup(p.options.Renderer.Close)
	t.Cleanup(func() { p.stop() })
	p.stop = func() {}
	return p
}

var errAway = errors.New("it is away")

func (p *pushed) watched(config *rest.Config, away *atomic.Bool) *rest.Config {
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTrip(func(request *http.Request) (*http.Response, error) {
			if away.Load() {
				return nil, errAway
			}
			if hook := p.onWrite.Load(); hook != nil && request.Method != http.MethodGet && !request.URL.Query().Has("dryRun") {
				if err := (*hook)(request); err != nil {
					return nil, err
				}
			}
			return next.RoundTrip(request)
		})
	})
	return config
}

func (p *pushed) key() client.ObjectKey { return client.ObjectKey{Namespace: p.name, Name: "edge"} }

// restart has a new worker, which remembers nothing, take the place of the last.
func (p *pushed) restart() {
	p.stop()
	ctx, cancel := context.WithCancel(context.Background())
	worker, ended := member.NewCrew(p.options).Worker(p.key(), ""), make(chan error, 1)
	go func() {
		ended <- worker.Run(ctx)
		close(ended)
	}()
	p.worker, p.ended, p.stop = worker, ended, func() {
		cancel()
		<-ended
	}
}

// publishRelease pins components, each given as NAME@VERSION.
func (p *pushed) publishRelease(version string, pins ...string) {
	p.Helper()
	release := &v1alpha1.PlatformRelease{ObjectMeta: metav1.ObjectMeta{Name: "r" + version}}
	release.Spec.Version = v1alpha1.PlatformVersion(version)
	for _, pin := range pins {
		name, at, _ := strings.Cut(pin, "@")
		at, elsewhere, _ := strings.Cut(at, "/")
		release.Spec.Components = append(release.Spec.Components, v1alpha1.ReleasedComponent{
			Name: name, Namespace: p.name, Chart: "app", Version: at, Repository: strings.TrimSuffix(p.repository.URL+"/"+elsewhere, "/"),
		})
	}
	p.must(p.api.Create(p.Context(), release))
}

func (p *pushed) cluster() *v1alpha1.FleetCluster {
	p.Helper()
	cluster := &v1alpha1.FleetCluster{}
	p.must(p.api.Get(p.Context(), p.key(), cluster))
	return cluster
}

// order names the digest that the cluster has told, unless an edit says otherwise.
func (p *pushed) order(order v1alpha1.Order, version string, edits ...func(*v1alpha1.Assignment)) {
	p.Helper()
	p.must(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		cluster := p.cluster()
		next := &v1alpha1.Assignment{Serial: 1, AskedAt: metav1.Now(), Release: "r" + version, Version: version, Order: order, Attempt: 1}
		if last := cluster.Status.Assignment; last != nil {
			next.Serial += last.Serial
		}
		if assessed := cluster.Status.Assessment; assessed != nil {
			next.Digest = assessed.Digest
		}
		for _, edit := range edits {
			edit(next)
		}
		cluster.Status.Assignment = next
		return p.api.Status().Update(p.Context(), cluster)
	}))
	p.worker.Wake()
}

type standing = v1alpha1.FleetClusterStatus

func (p *pushed) awaitStatus(what string, holds func(standing) bool) (status standing) {
	p.Helper()
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if status = p.cluster().Status; holds(status) {
			return status
		}
		if time.Now().After(deadline) {
			p.Fatalf("waited in vain for %s:\n%s", what, p.run("kubectl -n SITE get fleetcluster edge -o yaml"))
		}
	}
}

func (p *pushed) assess(version string) v1alpha1.Assessment {
	p.Helper()
	p.order(v1alpha1.Wait, version)
	return *p.awaitStatus("an assessment of "+version, func(s standing) bool {
		return s.Assessment != nil && s.Assessment.Version == version
	}).Assessment
}

func (p *pushed) awaitEnd(version string, number int32, want v1alpha1.State) standing {
	p.Helper()
	status := p.awaitStatus("the attempt's end", func(s standing) bool {
		return s.Attempt != nil && s.Attempt.Version == version && s.Attempt.Number == number && !s.Attempt.Underway()
	})
	if status.Attempt.Status != want {
		p.Fatalf("the attempt is %+v, want it %s", status.Attempt, want)
	}
	return status
}

func (p *pushed) awaitCondition(kind string, want metav1.ConditionStatus) standing {
	p.Helper()
	return p.awaitStatus(fmt.Sprint(kind, " to be ", want), func(s standing) bool {
		return meta.IsStatusConditionPresentAndEqual(s.Conditions, kind, want)
	})
}

// expectInstalled takes "NAME VERSION REVISION" for each release.
func (p *pushed) expectInstalled(want ...string) {
	p.Helper()
	got := p.run(`helm -n SITE list --no-headers | awk '{sub("app-", "", $9); print $1, $9, $3}'`)
	if strings.TrimSpace(got) != strings.Join(want, "\n") {
		p.Fatalf("the cluster has\n%swant %q", got, want)
	}
}

// seeWrites is onWrite for a function that refuses none.
func (p *pushed) seeWrites(see func(*http.Request)) {
	p.onWrite.Store(new(func(request *http.Request) error { //nolint:unparam // it is onWrite's type
		see(request)
		return nil
	}))
}
