package gather

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
)

// LayOver returns a state with the objects of files in it, as if they had been applied in their order. One that has
// no status keeps that of the object which it replaces, and a Fleet with no approvals keeps those.
func LayOver(state fleet.State, files []HubFile) fleet.State {
	state.Fleets, state.Releases, state.Clusters = slices.Clone(state.Fleets), slices.Clone(state.Releases), slices.Clone(state.Clusters)
	named := map[string][]int{}
	for i, cluster := range state.Clusters {
		named[cluster.Name] = append(named[cluster.Name], i)
	}
	for _, file := range files {
		for i, typed := range file.typed {
			hasStatus := file.Objects[i].Body["status"] != nil
			switch object := typed.DeepCopyObject().(type) {
			case *v1alpha1.PlatformRelease:
				state.Releases = slices.DeleteFunc(state.Releases, func(r v1alpha1.PlatformRelease) bool { return r.Name == object.Name })
				state.Releases = append(state.Releases, *object)
			case *v1alpha1.Fleet:
				state.Fleets = layFleet(state.Fleets, object, hasStatus)
			case *v1alpha1.FleetCluster:
				state.Clusters = layCluster(state.Clusters, named, object, hasStatus)
			}
		}
	}
	Order(&state)
	return state
}

func layFleet(fleets []v1alpha1.Fleet, over *v1alpha1.Fleet, hasStatus bool) []v1alpha1.Fleet {
	at := slices.IndexFunc(fleets, func(f v1alpha1.Fleet) bool { return f.Name == over.Name })
	if at < 0 {
		return append(fleets, *over)
	}
	if !hasStatus {
		over.ObjectMeta, over.Status = fleets[at].ObjectMeta, fleets[at].Status
		if over.Spec.Approvals == nil {
			over.Spec.Approvals = fleets[at].Spec.Approvals
		}
	}
	fleets[at] = *over
	return fleets
}

// layCluster takes a cluster with no namespace for the only one of its name.
func layCluster(
	clusters []*v1alpha1.FleetCluster, named map[string][]int, over *v1alpha1.FleetCluster, hasStatus bool,
) []*v1alpha1.FleetCluster {
	places := named[over.Name]
	if over.Namespace == "" && len(places) == 1 {
		over.Namespace = clusters[places[0]].Namespace
	}
	over.Namespace = cmp.Or(over.Namespace, metav1.NamespaceDefault)
	for _, at := range places {
		if clusters[at].Namespace == over.Namespace {
			if !hasStatus {
				over.ObjectMeta, over.Status = clusters[at].ObjectMeta, clusters[at].Status
			}
			clusters[at] = over
			return clusters
		}
	}
	named[over.Name] = append(places, len(clusters))
	return append(clusters, over)
}
