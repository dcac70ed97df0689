package controllertest

import (
	"bytes"
	"context"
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

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/sandbox"
)

// Pods are those of the chart in one cluster.
type Pods struct {
	// Program is stile. Dir gets their log, and holds their folder volume.
	Program, Dir string
	// Env is laid over that of a pod which has no program but stile, and can write nowhere but to its volume.
	Env []string

	mutex    sync.Mutex
	replicas []*Replica
	// arguments are those that the next replica starts with.
	arguments atomic.Pointer[[]string]
}

// A Replica is one process, and the addresses that it serves.
type Replica struct {
	Process                  *os.Process
	Metrics, Health, Webhook string
}

// TakeArguments has the replicas that start from now on get those which the chart's Deployment has.
func (p *Pods) TakeArguments(t testing.TB, box *sandbox.Sandbox) {
	t.Helper()
	chart, err := kubernetes.NewForConfigOrDie(box.Config()).AppsV1().Deployments(ownapi.Namespace).
		Get(t.Context(), "stile", metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	p.arguments.Store(&chart.Spec.Template.Spec.Containers[0].Args)
}

// Start keeps so many running until the test ends, as a kubelet would.
func (p *Pods) Start(t testing.TB, box *sandbox.Sandbox, count int) {
	t.Helper()
	p.TakeArguments(t, box)
	kubeconfig, err := box.KubeconfigForServiceAccount(t.Context(), ownapi.Namespace, "stile")
	if err != nil {
		t.Fatal(err)
	}
	log, err := os.OpenFile(filepath.Join(p.Dir, "controller.log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	t.Cleanup(func() {
		running.Wait()
		log.Close()
		// A process that is killed cannot tell of a race by its exit status.
		printed, _ := os.ReadFile(log.Name())
		if _, race, found := bytes.Cut(printed, []byte("DATA RACE")); found {
			t.Errorf("the race detector says:\n%.10000s", race)
		}
	})
	for range count {
		running.Go(func() {
			for ; t.Context().Err() == nil; time.Sleep(100 * time.Millisecond) {
				p.run(t.Context(), *p.arguments.Load(), kubeconfig, log)
			}
		})
	}
}

func (p *Pods) run(ctx context.Context, arguments []string, kubeconfig string, log *os.File) {
	one := &Replica{Metrics: freeAddress(), Health: freeAddress(), Webhook: freeAddress()}
	command := exec.CommandContext(ctx, p.Program, append(slices.Clip(arguments),
		"--state-dir", filepath.Join(p.Dir, "volume"),
		"--metrics-address", one.Metrics, "--health-address", one.Health, "--webhook-address", one.Webhook)...)
	command.Env = append([]string{"KUBECONFIG=" + kubeconfig, "HOME=/dev/null", "TMPDIR=/dev/null"}, p.Env...)
	command.Stdout, command.Stderr = log, log
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := command.Start(); err != nil {
		fmt.Fprintln(log, err)
		return
	}
	one.Process = command.Process
	p.mutex.Lock()
	p.replicas = append(p.replicas, one)
	p.mutex.Unlock()
	fmt.Fprintln(log, "a replica has ended:", command.Wait())
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.replicas = slices.DeleteFunc(p.replicas, func(other *Replica) bool { return other == one })
}

func freeAddress() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// Page returns "" unless the answer is 200.
func Page(address, path string) string {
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

// Ready returns those that pass their readiness probe.
func (p *Pods) Ready() []*Replica {
	p.mutex.Lock()
	all := slices.Clone(p.replicas)
	p.mutex.Unlock()
	return slices.DeleteFunc(all, func(one *Replica) bool { return Page(one.Health, "/readyz") == "" })
}

// Leader may return nil.
func (p *Pods) Leader() *Replica {
	for _, one := range p.Ready() {
		if strings.Contains(Page(one.Metrics, "/metrics"), `leader_election_master_status{name="stile-controller"} 1`) {
			return one
		}
	}
	return nil
}

// LogTail returns the end of what all have printed.
func (p *Pods) LogTail() []byte {
	log, _ := os.ReadFile(filepath.Join(p.Dir, "controller.log")) // there is none before the start
	return log[max(0, len(log)-30000):]
}
