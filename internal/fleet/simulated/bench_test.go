package simulated

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
)

// midRollout has 10,000 clusters of 50 components, 20 releases, and its third wave at work.
func midRollout(b *testing.B) *World {
	var waves []v1alpha1.Wave
	for i := range 5 {
		waves = append(waves, v1alpha1.Wave{
			Name: fmt.Sprint("w", i), BurnIn: lasting(time.Hour), MaxConcurrent: new(intstr.FromString("25%")),
			Windows: []v1alpha1.Window{{Start: "06:00", End: "23:00", TimeZone: "Europe/Berlin"}},
		})
	}
	w := newWorld(waves...)
	served := v1alpha1.ServedCRD{Name: "kilns.example.io", Version: "v1"}
	for minor := range 20 {
		if release := w.publish(fmt.Sprintf("1.%d.0", minor), v1alpha1.Stable); minor%2 == 1 {
			release.Compatibility = v1alpha1.Compatibility{
				Kubernetes: ">=1.31.0 <1.36.0", CRDs: []v1alpha1.ServedCRD{served},
				Companions: []v1alpha1.Companion{{Component: "component-40", AtLeast: "2.1.0"}, {Component: "absent", AtLeast: "1.0.0", Optional: true}},
			}
		}
	}
	var steps []v1alpha1.StepSummary
	for i := range 10 {
		steps = append(steps, v1alpha1.StepSummary{ID: fmt.Sprint("step-", i), ETA: lasting(time.Minute)})
	}
	for i := range 10_000 {
		cluster := w.join(fmt.Sprint("cluster-", i), waves[i%5].Name)
		cluster.Spec.Mode = []v1alpha1.Mode{v1alpha1.Push, v1alpha1.Pull, v1alpha1.GitOps}[i%3]
		if i%49 == 0 {
			cluster.Spec.PinnedVersion = "1.0.0"
		}
		facts := cluster.Status.Facts
		facts.KubeVersion, facts.CRDs = fmt.Sprintf("1.%d.%d", 31+i%4, i%7), []v1alpha1.CRDFact{{ServedCRD: served, Served: i%101 != 0}}
		for c := range 50 {
			facts.Components = append(facts.Components, v1alpha1.InstalledComponent{
				Name: fmt.Sprint("component-", c), Namespace: "platform", Version: fmt.Sprintf("2.%d.0", 1+(i+c)%3),
			})
		}
		w.Members[fleet.Key(cluster)] = Member{Assess: func(string) (string, v1alpha1.Assessment) {
			return "clear", v1alpha1.Assessment{Steps: steps}
		}}
	}
	w.pass(b, 3*time.Hour+35*time.Minute)
	if third := w.Fleets[0].Status.Rollouts[0].Waves[2]; third.Phase != v1alpha1.WaveUpdating || third.Updated == 0 {
		b.Fatalf("the third wave is %+v", third)
	}
	return w
}

// The later waves are 19 releases behind, so each of their clusters is held against all of those.
func BenchmarkDecide(b *testing.B) {
	w := midRollout(b)
	b.ReportAllocs()
	for b.Loop() {
		fleet.Decide(w.State, w.Now)
	}
}
