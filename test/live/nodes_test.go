package live

import (
	"context"
	"strings"
	"testing"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/machine"
	"stile.dev/stile/internal/node/nodetest"
	"stile.dev/stile/internal/sandbox"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

func (s *site) nodeGroup(name, spec string) {
	s.Helper()
	s.write("group.yaml", "apiVersion: stile.dev/v1alpha1\nkind: NodeGroup\nmetadata: {name: "+name+"}\nspec: {"+spec+"}")
	s.run("kubectl apply -f group.yaml")
}

func (s *site) poolGroup(name, spec string) {
	s.Helper()
	s.nodeGroup(name, "selector: {matchLabels: {"+nodetest.PoolLabel+": "+name+"}}, "+spec)
}

const heldPod = `{apiVersion: v1, kind: Pod, metadata: {name: held, namespace: SITE, labels: {app: held}},
  spec: {nodeName: held-1, containers: [{name: main, image: example.com/app}]}}`

// TestNodesAreUpdatedByApply has a cluster to itself, since a plan takes in every node.
func TestNodesAreUpdatedByApply(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandboxtest.New(t, sandbox.Options{Workloads: true}))
	machines := nodetest.Start(t, s.box)
	machines.AddPool("control-plane", 2, nil)
	machines.AddPool("web", 3, nil)
	machines.AddPool("db", 1, nil)
	steps := func(command, want string) {
		t.Helper()
		got := s.run(command + " -o json > plan.json && kubectl patch --local -f plan.json --type merge -p {} " +
			"-o 'jsonpath={.spec.steps[*].id}'")
		if !strings.HasSuffix(got, want) {
			t.Fatalf("%s has the steps %s, not %s", command, got, want)
		}
	}
	s.exits(3, "stile plan --to-kube-version 1.36", "cannot skip a minor version")
	steps("stile plan --to-kube-version v1.34.2", "k8s-controllers k8s-workers-default")

	s.run("stile crds --own nodegroups | kubectl apply -f -")
	s.run("kubectl wait --for condition=Established crd/nodegroups.stile.dev")
	s.nodeGroup("control-plane", "updater: {job: "+string(nodetest.JobUpdater().Job.Raw)+"}")
	s.exits(0, "stile apply --to-kube-version 1.34 --name SITE --until k8s-controllers")
	s.expectIn(s.storedPlan().Status.Steps[0].Message, "2 of 2 nodes at 1.34")

	// A group comes between two steps, and the run is killed while its nodes are with their updater.
	s.poolGroup("web", "order: 1, maxUnavailable: 2")
	machines.OnUpdate(func(context.Context, string) error { return nil })
	s.run("stile commence SITE k8s-workers-default")
	s.exits(0, "stile apply", "stile commence SITE k8s-workers-web")
	steps("kubectl -n stile-system get updateplan SITE", "k8s-controllers k8s-workers-web k8s-workers-default")
	killed := s.background("stile apply --yes")
	s.await("two drained nodes", func() bool { return machines.Updates()["web-1"]+machines.Updates()["web-2"] == 2 })
	s.must(killed.Process.Kill())
	_ = killed.Wait() // it was killed
	machines.OnUpdate(machines.Upgrade)
	s.must(machines.Upgrade(t.Context(), "web-1"))
	s.must(machines.Upgrade(t.Context(), "web-2"))
	s.exits(0, "stile apply", "PlanCompleted")
	if updates := machines.Updates(); len(updates) != 6 || machines.MostOut("web") != 2 {
		t.Errorf("the updates were %v, with %d of web out at once", updates, machines.MostOut("web"))
	}

	// A budget that allows nothing makes the step Stuck, until it is gone.
	s.run("kubectl -n stile-system delete updateplan SITE")
	machines.AddPool("held", 1, nil)
	s.poolGroup("held", "drain: {evictUnmanagedPods: true}")
	s.run("stile plan --to-kube-version 1.34 --name SITE -o yaml > held.yaml")
	s.apply(heldPod)
	s.run("kubectl -n SITE wait pod/held --for condition=Ready && " +
		"kubectl -n SITE create poddisruptionbudget strict --selector app=held --min-available 1")
	held := s.background("stile apply held.yaml --yes")
	s.awaitSaid(held, "budget strict")
	s.await("a stuck step", func() bool {
		s.age(time.Hour)
		return strings.Contains(held.said(), machine.StepStuck)
	})
	s.await("a stuck step that names the budget", func() bool {
		step := s.storedPlan().Status.Steps[0]
		return step.Status == v1alpha1.Stuck && strings.Contains(step.Message, "budget strict")
	})
	s.run("kubectl -n SITE delete poddisruptionbudget strict")
	s.ends(held, 0, machine.PlanCompleted)

	// A node that never returns is named, and stays cordoned after an abort.
	machines.AddPool("late", 2, nil)
	machines.OnUpdate(machines.Down)
	s.poolGroup("late", "returnTimeout: 2s")
	stopped := s.background("stile apply --to-kube-version 1.34 --name late --yes")
	s.awaitSaid(stopped, "late-1 has not come back within 2s, and is not Ready")
	s.run("stile abort late")
	s.ends(stopped, 5, "Left cordoned", "late-1")
	if got := s.run("kubectl get nodes --field-selector spec.unschedulable=true -o name"); got != "node/late-1\n" {
		t.Errorf("cordoned are: %s", got)
	}
}
