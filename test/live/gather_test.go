package live

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/live"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

func (s *site) reader() *live.Reader {
	s.Helper()
	reader, err := live.Open(s.Context(), s.client())
	s.must(err)
	return reader
}

// change returns an upgrade of the release "app".
func (s *site) change(by component.Deployer, mode component.ApplyMode, old, next []component.Object) *component.Change {
	c := &component.Component{Name: "app", Namespace: s.name, Deployer: by, Options: component.Options{Apply: mode}}
	return &component.Change{
		Move: component.Move{Kind: component.Upgraded, From: c, To: c},
		Old:  &component.Rendering{Objects: old}, New: &component.Rendering{Objects: next},
	}
}

// gather returns the evidence about an upgrade from one manifest to another.
func (s *site) gather(deployer component.Deployer, mode component.ApplyMode, old, next string) *component.Live {
	s.Helper()
	return s.reader().Gather(s.Context(), s.change(deployer, mode, s.parse(old), s.parse(next)), nil)
}

// install writes objects as Helm's server-side apply does.
func (s *site) install(text string) {
	s.Helper()
	for _, object := range s.parse(text) {
		s.must(s.applyAs("helm", object))
		if object.IsCRD() {
			s.awaitServed(object)
		}
	}
}

func dryRuns(evidence *component.Live) (lines []string) {
	for key, answer := range evidence.DryRuns {
		line := fmt.Sprintln(key.Name, answer.Immutable, answer.Conflicts, answer.Rejection)
		lines = append(lines, strings.TrimSpace(line))
	}
	slices.Sort(lines)
	return append(lines, evidence.Skipped...)
}

func TestDryRunsOfWhatIsMadeAnew(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandboxtest.Shared(t))
	jobs := func(argument string) (text string) {
		for name, annotations := range map[string]string{
			"fresh":  "argocd.argoproj.io/hook: PreSync",
			"left":   "argocd.argoproj.io/hook: PreSync, argocd.argoproj.io/hook-delete-policy: HookFailed",
			"forced": `argocd.argoproj.io/sync-options: "Force=true,Replace=true"`,
		} {
			text += strings.Replace(job(argument), "name: migrate", "name: "+name+", annotations: {"+annotations+"}", 1)
		}
		return text
	}
	s.install(jobs("one"))
	want := []string{"forced [] []", "fresh [] []", "left [spec.template] []"}
	for _, mode := range []component.ApplyMode{component.ServerSide, component.KubectlClientSide} {
		if got := dryRuns(s.gather(component.ArgoCD, mode, jobs("one"), jobs("two"))); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", mode, got, want)
		}
	}
}

func TestDryRunsAsEachDeployerWould(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandboxtest.Shared(t))
	old := deployment("frozen", "a", "replicas: 1") + deployment("scaled", "a", "replicas: 1") +
		deployment("recreated", "a") + deployment("negative", "a") + deployment("same", "a")
	next := deployment("frozen", "b", "replicas: 1") + deployment("scaled", "a", "replicas: 1") +
		deployment("recreated", "a", "strategy: {type: Recreate}") + deployment("negative", "a", "replicas: -1") +
		deployment("same", "a") + deployment("unknown", "a", "colour: red")
	s.install(old)
	s.apply(deployment("scaled", "a", "replicas: 3") +
		"---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: frozen}, spec: {replicas: 2}}")

	const negative = "negative [] [] spec.replicas: Invalid value: -1: must be greater than or equal to 0"
	const recreated = "recreated [] [] spec.strategy.rollingUpdate: Forbidden: " +
		"may not be specified when strategy `type` is 'Recreate'"
	const unknown = "unknown [] [] failed to create typed patch object (/unknown; apps/v1, Kind=Deployment): " +
		".spec.colour: field not declared in schema"
	s.expect(dryRuns(s.gather(component.Helm, "", old, next)),
		"frozen [spec.selector] [{someone spec.replicas}]", negative, recreated, "scaled [] [{someone spec.replicas}]",
		unknown)
	s.expect(dryRuns(s.gather(component.Flux, component.ServerSide, old, next)),
		"frozen [spec.selector] []", negative, recreated, "scaled [] []", unknown)
	for _, deployer := range []component.Deployer{component.Terraform, component.ArgoCD} {
		s.expect(dryRuns(s.gather(deployer, "", old, next)),
			"frozen [spec.selector] []", negative, "recreated [] []", "scaled [] []", "unknown [] []")
	}
	s.expect(dryRuns(s.as("reader", readOnly).gather(component.Helm, "", old, next)),
		"the dry run of Deployment/frozen, Deployment/negative and 3 more: your role does not allow it")
}

func TestDryRunsDoNotBlameWhatTheUpgradeBringsFirst(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandboxtest.Shared(t))
	old := widgets(version("v1", true, "properties: {size: {type: integer}}")) + widget("v1", "first", "{size: 1}")
	s.install(old)
	pod := func(name, spec string) string {
		return "---\n{apiVersion: v1, kind: Pod, metadata: {name: " + name +
			", annotations: {helm.sh/hook: post-upgrade}}, spec: {" + spec + ", containers: [{name: main, image: app}]}}\n"
	}
	next := widgets(version("v1", true, "properties: {size: {type: integer}, colour: {type: string}}")) +
		widget("v1", "first", "{size: 1, colour: red}") + pod("urgent", "priorityClassName: SITE") + `---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: SITE}, value: 1}
---
{apiVersion: v1, kind: Namespace, metadata: {name: SITE-new}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: housed, namespace: SITE-new}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: homeless, namespace: SITE-none}}`
	s.expect(dryRuns(s.gather(component.Helm, component.ServerSide, old, next)),
		`homeless [] [] namespaces "SITE-none" not found`, "SITE [] []", "SITE-new [] []", "widgets.SITE.example.org [] []")
}

func TestLeavingClientSideApplyIsNoConflictWithHelm(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandboxtest.Shared(t))
	old, next := deployment("web", "a", "replicas: 1"), deployment("web", "a", "replicas: 2")
	s.chart("1.0.0", files{"templates/all.yaml": old})
	s.chart("2.0.0", files{"templates/all.yaml": next})
	s.run("helm install -n SITE app ./1.0.0 --server-side=false")
	s.expect(dryRuns(s.gather(component.Helm, component.ServerSide, old, next)), "web [] []")
	s.run("helm upgrade -n SITE app ./2.0.0 --server-side=true")
}

func TestWebhooksAnswerForThemselves(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandboxtest.SharedWithWebhooks(t))
	// This webhook refuses everything, and echoes the object as careless ones do.
	strict := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review map[string]any
		_ = json.NewDecoder(r.Body).Decode(&review)
		review["response"] = map[string]any{"uid": component.Get(review, "request", "uid"), "status": map[string]any{
			"message": fmt.Sprint("no ", component.Get(review, "request", "object", "data", "pin")),
		}}
		_ = json.NewEncoder(w).Encode(review)
	}))
	defer strict.Close()
	down := httptest.NewTLSServer(http.NotFoundHandler())
	down.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: strict.Certificate().Raw})
	for resource, url := range map[string]string{"secrets": strict.URL, "configmaps": down.URL} {
		s.apply(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: %s}
webhooks:
- name: %[1]s.example.org
  clientConfig: {url: %q, caBundle: %s}
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [%[1]s]}]
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: SITE}}
  admissionReviewVersions: [v1]
  sideEffects: None`, resource, url, base64.StdEncoding.EncodeToString(authority)))
	}
	const next = `{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {pin: open sesame}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}`
	var got []string
	s.await("both webhooks to be called", func() bool {
		got = dryRuns(s.gather(component.Helm, component.ServerSide, "", next))
		return !slices.Contains(got, "login [] []") && !slices.Contains(got, "settings [] []")
	})
	s.expect(got,
		`login [] [] admission webhook "secrets.example.org" denied the request: no (hidden)`,
		`the dry run of ConfigMap/settings: the webhook "configmaps.example.org" does not answer`)
}

func TestCustomResourcesMeetTheNewSchema(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandboxtest.Shared(t))
	const fields = "size: {type: integer}, colour: {type: string}, mode: {type: string, default: auto}, " +
		"parts: {type: object, additionalProperties: {type: object, properties: {old: {type: string}}}}"
	old := widgets(version("v1beta1", false, "properties: {"+fields+"}"), version("v1", true, "properties: {"+fields+"}"))
	next := widgets(version("v1", true, "required: [colour], properties: {size: {type: integer, maximum: 9}, "+
		"colour: {type: string}, parts: {type: object, additionalProperties: {type: object}}}"))
	s.install(old)
	s.apply(widget("v1", "fine", "{colour: red}") + widget("v1", "large", "{colour: red, size: 10}") +
		widget("v1", "pale", "{size: 1}") + widget("v1beta1", "moody", "{colour: red, mode: slow, parts: {a.b: {old: x}}}"))

	instances := s.gather(component.Helm, component.ServerSide, old, next).Instances[s.expand("widgets.SITE.example.org")]
	s.expect([]string{
		fmt.Sprint(instances.Count), fmt.Sprint(instances.Invalid), fmt.Sprint(instances.Tolerated),
		fmt.Sprint(instances.Pruned), fmt.Sprint(instances.Writers["v1beta1"]),
	},
		"4", "{1 [SITE/pale] spec.colour is required}", "{1 [SITE/large] spec.size should be less than or equal to 9}",
		"map[spec.mode:{1 [SITE/moody]  } spec.parts.*.old:{1 [SITE/moody]  }]", "{1 [SITE/moody]  }")
	if leaving := s.gather(component.Helm, component.ServerSide, old, "").Instances; len(leaving) != 1 ||
		slices.Collect(maps.Values(leaving))[0].Count != 4 {
		t.Errorf("a CRD that leaves has %v", leaving)
	}
	s.expect(s.as("viewer", noSecrets).gather(component.Helm, "", old, "").Skipped,
		"the objects of widgets.SITE.example.org: your role does not allow it")

	// The server agrees on which is which.
	s.install(next)
	s.await("the new schema", func() bool {
		return s.applyAs("someone", s.parse(widget("v1", "pale", "{size: 2}"))[0]) != nil ||
			s.applyAs("someone", s.parse(widget("v1", "pale", "{size: 3}"))[0]) != nil
	})
	s.apply(widget("v1", "large", "{colour: blue, size: 10}"))
}

func TestSecretDataStayInTheCluster(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandboxtest.Shared(t))
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: login}, data: {pin: b3BlbiBzZXNhbWU=}}"
	s.write("secret.yaml", "---\n"+secret) // kubectl before 1.33 takes a leading brace for JSON
	s.run("kubectl -n SITE apply -f secret.yaml")
	one, err := s.reader().Lookup(t.Context(), "v1", "Secret", s.name, "login")
	s.must(err)
	all, err := s.reader().Lookup(t.Context(), "v1", "Secret", s.name, "")
	s.must(err)
	if component.At[string](one, "data", "pin") == "" || len(component.At[[]any](all, "items")) != 1 {
		t.Errorf("a lookup lacks the Secret's keys: %v, %v", one, all)
	}
	object := s.gather(component.Helm, "", secret, secret).Objects[s.parse(secret)[0].Key()]
	if seen := fmt.Sprint(one, all, *object, object.Body); strings.Contains(seen, "b3BlbiBzZXNhbWU") {
		t.Errorf("the Secret shows in %s", seen)
	}
	if none, err := s.reader().Lookup(t.Context(), "v1", "Secret", s.name, "absent"); err != nil || len(none) > 0 {
		t.Errorf("a lookup of nothing gave %v, %v", none, err)
	}
}

func TestPlaceholdersAreNotHeldAgainstAChart(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandboxtest.Shared(t))
	secret := func(name, revision, rest string) string {
		return fmt.Sprintf("---\n{apiVersion: v1, kind: Secret, metadata: {name: %s, labels: {revision: r%s}}, "+
			"type: kubernetes.io/dockerconfigjson, immutable: true, %s}\n", name, revision, rest)
	}
	old := secret("encoded", "1", "data: {.dockerconfigjson: e30=}") +
		secret("plain", "1", "stringData: {.dockerconfigjson: '{}'}")
	s.install(old)
	found, err := s.reader().Lookup(t.Context(), "v1", "Secret", s.name, "plain")
	s.must(err)
	encoded := component.At[string](found, "data", ".dockerconfigjson")
	plain, err := base64.StdEncoding.DecodeString(encoded)
	s.must(err)
	next := secret("encoded", "2", "data: {.dockerconfigjson: "+encoded+"}") +
		secret("plain", "2", "stringData: {.dockerconfigjson: "+string(plain)+"}") +
		secret("copy", "2", "data: {.dockerconfigjson: "+encoded+"}")
	s.expect(dryRuns(s.gather(component.Helm, component.ServerSide, old, next)), "encoded [] []", "plain [] []",
		"the dry run of Secret/copy: the chart fills it from a Secret, whose values it is not shown")
}
