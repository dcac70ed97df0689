// Package sandbox runs a throwaway Kubernetes control plane on loopback, for rehearsals and tests. No container runs in
// it, and nothing of it outlives the process that started it.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"stile.dev/stile/internal/sandbox/nodes"
)

// Options say how much of a cluster a sandbox is. The zero value is etcd and an API server.
type Options struct {
	// Workloads adds the controller manager, the scheduler and simulated nodes: pods become ready, Jobs complete,
	// claims bind, and what a deleted namespace or owner held is deleted too.
	Workloads bool
	// Nodes is the number of simulated nodes; one if zero.
	Nodes int
	// AuditLog records every request: see Sandbox.AuditLog.
	AuditLog bool
	// Webhooks turns admission webhooks on and lets the API server dial the URLs that webhooks name, so it is only for
	// objects that the caller wrote. Without it the API server dials nothing but etcd.
	Webhooks bool
	// Offline forbids fetching programs that are missing.
	Offline bool
	// Progress, if set, is told of each slow step.
	Progress func(string)
}

func (o Options) report(step string) {
	if o.Progress != nil {
		o.Progress(step)
	}
}

// Sandbox is a running control plane.
type Sandbox struct {
	options    Options
	programs   Programs
	dir        string
	children   *children
	authority  *authority
	config     *rest.Config
	client     *kubernetes.Clientset
	server     *process
	serverArgs []string
	kubeconfig string
	version    string

	undo []func() error
	stop sync.Once
}

// Start starts a sandbox and waits until it is ready. The context bounds only the start.
func Start(ctx context.Context, options Options) (*Sandbox, error) {
	options.Nodes = cmp.Or(options.Nodes, 1)
	s := &Sandbox{options: options}
	steps := []func(context.Context) error{s.findPrograms, s.makeHome, s.startAPIServer}
	if options.Workloads {
		steps = append(steps, s.startWorkloads)
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return nil, errors.Join(fmt.Errorf("starting the sandbox: %w", err), s.Stop())
		}
	}
	return s, nil
}

// Stop ends the sandbox's processes and deletes its files. Further calls do nothing.
func (s *Sandbox) Stop() (err error) {
	s.stop.Do(func() {
		for _, undo := range slices.Backward(s.undo) {
			err = errors.Join(err, undo())
		}
	})
	return err
}

// Config returns a new client configuration with every right and no rate limit.
func (s *Sandbox) Config() *rest.Config { return rest.CopyConfig(s.config) }

// Kubeconfig returns the path of a kubeconfig file with every right. Its user is "admin".
func (s *Sandbox) Kubeconfig() string { return s.kubeconfig }

// AuditLog returns the path of the API server's audit log, which holds an audit.k8s.io/v1 Event a line, one for each
// finished request. It is empty without Options.AuditLog.
func (s *Sandbox) AuditLog() string {
	if !s.options.AuditLog {
		return ""
	}
	return s.path("audit.log")
}

// Version returns the API server's version, such as "v1.34.3".
func (s *Sandbox) Version() string { return s.version }

// Nodes adds, removes and reboots simulated nodes. Without Options.Workloads they are objects that run nothing.
func (s *Sandbox) Nodes() *nodes.Pool { return nodes.NewPool(s.client, s.version) }

func (s *Sandbox) path(name string) string { return filepath.Join(s.dir, name) }

func (s *Sandbox) onStop(undo func() error) { s.undo = append(s.undo, undo) }

func (s *Sandbox) findPrograms(ctx context.Context) (err error) {
	s.programs, err = s.options.programs(ctx)
	return err
}
