// Package reach finds a cluster's objects for code that is about to change them. It takes an object to be absent only
// on the word of the cluster as it is now: never from an earlier discovery, nor from an API that does not answer.
package reach

import (
	"context"
	"fmt"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/kube"
)

// requestTimeout lies above the minute after which an API server gives up by itself.
const requestTimeout = 2 * time.Minute

// A Cluster knows the kinds that were served when it was first asked for one, so it is made anew for each pass.
type Cluster struct {
	*kube.Client
	whole dynamic.Interface
	heads metadata.Interface
}

// Connect makes sure that the cluster answers.
func Connect(config *rest.Config) (c *Cluster, err error) {
	c = &Cluster{}
	if c.Client, err = kube.ForConfig(config); err != nil {
		return nil, err
	}
	config = c.Config()
	config.Timeout = requestTimeout
	if c.whole, err = dynamic.NewForConfig(config); err != nil {
		return nil, err
	}
	c.heads, err = metadata.NewForConfig(config)
	return c, err
}

// Resource returns a client for a reference's kind and namespace, at its version or else at the preferred one. It
// returns nil for a kind that the cluster does not have.
func (c *Cluster) Resource(ref component.Ref) (dynamic.ResourceInterface, error) {
	apis, err := c.APIs()
	if err != nil {
		return nil, err
	}
	resource, served := apis.Nearest(ref.APIVersion, ref.Kind)
	switch {
	case !served && slices.Contains(apis.Silent, ref.Group()):
		return nil, fmt.Errorf("the server of %s does not answer", ref.Group())
	case !served:
		return nil, nil
	case !resource.Namespaced:
		return c.whole.Resource(address(resource)), nil
	case ref.Namespace == "":
		return nil, fmt.Errorf("%s has no namespace, and its kind needs one", ref)
	}
	return c.whole.Resource(address(resource)).Namespace(ref.Namespace), nil
}

// Find returns an object with its client, or nil where there is none.
func (c *Cluster) Find(ctx context.Context, ref component.Ref) (*Found, error) {
	resource, err := c.Resource(ref)
	if resource == nil {
		return nil, err
	}
	return find(ctx, resource, ref.Name)
}

// FindCRD is Find for a CRD.
func (c *Cluster) FindCRD(ctx context.Context, name string) (*Found, error) {
	return find(ctx, c.whole.Resource(apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")), name)
}

func find(ctx context.Context, resource dynamic.ResourceInterface, name string) (*Found, error) {
	object, err := resource.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &Found{Unstructured: object, Client: resource}, nil
}

// Heads returns a client that reads and patches objects, and is sent only their metadata.
func (c *Cluster) Heads(resource kube.Resource) metadata.Getter {
	return c.heads.Resource(address(resource))
}

func address(resource kube.Resource) schema.GroupVersionResource {
	return resource.GroupVersion().WithResource(resource.Plural)
}
