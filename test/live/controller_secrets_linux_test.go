package live

import (
	"encoding/base64"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"stile.dev/stile/internal/sandbox/sandboxtest"
	"stile.dev/stile/test/internal/controllertest"
)

// planted is part of every secret here. It is a word, so that none is caught for looking random.
const planted = "tangerine"

// Only the password has a telling name. The greeting ends in a Secret, and Flux reads a motto from one.
const plantedValues = `
db: {password: "tangerine!!!password", url: "postgres://app:tangerine-url@db/shop"}
greeting: tangerine greeting
`

// plantCharts writes an installed version, and one for each way in which an upgrade could repeat a secret.
func (s *site) plantCharts() {
	workload := func(selector, label string) string {
		return strings.NewReplacer(`app:1"`, `app:{{ .Chart.Version }}", env: [
      {name: A, value: "{{ .Values.db.password }}"}, {name: B, value: "{{ .Values.db.url }}"}]`,
			"metadata: {labels: {", "metadata: {labels: {"+label).Replace(deployment("{{ .Release.Name }}", selector))
	}
	const login = `---
apiVersion: v1
kind: Secret
metadata: {name: "{{ .Release.Name }}"}
immutable: true
stringData: {greeting: "{{ .Values.greeting }}", fixed: "tangerine-VERSION"}
`
	const labelled = `---
apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{ .Release.Name }}"
  labels: {a: "{{ .Values.db.password }}", b: "{{ .Values.db.url }}", c: "{{ .Values.greeting }}", d: "{{ .Values.motto }}"}
`
	old := files{
		"values.yaml":        "db: {}\nmotto: ''",
		"templates/app.yaml": workload("'{{ .Release.Name }}'", "") + login,
	}
	for version, changes := range map[string]files{
		"1.0.0": nil,
		// Both objects are backed up, and made again.
		"1.1.0": {"templates/app.yaml": workload("new", "") + strings.Replace(login, "VERSION", "new", 1)},
		"1.2.0": {"templates/fail.yaml": `{{ fail (print "=== " (toJson .Values) (b64enc .Values.db.password)) }}`},
		"1.3.0": {"values.schema.json": `{"properties": {"greeting": {"pattern": "^hello"}, "db": {"type": "string"}}}`},
		"1.4.0": {"templates/map.yaml": labelled},
		"1.5.0": {"templates/app.yaml": workload("'{{ .Release.Name }}'", "echo: SITE, ") + login},
	} {
		chart := maps.Clone(old)
		maps.Copy(chart, changes)
		s.chart(version, chart)
	}
}

// echoingPolicy refuses the pods of 1.5.0, and repeats their environment.
const echoingPolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: SITE}
spec:
  matchConstraints:
    objectSelector: {matchLabels: {echo: SITE}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  validations:
    - expression: "false"
      messageExpression: "'no pod with ' + object.spec.containers[0].env.map(e, e.value).join(' or ')"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: SITE}
spec: {policyName: SITE, validationActions: [Deny]}
`

const plantedInFlux = `
{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts, namespace: SITE}, spec: {url: "ADDRESS"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: extra, namespace: SITE}, stringData: {values.yaml: "motto: tangerine motto"}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: fluxed, namespace: SITE}
spec:
  chart: {spec: {chart: app, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}
  valuesFrom: [{kind: Secret, name: extra}]
status:
  conditions: [{type: Stalled, status: "True", message: the motto is tangerine motto}]
`

// secretIsShownNowhere plants secrets wherever users keep them, has charts, the API server and Flux repeat them, and
// looks for them in all that stile prints and stores.
func (r *rig) secretIsShownNowhere() {
	s := newSite(r.TB, r.box)
	s.plantCharts()
	s.write("values.yaml", plantedValues)
	public := s.publish("1.0.0", "1.1.0", "1.2.0", "1.3.0", "1.4.0", "1.5.0")
	private := strings.Replace(public, "://", "://user:tangerine-login@", 1)
	s.apply(echoingPolicy + anything("helm.toolkit.fluxcd.io", "v2", "HelmRelease") +
		anything("source.toolkit.fluxcd.io", "v1", "HelmRepository"))
	s.run("for name in app failing strict refused; do helm -n SITE install $name ./1.0.0 -f values.yaml; done")

	s.secretStaysOutOfChecks(private)
	s.secretStaysOutOfRuns(private)
	s.secretStaysOutOfBundles(public)
	r.secretStaysOutOfTheFleet(s, public)

	s.shows("kubectl get updateplans,fleets,fleetclusters,events,leases -A -o yaml --field-selector metadata.namespace!=SITE", "(hidden)")
	s.shows("helm -n SITE history refused", "(hidden)")
	s.hides("the metrics", controllertest.Page(r.Leader().Metrics, "/metrics"), "stile_")
	s.keepsPrivate(filepath.Join(s.dir, ".local"), filepath.Join(s.dir, "out"), filepath.Join(r.dir, "volume"),
		filepath.Join(r.dir, "controller.log"))
	s.run(`kubectl -n stile-system delete fleetcluster home; kubectl delete fleets,platformreleases --all
helm -n SITE uninstall app failing strict refused`)
}

func (s *site) secretStaysOutOfChecks(repository string) {
	declared := strings.Replace(plantedInFlux, "ADDRESS", repository, 1)
	s.apply(declared)
	for _, format := range []string{"table -v", "json", "yaml", "markdown", "sarif", "html"} {
		s.shows("stile check -n SITE --to app@1.1.0,failing@1.2.0,strict@1.3.0,refused@1.4.0,fluxed@1.4.0 -o "+format,
			"immutable-field", "values-rejected", "apply-rejected", "release-stuck", "hidden")
	}
	s.shows("stile list cluster -n SITE -o json", "fluxed")
	s.run("kubectl -n SITE delete helmrelease fluxed")

	s.write("before/all.yaml", declared)
	s.write("after/all.yaml", strings.NewReplacer("1.0.0", "1.1.0", "motto: tangerine", "motto: new tangerine").Replace(declared))
	s.shows("stile plan --from ./before --to ./after -o yaml", "secretKeyRef")
	s.shows("stile list ./after --outdated -v", "1.5.0")
	s.shows("stile check --from 1.0.0 --to "+repository+"/absent@1.0.0", "absent")
	s.shows("stile records draft --from 1.0.0 --to "+repository+"/app@1.4.0 -f values.yaml", "ComponentUpgrades")

	s.run("mkdir out")
	s.shows("PATH=$PATH:"+filepath.Dir(sandboxtest.Tool(s, "kube-apiserver"))+
		" stile rehearse --from 1.0.0 --to 1.4.0 -f values.yaml -v --save out/rehearsal.json", "confirmed")
}

func (s *site) secretStaysOutOfRuns(repository string) {
	upgrade := "-n SITE --settle 0s --to app=" + repository + "/app@1.1.0 --set db.password=new-tangerine,greeting=hello-tangerine"
	for _, format := range []string{"table -v", "json", "yaml"} {
		s.shows("stile plan "+upgrade+" -o "+format, "db.password")
	}
	s.shows("stile apply "+upgrade+" --name SITE --yes -o json", "PlanCompleted")
	s.shows("stile rollback SITE --dry-run -o yaml", "rollBack")
	s.expectIn(s.run("grep -rl "+planted+" .local/state/stile/backups"), "objects.json")

	// A plan would stop before what the API server refuses, so it is made for another version.
	s.run(`stile plan -n SITE --settle 0s --to refused=./1.5.0 --name SITE-map -o json |
  jq '.spec.steps[-1].action.upgrade.chart |= (.version = "1.4.0" | .path |= sub("1.5.0"; "1.4.0") | del(.digest))' >out/plan.json`)
	s.shows("stile apply out/plan.json --yes", "PlanFailed", "Invalid value")

	running := s.background("stile watch -n SITE --record out/watch.jsonl -o json -- " +
		"stile apply -n SITE --settle 0s --to strict=./1.5.0 --name SITE-pods --yes")
	s.awaitSaid(running, "no pod with")
	s.shows("stile status SITE-pods -v", "no pod with")
	s.shows("stile status SITE-pods -o json", "no pod with")
	s.run("kubectl delete validatingadmissionpolicybinding SITE")
	_ = running.Wait() // the verdict is of no matter
	s.hides("stile watch", running.said(), "PlanCompleted", "ConductReport")
	for _, format := range []string{"table -v", "yaml", "junit", "html"} {
		s.shows("stile watch --replay out/watch.jsonl -o "+format, "strict")
	}
}

func (s *site) secretStaysOutOfBundles(repository string) {
	s.write("catalog/registry.yaml", `apiVersion: stile.dev/v1alpha1
kind: ComponentRegistry
components:
  - {name: app, helm: {defaultRepository: "`+repository+`", defaultChart: app, defaultVersion: 1.0.0, defaultNamespace: SITE}}`)
	s.write("catalog/overlays/base.yaml", `apiVersion: stile.dev/v1alpha1
kind: RecipeMetadata
metadata: {name: base}
spec: {componentRefs: [{name: app, valuesFile: components/app/values.yaml}]}`)
	s.write("catalog/components/app/values.yaml", plantedValues)
	s.shows("stile recipe --data catalog -o table", "app")
	s.shows("stile recipe --data catalog -o out/recipe.yaml")
	for _, deployer := range []string{"helm", "helmfile", "terraform", "flux"} {
		s.shows("stile bundle -r out/recipe.yaml --set app:token=tangerine-flag -o out/" + deployer + " --deployer " + deployer)
		s.run("grep -rq tangerine-flag out/" + deployer + "; ! grep -q " + planted + " out/" + deployer + "/README.md")
	}
}

func (r *rig) secretStaysOutOfTheFleet(s *site, repository string) {
	r.create(s.expand(platformRelease("6.0.0", `components: [{name: refused, namespace: SITE, repository: "`+repository+
		`", chart: app, version: 1.4.0, values: {db: {password: "tangerine!release"}}}]`)) + `---
{apiVersion: stile.dev/v1alpha1, kind: Fleet, metadata: {name: one}, spec: {waves: [{name: only}]}}
---
{apiVersion: stile.dev/v1alpha1, kind: FleetCluster, metadata: {name: home, namespace: stile-system},
 spec: {wave: only, serviceAccountName: upgrader}}`)
	s.await("the release to be assessed", func() bool {
		return strings.Contains(s.run("kubectl -n stile-system get fleetcluster home -o yaml"), "apply-rejected")
	})
	for _, format := range []string{"table -v", "json"} {
		s.shows("stile fleet status -o "+format, "home")
		s.shows("stile fleet why home -o "+format, "apply-rejected")
		s.shows("stile fleet simulate -o "+format, "6.0.0")
	}
	s.shows("stile fleet check --release 6.0.0 -o json", "apply-rejected")
	d := s.dashboard("stile dashboard --listen 127.0.0.1:0")
	for path, part := range map[string]string{
		"/": "home", "/releases": "6.0.0", "/releases/6.0.0": "refused", "/clusters/home": "(hidden)", "/plans": "SITE-map",
		"/plans/stile-system/SITE-map": "(hidden)", "/plans/stile-system/SITE": "db.password",
	} {
		s.hides(path, d.get(path), "200 OK", part)
	}
	s.hides("the dashboard's log", d.process.said())
}

// shows runs a command that must print some parts, whatever its exit status, and no secret.
func (s *site) shows(line string, parts ...string) {
	s.Helper()
	said, _ := s.try(line)
	s.hides(line, said, parts...)
}

func (s *site) hides(what, text string, parts ...string) {
	s.Helper()
	if around := aroundPlanted(text); around != "" {
		s.Errorf("%s shows a secret: %s", what, around)
	}
	s.expectIn(strings.Join(strings.Fields(text), " "), parts...)
}

// needsSecrets matches the files of backups, recipes and bundles.
var needsSecrets = regexp.MustCompile(`/backups/|^out/recipe.yaml$|^out/\w+/`)

// keepsPrivate fails for a file with a secret, unless it is of a kind that needs it and only its owner may read it.
func (s *site) keepsPrivate(roots ...string) {
	for _, root := range roots {
		s.must(fs.WalkDir(os.DirFS(filepath.Dir(root)), filepath.Base(root), func(name string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			text, err := os.ReadFile(filepath.Join(filepath.Dir(root), name))
			s.must(err)
			info, err := entry.Info()
			s.must(err)
			if !needsSecrets.MatchString(name) || info.Mode()&0o077 != 0 {
				s.hides(name+", with the mode "+info.Mode().String()+",", string(text))
			}
			return nil
		}))
	}
}

// aroundPlanted returns the text around a secret that is plain, or in base64 at any of its three offsets.
func aroundPlanted(text string) string {
	forms := []string{planted}
	for offset := range 3 {
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(planted[offset:offset+6])))
	}
	for _, form := range forms {
		if at := strings.Index(text, form); at >= 0 {
			return text[max(0, at-200):min(len(text), at+100)]
		}
	}
	return ""
}
