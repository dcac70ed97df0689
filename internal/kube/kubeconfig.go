package kube

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// ErrNeedsProgram says that a kubeconfig logs in through a plugin.
var ErrNeedsProgram = errors.New("its login needs a program")

// FromKubeconfig reads a kubeconfig that someone else may have written. It refuses one that would run a program, read
// a file or use plain http beyond loopback. It makes no request, and its errors hold no credential.
func FromKubeconfig(text []byte) (*rest.Config, error) {
	config, err := guarded(text)
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	return config, nil
}

func guarded(text []byte) (*rest.Config, error) {
	kubeconfig, err := clientcmd.Load(text)
	if err != nil {
		return nil, errors.New("it is not a kubeconfig's YAML or JSON") // the parser would quote it
	}
	for _, name := range slices.Sorted(maps.Keys(kubeconfig.AuthInfos)) {
		if err := checkUser(kubeconfig.AuthInfos[name]); err != nil {
			return nil, fmt.Errorf("the user %q: %w", name, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(kubeconfig.Clusters)) {
		if err := checkCluster(kubeconfig.Clusters[name]); err != nil {
			return nil, fmt.Errorf("the cluster %q: %w", name, err)
		}
	}
	name := kubeconfig.CurrentContext
	if names := slices.Collect(maps.Keys(kubeconfig.Contexts)); name == "" && len(names) == 1 {
		name = names[0]
	}
	switch context := kubeconfig.Contexts[name]; {
	case context == nil:
		return nil, errors.New("it has no current context")
	case kubeconfig.Clusters[context.Cluster] == nil:
		return nil, fmt.Errorf("it has no cluster %q", context.Cluster)
	case context.AuthInfo != "" && kubeconfig.AuthInfos[context.AuthInfo] == nil:
		return nil, fmt.Errorf("it has no user %q", context.AuthInfo)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*kubeconfig, name, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	if _, err := rest.TLSConfigFor(config); err != nil {
		return nil, err
	}
	server, _ := url.Parse(config.Host) // checkCluster has parsed it
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return oneServer{server, next} })
	return config, nil
}

func checkUser(user *clientcmdapi.AuthInfo) error {
	switch {
	case user.Exec != nil:
		return fmt.Errorf("%w (exec); give it a token or a client certificate", ErrNeedsProgram)
	case user.AuthProvider != nil:
		return fmt.Errorf("%w (auth-provider); give it a token or a client certificate", ErrNeedsProgram)
	case user.TokenFile != "":
		return namesFile("tokenFile", "token")
	case user.ClientCertificate != "":
		return namesFile("client-certificate", "client-certificate-data")
	case user.ClientKey != "":
		return namesFile("client-key", "client-key-data")
	}
	return nil
}

func checkCluster(cluster *clientcmdapi.Cluster) error {
	if cluster.CertificateAuthority != "" {
		return namesFile("certificate-authority", "certificate-authority-data")
	}
	if cluster.ProxyURL != "" {
		proxy, err := url.Parse(cluster.ProxyURL)
		if err != nil || !slices.Contains([]string{"http", "https", "socks5"}, proxy.Scheme) {
			return errors.New("its proxy-url is no http, https or socks5 address")
		}
	}
	switch server, err := url.Parse(cluster.Server); {
	case err != nil || server.Hostname() == "" || server.Scheme != "https" && server.Scheme != "http":
		return errors.New("its server is no address such as https://HOST:6443")
	case server.User != nil || server.RawQuery != "" || server.Fragment != "":
		return errors.New("its server's address may hold no login and no query")
	case server.Scheme == "http" && !IsLoopback(server.Hostname()):
		return fmt.Errorf("its server %s uses plain http; use https", server.Host)
	}
	return nil
}

func namesFile(field, instead string) error {
	return fmt.Errorf("%s names a file; put its content in %s", field, instead)
}

// IsLoopback reports whether a host's name, without a port, means this machine.
func IsLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// oneServer follows no redirect to another server, to which client-go would send the token too.
type oneServer struct {
	server *url.URL
	next   http.RoundTripper
}

func (o oneServer) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme == o.server.Scheme && request.URL.Host == o.server.Host {
		return o.next.RoundTrip(request)
	}
	if request.Body != nil {
		_ = request.Body.Close()
	}
	return nil, fmt.Errorf("it redirects to %s, which is not followed", request.URL.Host)
}

// WrappedRoundTripper lets client-go reach the connections beneath.
func (o oneServer) WrappedRoundTripper() http.RoundTripper { return o.next }
