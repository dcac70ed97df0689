package join

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
)

func TestAClustersPlace(t *testing.T) {
	member := func(namespace, name, id string, mode v1alpha1.Mode) *v1alpha1.FleetCluster {
		c := &v1alpha1.FleetCluster{ObjectMeta: named(namespace, name), Spec: v1alpha1.FleetClusterSpec{
			Mode: mode, Wave: "canary", Channel: v1alpha1.Edge, PinnedVersion: "1.0.0",
		}}
		c.Status.Facts = &v1alpha1.ClusterFacts{ID: id}
		return c
	}
	busy := member("b", "busy", "4", v1alpha1.Push)
	busy.Status.Attempt = &v1alpha1.Attempt{}
	state := fleet.State{
		Fleets: []v1alpha1.Fleet{{
			ObjectMeta: metav1.ObjectMeta{Name: "main"}, Spec: v1alpha1.FleetSpec{Waves: []v1alpha1.Wave{{Name: "canary"}, {Name: "prod"}}},
		}},
		Clusters: []*v1alpha1.FleetCluster{
			member("a", "old", "1", v1alpha1.Push), member("b", "old", "2", v1alpha1.Push), member("p", "agent", "3", v1alpha1.Pull),
			busy, member("a", "unseen", "", v1alpha1.Push), member("b", "unseen", "", v1alpha1.Push), member("s", "own", "", v1alpha1.Local),
		},
	}
	for _, c := range []struct {
		id    string
		place Place
		want  string
	}{
		{"9", Place{Name: "new"}, "stile-cluster-new/new main prod stable Push "},
		{"9", Place{Name: strings.Repeat("x", 63)}, "xxxx-"},
		{"2", Place{Name: "old"}, "b/old main canary edge Push 1.0.0"},
		{"1", Place{Name: "old", Wave: "prod", Channel: "stable", Mode: "GitOps"}, "a/old main prod stable GitOps 1.0.0"},
		{"9", Place{Name: "unseen", Namespace: "b"}, "b/unseen main canary"},
		{"hub", Place{Name: "own"}, "s/own main canary edge Local"},

		{"1", Place{Name: "new"}, "joined already, as a/old"},
		{"1", Place{Name: "old", Namespace: "b"}, "joined already, as a/old"},
		{"hub", Place{Name: "new", Mode: "Local"}, "joined already, as s/own"},
		{"9", Place{Name: "old"}, "a/old is another cluster"},
		{"9", Place{Name: "unseen"}, "several clusters"},
		{"9", Place{Name: "new", Mode: "Local"}, "is for the hub itself"},
		{"9", Place{Name: "New"}, "cannot be a cluster's name"},
		{"9", Place{Name: "new", Wave: "late"}, "one of canary, prod"},
		{"9", Place{Name: "new", Fleet: "other"}, "one of main"},
		{"9", Place{Name: "new", Namespace: "p", Mode: "Pull"}, "each needs its own"},
		{"3", Place{Name: "agent", Mode: "Push"}, "have it leave"},
		{"4", Place{Name: "busy", Mode: "GitOps"}, "is being upgraded"},
	} {
		cluster, _, err := place(state, "hub", c.id, c.place)
		got := fmt.Sprint(err)
		if err == nil {
			s := cluster.Spec
			got = fmt.Sprintln(fleet.Key(cluster), s.Fleet, s.Wave, s.Channel, s.Mode, s.PinnedVersion)
		}
		if !strings.Contains(got, c.want) || err == nil && len(cluster.Namespace) > 63 {
			t.Errorf("%s as %+v: got %q, want %q", c.id, c.place, got, c.want)
		}
	}
}

func TestNamesAndImages(t *testing.T) {
	for context, want := range map[string]string{
		"arn:aws:eks:eu-west-1:1:cluster/Prod_1": "prod-1", "admin@prod": "prod", "gke_shop_europe-west1_a": "gke-shop-europe-west1-a",
	} {
		if got := NameFor(context); got != want {
			t.Errorf("%s: got %s", context, got)
		}
	}
	for image, want := range map[string]string{
		"host:5000/stile":            "map[image:map[digest: repository:host:5000/stile tag:]]",
		"host:5000/stile:1@sha256:0": "map[image:map[digest:sha256:0 repository:host:5000/stile tag:1]]",
	} {
		if got := fmt.Sprint(imageValues(image)); got != want {
			t.Errorf("%s: got %s", image, got)
		}
	}
}
