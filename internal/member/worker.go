package member

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
)

// So many paces lie between the looks at an idle cluster, between its assessments, and at most after an obstacle.
const (
	idlePaces     = 6
	reassessPaces = 60
	obstaclePaces = 20
)

// A Worker acts for one FleetCluster. Its loop looks and reports, and has one job at a time beside it, so that it
// answers while a release is assessed or a plan runs.
type Worker struct {
	*Options
	crew   *Crew
	key    client.ObjectKey
	uid    types.UID
	holder string
	wake   chan struct{}

	// writing is held from reading the FleetCluster until it is written, and guards uid.
	writing sync.Mutex

	// mutex guards what the loop and its job share. What it points to is replaced, never edited.
	mutex   sync.Mutex
	cluster *v1alpha1.FleetCluster
	// progress is how the attempt stands, until the hub has that.
	progress *v1alpha1.Attempt
	// access is the last way to the cluster, and accessOf the generation that it was for.
	access   Access
	accessOf int64
	// leaving says that the FleetCluster is deleted.
	leaving bool

	// The rest is the loop's.

	looks, assessments, turns schedule
	job                       *job
	members                   members
	// edition is that of the last look, and empty if that failed.
	edition string
	// tried is the last order to proceed that has had its answer.
	tried string
	// rested is the job's: how the last turn has left its plan.
	rested pause
}

// Wake has the Worker read its FleetCluster and the releases again. It never waits.
func (w *Worker) Wake() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// Run works until the context ends, and then returns nil, or until it returns ErrGone. A Worker is run once.
func (w *Worker) Run(ctx context.Context) error {
	defer w.stopJob()
	var retries schedule
	for {
		err := w.tend(ctx)
		switch {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, errDeleted):
			w.leave(ctx)
			return ErrGone
		case errors.Is(err, ErrGone):
			return err
		case err != nil && retries.failures == 0:
			w.say("A cluster's status is not up to date", "error", err)
		}
		retries.after("", w.Pace, err != nil)
		next := w.looks.at
		if err != nil {
			next = retries.at
		}
		if due := w.dispatch(ctx, err == nil); !due.IsZero() && due.Before(next) {
			next = due
		}
		select {
		case <-ctx.Done():
			return nil
		case <-w.wake:
		case <-time.After(time.Until(next)):
		}
	}
}

// tend brings the status up to date. After an error the last order stands.
func (w *Worker) tend(ctx context.Context) error {
	w.collect()
	cluster, err := w.refresh(ctx)
	if err != nil {
		return err
	}
	progress := w.pending()
	ended := progress != nil && !progress.Underway()
	if progress != nil && !ended {
		if err := w.store(ctx, func(c *v1alpha1.FleetCluster) { recordProgress(&c.Status, progress) }); err != nil {
			return err
		}
		w.reported(progress)
	}
	releases, err := w.Releases(ctx)
	if err != nil {
		return err
	}
	inputs := lookInputs(cluster, releases)
	if !ended && !w.looks.due(inputs) && cluster.Status.Answered == orderOf(cluster).Serial {
		return nil
	}
	found := w.look(ctx, cluster, releases)
	if ctx.Err() != nil || errors.Is(found.failure, errNoAccess) {
		return found.failure
	}
	err = w.store(ctx, func(c *v1alpha1.FleetCluster) {
		if ended {
			recordProgress(&c.Status, progress)
		}
		found.record(c, time.Now())
		c.Status.ControllerVersion = w.Version
		tidy(&c.Status)
	})
	if err != nil {
		return err
	}
	w.reported(progress)
	status, rest := w.current().Status, idlePaces*w.Pace
	if !untroubled(status) || status.Attempt.Underway() || status.State == v1alpha1.ClusterBurningIn {
		rest = w.Pace
	}
	w.looks.after(inputs, rest, !untroubled(status))
	if w.edition = found.edition; found.failure != nil {
		w.edition = ""
	}
	return nil
}

func lookInputs(cluster *v1alpha1.FleetCluster, releases []v1alpha1.PlatformRelease) string {
	editions := make([]string, len(releases))
	for i, release := range releases {
		editions[i] = fmt.Sprint(release.UID, release.Generation)
	}
	slices.Sort(editions)
	return digestOf([]any{cluster.Generation, orderOf(cluster).Serial, editions})
}

// orderOf returns a cluster's assignment, which is empty where it has none.
func orderOf(cluster *v1alpha1.FleetCluster) v1alpha1.Assignment {
	if cluster.Status.Assignment == nil {
		return v1alpha1.Assignment{}
	}
	return *cluster.Status.Assignment
}

func (w *Worker) say(message string, more ...any) {
	w.Log.Info(message, append([]any{"namespace", w.key.Namespace, "cluster", w.key.Name}, more...)...)
}
