package helm

import (
	"strings"
	"testing"
	"time"

	"stile.dev/stile/internal/component"
)

// nextSecond waits until the API server's timestamps tell what comes from what has been.
func nextSecond() { time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) }

func TestRollBackDeletesNoDataAndNothingAdopted(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.deploy(chartOf("1.0.0", configMap("settings", "a: one"), configMap("dropped", "")))
	w.put(configMap("adopted", "a: b"))
	w.must(w.admin.Cluster.HandOver(t.Context(), w.find("v1/ConfigMap", "adopted").Plain().Ref,
		component.Component{Name: "app", Namespace: w.namespace}))
	nextSecond()
	next := chartOf("2.0.0", configMap("settings", "a: two"), configMap("added", ""), configMap("adopted", "a: b"),
		w.crd("Namespaced"), claim, "apiVersion: v1\nkind: Namespace\nmetadata: {name: '{{ .Release.Namespace }}-more'}")
	w.deploy(next)
	w.put(w.thing("users", ""))
	w.until(w.rollBack, "done")
	w.until(w.rollBack, "done")
	w.wantStatuses("1 superseded, 2 superseded, 3 deployed")
	for kind, name := range map[string]string{
		w.thingKind(): "users", "v1/PersistentVolumeClaim": "data", "v1/Namespace": w.namespace + "-more",
		"v1/ConfigMap": "adopted",
	} {
		if w.find(kind, name) == nil {
			t.Errorf("%s %s is gone", kind, name)
		}
	}
	if w.data("settings", "a") != "one" || w.find("v1/ConfigMap", "dropped") == nil ||
		w.find("v1/ConfigMap", "added") != nil || !strings.Contains(w.backedUp(), `"added"`) {
		t.Error("the release is not as it was, or what was pruned has no backup")
	}
	w.runHelm("upgrade", "app", w.folder(next))
}

func TestRollBackFromAHookThatNeverEnds(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.deploy(chartOf("1.0.0", configMap("settings", "a: one")))
	w.aim(chartOf("2.0.0", configMap("settings", "a: two"), configMap("added", ""),
		hook(job("after", "", "sandbox.stile.dev/never-ready: ImagePullBackOff"), "post-upgrade", "hook-failed")))
	w.until(w.upgrade, "working", "the hook Job after", "pod after-", "ImagePullBackOff")
	w.until(w.rollBack, "done")
	const want = "1 superseded, 2 failed, 3 deployed; settingsmap[a:one]"
	if got := w.state(); got != want {
		t.Errorf("the state is %q, want %q", got, want)
	}
}

func TestRollBackMakesAgainWhatWasDeletedForNoRevision(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.deploy(chartOf("1.0.0", configMap("settings", "a: one")))
	w.must(remove(t.Context(), w.find("v1/ConfigMap", "settings")))
	w.aim(chartOf("2.0.0", `{{ fail "no" }}`))
	w.until(w.upgrade, "failed")
	w.until(w.rollBack, "done", "1 object")
	if got := w.state(); got != "1 deployed; settingsmap[a:one]" {
		t.Errorf("the state is %q", got)
	}
}

func TestRollBackLeavesAnothersUpgrade(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.deploy(chartOf("1.0.0"))
	w.deploy(chartOf("2.0.0"))
	w.runHelm("upgrade", "app", w.folder(chartOf("2.0.1")))
	w.until(w.rollBack, "failed", "revision 3", "not stile's")
}

func TestAFailedInstallIsRemovedButForItsData(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.aim(chartOf("1.0.0", w.crd("Namespaced"), claim, configMap("settings", ""),
		workload("Deployment", "web", "replicas: -1", "")))
	w.until(w.upgrade, "failed", "Deployment web")
	w.until(w.rollBack, "done")
	w.until(w.rollBack, "done")
	if w.state() != "" || w.find(crdKind, w.crdName()) == nil || w.find("v1/PersistentVolumeClaim", "data") == nil {
		t.Errorf("the CRD or the claim is gone, or this is left: %s", w.state())
	}
	w.deploy(chartOf("1.0.1", w.crd("Namespaced"), claim))
}

func TestUninstallBacksUpFirst(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.deploy(chartOf("1.0.0", w.crd("Namespaced"), configMap("settings", "a: worth-saving"),
		annotated(configMap("kept", ""), "helm.sh/resource-policy: keep")))
	w.put(w.thing("users", "precious: true"))
	w.until(w.uninstall, "done")
	w.until(w.uninstall, "done")
	if got := w.state(); got != "; keptmap[]" || w.find(crdKind, w.crdName()) != nil {
		t.Errorf("the CRD is left, or the state is %q", got)
	}
	if !holds(w.backedUp(), "worth-saving", `"precious":true`, w.crdName(), holderPrefix+"app.v1") {
		t.Error("the backup lacks something")
	}
}
