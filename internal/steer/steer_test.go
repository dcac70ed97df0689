package steer

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/status"
)

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

// A shop is the hub that the scripts show too. Its canary burns 1.5.0 in.
type shop struct{ status.HubFacts }

func newShop(t *testing.T) *shop {
	t.Helper()
	text, err := os.ReadFile("../../test/testdata/fleet/hub.yaml")
	s := &shop{status.HubFacts{Saved: true}}
	for document := range strings.SplitSeq(string(text), "---\n") {
		switch {
		case strings.Contains(document, "kind: FleetCluster"):
			s.Clusters = append(s.Clusters, &v1alpha1.FleetCluster{})
			err = errors.Join(err, yaml.Unmarshal([]byte(document), s.Clusters[len(s.Clusters)-1]))
		case strings.Contains(document, "kind: Fleet"):
			s.Fleets = make([]v1alpha1.Fleet, 1)
			err = errors.Join(err, yaml.Unmarshal([]byte(document), &s.Fleets[0]))
		default:
			s.Releases = append(s.Releases, v1alpha1.PlatformRelease{})
			err = errors.Join(err, yaml.Unmarshal([]byte(document), &s.Releases[len(s.Releases)-1]))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *shop) hub() *status.Hub { return status.NewHub(s.HubFacts, noon) }

func (s *shop) cluster(name string) *v1alpha1.FleetCluster {
	return s.Clusters[slices.IndexFunc(s.Clusters, func(c *v1alpha1.FleetCluster) bool { return c.Name == name })]
}

func started(s *shop, wave string) {
	rollout := &s.Fleets[0].Status.Rollouts[0]
	rollout.Waves = append(rollout.Waves, v1alpha1.WaveStatus{Name: wave, StartedAt: new(metav1.NewTime(noon))})
}

func stagingStarted(s *shop) { started(s, "staging") }

func stagingAwaitsApproval(s *shop) {
	s.Fleets[0].Spec.Waves[1].Approval = v1alpha1.ManualApproval
	canary := &s.Fleets[0].Status.Rollouts[0].Waves[0]
	canary.BurntInAt, canary.BurntIn = new(metav1.NewTime(noon)), 1
}

func attempting(name string, attempt v1alpha1.Attempt) func(*shop) {
	return func(s *shop) {
		stagingStarted(s)
		reported := &s.cluster(name).Status
		attempt.Version, attempt.Number, attempt.Digest, attempt.Steps = "1.5.0", 1, reported.Assessment.Digest, reported.Assessment.Steps
		reported.Attempt = &attempt
		reported.Assignment = &v1alpha1.Assignment{Serial: reported.Answered, Version: attempt.Version, Attempt: attempt.Number}
	}
}

var (
	running1 = attempting("staging-1", v1alpha1.Attempt{Status: v1alpha1.InProgress})
	failed1  = attempting("staging-1", v1alpha1.Attempt{Status: v1alpha1.Failed, EndedAt: new(metav1.NewTime(noon)), RolledBack: true})
	held2    = attempting("staging-2", v1alpha1.Attempt{
		Status: v1alpha1.Paused, NeedsPerson: true, Violations: []v1alpha1.Violation{{ID: "degraded:kiln:x"}},
	})
)

type describe = func(*status.Hub) (Change, error)

func approving(c Consent) describe {
	return func(h *status.Hub) (Change, error) { return ApproveCluster(h, c) }
}

func pinning(version string, clusters ...string) describe {
	return func(h *status.Hub) (Change, error) { return Pin(h, clusters, version) }
}

func TestAChangeSaysWhatItWillDo(t *testing.T) {
	for _, test := range []struct {
		given    func(*shop)
		describe describe
		// want is the summary, the effects, and the warnings after a !. It begins with = for no change, and ? for an error.
		want string
	}{
		{nil, pinning("v1.4.0", "prod-1", "prod-2", "prod-1"), "Pin prod-1 to 1.4.0. prod-1 is no longer offered 1.5.0."},
		{nil, pinning("1.4.0", "prod-2"), "=prod-2 is pinned to 1.4.0 already."},
		{nil, pinning("1.3.0", "canary-1"), "Pin canary-1 to 1.3.0. !There is no release 1.3.0 yet. " +
			"!canary-1 runs something newer than 1.3.0. A pin downgrades nothing."},
		{nil, pinning("1.4", "prod-1"), `?"1.4" is not a version such as 1.4.2 or 1.4.2-hotfix.1`},
		{nil, pinning("1.4.0", "prod-1", "canry-1"), `?there is no cluster "canry-1"; did you mean canary-1?`},
		{
			nil, func(h *status.Hub) (Change, error) { return PinWave(h, "", "prod", "1.4.0") },
			"Pin the wave prod to 1.4.0. prod-1 and prod-4 are no longer offered 1.5.0. !prod-2 keeps its own pin.",
		},
		{nil, func(h *status.Hub) (Change, error) { return Unpin(h, []string{"prod-2"}) }, "Unpin prod-2. prod-2 is offered 1.5.0."},
		{
			func(s *shop) { s.Fleets[0].Spec.Waves[2].PinnedVersion = "1.4.0" },
			func(h *status.Hub) (Change, error) { return Unpin(h, []string{"prod-1"}) },
			"=prod-1 has no pin of its own. !prod-1 is still held by its wave's pin.",
		},
		{
			nil, func(h *status.Hub) (Change, error) { return Channel(h, []string{"canary-1", "prod-2"}, "edge") },
			"Have canary-1 and prod-2 follow the edge channel. canary-1 is offered 1.6.0. " +
				"!prod-2 is pinned, and a pin wins over the channel.",
		},
		{
			nil, func(h *status.Hub) (Change, error) { return Promote(h, "1.6.0", "") },
			"Promote 1.6.0 from edge to candidate. !No cluster runs 1.6.0 yet.",
		},
		{
			nil, func(h *status.Hub) (Change, error) { return Promote(h, "1.5.0", "edge") },
			"?1.5.0 is on the stable channel, so edge sees it already; to take it back, withdraw it",
		},
		{
			running1, func(h *status.Hub) (Change, error) { return Withdraw(h, "1.5.0") },
			"Withdraw 1.5.0. staging-1 ends its upgrade to 1.5.0 before the next step, and nothing is undone. " +
				"staging-2, prod-1 and prod-4 are no longer offered 1.5.0. !canary-1 runs 1.5.0. A withdrawal downgrades nothing.",
		},
		{
			stagingAwaitsApproval, func(h *status.Hub) (Change, error) { return ApproveWave(h, "", "1.5.0", "staging", "") },
			"Let the wave staging take 1.5.0. staging-1 starts on 1.5.0 now.",
		},
		{
			nil, func(h *status.Hub) (Change, error) { return ApproveWave(h, "", "1.5.0", "prod", "") },
			"Let the wave prod take 1.5.0. It does not wait for that yet, and starts when its turn comes.",
		},
		{
			stagingStarted, approving(Consent{Cluster: "staging-2", Version: "1.5.0"}),
			"Let staging-2 take 1.5.0 by this plan. staging-2 starts on 1.5.0 now. " +
				"!The plan will wait at the manual step kiln-rotate-keys, until that is confirmed. " +
				"!The plan cannot be undone from the step kiln-upgrade on.",
		},
		{nil, approving(Consent{Cluster: "staging-2", Version: "1.4.0"}), "?staging-2 waits with a plan for 1.5.0, not for 1.4.0"},
		{
			nil, approving(Consent{Cluster: "staging-2", Version: "1.5.0", Confirm: []string{"kiln-upgrade"}}),
			`?the plan of staging-2 has no manual step "kiln-upgrade"; it has kiln-rotate-keys`,
		},
		{
			held2, approving(Consent{Cluster: "staging-2", Version: "1.5.0"}),
			"?the plan of staging-2 has begun, and waits for a step to be confirmed or conduct to be accepted\n" +
				"When you have done the step: " +
				"stile fleet approve 1.5.0 --cluster staging-2 --accept degraded:kiln:x --confirm kiln-rotate-keys",
		},
		{
			held2, approving(Consent{Cluster: "staging-2", Version: "1.5.0", Accept: []string{"degraded:kiln:x"}}),
			"Let staging-2 go on with 1.5.0, with degraded:kiln:x accepted.",
		},
		{
			func(s *shop) {
				failed1(s)
				s.Fleets[0].Spec.Waves[1].FailureBudget = s.Fleets[0].Spec.Waves[1].MaxConcurrent
			},
			approving(Consent{Cluster: "staging-1", Version: "1.5.0"}),
			"Let staging-1 try 1.5.0 again, as attempt 2. staging-1 starts on 1.5.0 now. prod-1 then waits for an earlier wave.",
		},
		{
			failed1, func(h *status.Hub) (Change, error) { return Resume(h, "1.5.0", "") },
			"Resume 1.5.0 in spite of 1 failure, on staging-1. staging-1, staging-2, prod-1 and prod-4 are offered 1.5.0. " +
				"A cluster that has failed tries again only when its plan is approved.",
		},
		{nil, func(h *status.Hub) (Change, error) { return Resume(h, "1.5.0", "") }, "=1.5.0 is not halted."},
		{
			failed1, func(h *status.Hub) (Change, error) { return Unpause(h, "") },
			"=The fleet shop is not paused. !1.5.0 is halted, and stays so until: stile fleet resume 1.5.0",
		},
		{
			running1, func(h *status.Hub) (Change, error) { return Pause(h, "") },
			"Pause the fleet shop. staging-1 pauses before the next step. No upgrade starts until it is resumed.",
		},
		{
			nil, func(h *status.Hub) (Change, error) { return Expedite(h, "", "1.5.0", "", " ") },
			"?cutting a burn-in short needs a reason, which is kept in the Fleet",
		},
	} {
		s := newShop(t)
		if test.given != nil {
			test.given(s)
		}
		before, _ := yaml.Marshal(s.State)
		change, err := test.describe(s.hub())
		got := strings.Join(slices.Concat([]string{change.Summary}, change.Effects), " ")
		for _, warning := range change.Warnings {
			got += " !" + warning
		}
		if err != nil {
			got = "?" + err.Error()
		} else if change.Empty() {
			got = "=" + got
		}
		if got != test.want {
			t.Errorf("got  %s\nwant %s", got, test.want)
		}
		if after, _ := yaml.Marshal(s.State); string(after) != string(before) {
			t.Errorf("%s: describing it has edited the state", test.want)
		}
	}
}

func TestASealIsOfOnePlan(t *testing.T) {
	s := newShop(t)
	approve := approving(Consent{Cluster: "staging-2", Version: "1.5.0"})
	shown, _ := approve(s.hub())
	if again, err := approve(s.hub()); err != nil || again.Matches(shown.Seal()) != nil {
		t.Fatalf("the same plan is refused: %v", err)
	}
	s.cluster("staging-2").Status.Assessment.Digest = "another"
	if again, _ := approve(s.hub()); !errors.Is(again.Matches(shown.Seal()), ErrOutdated) {
		t.Error("another plan passes for the one that was shown")
	}
}

func TestApprovalsThatCannotMatterArePruned(t *testing.T) {
	of := func(version, wave string) v1alpha1.Approval {
		return v1alpha1.Approval{Type: v1alpha1.WaveApproval, Version: v1alpha1.PlatformVersion(version), Wave: wave, By: "earlier"}
	}
	// approve gives one, to the fleet as it is once someone else has added theirs.
	approve := func(stored []v1alpha1.Approval, meanwhile ...v1alpha1.Approval) (kept []string, err error) {
		s := newShop(t)
		s.Fleets[0].Spec.Approvals = stored
		change, err := ApproveWave(s.hub(), "", "1.5.0", "prod", "")
		if err != nil {
			return nil, err
		}
		fresh := s.Fleets[0].DeepCopy()
		fresh.Spec.Approvals = append(fresh.Spec.Approvals, meanwhile...)
		err = change.edits[0].apply(fresh, signature{by: "me"})
		for _, a := range fresh.Spec.Approvals {
			kept = append(kept, fmt.Sprint(a.Version, " ", a.By))
		}
		return kept, err
	}
	kept, err := approve([]v1alpha1.Approval{of("0.9.0", "prod"), of("1.4.0", "prod"), of("1.4.0", "prod")}, of("1.7.0", "prod"))
	if want := []string{"1.4.0 earlier", "1.7.0 earlier", "1.5.0 me"}; err != nil || !slices.Equal(kept, want) {
		t.Errorf("kept %q, %v; want %q", kept, err, want)
	}
	var full []v1alpha1.Approval
	for i := range mostApprovals {
		full = append(full, of("1.4.0", fmt.Sprint("wave-", i)))
	}
	if _, err := approve(full); err == nil || !strings.Contains(err.Error(), "may have no more") {
		t.Errorf("with a full list: %v", err)
	}
	full[0] = v1alpha1.Approval{Type: v1alpha1.ClusterApproval, Version: "1.4.0", Cluster: "prod-1/prod-1"}
	if kept, err := approve(full); err != nil || len(kept) != mostApprovals {
		t.Errorf("a spent approval has not made room: %d, %v", len(kept), err)
	}
}
