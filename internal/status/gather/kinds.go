package gather

import (
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/status"
)

// A kind is one whose objects a status takes beside the components.
type kind struct {
	kube.Resource
	take func(*status.Facts, json.RawMessage) error
}

func resource(group, version, kind, plural string, namespaced bool) kube.Resource {
	return kube.Resource{
		GroupVersionKind: schema.GroupVersionKind{Group: group, Version: version, Kind: kind},
		Plural:           plural, Namespaced: namespaced,
	}
}

var (
	plans = kind{
		resource(v1alpha1.GroupVersion.Group, v1alpha1.GroupVersion.Version, "UpdatePlan", "updateplans", true), takePlan,
	}
	releases = kind{resource("config.openshift.io", "v1", "ClusterVersion", "clusterversions", false), takeRelease}
	pools    = kind{
		resource("machineconfiguration.openshift.io", "v1", "MachineConfigPool", "machineconfigpools", false), takePool,
	}
	kinds = []kind{plans, releases, pools}
)

func takePlan(facts *status.Facts, text json.RawMessage) error {
	plan := &v1alpha1.UpdatePlan{}
	err := json.Unmarshal(text, plan)
	facts.Plans = append(slices.DeleteFunc(facts.Plans, func(other *v1alpha1.UpdatePlan) bool {
		return other.Name == plan.Name && other.Namespace == plan.Namespace
	}), plan)
	return err
}

func takeRelease(facts *status.Facts, text json.RawMessage) error {
	facts.Release = &status.Release{}
	return json.Unmarshal(text, facts.Release)
}

func takePool(facts *status.Facts, text json.RawMessage) error {
	var pool status.Pool
	err := json.Unmarshal(text, &pool)
	facts.Pools = append(slices.DeleteFunc(facts.Pools, func(other status.Pool) bool {
		return other.Metadata == pool.Metadata
	}), pool)
	return err
}
