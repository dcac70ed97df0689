package status

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
)

var hubTime = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

// hubOf has healthy clusters on 1.0.0 that have found 1.1.0 clear. The first is the wave early, and the rest are late.
func hubOf(clusters int) (facts HubFacts) {
	facts.Fleets = []v1alpha1.Fleet{{
		ObjectMeta: metav1.ObjectMeta{Name: "all"}, Spec: v1alpha1.FleetSpec{Waves: []v1alpha1.Wave{{Name: "early"}, {Name: "late"}}},
	}}
	for _, version := range []v1alpha1.PlatformVersion{"1.0.0", "1.1.0"} {
		facts.Releases = append(facts.Releases, v1alpha1.PlatformRelease{
			ObjectMeta: metav1.ObjectMeta{Name: string(version)}, Spec: v1alpha1.PlatformReleaseSpec{Version: version},
		})
	}
	for i := range clusters {
		c := &v1alpha1.FleetCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "clusters", Name: fmt.Sprint("c", i)}}
		c.Spec = v1alpha1.FleetClusterSpec{Wave: []string{"early", "late"}[min(i, 1)], Mode: v1alpha1.Push}
		c.Status = v1alpha1.FleetClusterStatus{
			Version: "1.0.0", Facts: &v1alpha1.ClusterFacts{KubeVersion: "v1.34.0"}, Verdict: "clear",
			Assessment: &v1alpha1.Assessment{Version: "1.1.0", Digest: "d", Findings: []v1alpha1.FindingSummary{
				{Component: "kiln", Hazard: "restart", Severity: "note", Object: "Deployment kiln", Message: fmt.Sprint(i, " pods restart.")},
			}},
		}
		for _, kind := range []string{v1alpha1.Connected, v1alpha1.Authenticated, v1alpha1.ControllersHealthy, v1alpha1.CRDsRegistered} {
			c.Status.Conditions = append(c.Status.Conditions, metav1.Condition{Type: kind, Status: metav1.ConditionTrue})
		}
		facts.Clusters = append(facts.Clusters, c)
	}
	return facts
}

func leaseOf(holder string, age time.Duration) *coordinationv1.Lease {
	return &coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{
		HolderIdentity: &holder, LeaseDurationSeconds: new(int32(15)), RenewTime: new(metav1.NewMicroTime(hubTime.Add(-age))),
	}}
}

func TestNothingIsSaidToHappenWithoutAController(t *testing.T) {
	for name, test := range map[string]struct {
		lease      *coordinationv1.Lease
		controller ControllerState
		first      v1alpha1.ClusterState
	}{
		"leading":    {leaseOf("pod", 5*time.Second), ControllerRunning, v1alpha1.ClusterUpdating},
		"dead":       {leaseOf("pod", time.Hour), ControllerStopped, v1alpha1.ClusterWaiting},
		"given up":   {leaseOf("", time.Second), ControllerStopped, v1alpha1.ClusterWaiting},
		"never led":  {&coordinationv1.Lease{}, ControllerStopped, v1alpha1.ClusterWaiting},
		"unreadable": {nil, ControllerUnknown, v1alpha1.ClusterUpdating},
	} {
		facts := hubOf(1)
		facts.Lease = test.lease
		c, err := OfCluster(NewHub(facts, hubTime), "c0")
		stopped := test.controller == ControllerStopped
		if err != nil || c.Controller.State != test.controller || c.State != test.first || c.Stale != stopped ||
			(c.Freshness != "") != stopped || (c.Controller.Message == "") != (test.controller == ControllerRunning) {
			t.Errorf("%s: %+v, %v", name, c, err)
		}
	}
}

func TestASilentAgentIsNotShownAsConnected(t *testing.T) {
	facts := hubOf(1)
	stored := facts.Clusters[0]
	stored.Spec.Mode, stored.Status.Answered = v1alpha1.Pull, 1
	stored.Status.Assignment = &v1alpha1.Assignment{Serial: 2, AskedAt: metav1.NewTime(hubTime.Add(-time.Hour))}
	c, err := OfCluster(NewHub(facts, hubTime), "c0")
	if err != nil || !c.Stale || !c.Unanswered || c.Conditions[0].Status != metav1.ConditionFalse {
		t.Errorf("%+v, %v", c, err)
	}
	if stored.Status.Conditions[0].Status != metav1.ConditionTrue {
		t.Error("the report has edited the cluster")
	}
}

func TestNamesAreQualifiedOnlyWhereTheyMustBe(t *testing.T) {
	facts := hubOf(3)
	facts.Clusters[2].Namespace, facts.Clusters[2].Name = "other", "c1"
	facts.Fleets = append(facts.Fleets, v1alpha1.Fleet{ObjectMeta: metav1.ObjectMeta{Name: "second"}})
	facts.Fleets[0].Spec.Paused = true
	for _, c := range facts.Clusters[:2] {
		c.Spec.Fleet = "all"
	}
	h := NewHub(facts, hubTime)
	if _, err := OfCluster(h, "c1"); err == nil || !strings.Contains(err.Error(), "clusters/c1, other/c1") {
		t.Errorf("an ambiguous name: %v", err)
	}
	if _, err := OfFleet(h, ""); err == nil || !strings.Contains(err.Error(), "--fleet: all, second") {
		t.Errorf("several fleets: %v", err)
	}
	f, err := OfFleet(h, "all")
	if err != nil {
		t.Fatal(err)
	}
	got := []string{f.Clusters[0].Label, f.Clusters[1].Label, f.Outside[0].Label, f.Next[0].Run}
	if want := []string{"c0", "clusters/c1", "other/c1", "stile fleet resume --fleet all"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAHaltInOneFleetShowsInAnother(t *testing.T) {
	facts := hubOf(2)
	facts.Fleets = append(facts.Fleets, *facts.Fleets[0].DeepCopy())
	facts.Fleets[1].Name, facts.Clusters[0].Spec.Fleet, facts.Clusters[1].Spec.Fleet = "second", "all", "second"
	facts.Fleets[1].Status.Rollouts = []v1alpha1.Rollout{{Version: "1.1.0"}}
	facts.Clusters[0].Status.Attempt = &v1alpha1.Attempt{Version: "1.1.0", Number: 1, Status: v1alpha1.Failed}
	f, err := OfFleet(NewHub(facts, hubTime), "second")
	if err != nil || f.Rollouts[0].HaltedIn != "all" || f.Next[0].Run != "stile fleet resume 1.1.0" {
		t.Errorf("%+v, %v", f, err)
	}
}

func TestAReleasesFindingsAreFolded(t *testing.T) {
	facts := hubOf(20)
	odd := &facts.Clusters[7].Status
	grave := v1alpha1.FindingSummary{Component: "kiln", Hazard: "crd-dropped", Severity: "error", Object: "CRD pots"}
	odd.Verdict, odd.Assessment.Findings = "manual", append(odd.Assessment.Findings, grave, grave)
	facts.Clusters[8].Status.Assessment.Version = "1.0.0"
	r, err := OfRelease(NewHub(facts, hubTime), "", "v1.1.0")
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(r.Assessed, r.Offered, r.Verdicts)
	for _, f := range r.Findings {
		got += fmt.Sprint(" ", f.Item.Hazard, " ", f.Count, f.Clusters)
	}
	if want := "19 20 [{manual 1} {clear 18}] crd-dropped 1 [c7] restart 19 [c0 c1 c2 c3 c4]"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func BenchmarkFleetOf10000(b *testing.B) {
	facts := hubOf(10_000)
	for b.Loop() {
		if _, err := OfFleet(NewHub(facts, hubTime), ""); err != nil {
			b.Fatal(err)
		}
	}
}
