package controller

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/member"
)

// AgentOptions make the controller the agent of a cluster in the mode Pull.
type AgentOptions struct {
	// Cluster is the name of its FleetCluster on the hub. It is empty for a controller that is no agent.
	Cluster string
	// Account is the one that the cluster is read and upgraded as.
	Account client.ObjectKey
	// Trusted are the repositories, and folders of them, that it installs from.
	Trusted []string
}

// complaintRest keeps one lasting trouble from filling the log.
const complaintRest = 5 * time.Minute

var errTokenRefused = errors.New("the hub refuses the agent's token, which has expired or was revoked: " +
	"run stile fleet join for this cluster again")

// An agent dials the hub, and acts for its own cluster there. The pod is ready without the hub.
type agent struct {
	*controller
	complaints sync.Map
}

func (c *controller) addAgent(m manager.Manager) error {
	if c.Agent.Cluster == "" {
		return nil
	}
	a := &agent{controller: c}
	return m.Add(manager.RunnableFunc(func(ctx context.Context) error {
		for ctx.Err() == nil {
			if err := a.session(ctx); !errors.Is(err, errRejoined) {
				a.complain(ctx, err)
				a.rest(ctx)
			}
		}
		return nil
	}))
}

// session works for as long as the Secret holds the kubeconfig that it began with, or one that it has renewed.
func (a *agent) session(ctx context.Context) error {
	var working sync.WaitGroup
	defer working.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	secret, err := readHubSecret(ctx, a.own)
	if err != nil {
		return err
	}
	login, err := newLogin(secret.Data[kubeconfigKey])
	if err != nil {
		return fmt.Errorf("the Secret %s: %w; run stile fleet join for this cluster again", hubSecret, err)
	}
	link, err := newLink(ctx, login.config, client.ObjectKey{Namespace: login.namespace, Name: a.Agent.Cluster})
	if err != nil {
		return err
	}
	a.Log.Info("Acting as an agent", "hub", login.config.Host, "namespace", link.key.Namespace, "cluster", link.key.Name)
	working.Go(func() { a.complain(ctx, link.cache.Start(ctx)) })
	working.Go(func() { a.work(ctx, link, &memo{own: a.own, stored: secret.Data[memoKey]}) })
	for ; ctx.Err() == nil; a.rest(ctx) {
		err := login.keepUp(ctx, a.own)
		if errors.Is(err, errRejoined) {
			return err
		} else if login.refused.Load() {
			err = errTokenRefused
		}
		a.complain(ctx, err)
	}
	return nil
}

func (a *agent) work(ctx context.Context, link *link, memo *memo) {
	options := a.crewOptions()
	options.Hub, options.Releases, options.Trust = link.hub, link.releases, a.trust
	options.Serves = func(cluster *v1alpha1.FleetCluster) bool { return cluster.Spec.Mode == v1alpha1.Pull }
	options.Reach = func(ctx context.Context, _ *v1alpha1.FleetCluster) (member.Access, error) {
		return a.accessAs(ctx, a.Agent.Account)
	}
	options.Remember = func(cluster *v1alpha1.FleetCluster) { a.complain(ctx, memo.keep(ctx, cluster)) }
	crew := member.NewCrew(options)
	for ; ctx.Err() == nil; a.rest(ctx) {
		worker := crew.Worker(link.key, "")
		worker.Recall(memo.recall())
		link.worker.Store(worker)
		if worker.Run(ctx) != nil {
			a.complain(ctx, memo.keep(ctx, &v1alpha1.FleetCluster{}))
			a.complain(ctx, fmt.Errorf("the hub has no FleetCluster %s in the mode Pull", link.key))
		}
	}
}

func (a *agent) trust(repository string) error {
	switch {
	case repository == "":
		return errors.New("its chart is in no repository, and the agent installs only from those in agent.trustedRepositories")
	case !chart.Under(repository, a.Agent.Trusted):
		return fmt.Errorf("the agent does not trust %s, which is not under its agent.trustedRepositories", repository)
	}
	return nil
}

func (a *agent) rest(ctx context.Context) {
	select {
	case <-time.After(a.LeaseDuration):
	case <-ctx.Done():
	}
}

// complain takes a nil error too.
func (a *agent) complain(ctx context.Context, err error) {
	if err == nil || ctx.Err() != nil {
		return
	}
	a.complaints.Range(func(text, at any) bool {
		if time.Since(at.(time.Time)) > complaintRest {
			a.complaints.Delete(text)
		}
		return true
	})
	if _, said := a.complaints.LoadOrStore(err.Error(), time.Now()); !said {
		a.Log.Error("The agent has trouble", "error", err)
	}
}

func readHubSecret(ctx context.Context, own client.Reader) (*corev1.Secret, error) {
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	secret := &corev1.Secret{}
	if err := own.Get(ctx, hubSecret, secret); err != nil {
		return nil, fmt.Errorf("reading the Secret %s, which stile fleet join makes: %w", hubSecret, err)
	}
	return secret, nil
}
