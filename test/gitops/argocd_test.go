//go:build unix

package gitops

import (
	"fmt"
	"strings"
	"testing"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/inventory/gitops"
)

const (
	oneSource = `source:
  repoURL: CHARTS
  chart: widget
  targetRevision: 1.0.0 # the pin
  helm: {skipCrds: false, valuesObject: {size: 5}, parameters: [{name: colour, value: green}]}
`
	twoSources = `sources:
  - {repoURL: "file://FOLDER/remote.git", targetRevision: trunk, ref: values}
  - {repoURL: "CHARTS", chart: widget, targetRevision: 1.0.0, helm: {values: "size: 5\ncolour: green\n"}}
`
	selfHealing = "syncPolicy: {automated: {prune: true, selfHeal: true}, retry: {limit: 1}}"
)

func application(spec string) string {
	return `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: widget, namespace: SITE}
spec:
  project: default
  destination: {server: "https://kubernetes.default.svc", namespace: SITE}
  ` + strings.ReplaceAll(strings.TrimSpace(spec), "\n", "\n  ") + "\n"
}

func underArgoCD(t *testing.T, spec string) *world {
	t.Helper()
	w := newWorld(t)
	w.commitFirst("values.yaml", "{}")
	w.startArgoCD()
	w.apply(application(spec))
	if !strings.Contains(spec, "automated") {
		w.patch("Application", "widget", `{"operation": {"sync": {}}}`)
	}
	w.awaitArgoCD()
	return w
}

func (w *world) awaitArgoCD() {
	w.Helper()
	w.await("the Application to be synced and healthy", func() bool {
		status := w.field("Application", "widget", "status")
		return gitops.Text(status, "sync", "status") == "Synced" && gitops.Text(status, "health", "status") == "Healthy"
	})
}

func eachPolicy(t *testing.T, test func(*testing.T, *world)) {
	t.Parallel()
	for name, spec := range map[string]string{
		"by hand": oneSource, "automated": twoSources + "syncPolicy: {automated: {}, retry: {limit: 1}}",
		"self-healing":         oneSource + selfHealing,
		"by hand with sources": twoSources + "syncPolicy: {syncOptions: [CreateNamespace=true]}",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, underArgoCD(t, spec))
		})
	}
}

func TestArgoCDTakesRevisionAndValuesAsOneSyncAndBack(t *testing.T) {
	eachPolicy(t, func(t *testing.T, w *world) {
		before := w.field("Application", "widget", "spec")
		c := w.course("argocd", upgradeTo("1.1.0", setting("colour", `"blue"`), unsetting("size")))
		release := w.hold()
		c.goesOn("upgrade", c.upgrade) // the old Synced and Healthy still show
		release()
		c.finishes("upgrade", c.upgrade)
		w.expect("ConfigMap", "settings", "data",
			map[string]string{"version": "1.1.0", "colour": "blue", "size": "1", "password": "none"})
		if prunes := gitops.True(before, "syncPolicy", "automated", "prune"); prunes != (w.get("ConfigMap", "legacy").
			Body == nil) {
			t.Errorf("pruning is %v, and the leftover says otherwise", prunes)
		}
		if installed := c.installed(); installed.Version != "1.1.0" || len(installed.Objects) != 2 ||
			installed.Unsettled != "" {
			t.Errorf("installed: %+v", installed)
		}
		c.finishes("upgrade", c.rollBack)
		w.runs("1.0.0")
		w.expect("Application", "widget", "spec", before)
		if history := gitops.List(w.field("Application", "widget", "status.history")); len(history) != 3 {
			t.Errorf("there were %d syncs, not 3", len(history))
		}
	})
}

func TestArgoCDFailureIsTriedAgainAfterAFix(t *testing.T) {
	eachPolicy(t, func(_ *testing.T, w *world) {
		policy := w.field("Application", "widget", "spec.syncPolicy")
		first := w.course("argocd", upgradeTo("2.0.0"))
		first.fails("upgrade", first.upgrade, "immutable")

		c := w.course("argocd", recreate, upgradeTo("2.0.0"))
		c.finishes("fix", c.reconciler().Suspend)
		w.deleteDeployment()
		release := w.hold()
		c.goesOn("upgrade", c.upgrade)
		release()
		c.finishes("upgrade", c.upgrade)
		w.runs("2.0.0")
		w.expect("Application", "widget", "spec.syncPolicy", policy)
		if annotations := gitops.Map(w.field("Application", "widget", "metadata.annotations")); len(annotations) > 0 {
			w.Errorf("annotations are left: %v", annotations)
		}
	})
}

func TestArgoCDNeverPutsTheOldVersionBackOverAFix(t *testing.T) {
	t.Parallel()
	w := underArgoCD(t, oneSource+selfHealing)
	c := w.course("argocd", recreate, upgradeTo("2.0.0"))
	c.finishes("fix", c.reconciler().Suspend)
	w.deleteDeployment()
	c.finishes("upgrade", c.upgrade)
	w.runs("2.0.0")
	w.expect("Deployment", "widget", "metadata.generation", 1)
}

func TestArgoCDFailureIsUndoneWithoutLosingAClaim(t *testing.T) {
	t.Parallel()
	w := underArgoCD(t, oneSource+selfHealing)
	c := w.course("argocd", upgradeTo("2.0.0"))
	c.fails("upgrade", c.upgrade, "immutable")
	c.finishes("upgrade", c.rollBack)
	w.runs("1.0.0")
	w.expect("PersistentVolumeClaim", "data", "metadata.name", "data")
	w.expect("PersistentVolumeClaim", "data", "metadata.deletionTimestamp", nil)
}

func TestArgoCDRollbackEndsASyncThatHangs(t *testing.T) {
	t.Parallel()
	w := underArgoCD(t, oneSource)
	for _, withFixes := range []bool{false, true} {
		c := w.course("argocd", upgradeTo("3.0.0"))
		_, err := c.until("upgrade", c.upgrade, func(act.Outcome) bool {
			return w.field("ConfigMap", "settings", "data.version") == "3.0.0"
		})
		w.must(err)
		c.goesOn("upgrade", c.reconciler().Suspend)
		if withFixes {
			c.finishes("upgrade", c.retreat)
		}
		c.finishes("upgrade", c.rollBack)
		w.runs("1.0.0")
	}
}

func TestArgoCDUnderAnApplicationSet(t *testing.T) {
	t.Parallel()
	w := underArgoCD(t, oneSource+selfHealing)
	w.apply(`{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: all}, spec: {generators: [],
  template: {metadata: {}, spec: {project: default, destination: {}}}}}`)
	w.patch("Application", "widget", fmt.Sprintf(`{"metadata": {"ownerReferences": [{"apiVersion": "argoproj.io/v1alpha1",
"kind": "ApplicationSet", "name": "all", "uid": %q, "controller": true}]}}`,
		w.field("ApplicationSet", "all", "metadata.uid")))
	c := w.course("argocd", recreate, upgradeTo("1.1.0"))
	c.waits("fix", c.reconciler().Suspend, "spec.preservedFields.annotations")
	w.patch("ApplicationSet", "all",
		`{"spec": {"preservedFields": {"annotations": ["argocd.argoproj.io/skip-reconcile", "stile.dev/suspended-by"]}}}`)
	c.finishes("fix", c.reconciler().Suspend, "is suspended")
	c.waits("upgrade", c.upgrade, "the ApplicationSet all would revert an edit")
	c.waits("upgrade", c.deployer.Uninstall, "the ApplicationSet all would make it again")
	w.expect("Application", "widget", "spec.source.targetRevision", "1.0.0")
	w.patch("Application", "widget", `{"spec": {"source": {"targetRevision": "1.1.0"}}}`)
	c.finishes("upgrade", c.upgrade)
	c.fails("upgrade", c.retreat, "set the version of widget back")
	c.fails("upgrade", c.rollBack, "set the version of widget back to 1.0.0")
}

func TestArgoCDIsLeftAsSomeoneElseHasIt(t *testing.T) {
	t.Parallel()
	w := underArgoCD(t, oneSource)
	secret := w.course("argocd", upgradeTo("1.1.0", w.secretPassword()))
	if said := secret.fails("upgrade", secret.upgrade, "the value password"); strings.Contains(said, password) {
		t.Errorf("the password is in %q", said)
	}
	w.patch("Application", "widget", `{"metadata": {"annotations": {"argocd.argoproj.io/skip-reconcile": "true"}}}`)
	c := w.course("argocd", upgradeTo("1.1.0", func(u *v1alpha1.Upgrade) { u.ServerSide = true }))
	c.finishes("upgrade", c.reconciler().Suspend)
	c.finishes("upgrade", c.reconciler().Resume, "nothing")
	c.waits("upgrade", c.upgrade, "someone has suspended")
	w.expect("Application", "widget", "spec.source.targetRevision", "1.0.0")
	w.patch("Application", "widget", `{"metadata": {"annotations": null}}`)
	c.finishes("upgrade", c.upgrade)
	w.expect("Application", "widget", "status.operationState.operation.sync.syncOptions", []string{"ServerSideApply=true"})
	c.finishes("upgrade", c.deployer.Uninstall)
	w.expect("ConfigMap", "settings", "data", nil)
}
