package reach

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
	"stile.dev/stile/internal/manifest"
)

// Found is a live object.
type Found struct {
	*unstructured.Unstructured
	Client dynamic.ResourceInterface
}

// Plain returns the object as the rest of stile takes it.
func (f *Found) Plain() component.Object { return manifest.New(f.Object, "") }

// CRD reads the object as a CRD.
func (f *Found) CRD() crd.CRD { return crd.Parse(f.Plain()) }

// Leaving reports whether the object is being deleted.
func (f *Found) Leaving() bool { return f.GetDeletionTimestamp() != nil }

// Patch changes the object in the cluster, and here.
func (f *Found) Patch(ctx context.Context, manager string, kind types.PatchType, patch []byte, sub ...string) error {
	patched, err := f.Client.Patch(ctx, f.GetName(), kind, patch, metav1.PatchOptions{FieldManager: manager}, sub...)
	if err == nil {
		f.Unstructured = patched
	}
	return err
}

// Merge sends a merge patch, which fails with a conflict if the object has changed since it was read.
func (f *Found) Merge(ctx context.Context, manager string, fields map[string]any, subresources ...string) error {
	patch, err := json.Marshal(
		component.Object{Body: fields}.With(f.GetResourceVersion(), "metadata", "resourceVersion").Body)
	if err != nil {
		return err
	}
	return f.Patch(ctx, manager, types.MergePatchType, patch, subresources...)
}

// PatchMetadata is Merge for fields of the metadata.
func (f *Found) PatchMetadata(ctx context.Context, manager string, fields map[string]any) error {
	return f.Merge(ctx, manager, map[string]any{"metadata": fields})
}
