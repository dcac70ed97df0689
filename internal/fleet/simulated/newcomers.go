package simulated

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/fleet"
)

// WithNewcomers returns a state in which the clusters that are only written down, and that no hub has, are healthy and
// like the others. It says in a sentence what it has assumed, or else returns "".
func WithNewcomers(state fleet.State) (_ fleet.State, assumption string) {
	var anyKnown *v1alpha1.FleetCluster
	known := map[string]*v1alpha1.FleetCluster{}
	for _, cluster := range state.Clusters {
		if cluster.Status.Facts != nil {
			anyKnown, known[cluster.Spec.Wave] = cmp.Or(anyKnown, cluster), cmp.Or(known[cluster.Spec.Wave], cluster)
		}
	}
	newcomers := 0
	state.Clusters = slices.Clone(state.Clusters)
	for i, cluster := range state.Clusters {
		if cluster.UID != "" || cluster.Spec.Wave == "" || len(cluster.Status.Conditions) > 0 {
			continue
		}
		newcomer, like := cluster.DeepCopy(), cmp.Or(known[cluster.Spec.Wave], anyKnown, &v1alpha1.FleetCluster{})
		status := &newcomer.Status
		status.Version = cmp.Or(status.Version, like.Status.Version)
		status.Facts = cmp.Or(status.Facts, like.Status.Facts, &v1alpha1.ClusterFacts{})
		for _, of := range conditions {
			status.Conditions = append(status.Conditions, metav1.Condition{Type: string(of), Status: metav1.ConditionTrue})
		}
		state.Clusters[i] = newcomer
		newcomers++
	}
	if newcomers == 0 {
		return state, ""
	}
	subject := component.Count(newcomers, "cluster that is only written down is", "clusters that are only written down are")
	if anyKnown != nil {
		return state, subject + " healthy, and otherwise like the first that has a status, in the same wave if there is one."
	}
	state.Releases = slices.Clone(state.Releases)
	for i := range state.Releases {
		state.Releases[i].Spec.Compatibility = v1alpha1.Compatibility{}
	}
	return state, subject + " healthy, and compatible with every release."
}
