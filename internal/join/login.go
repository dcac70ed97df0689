package join

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"stile.dev/stile/internal/kube"
)

const kubeconfigKey = "kubeconfig"

// A login is the kubeconfig with which one side reaches the other, as a service account there.
type login struct {
	at      *Side
	account rbacv1.Subject
	// lifetime is 0 for a token that does not expire.
	lifetime time.Duration
	cluster  *clientcmdapi.Cluster
	// flag is the one that sets the server's address.
	flag string
	// secret gets the kubeconfig.
	secret *corev1.Secret
}

// locate sets the address: the one given, else that of the kubeconfig which it replaces, else the user's own.
func (l *login) locate(ctx context.Context, server string, stored []byte) (notes []string, err error) {
	own := l.at.Connection.Config()
	if former, err := kube.FromKubeconfig(stored); err == nil {
		server = cmp.Or(server, former.Host)
	}
	tls := &rest.Config{TLSClientConfig: rest.TLSClientConfig{CAFile: own.CAFile, CAData: own.CAData}}
	if err := rest.LoadTLSFiles(tls); err != nil {
		return nil, err
	}
	l.cluster = &clientcmdapi.Cluster{Server: cmp.Or(server, own.Host), CertificateAuthorityData: tls.CAData}
	if l.cluster.Server == own.Host {
		l.cluster.TLSServerName, l.cluster.InsecureSkipTLSVerify = own.ServerName, own.Insecure
	} else {
		// The user may come through a gateway, whose authority is not the API server's.
		var root corev1.ConfigMap
		if found, err := l.at.find(ctx, metav1.NamespaceSystem, "kube-root-ca.crt", &root); err != nil {
			return nil, err
		} else if found {
			l.cluster.CertificateAuthorityData = slices.Concat(tls.CAData, []byte("\n"+root.Data["ca.crt"]))
		}
	}
	if _, _, err := l.kubeconfig(""); err != nil {
		return nil, fmt.Errorf("%w; give the address with %s", err, l.flag)
	}
	if address, _ := url.Parse(l.cluster.Server); server == "" && kube.IsLoopback(address.Hostname()) { // it was just parsed
		notes = append(notes, fmt.Sprintf("A pod cannot reach %s. Give another address with stile fleet join %s.", l.cluster.Server, l.flag))
	}
	if l.cluster.InsecureSkipTLSVerify {
		notes = append(notes, fmt.Sprintf("As in your context, the certificate of %s is not verified.", l.cluster.Server))
	}
	return notes, nil
}

func (l *login) kubeconfig(token string) ([]byte, *rest.Config, error) {
	return kubeconfigOf(l.cluster, &clientcmdapi.AuthInfo{Token: token}, l.account.Namespace)
}

// kubeconfigOf writes a kubeconfig, and reads it as the hub will.
func kubeconfigOf(cluster *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo, namespace string) ([]byte, *rest.Config, error) {
	const name = "stile"
	text, err := clientcmd.Write(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{name: cluster}, AuthInfos: map[string]*clientcmdapi.AuthInfo{name: user},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	})
	if err != nil {
		return nil, nil, err
	}
	config, err := kube.FromKubeconfig(text)
	return text, config, err
}

// issue puts a kubeconfig with a new token in the Secret, and returns when that expires, or the zero time.
func (l *login) issue(ctx context.Context) (expires time.Time, err error) {
	token, expires, err := l.token(ctx)
	if err != nil {
		return expires, fmt.Errorf("getting a token of %s/%s: %w", l.account.Namespace, l.account.Name, err)
	}
	text, config, err := l.kubeconfig(token)
	if err != nil {
		return expires, err
	}
	l.secret.Data = map[string][]byte{kubeconfigKey: text}
	// Another address is for the other side, and may mean something else from here.
	if own := l.at.Connection.Config(); config.Host == own.Host {
		config.Proxy = own.Proxy
		if _, err := kube.ForConfig(config); err != nil {
			return expires, fmt.Errorf("a service account's token does not work at %s; give the API server's own address with %s: %w",
				config.Host, l.flag, err)
		}
	}
	return expires, nil
}

func (l *login) token(ctx context.Context) (token string, expires time.Time, err error) {
	if l.lifetime > 0 {
		request := &authenticationv1.TokenRequest{}
		request.Spec.ExpirationSeconds = new(int64(l.lifetime.Seconds()))
		err = l.at.Client.SubResource("token").Create(ctx, serviceAccount(l.account), request)
		return request.Status.Token, request.Status.ExpirationTimestamp.Time, err
	}
	holder := l.lastingToken()
	err = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		data, err := l.at.secret(ctx, holder.Namespace, holder.Name)
		token = string(data[corev1.ServiceAccountTokenKey])
		return token != "", err
	})
	if wait.Interrupted(err) {
		err = fmt.Errorf("the cluster has put none in the Secret %s", holder.Name)
	}
	return token, expires, err
}

// lastingToken returns the Secret in which the cluster puts a token that is good until the Secret is deleted.
func (l *login) lastingToken() *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: named(l.account.Namespace, l.account.Name+"-token"), Type: corev1.SecretTypeServiceAccountToken}
	secret.Annotations = map[string]string{corev1.ServiceAccountNameKey: l.account.Name}
	return secret
}
