package simulated

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
)

// monday is when each world begins.
var monday = time.Date(2027, time.March, 1, 9, 0, 0, 0, time.UTC)

func lasting(d time.Duration) metav1.Duration { return metav1.Duration{Duration: d} }

func newWorld(waves ...v1alpha1.Wave) *World {
	return New(fleet.State{Since: monday, Fleets: []v1alpha1.Fleet{{
		ObjectMeta: metav1.ObjectMeta{Name: "main"}, Spec: v1alpha1.FleetSpec{Waves: waves},
	}}}, monday)
}

func (w *World) publish(version string, channel v1alpha1.Channel) *v1alpha1.PlatformReleaseSpec {
	w.Releases = append(w.Releases, v1alpha1.PlatformRelease{
		ObjectMeta: metav1.ObjectMeta{Name: "platform-" + version},
		Spec:       v1alpha1.PlatformReleaseSpec{Version: v1alpha1.PlatformVersion(version), Channel: channel},
	})
	return &w.Releases[len(w.Releases)-1].Spec
}

// join adds the cluster NAME/NAME, which runs 1.0.0.
func (w *World) join(name, wave string) *v1alpha1.FleetCluster {
	cluster := &v1alpha1.FleetCluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: name, Generation: 1},
		Spec:       v1alpha1.FleetClusterSpec{Wave: wave, Mode: v1alpha1.Push, Channel: v1alpha1.Stable},
		Status:     v1alpha1.FleetClusterStatus{Version: "1.0.0", Facts: &v1alpha1.ClusterFacts{KubeVersion: "1.34.0"}},
	}
	w.Clusters = append(w.Clusters, cluster)
	return cluster
}

func (w *World) pass(t testing.TB, d time.Duration) {
	t.Helper()
	if err := w.RunUntil(w.Now.Add(d)); err != nil {
		t.Fatal(err)
	}
}
