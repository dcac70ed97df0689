package helm

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/internal/act/helm/draft"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/manifest"
)

// installCRDs applies the chart's crds/ as Helm 4 does, so that the templates can use their kinds.
func (p *pass) installCRDs(ctx context.Context, order draft.Order, force bool) error {
	order.CRDsOnly = true
	drafted, err := p.draft(ctx, order)
	if err != nil {
		return err
	}
	var crds []component.Object
	for _, file := range drafted.CRDs {
		objects, err := parse(file.Name, string(file.Data))
		if err != nil {
			return err
		}
		crds = append(crds, objects...)
	}
	return p.apply(ctx, crds, method{serverSide: true, force: force, convert: true})
}

// makeNamespaces makes those of the release and of its storage. One that is a member of the release bears its marks
// from the start, or a later pass would find it another's.
func (p *pass) makeNamespaces(ctx context.Context, members []component.Object, r *revision) error {
	for _, name := range []string{p.Component.Namespace, p.store.namespace} {
		err := p.Client.Get(ctx, client.ObjectKey{Name: name}, &corev1.Namespace{})
		if apierrors.IsForbidden(err) { // a role that ends at the namespace's edge
			continue
		}
		if apierrors.IsNotFound(err) {
			namespace := manifest.New(map[string]any{
				"apiVersion": "v1", "kind": "Namespace",
				"metadata": map[string]any{"name": name, "labels": map[string]any{"name": name}},
			}, "")
			if i := slices.IndexFunc(members, same(namespace.Ref, false)); i >= 0 {
				namespace = marked(members[i:i+1], r)[0]
			}
			err = p.apply(ctx, []component.Object{namespace}, method{serverSide: true})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
