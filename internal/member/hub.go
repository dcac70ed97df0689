package member

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/ownapi"
)

var errDeleted = errors.New("the FleetCluster is deleted")

// current returns the FleetCluster as it was last read or written, or nil.
func (w *Worker) current() *v1alpha1.FleetCluster {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.cluster
}

// Recall gives a Worker that has yet to run the FleetCluster as an earlier process knew it, or nil. So its attempt goes on
// before the hub has answered.
func (w *Worker) Recall(cluster *v1alpha1.FleetCluster) {
	if cluster != nil {
		w.uid, w.cluster = cluster.UID, cluster
	}
}

func (w *Worker) adopt(cluster *v1alpha1.FleetCluster) {
	cluster.ManagedFields = nil // an update without them keeps them
	if w.Remember != nil {
		w.Remember(cluster)
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.cluster = cluster
}

func (w *Worker) refresh(ctx context.Context) (*v1alpha1.FleetCluster, error) {
	w.writing.Lock()
	defer w.writing.Unlock()
	err := w.read(ctx)
	return w.current(), err
}

func (w *Worker) read(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	fresh := &v1alpha1.FleetCluster{}
	switch err := w.Hub.Get(ctx, w.key, fresh); {
	case ownapi.IsMissing(err), err == nil && (fresh.DeletionTimestamp != nil || w.uid != "" && w.uid != fresh.UID):
		return errDeleted
	case err != nil:
		return err
	case !w.Serves(fresh):
		return ErrGone
	}
	w.uid = fresh.UID
	w.adopt(fresh)
	return nil
}

// store writes an edit of the status, if it makes a difference. The write is of the very version that the edit was
// given, which is given the next after a conflict.
func (w *Worker) store(ctx context.Context, edit func(*v1alpha1.FleetCluster)) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	for {
		before := w.current()
		after := before.DeepCopy()
		if edit(after); equality.Semantic.DeepEqual(before.Status, after.Status) {
			return nil
		}
		limited, cancel := context.WithTimeout(ctx, requestLimit)
		err := w.Hub.Status().Update(limited, after)
		cancel()
		switch {
		case err == nil:
			w.adopt(after)
			return nil
		case !apierrors.IsConflict(err):
			return err
		}
		if err := w.read(ctx); err != nil {
			return err
		}
	}
}

// report leaves the attempt's progress to the loop, so that no plan waits for the hub.
func (w *Worker) report(progress v1alpha1.Attempt) {
	w.mutex.Lock()
	w.progress = &progress
	w.mutex.Unlock()
	w.Wake()
}

func (w *Worker) pending() *v1alpha1.Attempt {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.progress
}

func (w *Worker) reported(progress *v1alpha1.Attempt) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.progress == progress {
		w.progress = nil
	}
}
