// Package member is a cluster's side of a fleet. A Worker reads the assignment in a FleetCluster's status, looks at the
// cluster, assesses the release, runs its plan, and writes the rest of that status. The hub runs one for each cluster
// that it reaches itself, and an agent one for its own.
//
// All that must outlive a process is in that status and in the cluster's plan. What a Worker remembers only saves work.
package member

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/once"
	"stile.dev/stile/internal/render"
)

// AttemptAnnotation is on each plan that a Worker has made. No other part of a controller runs such a plan.
const AttemptAnnotation = "stile.dev/attempt"

// ErrGone says that a Worker's FleetCluster was deleted or replaced, or is no longer this process's to act on.
var ErrGone = errors.New("the FleetCluster is gone")

// Options are what the Workers of a process have in common.
type Options struct {
	// Hub gets FleetClusters and updates their status. It has no cache.
	Hub client.Client
	// Releases returns all of the hub's, which are not edited. It is called often, so it should read a cache.
	Releases func(context.Context) ([]v1alpha1.PlatformRelease, error)
	// Serves reports whether a cluster is this process's to act on.
	Serves func(*v1alpha1.FleetCluster) bool
	// Reach is called for each look, assessment and turn of a plan. After any error but a *Denied, such as that of a hub
	// which is away, its last answer stands.
	Reach    func(context.Context, *v1alpha1.FleetCluster) (Access, error)
	Renderer *render.Renderer
	// Version is that of this program.
	Version string
	Log     *slog.Logger

	// The rest may be left out.

	// Trust refuses a chart repository, or for "" a chart that is in none, before anything is fetched from it.
	Trust func(repository string) error
	// Remember is given the FleetCluster whenever it is read or written, before it is acted on. See Recall.
	Remember func(*v1alpha1.FleetCluster)
	// CAFile verifies chart repositories.
	CAFile string
	// Audit takes a JSON line for each event of a plan.
	Audit io.Writer
	// LeaseTime is how long a cluster's Lease outlives a process that was killed.
	LeaseTime time.Duration
	// Pace is how often a cluster is looked at while it is updated, burns in or has trouble: 30s if left out.
	Pace time.Duration
}

// An Access is the way to one cluster.
type Access struct {
	// Config has the rights that the cluster is read and changed with.
	Config *rest.Config

	// The rest may be left out.

	// Account is the service account that Config impersonates. Plans then name it, and lie in its namespace.
	Account client.ObjectKey
	// Own writes plans, their events and the Lease, where Config is not to.
	Own client.Client
	// Annotations go on each new plan, and Vouch refuses one that must not be run.
	Annotations map[string]string
	Vouch       func(*v1alpha1.UpdatePlan) error
	// BackupDir and RecordingDir are this cluster's alone.
	BackupDir, RecordingDir string
	// Checkout clones the repository that holds the cluster's pins. With it, every change goes by a commit.
	Checkout func(context.Context) (dir string, remove func() error, _ error)
}

// Denied says why there is no Access. It is shown in the condition Authenticated.
type Denied struct {
	// Reason is in CamelCase.
	Reason, Message string
}

func (d *Denied) Error() string { return d.Message }

// A Crew is the Workers of one process. They share renders and charts, and take turns at what costs memory.
type Crew struct {
	options Options
	shelf   *chart.Shelf
	pins    once.Map[types.UID, []component.Component]
	// greetings bounds the connections that are being made, or wait for a look.
	greetings                  chan struct{}
	looks, assessments, starts lane
}

// NewCrew starts nothing.
func NewCrew(options Options) *Crew {
	options.Pace = cmp.Or(options.Pace, 30*time.Second)
	c := &Crew{
		options: options, shelf: chart.NewShelf(), greetings: make(chan struct{}, 128),
		looks: newLane(8), assessments: newLane(3), starts: newLane(2),
	}
	c.pins.Bounds = &once.Bounds[[]component.Component]{
		Budget: 16 << 20, Life: time.Hour, FailureLife: time.Hour,
		Weigh: func(pins []component.Component) int { return len(pins) << 11 },
	}
	return c
}

// Worker returns one for a FleetCluster, or with no UID for the first that it finds under the key. It does
// nothing until it is run.
func (c *Crew) Worker(key client.ObjectKey, uid types.UID) *Worker {
	pod, _ := os.Hostname() // it only helps people
	return &Worker{
		Options: &c.options, crew: c, key: key, uid: uid, wake: make(chan struct{}, 1),
		holder: fmt.Sprintf("stile-fleet/%s/%.6s", pod, rand.Text()),
	}
}
