package fix

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

const settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {glaze: ash}}"

func deletion(ref v1alpha1.ObjectRef) v1alpha1.Fix {
	return v1alpha1.Fix{Delete: &v1alpha1.Delete{Object: ref}}
}

func TestDeletionOfACRDSurvivesAKill(t *testing.T) {
	killedAtEachWrite(t, func(w *world) (v1alpha1.Fix, func()) {
		definition := w.apply("helm", firings("v1"))
		firing := w.addFiring("v1", "a")
		return deletion(definition), func() {
			if w.get(definition).Body != nil {
				w.Fatal("the CRD is still there")
			}
			w.finish(w.nextStep())
			if cone := component.Get(w.get(firing).Body, "spec", "cone"); cone != int64(9007199254740993) {
				w.Errorf("the restored object has the cone %v", cone)
			}
		}
	})
}

func TestASuccessorIsNeverDeleted(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	ref := w.apply("helm", settings)
	var successor string
	w.intercept = func(request *http.Request) *http.Response {
		if request.Method == http.MethodDelete && successor == "" { // between the last look and the deletion
			w.must(w.Delete(t.Context(), component.Ref(ref)))
			successor = uid(w.get(w.apply("helm", settings)))
		}
		return nil
	}
	w.finish(deletion(ref))
	w.finish(deletion(ref))
	if successor == "" || uid(w.get(ref)) != successor {
		t.Error("the successor has been deleted")
	}
}

func TestADeletionNamesTheFinalizerThatHoldsIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	definition := w.apply("helm", firings("v1"))
	w.addFiring("v1", "a")
	held := w.addFiring("v1", "held")
	w.merge(held, `{"metadata": {"finalizers": ["example.org/cool-down"]}}`)
	says := func() bool {
		outcome, err := w.pass(deletion(definition))
		if w.must(err); outcome.Done || outcome.Waiting {
			t.Fatalf("got %+v", outcome)
		}
		return strings.HasSuffix(outcome.Message, w.named("WORLD/held: it is held by the finalizer example.org/cool-down"))
	}
	w.until("the finalizer is named", says)

	w.means.BackupDir = t.TempDir() // another machine takes over
	w.until("the finalizer is named again", says)
	w.merge(held, `{"metadata": {"finalizers": null}}`)
	w.finish(deletion(definition))
	message := w.finish(w.nextStep())
	if !strings.Contains(message, "restored 2 objects") || !strings.Contains(message, "only in its first backup") {
		t.Errorf("the restore says: %s", message)
	}
}

func TestACRDWaitsUntilAllItsObjectsAreSaved(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	definition := w.apply("helm", firings("v1"))
	var made []v1alpha1.ObjectRef
	w.intercept = func(request *http.Request) *http.Response {
		if strings.HasSuffix(request.URL.Path, "/firings") {
			made = append(made, w.addFiring("v1", fmt.Sprint("late-", len(made))))
		}
		return nil
	}
	w.waits(deletion(definition), "keep coming")
	w.intercept = nil
	w.merge(made[0], `{"spec": {"cone": 6}}`)
	w.finish(deletion(definition))
	w.finish(w.nextStep())
	for i, ref := range made {
		if cone := component.Get(w.get(ref).Body, "spec", "cone"); cone == nil || (cone == int64(6)) != (i == 0) {
			t.Errorf("%s has the cone %v", ref.Name, cone)
		}
	}
}

func TestACRDThatWasUnusedStaysOnceItIsUsed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	definition := w.apply("helm", firings("v1"))
	w.job.Step.Expect.Unused = []string{definition.Name}
	firing := w.addFiring("v1", "a")
	w.waits(deletion(definition), "now has some, such as WORLD/a")
	w.must(w.Delete(t.Context(), component.Ref(firing)))
	w.finish(deletion(definition))
}

const shelves = `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: shelves}
spec:
  selector: {matchLabels: {app: kiln}}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
  template:
    metadata: {labels: {app: kiln}}
    spec: {containers: [{name: main, image: kiln}]}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: shelves-helper, labels: {app: kiln}}
spec: {containers: [{name: main, image: kiln}]}
`

func TestRecreationKeepsClaimsAndSurvivesAKill(t *testing.T) {
	killedAtEachWrite(t, func(w *world) (v1alpha1.Fix, func()) {
		core := func(kind, name string) component.Object {
			return w.get(v1alpha1.ObjectRef{APIVersion: "v1", Kind: kind, Namespace: w.name, Name: name})
		}
		w.until("there is a service account", func() bool { return core("ServiceAccount", "default").Body != nil })
		set := w.apply("helm", shelves)
		w.until("there is a pod", func() bool { return core("Pod", "shelves-0").Body != nil })
		w.fails(deletion(set), "the data of its claims")
		return v1alpha1.Fix{Recreate: &v1alpha1.Recreate{Object: set, Orphan: true, PodSelector: "app=kiln"}}, func() {
			if w.get(set).Body != nil || core("Pod", "shelves-0").Body != nil {
				w.Error("the StatefulSet or its pod is still there")
			}
			claim := core("PersistentVolumeClaim", "data-shelves-0")
			if core("Pod", "shelves-helper").Body == nil || claim.Body == nil ||
				component.Get(claim.Body, "metadata", "deletionTimestamp") != nil {
				w.Error("the claim or another's pod has been deleted")
			}
		}
	})
}

func TestNothingIsChangedWithoutABackup(t *testing.T) {
	t.Parallel()
	m := newMigration(newWorld(t))
	ref := m.apply("helm", settings)
	file := filepath.Join(t.TempDir(), "file")
	m.must(os.WriteFile(file, nil, 0o600))
	m.intercept = func(request *http.Request) *http.Response {
		if request.Method != http.MethodGet {
			t.Errorf("%s %s", request.Method, request.URL.Path)
		}
		return nil
	}
	for folder, words := range map[string]string{"": "pass --backup-dir", file: file} {
		m.means.BackupDir = folder
		for _, fix := range []v1alpha1.Fix{
			m.fix, deletion(ref), deletion(m.crd), m.applying("crds/f.yaml", firings("v1alpha1")),
			{BackUp: &v1alpha1.BackUp{CRDs: []string{m.crd.Name}}},
			{Adopt: &v1alpha1.Adopt{Objects: []v1alpha1.ObjectRef{ref}}},
			{Keep: &v1alpha1.Keep{Objects: []v1alpha1.ObjectRef{ref}}},
			{Patch: &v1alpha1.Patch{Object: ref, Type: "merge", Patch: `{"data": null}`}},
		} {
			m.nextStep()
			m.waits(fix, words)
		}
	}
	m.nextStep()
	m.fails(deletion(v1alpha1.ObjectRef{APIVersion: "v1", Kind: "Namespace", Name: m.name}), "what is in it")
}
