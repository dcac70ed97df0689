package live

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/machine"
	"stile.dev/stile/internal/run"
	"stile.dev/stile/internal/sandbox"
	"stile.dev/stile/internal/sandbox/nodes"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

const neverReady = nodes.NeverReady + ": crash"

// TestRuns has a cluster to itself, and its stories take turns: a cluster has one run at a time.
func TestRuns(t *testing.T) {
	t.Parallel()
	box := sandboxtest.New(t, sandbox.Options{Workloads: true})
	for _, story := range []struct {
		name string
		tell func(*site)
	}{
		{"nothing without consent", nothingWithoutConsent}, {"step by step and back", stepByStepAndBack},
		{"a changed cluster", changedCluster}, {"two at once", twoAtOnce}, {"a pod that never gets ready", podNeverReady},
		{"one-way", oneWay}, {"gates", gates}, {"secret values", secretValues}, {"conduct", conductHolds},
		{"interrupted", interrupted}, {"by hand", byHand}, {"deleted by hand", deletedByHand},
		{"edited by another", editedByAnother},
		{"another upgrades meanwhile", anotherUpgradesMeanwhile}, {"a revision is pruned", revisionIsPruned},
		{"a later object has moved", laterObjectHasMoved}, {"a one-way upgrade is refused", oneWayIsRefused},
		{"a one-way hook fails", oneWayHookFails}, {"the manual's roles", theManualsRoles},
		{"the API server restarts", apiServerRestarts},
	} {
		t.Run(story.name, func(t *testing.T) {
			s := newSite(t, box)
			// A story that fails must not keep the cluster from the next.
			defer func() { _, _ = s.try("kubectl -n stile-system delete lease stile-run") }()
			story.tell(s)
		})
	}
}

func (s *site) isAt(version string) {
	s.Helper()
	s.expectIn(s.run(`helm -n SITE list -o json | jq -r '.[] | .chart + " " + .status'`), "app-"+version+" deployed")
}

func nothingWithoutConsent(s *site) {
	s.installPlain("")
	s.exits(1, applyNew, "nothing was changed", "--yes")
	s.exits(1, applyNew+"--until nowhere", "has no step nowhere")
	s.exits(1, applyNew+"--to absent@1.0.0", "absent")
	s.exits(1, applyNew+"--to ./1.0.0", "repeated only with")
	s.exits(1, "stile apply", "no plan has begun")
	s.exits(1, "stile commence SITE", "has no plan SITE")
	s.exits(1, "kubectl get crd updateplans.stile.dev", "NotFound")
	s.isAt("1.0.0")
}

func stepByStepAndBack(s *site) {
	s.installKnotted()
	s.run("stile plan -n SITE --to app=./2.0.0 --name SITE --settle 0s -o yaml > plan.yaml")
	first := strings.TrimSpace(s.run("stile plan -n SITE --to app=./2.0.0 -o json | jq -r .spec.steps[0].id"))
	s.exits(0, "stile apply plan.yaml --until "+first)
	if status := s.storedPlan().Status; status.Status != v1alpha1.Paused || machine.Current(&status) != 1 {
		s.Fatalf("after one step the plan is %+v", status)
	}
	for _, patch := range []string{
		`{"op":"replace","path":"/spec/steps/0/commence","value":false}`, `{"op":"remove","path":"/spec/steps/0"}`,
		`{"op":"replace","path":"/spec/steps/0/name","value":"Other"}`,
	} {
		s.exits(1, "kubectl -n stile-system patch updateplan SITE --type=json -p '["+patch+"]'", "a step that has started")
	}
	s.exits(1, `kubectl -n stile-system patch updateplan SITE --type=json -p `+
		`'[{"op":"add","path":"/spec/steps/1/action/uninstall","value":{}}]'`, "at most 1")
	s.exits(1, "stile apply -n SITE --to app=./2.0.0 --yes", "the plan SITE has begun")
	s.exits(1, "stile rollback SITE", "first run stile abort SITE")
	s.exits(0, "stile commence SITE", machine.StepCommenced)
	s.exits(0, "stile apply SITE")
	s.isAt("1.0.0")

	// Another machine has neither the chart nor the file.
	s.run("mv 2.0.0 elsewhere")
	s.exits(0, "stile apply --yes", machine.PlanCompleted)
	s.isAt("2.0.0")
	s.exits(0, "stile apply plan.yaml --yes")
	s.exits(0, "kubectl -n stile-system wait updateplan/SITE --for=condition=Completed --timeout=0")
	s.exits(0, "kubectl -n stile-system events --for updateplan/SITE",
		machine.UpgradeStarted, "CRDVersionDeprecated", machine.ComponentUpgraded, machine.PlanCompleted)
	if !slices.ContainsFunc(s.audited(), func(e run.AuditEntry) bool { return e.Event == machine.StepCommenced && e.User == "admin" }) {
		s.Errorf("the audit log does not say who commenced: %+v", s.audited())
	}
	if open := s.run("find .local/state/stile/backups -type f ! -perm 600; find .local/state/stile/backups -type f -empty"); open != "" {
		s.Errorf("these backups are empty or open to others:\n%s", open)
	}
	s.exits(0, "stile watch --replay .local/state/stile/recordings/*.jsonl")
}

func changedCluster(s *site) {
	s.installPlain("")
	s.run("stile plan -n SITE --to app=./2.0.0 --name SITE --settle 0s -o yaml > plan.yaml")
	s.run("helm -n SITE upgrade app ./1.0.0 --set colour=red")
	s.exits(2, "stile apply plan.yaml --yes --wait 0s", "changed since planning", "is at revision 2, and was at 1")
	s.isAt("1.0.0")
	s.exits(0, "stile abort SITE")
	s.exits(1, "stile commence SITE --all", "it is Aborted")
	s.exits(1, `sed 's/clusterID: .*/clusterID: another/' plan.yaml | stile apply - --yes`, "made for another cluster")

	s.exits(0, applyNew+"--yes")
	s.isAt("2.0.0")
	s.exits(0, "stile rollback SITE-2 --yes", machine.PlanCompleted)
	s.isAt("1.0.0")
	s.exits(0, "helm -n SITE get values app", "colour: red")

	s.run("stile plan -n SITE --to app=./2.0.0 --name SITE-file --settle 0s -o yaml > plan.yaml")
	s.exits(0, "stile apply plan.yaml --yes")
	s.exits(0, "stile rollback SITE-file --yes")
	s.exits(1, "stile apply plan.yaml --yes", "has rolled it back")
}

func twoAtOnce(s *site) {
	s.installPlain(neverReady)
	first := s.background(applyNew + "--yes")
	s.awaitSaid(first, "CrashLoopBackOff")
	holder := strings.TrimSpace(s.run("kubectl -n stile-system get lease stile-run -o jsonpath={.spec.holderIdentity}"))
	s.exits(1, applyNew+"--yes", holder+" is running the plan SITE")
	s.exits(1, "stile apply -n SITE --to app=./2.0.0 --yes", holder+" is running the plan SITE")
	s.exits(0, "stile abort SITE")
	s.ends(first, 5, machine.PlanAborted, "left in place")
	s.exits(0, "stile rollback SITE --yes")
	s.isAt("1.0.0")
}

// age moves the start of a plan's first step back, which stands for the time that the step then seems to have taken.
func (s *site) age(by time.Duration) {
	s.run(`kubectl -n stile-system patch updateplan SITE --subresource=status --type=json -p '[{"op":"replace",` +
		`"path":"/status/steps/0/startedAt","value":"` + time.Now().Add(-by).UTC().Format(time.RFC3339) + `"}]'`)
}

func podNeverReady(s *site) {
	s.installPlain(neverReady)
	var pod string
	running := s.intercepted(func(send func()) {
		if send(); pod != "" {
			return
		}
		if said, _ := s.try("kubectl -n stile-system get updateplan SITE"); strings.Contains(said, "CrashLoopBackOff") {
			pod = s.run("kubectl -n SITE get pods -l " + nodes.NeverReady + " -o jsonpath={.items[0].metadata.name}")
			s.age(time.Hour)
		}
	}).background(applyNew + "--yes --timeout 30s")
	s.ends(running, 5, machine.StepStuck, machine.ComponentUpgradeFailed, "rolled back to 1.0.0, and is healthy")
	for _, entry := range s.audited() {
		if entry.Event == machine.StepStuck || entry.Event == machine.ComponentUpgradeFailed {
			s.expectIn(entry.Message, pod)
		}
	}
	s.isAt("1.0.0")
}

func oneWay(s *site) {
	s.installPlain(neverReady)
	s.write("records/app.yaml", oneWayRecord)
	s.exits(5, applyNew+"--yes --timeout 3s --records records", "No rollback was tried: the upgrade is one-way")
	s.expectIn(s.run("helm -n SITE history app -o json | jq length"), "2")
	s.exits(1, "stile rollback SITE --yes", "cannot be rolled back", "The record says")
	s.isAt("2.0.0")
}

func gates(s *site) {
	s.installPlain("")
	s.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: restore}, data: {phase: running}}")
	s.write(".stile.yaml", blockingSettings)
	closed := time.Now().UTC().Add(6*time.Hour).Format("15:04-") + time.Now().UTC().Add(7*time.Hour).Format("15:04")
	s.exits(2, applyNew+"--yes --window "+closed, "The maintenance window opens")
	s.exits(0, "stile commence SITE --skip-gate window")
	s.exits(2, "stile apply SITE --wait 0s", "A blocking operation runs", "SITE/restore")
	s.run(`kubectl -n SITE patch deployment app -p '{"spec":{"template":{"metadata":{"labels":{"` + nodes.NeverReady + `":"crash"}}}}}'`)
	running := s.background("stile apply SITE")
	s.awaitSaid(running, "A blocking operation runs")
	s.exits(1, applyNew+"--yes", "is running the plan SITE")
	s.run("kubectl -n SITE delete configmap restore")
	s.awaitSaid(running, "app is not healthy")
	s.isAt("1.0.0")
	s.run("kubectl -n SITE rollout undo deployment app")
	s.ends(running, 0, "The gate window was skipped")
	s.isAt("2.0.0")
}

func secretValues(s *site) {
	const password = "hunter2-is-long"
	s.installPlain("")
	s.write("2.0.0/templates/secret.yaml",
		"{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {word: {{ .Values.password | quote }}}}")
	s.run("stile plan -n SITE --to app=./2.0.0 --name SITE --settle 0s --set password=" + password + " -o yaml > plan.yaml")
	s.exits(2, "stile apply plan.yaml --yes --wait 0s", "the value password")
	s.exits(0, "stile apply plan.yaml --set password="+password+" > out 2>&1")
	s.exits(0, "stile apply plan.yaml --set password="+password, "has run already")
	s.exits(1, "stile apply plan.yaml --set password=another-long-word", "it had other secret values")
	s.exits(0, "kubectl -n SITE get secret login -o go-template='{{.data.word | base64decode}}'", password)
	s.run("kubectl -n stile-system get updateplans,events -o yaml > stored")
	s.exits(1, "grep -r "+password+" plan.yaml out stored .local/state/stile/audit.jsonl .local/state/stile/recordings")
	s.run("helm -n SITE rollback app")
	s.exits(1, "stile apply plan.yaml", "app is at 1.0.0, and was at 2.0.0")
}

func conductHolds(s *site) {
	s.installPlain("")
	s.run(`stile plan -n SITE --to app=./2.0.0 --name SITE --settle 8s -o json | jq '.spec.steps += [.spec.steps[0] |
  .id = "after" | .expect = {} | .action = {backUp: {objects: [{apiVersion: "v1", kind: "Namespace", name: "SITE"}]}}]' > plan.json`)
	running := s.background("stile apply plan.json --yes")
	s.awaitSaid(running, "Healthy; it must stay so")
	// The only pod stops being ready for a moment.
	for _, ready := range []string{"False", "True"} {
		s.run(`for pod in $(kubectl -n SITE get pods -o name); do kubectl -n SITE patch $pod --subresource=status -p ` +
			`'{"status":{"conditions":[{"type":"Ready","status":"` + ready + `"}]}}' || true; done`)
		s.run("kubectl -n SITE wait deployment/app --for=condition=Available=" + ready)
	}
	s.ends(running, 2, "app broke the rule unavailable")
	if state := s.storedPlan().Status.Steps[1]; state.Gate != v1alpha1.ConductGate || state.StartedAt != nil {
		s.Fatalf("the next step is %+v", state)
	}
	s.exits(1, "stile commence SITE --accept too-slow", "no violation too-slow")
	for _, violation := range s.storedPlan().Status.Violations {
		s.exits(0, "stile commence SITE --accept "+violation.Rule+":app", machine.ViolationAccepted)
	}
	s.exits(0, "stile apply SITE", machine.PlanCompleted)
}

// apiServerRestarts kills the API server in the middle of Helm's writes.
func apiServerRestarts(s *site) {
	s.installKnotted()
	var once sync.Once
	restarted := make(chan error, 1)
	running := s.intercepted(func(send func()) {
		send()
		if _, err := s.try("kubectl -n SITE get configmap coming"); err == nil {
			once.Do(func() { go func() { restarted <- s.box.RestartAPIServer(s.Context()) }() })
		}
	}).background(applyNew + "--yes")
	s.ends(running, 0, machine.PlanCompleted)
	s.must(<-restarted)
	s.isAt("2.0.0")
	s.exits(0, "kubectl -n SITE get widgets.SITE.example.org,gadgets.SITE.example.org -o name", "widget-2", "gadget")
}

const oneWayRecord = `apiVersion: stile.dev/v1alpha1
kind: ComponentUpgrades
component: app
transitions:
  - from: ">=1.0.0 <2.0.0"
    to: ">=2.0.0 <=2.0.0"
    verdict: safe
    summary: It converts its store.
    verifiedBy: a run of this test
    reversible: false
`

const blockingSettings = `blockingOperations:
  - apiVersion: v1
    kind: ConfigMap
    namespace: SITE
    expression: object.metadata.name == "restore" && object.data.phase == "running"
`
