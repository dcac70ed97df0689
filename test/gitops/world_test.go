//go:build unix

// Package gitops tests upgrades through Flux, Argo CD, helmfile and Git against a real API server. Stand-ins play the
// two controllers, unless flags name the real ones.
package gitops

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/chart/charttest"
	"stile.dev/stile/internal/cli"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/deploy"
	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/manifest"
	"stile.dev/stile/internal/sandbox"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

var (
	crdFolder  = flag.String("crds", "testdata/crds", "take Flux's and Argo CD's CRDs from the files in this `folder`")
	fluxFolder = flag.String("flux", "", "run the helm-controller and source-controller in this `folder`")
	argoFolder = flag.String("argocd", "", "run the argocd and redis-server in this `folder`, and its helm if it has one")
)

// TestMain makes this binary stile itself, where it is called by that name.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "stile" {
		os.Exit(cli.Main())
	}
	// The tests wait far more than they work.
	_ = flag.Set("test.parallel", "8")
	flag.Parse()
	home, err := os.MkdirTemp("", "gitops-*")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	for name, value := range map[string]string{
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1", "XDG_STATE_HOME": home,
		"HELM_CONFIG_HOME": home, "HELM_CACHE_HOME": home, "HELM_DATA_HOME": home, "HELMFILE_CACHE_HOME": home,
	} {
		_ = os.Setenv(name, value)
	}
	m.Run()
}

// A world is one test's namespace and folder. In every text that it is given, SITE stands for the namespace, FOLDER
// for the folder, and CHARTS and REGISTRY for where the chart widget is published.
type world struct {
	*testing.T
	*act.Site
	box                  *sandbox.Sandbox
	name, dir            string
	repository, registry *charttest.Server
	// hold keeps the world's controller from acting until release is called.
	hold func() (release func())
}

var (
	worlds  atomic.Int32
	crdsSet sync.Once
)

func newWorld(t *testing.T) *world {
	t.Helper()
	w := &world{T: t, box: sandboxtest.SharedWithWorkloads(t), dir: t.TempDir()}
	w.name = fmt.Sprint("site", worlds.Add(1))
	crdsSet.Do(w.installCRDs)
	var published []charttest.Files
	for _, version := range []string{"1.0.0", "1.1.0", "1.2.0", "2.0.0", "3.0.0"} {
		published = append(published, widget(version))
	}
	w.repository = charttest.NewRepository(charttest.Login{}, published...)
	w.registry = charttest.NewRegistry(charttest.Login{}, published...)
	t.Cleanup(w.repository.Close)
	t.Cleanup(w.registry.Close)
	var err error
	w.Site, err = act.NewSite(w.box.Config(), act.Means{
		Charts: chart.NewStore(chart.StoreOptions{Offline: true}), BackupDir: t.TempDir(), Local: true,
	})
	self, unknown := os.Executable()
	w.must(errors.Join(err, unknown, os.Mkdir(w.path("bin"), 0o755), os.Symlink(self, w.path("bin/stile")),
		os.Symlink(sandboxtest.Tool(t, "helm"), w.path("bin/helm"))))
	w.apply("{apiVersion: v1, kind: Namespace, metadata: {name: SITE}}")
	return w
}

func (w *world) installCRDs() {
	cluster, err := deploy.NewCluster(w.box.Config())
	w.must(err)
	files, err := filepath.Glob(filepath.Join(*crdFolder, "*.yaml"))
	if err != nil || len(files) == 0 {
		w.Fatalf("%s has no CRDs", *crdFolder)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		w.must(err)
		objects, err := manifest.Parse(file, text)
		w.must(err)
		for _, crd := range objects {
			if !crd.IsCRD() {
				continue
			}
			w.must(cluster.ApplyServerSide(w.Context(), crd, "someone"))
			ref := component.Ref{APIVersion: gitops.Text(crd.Body, "spec", "group") + "/",
				Kind: gitops.Text(crd.Body, "spec", "names", "kind")}
			w.await(crd.Name+" to be served", func() bool {
				fresh, _ := deploy.NewCluster(w.box.Config())
				_, err := fresh.NearestResource(ref)
				return err == nil
			})
		}
	}
}

// widget returns a version of the chart. 1.1.0 drops a ConfigMap, and 1.2.0 brings a CRD. 2.0.0 brings a claim, and a
// selector that needs a new Deployment. The pods of 3.0.0 never get ready.
func widget(version string) charttest.Files {
	selector, labels := "old", ""
	files := charttest.New("widget", version).With("values.yaml", "colour: red\nsize: 1\npassword: none\n").
		With("templates/settings.yaml", `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {
  version: "{{ .Chart.Version | splitList "+" | first }}", colour: "{{ .Values.colour }}", size: "{{ .Values.size }}",
  password: "{{ .Values.password }}"}}`)
	switch version {
	case "1.0.0":
		files["templates/legacy.yaml"] = "{apiVersion: v1, kind: ConfigMap, metadata: {name: legacy}}"
	case "1.2.0":
		files["crds/gadgets.yaml"] = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: gadgets.example.io}, spec: {group: example.io, scope: Namespaced,
  names: {kind: Gadget, plural: gadgets},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`
	case "2.0.0":
		selector = "new"
		files["templates/claim.yaml"] = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`
	case "3.0.0":
		labels = ", sandbox.stile.dev/never-ready: 'true'"
		files["templates/hook.yaml"] = `{apiVersion: v1, kind: ConfigMap,
  metadata: {name: afterwards, annotations: {argocd.argoproj.io/hook: PostSync}}}`
	}
	return files.With("templates/widget.yaml", fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata: {name: widget}
spec:
  selector: {matchLabels: {app: %s}}
  template:
    metadata: {labels: {app: %[1]s%s}}
    spec: {containers: [{name: widget, image: "example.invalid/widget:%s"}]}
`, selector, labels, version))
}

func (w *world) path(name string) string { return filepath.Join(w.dir, name) }

func (w *world) expand(text string) string {
	return strings.NewReplacer("SITE", w.name, "FOLDER", w.dir, "CHARTS", w.repository.URL, "REGISTRY", w.registry.URL).
		Replace(text)
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) parse(text string) []component.Object {
	w.Helper()
	objects, err := manifest.Parse("the test's objects", []byte(w.expand(text)))
	w.must(err)
	return manifest.Place(objects, w.name)
}

func (w *world) apply(text string) {
	w.Helper()
	for _, object := range w.parse(text) {
		w.must(w.Cluster.ApplyServerSide(w.Context(), object, "someone"))
	}
}

var apiVersions = map[string]string{
	"Deployment": "apps/v1", "HelmRelease": "helm.toolkit.fluxcd.io/v2", "Application": "argoproj.io/v1alpha1",
	"ApplicationSet": "argoproj.io/v1alpha1", "OCIRepository": "source.toolkit.fluxcd.io/v1",
	"HelmChart": "source.toolkit.fluxcd.io/v1", "HelmRepository": "source.toolkit.fluxcd.io/v1",
	"ConfigMap": "v1", "Secret": "v1", "PersistentVolumeClaim": "v1",
	"CustomResourceDefinition": "apiextensions.k8s.io/v1",
}

func (w *world) ref(kind, name string) component.Ref {
	return component.Ref{APIVersion: apiVersions[kind], Kind: kind, Namespace: w.name, Name: name}
}

// find returns an object with no body where there is none.
func (w *world) find(ctx context.Context, kind, name string) component.Object {
	if found, _ := w.Cluster.Get(ctx, w.ref(kind, name)); found != nil {
		return *found
	}
	return component.Object{}
}

func (w *world) get(kind, name string) component.Object { return w.find(w.Context(), kind, name) }

func (w *world) field(kind, name, path string) any {
	return component.Get(w.get(kind, name).Body, strings.Split(path, ".")...)
}

func (w *world) expect(kind, name, path string, want any) {
	w.Helper()
	if got := w.field(kind, name, path); gitops.JSON(got) != gitops.JSON(want) {
		w.Errorf("%s of the %s %s is %s, not %s", path, kind, name, gitops.JSON(got), gitops.JSON(want))
	}
}

// runs checks which version is applied, and that its Deployment is there.
func (w *world) runs(version string) {
	w.Helper()
	w.expect("ConfigMap", "settings", "data.version", version)
	w.contains(gitops.JSON(w.field("Deployment", "widget", "spec.template")), "widget:"+version)
}

func (w *world) contains(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), w.expand(part)) {
			w.Errorf("%q is not in\n%s", w.expand(part), text)
		}
	}
}

func (w *world) merge(ctx context.Context, ref component.Ref, patch string, subresource ...string) error {
	resource, err := w.Cluster.Resource(ref)
	if err == nil {
		_, err = resource.Patch(ctx, ref.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...)
	}
	return err
}

func (w *world) patch(kind, name, patch string) {
	w.Helper()
	w.must(w.merge(w.Context(), w.ref(kind, name), w.expand(patch)))
}

func (w *world) update(ctx context.Context, object component.Object) error {
	resource, err := w.Cluster.Resource(object.Ref)
	if err == nil {
		_, err = resource.Update(ctx, &unstructured.Unstructured{Object: object.Body}, metav1.UpdateOptions{})
	}
	return err
}

func (w *world) await(what string, holds func() bool) {
	w.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatalf("gave up waiting for %s", what)
		}
	}
}

// control calls a function again and again until the test ends, except while the world is held.
func (w *world) control(reconcile func(context.Context)) (hold func() func()) {
	var busy sync.Mutex
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for ; w.Context().Err() == nil; time.Sleep(100 * time.Millisecond) {
			if busy.TryLock() {
				reconcile(w.Context())
				busy.Unlock()
			}
		}
	}()
	w.Cleanup(func() { <-ended })
	return func() func() {
		busy.Lock()
		return busy.Unlock
	}
}

func (w *world) command(script string) *exec.Cmd {
	command := exec.Command("sh", "-ec", w.expand(script))
	command.Dir = w.dir
	command.Env = append(os.Environ(), "KUBECONFIG="+w.box.Kubeconfig(), "PATH="+w.path("bin")+":"+os.Getenv("PATH"),
		"GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.invalid", "GIT_COMMITTER_NAME=t",
		"GIT_COMMITTER_EMAIL=t@example.invalid")
	return command
}

// exits runs a script, and checks its status and that it says some things.
func (w *world) exits(status int, script string, parts ...string) string {
	w.Helper()
	command := w.command(script)
	output, _ := command.CombinedOutput()
	if got := command.ProcessState.ExitCode(); got != status {
		w.Fatalf("%s: exit %d, not %d\n%s", script, got, status, output)
	}
	if strings.Contains(script, "stile ") {
		w.Logf("%s\n%s", script, output)
	}
	w.contains(string(output), parts...)
	return strings.TrimSpace(string(output))
}

func (w *world) run(script string) string {
	w.Helper()
	return w.exits(0, script)
}

func (w *world) write(name, text string) {
	w.Helper()
	w.must(errors.Join(os.MkdirAll(filepath.Dir(w.path(name)), 0o755),
		os.WriteFile(w.path(name), []byte(w.expand(text)), 0o755)))
}
