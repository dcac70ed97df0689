package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"stile.dev/stile/internal/kube"
)

const loopback = "127.0.0.1"

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- {level: None, users: ["system:apiserver"]}
- {level: Metadata}
`

// Webhooks, conversion webhooks and APIServices name addresses of their author's choosing. The API server reaches a
// Service by its "cluster" route and a URL by its "controlplane" route; a closed route leads to a socket that does not
// exist, in the private folder that it runs in.
const (
	egressHeader = "apiVersion: apiserver.k8s.io/v1beta1\nkind: EgressSelectorConfiguration\negressSelections:\n"
	closedRoute  = "- {name: %s, connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %s}}}}\n"
)

func (s *Sandbox) startAPIServer(ctx context.Context) (err error) {
	s.options.report("Starting kube-apiserver from " + s.programs.Origin)
	if s.authority, err = s.newAuthority("apiserver"); err != nil {
		return err
	}
	etcdFlags, err := s.startEtcd(ctx)
	if err != nil {
		return err
	}
	policyFlags, err := s.writePolicies()
	if err != nil {
		return err
	}
	flags := slices.Concat(s.serverFlags(), etcdFlags, policyFlags)
	for range 5 { // another program may take the port between our choosing and the server's binding it
		if err = s.serve(ctx, flags); err == nil || !strings.Contains(err.Error(), "failed to listen") {
			break
		}
	}
	return err
}

func (s *Sandbox) serverFlags() []string {
	var disabled []string
	if !s.options.Webhooks {
		disabled = append(disabled, "MutatingAdmissionWebhook", "ValidatingAdmissionWebhook")
	}
	if !s.options.Workloads { // these wait for controllers: to make an account, to lift a finalizer or a taint
		disabled = append(disabled, "ServiceAccount", "StorageObjectInUseProtection", "TaintNodesByCondition")
	}
	cert, key := s.authority.certFile, s.authority.keyFile
	return []string{
		"--bind-address=" + loopback, "--advertise-address=" + loopback, "--endpoint-reconciler-type=none",
		"--tls-cert-file=" + cert, "--tls-private-key-file=" + key, "--client-ca-file=" + cert,
		"--anonymous-auth=false", "--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + key, "--service-account-signing-key-file=" + key,
		"--service-cluster-ip-range=10.96.0.0/12", "--allow-privileged",
		"--enable-priority-and-fairness=false", "--profiling=false",
		"--disable-admission-plugins=" + strings.Join(disabled, ","),
	}
}

func (s *Sandbox) writePolicies() ([]string, error) {
	egress := egressHeader + fmt.Sprintf(closedRoute, "cluster", kube.NoEgress)
	if !s.options.Webhooks {
		egress += fmt.Sprintf(closedRoute, "controlplane", kube.NoEgress)
	}
	flags := []string{"--egress-selector-config-file=" + s.path("egress.yaml")}
	err := os.WriteFile(s.path("egress.yaml"), []byte(egress), 0o600)
	if s.options.AuditLog {
		flags = append(flags, "--audit-policy-file="+s.path("audit.yaml"), "--audit-log-path="+s.AuditLog(),
			"--audit-log-maxsize=10000")
		err = errors.Join(err, os.WriteFile(s.path("audit.yaml"), []byte(auditPolicy), 0o600))
	}
	return flags, err
}

// serve runs the API server on a free port and waits until it is ready.
func (s *Sandbox) serve(ctx context.Context, flags []string) error {
	port, err := freePort()
	if err != nil {
		return err
	}
	s.serverArgs = append(slices.Clip(flags), "--secure-port="+port)
	if s.kubeconfig, err = s.writeKubeconfig("https://"+loopback+":"+port, "admin", "system:masters"); err != nil {
		return err
	}
	if s.config, err = clientcmd.BuildConfigFromFlags("", s.kubeconfig); err != nil {
		return err
	}
	s.config.QPS = -1
	s.config.WarningHandler = rest.NoWarnings{}
	if s.client, err = kubernetes.NewForConfig(s.config); err != nil {
		return err
	}
	if err := s.runAPIServer(ctx); err != nil {
		return err
	}
	version, err := s.client.ServerVersion()
	if err != nil {
		return err
	}
	s.version = version.GitVersion
	return nil
}

// RestartAPIServer kills the API server and waits until a new one is ready, at the same address and on the same etcd.
// It is for a sandbox that no other test shares.
func (s *Sandbox) RestartAPIServer(ctx context.Context) error {
	s.server.kill()
	return s.runAPIServer(ctx)
}

func (s *Sandbox) runAPIServer(ctx context.Context) (err error) {
	if s.server, err = s.run(apiServer, s.serverArgs...); err != nil {
		return err
	}
	return await(ctx, func(ctx context.Context) error {
		if err := s.client.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); err != nil {
			return err
		}
		_, err := s.client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceDefault, metav1.GetOptions{})
		return err
	}, s.server)
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return "", err
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}
