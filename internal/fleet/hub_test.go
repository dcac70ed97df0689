package fleet

import (
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"stile.dev/stile/api/v1alpha1"
)

// A hub is a state with a clock. Its clusters answer at once, and take a release only when the test says so.
type hub struct {
	*testing.T
	State
	now      time.Time
	decision Decision
	events   []string
	mute     map[string]bool
}

// newHub takes a Fleet's spec, and clusters as NAME/WAVE. They run 1.0.0.
func newHub(t *testing.T, spec, clusters, releases string) *hub {
	h := &hub{T: t, now: time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC), mute: map[string]bool{}}
	h.Fleets, h.Releases = []v1alpha1.Fleet{{ObjectMeta: metav1.ObjectMeta{Name: "all"}}}, releasesOf(releases)
	if err := yaml.UnmarshalStrict([]byte(spec), &h.Fleets[0].Spec); err != nil {
		t.Fatal(err)
	}
	for word := range strings.FieldsSeq(clusters) {
		name, wave, _ := strings.Cut(word, "/")
		c := &v1alpha1.FleetCluster{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: name}}
		c.Spec.Wave, c.Spec.Mode, c.Status.Version = wave, v1alpha1.Pull, "1.0.0"
		c.Status.Facts = &v1alpha1.ClusterFacts{KubeVersion: "v1.34.0"}
		for _, kind := range []string{
			v1alpha1.Connected, v1alpha1.Authenticated, v1alpha1.CRDsRegistered, v1alpha1.ControllersHealthy,
		} {
			c.Status.Conditions = append(c.Status.Conditions, metav1.Condition{Type: kind, Status: metav1.ConditionTrue})
		}
		h.Clusters = append(h.Clusters, c)
	}
	return h
}

func (h *hub) index(name string) int {
	return slices.IndexFunc(h.Clusters, func(c *v1alpha1.FleetCluster) bool { return c.Name == name })
}

func (h *hub) cluster(name string) *v1alpha1.FleetCluster { return h.Clusters[h.index(name)] }

// after lets time pass, and then decides until nothing changes.
func (h *hub) after(d time.Duration) {
	h.Helper()
	h.now = h.now.Add(d)
	for range 20 {
		h.decision = Decide(h.State, h.now)
		for _, event := range h.decision.Events {
			h.events = append(h.events, event.Reason)
		}
		for i := range h.Fleets {
			h.Fleets[i].Status = *h.decision.Fleets[i].DeepCopy()
		}
		changed := false
		for i, standing := range h.decision.Clusters {
			status := &h.Clusters[i].Status
			standing.Store(status, h.now)
			changed = changed || standing.Changed
			if asked := status.Assignment; asked != nil && !h.mute[h.Clusters[i].Name] {
				changed, status.Answered = changed || status.Answered != asked.Serial, asked.Serial
				if asked.Version != "" && (status.Assessment == nil || status.Assessment.Version != asked.Version) {
					status.Verdict, status.Assessment = "clear", &v1alpha1.Assessment{Version: asked.Version, Digest: "d"}
				}
			}
		}
		if !changed {
			return
		}
	}
	h.Fatal("the fleet does not come to rest")
}

func (h *hub) begin(name string) {
	h.Helper()
	h.after(0)
	status := &h.cluster(name).Status
	asked := status.Assignment
	if asked.Order != v1alpha1.Proceed {
		h.Fatalf("%s may not begin: %s", name, status.Message)
	}
	status.Attempt = &v1alpha1.Attempt{
		Version: asked.Version, Number: asked.Attempt, Digest: asked.Digest, Status: v1alpha1.InProgress,
		StartedAt: metav1.NewTime(h.now),
	}
}

func (h *hub) end(name string, how v1alpha1.State) {
	h.Helper()
	status := &h.cluster(name).Status
	attempt := status.Attempt
	attempt.Status, attempt.EndedAt, attempt.RolledBack = how, new(metav1.NewTime(h.now)), how == v1alpha1.Failed
	attempt.Steps = []v1alpha1.StepSummary{{ID: "kiln", Took: &metav1.Duration{Duration: 7 * time.Minute}}}
	if how == v1alpha1.Completed {
		status.Version, status.Since = attempt.Version, attempt.EndedAt
	}
	h.after(0)
}

func (h *hub) take(name string) {
	h.Helper()
	h.begin(name)
	h.end(name, v1alpha1.Completed)
}

func (h *hub) setHealth(name string, status metav1.ConditionStatus) {
	condition := &h.cluster(name).Status.Conditions[3]
	condition.Status, condition.Message, condition.LastTransitionTime = status, "kiln is down.", metav1.NewTime(h.now)
}

func (h *hub) approve(approval v1alpha1.Approval) {
	h.Fleets[0].Spec.Approvals = append(h.Fleets[0].Spec.Approvals, approval)
}

// expect takes words such as a=Updating and b=Waiting/BurnIn.
func (h *hub) expect(words string) {
	h.Helper()
	h.after(0)
	for word := range strings.FieldsSeq(words) {
		name, want, _ := strings.Cut(word, "=")
		status := h.cluster(name).Status
		if got := strings.TrimSuffix(string(status.State)+"/"+string(status.Reason), "/"); got != want {
			h.Fatalf("%s is %s, want %s: %s", name, got, want, status.Message)
		}
	}
}

func (h *hub) expectOrder(name string, want v1alpha1.Order, version string) {
	h.Helper()
	h.after(0)
	if got := h.cluster(name).Status.Assignment; got.Order != want || got.Version != version {
		h.Fatalf("%s is told %s %s, want %s %s", name, got.Order, got.Version, want, version)
	}
}

func (h *hub) expectEvent(reason string) {
	h.Helper()
	if !slices.Contains(h.events, reason) {
		h.Fatalf("no %s among %v", reason, h.events)
	}
}
