package node

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/node/nodetest"
	"stile.dev/stile/internal/sandbox"
	"stile.dev/stile/internal/sandbox/nodes"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

var (
	external = v1alpha1.NodeGroupSpec{}
	byJob    = v1alpha1.NodeGroupSpec{Updater: nodetest.JobUpdater()}
)

func doNothing(context.Context, string) error { return nil }

func (s *site) editGroup(spec string) {
	s.patch(nodetest.Group("a", external), `{"spec":`+spec+`}`)
}

func (s *site) jobs() []batchv1.Job {
	var list batchv1.JobList
	s.must(s.client.List(s.Context(), &list, client.InNamespace(s.namespace)))
	return list.Items
}

func TestBudgetsAndMaxUnavailableHoldThroughout(t *testing.T) {
	s := newSite(t)
	s.pool("a", 5, 2, byJob)
	s.deploy("web", 6)
	s.budget("web", "web", 5)
	fewest := s.fewestReady("web")
	s.plan()
	s.finish("5 of 5 nodes at 1.34.")
	s.expect("a-1+ a-2+ a-3+ a-4+ a-5+")
	s.expectEachUpdatedOnce(5)
	if pods, out := fewest(), s.MostOut("a"); pods != 5 || out != 2 {
		t.Errorf("as few as %d pods were ready, and as many as %d nodes out; want 5 and 2", pods, out)
	}
	if s.saves != 0 {
		t.Errorf("the checkpoint was written %d times", s.saves)
	}
}

func TestWhatHoldsUpADrainIsNamedBeforehandAndMeanwhile(t *testing.T) {
	s := newSite(t)
	s.pool("a", 1, 1, external)
	s.deploy("db", 1)
	strict, second := s.budget("strict", "db", 1), s.budget("second", "db", 0)
	bare := &corev1.Pod{ObjectMeta: s.named("bare"), Spec: s.podTemplate("").Spec}
	bare.Spec.NodeName = "a-1"
	bare.Spec.Volumes = []corev1.Volume{{Name: "scratch"}} // an emptyDir
	s.create(bare)

	named := strings.Join(s.plan()[0].Description, "\n")
	for _, part := range []string{
		"/strict can never allow an eviction", "Budgets: second, strict", "/bare has no controller",
	} {
		if !strings.Contains(named, part) {
			t.Errorf("%q is not in\n%s", part, named)
		}
	}
	s.rests("/bare has no controller")
	s.editGroup(`{"drain":{"evictUnmanagedPods":true}}`)
	s.rests("/bare has an emptyDir")
	s.editGroup(`{"drain":{"deleteEmptyDirData":true}}`)
	s.rests("/db-", "several PodDisruptionBudgets: second, strict")
	s.must(s.client.Delete(t.Context(), second))
	s.rests("on a-1, pod "+s.namespace+"/db-", "budget strict needs 1 healthy pods")
	s.expect("a-1!*")

	s.cleanUp()
	s.expect("a-1")
	s.patch(strict, `{"spec":{"minAvailable":0}}`)
	s.finish()
	s.expect("a-1+")
}

func TestAPodThatNeverEndsIsWaitedForAsLongAsTheGroupSays(t *testing.T) {
	s := newSite(t)
	s.pool("a", 1, 1, v1alpha1.NodeGroupSpec{Drain: v1alpha1.Drain{
		EvictUnmanagedPods: true, GracePeriod: &metav1.Duration{Duration: time.Second},
	}})
	pod := &corev1.Pod{ObjectMeta: s.named("slow"), Spec: s.podTemplate("").Spec}
	pod.Spec.NodeName, pod.Finalizers = "a-1", []string{"example.com/slow"}
	s.create(pod)
	s.plan()
	s.until("waiting for the end of " + s.namespace + "/slow")
	s.editGroup(`{"drain":{"terminatingTimeout":"0s"}}`)
	s.finish()
	s.patch(pod, `{"metadata":{"finalizers":null}}`)
}

func TestANodeThatNeverReturnsStopsItsGroup(t *testing.T) {
	s := newSite(t)
	s.pool("a", 3, 1, external)
	s.OnUpdate(s.Down)
	s.plan()
	s.until("a-1 is not Ready")
	if s.outcome.Waiting {
		t.Error("a plan can be aborted while a node is expected back")
	}
	s.editGroup(`{"maxUnavailable":3,"returnTimeout":"1ms"}`)
	s.rests("no more are begun", "a-1 has not come back")
	s.cleanUp()
	s.expect("a-1!* a-2 a-3")
	if !s.says("Left cordoned", "a-1") {
		t.Errorf("the clean-up said %q", s.outcome.Message)
	}

	// The next plan knows whose cordon that is.
	s.editGroup(`{"maxUnavailable":1,"returnTimeout":null}`)
	s.OnUpdate(s.Upgrade)
	s.plan()
	s.rests("out of service, where 1 may be: a-1")
	s.must(s.Up(t.Context(), "a-1"))
	s.finish()
	s.expect("a-1+ a-2+ a-3+")
}

func TestAFailedJobStopsItsGroupUntilItIsDeleted(t *testing.T) {
	s := newSite(t)
	s.pool("a", 2, 1, v1alpha1.NodeGroupSpec{Updater: v1alpha1.NodeUpdater{Job: &runtime.RawExtension{Raw: []byte(
		`{"spec":{"activeDeadlineSeconds":1,"template":{"metadata":{"labels":{"` + nodes.NeverReady + `":""}},
		"spec":{"containers":[{"name":"update","image":"example.com/update"}]}}}}`)}}})
	s.OnUpdate(doNothing)
	s.plan()
	s.until("failed on a-1 (DeadlineExceeded)")
	s.editGroup(
		`{"maxUnavailable":2,"updater":{"job":{"spec":{"activeDeadlineSeconds":null,"template":{"metadata":null}}}}}`)
	s.rests("failed on a-1")
	s.expect("a-1!* a-2")

	// The node is put back to work before the next try.
	s.patch(nodeNamed("a-1"), `{"spec":{"unschedulable":false}}`)
	landed := &corev1.Pod{ObjectMeta: s.named("landed"), Spec: s.podTemplate("").Spec}
	landed.Spec.NodeName = "a-1"
	s.create(landed)
	s.OnUpdate(s.Upgrade)
	s.must(s.client.Delete(t.Context(), &s.jobs()[0], client.PropagationPolicy(metav1.DeletePropagationBackground)))
	s.rests("a-1 is not drained", "/landed has no controller")
	if times := s.Updates()["a-1"]; times != 1 {
		t.Errorf("a-1 has had %d Jobs", times)
	}
	s.editGroup(`{"drain":{"evictUnmanagedPods":true}}`)
	s.finish()
	s.expect("a-1+ a-2+")
}

func TestANodeThatIsHandedOverFollowsAChangeOfUpdater(t *testing.T) {
	s := newSite(t)
	s.pool("a", 1, 1, external)
	s.OnUpdate(doNothing)
	s.plan()
	s.rests("waits for the external updater")
	s.editGroup(`{"updater":{"job":` + string(byJob.Updater.Job.Raw) + `}}`)
	s.until("a-1 is not at 1.34 after its Job")
	s.editGroup(`{"updater":null}`)
	s.must(s.client.Delete(t.Context(), &s.jobs()[0], client.PropagationPolicy(metav1.DeletePropagationBackground)))
	s.rests("waits for the external updater")
}

func TestANodeWhoseJobWentWithItsPlanStaysCordoned(t *testing.T) {
	s := newSite(t)
	s.pool("a", 1, 1, byJob)
	s.OnUpdate(doNothing)
	s.plan()
	s.until("a-1 is not at 1.34 after its Job")
	s.must(s.client.Delete(t.Context(), &s.jobs()[0], client.PropagationPolicy(metav1.DeletePropagationBackground)))
	s.takeOver()
	s.cleanUp()
	s.expect("a-1!*")
	if !s.says("half updated: a-1") {
		t.Errorf("the clean-up said %q", s.outcome.Message)
	}
}

func TestPodsThatComeBackToACordonedNodeKeepTheirBudget(t *testing.T) {
	s := newSite(t)
	s.pool("a", 1, 1, byJob)
	s.deploy("web", 2, corev1.Toleration{Operator: corev1.TolerationOpExists})
	budget := s.budget("web", "web", 1)
	if named := strings.Join(s.plan()[0].Description, "\n"); !strings.Contains(named, "tolerates the cordon") {
		t.Errorf("the plan begins with %s", named)
	}
	s.rests("tolerate the cordon came back: "+s.namespace+"/web-", "budget web can spare 1")
	s.editGroup(`{"maxUnavailable":2}`)
	s.patch(budget, `{"spec":{"minAvailable":0}}`)
	s.rests("budget web is safe only with a maxUnavailable of 1")
	s.expect("a-1!*")
	s.editGroup(`{"maxUnavailable":1}`)
	s.finish()
	s.expect("a-1+")
}

func TestAJobRunsOnItsNodeWithThePlansRights(t *testing.T) {
	s := newSite(t)
	s.create(&corev1.ServiceAccount{ObjectMeta: s.named("upgrader")})
	s.pool("a", 1, 1, v1alpha1.NodeGroupSpec{Updater: v1alpha1.NodeUpdater{Job: &runtime.RawExtension{Raw: []byte(
		`{"metadata":{"name":"mine","namespace":"kube-system"},"spec":{"ttlSecondsAfterFinished":0,"template":{"spec":{
		"serviceAccount":"other","serviceAccountName":"other","nodeName":"node-1",
		"containers":[{"name":"update","image":"example.com/update","env":[{"name":"STILE_NODE","value":"x"}]}]}}}}`)}}})
	s.plan()
	s.job.Plan.Spec.ServiceAccountName = "upgrader"
	s.finish()
	jobs := s.jobs()
	if len(jobs) != 1 {
		t.Fatalf("the plan's namespace has %d Jobs", len(jobs))
	}
	pod := jobs[0].Spec.Template.Spec
	env := []corev1.EnvVar{
		{Name: "STILE_NODE", Value: "a-1"}, {Name: "STILE_NODE_GROUP", Value: "a"},
		{Name: "STILE_KUBE_VERSION", Value: "1.34"},
	}
	if pod.ServiceAccountName != "upgrader" || pod.NodeName != "a-1" || !slices.Equal(pod.Containers[0].Env, env) {
		t.Errorf("the Job runs as %s on %s with %v", pod.ServiceAccountName, pod.NodeName, pod.Containers[0].Env)
	}
}

func TestAJobThatNeverGetsAPodDoesNotKeepItsNodeCordoned(t *testing.T) {
	s := newSite(t)
	s.pool("a", 1, 1, byJob)
	s.OnUpdate(doNothing)
	s.plan()
	s.job.Plan.Spec.ServiceAccountName = "missing"
	s.until("a-1 runs Job update-a-1-")
	s.editGroup(`{"returnTimeout":"1ms"}`)
	s.cleanUp()
	s.expect("a-1")
	if jobs := s.jobs(); len(jobs) > 0 {
		t.Errorf("%s could still start", jobs[0].Name)
	}
}

func TestNodesJoinLeaveMoveAndAreDisabledMidRun(t *testing.T) {
	s := newSite(t)
	s.pool("a", 1, 1, external)
	s.pool("b", 5, 1, external)
	s.pool("c", 1, 1, external)
	steps := s.plan()
	s.finish()

	s.OnUpdate(doNothing)
	s.start(steps[1])
	s.rests("b-1 is drained and waits for the external updater")
	s.OnUpdate(s.Upgrade)
	s.must(s.Add(t.Context(), "b-6", map[string]string{nodetest.PoolLabel: "b"}))
	s.must(s.Remove(t.Context(), "b-2"))
	s.label("b-3", nodetest.PoolLabel, "a")
	s.label("b-4", nodetest.PoolLabel, "c")
	s.must(s.client.Delete(t.Context(), nodetest.Group("b", external)))
	s.label("b-1", v1alpha1.NodeDisabledLabel, "true")
	s.finish("2 of 3 nodes at 1.34. Disabled: b-1.")
	s.expect("a-1+ b-1 b-3 b-4 b-5+ b-6+ c-1")

	s.start(steps[2])
	s.finish("2 of 2 nodes", "Not updated, in groups whose step has finished or that have none: b-3.")
	for i, step := range steps {
		s.job.Plan.Spec.Steps[i].Commence = true
		s.job.Plan.Status.Steps = append(s.job.Plan.Status.Steps,
			v1alpha1.StepStatus{ID: step.ID, Status: v1alpha1.Completed})
	}
	steps, changed, err := Follow(t.Context(), s.job.Site, s.job.Plan)
	if s.must(err); !changed || ids(steps) != "k8s-workers-a! k8s-workers-b! k8s-workers-c! k8s-workers-a.2" {
		t.Fatalf("the plan goes on as %s", ids(steps))
	}
	s.job.Plan.Spec.Steps = steps
	s.start(steps[3])
	s.finish()
	s.expect("a-1+ b-1 b-3+ b-4+ b-5+ b-6+ c-1+")
}

func TestAStoredPlanThatFollowsItsGroupsStaysAsItIs(t *testing.T) {
	s := newSite(t)
	s.pool("a", 2, 1, v1alpha1.NodeGroupSpec{
		Updater: nodetest.JobUpdater(), TimePerNode: &metav1.Duration{Duration: time.Hour},
	})
	s.plan()
	if steps, changed, err := Follow(t.Context(), s.job.Site, s.job.Plan); changed || err != nil {
		t.Errorf("it became %+v, %v", steps, err)
	}
}

func TestEveryPassCanBeAnotherProcesses(t *testing.T) {
	s := newSite(t)
	s.AddPool(v1alpha1.ControlPlaneGroup, 2, nil)
	s.create(nodetest.Group(v1alpha1.ControlPlaneGroup, byJob))
	s.pool("a", 3, 2, external)
	s.deploy("web", 2)
	s.patch(nodeNamed("a-2"), `{"spec":{"unschedulable":true}}`)
	for _, step := range s.plan() {
		s.start(step)
		s.eventually("the end of "+step.ID, func() bool {
			s.takeOver()
			return s.pass()
		})
	}
	s.expect("a-1+ a-2+! a-3+ control-plane-1+ control-plane-2+")
	s.expectEachUpdatedOnce(5)
	if controllers, workers := s.MostOut(v1alpha1.ControlPlaneGroup), s.MostOut("a"); controllers != 1 || workers != 2 {
		t.Errorf("%d controllers and %d workers were out at once", controllers, workers)
	}
}

func TestOneZoneGoesAtATime(t *testing.T) {
	s := newSite(t)
	s.pool("a", 6, 3, v1alpha1.NodeGroupSpec{TopologyKey: corev1.LabelTopologyZone})
	for node, zone := range map[string]string{"a-1": "x", "a-2": "y", "a-3": "x", "a-4": "y", "a-5": "z"} {
		s.label(node, corev1.LabelTopologyZone, zone)
	}
	s.plan()
	s.finish("6 of 6")
	if out, zones := s.MostOut("a"), s.MostDomainsOut("a", corev1.LabelTopologyZone); out != 2 || zones != 1 {
		t.Errorf("%d nodes and %d zones were out at once", out, zones)
	}
}

func TestARemovedNodeIsUnavailableUntilItIsReplaced(t *testing.T) {
	s := newSite(t)
	s.pool("a", 3, 1, external)
	replace := func(ctx context.Context, node string) error {
		return sandboxtest.SharedWithWorkloads(t).Nodes().Add(ctx, "new-"+node, map[string]string{nodetest.PoolLabel: "a"})
	}
	s.OnUpdate(s.Remove)
	s.plan()
	s.rests("a-1 was removed and waits for its replacement")
	s.takeOver()
	s.rests("a node was removed while no run watched")
	s.expect("a-2 a-3")
	s.must(replace(t.Context(), "a-1"))
	s.rests("a-2 was removed and waits")
	if s.saves != 1 {
		t.Errorf("the checkpoint was written %d times", s.saves)
	}

	s.editGroup(`{"maxUnavailable":3,"returnTimeout":"1ms"}`)
	s.rests("no more are begun", "a-2 was removed, and no Ready node")
	s.takeOver()
	s.rests("no more are begun", "a-2 was removed, and no Ready node")
	s.must(replace(t.Context(), "a-2"))
	s.until("a-3 was removed")
	s.must(replace(t.Context(), "a-3"))
	s.finish()
	s.expect("new-a-1+ new-a-2+ new-a-3+")
}

func TestNoKubeletOvertakesTheAPIServer(t *testing.T) {
	s := newSite(t)
	s.pool("a", 1, 1, external)
	s.plan()
	s.job.Step.Action.UpdateNodes.Version = "1.99"
	s.rests("must be at 1.99 before any kubelet is")
	s.expect("a-1")
}

func TestAnAbortLetsTheNodeUnderWayFinishAndBeginsNoOther(t *testing.T) {
	s := newSite(t)
	s.pool("a", 2, 1, external)
	s.OnUpdate(s.Down)
	s.plan()
	s.until("a-1 is not Ready")
	s.job.Plan.Spec.Abort = true
	if s.pass(); s.outcome.Waiting {
		t.Error("it can be aborted while a node is down")
	}
	s.must(s.Upgrade(t.Context(), "a-1"))
	s.rests("1 of 2 nodes updated", "being aborted")
	s.expect("a-1+ a-2")
}

func TestAStepOutlivesARestartOfTheAPIServer(t *testing.T) {
	box := sandboxtest.New(t, sandbox.Options{})
	s := siteIn(t, box)
	s.pool("a", 2, 1, external)
	s.OnUpdate(doNothing)
	s.plan()
	s.rests("a-1 is drained")
	s.must(box.RestartAPIServer(t.Context()))
	s.must(s.Upgrade(t.Context(), "a-1"))
	s.eventually("the next node", func() bool {
		s.outcome, _ = s.updater.Update(t.Context(), s.job, *s.job.Step.Action.UpdateNodes) // errors are expected
		return s.says("a-2 is drained")
	})
	s.expect("a-1+ a-2!*")
}
