package fix

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

func (w *world) own(owner, owned v1alpha1.ObjectRef, others string) {
	w.merge(owned, `{"metadata": {"ownerReferences": [`+others+`{"apiVersion": "`+owner.APIVersion+`", "kind": "`+owner.Kind+
		`", "name": "`+owner.Name+`", "uid": "`+uid(w.get(owner))+`"}]}}`)
}

func TestRestoreSurvivesAKill(t *testing.T) {
	killedAtEachWrite(t, func(w *world) (v1alpha1.Fix, func()) {
		definition := w.apply("helm", firings("v1"))
		child, parent := w.addFiring("v1", "child"), w.addFiring("v1", "parent")
		w.merge(child, `{"status": {"phase": "Cooling"}}`, "status")
		w.own(parent, child, `{"apiVersion": "v1", "kind": "ConfigMap", "name": "gone", "uid": "0"},`)
		w.finish(deletion(definition))
		return w.nextStep(), func() {
			restored := w.get(child)
			owners := component.At[[]any](restored.Body, "metadata", "ownerReferences")
			if len(owners) != 1 || component.Get(owners[0], "uid") != uid(w.get(parent)) {
				w.Errorf("its owners are %v", owners)
			}
			if component.Get(restored.Body, "status", "phase") != "Cooling" ||
				component.Get(restored.Body, "metadata", "annotations") != nil {
				w.Errorf("it is %v", restored.Body)
			}
			// Helm manages their fields again, so that it can change them.
			w.apply("helm", "{apiVersion: WORLD.example.org/v1, kind: Firing, metadata: {name: child}, spec: {cone: 1}}")
			w.apply("helm", firings("v1", "v2"))
		}
	})
}

func TestARestoredWorkloadDoesNotClaimItsOldPods(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	web := w.apply("helm", `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {
		selector: {matchLabels: {app: web}},
		template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}}}`)
	// Its controller keeps this count, and replaces the others too soon to be seen.
	w.merge(web, `{"status": {"collisionCount": 7}}`, "status")
	w.finish(deletion(web))
	w.finish(w.nextStep())
	if status := w.get(web).Body["status"]; component.Get(status, "collisionCount") != nil {
		t.Errorf("its status is %v", status)
	}
}

func TestRestoreLeavesWhatExistsAndSaysWhatItCannotMake(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	definition, kept := w.apply("helm", firings("v1")), w.apply("helm", settings)
	w.addFiring("v1", "a")
	w.finish(v1alpha1.Fix{BackUp: &v1alpha1.BackUp{Objects: []v1alpha1.ObjectRef{kept}, CRDs: []string{definition.Name}}})
	restore := w.nextStep()
	w.merge(kept, `{"data": {"glaze": "tin"}}`)
	if message := w.finish(restore); !strings.HasPrefix(message, "restored 0 objects") ||
		component.Get(w.get(kept).Body, "data", "glaze") != "tin" {
		t.Errorf("%s, and left %v", message, w.get(kept).Body)
	}
	w.must(w.Delete(t.Context(), component.Ref(definition)))
	w.apply("helm", firings("v2"))
	w.waits(restore, "does not serve the version that it was saved in, WORLD.example.org/v1")
	w.waits(v1alpha1.Fix{Restore: &v1alpha1.Restore{Step: "other"}}, "has none")
}

func TestABackupIsNeverReplacedOrMixed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	ref := w.apply("helm", settings)
	backUp := v1alpha1.Fix{BackUp: &v1alpha1.BackUp{Objects: []v1alpha1.ObjectRef{ref, ref}}}
	saves := func(want string) {
		t.Helper()
		if message := w.finish(backUp); !strings.HasPrefix(message, "saved "+want+" in") {
			t.Fatal(message)
		}
	}
	saves("1 object")
	take := filepath.Join(w.job.Checkpoint.Fix.Backup, "take-1")
	w.must(w.Delete(t.Context(), component.Ref(ref)))
	saves("1 object")
	w.job.Part = "back-1"
	saves("0 objects")

	// A later plan finds the backup of one that is gone, unless there were two of that name.
	first := w.job.Plan
	w.job.Plan, w.job.Part = first.DeepCopy(), ""
	w.job.Plan.Name = "way-back"
	restore := v1alpha1.Fix{Restore: &v1alpha1.Restore{Plan: first.Name, Step: "step"}}
	if w.finish(restore); w.get(ref).Body == nil {
		t.Fatal("it is not restored")
	}
	w.must(w.Delete(t.Context(), component.Ref(ref)))
	w.job.Plan.Name, w.job.Plan.UID = first.Name, "another"
	saves("0 objects")
	w.job.Plan.Name = "way-back"
	w.waits(restore, "2 plans of that name")

	w.job.Plan = first
	w.must(os.Truncate(filepath.Join(take, "objects.json"), 10))
	w.waits(restore, "objects.json is not as it was written")
	w.apply("helm", settings)
	saves("1 object")
	if _, err := os.Stat(filepath.Join(take, "..", "take-2")); err != nil {
		t.Errorf("a damaged backup has passed for a good one: %v", err)
	}
}

func TestKubectlRestoresABackupByHand(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	definition := w.apply("helm", firings("v1"))
	firing := w.addFiring("v1", "a")
	w.merge(firing, `{"spec": {"note": "<a>\n\u0085\ud83d\udd25 no", "on": "0123"}}`)
	job := w.apply("helm", `{apiVersion: batch/v1, kind: Job, metadata: {name: once},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: kiln}]}}}}`)
	w.finish(v1alpha1.Fix{BackUp: &v1alpha1.BackUp{Objects: []v1alpha1.ObjectRef{job}, CRDs: []string{definition.Name}}})
	before := w.get(firing)
	w.must(w.Delete(t.Context(), component.Ref(job)))
	w.must(w.Delete(t.Context(), component.Ref(definition)))

	w.must(filepath.Walk(filepath.Join(w.means.BackupDir, "test"), func(path string, info os.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %s", path, info.Mode())
		}
		return err
	}))
	for _, file := range []string{"crds.json", "objects.json"} {
		output, err := exec.CommandContext(t.Context(), sandboxtest.Tool(t, "kubectl"), "create", "--validate=false",
			"--kubeconfig", sandboxtest.SharedWithWorkloads(t).Kubeconfig(), "--cache-dir", t.TempDir(),
			"-f", filepath.Join(w.job.Checkpoint.Fix.Backup, "take-1", file)).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", file, err, output)
		}
		w.must(w.AwaitCRDs(t.Context(), w.parse(firings("v1"))))
	}
	if after := w.get(firing); !reflect.DeepEqual(after.Body["spec"], before.Body["spec"]) || w.get(job).Body == nil {
		t.Errorf("%v has become %v, or the Job is missing", before.Body["spec"], after.Body["spec"])
	}
}

// Each sample was written by a release of stile, and is never edited.
func TestEverySavedBackupCanBeRestored(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.apply("test", "{apiVersion: v1, kind: Namespace, metadata: {name: pottery}}")
	w.means.BackupDir = "../../../testdata/compat/backups/v1alpha1"
	w.finish(v1alpha1.Fix{Restore: &v1alpha1.Restore{Step: "step"}})
	w.must(w.AwaitCRDs(t.Context(), []component.Object{{Ref: component.CRDRef("firings.pottery.example.org")}}))
	ref := v1alpha1.ObjectRef{APIVersion: "pottery.example.org/v1", Kind: "Firing", Namespace: "pottery", Name: "child"}
	child := w.get(ref)
	if component.Get(child.Body, "spec", "cone") != int64(6) || component.Get(child.Body, "status", "phase") != "Cooling" ||
		len(component.At[[]any](child.Body, "metadata", "ownerReferences")) != 1 {
		t.Errorf("it is %v", child.Body)
	}
}
