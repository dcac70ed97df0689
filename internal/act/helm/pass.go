package helm

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"

	helmkube "helm.sh/helm/v4/pkg/kube"
	"k8s.io/client-go/rest"
	"k8s.io/utils/lru"

	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/act/helm/draft"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/deploy"
	"stile.dev/stile/internal/reach"
	"stile.dev/stile/internal/secret"
)

// A pass is one call of an action. Its clients know the cluster's kinds as they are now, and stop with its context.
type pass struct {
	*act.Job
	store   store
	history history
	// newest is nil where the release has no revision.
	newest *revision

	server  draft.Cluster
	cluster *deploy.Cluster
	helm    helmkube.Interface
	finder  func() (*reach.Cluster, error)
	// values and objects are those that were handled, whose secrets no message may hold.
	values  []any
	objects []component.Object
}

// A pause ends a pass that has no more to do for now.
type pause struct{ act.Outcome }

func (p pause) Error() string { return p.Message }

// run makes a pass, and cleans what comes of it for people to read.
func run(ctx context.Context, job *act.Job, action func(*pass) (act.Outcome, error)) (outcome act.Outcome, err error) {
	p := &pass{Job: job, store: storeOf(job)}
	if err = p.begin(ctx); err == nil {
		outcome, err = action(p)
	}
	if paused, is := errors.AsType[pause](err); is {
		outcome, err = paused.Outcome, nil
	}
	switch {
	case err == nil && outcome.Done:
		return outcome, nil
	case err == nil:
		outcome.Message = p.clean(outcome.Message)
		return outcome, nil
	case ctx.Err() != nil:
		return act.Outcome{}, ctx.Err()
	case p.hopeless(ctx, err):
		return act.Outcome{}, act.Fail("%s", p.clean(err.Error()))
	}
	return act.Outcome{}, errors.New(p.clean(err.Error()))
}

func (p *pass) begin(ctx context.Context) (err error) {
	if p.server, err = serverOf(p.Config); err != nil {
		return err
	}
	config := &rest.Config{
		Host: p.server.URL, Transport: bound{ctx, p.server.Transport}, QPS: -1, WarningHandler: rest.NoWarnings{},
		UserAgent: p.Config.UserAgent,
	}
	p.finder = sync.OnceValues(func() (*reach.Cluster, error) { return reach.Connect(config) })
	if p.cluster, err = deploy.NewCluster(config); err != nil {
		return err
	}
	configuration, err := p.cluster.HelmConfiguration(p.Component.Namespace, p.store.namespace, "memory")
	if err != nil {
		return err
	}
	p.helm = configuration.KubeClient
	return p.reread(ctx)
}

func (p *pass) reread(ctx context.Context) (err error) {
	if p.history, err = p.store.history(ctx); err != nil || len(p.history) == 0 {
		return err
	}
	p.newest, err = p.store.read(ctx, p.history[0])
	return err
}

// members returns a revision's objects, and notes its secrets.
func (p *pass) members(r *revision) ([]component.Object, error) {
	objects, err := r.members()
	p.values, p.objects = append(p.values, r.Config), append(p.objects, objects...)
	return objects, err
}

func (p *pass) clean(words string) string {
	return secret.NewCensor(p.values, p.objects...).Clean(words)
}

// servers holds the way to each site that was last used, so that passes share their connections.
var servers = lru.New(256)

func serverOf(config *rest.Config) (draft.Cluster, error) {
	if known, found := servers.Get(config); found {
		return known.(draft.Cluster), nil
	}
	url, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return draft.Cluster{}, err
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return draft.Cluster{}, err
	}
	server := draft.Cluster{URL: strings.TrimSuffix(url.String(), "/"), Transport: transport}
	servers.Add(config, server)
	return server, nil
}

// bound gives a context to the requests of clients that take none, as Helm's does not.
type bound struct {
	ctx  context.Context
	next http.RoundTripper
}

func (b bound) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := b.ctx.Err(); err != nil {
		return nil, err
	}
	return b.next.RoundTrip(request.WithContext(b.ctx))
}
