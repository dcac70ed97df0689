package join

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/inventory/argocd"
	"stile.dev/stile/internal/kube"
)

// ClusterAPI returns a candidate for each Cluster of a management cluster, in a namespace or in all for "". Where that
// is the hub, its kubeconfig Secret is used in place, since Cluster API renews it.
func (h *Hub) ClusterAPI(ctx context.Context, manager *Side, namespace string) (candidates []*Candidate, err error) {
	apis, err := manager.Connection.APIs()
	if err != nil {
		return nil, err
	}
	clusters, served := apis.Nearest("cluster.x-k8s.io/v1beta2", "Cluster")
	if !served {
		return nil, fmt.Errorf("%s has no Cluster API; name the management cluster with --from-context", manager.Connection.Server)
	}
	query := kube.Query{Resource: clusters, Namespace: namespace, MetadataOnly: true}
	err = manager.Connection.Stream(ctx, query, func(item json.RawMessage) error {
		var cluster metav1.PartialObjectMetadata
		if err := json.Unmarshal(item, &cluster); err != nil {
			return err
		}
		source := cluster.Namespace + "/" + cluster.Name
		c := &Candidate{Name: NameFor(cluster.Name), Source: source, origin: "cluster-api:" + source}
		ref := &v1alpha1.KubeconfigRef{SecretName: cluster.Name + "-kubeconfig", Key: "value"}
		if manager.ID == h.ID {
			c.namespace, c.secret = cluster.Namespace, ref
		}
		data, err := manager.secret(ctx, cluster.Namespace, ref.SecretName)
		switch c.kubeconfig = data[ref.Key]; {
		case cluster.DeletionTimestamp != nil:
			c.Skipped = errors.New("it is being deleted")
		case len(c.kubeconfig) == 0:
			c.Skipped = cmp.Or(err, fmt.Errorf("its Secret %s has no kubeconfig yet", ref.SecretName))
		}
		candidates = append(candidates, c)
		return nil
	})
	return candidates, err
}

// ArgoCD returns a candidate for each of Argo CD's cluster Secrets, in a namespace or in all for "".
func ArgoCD(ctx context.Context, manager *Side, namespace string) (candidates []*Candidate, err error) {
	var secrets corev1.SecretList
	err = manager.Client.List(ctx, &secrets, client.InNamespace(namespace), client.MatchingLabels{argocd.SecretType: "cluster"})
	for _, secret := range secrets.Items {
		source := secret.Namespace + "/" + secret.Name
		name := string(secret.Data["name"])
		if address, err := url.Parse(name); err == nil && address.Host != "" {
			name = address.Hostname()
		}
		c := &Candidate{Name: NameFor(cmp.Or(name, secret.Name)), Source: source, origin: "argocd:" + source}
		c.kubeconfig, c.Skipped = fromArgoCD(secret.Data)
		candidates = append(candidates, c)
	}
	return candidates, err
}

// argoConfig is the JSON under a cluster Secret's key config.
type argoConfig struct {
	Username, Password, BearerToken, ProxyURL string
	AWSAuthConfig, ExecProviderConfig         *struct{}
	TLSClientConfig                           struct {
		Insecure                  bool
		ServerName                string
		CAData, CertData, KeyData []byte
	}
}

func fromArgoCD(data map[string][]byte) (kubeconfig []byte, err error) {
	const instead = "get a context for it, and use stile fleet join"
	server := strings.TrimSpace(string(data["server"]))
	var config argoConfig
	switch {
	case strings.HasPrefix(server, "https://kubernetes.default.svc"):
		return nil, errors.New("it is the one that Argo CD runs in, and has no login; " + instead)
	case json.Unmarshal(data["config"], &config) != nil: // the parser would quote it
		return nil, errors.New("its config is not the JSON that Argo CD reads")
	case config.AWSAuthConfig != nil || config.ExecProviderConfig != nil:
		return nil, errNeedsProgram
	case strings.TrimSpace(string(data["namespaces"])) != "":
		return nil, errors.New("its login is for some namespaces only; " + instead)
	}
	tls := config.TLSClientConfig
	kubeconfig, _, err = kubeconfigOf(&clientcmdapi.Cluster{
		Server: server, ProxyURL: config.ProxyURL,
		TLSServerName: tls.ServerName, InsecureSkipTLSVerify: tls.Insecure, CertificateAuthorityData: tls.CAData,
	}, &clientcmdapi.AuthInfo{
		Token: config.BearerToken, Username: config.Username, Password: config.Password,
		ClientCertificateData: tls.CertData, ClientKeyData: tls.KeyData,
	}, "")
	return kubeconfig, err
}
