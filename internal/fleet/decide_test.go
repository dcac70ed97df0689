package fleet

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
)

const (
	twoWaves = "waves: [{name: first, burnIn: 1h}, {name: second}]"
	burnIn   = time.Hour + time.Second
)

func TestAReleaseGoesWaveByWave(t *testing.T) {
	h := newHub(t, twoWaves, "a/first b/first c/second", "1.0.0 1.1.0")
	h.expect("a=Updating b=Waiting/Concurrency c=Waiting/EarlierWave")
	h.take("a")
	h.take("b")
	h.expect("a=BurningIn b=BurningIn c=Waiting/BurnIn")
	if until := h.decision.Clusters[2].Until; !until.Equal(h.now.Add(burnIn)) {
		t.Errorf("c waits until %v", until)
	}
	h.after(burnIn - time.Second)
	h.expect("c=Waiting/BurnIn")
	h.after(time.Second)
	h.expect("a=UpToDate c=Updating")
	if times := h.cluster("c").Status.Assignment.Estimates; len(times) != 1 || times[0].Took.Duration != 7*time.Minute {
		t.Errorf("the estimates are %v", times)
	}
	h.take("c")
	h.after(time.Second)
	if h.expect("c=UpToDate"); !h.decision.Again.IsZero() {
		t.Errorf("an idle fleet is due again at %v", h.decision.Again)
	}
}

func TestTroubleRestartsABurnIn(t *testing.T) {
	h := newHub(t, twoWaves, "a/first b/second", "1.0.0 1.1.0")
	h.take("a")
	h.after(30 * time.Minute)
	h.setHealth("a", metav1.ConditionFalse)
	h.after(2 * time.Hour)
	h.expect("a=Unhealthy b=Waiting/EarlierWave")
	h.setHealth("a", metav1.ConditionTrue)
	h.expect("b=Waiting/BurnIn")
	// This one comes and goes while the hub is away.
	h.now = h.now.Add(time.Minute)
	h.setHealth("a", metav1.ConditionTrue)
	h.after(3 * time.Hour)
	h.expect("b=Waiting/BurnIn")
	h.expectEvent(BurnInRestarted)
	h.after(burnIn)
	h.expect("b=Updating")
}

func TestABurnInDoesNotEndOnOldNews(t *testing.T) {
	h := newHub(t, twoWaves, "a/first b/second", "1.0.0 1.1.0")
	h.take("a")
	h.mute["a"] = true
	h.after(burnIn)
	h.expect("a=BurningIn b=Waiting/BurnIn")
	h.after(defaultAgentTimeout)
	h.expect("a=Unreachable b=Waiting/EarlierWave")
}

func TestSomeTroubleCanBeAllowed(t *testing.T) {
	h := newHub(t, "waves: [{name: first, burnIn: 1h, maxUnhealthy: 50%}, {name: second}]", "a/first b/first c/second", "1.1.0")
	h.take("a")
	h.take("b")
	h.after(time.Minute)
	h.setHealth("a", metav1.ConditionFalse)
	h.after(time.Hour)
	h.expect("c=Updating")
}

func TestWhoHoldsNoWaveUp(t *testing.T) {
	h := newHub(t, twoWaves, "a/first pinned/first old/first sick/first odd/first z/second", "1.0.0 1.1.0")
	h.Releases[1].Spec.Compatibility.Kubernetes = ">=1.33.0"
	h.cluster("pinned").Spec.PinnedVersion = "1.0.0"
	h.cluster("old").Status.Facts.KubeVersion = "v1.31.0"
	h.setHealth("sick", metav1.ConditionFalse)
	odd := &h.cluster("odd").Status
	odd.Verdict, odd.Assessment = "manual", &v1alpha1.Assessment{Version: "1.1.0", Digest: "d", Fixes: []v1alpha1.FixKind{"recreate"}}
	h.take("a")
	h.after(burnIn)
	h.expect("pinned=Pinned old=Inadmissible sick=Unhealthy odd=NeedsPerson z=Updating")

	h.approve(*h.decision.Clusters[h.index("odd")].Approvable)
	h.expect("odd=Updating")
	odd.Assessment.Digest = "another"
	h.expect("odd=NeedsPerson")
	h.Fleets[0].Spec.Policy.Fixes = []v1alpha1.FixKind{"recreate"}
	h.expect("odd=Updating")
	odd.Verdict = "unknown"
	h.expect("odd=NeedsPerson")
}

func TestAWaveThatProvesNothing(t *testing.T) {
	h := newHub(t, twoWaves, "a/first b/second", "1.0.0 1.1.0")
	h.setHealth("a", metav1.ConditionFalse)
	h.after(24 * time.Hour)
	h.expect("b=Waiting/Approval")
	h.expectEvent(ApprovalNeeded)
	h.approve(*h.decision.Clusters[1].Approvable)
	h.expect("b=Updating")
}

func TestApprovalDoesNotCutABurnInShort(t *testing.T) {
	h := newHub(t, "waves: [{name: first, burnIn: 1h}, {name: second, approval: Manual}]", "a/first b/second", "1.1.0")
	h.approve(v1alpha1.Approval{Type: v1alpha1.WaveApproval, Version: "v1.1.0", Wave: "second"})
	h.take("a")
	h.after(time.Minute)
	h.expect("b=Waiting/BurnIn")
	h.approve(v1alpha1.Approval{Type: v1alpha1.ExpediteApproval, Version: "1.1.0"})
	h.expect("b=Updating")
	h.expectEvent(BurnInExpedited)
}

func TestAPinnedClusterTakesAHotfixThatNoEarlierWaveWants(t *testing.T) {
	h := newHub(t, twoWaves, "a/first b/second", "1.0.0 1.0.0-hotfix.1 1.1.0")
	h.cluster("b").Spec.PinnedVersion = "1.0.0"
	h.expectOrder("a", v1alpha1.Proceed, "1.1.0")
	h.expectOrder("b", v1alpha1.Proceed, "1.0.0-hotfix.1")
	h.Fleets[0].Spec.Waves[0].PinnedVersion = "1.0.0"
	h.expectOrder("a", v1alpha1.Proceed, "1.0.0-hotfix.1")
	h.expect("b=Waiting/EarlierWave")
}

func TestAFailureHaltsAReleaseInEveryFleet(t *testing.T) {
	h := newHub(t, "waves: [{name: first, maxConcurrent: 2}, {name: second}]", "a/first b/first c/second far/first", "1.0.0 1.1.0")
	h.Fleets = append(h.Fleets, *h.Fleets[0].DeepCopy())
	h.Fleets[1].Name = "other"
	for _, c := range h.Clusters {
		c.Spec.Fleet = "all"
	}
	h.cluster("far").Spec.Fleet = "other"
	h.begin("a")
	h.begin("b")
	h.end("a", v1alpha1.Failed)
	h.expect("a=Failed b=Waiting/Halted c=Waiting/Halted far=Waiting/Halted")
	h.expectOrder("b", v1alpha1.Wait, "1.1.0")
	h.Fleets[0].Spec.Waves[0].FailureBudget = h.Fleets[0].Spec.Waves[0].MaxConcurrent
	h.expect("far=Waiting/Halted")

	h.approve(v1alpha1.Approval{
		Type: v1alpha1.ResumeApproval, Version: "1.1.0", Failures: []v1alpha1.AttemptRef{{Cluster: "a/a", Attempt: 1}},
	})
	h.expect("a=Failed b=Updating far=Updating")
	h.approve(*h.decision.Clusters[0].Approvable)
	if h.expect("a=Updating"); h.cluster("a").Status.Assignment.Attempt != 2 {
		t.Error("the second attempt is not numbered 2")
	}
	h.Releases[1].Spec.Withdrawn = true
	h.expectOrder("b", v1alpha1.Abort, "1.1.0")
}

func TestANewerReleaseOvertakesNothing(t *testing.T) {
	h := newHub(t, twoWaves, "a/first b/second", "1.1.0")
	h.begin("a")
	h.Releases = releasesOf("1.1.0 1.2.0/candidate")
	h.cluster("a").Spec.Channel = v1alpha1.Candidate
	h.expectOrder("a", v1alpha1.Proceed, "1.1.0")
	h.end("a", v1alpha1.Completed)
	h.expectOrder("a", v1alpha1.Proceed, "1.2.0")
}

func TestAPromotionGoesWaveByWaveToo(t *testing.T) {
	h := newHub(t, twoWaves, "keen/first a/first eager/second b/second", "1.0.0 1.1.0/candidate")
	h.cluster("keen").Spec.Channel, h.cluster("eager").Spec.Channel = v1alpha1.Candidate, v1alpha1.Candidate
	h.take("keen")
	h.after(burnIn)
	h.take("eager")
	h.Releases[1].Spec.Channel = v1alpha1.Stable
	h.expect("a=Updating b=Waiting/EarlierWave")
}

func TestWindowsAndPauses(t *testing.T) {
	h := newHub(t, `waves: [{name: first, windows: [{start: "14:00", end: "18:00"}]}]`, "a/first stray/none", "1.1.0")
	h.cluster("a").Spec.Plans.Windows = []v1alpha1.Window{{Start: "16:00", End: "20:00"}}
	h.expect("a=Waiting/Window stray=Waiting/NoWave")
	if !h.decision.Again.Equal(h.now.Add(4 * time.Hour)) {
		t.Errorf("it is due again at %v", h.decision.Again)
	}
	h.after(4 * time.Hour)
	h.begin("a")
	h.Fleets[0].Spec.Paused = true
	h.expect("a=Waiting/Paused")
	h.expectOrder("a", v1alpha1.Wait, "1.1.0")
}

func TestAnExpeditedRollCallChangesNothingWhileItWaits(t *testing.T) {
	h := newHub(t, twoWaves, "a/first b/second", "1.0.0 1.1.0")
	h.cluster("a").Spec.Mode = v1alpha1.Push
	h.take("a")
	h.mute["a"] = true
	h.approve(v1alpha1.Approval{Type: v1alpha1.ExpediteApproval, Version: "1.1.0"})
	h.after(time.Minute)
	serial := h.cluster("a").Status.Assignment.Serial
	if h.after(2 * burnIn); h.cluster("a").Status.Assignment.Serial != serial {
		t.Error("a is asked again once the burn-in's own time is up")
	}
}

func TestAGoAheadIsDecidedAgainWhenItsWindowCloses(t *testing.T) {
	h := newHub(t, `waves: [{name: first, windows: [{start: "11:00", end: "18:00"}]}]`, "a/first", "1.1.0")
	h.cluster("a").Spec.Mode = v1alpha1.Push
	h.cluster("a").Spec.Plans.Windows = []v1alpha1.Window{{Start: "22:00", End: "16:00", TimeZone: "Europe/Berlin"}}
	if h.expect("a=Updating"); !h.decision.Again.Equal(h.now.Add(3 * time.Hour)) {
		t.Errorf("it is due again at %v", h.decision.Again)
	}
	h.after(3 * time.Hour)
	h.expect("a=Waiting/Window")
}

func TestApprovalAheadWaivesNoProof(t *testing.T) {
	h := newHub(t, "waves: [{name: first, burnIn: 24h}, {name: second, approval: Manual}]", "a/first b/second", "1.1.0")
	h.approve(v1alpha1.Approval{Type: v1alpha1.WaveApproval, Version: "1.1.0", Wave: "second"})
	h.take("a")
	h.after(time.Hour)
	h.Releases, h.cluster("a").Spec.Channel = releasesOf("1.1.0 1.2.0/edge"), v1alpha1.Edge
	h.take("a")
	h.expect("b=Waiting/Approval")
	h.approve(*h.decision.Clusters[1].Approvable)
	h.expect("b=Updating")
}

func TestAFailureCountsAfterMisbehaviourWasForgiven(t *testing.T) {
	h := newHub(t, twoWaves, "a/first b/first", "1.1.0")
	h.begin("a")
	h.cluster("a").Status.Attempt.Misbehaved = true
	h.expect("b=Waiting/Halted")
	forgiven := h.Fleets[0].Status.Rollouts[0].Failures[0].AttemptRef
	h.approve(v1alpha1.Approval{Type: v1alpha1.ResumeApproval, Version: "1.1.0", Failures: []v1alpha1.AttemptRef{forgiven}})
	h.expect("a=Updating b=Waiting/Concurrency")
	h.end("a", v1alpha1.Failed)
	h.expect("b=Waiting/Halted")
}

func TestACanaryThatIsTakenBackVouchesForNothing(t *testing.T) {
	for backTo, want := range map[string]string{"1.0.0": "b=Waiting/Halted", "": "b=Waiting/Approval"} {
		h := newHub(t, `waves: [{name: first}, {name: second, windows: [{start: "20:00", end: "21:00"}]}]`,
			"a/first b/second", "1.1.0")
		h.take("a")
		h.after(time.Hour)
		h.expect("b=Waiting/Window")
		h.cluster("a").Status.Version = backTo
		h.expect(want)
	}
}

func TestOnlyAPersonGivesUpOnAClusterThatDiesMidPlan(t *testing.T) {
	h := newHub(t, twoWaves, "a/first b/first", "1.0.0 1.1.0")
	h.begin("a")
	h.mute["a"] = true
	h.after(time.Hour)
	h.after(time.Hour)
	h.expect("a=Unreachable b=Waiting/Concurrency")
	h.cluster("a").Spec.PinnedVersion = "1.0.0"
	h.take("b")
	h.expect("b=BurningIn")
}

func TestALookAtAnotherClusterCostsABurnInNoTime(t *testing.T) {
	h := newHub(t, twoWaves, "a/first odd/first b/second", "1.1.0")
	odd := h.cluster("odd")
	odd.Status.Assessment = &v1alpha1.Assessment{Version: "1.1.0", Obstacle: "It is blocked."}
	h.take("a")
	odd.Generation++
	h.after(burnIn)
	h.expect("odd=Assessing b=Waiting/EarlierWave")
	odd.Status.ObservedGeneration++
	h.expect("odd=NeedsPerson b=Updating")
}

func TestAClustersWordReachesNoFurtherThanItsOrders(t *testing.T) {
	h := newHub(t, twoWaves, "a/first liar/second early/first", "1.0.0 1.1.0")
	h.cluster("early").Status.Version = "1.1.0"
	h.cluster("early").Status.Since = new(metav1.NewTime(time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC)))
	h.after(0)
	h.cluster("liar").Status.Attempt = &v1alpha1.Attempt{Version: "1.1.0", Number: 7, Status: v1alpha1.Failed}
	h.expect("a=Updating liar=NeedsPerson early=Unhealthy")
	if h.take("a"); h.Fleets[0].Status.Rollouts[0].Waves[0].HealthySince != nil {
		t.Error("a burn-in has begun by a clock that is wrong")
	}
}
