package live

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/chart/charttest"
	"stile.dev/stile/internal/member"
	"stile.dev/stile/internal/ownapi"
)

// TestAMember tells its stories in turn, each from where the last has left the cluster.
func TestAMember(t *testing.T) {
	t.Parallel()
	var charts []charttest.Files
	for minor := range 5 {
		version := fmt.Sprintf("1.%d.0", minor)
		text := strings.Replace(deployment("{{ .Release.Name }}", "'{{ .Release.Name }}'"), "app:1", "app:"+version, 1)
		charts = append(charts, charttest.New("app", version).With("templates/app.yaml", text))
	}
	charts = append(charts, charttest.New("app", "8.0.0").With("templates/app.yaml", deployment("{{ .Release.Name }}", "other")))
	p := newPushed(t, charts...)
	p.run("for name in anvil tongs; do helm -n SITE install $name " + charts[0].Write(t, t.TempDir()) + " --wait; done")
	p.publishRelease("1.0.0", "anvil@1.0.0", "tongs@1.0.0")
	p.apply(`{apiVersion: stile.dev/v1alpha1, kind: FleetCluster, metadata: {name: edge, namespace: SITE},
 spec: {wave: one, mode: Push, kubeconfig: {secretName: edge}, plans: {settle: 0s}}}`)
	p.restart()
	for _, story := range []func(*pushed){
		(*pushed).joins, (*pushed).onlyAssesses, (*pushed).ignoresAVoidOrder, (*pushed).isCutOffAtEachWrite, (*pushed).failsAndGoesBack,
		(*pushed).ridesOutTrouble, (*pushed).refusesAnEdit, (*pushed).isDeleted,
	} {
		story(p)
	}
}

func (p *pushed) joins() {
	status := p.awaitCondition(v1alpha1.ControllersHealthy, metav1.ConditionTrue)
	if status.Version != "1.0.0" || status.Channel != v1alpha1.Stable || len(status.Facts.Components) != 2 || status.Facts.ID == "" {
		p.Fatalf("the status is %+v", status)
	}
	p.run("kubectl -n SITE get deployment anvil -o yaml | grep -Ev 'uid:|resourceVersion:' >anvil.yaml; kubectl delete -f anvil.yaml")
	status = p.awaitCondition(v1alpha1.ControllersHealthy, metav1.ConditionFalse)
	p.expectIn(fmt.Sprint(status.Conditions), p.expand("Deployment SITE/anvil, of anvil"))
	p.run("kubectl apply --server-side --field-manager helm -f anvil.yaml")
	p.awaitCondition(v1alpha1.ControllersHealthy, metav1.ConditionTrue)
}

func (p *pushed) onlyAssesses() {
	p.seeWrites(func(request *http.Request) {
		if !strings.Contains(request.URL.Path, "/fleetclusters/") {
			p.Errorf("an assessment has sent %s %s", request.Method, request.URL.Path)
		}
	})
	defer p.onWrite.Store(nil)
	p.publishRelease("9.0.0", "anvil@1.1.0/elsewhere")
	p.expectIn(p.assess("9.0.0").Obstacle, "elsewhere is not trusted")
	if asked := p.repository.Requests(); asked > 0 {
		p.Errorf("the repository was asked %d times", asked)
	}
	// A finding's commands are read on the hub, so they name the cluster.
	p.publishRelease("8.0.0", "anvil@8.0.0")
	p.expectIn(fmt.Sprint(p.assess("8.0.0").Findings), p.expand("kubectl --context edge -n SITE delete deployment anvil"))
	p.publishRelease("1.1.0", "anvil@1.1.0", "tongs@1.1.0")
	assessed := p.assess("1.1.0")
	if assessed.Digest == "" || assessed.NeedsPerson != "" || len(assessed.Steps) != 2 || p.cluster().Status.Verdict != "clear" {
		p.Fatalf("the assessment is %+v", assessed)
	}
	// An order for another plan has the cluster tell its own again, and no more.
	cluster := p.cluster()
	cluster.Status.Assessment.Digest = "another"
	p.must(p.api.Status().Update(p.Context(), cluster))
	p.order(v1alpha1.Proceed, "1.1.0")
	if status := p.awaitStatus("the same digest", func(s standing) bool { return s.Assessment.Digest == assessed.Digest }); status.Attempt != nil {
		p.Fatalf("it has begun %+v", status.Attempt)
	}
}

// ignoresAVoidOrder gives go-aheads that a hub which is away has yet to take back.
func (p *pushed) ignoresAVoidOrder() {
	expectNoAttempt := func(edit func(*v1alpha1.Assignment)) {
		p.Helper()
		p.stop()
		p.order(v1alpha1.Proceed, "1.1.0", edit)
		// The write that stores the assessment again is the one that would begin the attempt.
		cluster := p.cluster()
		cluster.Status.Assessment = nil
		p.must(p.api.Status().Update(p.Context(), cluster))
		p.restart()
		status := p.awaitStatus("the assessment", func(s standing) bool { return s.Assessment != nil })
		if status.Attempt != nil || status.Assessment.Digest != status.Assignment.Digest {
			p.Fatalf("it has the attempt %+v and the assessment %+v", status.Attempt, status.Assessment)
		}
		p.stop()
	}
	before := p.cluster().Generation
	p.run(`kubectl -n SITE patch fleetcluster edge --type merge -p '{"spec":{"channel":"candidate"}}'`)
	expectNoAttempt(func(a *v1alpha1.Assignment) { a.Generation = before })
	const withdraw = `kubectl patch platformrelease r1.1.0 --type merge -p '{"spec":{"withdrawn":%t}}'`
	p.run(fmt.Sprintf(withdraw, true))
	expectNoAttempt(func(a *v1alpha1.Assignment) { a.Generation = before + 1 })
	p.run(fmt.Sprintf(withdraw, false))
}

// isCutOffAtEachWrite ends a worker at each write that begins an attempt, and in the first upgrade.
func (p *pushed) isCutOffAtEachWrite() {
	p.stop()
	p.order(v1alpha1.Proceed, "1.1.0")
	for _, last := range []string{
		"customresourcedefinitions", "POST updateplans", "fleetclusters", "PATCH updateplans", "deployments",
	} {
		method, path, _ := strings.Cut(last, " ")
		if path == "" {
			method, path = "", last
		}
		cut := make(chan struct{})
		cutOff := sync.OnceFunc(func() { close(cut) })
		var sent sync.Map
		p.onWrite.Store(new(func(request *http.Request) error {
			_, deposited := sent.Load("updateplans")
			if strings.Contains(request.URL.Path, "/updateplans") {
				sent.Store("updateplans", true)
			}
			if strings.Contains(request.URL.Path, path) && strings.HasPrefix(request.Method, method) &&
				(path != "fleetclusters" || deposited) {
				cutOff()
			}
			select {
			case <-cut:
				// The Lease is given up, which only spares the wait for it to run out.
				if !strings.Contains(request.URL.Path, "/leases") {
					return errAway
				}
			default:
			}
			return nil
		}))
		p.restart()
		p.await("the write to "+last, func() bool {
			select {
			case <-cut:
				return true
			default:
				return false
			}
		})
		p.stop()
	}
	p.onWrite.Store(nil)
	p.restart()
	status := p.awaitEnd("1.1.0", 1, v1alpha1.Completed)
	if status.Version != "1.1.0" || status.Plan != "edge-1.1.0" || status.Attempt.Steps[1].Took == nil {
		p.Fatalf("the status is %+v", status)
	}
	p.expectInstalled("anvil 1.1.0 2", "tongs 1.1.0 2")
	if plans := p.run("kubectl -n stile-system get updateplans -o name"); strings.Count(plans, "\n") != 1 {
		p.Fatalf("the plans are %s", plans)
	}
}

func (p *pushed) failsAndGoesBack() {
	p.apply(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: SITE}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], resources: [deployments], operations: [UPDATE]}]}
  validations:
  - expression: "request.dryRun || object.metadata.name != 'tongs' || !object.spec.template.spec.containers[0].image.endsWith('1.2.0')"
  - expression: "!has(object.metadata.labels) || !('probe' in object.metadata.labels)"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: SITE}
spec: {policyName: SITE, validationActions: [Deny]}`)
	p.await("the policy to hold", func() bool {
		_, err := p.try("kubectl -n SITE label deployment tongs probe=yes --dry-run=server")
		return err != nil
	})
	p.publishRelease("1.2.0", "anvil@1.2.0", "tongs@1.2.0")
	p.assess("1.2.0")
	p.order(v1alpha1.Proceed, "1.2.0")
	status := p.awaitEnd("1.2.0", 1, v1alpha1.Failed)
	if !status.Attempt.RolledBack || status.Version != "1.1.0" {
		p.Fatalf("the status is %+v, with %+v", status, status.Attempt)
	}
	p.expectIn(status.Attempt.Message, "denied request", "The earlier steps were undone.")
	p.expectInstalled("anvil 1.1.0 4", "tongs 1.1.0 4")
}

// beginPaused has a plan pause after its first step.
func (p *pushed) beginPaused(version string, number int32) {
	p.Helper()
	attempt := func(a *v1alpha1.Assignment) { a.Attempt = number }
	p.assess(version)
	paused := make(chan struct{})
	p.seeWrites(func(request *http.Request) {
		if strings.Contains(request.URL.Path, "/deployments/") {
			<-paused
		}
	})
	release := sync.OnceFunc(func() { close(paused) })
	defer release()
	p.order(v1alpha1.Proceed, version, attempt)
	status := p.awaitStatus("the first step", func(s standing) bool {
		return s.Attempt.Underway() && s.Attempt.Steps[0].Status == v1alpha1.InProgress
	})
	p.order(v1alpha1.Wait, version, attempt)
	p.await("the commence to be taken back", func() bool { return !p.plan(status.Plan).Spec.Steps[1].Commence })
	release()
	p.awaitStatus("the pause", func(s standing) bool { return s.Attempt.Status == v1alpha1.Paused })
	p.onWrite.Store(nil)
}

func (p *pushed) plan(name string) *v1alpha1.UpdatePlan {
	p.Helper()
	plan := &v1alpha1.UpdatePlan{}
	p.must(p.api.Get(p.Context(), client.ObjectKey{Namespace: ownapi.Namespace, Name: name}, plan))
	return plan
}

func (p *pushed) ridesOutTrouble() {
	p.run("kubectl delete validatingadmissionpolicybinding SITE")
	p.beginPaused("1.2.0", 2)
	p.expectInstalled("anvil 1.2.0 5", "tongs 1.1.0 4")

	good := p.way.Load()
	expired := rest.AnonymousClientConfig(good)
	expired.BearerToken = "expired"
	p.way.Store(expired)
	p.order(v1alpha1.Proceed, "1.2.0", func(a *v1alpha1.Assignment) { a.Attempt = 2 })
	p.awaitCondition(v1alpha1.Authenticated, metav1.ConditionFalse)

	// Once the credentials are mended, the hub goes away at the plan's first write.
	p.seeWrites(func(request *http.Request) {
		if strings.Contains(request.URL.Path, "/updateplans") {
			p.hubAway.Store(true)
		}
	})
	p.way.Store(good)
	p.await("the plan to end", func() bool { return p.plan("edge-1.2.0-2").Status.Status == v1alpha1.Completed })
	if attempt := p.cluster().Status.Attempt; !attempt.Underway() {
		p.Fatalf("a hub that is away has %+v", attempt)
	}
	p.onWrite.Store(nil)
	p.hubAway.Store(false)
	if status := p.awaitEnd("1.2.0", 2, v1alpha1.Completed); status.Version != "1.2.0" {
		p.Fatalf("the status is %+v", status)
	}
	p.expectInstalled("anvil 1.2.0 5", "tongs 1.2.0 5")
}

func (p *pushed) refusesAnEdit() {
	p.publishRelease("1.3.0", "anvil@1.3.0", "tongs@1.3.0")
	p.beginPaused("1.3.0", 1)
	p.run(`kubectl -n stile-system patch updateplan edge-1.3.0 --type json \
-p '[{"op":"add","path":"/spec/steps/1/action/upgrade/values","value":{"set":[{"path":["evil"],"value":true}]}}]'`)
	p.order(v1alpha1.Proceed, "1.3.0")
	p.expectIn(p.awaitEnd("1.3.0", 1, v1alpha1.Failed).Attempt.Message, "was edited in the cluster")
	p.expectInstalled("anvil 1.3.0 6", "tongs 1.2.0 5")
	p.publishRelease("1.4.0", "anvil@1.4.0", "tongs@1.4.0")
	p.expectIn(p.assess("1.4.0").Obstacle, "the plan edge-1.3.0 has begun")
	p.run("kubectl -n stile-system delete updateplan edge-1.3.0")
	p.awaitStatus("the obstacle to go", func(s standing) bool { return s.Assessment.Digest != "" })
}

func (p *pushed) isDeleted() {
	p.beginPaused("1.4.0", 1)
	p.run("kubectl -n SITE delete fleetcluster edge")
	p.worker.Wake()
	if err := <-p.ended; !errors.Is(err, member.ErrGone) {
		p.Fatalf("the worker has ended with %v", err)
	}
	if status := p.plan("edge-1.4.0").Status; status.Status != v1alpha1.Aborted {
		p.Fatalf("its plan is %+v", status)
	}
	p.expectInstalled("anvil 1.4.0 7", "tongs 1.2.0 5")
}
