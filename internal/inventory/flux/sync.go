package flux

import (
	"cmp"
	"path"

	"go.yaml.in/yaml/v3"

	"stile.dev/stile/internal/inventory/gitops"
)

// OperatorGroup is the API group of FluxInstances.
const OperatorGroup = "fluxcd.controlplane.io"

// Bootstraps returns the Kustomizations with which a file says that a cluster starts: those of gotk-sync.yaml, and
// those that the Flux Operator makes for a FluxInstance or for the values of the chart that installs one.
// The addresses are those of their sources, where the file tells them.
func Bootstraps(file *gitops.File) (kustomizations []gitops.Object, addresses []string) {
	addSync := func(sync *yaml.Node, namespace string) {
		if gitops.Lookup(sync, "path") == nil {
			return
		}
		name := cmp.Or(gitops.Written(sync, "name"), namespace)
		addresses = append(addresses, gitops.Written(sync, "url"))
		made := gitops.NewObject(map[string]any{
			"apiVersion": KustomizeGroup + "/v1", "kind": "Kustomization",
			"metadata": map[string]any{"name": name, "namespace": namespace},
			"spec": map[string]any{
				"path": gitops.Written(sync, "path"), "prune": true,
				"sourceRef": map[string]any{"kind": cmp.Or(gitops.Written(sync, "kind"), "GitRepository"),
					"name": name},
			},
		}, gitops.Place{File: file.Name, Line: sync.Line})
		made.Revisions = []string{gitops.Written(sync, "ref")}
		kustomizations = append(kustomizations, made)
	}
	for _, object := range file.Objects {
		switch {
		case object.Is(KustomizeGroup, "Kustomization") && path.Base(file.Name) == "gotk-sync.yaml":
			kustomizations, addresses = append(kustomizations, object),
				append(addresses, addressIn(file, SourceOf(object).Name))
		case object.Is(OperatorGroup, "FluxInstance"):
			addSync(gitops.Lookup(object.Node, "spec", "sync"), cmp.Or(object.Namespace, "flux-system"))
		}
	}
	var search func(node *yaml.Node)
	search = func(node *yaml.Node) {
		addSync(gitops.Lookup(node, "instance", "sync"), "flux-system")
		for _, child := range node.Content {
			search(child)
		}
	}
	for _, root := range file.Roots {
		search(root)
	}
	return kustomizations, addresses
}

func addressIn(file *gitops.File, source string) string {
	for _, object := range file.Objects {
		if object.Group() == SourceGroup && object.Name == source {
			return gitops.Text(object.Body, "spec", "url")
		}
	}
	return ""
}
