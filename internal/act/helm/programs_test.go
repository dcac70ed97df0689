package helm

import (
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/chart/charttest"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

func versioned(version string) charttest.Files {
	return chartOf(version,
		configMap("settings", `version: "{{ .Chart.Version }}", said: "{{ .Values.kept }} {{ .Values.changed }} `+
			`{{ .Values.gone }} {{ .Values.default }} {{ .Release.Revision }}", only-`+version+`: here`),
		configMap("of-"+version, ""),
		workload("Deployment", "web", "", ""),
		hook(job("migrate", "", ""), "pre-upgrade,post-rollback", "before-hook-creation"),
	).With("values.yaml", "gone: unset\ndefault: d"+version)
}

func TestHelm3And4CarryOnWithWhatStileUpgraded(t *testing.T) {
	programs := map[string]string{"3": sandboxtest.Helm3(t), "4": sandboxtest.Tool(t, "helm")}
	for _, c := range []struct{ installer, successor, driver, method string }{
		{"3", "3", "", "Update"}, {"3", "4", "configmap", "Update"}, {"4", "3", "", "Apply"}, {"4", "4", "", "Apply"},
	} {
		t.Run(c.installer+" then "+c.successor, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.helm, w.job.Component.StorageDriver = programs[c.installer], c.driver
			w.runHelm("install", "app", w.folder(versioned("1.0.0")), "--create-namespace", "--labels", "team=blue",
				"--set", "kept=k,changed=old,gone=g")

			w.aim(versioned("2.0.0")).Values = v1alpha1.Values{
				Unset: []v1alpha1.ValuePath{{"gone"}},
				Set:   []v1alpha1.Value{{Path: []string{"changed"}, Value: &apiextensionsv1.JSON{Raw: []byte(`"new"`)}}},
			}
			w.until(w.upgrade, "done")
			w.until(w.upgrade, "done")
			w.wantStatuses("1 superseded, 2 deployed")
			if got := *w.job.Checkpoint.Release; got != (v1alpha1.ReleaseCheckpoint{Version: "1.0.0", Revision: 1}) {
				t.Errorf("the checkpoint is %+v", got)
			}
			at := func(version, said string, others ...string) {
				t.Helper()
				settings := w.find("v1/ConfigMap", "settings")
				data := component.TextMap(settings.Object["data"])
				if data["version"] != version || data["said"] != said || len(data) != 3 {
					t.Errorf("at %s, the settings are %v", version, data)
				}
				for _, other := range others {
					if w.find("v1/ConfigMap", "of-"+other) != nil {
						t.Errorf("at %s, the ConfigMap of %s is left", version, other)
					}
				}
			}
			at("2.0.0", "k new unset d2.0.0 2", "1.0.0")
			for _, entry := range w.find("v1/ConfigMap", "settings").GetManagedFields() {
				if entry.Manager != "helm" || string(entry.Operation) != c.method {
					t.Errorf("%s manages fields by %s, want helm by %s", entry.Manager, entry.Operation, c.method)
				}
			}
			if !strings.Contains(w.backedUp(), `"of-1.0.0"`) {
				t.Error("what was pruned has no backup")
			}

			w.helm = programs[c.successor]
			if list := w.runHelm("list", "--selector", "team=blue"); !holds(list, "app-2.0.0", "deployed") {
				t.Errorf("helm list says:\n%s", list)
			}
			w.runHelm("upgrade", "app", w.folder(versioned("3.0.0")))
			at("3.0.0", "k new unset d3.0.0 3", "2.0.0")
			w.runHelm("rollback", "app", "2")
			at("2.0.0", "k new unset d2.0.0 2", "3.0.0")

			w.job.Step = v1alpha1.Step{ID: "back"}
			w.until(w.rollBack, "done")
			at("1.0.0", "k old g d1.0.0 1", "2.0.0")
			if history := w.runHelm("history", "app"); !holds(history, "Upgrade by stile", "Rollback to 1 by stile") {
				t.Errorf("helm history says:\n%s", history)
			}
			w.runHelm("uninstall", "app")
			w.wantStatuses("")
		})
	}
}

func TestAClientSideReleaseCanGoServerSide(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.helm = sandboxtest.Helm3(t)
	w.runHelm("install", "app", w.folder(versioned("1.0.0")), "--create-namespace")
	w.aim(versioned("2.0.0")).ServerSide = true
	w.until(w.upgrade, "done")
	settings := w.find("v1/ConfigMap", "settings")
	if fields := settings.GetManagedFields(); len(fields) != 1 || fields[0].Operation != "Apply" {
		t.Errorf("the managers are %v", fields)
	}
	if w.data("settings", "only-1.0.0") != "" {
		t.Error("a field of the old chart is left")
	}
}
