package simulated

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
)

// versions are in their order, which the ledger goes by.
var versions = []string{"1.0.0", "1.0.0-hotfix.1", "1.0.0-hotfix.2", "1.1.0", "1.1.0-hotfix.1", "1.2.0", "1.10.0"}

var (
	allChannels = []v1alpha1.Channel{v1alpha1.Stable, v1alpha1.Candidate, v1alpha1.Edge}
	kilns       = v1alpha1.ServedCRD{Name: "kilns.example.io", Version: "v2"}
	windows     = [][]v1alpha1.Window{
		{{Start: "10:00", End: "13:00"}},
		{{Start: "22:00", End: "02:00"}, {Days: []string{"Wed"}, Start: "09:00", End: "12:00"}},
	}
)

const maxSkew = 90 * time.Second

// A dice draws a fleet, and what befalls it. All that takes time takes whole grains.
type dice struct {
	*rand.Rand
	grain time.Duration
	// storm is how many grains the faults go on for.
	storm int
	// crowd makes a fleet whose members move in step and are seldom at fault, so that thousands take few decisions.
	crowd bool
}

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

// rarely is rarer still in a crowd.
func (d dice) rarely(n int) bool { return d.oneIn(n) && (!d.crowd || d.oneIn(20)) }

func (d dice) grains(most int) time.Duration { return time.Duration(1+d.IntN(most)) * d.grain }

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }

func limit(text string) *intstr.IntOrString {
	if text == "" {
		return nil
	}
	return new(intstr.Parse(text))
}

func (d dice) wave(name string) v1alpha1.Wave {
	wave := v1alpha1.Wave{
		Name: name, BurnIn: lasting(pick(d, 0, d.grains(10), d.grains(30))), MaxConcurrent: limit(pick(d, "", "2", "50%")),
		FailureBudget: limit(pick(d, "", "1", "50%")), MaxUnhealthy: limit(pick(d, "", "", "1", "50%")),
		MinClusters: pick(d, nil, nil, new(int32(0)), new(int32(2))),
	}
	if d.crowd {
		wave.BurnIn, wave.MaxConcurrent = lasting(d.grain), limit("60%")
		wave.FailureBudget, wave.MaxUnhealthy = limit(pick(d, "3", "5%")), limit("1%")
	}
	if d.oneIn(5) {
		wave.Approval = v1alpha1.ManualApproval
	}
	if d.rarely(6) {
		wave.Windows = pick(d, windows...)
	}
	return wave
}

func (d dice) compatibility() (needs v1alpha1.Compatibility) {
	switch d.IntN(8) {
	case 0:
		needs.Kubernetes = ">=1.33.0"
	case 1:
		needs.Distributions = []string{"eks"}
	case 2:
		needs.Companions = []v1alpha1.Companion{{Component: "kiln", AtLeast: "2.0.0"}}
	case 3:
		needs.CRDs = []v1alpha1.ServedCRD{kilns}
	}
	return needs
}

func (t *trial) addCluster() {
	d := t.dice
	t.joined++
	cluster := t.join(fmt.Sprint("c", t.joined), pick(d, t.fleet.Spec.Waves...).Name)
	cluster.Spec.Mode = pick(d, v1alpha1.Push, v1alpha1.Pull, v1alpha1.GitOps)
	cluster.Spec.Channel = pick(d, v1alpha1.Stable, v1alpha1.Stable, v1alpha1.Candidate, v1alpha1.Edge)
	cluster.Status.Version = pick(d, "1.0.0", "1.0.0", "1.0.0", "1.0.0", "1.1.0", "")
	cluster.Status.Facts = &v1alpha1.ClusterFacts{
		KubeVersion: pick(d, "1.32.4", "1.34.1", "1.34.1"), Distribution: pick(d, "eks", "eks", "k3s"),
		Components: []v1alpha1.InstalledComponent{{Name: "kiln", Version: pick(d, "1.9.0", "2.0.0", "2.0.0")}},
		CRDs:       []v1alpha1.CRDFact{{ServedCRD: kilns, Served: !d.oneIn(4)}},
	}
	if d.oneIn(8) {
		cluster.Spec.PinnedVersion = d.pin()
	}
	if !d.crowd && d.oneIn(15) {
		cluster.Spec.Plans.Windows = []v1alpha1.Window{{Start: "11:00", End: "23:00"}}
	}
	page := &page{quirks: map[string]quirk{}, attempts: map[string]int32{}}
	for _, version := range versions {
		if d.rarely(5) {
			page.quirks[version] = quirk(1 + d.IntN(int(quirks)-1))
		}
	}
	t.ledger.pages[cluster], t.Members[fleet.Key(cluster)] = page, t.behaviour(page)
}

func (d dice) pin() v1alpha1.PlatformVersion { return v1alpha1.PlatformVersion(pick(d, versions...)) }

// A quirk is what is special about one cluster's plan for one release.
type quirk int

const (
	plain quirk = iota
	failsOnce
	misbehaves
	hangs
	changesItsPlan
	makesAllowedFix
	// The rest need a person.
	makesOtherFix
	hasManualStep
	isUnknown
	isBlocked
	quirks
)

func (t *trial) behaviour(page *page) Member {
	d := t.dice
	stepTime, changesAt := d.grain, t.Now.Add(d.grains(d.storm))
	m := Member{HeldByViolations: d.oneIn(2)}
	steps := []v1alpha1.StepSummary{{ID: "last"}}
	if !d.crowd {
		stepTime, steps = d.grains(3), []v1alpha1.StepSummary{{ID: "first"}, {ID: "last"}}
		m.Lag = pick(d, 0, time.Second, 40*time.Second)
		m.Skew = pick(d, 0, 0, maxSkew, -maxSkew)
	}
	m.Assess = func(version string) (string, v1alpha1.Assessment) {
		verdict, a := "clear", v1alpha1.Assessment{Steps: slices.Clone(steps)}
		switch page.quirks[version] {
		case changesItsPlan:
			a.Digest = fmt.Sprint(version, t.Now.Before(changesAt))
		case makesAllowedFix:
			verdict, a.Fixes = "manual", []v1alpha1.FixKind{"applyCRDs"}
		case makesOtherFix:
			verdict, a.Fixes = "manual", []v1alpha1.FixKind{"applyCRDs", "recreate"}
		case hasManualStep:
			verdict, a.NeedsPerson, a.Steps[0].Manual = "manual", "It has a manual step.", true
		case isUnknown:
			verdict = "unknown"
		case isBlocked:
			return "blocked", v1alpha1.Assessment{Obstacle: "It is blocked."}
		}
		return verdict, a
	}
	m.Step = func(version string, attempt int32, step v1alpha1.StepSummary) Outcome {
		outcome := Outcome{Took: stepTime}
		switch quirk := page.quirks[version]; {
		case quirk == failsOnce && attempt == 1 && step.ID == "last":
			outcome.Failure = "It broke."
		case quirk == misbehaves && step.ID == steps[0].ID:
			outcome.Violation = &v1alpha1.Violation{Rule: "unavailable", Component: "kiln"}
		case quirk == hangs:
			outcome.Took = time.Duration(d.storm/8) * d.grain
		}
		return outcome
	}
	for d.rarely(2) || len(m.Spells) > 0 && d.oneIn(2) {
		from := monday.Add(d.grains(d.storm) - d.grain)
		spell := Spell{
			Trouble: pick(d, Unhealthy, Unhealthy, Unreachable, Unauthenticated, CRDsMissing, Silent),
			From:    from, To: from.Add(d.grains(pick(d, 1, d.storm/4))), Unnoticed: d.oneIn(3),
		}
		if spell.Trouble == Silent && d.oneIn(2) {
			spell.To = spell.To.Add(2 * t.fleet.Spec.AgentTimeout.Duration)
		}
		m.Spells = append(m.Spells, spell)
	}
	return m
}

func (t *trial) addRelease() {
	if version := pick(t.dice, versions...); t.Release(version) == nil {
		t.publish(version, pick(t.dice, v1alpha1.Stable, pick(t.dice, allChannels...))).Compatibility = t.dice.compatibility()
	}
}

// meddle does one thing that people do to a hub.
func (t *trial) meddle() {
	d := t.dice
	at := d.IntN(len(t.Clusters))
	cluster, release := t.Clusters[at], &t.Releases[d.IntN(len(t.Releases))].Spec
	wave := &t.fleet.Spec.Waves[d.IntN(len(t.fleet.Spec.Waves))]
	// Which wave a failure counts toward, if any, is open until the hub has seen it.
	mayGo := !wentWrong(cluster.Status.Attempt) && len(t.Clusters) > 1
	switch d.IntN(18) {
	case 0, 1, 2:
		t.addRelease()
	case 3, 4:
		if rank := slices.Index(allChannels, release.Channel); rank > 0 {
			release.Channel = allChannels[rank-1]
			t.ledger.promoted(string(release.Version))
		}
	case 5:
		release.Withdrawn = !release.Withdrawn
	case 6:
		cluster.Spec.PinnedVersion = pick(d, "", d.pin())
		cluster.Generation++
	case 7:
		wave.PinnedVersion = pick(d, "", "", d.pin())
	case 8:
		cluster.Spec.Channel = pick(d, allChannels...)
		cluster.Generation++
	case 9:
		t.fleet.Spec.Paused = d.oneIn(2)
	case 10:
		t.addCluster()
	case 11:
		if mayGo {
			t.Clusters = slices.Delete(t.Clusters, at, at+1)
		}
	case 12:
		if mayGo {
			cluster.Spec.Wave, t.ledger.pages[cluster].moved = wave.Name, true
			cluster.Generation++
		}
	case 13:
		t.Approve(t.fleet, v1alpha1.Approval{
			Type: v1alpha1.ExpediteApproval, Version: release.Version, Wave: pick(d, "", wave.Name), Reason: "urgent",
		}, "someone")
	default:
		t.approve(func() bool { return d.oneIn(2) })
	}
}

// approve gives some of the approvals that are waited for, and reports whether it gave any.
func (t *trial) approve(grants func() bool) bool {
	before := len(t.fleet.Spec.Approvals)
	given := map[[2]string]bool{}
	for i, standing := range fleet.Decide(t.State, t.Now).Clusters {
		if standing.Approvable == nil {
			continue
		}
		approval := *standing.Approvable
		what := [2]string{string(approval.Version), approval.Wave + approval.Cluster}
		if attempt := t.Clusters[i].Status.Attempt; attempt.Underway() {
			approval.Confirm = []string{attempt.Steps[0].ID}
			for _, violation := range attempt.Violations {
				approval.Accept = append(approval.Accept, violation.ID)
			}
		}
		if !given[what] && grants() {
			t.Approve(t.fleet, approval, "someone")
		}
		given[what] = true
	}
	for _, rollout := range t.fleet.Status.Rollouts {
		if rollout.Halt != nil && grants() {
			resume := v1alpha1.Approval{Type: v1alpha1.ResumeApproval, Version: v1alpha1.PlatformVersion(rollout.Version)}
			for _, failure := range rollout.Failures {
				resume.Failures = append(resume.Failures, failure.AttemptRef)
			}
			t.Approve(t.fleet, resume, "someone")
		}
	}
	return len(t.fleet.Spec.Approvals) > before
}
