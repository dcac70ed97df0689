package pin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/bump"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/repository"
)

// A Declaration is a cluster's component as a repository has it.
type Declaration struct {
	component.Component
	// Root is the top of the checkout.
	Root string
	// Namesakes are the other namespaces in which the repository has a release of its name.
	Namesakes []string
}

// Declared returns a job's component as the checkout has it.
func Declared(ctx context.Context, job *act.Job) (Declaration, error) {
	root, folder, err := split(job.Checkout)
	if err != nil {
		return Declaration{}, err
	}
	edit, err := behind(ctx, job)
	if err != nil {
		return Declaration{}, err
	}
	if edit == nil || edit.File == "" {
		edit = &v1alpha1.EditPin{Folder: folder, Cluster: job.Plan.Spec.Cluster}
	}
	tree, err := open(root, edit.Folder)
	if err != nil {
		return Declaration{}, err
	}
	defer tree.Close()
	declared, err := find(ctx, tree, change{job, *edit}.request(Reading(job.Means)))
	declared.Root = root
	return declared, err
}

// find returns the one component of a repository that a cluster's component is.
func find(ctx context.Context, tree *repository.Tree, r Request) (found Declaration, err error) {
	inventory, err := repository.Read(ctx, tree, r.Options)
	if err != nil {
		return found, err
	}
	live := r.Component
	var fitting []component.Component
	for _, c := range slices.Concat(inventory.Components, inventory.Uninstalled) {
		if c.Name == live.Name && c.Namespace != live.Namespace {
			found.Namesakes = append(found.Namesakes, c.Namespace)
		}
	}
	for _, c := range inventory.Components {
		if c.Name == live.Name && c.Namespace == live.Namespace && (live.Chart == "" || c.Chart == live.Chart) &&
			(live.Owner.Name == "" || c.Owner.Name == live.Owner.Name) {
			fitting = append(fitting, c)
		}
	}
	// A version is no evidence of which cluster is meant: the wrong one would be upgraded.
	named := slices.DeleteFunc(slices.Clone(fitting), func(c component.Component) bool {
		return c.Cluster != r.Cluster && c.Cluster != ""
	})
	if len(named) == 1 {
		found.Component = named[0]
		return found, nil
	}
	if len(fitting) == 0 {
		return found, fmt.Errorf("the repository has no release %s/%s", live.Namespace, live.Name)
	}
	var labels []string
	for _, c := range fitting {
		labels = append(labels, bump.Label(c))
	}
	return found, fmt.Errorf("the repository has %s, and which is that of the cluster %q is not clear",
		strings.Join(labels, ", "), r.Cluster)
}
