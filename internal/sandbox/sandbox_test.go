package sandbox_test

import (
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/sandbox"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

func kubectl(t *testing.T, kubeconfig, stdin string, args ...string) (string, error) {
	t.Helper()
	args = append([]string{"--kubeconfig", kubeconfig, "--cache-dir", t.TempDir()}, args...)
	cmd := exec.CommandContext(t.Context(), sandboxtest.Tool(t, "kubectl"), args...)
	cmd.Stdin = strings.NewReader(stdin)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func mustKubectl(t *testing.T, kubeconfig, stdin string, args ...string) string {
	t.Helper()
	output, err := kubectl(t, kubeconfig, stdin, args...)
	if err != nil {
		t.Fatalf("kubectl %v: %v\n%s", args, err, output)
	}
	return output
}

func TestAUserHasOnlyTheRightsBoundToIt(t *testing.T) {
	s := sandboxtest.SharedWithWorkloads(t)
	reader, err := s.KubeconfigFor("reader")
	if err != nil {
		t.Fatal(err)
	}
	if output, _ := kubectl(t, reader, "", "get", "namespaces"); !strings.Contains(output, "Forbidden") {
		t.Fatalf("before the binding: %s", output)
	}
	mustKubectl(t, s.Kubeconfig(), "", "create", "clusterrolebinding", "r", "--clusterrole=cluster-admin", "--user=reader")
	mustKubectl(t, reader, "", "get", "namespaces")

	log, err := os.ReadFile(s.AuditLog())
	if err != nil || !strings.Contains(string(log), `"username":"reader"`) {
		t.Errorf("the audit log does not name the user: %v", err)
	}
}

func TestWorkloadsRun(t *testing.T) {
	admin := sandboxtest.SharedWithWorkloads(t).Kubeconfig()
	mustKubectl(t, admin, "", "apply", "-f", "testdata/workloads.yaml")
	for _, wait := range [][]string{
		{"deployment/web", "--for=jsonpath={.status.availableReplicas}=2"},
		{"daemonset/agent", "--for=jsonpath={.status.numberReady}=3"},
		{"statefulset/store", "--for=jsonpath={.status.readyReplicas}=1"},
		{"pvc/data-store-0", "--for=jsonpath={.status.phase}=Bound"},
		{"job/once", "--for=condition=Complete"},
		{"pod/bare", "--for=jsonpath={.status.phase}=Succeeded"},
	} {
		mustKubectl(t, admin, "", append([]string{"wait", "-n", "works", "--timeout=2m"}, wait...)...)
	}
	mustKubectl(t, admin, "", "delete", "-n", "works", "statefulset/store", "pvc/data-store-0", "--timeout=2m")
}

// The addresses that a chart registers all lead to a listener of the test's, which must hear from no one.
func TestTheServerDialsNoAddressThatAnObjectNames(t *testing.T) {
	admin := sandboxtest.SharedWithWorkloads(t).Kubeconfig()
	port, dialled := listen(t)
	objects, err := os.ReadFile("testdata/addresses.yaml")
	if err != nil {
		t.Fatal(err)
	}
	mustKubectl(t, admin, strings.ReplaceAll(string(objects), "PORT", port), "apply", "-f", "-")

	mustKubectl(t, admin, "", "create", "configmap", "unguarded")
	mustKubectl(t, admin, "", "wait", "crd/dials.example.org", "--for=condition=Established", "--timeout=2m")
	output, _ := kubectl(t, admin, `{"apiVersion": "example.org/v2", "kind": "Dial", "metadata": {"name": "a"}}`,
		"create", "--validate=false", "-f", "-")
	if !strings.Contains(output, kube.NoEgress) {
		t.Errorf("conversion: %s", output)
	}
	mustKubectl(t, admin, "", "wait", "apiservice/v1.far.example.org", "--timeout=2m",
		"--for=jsonpath={.status.conditions[0].reason}=FailedDiscoveryCheck")
	if output := mustKubectl(t, admin, "", "get", "apiservice/v1.far.example.org", "-oyaml"); !strings.Contains(output,
		kube.NoEgress) {
		t.Errorf("aggregation: %s", output)
	}
	mustKubectl(t, admin, "", "delete", "apiservice/v1.far.example.org")
	if dialled.Load() {
		t.Error("the API server dialled the listener")
	}
}

func TestWebhooksOfOnesOwnAreCalled(t *testing.T) {
	admin := sandboxtest.New(t, sandbox.Options{Webhooks: true}).Kubeconfig()
	port, dialled := listen(t)
	objects, err := os.ReadFile("testdata/addresses.yaml")
	if err != nil {
		t.Fatal(err)
	}
	webhook, _, _ := strings.Cut(strings.ReplaceAll(string(objects), "PORT", port), "---")
	mustKubectl(t, admin, webhook, "apply", "-f", "-")
	for range 50 { // admission learns of a webhook a moment after it is stored
		output, _ := kubectl(t, admin, "", "create", "configmap", "guarded", "--dry-run=server")
		if strings.Contains(output, "failed calling webhook") && dialled.Load() {
			return
		}
	}
	t.Error("the webhook was never called")
}

func listen(t *testing.T) (port string, dialled *atomic.Bool) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	dialled = &atomic.Bool{}
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			dialled.Store(true)
			connection.Close()
		}
	}()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), dialled
}
