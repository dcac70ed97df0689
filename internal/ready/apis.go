package ready

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/lru"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/kube"
)

// established holds, by UID and resource version, the conversion Service of each CRD that was found served. A CRD can
// take a megabyte, and is asked about every second.
var established = lru.New(4096)

func (r *reader) crd(ctx context.Context, ref component.Ref) (string, error) {
	ref.Namespace = ""
	head := &metav1.PartialObjectMetadata{}
	head.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind(ref.Kind))
	return examine(ctx, r, ref, head, func(ctx context.Context, head *metav1.PartialObjectMetadata) (string, error) {
		converter, known := established.Get(string(head.UID) + head.ResourceVersion)
		if !known {
			var crd apiextensionsv1.CustomResourceDefinition
			if err := r.site.Client.Get(ctx, client.ObjectKey{Name: ref.Name}, &crd); err != nil {
				return "", err
			}
			if problem := crdProblem(&crd); problem != "" {
				return problem, nil
			}
			converter = conversionService(&crd)
			established.Add(string(crd.UID)+crd.ResourceVersion, converter)
		}
		return r.unanswered(ctx, "conversion", converter.(client.ObjectKey), true)
	})
}

func crdProblem(crd *apiextensionsv1.CustomResourceDefinition) string {
	if apihelpers.IsCRDConditionFalse(crd, apiextensionsv1.NamesAccepted) {
		return because("has names that are taken", apihelpers.FindCRDCondition(crd, apiextensionsv1.NamesAccepted).Message)
	}
	if !apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
		return "is not Established"
	}
	return ""
}

func conversionService(crd *apiextensionsv1.CustomResourceDefinition) client.ObjectKey {
	c := crd.Spec.Conversion
	if c == nil || c.Webhook == nil || c.Webhook.ClientConfig == nil || c.Webhook.ClientConfig.Service == nil {
		return client.ObjectKey{}
	}
	return client.ObjectKey{Namespace: c.Webhook.ClientConfig.Service.Namespace, Name: c.Webhook.ClientConfig.Service.Name}
}

// blank returns an object to read one of a cluster-scoped kind into.
func blank(ref component.Ref) (component.Ref, *unstructured.Unstructured) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(schema.GroupVersionKind{Group: ref.Group(), Version: "v1", Kind: ref.Kind})
	ref.Namespace = ""
	return ref, object
}

func (r *reader) apiService(ctx context.Context, ref component.Ref) (string, error) {
	ref, into := blank(ref)
	return examine(ctx, r, ref, into, func(_ context.Context, service *unstructured.Unstructured) (string, error) {
		for _, condition := range component.At[[]any](service.Object, "status", "conditions") {
			// The API server dials only once the Service has endpoints, and a sandbox lets it get no further.
			if c := component.TextMap(condition); c["type"] == "Available" &&
				(c["status"] == "True" || strings.Contains(c["message"], kube.NoEgress)) {
				return "", nil
			} else if c["type"] == "Available" {
				return because("is not Available", c["message"]), nil
			}
		}
		return "is not Available", nil
	})
}

func (r *reader) webhooks(ctx context.Context, ref component.Ref) (string, error) {
	ref, into := blank(ref)
	return examine(ctx, r, ref, into, func(ctx context.Context, config *unstructured.Unstructured) (string, error) {
		for _, hook := range component.At[[]any](config.Object, "webhooks") {
			service := component.TextMap(component.Get(hook, "clientConfig", "service"))
			problem, err := r.unanswered(ctx, component.At[string](hook, "name"),
				client.ObjectKey{Namespace: service["namespace"], Name: service["name"]},
				component.At[string](hook, "failurePolicy") != "Ignore")
			if problem != "" || err != nil {
				return problem, err
			}
		}
		return "", nil
	})
}

// A backend is what stands behind a Service.
type backend struct {
	endpoints, ready int
	// external is a Service that names a host, and so has no endpoints.
	external bool
}

// unanswered judges a webhook by its Service, if that is the component's own: another's may be yet to come. One that
// the API server can do without may have no pods at all.
func (r *reader) unanswered(ctx context.Context, hook string, service client.ObjectKey, needed bool) (string, error) {
	if r.outage || !r.members[component.Key{Kind: "Service", Namespace: service.Namespace, Name: service.Name}] {
		return "", nil
	}
	b, err := r.backends.Do(ctx, service, func() (backend, error) { return r.backend(ctx, service) })
	if err != nil || b.external || b.ready > 0 || b.endpoints == 0 && !needed {
		return "", err
	}
	return fmt.Sprintf("has a webhook, %s, that cannot answer: Service %s has no ready endpoint", hook, service), nil
}

func (r *reader) backend(ctx context.Context, key client.ObjectKey) (b backend, err error) {
	var list discoveryv1.EndpointSliceList
	if err := r.site.Client.List(ctx, &list,
		client.InNamespace(key.Namespace), client.MatchingLabels{discoveryv1.LabelServiceName: key.Name}); err != nil {
		return b, err
	}
	for _, slice := range list.Items {
		for _, endpoint := range slice.Endpoints {
			if b.endpoints++; ptr.Deref(endpoint.Conditions.Ready, true) {
				b.ready++
			}
		}
	}
	if b.endpoints > 0 {
		return b, nil
	}
	var service corev1.Service
	if err := r.site.Client.Get(ctx, key, &service); err != nil && !apierrors.IsNotFound(err) {
		return b, err
	}
	return backend{external: service.Spec.Type == corev1.ServiceTypeExternalName}, nil
}
