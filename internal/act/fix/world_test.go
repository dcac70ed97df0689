package fix

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/deploy"
	"stile.dev/stile/internal/manifest"
	"stile.dev/stile/internal/render"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

var renderer = render.New()

func TestMain(m *testing.M) {
	peerLag = 0 // the sandbox has one API server
	pageSize = 2
	code := m.Run()
	renderer.Close()
	os.Exit(code)
}

// A world is a namespace and an API group of one test's own, with a plan of one step and that step's stored state.
type world struct {
	testing.TB
	*deploy.Cluster
	config *rest.Config
	name   string
	means  act.Means
	job    act.Job

	mutex  sync.Mutex
	events []string
	// intercept, if set, may answer a request of the fix's in place of the API server.
	intercept func(*http.Request) *http.Response
	// life is how many more writes, to the cluster or the checkpoint, are made before a kill. It is none if negative.
	life int
	kill context.CancelFunc
}

var worlds atomic.Int64

func newWorld(t testing.TB) *world {
	config := sandboxtest.SharedWithWorkloads(t).Config()
	config.WarningHandler = rest.NoWarnings{}
	w := &world{TB: t, config: config, name: fmt.Sprint("world", worlds.Add(1)), life: -1}
	var err error
	w.Cluster, err = deploy.NewCluster(config)
	w.must(err)
	w.means = act.Means{BackupDir: t.TempDir(), Renderer: renderer, AtHand: map[string]*chart.Chart{}}
	w.job = act.Job{
		Plan: &v1alpha1.UpdatePlan{
			ObjectMeta: metav1.ObjectMeta{Name: "plan", Namespace: w.name, UID: "0123456789"},
			Spec:       v1alpha1.UpdatePlanSpec{Cluster: "test"},
		},
		Step:      v1alpha1.Step{ID: "step"},
		Component: v1alpha1.Component{Name: "kiln", Namespace: w.name, Deployer: "helm"},
	}
	w.apply("test", "{apiVersion: v1, kind: Namespace, metadata: {name: WORLD}}")
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) named(text string) string { return strings.ReplaceAll(text, "WORLD", w.name) }

func (w *world) parse(text string) []component.Object {
	w.Helper()
	objects, err := manifest.Parse("test", []byte(w.named(text)))
	w.must(err)
	return manifest.Place(objects, w.name)
}

func (w *world) resource(ref component.Ref) dynamic.ResourceInterface {
	w.Helper()
	resource, err := w.NearestResource(ref)
	w.must(err)
	return resource
}

// apply applies objects server-side without forcing, as Helm 4 does, and returns the first.
func (w *world) apply(manager, text string) v1alpha1.ObjectRef {
	w.Helper()
	objects := w.parse(text)
	for _, object := range objects {
		_, err := w.resource(object.Ref).Apply(w.Context(), object.Name, &unstructured.Unstructured{Object: object.Body},
			metav1.ApplyOptions{FieldManager: manager})
		w.must(err)
		w.must(w.AwaitCRDs(w.Context(), []component.Object{object}))
	}
	return v1alpha1.ObjectRef(objects[0].Ref)
}

func (w *world) merge(ref v1alpha1.ObjectRef, patch string, subresource ...string) {
	w.Helper()
	_, err := w.resource(act.Ref(ref)).Patch(w.Context(), ref.Name, types.MergePatchType, []byte(patch),
		metav1.PatchOptions{FieldManager: "operator"}, subresource...)
	w.must(err)
}

// get returns an object with no Body where there is none.
func (w *world) get(ref v1alpha1.ObjectRef) component.Object {
	w.Helper()
	live, err := w.Get(w.Context(), act.Ref(ref))
	if w.must(err); live == nil {
		return component.Object{}
	}
	return *live
}

func uid(object component.Object) string { return component.At[string](object.Body, "metadata", "uid") }

func (w *world) until(what string, holds func() bool) {
	w.Helper()
	if wait.PollUntilContextTimeout(w.Context(), 30*time.Millisecond, 3*time.Minute, true,
		func(context.Context) (bool, error) { return holds(), nil }) != nil {
		w.Fatalf("gave up waiting until %s", what)
	}
}

var errKilled = errors.New("killed")

// spend reports whether a write's answer is lost in a kill.
func (w *world) spend() (killed bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.life--; w.life == 0 {
		w.kill()
	}
	return w.life == 0
}

func (w *world) Save(ctx context.Context, checkpoint v1alpha1.Checkpoint) error {
	if ctx.Err() != nil {
		return errKilled
	}
	if w.job.Checkpoint = checkpoint; w.spend() {
		return errKilled
	}
	return nil
}

func (w *world) Say(string) {}

func (w *world) Event(reason, message string) { w.events = append(w.events, reason+": "+message) }

type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) { return t(request) }

// pass makes one pass as a new process would.
func (w *world) pass(fix v1alpha1.Fix) (act.Outcome, error) {
	ctx, kill := context.WithCancel(w.Context())
	defer kill()
	w.kill = kill
	config := rest.CopyConfig(w.config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return transport(func(request *http.Request) (*http.Response, error) {
			if w.intercept != nil {
				if response := w.intercept(request); response != nil {
					return response, nil
				}
			}
			response, err := next.RoundTrip(request)
			if err == nil && request.Method != http.MethodGet && w.spend() {
				return nil, errors.Join(errKilled, response.Body.Close())
			}
			return response, err
		})
	})
	job := w.job
	job.Journal = w
	var err error
	job.Site, err = act.NewSite(config, w.means)
	w.must(err)
	return Run(ctx, &job, fix)
}

// run makes passes until the fix is done, only waits or is killed.
func (w *world) run(fix v1alpha1.Fix) (outcome act.Outcome) {
	w.Helper()
	w.until("the fix ends", func() bool {
		var err error
		outcome, err = w.pass(fix)
		killed := errors.Is(err, context.Canceled)
		if !killed && !apierrors.IsConflict(err) {
			w.must(err)
		}
		return killed || err == nil && (outcome.Done || outcome.Waiting)
	})
	return outcome
}

func (w *world) finish(fix v1alpha1.Fix) string {
	w.Helper()
	outcome := w.run(fix)
	if !outcome.Done {
		w.Fatalf("not done: %+v", outcome)
	}
	return outcome.Message
}

func (w *world) waits(fix v1alpha1.Fix, words string) {
	w.Helper()
	if outcome := w.run(fix); !outcome.Waiting || !strings.Contains(outcome.Message, w.named(words)) {
		w.Fatalf("got %+v, want a wait that says %q", outcome, words)
	}
}

func (w *world) fails(fix v1alpha1.Fix, words string) {
	w.Helper()
	if outcome, err := w.pass(fix); !act.IsFailure(err) || !strings.Contains(err.Error(), words) {
		w.Fatalf("got %+v and %v, want a failure that says %q", outcome, err, words)
	}
}

// nextStep goes on to another step, and returns the fix that restores the backup of the one that it leaves.
func (w *world) nextStep() v1alpha1.Fix {
	restore := v1alpha1.Fix{Restore: &v1alpha1.Restore{Step: w.job.Step.ID}}
	w.job.Step, w.job.Checkpoint = v1alpha1.Step{ID: w.job.Step.ID + "-next"}, v1alpha1.Checkpoint{}
	return restore
}

// killedAtEachWrite sets a scene anew for each write that its fix makes, kills the fix just after that write, runs it
// again to its end and then once more, and checks the scene.
func killedAtEachWrite(t *testing.T, scene func(*world) (fix v1alpha1.Fix, check func())) {
	t.Parallel()
	play := func(t *testing.T, life int) (writes int) {
		w := newWorld(t)
		fix, check := scene(w)
		w.life = life
		w.run(fix)
		writes, w.life = life-w.life, -1
		w.finish(fix)
		w.finish(fix)
		check()
		return writes
	}
	writes := play(t, -1)
	if writes == 0 {
		t.Fatal("the fix wrote nothing")
	}
	var group sync.WaitGroup // they mostly wait, so there are more at once than processors
	for life := 1; life <= writes; life++ {
		group.Go(func() { t.Run(fmt.Sprint("write ", life), func(t *testing.T) { play(t, life) }) })
	}
	group.Wait()
}

// firings is a CRD with versions, of which the first is stored.
func firings(versions ...string) string {
	text := `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: firings.WORLD.example.org}
spec:
  group: WORLD.example.org
  scope: Namespaced
  names: {kind: Firing, plural: firings}
  versions:`
	for i, version := range versions {
		text += fmt.Sprintf(`
  - name: %s
    served: true
    storage: %t
    subresources: {status: {}}
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}`, version, i == 0)
	}
	return text + "\n"
}

func (w *world) addFiring(version, name string) v1alpha1.ObjectRef {
	w.Helper()
	return w.apply("helm", fmt.Sprintf(
		"{apiVersion: WORLD.example.org/%s, kind: Firing, metadata: {name: %s}, spec: {cone: 9007199254740993}}", version, name))
}
