package helm

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"helm.sh/helm/v4/pkg/release/common"
	"k8s.io/client-go/rest"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/chart/charttest"
	"stile.dev/stile/internal/component"
)

func TestInstall(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.job.Component.StorageNamespace = w.namespace + "-storage"
	if installed, err := (Deployer{}).Installed(t.Context(), w.job); installed != nil || err != nil {
		t.Fatalf("before the install: %v, %v", installed, err)
	}
	w.deploy(chartOf("1.0.0",
		"apiVersion: v1\nkind: Namespace\nmetadata: {name: '{{ .Release.Namespace }}'}", w.thing("one", ""),
		configMap("facts", `served: "{{ .Capabilities.APIVersions.Has "`+w.thingKind()+`" }}", `+
			`found: "{{ (lookup "v1" "Namespace" "" "default").kind }}", address: "{{ getHostByName "localhost" }}"`),
	).WithSubchart("sub", charttest.New("sub", "1.0.0").With("crds/things.yaml", w.crd("Cluster"))))
	got := w.data("facts", "served") + " " + w.data("facts", "found") + w.data("facts", "address")
	if got != "true Namespace" {
		t.Errorf("the templates saw %q", got)
	}
	installed, err := Deployer{}.Installed(t.Context(), w.job)
	w.must(err)
	if installed.Version != "1.0.0" || installed.Revision != 1 || installed.Unsettled != "" ||
		len(installed.Objects) != 3 {
		t.Errorf("installed is %+v", installed)
	}
	if w.find(w.thingKind(), "one") == nil || w.find("v1/Secret", holderPrefix+"app.v1") != nil {
		t.Error("the Thing is missing, or the release is stored in its own namespace")
	}
}

func TestRefusalsFailAtOnceAndShowNoSecret(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const password = "hunter2-hunter2"
	old := []string{configMap("settings", "a: one"), workload("Deployment", "web", "", "")}
	w.runHelm("install", "app", w.folder(chartOf("1.0.0", old...)), "--create-namespace", "--set", "password="+password)
	w.put(configMap("taken", ""))
	schemas := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("a schema's reference was followed")
	}))
	defer schemas.Close()
	for i, c := range []struct {
		says    string
		files   charttest.Files
		revises bool
	}{
		{"no good", chartOf("", `{{ fail (print "no good " .Values.password) }}`), false},
		{"cannot be imported", chartOf("", configMap("taken", "")), false},
		{"no matches for kind", chartOf("", w.thing("one", "")), false},
		{"size: the schema requires it", chartOf("").With("values.schema.json",
			`{"required": ["size"], "properties": {"password": {"$ref": "`+schemas.URL+`"}}}`), false},
		{"more memory than the limit",
			chartOf("", `{{ $s := "x" }}{{ range until 40 }}{{ $s = print $s $s }}{{ end }}`), false},
		{"field is immutable", chartOf("", strings.ReplaceAll(old[1], "app: web", "app: other")), true},
		{"field not declared in schema", chartOf("", workload("Deployment", "web", "replica: 1", "")), true},
		{"ConfigMap new", chartOf("", configMap("new", `"{{ .Values.password }}!": x`)), true},
		{"the pre-upgrade hook Job doomed has failed (DeadlineExceeded)",
			chartOf("", hook(job("doomed", "activeDeadlineSeconds: 1", neverReady), "pre-upgrade", "hook-failed")), true},
	} {
		before := w.statuses()
		w.aim(c.files.With("Chart.yaml", charttest.New("app", fmt.Sprint("2.0.", i))["Chart.yaml"]))
		for range 2 {
			if got := w.until(w.upgrade, "failed", c.says); strings.Contains(got, password) {
				t.Errorf("the password is in %q", got)
			}
		}
		if added := strings.TrimPrefix(w.statuses(), before); (added != "") != c.revises || strings.Count(added, ",") > 1 {
			t.Errorf("%s: the history gained %q", c.says, added)
		}
	}
	if w.data("settings", "a") != "one" || w.find("batch/v1/Job", "doomed") != nil {
		t.Error("a failed upgrade has pruned, or left a hook that was to go")
	}
	if history := w.runHelm("history", "app"); strings.Contains(history, password) {
		t.Errorf("the password is in\n%s", history)
	}
}

func TestAFieldOfAnotherManager(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.deploy(chartOf("1.0.0", configMap("settings", "a: one, b: one")))
	w.put(configMap("settings", "a: theirs"))
	time.Sleep(time.Second) // a manager's time has whole seconds, and tells the install's write from the upgrade's
	w.aim(chartOf("2.0.0", configMap("settings", "a: two")))
	w.until(w.upgrade, "failed", "conflict", "someone")
	w.until(w.rollBack, "done")
	if got := w.data("settings", "a"); got != "theirs" {
		t.Errorf("after the rollback, a is %q", got)
	}
	w.aim(chartOf("3.0.0", configMap("settings", "a: three"))).ForceConflicts = true
	w.until(w.upgrade, "done")
	if got := w.data("settings", "a"); got != "three" {
		t.Errorf("after forcing, a is %q", got)
	}
}

func TestUpgradeWaitsForAnothersRevision(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.deploy(chartOf("1.0.0", configMap("settings", "")))
	s := storeOf(w.job)
	h, err := s.history(t.Context())
	w.must(err)
	theirs, err := s.read(t.Context(), h[0])
	w.must(err)
	theirs.Version, theirs.holder = 2, entry{}.ObjectMeta
	theirs.SetStatus(common.StatusPendingUpgrade, "Preparing upgrade")
	w.must(s.write(t.Context(), theirs))

	w.aim(chartOf("2.0.0", configMap("settings", "")))
	w.until(w.upgrade, "waiting", "revision 2", "not stile's")
	installed, err := Deployer{}.Installed(t.Context(), w.job)
	w.must(err)
	if installed.Revision != 1 || installed.Unsettled != "revision 2 is pending-upgrade" {
		t.Errorf("installed is %+v", installed)
	}
	w.runHelm("rollback", "app", "1")
	w.job.Step.Expect.Release = &v1alpha1.ExpectedRelease{Version: "0.9.0"}
	w.until(w.upgrade, "waiting", "has changed since the plan was made")
	w.job.Step.Expect.Release.Version = "1.0.0"
	w.until(w.upgrade, "done", "revision 4")
}

func TestHooksAfterAnUpgradeWaitForItsPods(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.deploy(chartOf("1.0.0", workload("Deployment", "web", "", "")))
	w.aim(chartOf("2.0.0", workload("Deployment", "web", "", neverReady), hook(job("after", "", ""), "post-upgrade", "")))
	w.until(w.upgrade, "working", "post-upgrade hooks wait", "pod web-", "CrashLoopBackOff")
	if w.find("batch/v1/Job", "after") != nil {
		t.Error("the hook has run")
	}
	w.must(GiveUp(t.Context(), w.job))
	w.wantStatuses("1 deployed, 2 failed")
}

func TestHooksThatVanishOrAskForAnyName(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.deploy(chartOf("1.0.0", hook(job("brief", "ttlSecondsAfterFinished: 0", ""), "pre-install", ""),
		hook(strings.Replace(job("any-", "", ""), "name: any-", "generateName: any-", 1), "post-install", "hook-failed")))
	if state := w.state(); strings.Count(state, "Job any-") != 1 {
		t.Errorf("the state is %s", state)
	}
}

func TestPruning(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.deploy(chartOf("1.0.0", w.crd("Cluster"), configMap("kept", ""), configMap("handed-over", "")))
	w.deploy(chartOf("1.1.0", w.crd("Cluster"), w.thing("member", ""),
		configMap("kept", ""), configMap("handed-over", "")))
	w.put(w.thing("users", "precious: true"))
	w.put(annotated(configMap("kept", ""), "helm.sh/resource-policy: keep"))
	w.put(annotated(configMap("handed-over", ""), nameMark+": other"))
	w.put(annotated(w.crd("Cluster"), "helm.sh/resource-policy: keep"))
	member := w.find(w.thingKind(), "member").GetUID()
	w.deploy(chartOf("2.0.0", w.thing("member", "")))
	if w.find("v1/ConfigMap", "kept") == nil || w.find("v1/ConfigMap", "handed-over") == nil ||
		w.find(w.thingKind(), "member").GetUID() != member {
		t.Fatal("an object that should stay was deleted")
	}

	w.put(w.crd("Cluster"))
	w.deploy(chartOf("3.0.0", w.crd("Cluster")))
	w.aim(chartOf("4.0.0"))
	folder := w.job.BackupDir
	w.job.BackupDir = ""
	w.until(w.upgrade, "waiting", "backup")
	w.wantStatuses("1 superseded, 2 superseded, 3 superseded, 4 deployed")
	w.job.BackupDir = folder
	w.until(w.upgrade, "done")
	if w.find(crdKind, w.crdName()) != nil || !strings.Contains(w.backedUp(), `"precious":true`) {
		t.Error("the CRD is left, or its objects have no backup")
	}
}

func TestHistoryIsBounded(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.deploy(chartOf("1.0.0"))
	w.job.Checkpoint.Release = &v1alpha1.ReleaseCheckpoint{Revision: 1}
	first := *w.job
	w.deploy(chartOf("2.0.0"))
	for i := range historyLimit {
		first.Step = v1alpha1.Step{ID: fmt.Sprint("back-", i)}
		w.until(func(ctx context.Context) (act.Outcome, error) {
			return Deployer{}.RollBack(ctx, &first, *first.Checkpoint.Release)
		}, "done")
	}
	got := w.statuses()
	if !strings.HasPrefix(got, "1 superseded, 4 superseded") || strings.Count(got, ",") != historyLimit-1 {
		t.Errorf("the history is %s", got)
	}
}

func TestAChartHasOnlyTheRightsOfThePlan(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.deploy(chartOf("1.0.0"))
	w.put(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: tenant},
roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: User, name: tenant}]}`)
	config := w.box.Config()
	config.Impersonate = rest.ImpersonationConfig{UserName: "tenant"}
	w.connect(config)
	w.deploy(chartOf("2.0.0", configMap("own", `found: "{{ len (lookup "v1" "Secret" .Release.Namespace "").items }}"`)))
	if got := w.data("own", "found"); got != "1" {
		t.Errorf("the lookup found %s Secrets", got)
	}
	w.aim(chartOf("3.0.0", `{{ lookup "v1" "Secret" "default" "" }}`))
	w.until(w.upgrade, "failed", `User "tenant" cannot list`)
}

func TestRewriteManifest(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	budget := "apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: web}\nspec: {maxUnavailable: 1}"
	files := chartOf("1.0.0", budget, configMap("settings", "text: 'apiVersion: policy/v1beta1'"))
	w.deploy(files)
	s := storeOf(w.job)
	h, err := s.history(t.Context())
	w.must(err)
	r, err := s.read(t.Context(), h[0])
	w.must(err)
	r.Manifest = strings.Replace(r.Manifest, "policy/v1\n", "policy/v1beta1\n", 1) +
		"---\n{apiVersion: policy/v1beta1, kind: PodSecurityPolicy, metadata: {name: old}}\n"
	w.must(s.write(t.Context(), r))
	if _, err := w.tryHelm("upgrade", "app", w.folder(files)); err == nil {
		t.Fatal("helm takes the old APIs")
	}
	for range 2 {
		w.until(func(ctx context.Context) (act.Outcome, error) {
			return RewriteManifest(ctx, w.job, v1alpha1.RewriteManifest{APIs: []v1alpha1.RenamedAPI{
				{Kind: "PodDisruptionBudget", From: "policy/v1beta1", To: "policy/v1"},
				{Kind: "PodSecurityPolicy", From: "policy/v1beta1"},
			}})
		}, "done")
	}
	installed, err := Deployer{}.Installed(t.Context(), w.job)
	w.must(err)
	if o := installed.Objects; len(o) != 2 || o[0].APIVersion != "policy/v1" ||
		component.At[string](o[1].Body, "data", "text") != "apiVersion: policy/v1beta1" {
		t.Errorf("the manifest holds %v", o)
	}
	if !strings.Contains(w.backedUp(), holderPrefix+"app.v1") {
		t.Error("the release has no backup")
	}
	w.runHelm("upgrade", "app", w.folder(files))
}
