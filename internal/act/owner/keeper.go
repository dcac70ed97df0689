package owner

import (
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/argocd"
	"stile.dev/stile/internal/inventory/flux"
	"stile.dev/stile/internal/inventory/gitops"
)

// Keeper names what would revert an edit of a live object, and is empty where nothing would.
func Keeper(object component.Object) string {
	if controller := Controller(object); controller.Name != "" {
		return "the " + controller.Kind + " " + controller.Name
	}
	if name := object.Label(flux.KustomizeGroup + "/name"); name != "" && flux.LeftAloneBy(object) == "" {
		return "the Kustomization " + name
	}
	if name := parentApplication(object); name != "" {
		return "the Application " + name
	}
	if name := object.Label("resourceset.fluxcd.controlplane.io/name"); name != "" {
		return "the ResourceSet " + name
	}
	if name := object.Annotation("meta.helm.sh/release-name"); name != "" {
		return "the Helm release " + name
	}
	return ""
}

// Controller returns the object that controls another, as an ApplicationSet does its Applications.
func Controller(object component.Object) component.Ref {
	for _, ref := range gitops.List(object.Body, "metadata", "ownerReferences") {
		if gitops.True(ref, "controller") {
			return component.Ref{
				APIVersion: gitops.Text(ref, "apiVersion"), Kind: gitops.Text(ref, "kind"),
				Namespace: object.Namespace, Name: gitops.Text(ref, "name"),
			}
		}
	}
	return component.Ref{}
}

func parentApplication(object component.Object) string {
	// An id that names another object was copied from it, and Argo CD ignores it.
	name, tracked, _ := strings.Cut(object.Annotation("argocd.argoproj.io/tracking-id"), ":")
	if strings.Contains(tracked, "/"+object.Kind+":") && strings.HasSuffix(tracked, "/"+object.Name) {
		return name
	}
	// The older label is anyone's, and is Argo CD's only on its own kind or on what it has applied.
	applied := slices.ContainsFunc(gitops.List(object.Body, "metadata", "managedFields"), func(entry any) bool {
		return gitops.Text(entry, "manager") == "argocd-controller"
	})
	if name = object.Label("argocd.argoproj.io/instance"); name == "" && (applied || object.Group() == argocd.Group) {
		name = object.Label("app.kubernetes.io/instance")
	}
	return name
}
