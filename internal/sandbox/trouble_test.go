package sandbox_test

import (
	"net/http"
	"strings"
	"testing"

	"k8s.io/client-go/kubernetes"

	"stile.dev/stile/internal/sandbox"
	"stile.dev/stile/internal/sandbox/nodes"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

// interposed does something just before each request.
type interposed struct {
	next   http.RoundTripper
	before func(*http.Request)
}

func (i interposed) RoundTrip(request *http.Request) (*http.Response, error) {
	i.before(request)
	return i.next.RoundTrip(request)
}

func TestPodsNodesAndTheServerMisbehaveOnRequest(t *testing.T) {
	s := sandboxtest.New(t, sandbox.Options{Workloads: true})
	admin := s.Kubeconfig()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	await := func(object, condition string) {
		t.Helper()
		mustKubectl(t, admin, "", "wait", "--timeout=2m", object, "--for="+condition)
	}
	mustKubectl(t, admin, "", "run", "broken", "--image=app", "--labels="+nodes.NeverReady+"=true")
	mustKubectl(t, admin, "", "run", "slow", "--image=app", "--labels="+nodes.ReadyAfter+"=300ms")
	mustKubectl(t, admin, "", "run", "plain", "--image=app")
	await("pod/slow", "condition=Ready")
	await("pod/plain", "condition=Ready")
	await("pod/broken", "jsonpath={.status.containerStatuses[0].state.waiting.reason}=CrashLoopBackOff")

	boot := []string{"get", "node/node-1", "-ojsonpath={.status.nodeInfo.bootID}"}
	before := mustKubectl(t, admin, "", boot...)
	must(s.Nodes().Down(t.Context(), "node-1"))
	await("pod/plain", "condition=Ready=False")
	await("node/node-1", "condition=Ready=False")
	must(s.Nodes().Up(t.Context(), "node-1"))
	await("pod/plain", "condition=Ready")
	await("pod/broken", "condition=Ready=False")

	// A StatefulSet gives its pods' names to later ones, at any moment.
	config := s.Config()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return interposed{next, func(request *http.Request) {
			if strings.HasSuffix(request.URL.Path, "/pods/plain/status") {
				mustKubectl(t, admin, "", "delete", "pod/plain", "--now")
				mustKubectl(t, admin, "", "run", "plain", "--image=app")
			}
		}}
	})
	must(nodes.NewPool(kubernetes.NewForConfigOrDie(config), "").Reboot(t.Context(), "node-1", 0))
	await("pod/plain", "condition=Ready")

	account, err := s.KubeconfigForServiceAccount(t.Context(), "default", "default")
	must(err)
	must(s.RestartAPIServer(t.Context()))
	if mustKubectl(t, admin, "", boot...) == before {
		t.Error("the boot ID outlived the reboot")
	}
	if who := mustKubectl(t, account, "", "auth", "whoami"); !strings.Contains(who, "serviceaccount:default:default") {
		t.Errorf("the token is someone else's: %s", who)
	}
}
