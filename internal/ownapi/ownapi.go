// Package ownapi reaches stile's own custom resources, and installs their CRDs.
package ownapi

import (
	"log/slog"
	"sync"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
)

// Namespace holds the cluster's Lease, and plans unless they name another.
const Namespace = "stile-system"

// FieldManager signs what stile writes in its own name.
const FieldManager = "stile"

// Scheme knows the built-in kinds, CRDs and stile's own kinds.
var Scheme = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(apiextensionsv1.AddToScheme(scheme))
	utilruntime.Must(v1alpha1.AddToScheme(scheme))
	return scheme
})

// NewClient returns a client with no cache. It makes no request.
func NewClient(config *rest.Config) (client.WithWatch, error) {
	// With no logger of its own, a client made 30 seconds into a process prints a stack trace.
	silent := logr.FromSlogHandler(slog.DiscardHandler)
	return client.NewWithWatch(config, client.Options{Scheme: Scheme(), FieldOwner: FieldManager, Log: silent})
}
