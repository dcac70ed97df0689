package live

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/sandbox"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

// A rig is a cluster with stile's chart. No container runs there, so processes stand in for the chart's pods, with its
// arguments and its account's token, and a listener stands in for its Service.
type rig struct {
	*site
	*pods
	api client.WithWatch
}

type pods struct {
	service  net.Listener
	mutex    sync.Mutex
	replicas []*replica
	// arguments are those that the next replica starts with.
	arguments atomic.Pointer[[]string]
}

type replica struct {
	process                  *os.Process
	metrics, health, webhook string
}

const (
	upgrader       = "system:serviceaccount:stile-system:upgrader"
	controllerUser = "system:serviceaccount:stile-system:stile"
)

var controllerLease = flag.String("controller-lease", "3s", "the controller's lease; a busy machine needs a longer one")

func newRig(t testing.TB) *rig {
	box := sandboxtest.New(t, sandbox.Options{Workloads: true, Webhooks: true, AuditLog: true})
	r := &rig{site: newSite(t, box), pods: &pods{}}
	var err error
	r.api, err = ownapi.NewClient(box.Config())
	r.must(err)
	r.service, err = net.Listen("tcp", "127.0.0.1:0")
	r.must(err)
	t.Cleanup(func() { r.service.Close() })
	go r.forward()
	r.must(os.CopyFS(filepath.Join(r.dir, "stile"), os.DirFS("../../charts/stile")))
	r.must(os.Mkdir(filepath.Join(r.dir, "volume"), 0o700))
	r.write("values.yaml", fmt.Sprintf(`
accounts: [{namespace: stile-system, name: upgrader}, {namespace: stile-system, name: weak}]
leaseDuration: %s
volume: {claim: stile}
webhook: {url: "https://%s"}
`, *controllerLease, r.service.Addr()))
	return r
}

// in returns the rig for a subtest.
func (r *rig) in(t testing.TB) *rig {
	s := *r.site
	s.TB = t
	return &rig{site: &s, pods: r.pods, api: r.api}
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
		if log, _ := os.ReadFile(filepath.Join(r.dir, "controller.log")); r.Failed() {
			r.Logf("the controller's log:\n%s", log[max(0, len(log)-30000):])
		}
	})
	r.await("what is written to need no vouching", func() bool { return time.Since(installed) > 6*time.Second })
}

func (r *rig) takeArguments() {
	var chart appsv1.Deployment
	r.must(r.api.Get(r.Context(), client.ObjectKey{Namespace: ownapi.Namespace, Name: "stile"}, &chart))
	r.arguments.Store(&chart.Spec.Template.Spec.Containers[0].Args)
}

// startReplicas keeps so many running until the test ends, as a kubelet would, and waits until they are ready.
func (r *rig) startReplicas(count int) {
	r.takeArguments()
	kubeconfig, err := r.box.KubeconfigForServiceAccount(r.Context(), ownapi.Namespace, "stile")
	r.must(err)
	log, err := os.OpenFile(filepath.Join(r.dir, "controller.log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	r.must(err)
	var running sync.WaitGroup
	r.Cleanup(func() {
		running.Wait()
		log.Close()
	})
	for range count {
		running.Go(func() {
			for ; r.Context().Err() == nil; time.Sleep(100 * time.Millisecond) {
				r.runReplica(*r.arguments.Load(), kubeconfig, log)
			}
		})
	}
	r.await("the replicas to be ready", func() bool { return len(r.ready()) == count })
}

func (r *rig) runReplica(arguments []string, kubeconfig string, log *os.File) {
	one := &replica{metrics: freeAddress(), health: freeAddress(), webhook: freeAddress()}
	command := exec.CommandContext(r.Context(), r.stile(), append(slices.Clip(arguments),
		"--data-dir", filepath.Join(r.dir, "volume"),
		"--metrics-address", one.metrics, "--health-address", one.health, "--webhook-address", one.webhook)...)
	// The pod has no program but stile, and can write nowhere but to its volume.
	command.Env = []string{"KUBECONFIG=" + kubeconfig, "HOME=/dev/null", "TMPDIR=/dev/null"}
	command.Stdout, command.Stderr = log, log
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := command.Start(); err != nil {
		fmt.Fprintln(log, err)
		return
	}
	one.process = command.Process
	r.mutex.Lock()
	r.replicas = append(r.replicas, one)
	r.mutex.Unlock()
	fmt.Fprintln(log, "a replica has ended:", command.Wait())
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.replicas = slices.DeleteFunc(r.replicas, func(other *replica) bool { return other == one })
}

func freeAddress() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// page returns "" unless the answer is 200.
func page(address, path string) string {
	response, err := (&http.Client{Timeout: 10 * time.Second}).Get("http://" + address + path)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return ""
	}
	return string(body)
}

func (p *pods) ready() []*replica {
	p.mutex.Lock()
	all := slices.Clone(p.replicas)
	p.mutex.Unlock()
	return slices.DeleteFunc(all, func(one *replica) bool { return page(one.health, "/readyz") == "" })
}

// leader may return nil.
func (p *pods) leader() *replica {
	for _, one := range p.ready() {
		if strings.Contains(page(one.metrics, "/metrics"), `leader_election_master_status{name="stile-controller"} 1`) {
			return one
		}
	}
	return nil
}

func (p *pods) forward() {
	var turn atomic.Int32
	for {
		outer, err := p.service.Accept()
		if err != nil {
			return
		}
		go func() {
			defer outer.Close()
			ready := p.ready()
			if len(ready) == 0 {
				return
			}
			inner, err := net.Dial("tcp", ready[int(turn.Add(1))%len(ready)].webhook)
			if err != nil {
				return
			}
			go func() {
				defer inner.Close()
				_, _ = io.Copy(inner, outer)
			}()
			_, _ = io.Copy(outer, inner)
		}()
	}
}

func (r *rig) awaitMetric(line string) {
	r.Helper()
	r.await(line, func() bool {
		leader := r.leader()
		return leader != nil && strings.Contains(page(leader.metrics, "/metrics"), r.expand(line))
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
