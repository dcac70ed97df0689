package live

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/sandbox"
	"stile.dev/stile/internal/sandbox/sandboxtest"
	"stile.dev/stile/test/internal/controllertest"
)

// A rig is a cluster with stile's chart and its pods. A relay stands in for its Service.
type rig struct {
	*site
	*controllertest.Pods
	api client.WithWatch
}

const (
	upgrader       = "system:serviceaccount:stile-system:upgrader"
	controllerUser = "system:serviceaccount:stile-system:stile"
)

var controllerLease = flag.String("controller-lease", "5s", "the controller's lease; a busy machine needs a longer one")

func newRig(t testing.TB) *rig {
	box := sandboxtest.New(t, sandbox.Options{Workloads: true, Webhooks: true, AuditLog: true})
	r := &rig{site: newSite(t, box)}
	r.Pods = &controllertest.Pods{Program: r.stile(), Dir: r.dir}
	var err error
	r.api, err = ownapi.NewClient(box.Config())
	r.must(err)
	var turn atomic.Int32
	service := controllertest.NewRelay(t, func() string {
		if ready := r.Ready(); len(ready) > 0 {
			return ready[int(turn.Add(1))%len(ready)].Webhook
		}
		return ""
	})
	r.must(os.CopyFS(filepath.Join(r.dir, "stile"), os.DirFS("../../charts/stile")))
	r.must(os.Mkdir(filepath.Join(r.dir, "volume"), 0o700))
	r.write("values.yaml", fmt.Sprintf(`
accounts: [{namespace: stile-system, name: upgrader}, {namespace: stile-system, name: weak}]
leaseDuration: %s
volume: {claim: stile}
webhook: {url: "https://%s"}
`, *controllerLease, service.Address))
	return r
}

// in returns the rig for a subtest.
func (r *rig) in(t testing.TB) *rig {
	s := *r.site
	s.TB = t
	return &rig{site: &s, Pods: r.Pods, api: r.api}
}

func (r *rig) installChart() {
	r.run(`
helm install stile ./stile -n stile-system --create-namespace -f values.yaml --take-ownership --force-conflicts
kubectl -n stile-system create serviceaccount upgrader
kubectl -n stile-system create serviceaccount weak
kubectl create clusterrolebinding upgrader --clusterrole cluster-admin --serviceaccount stile-system:upgrader`)
	installed := time.Now()
	r.apply(`
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: stile, namespace: stile-system}
spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}`)
	r.Cleanup(func() {
		if r.Failed() {
			r.Logf("the controller's log:\n%s", r.LogTail())
		}
	})
	r.await("what is written to need no vouching", func() bool { return time.Since(installed) > 6*time.Second })
}

// startReplicas keeps so many running until the test ends, and waits until they are ready.
func (r *rig) startReplicas(count int) {
	r.Start(r, r.box, count)
	r.await("the replicas to be ready", func() bool { return len(r.Ready()) == count })
}

func (r *rig) awaitMetric(line string) {
	r.Helper()
	r.await(line, func() bool {
		leader := r.Leader()
		return leader != nil && strings.Contains(controllertest.Page(leader.Metrics, "/metrics"), r.expand(line))
	})
}

func (r *rig) planNamed(name string) *v1alpha1.UpdatePlan {
	r.Helper()
	plan := &v1alpha1.UpdatePlan{}
	r.must(client.IgnoreNotFound(r.api.Get(r.Context(), client.ObjectKey{Namespace: ownapi.Namespace, Name: name}, plan)))
	return plan
}

// awaitPlan waits for a text in "STATUS at STEP: MESSAGE".
func (r *rig) awaitPlan(name, text string) *v1alpha1.UpdatePlan {
	r.Helper()
	for deadline := time.Now().Add(5 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		plan := r.planNamed(name)
		status := plan.Status
		stands := fmt.Sprintf("%s at %s: %s", cmp.Or(status.Status, v1alpha1.NotStarted), status.Step, status.Message)
		if plan.Name != "" && strings.Contains(stands, text) {
			return plan
		}
		if time.Now().After(deadline) || status.Status.Ended() {
			r.Fatalf("the plan %s is %s\nwant %s", name, stands, text)
		}
	}
}

// store has stile plan an upgrade for the account upgrader, and kubectl create the plan.
func (r *rig) store(name, arguments string) *v1alpha1.UpdatePlan {
	r.Helper()
	r.run("stile plan --service-account upgrader --settle 0s -o yaml --name " + name + " " + arguments + ` >plan.yaml
kubectl create -f plan.yaml`)
	return r.planNamed(name)
}

func (r *rig) commence(plan string, places ...int) {
	r.Helper()
	patches := make([]string, len(places))
	for i, place := range places {
		patches[i] = fmt.Sprintf(`{"op":"replace","path":"/spec/steps/%d/commence","value":true}`, place)
	}
	r.run(fmt.Sprintf("kubectl -n stile-system patch updateplan %s --type json -p '[%s]'", plan, strings.Join(patches, ",")))
}

func (r *rig) commenceAll(plan *v1alpha1.UpdatePlan) {
	r.Helper()
	places := make([]int, len(plan.Spec.Steps))
	for i := range places {
		places[i] = i
	}
	r.commence(plan.Name, places...)
}

// background runs a function until the test ends, and waits for it then.
func (r *rig) background(work func(context.Context)) {
	var done sync.WaitGroup
	done.Go(func() { work(r.Context()) })
	r.Cleanup(done.Wait)
}
