package member

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"stile.dev/stile/api/v1alpha1"
)

// farewellLimit is how long the plan of a deleted cluster has to come to a point at which it can end.
const farewellLimit = 15 * time.Minute

// A job is work beside the loop: an assessment, the start of an attempt, or a turn of its plan.
type job struct {
	// about is what an assessment is for. One that is for something else by now is stopped.
	about  string
	cancel context.CancelFunc
	done   chan struct{}
	// after is called by the loop once it is done.
	after func()
}

func (w *Worker) start(ctx context.Context, about string, work func(context.Context) (after func())) {
	ctx, cancel := context.WithCancel(ctx)
	j := &job{about: about, cancel: cancel, done: make(chan struct{})}
	w.job = j
	go func() {
		defer w.Wake()
		defer close(j.done)
		defer cancel()
		j.after = work(ctx)
	}()
}

func (w *Worker) collect() {
	if w.job == nil {
		return
	}
	select {
	case <-w.job.done:
		w.job.after()
		w.job = nil
	default:
	}
}

func (w *Worker) stopJob() {
	if w.job != nil {
		w.job.cancel()
		<-w.job.done
		w.job = nil
	}
}

// dispatch starts the job that is due, or returns when one will be. Only an attempt goes on while the hub is away.
func (w *Worker) dispatch(ctx context.Context, hubAnswers bool) (due time.Time) {
	cluster := w.current()
	if cluster == nil {
		return due
	}
	if !cluster.Status.Attempt.Underway() {
		if hubAnswers {
			return w.dispatchAssessment(ctx, cluster)
		}
		return due
	}
	if progress := w.pending(); w.job != nil || progress != nil && !progress.Underway() {
		return due
	}
	order, attempt := orderOf(cluster), cluster.Status.Attempt
	inputs := fmt.Sprint(cluster.Generation, attempt.Version, attempt.Number, attempt.Work, w.edition != "",
		order.Version, order.Order, order.Confirm, order.Accept)
	if !w.turns.due(inputs) {
		return w.turns.at
	}
	w.start(ctx, "", func(ctx context.Context) func() {
		again, err := w.turn(ctx, cluster)
		return func() {
			w.turns.after(inputs, again, err != nil)
			w.doubt(err)
		}
	})
	return due
}

func (w *Worker) dispatchAssessment(ctx context.Context, cluster *v1alpha1.FleetCluster) (due time.Time) {
	order := orderOf(cluster)
	var proceed string
	if mayBegin(cluster.Status) {
		proceed = fmt.Sprint(order.Serial, order.Attempt, order.Digest)
	} else {
		w.tried = ""
	}
	about := fmt.Sprint(order.Release, cluster.Generation, proceed != "")
	if w.job != nil && w.job.about != "" && w.job.about != about {
		w.stopJob()
	}
	if w.job != nil || order.Release == "" || order.Version == cluster.Status.Version || w.edition == "" {
		return due
	}
	release, err := w.release(ctx, order)
	if err != nil {
		return due // its coming wakes the Worker
	}
	inputs := fmt.Sprint(release.UID, release.Generation, cluster.Generation, cluster.Status.Version, w.edition)
	stored := cluster.Status.Assessment != nil && cluster.Status.Assessment.Version == order.Version
	if !w.assessments.due(inputs) && (stored || w.assessments.failures > 0) && (proceed == "" || proceed == w.tried) {
		return w.assessments.at
	}
	failedBefore := w.assessments.failures > 0
	w.start(ctx, about, func(ctx context.Context) func() {
		obstructed, err := w.assess(ctx, cluster, release, failedBefore)
		return func() {
			switch w.tried = proceed; {
			case err != nil:
				w.assessments.failed(inputs, firstRetry, obstaclePaces*w.Pace)
			case obstructed:
				w.assessments.failed(inputs, w.Pace, obstaclePaces*w.Pace)
			default:
				w.assessments.done(inputs, reassessPaces*w.Pace)
			}
			w.doubt(err)
		}
	})
	return due
}

// doubt has the cluster looked at, so that a job's failure to reach it shows in the conditions.
func (w *Worker) doubt(err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		w.say("Work on a cluster will be tried again", "error", err)
		w.looks.at = time.Now()
	}
}

func (w *Worker) release(ctx context.Context, order v1alpha1.Assignment) (*v1alpha1.PlatformRelease, error) {
	releases, err := w.Releases(ctx)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(releases, func(r v1alpha1.PlatformRelease) bool {
		return r.Name == order.Release && string(r.Spec.Version) == order.Version
	})
	if i < 0 {
		return nil, fmt.Errorf("the hub has no release %s", order.Release)
	}
	return releases[i].DeepCopy(), nil
}

// leave aborts the plan of a cluster that is deleted. To stop in the middle of a step would leave a reconciler
// suspended or a workload deleted, and the cluster taken by a plan that no one runs.
func (w *Worker) leave(ctx context.Context) {
	cluster := w.current()
	if cluster == nil || !cluster.Status.Attempt.Underway() || cluster.Status.Attempt.Work == "" {
		return
	}
	cluster = cluster.DeepCopy()
	cluster.Status.Assignment = &v1alpha1.Assignment{
		Version: cluster.Status.Attempt.Version, Order: v1alpha1.Abort, OnFailure: v1alpha1.StopOnFailure,
	}
	w.mutex.Lock()
	w.cluster, w.leaving = cluster, true
	w.mutex.Unlock()
	ctx, cancel := context.WithTimeout(ctx, farewellLimit)
	defer cancel()
	if w.job != nil {
		select {
		case <-w.job.done:
		case <-ctx.Done():
			return
		}
	}
	if progress := w.pending(); progress != nil && !progress.Underway() {
		return
	}
	if _, err := w.turn(ctx, cluster); err != nil {
		w.say("The plan of a deleted cluster is left as it stands", "plan", cluster.Status.Plan, "error", err)
	}
}
