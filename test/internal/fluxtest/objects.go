package fluxtest

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/deploy"
	"stile.dev/stile/internal/inventory/flux"
	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/manifest"
)

// Apply makes one pass of the Kustomization apps over a file's objects, and so reverts edits of what that declares.
func Apply(ctx context.Context, cluster *deploy.Cluster, file []byte) {
	objects, _ := manifest.Parse("the repository's file", file)
	for _, object := range objects {
		_ = cluster.ApplyServerSide(ctx,
			object.With("apps", "metadata", "labels", "kustomize.toolkit.fluxcd.io/name"), "kustomize-controller")
	}
}

// find returns an object with no body where there is none.
func (h *Controller) find(ctx context.Context, group, kind, name string) component.Object {
	apiVersion := map[string]string{"": "v1", flux.HelmGroup: group + "/v2", flux.SourceGroup: group + "/v1"}[group]
	found, _ := h.Cluster.Get(ctx, component.Ref{APIVersion: apiVersion, Kind: kind, Namespace: h.Namespace, Name: name})
	if found == nil {
		return component.Object{}
	}
	return *found
}

func (h *Controller) update(ctx context.Context, object component.Object) error {
	resource, err := h.Cluster.Resource(object.Ref)
	if err == nil {
		_, err = resource.Update(ctx, &unstructured.Unstructured{Object: object.Body}, metav1.UpdateOptions{})
	}
	return err
}

func (h *Controller) report(ctx context.Context, object component.Object, status any) {
	resource, err := h.Cluster.Resource(object.Ref)
	if err == nil {
		patch := []byte(gitops.JSON(map[string]any{"status": status}))
		_, err = resource.Patch(ctx, object.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	}
	if err != nil && ctx.Err() == nil {
		h.Log("reporting on", object.Ref, err)
	}
}
