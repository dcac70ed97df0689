package controller

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
)

// An outcome is what has become of a write.
type outcome int

const (
	notStored outcome = iota
	unchanged
	stored
	// overtaken says that the object has changed, or is gone.
	overtaken
	unanswered
)

// stubOf names one version of an object, so that neither a write nor its answer carries a member's whole status.
func stubOf(object client.Object, kind string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{
		TypeMeta: metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: kind},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(),
			ResourceVersion: object.GetResourceVersion(),
		},
	}
}

// difference returns the merge patch between two values as they are stored, or nil.
func difference(before, after any) (json.RawMessage, error) {
	from, fromErr := json.Marshal(before)
	to, toErr := json.Marshal(after)
	if err := errors.Join(fromErr, toErr); err != nil {
		return nil, err
	}
	patch, err := jsonpatch.CreateMergePatch(from, to)
	if string(patch) == "{}" {
		return nil, err
	}
	return patch, err
}

// write changes the status of one version of an object. It is safe for concurrent use.
func (l *ledger) write(ctx context.Context, object *metav1.PartialObjectMetadata, before, after any) (outcome, error) {
	change, err := difference(before, after)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return notStored, err
	} else if change == nil {
		return unchanged, nil
	}
	// One that is under way is seen out before the lead is given up, so that the next leader's list shows it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestLimit)
	defer cancel()
	answer := object.DeepCopy()
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"status":%s}`, object.ResourceVersion, change)
	err = l.own.Status().Patch(ctx, answer, client.RawPatch(types.MergePatchType, patch))

	l.mutex.Lock()
	defer l.mutex.Unlock()
	switch {
	case err == nil && answer.ResourceVersion == object.ResourceVersion:
		return unchanged, nil
	case err == nil:
		l.spent[object.UID] = object.ResourceVersion
		return stored, nil
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		l.spent[object.UID] = object.ResourceVersion
		return overtaken, nil
	}
	err = fmt.Errorf("the status of the %s %s: %w", object.Kind, object.Name, err)
	if isRejection(err) {
		return notStored, err
	}
	l.doubts[object.UID] = doubt{object, time.Now()}
	return unanswered, err
}

// isRejection reports whether an error shows that nothing was written. A server's own error does not, except etcd's for
// an object that is too large, with which one member could otherwise keep the whole hub in doubt.
func isRejection(err error) bool {
	answer, answered := errors.AsType[*apierrors.StatusError](err)
	return answered && (answer.ErrStatus.Code < http.StatusInternalServerError ||
		strings.Contains(answer.Error(), "request is too large") || strings.Contains(answer.Error(), "larger than max"))
}
