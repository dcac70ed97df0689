package backup

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/reach"
)

const (
	// unfinished marks an object that has been made again, and still lacks its status, owners or field managers. Its
	// value tells which saved copy it was made from.
	unfinished = "stile.dev/restoring"
	restorer   = "stile-restore"
)

var (
	errNotServed = errors.New("the cluster does not serve the version that it was saved in")
	errLeaving   = errors.New("the one in the cluster is still being deleted")
)

func (s saved) mark() string { return s.UID + "/" + s.ResourceVersion }

func (s saved) isUnfinished(live *reach.Found) bool {
	return live != nil && live.GetAnnotations()[unfinished] == s.mark()
}

// create makes an object without its owners, which may not be back yet: the garbage collector would take it.
func (r *restoration) create(ctx context.Context, object saved) error {
	body, err := object.decode()
	if err != nil {
		return err
	}
	live, err := r.cluster.Find(ctx, object.Ref)
	if live == nil && err == nil {
		live, err = r.createMissing(ctx, object, body)
	}
	switch {
	case err != nil:
		return err
	case live.Leaving():
		return errLeaving
	case !object.isUnfinished(live):
		return nil
	}
	// A workload's old status counts pods that are gone: it would seem available, and then seem to go down.
	if status := body["status"]; status != nil && !object.IsCRD() && object.Group() != "apps" && !statusWritten(live) {
		// With the resourceVersion, a status that the object's controller has just written stays.
		live.Object["status"] = status
		_, err := live.Client.UpdateStatus(ctx, live.Unstructured, metav1.UpdateOptions{FieldManager: restorer})
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			return err
		}
	}
	if len(object.OwnerReferences) > 0 {
		return nil
	}
	return r.finish(ctx, object)
}

func statusWritten(live *reach.Found) bool {
	return slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Subresource == "status"
	})
}

func (r *restoration) createMissing(ctx context.Context, object saved, body map[string]any) (*reach.Found, error) {
	apis, err := r.cluster.APIs()
	if err != nil {
		return nil, err
	}
	if _, served := apis.Exact(object.APIVersion, object.Kind); !served {
		return nil, fmt.Errorf("%w, %s", errNotServed, object.APIVersion)
	}
	resource, err := r.cluster.Resource(object.Ref)
	if err != nil {
		return nil, err
	}
	marked := component.Object{Body: body}.With(object.mark(), "metadata", "annotations", unfinished)
	made, err := resource.Create(ctx, &unstructured.Unstructured{Object: marked.Body},
		metav1.CreateOptions{FieldManager: restorer})
	if err != nil {
		return nil, err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.made++; r.made%progressEvery == 0 && r.job.Journal != nil {
		r.job.Journal.Say(fmt.Sprintf("restoring: %d objects so far", r.made))
	}
	return &reach.Found{Unstructured: made, Client: resource}, nil
}

// reunite finishes an object that had owners.
func (r *restoration) reunite(ctx context.Context, object saved) error {
	if len(object.OwnerReferences) == 0 {
		return nil
	}
	return r.finish(ctx, object)
}

// finish gives an object its owners, and then hands its fields back to those who managed them, so that their next
// server-side apply meets no conflict. Those are two writes, as the writer of a field always becomes its manager.
func (r *restoration) finish(ctx context.Context, object saved) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		live, err := r.cluster.Find(ctx, object.Ref)
		if !object.isUnfinished(live) {
			return err
		}
		if len(object.OwnerReferences) > 0 && len(live.GetOwnerReferences()) == 0 {
			owners, err := r.owners(ctx, object)
			if err == nil && len(owners) > 0 {
				err = live.PatchMetadata(ctx, restorer, map[string]any{"ownerReferences": owners})
			}
			if err != nil {
				return err
			}
		}
		return live.PatchMetadata(ctx, restorer, map[string]any{
			"annotations": map[string]any{unfinished: nil}, "managedFields": managers(object, live),
		})
	})
}

// owners returns the saved references with today's UIDs, and without those to owners that are gone.
func (r *restoration) owners(ctx context.Context, object saved) (owners []any, err error) {
	for _, reference := range object.OwnerReferences {
		owner, err := r.cluster.Find(ctx, component.Ref{
			APIVersion: component.At[string](reference, "apiVersion"), Kind: component.At[string](reference, "kind"),
			Namespace: object.Namespace, Name: component.At[string](reference, "name"),
		})
		if err != nil {
			return nil, err
		}
		if owner != nil && !owner.Leaving() {
			mended := component.Object{Body: component.At[map[string]any](reference)}.With(string(owner.GetUID()), "uid")
			owners = append(owners, mended.Body)
		}
	}
	return owners, nil
}

// managers returns the saved entries, and those of anyone else who has written to the new object.
func managers(object saved, live *reach.Found) []any {
	entries := slices.Clone(object.ManagedFields)
	for _, entry := range component.At[[]any](live.Object, "metadata", "managedFields") {
		if component.Get(entry, "manager") != restorer {
			entries = append(entries, entry) // of two entries of one manager, the API server keeps the later
		}
	}
	if len(entries) == 0 {
		return []any{map[string]any{}} // an empty list would be taken for no change
	}
	return entries
}
