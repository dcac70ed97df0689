package observe

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"stile.dev/stile/internal/kube"
)

type lister func(ctx context.Context, namespace string, options metav1.ListOptions) (runtime.Object, error)

// A source is a resource to read, and the way to trim its objects.
type source struct {
	resource           schema.GroupResource
	labels, fields     string
	list, listMetadata lister
	watch              func(ctx context.Context, namespace string, options metav1.ListOptions) (watch.Interface, error)
	// trim returns nil for an object that is not wanted.
	trim func(runtime.Object) fact
	// explains says that it holds nodes or pods, and no component.
	explains bool
	// namespaces are those to read it in, or none for all at once. fallback are those to try where that is forbidden.
	namespaces, fallback []string
	// without says what follows if it cannot be read.
	without string
}

type clients struct {
	typed    kubernetes.Interface
	dynamic  dynamic.Interface
	metadata metadata.Interface
}

func newClients(config *rest.Config) (c clients, err error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Timeout, config.WarningHandler = -1, 0, rest.NoWarnings{}
	if c.dynamic, err = dynamic.NewForConfig(config); err != nil {
		return c, err
	}
	if c.metadata, err = metadata.NewForConfig(config); err != nil {
		return c, err
	}
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeProtobuf, ""
	c.typed, err = kubernetes.NewForConfig(config)
	return c, err
}

func (c clients) source(resource schema.GroupVersionResource, without string) source {
	return source{
		resource: resource.GroupResource(), without: without,
		listMetadata: func(ctx context.Context, namespace string, options metav1.ListOptions) (runtime.Object, error) {
			return c.metadata.Resource(resource).Namespace(namespace).List(ctx, options)
		},
	}
}

func (c clients) builtIn(client rest.Interface, name, without string, trim func(runtime.Object) fact) source {
	s := c.source(client.APIVersion().WithResource(name), without)
	request := func(namespace string, options metav1.ListOptions) *rest.Request {
		return client.Get().NamespaceIfScoped(namespace, namespace != "").Resource(name).
			VersionedParams(&options, metav1.ParameterCodec)
	}
	s.list = func(ctx context.Context, namespace string, options metav1.ListOptions) (runtime.Object, error) {
		return request(namespace, options).Do(ctx).Get()
	}
	s.watch = func(ctx context.Context, namespace string, options metav1.ListOptions) (watch.Interface, error) {
		return request(namespace, options).Watch(ctx)
	}
	s.trim = trim
	return s
}

func (c clients) custom(resource kube.Resource, without string, trim func(*unstructured.Unstructured) fact) source {
	name := resource.GroupVersion().WithResource(resource.Plural)
	s := c.source(name, without)
	s.list = func(ctx context.Context, namespace string, options metav1.ListOptions) (runtime.Object, error) {
		return c.dynamic.Resource(name).Namespace(namespace).List(ctx, options)
	}
	s.watch = func(ctx context.Context, namespace string, options metav1.ListOptions) (watch.Interface, error) {
		return c.dynamic.Resource(name).Namespace(namespace).Watch(ctx, options)
	}
	s.trim = func(object runtime.Object) fact { return trim(object.(*unstructured.Unstructured)) }
	return s
}

func (c clients) workloads(namespaces, fallback []string) (all []source) {
	for _, name := range []string{"deployments", "statefulsets", "daemonsets"} {
		s := c.builtIn(c.typed.AppsV1().RESTClient(), name, "they count toward no component", trimBuiltIn)
		s.namespaces, s.fallback = namespaces, fallback
		all = append(all, s)
	}
	return all
}

func (c clients) nodes() source {
	s := c.builtIn(c.typed.CoreV1().RESTClient(), "nodes", "pods that follow a node may be taken for a fault",
		trimBuiltIn)
	s.explains = true
	return s
}

func (c clients) pods(namespaces []string) source {
	s := c.builtIn(c.typed.CoreV1().RESTClient(), "pods", "any missing pod is put down to nodes while one is changing",
		trimBuiltIn)
	s.explains, s.namespaces = true, namespaces
	return s
}

func trimBuiltIn(object runtime.Object) fact {
	switch object := object.(type) {
	case *appsv1.Deployment:
		return fromDeployment(object)
	case *appsv1.StatefulSet:
		return fromStatefulSet(object)
	case *appsv1.DaemonSet:
		return fromDaemonSet(object)
	case *corev1.Node:
		return fromNode(object)
	case *corev1.Pod:
		if p := fromPod(object); p != nil {
			return p
		}
	}
	return nil
}
