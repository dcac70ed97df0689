package sandbox_test

import (
	"strings"
	"testing"

	"stile.dev/stile/internal/sandbox"
	"stile.dev/stile/internal/sandbox/nodes"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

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
