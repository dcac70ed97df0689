package demo

import (
	"fmt"
	"hash/fnv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/conduct"
	"stile.dev/stile/internal/fleet"
	"stile.dev/stile/internal/fleet/simulated"
)

// traits are how a cluster differs from the usual.
type traits struct {
	pinned, old, unhealthy, unreachable bool
	// staleCRD needs a fix that the policy allows, and ownSelector one that it does not.
	staleCRD, ownSelector bool
	// breaks fails at the broken release, and misbehaves has an outage during each upgrade.
	breaks, misbehaves bool
}

// traitsOf gives the first clusters of a wave its troubles, and a large wave the same again further on.
func traitsOf(wave, place int) traits {
	at := func(inWave, first int) bool { return wave == inWave && place%150 == first }
	return traits{
		breaks: at(0, 0), misbehaves: at(2, 0), ownSelector: at(2, 3), unhealthy: at(2, 6), old: at(2, 9),
		pinned: at(2, 12) || at(3, 4), unreachable: at(3, 7), staleCRD: place%4 == 0,
	}
}

func newWaves() []v1alpha1.Wave {
	wave := func(name string, burnIn time.Duration, atOnce, budget string) v1alpha1.Wave {
		return v1alpha1.Wave{
			Name: name, BurnIn: metav1.Duration{Duration: burnIn},
			MaxConcurrent: new(intstr.Parse(atOnce)), FailureBudget: new(intstr.Parse(budget)),
		}
	}
	waves := []v1alpha1.Wave{
		wave("canary", time.Hour, "1", "0"), wave("staging", 90*time.Minute, "50%", "0"),
		wave("prod-eu", time.Hour, "20%", "20"), wave("prod-us", 30*time.Minute, "20%", "20"),
	}
	waves[3].Approval = v1alpha1.ManualApproval
	return waves
}

// sizesOf shares the clusters out. Each wave has one before any has two.
func sizesOf(clusters int) []int {
	canary := min(clusters, max(1, min(clusters/16, 5)))
	staging := min(clusters-canary, max(1, clusters/7))
	rest := clusters - canary - staging
	europe := min(rest, max(1, rest*45/100))
	return []int{canary, staging, europe, rest - europe}
}

var sites = [][]string{{"canary"}, {"staging"}, {"ams", "fra", "lon"}, {"chi", "nyc", "sfo"}}

func newWorld(clusters int, now time.Time) *simulated.World {
	platform := v1alpha1.Fleet{ObjectMeta: metav1.ObjectMeta{Name: "platform"}, Spec: v1alpha1.FleetSpec{
		Waves: newWaves(), Policy: v1alpha1.FleetPolicy{Fixes: []v1alpha1.FixKind{"applyCRDs", "migrateObjects"}},
	}}
	w := simulated.New(fleet.State{Fleets: []v1alpha1.Fleet{platform}, Releases: []v1alpha1.PlatformRelease{firstRelease.object()}}, now)
	for wave, size := range sizesOf(clusters) {
		for place := range size {
			names := sites[wave]
			name := fmt.Sprintf("%s-%0*d", names[place*len(names)/size], len(fmt.Sprint(max(clusters/2, 10))), place+1)
			t := traitsOf(wave, place)
			cluster := newCluster(name, platform.Spec.Waves[wave].Name, t, now)
			w.Clusters, w.Members[fleet.Key(cluster)] = append(w.Clusters, cluster), behaviourOf(cluster, t, now, clusters)
		}
	}
	return w
}

func newCluster(name, wave string, t traits, now time.Time) *v1alpha1.FleetCluster {
	c := &v1alpha1.FleetCluster{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: "clusters"},
		Spec:       v1alpha1.FleetClusterSpec{Wave: wave, Channel: v1alpha1.Stable, Mode: v1alpha1.Push},
		Status: v1alpha1.FleetClusterStatus{
			Version: firstRelease.String(), Channel: v1alpha1.Stable, Since: new(metav1.NewTime(now.AddDate(0, 0, -23))),
			Facts: &v1alpha1.ClusterFacts{KubeVersion: "1.34.3"},
		},
	}
	if t.pinned {
		c.Spec.PinnedVersion = v1alpha1.PlatformVersion(firstRelease.String())
	}
	if t.old {
		c.Status.Facts.KubeVersion = "1.31.9"
	}
	return c
}

func behaviourOf(c *v1alpha1.FleetCluster, t traits, now time.Time, clusters int) simulated.Member {
	// Each moment at which something happens costs a decision, so a large fleet has few of them.
	grain := 7 * time.Second
	if clusters > 200 {
		grain = time.Minute
	}
	m := simulated.Member{
		Assess: func(version string) (string, v1alpha1.Assessment) {
			return assess(parse(c.Status.Version), parse(version), t)
		},
		Step: func(version string, _ int32, step v1alpha1.StepSummary) (outcome simulated.Outcome) {
			luck := fnv.New32a()
			fmt.Fprint(luck, c.Name, version, step.ID)
			outcome.Took = max((step.ETA.Duration * time.Duration(70+luck.Sum32()%90) / 100).Round(grain), grain)
			switch {
			case t.breaks && version == brokenRelease.String() && step.ID == "kiln-operator-upgrade":
				outcome.Failure = "kiln-operator did not become healthy: its pods crash at start."
			case t.misbehaves && step.ID == "cert-courier-upgrade":
				outcome.Violation = &v1alpha1.Violation{
					Rule: string(conduct.Unavailable), Component: "cert-courier", Reason: "NoReadyPods",
					Message: "The Deployment certs/cert-courier-webhook has 0 of 2 pods ready.",
				}
			}
			return outcome
		},
	}
	switch {
	case t.unhealthy:
		m.Spells = []simulated.Spell{{Trouble: simulated.Unhealthy, From: now.Add(time.Hour), Message: "metrics-relay has 1 of 3 pods ready."}}
	case t.unreachable:
		m.Spells = []simulated.Spell{{Trouble: simulated.Unreachable, From: now.Add(2 * time.Hour), Message: "Its API server does not answer."}}
	}
	return m
}
