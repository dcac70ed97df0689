package report

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/status"
)

// largeFleet is half way through its second wave, with trouble here and there.
func largeFleet(t *testing.T, now time.Time) status.Fleet {
	t.Helper()
	began := new(metav1.NewTime(time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)))
	facts := status.HubFacts{Saved: true}
	facts.Fleets = []v1alpha1.Fleet{{
		ObjectMeta: metav1.ObjectMeta{Name: "stores"},
		Spec:       v1alpha1.FleetSpec{Waves: []v1alpha1.Wave{{Name: "canary"}, {Name: "europe"}, {Name: "rest"}}},
		Status: v1alpha1.FleetStatus{Rollouts: []v1alpha1.Rollout{{Version: "1.5.0", Channel: v1alpha1.Stable, Waves: []v1alpha1.WaveStatus{
			{Name: "canary", StartedAt: began, HealthySince: began, BurntInAt: began, BurntIn: 10}, {Name: "europe", StartedAt: began},
		}}}},
	}}
	facts.Releases = []v1alpha1.PlatformRelease{{Spec: v1alpha1.PlatformReleaseSpec{Version: "1.5.0"}}}
	for i := range 1000 {
		c := &v1alpha1.FleetCluster{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("store-%04d", i)}}
		c.Spec.Wave, c.Status = "rest", v1alpha1.FleetClusterStatus{
			Version: "1.4.0", Facts: &v1alpha1.ClusterFacts{}, Verdict: "clear", Assessment: &v1alpha1.Assessment{Version: "1.5.0", Digest: "d"},
		}
		for _, kind := range []string{v1alpha1.Connected, v1alpha1.Authenticated, v1alpha1.ControllersHealthy, v1alpha1.CRDsRegistered} {
			c.Status.Conditions = append(c.Status.Conditions, metav1.Condition{Type: kind, Status: metav1.ConditionTrue})
		}
		if i < 300 {
			c.Spec.Wave = []string{"canary", "europe"}[min(i/10, 1)]
		}
		switch {
		case i < 150:
			c.Status.Version = "1.5.0"
		case i%20 == 0:
			c.Status.Verdict, c.Status.Assessment.NeedsPerson = "manual", "It has a manual step."
		case i%50 == 1:
			c.Status.Conditions[2].Status = metav1.ConditionFalse
			c.Status.Conditions[2].Message = fmt.Sprint("kiln-", i, " is down.", strings.Repeat(" It says \x1b[2Ja lot.", 100))
		}
		facts.Clusters = append(facts.Clusters, c)
	}
	f, err := status.OfFleet(status.NewHub(facts, now), "")
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestALargeFleetIsFolded(t *testing.T) {
	f := largeFleet(t, time.Date(2026, 3, 3, 12, 0, 0, 0, time.UTC))
	for height, most := range map[int]int{0: 50, 24: 24} {
		var out strings.Builder
		if err := Fleet(&out, f, Terminal{Height: height}); err != nil {
			t.Fatal(err)
		}
		lines := strings.Split(strings.TrimSpace(out.String()), "\n")
		if len(lines) > most || widest(lines) > 80 || strings.Contains(out.String(), "\x1b") {
			t.Errorf("%d lines of up to %d columns, for a height of %d:\n%s", len(lines), widest(lines), height, &out)
		}
		for _, part := range []string{"1000 clusters; 59 clusters need you", "- store-0160, store-0180 and 40 more: ", "140/280", "fleet why store-0160"} {
			if !strings.Contains(out.String(), part) {
				t.Errorf("%q is missing, for a height of %d", part, height)
			}
		}
	}
}

func TestTimeAloneMakesNoLineOfAFleetsLog(t *testing.T) {
	now := time.Date(2026, 3, 3, 12, 0, 0, 0, time.UTC)
	before, after := largeFleet(t, now), largeFleet(t, now.Add(time.Hour))
	after.Clusters = after.Clusters[:999]
	if got := FleetChanges(before, after); len(got) != 2 || !strings.Contains(got[0], "999 clusters") || !strings.HasSuffix(got[1], ": gone") {
		t.Errorf("got %q", got)
	}
}
