// Package kube connects to a cluster as kubectl does, and asks it things. Nothing that it sends changes the cluster.
package kube

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/discovery"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // the logins that kubectl knows
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
)

// Options are kubectl's --kubeconfig and --context.
type Options struct{ Kubeconfig, Context string }

// A Client is a connection to one cluster. It is safe for concurrent use.
type Client struct {
	// Context is the kubeconfig context that commands must name. It is empty for the current one.
	Context string
	// Namespace is the context's default namespace.
	Namespace string
	Server    string
	// Version is the API server's, such as v1.34.3-eks-113cf36.
	Version string

	options   Options
	config    *rest.Config
	discovery *discovery.DiscoveryClient
	apis      func() (*APIs, error)
}

// ErrNoKubeconfig says that no cluster is configured at all.
var ErrNoKubeconfig = errors.New("no cluster is configured: set KUBECONFIG or pass --kubeconfig")

// ErrNoContext says that the kubeconfig has no context for a server.
var ErrNoContext = errors.New("the kubeconfig has no context")

const (
	dialTimeout = 5 * time.Second
	// requestTimeout lies above the minute after which an API server gives up by itself.
	requestTimeout = 2 * time.Minute
)

// klog reads its logger without a lock, so it is silenced before any goroutine can log.
func init() { klog.SetLogger(logr.Discard()) }

// Connect reads the kubeconfig and makes sure that its cluster answers.
func Connect(options Options) (*Client, error) {
	kubeconfig := options.load()
	config, err := kubeconfig.ClientConfig()
	switch {
	case clientcmd.IsEmptyConfig(err):
		return nil, unconfigured(kubeconfig)
	case options.Kubeconfig != "" && errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("the kubeconfig %s does not exist", options.Kubeconfig)
	case err != nil:
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	config.Dial = (&net.Dialer{Timeout: dialTimeout, KeepAlive: 30 * time.Second}).DialContext
	client, err := ForConfig(config)
	if err != nil {
		return nil, err
	}
	client.options = options
	client.Namespace, _, _ = kubeconfig.Namespace() // it fails only where ClientConfig has
	if raw, err := kubeconfig.RawConfig(); err == nil && options.Context != raw.CurrentContext {
		client.Context = options.Context
	}
	return client, nil
}

// ForConfig makes sure that the cluster of a configuration answers.
func ForConfig(config *rest.Config) (client *Client, err error) {
	config = rest.CopyConfig(config)
	config.UserAgent = "stile"
	config.QPS = -1 // the API server's own flow control decides
	config.WarningHandler = rest.NoWarnings{}
	client = &Client{Server: config.Host, config: rest.CopyConfig(config)}
	config.Timeout = requestTimeout
	if client.discovery, err = discovery.NewDiscoveryClientForConfig(config); err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	if client.Version, err = client.greet(context.Background()); err != nil {
		return nil, err
	}
	client.apis = sync.OnceValues(client.discover)
	return client, nil
}

// Config returns the connection for a client of another kind. It has no timeout, which would cut watches off.
func (c *Client) Config() *rest.Config { return rest.CopyConfig(c.config) }

// Namespace returns the context's namespace as Helm and kubectl take it, without connecting.
func (o Options) Namespace() string {
	if namespace, _, err := o.load().Namespace(); err == nil {
		return namespace
	}
	return "default"
}

// Contexts returns the names of the kubeconfig's contexts, in order.
func (o Options) Contexts() ([]string, error) {
	raw, err := o.load().RawConfig()
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	return slices.Sorted(maps.Keys(raw.Contexts)), nil
}

func (o Options) load() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = o.Kubeconfig
	rules.MigrationRules = nil // they would copy files
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(
		rules, &clientcmd.ConfigOverrides{CurrentContext: o.Context})
}

func unconfigured(kubeconfig clientcmd.ClientConfig) error {
	if raw, err := kubeconfig.RawConfig(); err == nil && len(raw.Contexts) > 0 {
		return fmt.Errorf("the kubeconfig has no current context: pass --kube-context with one of %s",
			strings.Join(slices.Sorted(maps.Keys(raw.Contexts)), ", "))
	}
	return ErrNoKubeconfig
}

// ForServer connects to the cluster at the URL of an Application's destination, through the kubeconfig's own context
// for it. Where there is none, the error is ErrNoContext and nothing is sent to the URL.
func (c *Client) ForServer(url string) (*Client, error) {
	if c.IsAt(url) {
		return c, nil
	}
	raw, err := c.options.load().RawConfig()
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(raw.Contexts)) {
		if cluster := raw.Clusters[raw.Contexts[name].Cluster]; cluster != nil && sameServer(cluster.Server, url) {
			return Connect(Options{Kubeconfig: c.options.Kubeconfig, Context: name})
		}
	}
	return nil, fmt.Errorf("%w for %s", ErrNoContext, url)
}

// IsAt reports whether a URL, as an object in this cluster writes it, means this very cluster.
func (c *Client) IsAt(url string) bool {
	return url == "" || sameServer(url, c.Server) || sameServer(url, "https://kubernetes.default.svc") ||
		sameServer(url, "https://kubernetes.default.svc.cluster.local")
}

func sameServer(a, b string) bool {
	plain := func(url string) string { return strings.TrimSuffix(strings.TrimRight(url, "/"), ":443") }
	return strings.EqualFold(plain(a), plain(b))
}
