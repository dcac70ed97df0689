package sandbox

import (
	"context"
	"errors"
	"os"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// KubeconfigFor writes a kubeconfig file for a user and returns its path. The user has only the rights of anyone who
// is authenticated, such as discovery, until a role is bound to that name.
func (s *Sandbox) KubeconfigFor(user string) (string, error) {
	return s.writeKubeconfig(s.config.Host, user)
}

func (s *Sandbox) writeKubeconfig(server, user string, groups ...string) (string, error) {
	client, err := s.authority.client(user, groups...)
	if err != nil {
		return "", err
	}
	return s.saveKubeconfig(server, user,
		&clientcmdapi.AuthInfo{ClientCertificateData: client.certPEM, ClientKeyData: client.keyPEM})
}

// KubeconfigForServiceAccount writes a kubeconfig file with a day's token of a service account, which must exist, and
// returns its path.
func (s *Sandbox) KubeconfigForServiceAccount(ctx context.Context, namespace, name string) (string, error) {
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(24 * 60 * 60))},
	}
	granted, err := s.client.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, name, request, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	return s.saveKubeconfig(s.config.Host, name, &clientcmdapi.AuthInfo{Token: granted.Status.Token})
}

func (s *Sandbox) saveKubeconfig(server, user string, credential *clientcmdapi.AuthInfo) (string, error) {
	const name = "sandbox"
	config := clientcmdapi.NewConfig()
	config.Clusters[name] = &clientcmdapi.Cluster{Server: server, CertificateAuthorityData: s.authority.certPEM}
	config.AuthInfos[user] = credential
	config.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: user}
	config.CurrentContext = name
	text, err := clientcmd.Write(*config)
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp(s.dir, "kubeconfig-*")
	if err != nil {
		return "", err
	}
	_, err = file.Write(text)
	return file.Name(), errors.Join(err, file.Close())
}
