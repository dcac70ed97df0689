package ready

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/health"
	"stile.dev/stile/internal/manifest"
)

const pageSize = 500

// healthCheck returns the failures of a catalog's check. What stile cannot evaluate was told when it was planned.
func (r *reader) healthCheck(ctx context.Context) ([]string, error) {
	if r.judge.HealthCheck == "" || r.outage {
		return nil, nil
	}
	check := health.Of(&component.Expectations{Check: component.Document{Name: "health check", Text: r.judge.HealthCheck}})
	listed := map[health.Listing]health.Listed{}
	for _, listing := range check.Listings() {
		if listing.APIVersion == "" {
			continue
		}
		objects, err := r.list(ctx, listing, check.Selects)
		if err != nil {
			return nil, fmt.Errorf("the health check cannot list %s objects: %w", listing.Kind, err)
		}
		listed[listing] = health.Listed{Objects: objects}
	}
	failures, _ := check.Evaluate(listed)
	return failures, nil
}

func (r *reader) list(
	ctx context.Context, listing health.Listing, keep func(component.Object) bool,
) (kept []component.Object, err error) {
	for token := ""; ; {
		var page unstructured.UnstructuredList
		page.SetAPIVersion(listing.APIVersion)
		page.SetKind(listing.Kind + "List")
		err := r.site.Client.List(ctx, &page,
			client.InNamespace(listing.Namespace), client.Limit(pageSize), client.Continue(token))
		if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
			return nil, nil
		}
		for _, item := range page.Items {
			if object := manifest.New(item.Object, ""); keep(object) {
				kept = append(kept, object)
			}
		}
		if token = page.GetContinue(); err != nil || token == "" {
			return kept, err
		}
	}
}
