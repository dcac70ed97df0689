package planning

import (
	"cmp"
	"context"
	"fmt"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act/owner"
	"stile.dev/stile/internal/act/pin"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/manifest"
	"stile.dev/stile/internal/plan"
)

// pin returns the edit of a component's pin, or nil where its deployer can be told directly.
func (r *reading) pin(ctx context.Context, move component.Move) (_ *v1alpha1.EditPin, notes []string) {
	own := move.Component()
	if isPlainHelm(own.Deployer) || owner.Declares(string(own.Deployer)) && !r.gitOwns(ctx, move) {
		return nil, nil
	}
	edit := v1alpha1.EditPin{Via: r.via(own.Deployer)}
	if move.From == nil || move.To == nil || r.Checkout == "" {
		return &edit, nil
	}
	from := *move.From
	from.Deployer = own.Deployer
	found, err := r.locate(ctx, from, move.To.Version)
	switch {
	case err != nil && owner.IsVersion(found.Declared.Version, move.To.Version):
		found.Edit.From = move.From.Version
	case err != nil:
		found.Notes = append(found.Notes, fmt.Sprintf("stile cannot edit it: %v.", err))
	}
	return &found.Edit, found.Notes
}

func (r *reading) locate(ctx context.Context, c component.Component, to string) (pin.Location, error) {
	return pin.Locate(ctx, pin.Request{
		Checkout: r.Checkout, Options: r.Repository, Component: c, Cluster: r.clusterName(), To: to, Via: r.via(c.Deployer),
	})
}

// via leaves the commit to whoever runs a deployer by hand.
func (r *reading) via(deployer component.Deployer) string {
	switch {
	case deployer == component.Helmfile:
		return v1alpha1.ViaEdit
	case plan.Observed(deployer):
		return cmp.Or(r.Via, v1alpha1.ViaEdit)
	}
	return cmp.Or(r.Via, v1alpha1.ViaPullRequest)
}

// gitOwns reports whether an edit of a HelmRelease or an Application would be reverted. That is taken to be so where
// a repository declares it, and where the cluster does not show otherwise.
func (r *reading) gitOwns(ctx context.Context, move component.Move) bool {
	own := move.Component()
	if r.target.Live == nil || own.Custody != nil {
		return own.Custody != nil || r.Checkout != ""
	}
	object, found := r.get(ctx, own.Owner)
	if !found || pin.GitOwned(object) {
		return true
	}
	ref := component.Get(object.Body, "spec", "chartRef")
	if ref == nil {
		return false
	}
	source, found := r.get(ctx, component.Ref{
		APIVersion: "source.toolkit.fluxcd.io/v1", Kind: component.At[string](ref, "kind"),
		Namespace: cmp.Or(component.At[string](ref, "namespace"), object.Namespace), Name: component.At[string](ref, "name"),
	})
	return !found || pin.GitOwned(source)
}

func (r *reading) get(ctx context.Context, ref component.Ref) (object component.Object, found bool) {
	client := r.target.Live.Client()
	apis, err := client.APIs()
	if err != nil {
		return object, false
	}
	resource, served := apis.Nearest(ref.APIVersion, ref.Kind)
	if !served || ref.Name == "" {
		return object, false
	}
	var body map[string]any
	if err := client.Get(ctx, resource, ref.Namespace, ref.Name, &body); err != nil {
		r.skipped = append(r.skipped, "the live "+ref.String()+": "+kube.Why(err))
		return object, false
	}
	return manifest.New(body, ""), true
}
