// Package fleet tests a hub and three members, one in each mode, on real API servers. Only Flux is a stand-in.
package fleet

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/internal/chart/charttest"
	"stile.dev/stile/internal/checkout/gittest"
	"stile.dev/stile/internal/cli"
	"stile.dev/stile/internal/deploy"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/sandbox"
	"stile.dev/stile/internal/sandbox/sandboxtest"
	"stile.dev/stile/test/internal/controllertest"
	"stile.dev/stile/test/internal/fluxtest"
)

var lease = flag.String("controller-lease", "5s", "the controllers' lease; a busy machine needs a longer one")

// TestMain makes this binary stile itself, where it is called by that name.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "stile" {
		os.Exit(cli.Main())
	}
	m.Run()
}

// The clusters. Each name is also that of a kubeconfig context, and hub is the current one.
const (
	hub  = "hub"
	push = "push"
	pull = "pull"
	git  = "git"
)

var members = []string{push, git, pull}

type rig struct {
	*testing.T
	dir, charts string
	boxes       map[string]*sandbox.Sandbox
	api         client.Client
	repository  *gittest.Server
	// controller is the hub's, and agent runs in pull.
	controller, agent *controllertest.Pods
	// toHub is the agent's way to the hub, and toGit the hub's way to the cluster git.
	toHub, toGit *controllertest.Relay
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, dir: t.TempDir(), boxes: map[string]*sandbox.Sandbox{}}
	var published []charttest.Files
	for _, version := range chartVersions {
		published = append(published, widget(version))
	}
	charts := charttest.NewRepository(charttest.Login{}, published...)
	t.Cleanup(charts.Close)
	r.charts = charts.URL
	r.repository = gittest.New(t, map[string]string{pinFile: fluxObjects(r.charts)})
	self, err := os.Executable()
	r.must(errors.Join(err, os.Mkdir(r.path("bin"), 0o755), os.Symlink(self, r.path("bin/stile")),
		os.CopyFS(r.path("stile"), os.DirFS("../../charts/stile")), os.CopyFS(r.path("crds"), os.DirFS("../gitops/testdata/crds"))))
	r.startClusters()
	r.api, err = ownapi.NewClient(r.boxes[hub].Config())
	r.must(err)
	r.toHub, r.toGit = r.relayTo(hub), r.relayTo(git)
	r.controller, r.agent = r.newPods(hub), r.newPods(pull)
	// The hub's image has git, and its pod a folder for checkouts.
	r.controller.Env = []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + t.TempDir()}
	r.run(fmt.Sprintf(`helm install stile ./stile -n stile-system --create-namespace --set leaseDuration=%s
helm install widget widget --repo %s --version 1.0.0 -n %s --create-namespace --kube-context pull
helm install widget widget --repo %[2]s --version 1.0.0 -n %[3]s --create-namespace --kube-context push --set legacy=true
kubectl --context git create namespace %[3]s
kubectl --context git create -f crds/flux.yaml
kubectl --context git wait --for condition=Established crd --all
kubectl wait --for condition=Established crd --all`, *lease, r.charts, namespace))
	r.controller.Start(t, r.boxes[hub], 1)
	r.startFlux()
	return r
}

func (r *rig) startClusters() {
	names := append([]string{hub}, members...)
	boxes, failures := make([]*sandbox.Sandbox, len(names)), make([]error, len(names))
	var starting sync.WaitGroup
	for i, name := range names {
		starting.Go(func() {
			if boxes[i], failures[i] = sandbox.Start(r.Context(), sandbox.Options{AuditLog: true, Workloads: name != hub}); failures[i] == nil {
				r.Cleanup(func() { r.must(boxes[i].Stop()) })
			}
		})
	}
	starting.Wait()
	r.must(errors.Join(failures...))
	all := clientcmdapi.NewConfig()
	for i, name := range names {
		one, err := clientcmd.LoadFromFile(boxes[i].Kubeconfig())
		r.must(err)
		r.boxes[name], all.Clusters[name], all.AuthInfos[name] = boxes[i], one.Clusters["sandbox"], one.AuthInfos["admin"]
		all.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	}
	all.CurrentContext = hub
	r.must(clientcmd.WriteToFile(*all, r.path("kubeconfig")))
}

func (r *rig) relayTo(name string) *controllertest.Relay {
	return controllertest.NewRelay(r, func() string { return strings.TrimPrefix(r.boxes[name].Config().Host, "https://") })
}

func (r *rig) newPods(name string) *controllertest.Pods {
	pods := &controllertest.Pods{Program: r.path("bin/stile"), Dir: r.path(name)}
	r.must(os.MkdirAll(r.path(name+"/volume"), 0o700))
	r.Cleanup(func() {
		if r.Failed() {
			r.Logf("the log of the controller in %s:\n%s", name, pods.LogTail())
		}
	})
	return pods
}

// startFlux has the cluster git follow its repository.
func (r *rig) startFlux() {
	cluster, err := deploy.NewCluster(r.boxes[git].Config())
	r.must(err)
	flux := &fluxtest.Controller{Cluster: cluster, Namespace: namespace, Chart: widget, Log: r.Log}
	var running sync.WaitGroup
	running.Go(func() {
		for ; r.Context().Err() == nil; time.Sleep(400 * time.Millisecond) {
			fluxtest.Apply(r.Context(), cluster, []byte(r.repository.Read(pinFile)))
			flux.Reconcile(r.Context())
		}
	})
	r.Cleanup(running.Wait)
}

// in returns the rig for a subtest.
func (r *rig) in(t *testing.T) *rig {
	sub := *r
	sub.T = t
	return &sub
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) clientOf(name string) *kubernetes.Clientset {
	return kubernetes.NewForConfigOrDie(r.boxes[name].Config())
}

// try runs a shell script as the fleet's operator, and returns all that it has printed.
func (r *rig) try(script string) (string, error) {
	command := exec.CommandContext(r.Context(), "sh", "-ec", script)
	path := []string{r.path("bin"), filepath.Dir(sandboxtest.Tool(r, "helm")), filepath.Dir(sandboxtest.Tool(r, "kubectl")), os.Getenv("PATH")}
	command.Dir = r.dir
	command.Env = []string{"PATH=" + strings.Join(path, ":"), "HOME=" + r.dir, "KUBECONFIG=" + r.path("kubeconfig")}
	output, err := command.CombinedOutput()
	return string(output), err
}

// run checks that a script succeeds, and says some things.
func (r *rig) run(script string, words ...string) string {
	r.Helper()
	output, err := r.try(script)
	if err != nil {
		r.Fatalf("%s\n%v\n%s", script, err, output)
	}
	r.expectIn(output, words...)
	return output
}

func (r *rig) expectIn(text string, words ...string) {
	r.Helper()
	for _, word := range words {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), word) {
			r.Errorf("%q is not in\n%s", word, text)
		}
	}
}

func (r *rig) create(object string) {
	r.Helper()
	r.must(os.WriteFile(r.path("object.yaml"), []byte("---\n"+object), 0o600))
	r.run("kubectl create -f object.yaml")
}
