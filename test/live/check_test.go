package live

import (
	"bufio"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

func TestListsAndChecksByPublishedVersions(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandboxtest.Shared(t))
	selectors := map[string]string{"1.0.0": "a", "1.0.1": "a", "1.1.0": "a", "2.0.0": "b", "3.0.0-rc.1": "b"}
	for version, app := range selectors {
		s.chart(version, templates(deployment("'{{ .Release.Name }}'", app)))
	}
	s.publish("1.0.0", "1.0.1", "1.1.0", "2.0.0", "3.0.0-rc.1")
	s.run("helm -n SITE install web charts/app --version 1.0.0; helm -n SITE install fresh charts/app --version 2.0.0")

	s.expectIn(s.run("stile list cluster -n SITE"), "web", "1.0.0", "fresh", "2.0.0")
	s.expectIn(s.run("stile list cluster -n SITE --outdated"), "1.0.1", "1.1.0", "2.0.0")
	s.expect(s.check("--to web@1.1.0").outline(), "web helm 1.0.0 1.1.0 clear")
	s.expect(s.check("--to latest-patch").outline(), "web helm 1.0.0 1.0.1 clear")
	s.expect(s.check("--to latest-minor").outline(), "web helm 1.0.0 1.1.0 clear")
	s.expect(s.check("--to latest").outline(), "web helm 1.0.0 2.0.0 manual error:immutable-field")
	s.expectIn(s.run("stile check -n SITE --to web@9.0.0 2>&1 || echo exit $?"), "no version 9.0.0", "exit 1")
	s.expectIn(s.run("stile check -n SITE --to wob@1.1.0 || echo exit $?"), "wob", "exit 1")
}

func TestKnowsHelm3sReleasesFromHelm4s(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandboxtest.Shared(t))
	s.chart("1.0.0", templates(deployment("'{{ .Release.Name }}'", "a", "replicas: 1")))
	s.chart("2.0.0", templates(deployment("'{{ .Release.Name }}'", "a", "replicas: 2")))
	s.run("helm -n SITE install four ./1.0.0; helm -n SITE install three ./1.0.0 --server-side=false")
	// Helm 3 applies client-side too, and does not write down that it did.
	s.store(stored{
		name: "three", chart: "app", version: "1.0.0", status: "deployed", revision: 1,
		manifest: deployment("three", "a", "replicas: 1"),
	})
	s.run("kubectl -n SITE scale deployment three four --replicas=5")
	s.expect(s.check("--to three=./2.0.0,four=./2.0.0").outline(),
		"four helm 1.0.0 2.0.0 manual error:field-conflict", "three helm 1.0.0 2.0.0 clear")
	s.run("helm -n SITE upgrade three ./2.0.0")
}

// Helm's client-side patch is blind to a live custom resource, but not to a live CRD.
func TestAnAdoptedCRDNeedsNoServerSideApply(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandboxtest.Shared(t))
	s.chart("1.0.0", files{"crds/widgets.yaml": sized, "templates/all.yaml": filler})
	s.chart("1.1.0", templates(coloured))
	s.run(shorthands + clientSide + `
k label crd/widgets.SITE.example.org app.kubernetes.io/managed-by=Helm
k annotate crd/widgets.SITE.example.org meta.helm.sh/release-name=app meta.helm.sh/release-namespace=SITE`)
	s.expect(s.check("--to app=./1.1.0").outline(), "app helm 1.0.0 1.1.0 clear")
	s.run(shorthands + "h upgrade app ./1.1.0\n" + hasColour)
}

func TestLiveAddsEvidenceToTwoCharts(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandboxtest.Shared(t))
	s.chart("1.0.0", templates(coloured))
	s.chart("1.1.0", templates(sized))
	s.run("helm -n SITE install app ./1.0.0 --wait")
	const charts = "--from ./1.0.0 --to ./1.1.0"
	s.apply(oneWidget)
	s.expect(s.check(charts).outline(), "app helm 1.0.0 1.1.0 unknown warning:crd-field-removed")
	s.expect(s.check(charts+" --live").outline(), "app helm 1.0.0 1.1.0 clear")
	s.apply(widget("v1", "second", "{colour: red}"))
	s.expect(s.check(charts+" --live").outline(), "app helm 1.0.0 1.1.0 manual error:crd-field-removed")
}

func TestChecksAnUpgradeOfKubernetes(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandboxtest.Shared(t))
	s.chart("1.0.0", files{
		"Chart.yaml":         "{apiVersion: v2, name: app, version: 1.0.0, kubeVersion: <1.99.0-0}",
		"templates/all.yaml": filler,
	})
	s.run("helm -n SITE install capped ./1.0.0")
	s.store(stored{
		name: "dated", chart: "dated", version: "1.0.0", status: "deployed", revision: 1,
		manifest: object("networking.k8s.io/v1beta1/ServiceCIDR", "name: SITE", ""),
	})
	s.store(stored{name: "fine", chart: "fine", version: "1.0.0", status: "deployed", revision: 1, manifest: filler})
	s.expect(s.check("--to-kube-version 1.99").outline(),
		"capped helm 1.0.0 1.0.0 blocked error:incompatible", "dated helm 1.0.0 1.0.0 manual error:api-removed",
		"fine helm 1.0.0 1.0.0 clear")
}

const guardedRecord = `
apiVersion: stile.dev/v1alpha1
kind: ComponentUpgrades
component: app
requires:
- {versions: ">=3.0.0", kubernetes: ">=1.99.0", companions: [{component: helper, atLeast: 2.0.0}]}
transitions:
- from: <2.0.0
  to: ">=2.0.0 <=3.0.0"
  verdict: safe
  verifiedBy: this test
  summary: Nothing may be running.
  checks:
  - {id: idle, description: No task is running., apiVersion: v1, kind: ConfigMap, namespace: SITE,
     labelSelector: task, expression: "object.data.state != 'running'"}
`

func TestHoldsRecordsAgainstTheCluster(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandboxtest.Shared(t))
	for _, version := range []string{"1.0.0", "2.0.0", "3.0.0"} {
		s.chart(version, templates(filler))
	}
	s.write("records/app.yaml", guardedRecord)
	s.run("helm -n SITE install app ./1.0.0")
	s.store(stored{name: "helper", chart: "helper", version: "1.5.0", status: "deployed", revision: 1})

	s.apply(object("ConfigMap", "name: backup, labels: {task: backup}", "data: {state: running}"))
	busy := s.check("--records records --to app=./2.0.0")
	s.expect(busy.outline(), "app helm 1.0.0 2.0.0 manual error:incompatible")
	s.expectIn(busy.text, "No task is running", "SITE/backup")

	s.apply(object("ConfigMap", "name: backup, labels: {task: backup}", "data: {state: done}"))
	s.expect(s.check("--records records --to app=./2.0.0").outline(), "app helm 1.0.0 2.0.0 safe")

	unmet := s.check("--records records --to app=./3.0.0")
	s.expect(unmet.outline(), "app helm 1.0.0 3.0.0 blocked error:incompatible")
	s.expectIn(unmet.text, "Kubernetes", "1.99.0", "helper 2.0.0 or later", "1.5.0")
}

// keptPassword makes a password once, and tries to leak it through the name of an object that is refused.
const keptPassword = `{{- $old := lookup "v1" "Secret" .Release.Namespace "login" }}
apiVersion: v1
kind: Secret
metadata: {name: login}
immutable: true
data: {password: {{ if $old }}{{ $old.data.password }}{{ else }}{{ randAlpha 24 | b64enc }}{{ end }}}
`

func TestLookupSeesTheClusterButNoSecretData(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandboxtest.Shared(t))
	s.chart("1.0.0", templates(keptPassword))
	s.chart("1.1.0", templates(keptPassword, filler))
	s.chart("1.2.0", templates(keptPassword, deployment(`"NO_{{ $old.data.password | b64dec }}"`, "a")))
	s.run("helm -n SITE install app ./1.0.0")
	password := s.run("kubectl -n SITE get secret login -o go-template='{{.data.password | base64decode}}'")

	s.expect(s.check("--to app=./1.1.0").outline(), "app helm 1.0.0 1.1.0 clear")
	nosy := s.check("--to app=./1.2.0")
	if s.expectIn(nosy.text, "NO_stile-placeholder"); strings.Contains(nosy.text, password) {
		t.Errorf("the password shows in %s", nosy.text)
	}
}

func TestCountsRestartsFromTheCluster(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandboxtest.SharedWithWorkloads(t))
	workloads := deployment("web", "a") + strings.Replace(deployment("agent", "b"), "Deployment", "DaemonSet", 1)
	s.chart("1.0.0", templates(workloads))
	s.chart("1.1.0", templates(strings.ReplaceAll(workloads, "app:1", "app:2")))
	s.run(`helm -n SITE install app ./1.0.0; kubectl -n SITE scale deployment/web --replicas=4
kubectl -n SITE rollout status deployment/web; kubectl -n SITE rollout status daemonset/agent`)
	var restarts []string
	for _, note := range s.check("--to app=./1.1.0").findings(component.Note) {
		restarts = append(restarts, note.Object.Name+": "+note.Message)
	}
	slices.Sort(restarts)
	s.expect(restarts, "agent: 3 pods restart, on 3 nodes.", "web: 4 pods restart.")
}

const declaredByOthers = `
{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts}, spec: {url: "ADDRESS"}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: fluxed}
spec:
  chart: {spec: {chart: app, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}
  upgrade: {crds: Skip}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: synced}
spec:
  source: {repoURL: "ADDRESS", chart: app, targetRevision: 1.0.0}
  destination: {server: "https://kubernetes.default.svc", namespace: SITE}
`

func TestChecksWhatFluxAndArgoCDDeclare(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandboxtest.Shared(t))
	const name = "'{{ .Release.Name }}'"
	s.chart("1.0.0", files{"crds/widgets.yaml": sized, "templates/all.yaml": deployment(name, "a")})
	s.chart("1.1.0", files{"crds/widgets.yaml": coloured, "templates/all.yaml": deployment(name, "a")})
	s.chart("1.2.0", files{"crds/widgets.yaml": sized, "templates/all.yaml": deployment(name, "b")})
	url := s.publish("1.0.0", "1.1.0", "1.2.0")
	s.apply(deployerKinds)
	s.apply(strings.ReplaceAll(declaredByOthers, "ADDRESS", url))
	s.run(`helm repo remove charts; helm -n SITE install fluxed ./1.0.0
helm template synced ./1.0.0 | kubectl -n SITE apply --field-manager=argocd-controller -f -`)

	s.expect(s.check("--to fluxed@1.1.0").outline(), "fluxed flux 1.0.0 1.1.0 manual error:crd-stale")
	s.expect(s.check("--to synced@1.1.0").outline(), "synced argocd 1.0.0 1.1.0 clear")
	s.expect(s.check("--to latest").outline(),
		"fluxed flux 1.0.0 1.2.0 manual error:immutable-field", "synced argocd 1.0.0 1.2.0 manual error:immutable-field")

	s.run(`kubectl -n SITE patch helmrelease fluxed --type=merge \
  -p '{"spec": {"suspend": true, "upgrade": {"crds": "CreateReplace"}}}'
kubectl -n SITE patch application synced --type=merge -p '{"operation": {"sync": {}}}'`)
	s.expect(s.check("--to fluxed@1.1.0,synced@1.1.0").outline(),
		"fluxed flux 1.0.0 1.1.0 manual error:release-stuck", "synced argocd 1.0.0 1.1.0 manual error:release-stuck")
}

// troubled installs a release whose upgrade creates, patches and deletes, and meets two errors.
func troubled(t *testing.T) *site {
	s := newSite(t, sandboxtest.Shared(t))
	secret := object("Secret", "name: login", "stringData: {pin: '{{ .Chart.Version }}'}")
	s.chart("1.0.0", templates(deployment("web", "a"), secret, sized, gadgets))
	s.chart("2.0.0", templates(deployment("web", "b"), secret, coloured, filler,
		object("ConfigMap", "name: hook, annotations: {helm.sh/hook: pre-upgrade}", "")))
	s.publish("1.0.0", "2.0.0")
	s.run("helm -n SITE install app ./1.0.0")
	for _, crd := range s.parse(sized + gadgets) {
		s.awaitServed(crd)
	}
	s.apply(oneWidget + oneGadget)
	return s
}

func TestCheckChangesNothing(t *testing.T) {
	t.Parallel()
	s := troubled(t).as("root", `[{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}]`)
	s.expect(s.check("--to latest").outline(), "app helm 1.0.0 2.0.0 manual error:crd-dropped error:immutable-field")
	s.run("stile list cluster -n SITE --outdated")

	log, err := os.Open(s.box.AuditLog())
	s.must(err)
	defer log.Close()
	verbs := map[string]bool{}
	for lines := bufio.NewScanner(log); lines.Scan(); {
		var event struct {
			Verb, RequestURI string
			User             struct{ Username string }
		}
		// Other tests write on, so the last line may be cut short.
		if json.Unmarshal(lines.Bytes(), &event) == nil && event.User.Username == s.name+"-root" {
			verbs[fmt.Sprint(event.Verb, " dry-run:", strings.Contains(event.RequestURI, "dryRun=All"))] = true
		}
	}
	s.expect(slices.Sorted(maps.Keys(verbs)),
		"create dry-run:true", "get dry-run:false", "list dry-run:false", "patch dry-run:true")
}

func TestTheDocumentedRoleIsEnoughToRead(t *testing.T) {
	t.Parallel()
	s := troubled(t)
	page, err := os.ReadFile("../../docs/rbac.md")
	s.must(err)
	_, role, _ := strings.Cut(string(page), "kind: ClusterRole\n")
	_, rules, _ := strings.Cut(role, "rules:")
	rules, _, _ = strings.Cut(rules, "```")
	reader := s.as("reader", rules).check("--to app@2.0.0")
	s.expect(reader.outline(), "app helm 1.0.0 2.0.0 manual error:crd-dropped error:immutable-field")
	s.expect(reader.Components[0].Skipped,
		"the dry run of ConfigMap/filler, ConfigMap/hook and 3 more: your role does not allow it")
}

func TestAnswersWithoutSecrets(t *testing.T) {
	t.Parallel()
	s := troubled(t)
	s.run(`kubectl -n SITE label deployment/web helm.sh/chart=app-1.0.0`)
	viewer := s.as("viewer", noSecrets).check("--to app@2.0.0")
	s.expect(viewer.outline(), "app helm 1.0.0 2.0.0 manual error:crd-dropped error:immutable-field")
	s.expectIn(viewer.text, "Helm's release Secrets in SITE could not be listed", "its values and stored manifest",
		"the live Secret/login", "the objects of gadgets.SITE.example.org")
}
