package helmfile

import (
	"net/http"
	"path/filepath"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// writeKubeconfig writes a file, for its user alone, that leads to the plan's cluster and to no other. Its one context
// has the name that the helmfile asks for.
func writeKubeconfig(file string, config *rest.Config, context string) error {
	absolute := func(name string) string {
		if full, err := filepath.Abs(name); err == nil && name != "" {
			return full
		}
		return name
	}
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{context: {
			Server: config.Host, TLSServerName: config.ServerName, InsecureSkipTLSVerify: config.Insecure,
			CertificateAuthority: absolute(config.CAFile), CertificateAuthorityData: config.CAData, ProxyURL: proxyOf(config),
		}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{context: {
			ClientCertificate: absolute(config.CertFile), ClientCertificateData: config.CertData,
			ClientKey: absolute(config.KeyFile), ClientKeyData: config.KeyData,
			Token: config.BearerToken, TokenFile: absolute(config.BearerTokenFile),
			Username: config.Username, Password: config.Password, Exec: config.ExecProvider, AuthProvider: config.AuthProvider,
			Impersonate: config.Impersonate.UserName, ImpersonateUID: config.Impersonate.UID,
			ImpersonateGroups: config.Impersonate.Groups, ImpersonateUserExtra: config.Impersonate.Extra,
		}},
		Contexts:       map[string]*clientcmdapi.Context{context: {Cluster: context, AuthInfo: context}},
		CurrentContext: context,
	}, file)
}

func proxyOf(config *rest.Config) string {
	request, err := http.NewRequest(http.MethodGet, config.Host, nil)
	if err != nil || config.Proxy == nil {
		return ""
	}
	if proxy, err := config.Proxy(request); err == nil && proxy != nil {
		return proxy.String()
	}
	return ""
}
