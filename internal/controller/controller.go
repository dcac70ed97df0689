// Package controller runs plans in the cluster, plans each release that becomes available, is a fleet's hub or a
// member's agent, and answers the admission webhooks. It has next to no rights of its own: whatever it reads of a
// cluster or does to it, it does as the service account or with the kubeconfig that a plan or a FleetCluster names.
package controller

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/render"
)

const (
	// admissionName is that of the chart's policy, its binding and both webhook configurations.
	admissionName = "stile"
	// name is that of the leader's Lease.
	name = "stile-controller"
)

// Options are what the chart tells the controller.
type Options struct {
	// Config has the controller's own rights.
	Config  *rest.Config
	Version string
	// Accounts are the service accounts that it may impersonate.
	Accounts []client.ObjectKey
	Agent    AgentOptions
	// StateDir holds backups and recordings. With none, a step that needs a backup waits.
	StateDir      string
	CAFile        string
	LeaseDuration time.Duration
	// The addresses are HOST:PORT.
	MetricsAddress, HealthAddress, WebhookAddress string
	Log                                           *slog.Logger
	// Audit takes a JSON line for each event of a plan or a fleet.
	Audit io.Writer
}

// A controller is what the reconcilers and webhooks share.
type controller struct {
	Options
	// cache holds stile's own kinds and its admission objects, and nothing else. own has no cache.
	cache    cache.Cache
	own      client.WithWatch
	renderer *render.Renderer
	policy   policy
}

// Run checks its own installation, and then works until the context ends or it loses the lead.
func Run(ctx context.Context, options Options) (err error) {
	logger := logr.FromSlogHandler(options.Log.Handler())
	ctrllog.SetLogger(logger)
	klog.SetLogger(logger)
	options.Log.Info("Starting", "version", options.Version)

	c := &controller{Options: options, renderer: render.New()}
	if c.own, err = ownapi.NewClient(options.Config); err != nil {
		return err
	}
	if err := c.checkInstallation(ctx); err != nil {
		return err
	}
	m, err := c.newManager()
	if err != nil {
		return fmt.Errorf("starting the controller: %w", err)
	}
	c.cache = m.GetCache()
	err = errors.Join(c.addWebhooks(m), c.addRefusals(m), c.addRuns(m), c.addSurveys(m), c.addMetrics(),
		c.addHub(m), c.addDiscoveries(m), c.addMembers(m), c.addAgent(m), c.addRenderMetrics())
	if err != nil {
		return fmt.Errorf("starting the controller: %w", err)
	}
	// After an error the process must end at once, since another may lead. Its workers end with it.
	if err := m.Start(ctx); err != nil {
		return err
	}
	c.renderer.Close()
	return nil
}

func (c *controller) newManager() (manager.Manager, error) {
	// RBAC lets it list these kinds by name only.
	named := cache.ByObject{Field: fields.OneTermEqualSelector("metadata.name", admissionName)}
	return manager.New(c.Config, manager.Options{
		Scheme: ownapi.Scheme(),
		Cache: cache.Options{
			DefaultTransform: cache.TransformStripManagedFields(),
			ByObject: map[client.Object]cache.ByObject{
				&admissionv1.ValidatingAdmissionPolicy{}:        named,
				&admissionv1.ValidatingAdmissionPolicyBinding{}: named,
				&admissionv1.MutatingWebhookConfiguration{}:     named,
				&admissionv1.ValidatingWebhookConfiguration{}:   named,
			},
		},
		LeaderElection:                true,
		LeaderElectionID:              name,
		LeaderElectionNamespace:       ownapi.Namespace,
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 &c.LeaseDuration,
		RenewDeadline:                 new(c.LeaseDuration * 2 / 3),
		RetryPeriod:                   new(c.LeaseDuration / 8),
		Metrics:                       metricsserver.Options{BindAddress: c.MetricsAddress},
		HealthProbeBindAddress:        c.HealthAddress,
	})
}
