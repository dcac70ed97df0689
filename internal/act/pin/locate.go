package pin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/act/owner"
	"stile.dev/stile/internal/bump"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/gittree"
	"stile.dev/stile/internal/inventory/repository"
	"stile.dev/stile/internal/render"
)

// GitOwned reports whether an edit of a live HelmRelease, source or Application would be reverted: by a Flux
// Kustomization, a parent Application, an ApplicationSet or Helm.
func GitOwned(object component.Object) bool { return owner.Keeper(object) != "" }

// A Request asks where the version of a cluster's component is written.
type Request struct {
	// Checkout is a folder in a repository.
	Checkout string
	Options  repository.Options
	// Component is as the cluster has it.
	Component component.Component
	// Cluster is the name that people know the cluster by. It chooses among several that the repository has.
	Cluster string
	To, Via string
}

// A Location is a pin, and its edit.
type Location struct {
	Edit v1alpha1.EditPin
	// Declared is the component as the repository has it. Only that tells helmfile or Terraform from plain Helm.
	Declared component.Component
	// Notes say what else the edit does or needs.
	Notes []string
}

// Locate finds a component's pin, and proves that editing it gives the version. It writes nothing. With an error,
// which says why the file cannot be edited, the location still has an edit that only waits for the pin to arrive.
func Locate(ctx context.Context, r Request) (Location, error) {
	waits := v1alpha1.EditPin{From: r.Component.Version, To: r.To, Via: cmp.Or(r.Via, v1alpha1.ViaPullRequest)}
	found := Location{Edit: waits}
	root, folder, err := split(r.Checkout)
	if err != nil {
		return found, err
	}
	tree, err := open(root, folder)
	if err != nil {
		return found, err
	}
	defer tree.Close()
	declared, err := find(ctx, tree, r)
	if err != nil {
		return found, err
	}
	c := declared.Component
	found.Declared = c
	to := owner.Spelled(r.To, c.Version, r.Component.Version)
	plan, err := prepare(ctx, tree, r.Options, c, to)
	if err != nil {
		return found, err
	}
	found.Edit = v1alpha1.EditPin{
		Folder: folder, File: tree.FromTop(c.Pin.File), Cluster: c.Cluster, From: c.Version, To: to, Via: waits.Via,
	}
	found.Notes = plan.Notes
	for _, other := range plan.Edits[0].Sharing {
		found.Notes = append(found.Notes, "The pin is shared, so it also moves "+bump.Label(other)+".")
		// Nothing has assessed that cluster, so a person must see the change first.
		if other.Cluster != c.Cluster && found.Edit.Via == v1alpha1.ViaCommit {
			found.Edit.Via = v1alpha1.ViaPullRequest
		}
	}
	return found, nil
}

// split returns the top of the repository that a folder lies in, and the folder's name from there.
func split(checkout string) (root, folder string, err error) {
	if checkout == "" {
		return "", "", errors.New("no checkout of the repository was given")
	}
	root, folder, _, err = gittree.Locate(checkout)
	if folder == "." {
		folder = ""
	}
	return root, folder, err
}

// open opens a folder that a plan names, which must not lead out of the repository.
func open(root, folder string) (*repository.Tree, error) {
	dir, err := filepath.EvalSymlinks(filepath.Join(root, filepath.FromSlash(folder)))
	if err != nil {
		return nil, fmt.Errorf("the repository has no folder %s", folder)
	}
	if top, _ := gittree.Root(dir); cmp.Or(top, dir) != root {
		return nil, fmt.Errorf("the folder %s is no part of the repository", folder)
	}
	return repository.Open(dir)
}

// prepare works out the edit of one component's pin.
func prepare(
	ctx context.Context, tree *repository.Tree, options repository.Options, c component.Component, to string,
) (*bump.Plan, error) {
	if c.Digest != "" {
		return nil, fmt.Errorf("%s is pinned by a digest, which stile does not change", c.Name)
	}
	if _, err := bump.ParseRequest(c.Name + "@" + to); err != nil || strings.Contains(to, "@") {
		return nil, fmt.Errorf("%q is not a version", to)
	}
	// Where sources of one Application share a name, it is the chart's that tells them apart.
	var plan *bump.Plan
	var err error
	for _, name := range []string{c.Name, c.Chart} {
		request := bump.Request{Name: name, Version: to, Cluster: c.Cluster, Namespace: c.Namespace}
		if plan, err = bump.Prepare(ctx, tree, options, []bump.Request{request}); err != nil {
			continue
		}
		if len(plan.Edits) == 1 && plan.Edits[0].Pin == c.Pin {
			return plan, nil
		}
		err = fmt.Errorf("%s has more than one pin", bump.Label(c))
	}
	return nil, err
}

// Reading returns what a run needs to read a repository.
func Reading(means act.Means) repository.Options {
	return repository.Options{
		Cache: &repository.Cache{},
		Render: func(ctx context.Context, c component.Component) (*component.Rendering, error) {
			fetched, err := means.Charts.Fetch(ctx, c)
			if err != nil {
				return nil, err
			}
			return means.Renderer.Render(ctx, render.Request{Chart: fetched, Component: c})
		},
	}
}
