package fleet

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/record"
	_ "stile.dev/stile/internal/seeded"
)

// releasesOf reads words such as 1.2.0, 1.3.0/edge, 1.4.0/withdrawn and 2.0.0/unfit.
func releasesOf(words string) (releases []v1alpha1.PlatformRelease) {
	for word := range strings.FieldsSeq(words) {
		version, mark, _ := strings.Cut(word, "/")
		spec := v1alpha1.PlatformReleaseSpec{Version: v1alpha1.PlatformVersion(version)}
		switch mark {
		case "withdrawn":
			spec.Withdrawn = true
		case "unfit":
			spec.Compatibility.Kubernetes = ">=1.99.0"
		default:
			spec.Channel = v1alpha1.Channel(mark)
		}
		releases = append(releases, v1alpha1.PlatformRelease{ObjectMeta: metav1.ObjectMeta{Name: word}, Spec: spec})
	}
	return releases
}

var facts = Facts{
	Environment: record.Environment{
		KubeVersion: "v1.34.3-eks-113cf36", Distribution: "eks", Complete: true,
		Versions: map[string]string{"bellows": "2.1.0", "tongs": "main"},
	},
	Served: map[v1alpha1.ServedCRD]bool{{Name: "anvils.example.org", Version: "v1"}: true},
}

func TestWhatIsOffered(t *testing.T) {
	const ladder = "1.4.2 1.5.0 1.6.0/candidate 1.7.0/edge"
	for _, row := range []struct{ channel, pin, running, releases, want string }{
		{"", "", "", ladder, "1.5.0"},
		{"candidate", "", "1.4.2", ladder, "1.6.0"},
		{"edge", "", "1.4.2", ladder, "1.7.0"},
		{"stable", "", "1.7.0", ladder, "It is up to date."},
		{"stable", "", "v1.5.0", ladder, "It is up to date."},
		{"stable", "", "", "1.7.0/edge", "The stable channel has no release."},
		{"stable", "", "1.4.2", "1.9.0 1.10.0 1.11.0/withdrawn", "1.10.0"},
		{"stable", "", "1.4.2", "1.4.2-rc.1 1.4.2-hotfix.9 1.4.2-hotfix.10", "1.4.2-hotfix.10"},
		{"stable", "", "1.4.2-hotfix.1", "1.4.2", "It is up to date."},
		{"stable", "", "1.4.2", "1.5.0 1.6.0/unfit", "1.5.0"},
		{"stable", "", "1.5.0", "1.5.0 1.6.0/unfit", "Release 1.6.0 needs Kubernetes >=1.99.0, and the cluster's is"},
		{"edge", "1.4.2", "", ladder, "1.4.2"},
		{"stable", "v1.7.0", "1.4.2", ladder, "1.7.0"},
		{"stable", "1.4.2", "1.4.2", ladder + " 1.4.3 1.4.2-hotfix.1 1.4.2-hotfix.2/edge", "1.4.2-hotfix.1"},
		{"stable", "1.7.0", "1.7.0", ladder + " 1.7.0-hotfix.1/edge", "1.7.0-hotfix.1"},
		{"stable", "1.4.2", "1.4.2-hotfix.1", ladder, "It is pinned to 1.4.2, and up to date."},
		{"stable", "1.4.2-hotfix.2", "1.4.0", "1.4.2 1.4.2-hotfix.1", "It is pinned to 1.4.2-hotfix.2, and that release"},
		{"stable", "1.4.2", "1.5.0", ladder, "It is pinned to 1.4.2 and runs 1.5.0."},
	} {
		offer := Choose(Cluster{v1alpha1.Channel(row.channel), row.pin, row.running, facts}, releasesOf(row.releases))
		if offer.Release != nil && string(offer.Release.Spec.Version) != row.want ||
			offer.Release == nil && !strings.HasPrefix(offer.Why, row.want) {
			t.Errorf("%v: got %+v", row, offer)
		}
	}
}

func TestTheLineThatFailsIsNamed(t *testing.T) {
	for _, row := range [][2]string{
		{`{kubernetes: ">=1.34.3 <1.35.0", distributions: [EKS]}`, ""},
		{`companions: [{component: awl, atLeast: 1.0.0, optional: true}]`, ""},
		{`kubernetes: "<1.34.0"`, "kubernetes Release 1.0.0-rc.1 needs Kubernetes <1.34.0"},
		{`kubernetes: "^1.30"`, "kubernetes The compatibility of release 1.0.0-rc.1 cannot be read: ^ is not allowed"},
		{`distributions: [gke]`, "distributions Release 1.0.0-rc.1 needs to run on gke, and the cluster is eks."},
		{`crds: [{name: anvils.example.org, version: v2}]`, "crds[0] Release 1.0.0-rc.1 needs v2 of anvils.example.org"},
		{`companions: [{component: tongs, atLeast: 1.0.0}]`, "companions[0] Release 1.0.0-rc.1 needs tongs 1.0.0 or later"},
		{`companions: [{component: bellows, atLeast: "2"}]`, "companions[0] The compatibility of"},
		{`companions: [{component: bellows, atLeast: 2.1.0}, {component: awl, atLeast: 1.0.0}]`, "companions[1] Release"},
	} {
		needs, want := row[0], row[1]
		release := v1alpha1.PlatformReleaseSpec{Version: "1.0.0-rc.1"}
		if err := yaml.UnmarshalStrict([]byte(needs), &release.Compatibility); err != nil {
			t.Fatal(err)
		}
		got := ""
		if unmet := Unmet(release, facts); unmet != nil {
			got = strings.TrimPrefix(unmet.Field, "compatibility.") + " " + unmet.Message
		}
		if !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", needs, got, want)
		}
	}
}

func TestAnOfferIsNewerStandingAndFitWhateverTheOrder(t *testing.T) {
	version := rapid.StringMatching(`1\.[0-2]\.0(-rc\.1|-hotfix\.[12])?`)
	word := rapid.Custom(func(t *rapid.T) string {
		return version.Draw(t, "version") + rapid.StringMatching(`(/(edge|candidate|withdrawn|unfit))?`).Draw(t, "mark")
	})
	rapid.Check(t, func(t *rapid.T) {
		releases := releasesOf(strings.Join(rapid.SliceOf(word).Draw(t, "releases"), " "))
		c := Cluster{
			Channel: rapid.SampledFrom(channels).Draw(t, "channel"), Running: version.Draw(t, "running"),
			Pin: rapid.OneOf(rapid.Just(""), version).Draw(t, "pin"), Facts: facts,
		}
		offered := Choose(c, releases).Release
		slices.Reverse(releases)
		if again := Choose(c, releases).Release; (again == nil) != (offered == nil) || again != nil && again.Name != offered.Name {
			t.Fatalf("the order matters: %v and %v", offered, again)
		}
		if offered == nil {
			return
		}
		spec := offered.Spec
		if spec.Withdrawn || Unmet(spec, facts) != nil || Compare(string(spec.Version), c.Running) <= 0 ||
			c.Pin == "" && rank(spec.Channel) > rank(c.Channel) || c.Pin != "" && !sameBase(c.Pin, string(spec.Version)) {
			t.Fatalf("%s is offered", offered.Name)
		}
		if c.Running = string(spec.Version); Choose(c, releases).Release != nil {
			t.Fatalf("%s was not the newest", offered.Name)
		}
	})
}

func TestTheRunningVersionFollowsCompletedPlans(t *testing.T) {
	at := func(minute int) *metav1.Time { return new(metav1.NewTime(time.Unix(int64(60*minute), 0))) }
	plan := func(target, rollbackOf string, state v1alpha1.State, minute int) v1alpha1.UpdatePlan {
		return v1alpha1.UpdatePlan{
			Spec:   v1alpha1.UpdatePlanSpec{Target: target, RollbackOf: rollbackOf},
			Status: v1alpha1.UpdatePlanStatus{Status: state, EndedAt: at(minute)},
		}
	}
	for want, plans := range map[string][]v1alpha1.UpdatePlan{
		"1.0.0": {plan("0.9.0", "", v1alpha1.Completed, 1), plan("2.0.0", "", v1alpha1.Failed, 9)},
		"3.0.0": {plan("3.0.0", "", v1alpha1.Completed, 8), plan("2.0.0", "", v1alpha1.Completed, 7)},
		"2.0.0": {plan("2.0.0", "", v1alpha1.Completed, 7), plan("kiln-1.2.0", "", v1alpha1.Completed, 8)},
		"0.9.0": {plan("0.9.0", "earlier", v1alpha1.Completed, 6)},
		"":      {plan("kiln-1.2.0", "earlier", v1alpha1.Completed, 6)},
	} {
		if got, _ := Running(v1alpha1.FleetClusterStatus{Version: "1.0.0", Since: at(5)}, plans); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAVersionRestsOnACompletedPlanOrAStandingRelease(t *testing.T) {
	for _, c := range []struct {
		releases  string
		plan      v1alpha1.State
		unfounded bool
	}{
		{"2.0.0", v1alpha1.Aborted, false},
		{"1.0.0 2.0.0/withdrawn", v1alpha1.Aborted, true},
		{"1.0.0", v1alpha1.Failed, true},
		{"2.0.0/withdrawn", v1alpha1.Completed, false},
		{"1.0.0", v1alpha1.Completed, false},
	} {
		plans := []v1alpha1.UpdatePlan{
			{Spec: v1alpha1.UpdatePlanSpec{Target: "1.0.0"}, Status: v1alpha1.UpdatePlanStatus{Status: v1alpha1.Completed}},
			{Spec: v1alpha1.UpdatePlanSpec{Target: "2.0.0"}, Status: v1alpha1.UpdatePlanStatus{Status: c.plan}},
		}
		if Unfounded("2.0.0", plans, releasesOf(c.releases)) != c.unfounded {
			t.Errorf("want %+v", c)
		}
	}
}

func TestATurnOnlyWaitedIfNoStepWasAtWork(t *testing.T) {
	status := func(step v1alpha1.StepStatus) v1alpha1.UpdatePlanStatus {
		if step.Status != v1alpha1.Scheduled {
			step.StartedAt = new(metav1.Unix(1, 0))
		}
		return v1alpha1.UpdatePlanStatus{Steps: []v1alpha1.StepStatus{step}}
	}
	gated, done := status(v1alpha1.StepStatus{Status: v1alpha1.Scheduled}), status(v1alpha1.StepStatus{Status: v1alpha1.Completed})
	acting := status(v1alpha1.StepStatus{Status: v1alpha1.InProgress})
	waiting := status(v1alpha1.StepStatus{Status: v1alpha1.InProgress, Waiting: true})
	verifying := status(v1alpha1.StepStatus{Status: v1alpha1.InProgress, Waiting: true, Phase: v1alpha1.Verifying})
	violated := v1alpha1.UpdatePlanStatus{Steps: gated.Steps, Violations: make([]v1alpha1.Violation, 1)}
	for want, turns := range map[bool][][2]v1alpha1.UpdatePlanStatus{
		true:  {{{}, gated}, {gated, gated}, {done, done}, {waiting, waiting}, {violated, violated}},
		false: {{{}, done}, {gated, waiting}, {acting, acting}, {verifying, verifying}, {waiting, done}, {gated, violated}},
	} {
		for _, turn := range turns {
			if OnlyWaited(turn[0], turn[1]) != want {
				t.Errorf("want %t from %+v to %+v", want, turn[0], turn[1])
			}
		}
	}
}

func TestTheSampleIsRead(t *testing.T) {
	text, err := os.ReadFile("../../testdata/compat/fleet/v1alpha1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	releases, cluster := make([]v1alpha1.PlatformRelease, 2), v1alpha1.FleetCluster{}
	for i, document := range strings.Split(string(text), "\n---\n") {
		if err := yaml.UnmarshalStrict([]byte(document), []any{&releases[0], &releases[1], &cluster}[i]); err != nil {
			t.Fatal(err)
		}
	}
	offer := Choose(Cluster{cluster.Spec.Channel, string(cluster.Spec.PinnedVersion), cluster.Status.Version, facts}, releases)
	if offer.Release == nil || offer.Release.Name != "platform-2026.12.0" {
		t.Errorf("got %+v", offer)
	}
}
