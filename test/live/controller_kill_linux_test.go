package live

import (
	"bufio"
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/sandbox/nodes"
	"stile.dev/stile/test/internal/controllertest"
)

func signal(replicas []*controllertest.Replica, with os.Signal) {
	for _, one := range replicas {
		_ = one.Process.Signal(with) // it may have ended
	}
}

func (r *rig) poolAt(version string) *nodes.Pool {
	return nodes.NewPool(kubernetes.NewForConfigOrDie(r.box.Config()), version)
}

// A write is a request of the controller's, in its own name or its account's.
type write struct {
	User, Verb, Group, Resource, Subresource, Name string
	// Object is known only in admission, and only there can Fail have the API server answer with an error's code.
	Object []byte
	Fail   func(code int32)
}

// requests returns all that the controller has asked the API server so far.
func (r *rig) requests() (all []write) {
	log, err := os.Open(r.box.AuditLog())
	r.must(err)
	defer log.Close()
	lines := bufio.NewScanner(log)
	for lines.Buffer(nil, 1<<20); lines.Scan(); {
		var event auditv1.Event
		if !strings.Contains(lines.Text(), controllerUser) || json.Unmarshal(lines.Bytes(), &event) != nil ||
			event.User.Username != controllerUser || event.Stage == auditv1.StageResponseStarted {
			continue
		}
		one := write{User: controllerUser, Verb: event.Verb}
		if event.ImpersonatedUser != nil {
			one.User = event.ImpersonatedUser.Username
		}
		if ref := event.ObjectRef; ref != nil {
			one.Group, one.Resource, one.Subresource, one.Name = ref.APIGroup, ref.Resource, ref.Subresource, ref.Name
		}
		all = append(all, one)
	}
	return all
}

// trip does something at the first write that fits, while the API server holds that write. The test fails if none does.
func (r *rig) trip(fits func(write) bool, do func()) {
	var once sync.Once
	tripped := make(chan struct{})
	r.intercept(func(w write) {
		if fits(w) {
			once.Do(func() {
				do()
				close(tripped)
			})
		}
	})
	r.Cleanup(func() {
		select {
		case <-tripped:
		default:
			r.Error("the write that was waited for never came")
		}
	})
}

// intercept shows a function each write of the controller's, before it is stored, until the test ends.
func (r *rig) intercept(see func(write)) {
	loaded := make(chan struct{})
	announce := sync.OnceFunc(func() { close(loaded) })
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var review admissionv1.AdmissionReview
		_ = json.NewDecoder(request.Body).Decode(&review) // the API server has written it
		asked := review.Request
		answer := &admissionv1.AdmissionResponse{UID: asked.UID, Allowed: true}
		if announce(); asked.DryRun == nil || !*asked.DryRun {
			see(write{
				User: asked.UserInfo.Username, Verb: strings.ToLower(string(asked.Operation)), Name: asked.Name,
				Resource: asked.Resource.Resource, Subresource: asked.SubResource, Object: asked.Object.Raw,
				Fail: func(code int32) { answer.Allowed, answer.Result = false, &metav1.Status{Code: code} },
			})
		}
		review.Request, review.Response = nil, answer
		_ = json.NewEncoder(w).Encode(review) // the API server may have given up
	}))
	bundle := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	r.write("intercept.yaml", fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: intercept}
webhooks:
- name: intercept.example.org
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 30
  clientConfig: {url: %q, caBundle: %s}
  rules: [{apiGroups: ["*"], apiVersions: ["*"], resources: ["*/*"], operations: ["*"]}]
  matchConditions:
  - {name: stile, expression: "request.userInfo.username in ['%s', '%s'] && request.resource.resource != 'leases'"}
`, server.URL, base64.StdEncoding.EncodeToString(bundle), upgrader, controllerUser))
	r.run("kubectl apply -f intercept.yaml")
	r.Cleanup(server.Close) // from then on the webhook fails open
	r.await("the webhook to be called", func() bool {
		r.run("kubectl create configmap ping --dry-run=server --as " + upgrader)
		select {
		case <-loaded:
			return true
		default:
			return false
		}
	})
}

func (r *rig) killTheLeader(ctx context.Context) {
	for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		if leader := r.Leader(); leader != nil {
			signal([]*controllertest.Replica{leader}, os.Kill)
			return
		}
	}
}

// forge writes two versions of a chart whose upgrade takes a backup, new CRDs, a migration and a recreation.
func (r *rig) forge() {
	const schema = "x-kubernetes-preserve-unknown-fields: true"
	r.chart("1.0.0", files{
		"crds/widgets.yaml": widgets(version("v1alpha1", true, schema)), "templates/app.yaml": deployment("forge", "old"),
	})
	r.chart("2.0.0", files{
		"crds/widgets.yaml":  widgets(version("v1alpha1", false, schema), version("v1", true, schema)),
		"templates/app.yaml": deployment("forge", "new"), "templates/widget.yaml": widget("v1", "made", "{}"),
	})
	r.run("helm install app ./1.0.0 -n SITE")
	r.apply(widget("v1alpha1", "kept", "{size: 1}"))
	_, _ = r.try("helm repo remove charts") // the address was another story's
	r.publish("1.0.0", "2.0.0")
}

func (r *rig) leaderIsKilled() {
	r.forge()
	r.addPool("red", 2, map[string]string{"pool": "red"})
	r.addPool("grey", 1, nil)
	r.create(nodeGroup("red", "updater: "+jobUpdater))
	r.playUpdater("red")
	r.run("stile plan --service-account upgrader --settle 1s --name killed -o json --to app@2.0.0 --to-kube-version " +
		r.minor() + " >plan.json")
	plan := &v1alpha1.UpdatePlan{}
	r.must(json.Unmarshal([]byte(r.run("cat plan.json")), plan))
	crd := r.expand("widgets.SITE.example.org")
	extra := func(id string, fix v1alpha1.Fix) v1alpha1.Step {
		return v1alpha1.Step{
			ID: id, Component: "app", Granularity: v1alpha1.ClusterGranularity, Action: v1alpha1.Action{Fix: fix},
			Impact: v1alpha1.Impact{Users: v1alpha1.NoImpact, Workloads: v1alpha1.NoImpact},
		}
	}
	plan.Spec.Steps = append(plan.Spec.Steps,
		extra("save", v1alpha1.Fix{BackUp: &v1alpha1.BackUp{CRDs: []string{crd}}}),
		extra("migrate", v1alpha1.Fix{MigrateObjects: &v1alpha1.MigrateObjects{CRD: crd, Version: "v1"}}))
	r.must(r.api.Create(r.Context(), plan))

	moments := map[string]func(write) bool{
		"applying CRDs":  func(w write) bool { return w.Resource == "customresourcedefinitions" },
		"recreating":     func(w write) bool { return w.Resource == "deployments" && w.Verb == "delete" },
		"upgrading":      func(w write) bool { return w.Resource == "deployments" && w.Verb == "create" },
		"verifying":      func(w write) bool { return strings.Contains(string(w.Object), `"phase":"Verifying"`) },
		"starting a Job": func(w write) bool { return w.Resource == "jobs" && w.Verb == "create" },
		"cordoning":      func(w write) bool { return w.Name == "grey-1" },
		"backing up": func(w write) bool {
			return w.Resource == "updateplans" && strings.Contains(string(w.Object), `"step":"save"`)
		},
		"migrating": func(w write) bool { return w.Resource == "widgets" && w.Name == "kept" },
	}
	var mutex sync.Mutex
	r.intercept(func(w write) {
		mutex.Lock()
		defer mutex.Unlock()
		for name, fits := range moments {
			if fits(w) {
				delete(moments, name)
				r.killTheLeader(r.Context())
			}
		}
	})
	cordoned := map[string]bool{}
	cordons := r.tally(&corev1.NodeList{}, func(_ watch.EventType, object client.Object) bool {
		was := cordoned[object.GetName()]
		cordoned[object.GetName()] = object.(*corev1.Node).Spec.Unschedulable
		return cordoned[object.GetName()] && !was
	})
	deletions := r.tally(&appsv1.DeploymentList{}, func(how watch.EventType, _ client.Object) bool { return how == watch.Deleted })
	jobs := r.tally(&batchv1.JobList{}, func(how watch.EventType, job client.Object) bool {
		return how == watch.Added && strings.HasPrefix(job.GetName(), "update-red-")
	})
	r.commenceAll(plan)
	r.awaitPlan("killed", "Completed at")

	mutex.Lock()
	defer mutex.Unlock()
	for name := range moments {
		r.Errorf("the leader was not killed while %s; the steps are %v", name, idsOf(plan))
	}
	if behind := r.behind(); len(behind) > 0 || fmt.Sprint(cordons()) != "[grey-1 red-1 red-2]" {
		r.Errorf("%v are behind or cordoned, and these were cordoned: %v", behind, cordons())
	}
	if fmt.Sprint(deletions()) != "[forge]" || len(jobs()) != 2 {
		r.Errorf("something was done twice or never: %v were deleted, and %v started", deletions(), jobs())
	}
	for _, id := range idsOf(plan) {
		if n := strings.Count(r.run("cat controller.log"), `"plan":"killed","step":"`+id+`","event":"StepStarted"`); n > 1 {
			r.Errorf("%s was started %d times", id, n)
		}
	}
	r.expectIn(r.run(`helm list -n SITE -f '^app$'; kubectl get crd `+crd+` -o jsonpath='{.status.storedVersions}'
kubectl -n SITE get widget kept -o jsonpath='{.spec}'`), "app-2.0.0", "deployed", `["v1"]`, `{"size":1}`)
	backups, _ := filepath.Glob(r.dir + "/volume/backups/stile-system/upgrader/*/killed@*/*")
	if !slices.ContainsFunc(backups, func(folder string) bool { return filepath.Base(folder) == "save" }) {
		r.Errorf("the backups are %v", backups)
	}
}

// tally watches a kind, and returns the names in the events that have counted so far, sorted.
func (r *rig) tally(kind client.ObjectList, counts func(watch.EventType, client.Object) bool) func() []string {
	events, err := r.api.Watch(r.Context(), kind)
	r.must(err)
	var mutex sync.Mutex
	var names []string
	r.background(func(context.Context) {
		for event := range events.ResultChan() {
			if object, isObject := event.Object.(client.Object); isObject && counts(event.Type, object) {
				mutex.Lock()
				names = append(names, object.GetName())
				mutex.Unlock()
			}
		}
	})
	return func() []string {
		mutex.Lock()
		defer mutex.Unlock()
		return slices.Sorted(slices.Values(names))
	}
}
