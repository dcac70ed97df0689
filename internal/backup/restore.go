package backup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/reach"
	"stile.dev/stile/internal/secret"
)

const writesAtOnce = 8

// Restore makes the objects of a step's backup again, where they no longer exist. It leaves the others as they are.
func Restore(ctx context.Context, job *act.Job, from v1alpha1.Restore) (act.Outcome, error) {
	folder, err := locate(ctx, job, from)
	if err != nil {
		return act.Waiting("waiting for the backup of %s: %v", from.Step, err), ctx.Err()
	}
	takes, faults, err := readTakes(folder)
	if err != nil || len(faults) > 0 {
		return act.Waiting("waiting for the backup of %s: %v. Put a good copy there, or move that take away to go without it",
			from.Step, append(faults, err)[0]), nil
	} else if len(takes) == 0 {
		return act.Waiting("waiting for the backup of %s: %s has none. Copy it from the machine that ran the step",
			from.Step, folder), nil
	}
	late := takes[0].Late
	slices.Reverse(takes) // the newest copy of an object is made, and the older ones then find it there
	r := &restoration{job: job, takes: takes}
	if err := r.run(ctx); err != nil {
		return act.Outcome{}, err
	}
	if r.refused > 0 {
		return act.Waiting("%s cannot be restored from %s, such as %s",
			component.Count(r.refused, "object", "objects"), folder, r.refusal), nil
	}
	message := fmt.Sprintf("restored %s from %s", component.Count(r.made, "object", "objects"), folder)
	if late {
		message += "; what the step had deleted before this machine took over is only in its first backup"
	}
	return act.Done("%s", message), nil
}

// locate returns the folder of a step's backup. Of a plan that has been deleted, only the name is known.
func locate(ctx context.Context, job *act.Job, from v1alpha1.Restore) (string, error) {
	if from.Plan == "" || from.Plan == job.Plan.Name {
		return folderOf(job, job.Plan.Name, job.Plan.UID, from.Step, "")
	}
	var plan v1alpha1.UpdatePlan
	err := job.Client.Get(ctx, client.ObjectKey{Namespace: job.Plan.Namespace, Name: from.Plan}, &plan)
	if err == nil {
		return folderOf(job, plan.Name, plan.UID, from.Step, "")
	} else if !apierrors.IsNotFound(err) && !meta.IsNoMatchError(err) {
		return "", err
	}
	folder, err := clusterFolder(job)
	if err != nil {
		return "", err
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return "", err
	}
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool {
		return !strings.HasPrefix(e.Name(), planPrefix(from.Plan))
	})
	if len(entries) != 1 {
		return "", fmt.Errorf("the plan %s is gone, and %s holds the backups of %d plans of that name: it must be one",
			from.Plan, folder, len(entries))
	}
	return filepath.Join(folder, entries[0].Name(), fileName(from.Step)), nil
}

type restoration struct {
	job     *act.Job
	takes   []take
	cluster *reach.Cluster

	mutex         sync.Mutex
	made, refused int
	// refusal is the first.
	refusal string
}

func (r *restoration) run(ctx context.Context) (err error) {
	if r.cluster, err = reach.Connect(r.job.Config); err != nil {
		return err
	}
	var crds []component.Object
	if err := r.each(ctx, crdList, func(ctx context.Context, object saved) error {
		r.mutex.Lock()
		crds = append(crds, component.Object{Ref: object.Ref})
		r.mutex.Unlock()
		return r.create(ctx, object)
	}); err != nil {
		return err
	}
	if err := r.job.Cluster.AwaitCRDs(ctx, crds); err != nil {
		return err
	}
	if r.cluster, err = reach.Connect(r.job.Config); err != nil { // there are new kinds
		return err
	}
	if err := r.each(ctx, objectList, r.create); err != nil || r.refused > 0 {
		return err
	}
	// Only now does an owner that is missing stay missing.
	return errors.Join(r.each(ctx, crdList, r.reunite), r.each(ctx, objectList, r.reunite))
}

// each does something for the objects of a list, several at once. One that the cluster refuses does not stop the rest.
func (r *restoration) each(ctx context.Context, list string, do func(context.Context, saved) error) error {
	for _, t := range r.takes {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(writesAtOnce)
		err := t.each(list, func(object saved) error {
			group.Go(func() error { return r.note(object, do(ctx, object)) })
			return ctx.Err()
		})
		if failed := group.Wait(); failed != nil {
			return failed
		} else if err != nil {
			return err
		}
	}
	return nil
}

// note counts a refusal, and returns any other error.
func (r *restoration) note(object saved, err error) error {
	_, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered && !errors.Is(err, errNotServed) && !errors.Is(err, errLeaving) {
		return err
	}
	body, _ := object.decode() // without it there is only less to hide
	words := secret.NewCensor(nil, component.Object{Ref: object.Ref, Body: body}).Clean(err.Error())
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.refused++; r.refused == 1 {
		r.refusal = object.String() + ": " + words
	}
	return nil
}
