package helm

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/chart/charttest"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/manifest"
	"stile.dev/stile/internal/reach"
	"stile.dev/stile/internal/sandbox"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

const longEnough = 3 * time.Minute

// A world is one release, named app, in a namespace of its own.
type world struct {
	*testing.T
	box       *sandbox.Sandbox
	namespace string
	job       *act.Job
	admin     *act.Site
	// helm is the program that stands for the user's.
	helm string
}

var worlds atomic.Int32

type journal struct{}

func (journal) Save(context.Context, v1alpha1.Checkpoint) error { return nil }
func (journal) Say(string)                                      {}
func (journal) Event(string, string)                            {}

func newWorld(t *testing.T) *world {
	w := &world{
		T: t, box: sandboxtest.SharedWithWorkloads(t), namespace: fmt.Sprintf("world-%03d", worlds.Add(1)),
		helm: sandboxtest.Tool(t, "helm"),
	}
	w.job = &act.Job{
		Plan:      &v1alpha1.UpdatePlan{ObjectMeta: metav1.ObjectMeta{Name: "plan", UID: "0123456789"}},
		Step:      v1alpha1.Step{ID: "app"},
		Component: v1alpha1.Component{ID: "app", Name: "app", Namespace: w.namespace, Deployer: "helm"},
		Journal:   journal{},
		Site:      &act.Site{Means: act.Means{BackupDir: t.TempDir(), AtHand: map[string]*chart.Chart{}}},
	}
	w.connect(w.box.Config())
	w.admin = w.job.Site
	return w
}

func (w *world) connect(config *rest.Config) {
	config.WarningHandler = rest.NoWarnings{}
	site, err := act.NewSite(config, w.job.Means)
	w.must(err)
	w.job.Site = site
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) tryHelm(arguments ...string) (string, error) {
	command := exec.CommandContext(w.Context(), w.helm, append(arguments, "--namespace", w.namespace)...)
	command.Env = []string{
		"KUBECONFIG=" + w.box.Kubeconfig(), "HOME=" + w.TempDir(), "HELM_DRIVER=" + w.job.Component.StorageDriver,
	}
	output, err := command.CombinedOutput()
	return string(output), err
}

func (w *world) runHelm(arguments ...string) string {
	w.Helper()
	output, err := w.tryHelm(arguments...)
	if err != nil {
		w.Fatalf("helm %s: %v\n%s", strings.Join(arguments, " "), err, output)
	}
	return output
}

func (w *world) folder(files charttest.Files) string { return files.Write(w, w.TempDir()) }

// aim makes the job a new step, which upgrades to a chart.
func (w *world) aim(files charttest.Files) *v1alpha1.Upgrade {
	loaded := files.Load(w)
	w.job.AtHand[loaded.Digest()] = loaded
	upgrade := &v1alpha1.Upgrade{Chart: v1alpha1.Chart{Digest: loaded.Digest()}}
	w.job.Step = v1alpha1.Step{ID: "app-" + loaded.Info().Version, Action: v1alpha1.Action{Upgrade: upgrade}}
	w.job.Checkpoint = v1alpha1.Checkpoint{}
	return upgrade
}

type action func(context.Context) (act.Outcome, error)

func (w *world) upgrade(ctx context.Context) (act.Outcome, error) {
	return Deployer{}.Upgrade(ctx, w.job, *w.job.Step.Action.Upgrade)
}

func (w *world) rollBack(ctx context.Context) (act.Outcome, error) {
	return Deployer{}.RollBack(ctx, w.job, *w.job.Checkpoint.Release)
}

func (w *world) uninstall(ctx context.Context) (act.Outcome, error) {
	return Deployer{}.Uninstall(ctx, w.job)
}

// until makes passes up to one whose outcome, "done: …", "failed: …", "waiting: …" or "working: …", begins and goes on
// as given.
func (w *world) until(do action, want string, parts ...string) (got string) {
	w.Helper()
	for start := time.Now(); time.Since(start) < longEnough; time.Sleep(20 * time.Millisecond) {
		switch outcome, err := do(w.Context()); {
		case act.IsFailure(err):
			got = "failed: " + err.Error()
		case err != nil:
			got = "setback: " + err.Error()
		case outcome.Done:
			got = "done: " + outcome.Message
		case outcome.Waiting:
			got = "waiting: " + outcome.Message
		default:
			got = "working: " + outcome.Message
		}
		if strings.HasPrefix(got, want) && holds(got, parts...) {
			return got
		}
		if strings.HasPrefix(got, "done") || strings.HasPrefix(got, "failed") {
			break
		}
	}
	w.Fatalf("got %q, want %s with %q", got, want, parts)
	return got
}

func holds(text string, parts ...string) bool {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return false
		}
	}
	return true
}

// deploy has stile install or upgrade to a chart.
func (w *world) deploy(files charttest.Files) {
	w.Helper()
	w.aim(files)
	w.until(w.upgrade, "done")
}

// find takes a kind as apps/v1/Deployment.
func (w *world) find(kind, name string) *reach.Found {
	w.Helper()
	cluster, err := reach.Connect(w.admin.Config)
	w.must(err)
	slash := strings.LastIndexByte(kind, '/')
	found, err := cluster.Find(w.Context(),
		component.Ref{APIVersion: kind[:slash], Kind: kind[slash+1:], Namespace: w.namespace, Name: name})
	w.must(err)
	if found != nil && found.Leaving() {
		return nil
	}
	return found
}

// put applies an object as someone else.
func (w *world) put(text string) {
	w.Helper()
	var body map[string]any
	w.must(yaml.Unmarshal([]byte(text), &body))
	cluster, err := act.NewSite(w.box.Config(), act.Means{})
	w.must(err)
	object := manifest.Place([]component.Object{manifest.New(body, "")}, w.namespace)[0]
	w.must(cluster.Cluster.ApplyServerSide(w.Context(), object, "someone"))
}

// statuses returns the history as "1 superseded, 2 deployed".
func (w *world) statuses() string {
	job := *w.job
	job.Site = w.admin
	h, err := storeOf(&job).history(w.Context())
	w.must(err)
	words := make([]string, len(h))
	for i, e := range h {
		words[len(h)-1-i] = fmt.Sprint(e.number, " ", e.status)
	}
	return strings.Join(words, ", ")
}

func (w *world) wantStatuses(want string) {
	w.Helper()
	if got := w.statuses(); got != want {
		w.Fatalf("the history is %q, want %q", got, want)
	}
}

// backedUp returns the text of all backups.
func (w *world) backedUp() string {
	var text strings.Builder
	w.must(filepath.WalkDir(w.job.BackupDir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var data []byte
			data, err = os.ReadFile(path)
			text.Write(data)
		}
		return err
	}))
	return text.String()
}

func chartOf(version string, documents ...string) charttest.Files {
	return charttest.New("app", version).With("templates/all.yaml", strings.Join(documents, "\n---\n"))
}

func configMap(name, data string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: %s\ndata: {%s}", name, data)
}

// workload has pods that bear the chart's version, and any more labels.
func workload(kind, name, spec, labels string) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: %s
metadata:
  name: %s
spec:
  %s
  selector: {matchLabels: {app: %[2]s}}
  template:
    metadata: {labels: {app: %[2]s, version: "{{ .Chart.Version }}", %[4]s}}
    spec: {containers: [{name: main, image: example.test/app}]}`, kind, name, spec, labels)
}

func job(name, spec, labels string) string {
	return fmt.Sprintf(`apiVersion: batch/v1
kind: Job
metadata:
  name: %s
spec:
  %s
  template:
    metadata: {labels: {%s}}
    spec: {restartPolicy: Never, containers: [{name: main, image: example.test/job}]}`, name, spec, labels)
}

func annotated(document, annotations string) string {
	return strings.Replace(document, "metadata:\n", "metadata:\n  annotations: {"+annotations+"}\n", 1)
}

func hook(document, events, policy string) string {
	return annotated(document, fmt.Sprintf("helm.sh/hook: %q, helm.sh/hook-delete-policy: %q", events, policy))
}

const (
	neverReady = "sandbox.stile.dev/never-ready: 'true'"
	crdKind    = "apiextensions.k8s.io/v1/CustomResourceDefinition"
	claim      = `apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`
)

func (w *world) crdName() string { return "things." + w.namespace + ".test" }

func (w *world) thingKind() string { return w.namespace + ".test/v1/Thing" }

func (w *world) crd(scope string) string {
	return fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: %s
spec:
  group: %s.test
  scope: %s
  names: {kind: Thing, plural: things}
  versions:
  - {name: v1, served: true, storage: true,
     schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`,
		w.crdName(), w.namespace, scope)
}

func (w *world) thing(name, spec string) string {
	return fmt.Sprintf("apiVersion: %s.test/v1\nkind: Thing\nmetadata:\n  name: %s\nspec: {%s}", w.namespace, name, spec)
}

func (w *world) data(name, key string) string {
	w.Helper()
	found := w.find("v1/ConfigMap", name)
	if found == nil {
		return "no ConfigMap"
	}
	return component.At[string](found.Object, "data", key)
}
