//go:build unix

package gitops

import (
	"bytes"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/test/internal/fluxtest"
)

// startFlux runs Flux's two controllers on the world's namespace, or their stand-in.
func (w *world) startFlux() {
	if *fluxFolder == "" {
		w.hold = w.control((&fluxtest.Controller{Cluster: w.Cluster, Namespace: w.name, Chart: widget, Log: w.Log}).Reconcile)
		return
	}
	storage := "127.0.0.1:" + w.freePort()
	const flags = " --metrics-addr=0 --health-addr=127.0.0.1:0 --watch-all-namespaces=false --requeue-dependency=2s"
	w.start(*fluxFolder, "source-controller --storage-path=. --storage-addr="+storage+" --storage-adv-addr="+storage+flags)
	w.holdBySignal(w.start(*fluxFolder, "helm-controller"+flags))
}

// startArgoCD runs Argo CD's application controller on the world's namespace, or its stand-in.
func (w *world) startArgoCD() {
	if *argoFolder == "" {
		w.hold = w.control((&applicationController{w, map[component.Ref]component.Object{}}).reconcile)
		return
	}
	interfaces, err := net.Interfaces()
	w.must(err)
	if slices.ContainsFunc(interfaces, func(i net.Interface) bool {
		return i.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp
	}) {
		w.Fatal("Argo CD's controller serves metrics on every interface: use a network namespace that has only loopback")
	}
	w.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, labels: {app.kubernetes.io/part-of: argocd}},
  data: {installationID: SITE}}
---
{apiVersion: v1, kind: Secret, metadata: {name: argocd-secret}, stringData: {server.secretkey: test}}
---
{apiVersion: v1, kind: Secret, metadata: {name: here, labels: {argocd.argoproj.io/secret-type: cluster}},
  stringData: {name: here, server: "https://kubernetes.default.svc", namespaces: SITE, config: "{}"}}
---
{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: default},
  spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: SITE}]}}`)
	redis, repositories := w.freePort(), w.freePort()
	w.start(*argoFolder, "redis-server --bind 127.0.0.1 --port "+redis)
	common := " --redis=127.0.0.1:" + redis + " --metrics-port=0"
	w.start(*argoFolder, "argocd --address=127.0.0.1 --metrics-address=127.0.0.1 --port="+repositories+common,
		"ARGOCD_BINARY_NAME=argocd-repo-server", "ARGOCD_GPG_ENABLED=false", "ARGOCD_ASK_PASS_SOCK=ask.sock")
	w.await("the repo server", func() bool {
		connection, err := net.Dial("tcp", "127.0.0.1:"+repositories)
		return err == nil && connection.Close() == nil
	})
	w.holdBySignal(w.start(*argoFolder, "argocd --namespace=SITE --repo-server=127.0.0.1:"+repositories+common,
		"ARGOCD_BINARY_NAME=argocd-application-controller", "ARGOCD_FAKE_IN_CLUSTER=true"))
}

func (w *world) freePort() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.must(err)
	w.must(listener.Close())
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

// start runs a program of a folder until the test ends, in an empty folder and with no more than it needs to know.
func (w *world) start(folder, line string, environment ...string) *exec.Cmd {
	words := strings.Fields(w.expand(line))
	command := exec.Command(filepath.Join(folder, words[0]), words[1:]...)
	command.Dir = w.TempDir()
	command.Env = append(slices.Clone(environment), "KUBECONFIG="+w.box.Kubeconfig(), "RUNTIME_NAMESPACE="+w.name, "HOME="+command.Dir,
		"TMPDIR="+command.Dir, "PATH="+folder+":"+w.path("bin")+":"+os.Getenv("PATH"))
	var log bytes.Buffer
	command.Stdout, command.Stderr = &log, &log
	w.must(command.Start())
	w.Cleanup(func() {
		_, _ = command.Process.Kill(), command.Wait()
		if w.Failed() {
			w.Logf("%s:\n%s", line, log.Bytes()[max(0, log.Len()-3000):])
		}
	})
	return command
}

func (w *world) holdBySignal(controller *exec.Cmd) {
	w.hold = func() func() {
		w.must(controller.Process.Signal(syscall.SIGSTOP))
		return func() { w.must(controller.Process.Signal(syscall.SIGCONT)) }
	}
}
