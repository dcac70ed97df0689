package fix

import (
	"strings"
	"testing"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/deploy"
)

func (w *world) release(text string) deploy.Release {
	return deploy.Release{
		Component: component.Component{Name: "kiln", Namespace: w.name, Deployer: component.Deployer(w.job.Component.Deployer)},
		Objects:   w.parse(text),
	}
}

func (w *world) install(text string) deploy.Release {
	w.Helper()
	release := w.release(text)
	_, err := w.Install(w.Context(), release)
	w.must(err)
	return release
}

const account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: kiln}}"

func TestHelmTakesWhatIsAdopted(t *testing.T) {
	killedAtEachWrite(t, func(w *world) (v1alpha1.Fix, func()) {
		ref := w.apply("kubectl", settings)
		missing := v1alpha1.ObjectRef{APIVersion: "example.org/v1", Kind: "Unknown", Name: "missing"}
		return v1alpha1.Fix{Adopt: &v1alpha1.Adopt{Objects: []v1alpha1.ObjectRef{ref, missing}}}, func() { w.install(settings) }
	})
}

func TestEachDeployerSparesWhatIsKept(t *testing.T) {
	t.Parallel()
	for _, deployer := range []string{"helm", "flux", "argocd"} {
		w := newWorld(t)
		w.job.Component.Deployer = deployer
		old := w.install(strings.Replace(settings, "name: settings",
			`name: settings, annotations: {argocd.argoproj.io/sync-options: "Prune=confirm,Validate=false"}`, 1))
		ref := v1alpha1.ObjectRef(old.Objects[0].Ref)
		for range 2 {
			w.finish(v1alpha1.Fix{Keep: &v1alpha1.Keep{Objects: []v1alpha1.ObjectRef{ref}}})
		}
		w.must(w.Upgrade(t.Context(), old, w.release(account)))
		options := w.get(ref).Annotation(component.ArgoKeep.Key)
		if options == "" || deployer == "argocd" && options != "Validate=false,Prune=false,Delete=false" {
			t.Errorf("under %s it is gone, or has the options %q", deployer, options)
		}
	}
}

func TestAPatchLeavesNoConflictAndSurvivesAKill(t *testing.T) {
	killedAtEachWrite(t, func(w *world) (v1alpha1.Fix, func()) {
		ref := w.apply("helm", strings.Replace(settings, "glaze: ash", "glaze: ash, clay: red", 1))
		patch := `[{"op": "replace", "path": "/data/glaze", "value": "salt"}]`
		return v1alpha1.Fix{Patch: &v1alpha1.Patch{Object: ref, Type: "json", Patch: patch}}, func() {
			glaze := func() any { return component.Get(w.get(ref).Body, "data", "glaze") }
			if glaze() != "salt" {
				w.Errorf("the glaze is %v", glaze())
			}
			w.apply("helm", strings.Replace(settings, "ash", "tin", 1))
			w.must(w.Delete(w.Context(), component.Ref(ref)))
			if w.finish(w.nextStep()); glaze() != "ash" {
				w.Errorf("the backup has the glaze %v", glaze())
			}
		}
	})
}

func TestAPatchThatIsRefusedFailsAndQuotesNoSecret(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	ref := w.apply("helm", "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter-two}}")
	fix := v1alpha1.Fix{Patch: &v1alpha1.Patch{Object: ref, Type: "merge", Patch: `{"type": 7}`}}
	w.fails(fix, "login")
	if _, err := w.pass(fix); strings.Contains(err.Error(), "aHVudGVy") {
		t.Errorf("the error quotes the Secret: %v", err)
	}
	fix.Patch.Patch = "type: a"
	w.fails(fix, "must be JSON")
	w.fails(v1alpha1.Fix{}, "no fix")
}
