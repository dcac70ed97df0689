package helm

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/backup"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/reach"
)

func (p *pass) find(ctx context.Context, ref component.Ref) (*reach.Found, error) {
	finder, err := p.finder()
	if err != nil {
		return nil, err
	}
	return finder.Find(ctx, ref)
}

// A pruning says which objects go.
type pruning struct {
	had, staying []component.Object
	// undoing is set in a rollback, to the time at which what it undoes began.
	undoing time.Time
}

// doomed returns the live objects that a pruning deletes, the last to be applied first.
func (p *pass) doomed(ctx context.Context, prune pruning) (doomed []*reach.Found, err error) {
	seen := map[component.Key]bool{}
	for _, object := range prune.staying {
		seen[object.Key()] = true
	}
	for _, object := range slices.Backward(prune.had) {
		if seen[object.Key()] {
			continue
		}
		seen[object.Key()] = true
		found, err := p.find(ctx, object.Ref)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", title(object.Ref), err)
		}
		if found == nil || found.Leaving() ||
			slices.ContainsFunc(prune.staying, same(object.Ref, found.GetNamespace() != "")) {
			continue
		}
		live := found.Plain()
		adopted := found.GetCreationTimestamp().Time.Before(prune.undoing)
		if !live.Has(component.HelmKeep) && !p.anothers(live) && !adopted && (prune.undoing.IsZero() || !HoldsData(live)) {
			doomed = append(doomed, found)
		}
	}
	return doomed, nil
}

// anothers reports whether an object has been handed to another release. Helm would prune it all the same.
func (p *pass) anothers(live component.Object) bool {
	name, namespace := live.Annotation(nameMark), live.Annotation(namespaceMark)
	return name != "" && (name != p.Component.Name || namespace != p.Component.Namespace)
}

// HoldsData reports whether deleting an object deletes more than a manifest can bring back.
func HoldsData(live component.Object) bool {
	return live.IsCRD() || live.Is("", "Namespace", "PersistentVolumeClaim", "PersistentVolume") ||
		live.Is("apps", "StatefulSet") &&
			component.At[string](live.Body, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete"
}

// backUp saves objects that are about to go, with those of the CRDs among them. Under way says that the release is half
// changed, so that the plan cannot be aborted while it waits.
func (p *pass) backUp(ctx context.Context, doomed []*reach.Found, underWay bool, more ...component.Ref) error {
	selection := backup.Selection{Objects: more}
	for _, found := range doomed {
		selectForBackup(&selection, found.Plain().Ref)
	}
	if len(selection.Objects)+len(selection.CRDs) == 0 {
		return nil
	}
	if _, err := backup.TakeLatest(ctx, p.Job, selection); err != nil && underWay {
		return pause{act.Working("%s", backup.Waiting(err).Message)}
	} else if err != nil {
		return pause{backup.Waiting(err)}
	}
	return nil
}

func selectForBackup(selection *backup.Selection, ref component.Ref) {
	if ref.IsCRD() {
		selection.CRDs = append(selection.CRDs, ref.Name)
	} else {
		selection.Objects = append(selection.Objects, ref)
	}
}

// prune backs up and deletes what a release no longer has. Like Helm, it does not wait for finalizers.
func (p *pass) prune(ctx context.Context, prune pruning) error {
	doomed, err := p.doomed(ctx, prune)
	if err != nil {
		return err
	}
	if err := p.backUp(ctx, doomed, true); err != nil {
		return err
	}
	for _, found := range doomed {
		if err := remove(ctx, found); err != nil {
			return err
		}
	}
	return nil
}

func remove(ctx context.Context, found *reach.Found) error {
	err := found.Client.Delete(ctx, found.GetName(), metav1.DeleteOptions{
		PropagationPolicy: new(metav1.DeletePropagationBackground),
		Preconditions:     metav1.NewUIDPreconditions(string(found.GetUID())),
	})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting %s: %w", title(found.Plain().Ref), err)
	}
	return nil
}
