package kubeapi

import (
	"k8s.io/apimachinery/pkg/api/equality"

	"stile.dev/stile/internal/component"
)

// A Frozen is a field that differs between two versions of an object, and that the API server will not change.
type Frozen struct {
	Field string
	// Unless is set where the outcome depends on what only the cluster knows. It completes "…, unless".
	Unless string
	// Silent marks a change that the server accepts and does not make.
	Silent bool
}

// Immutable returns the fields that keep the API server from updating old to next, after defaulting.
// Custom resources are the crd package's to judge.
func Immutable(old, next component.Object, release Release) []Frozen {
	key := next.Key()
	rule := immutableRules[[2]string{key.Group, key.Kind}]
	if rule == nil {
		return nil
	}
	c := comparison{release: release}
	rule(&c, old.Body, next.Body)
	return c.frozen
}

// A comparison collects the frozen fields of one object.
type comparison struct {
	release Release
	frozen  []Frozen
}

// same notes the field if its two values differ.
func (c *comparison) same(field string, old, next any) {
	if !equal(old, next) {
		c.frozen = append(c.frozen, Frozen{Field: field})
	}
}

// unless notes a field whose change is refused but for a condition that only the cluster knows.
func (c *comparison) unless(field, condition string) {
	c.frozen = append(c.frozen, Frozen{Field: field, Unless: condition})
}

func equal(a, b any) bool { return equality.Semantic.DeepEqual(a, b) }

type immutableRule func(c *comparison, old, next map[string]any)

// typed adapts a rule on API types. An object that does not fit its type is Invalid's to report.
func typed[T any](rule func(c *comparison, old, next *T)) immutableRule {
	return func(c *comparison, oldBody, nextBody map[string]any) {
		if old, next := Decode[T](oldBody), Decode[T](nextBody); old != nil && next != nil {
			rule(c, old, next)
		}
	}
}

var immutableRules = map[[2]string]immutableRule{
	{"apps", "Deployment"}:  frozenSelector,
	{"apps", "DaemonSet"}:   frozenSelector,
	{"apps", "ReplicaSet"}:  frozenSelector,
	{"apps", "StatefulSet"}: typed(frozenStatefulSet),
	{"batch", "Job"}:        typed(frozenJob),
	{"", "Pod"}:             typed(frozenPod),

	{"", "Service"}:       typed(frozenService),
	{"", "Secret"}:        typed(frozenSecret),
	{"", "ConfigMap"}:     typed(frozenConfigMap),
	{"", "ResourceQuota"}: typed(frozenQuota),

	{"", "PersistentVolumeClaim"}:               typed(frozenClaim),
	{"", "PersistentVolume"}:                    typed(frozenVolume),
	{"storage.k8s.io", "StorageClass"}:          typed(frozenStorageClass),
	{"storage.k8s.io", "CSIDriver"}:             typed(frozenCSIDriver),
	{"storage.k8s.io", "VolumeAttributesClass"}: typed(frozenAttributesClass),

	{"resource.k8s.io", "ResourceClaim"}:         typed(frozenResourceClaim),
	{"resource.k8s.io", "ResourceClaimTemplate"}: typed(frozenResourceClaimTemplate),

	{"rbac.authorization.k8s.io", "RoleBinding"}:        typed(frozenBinding),
	{"rbac.authorization.k8s.io", "ClusterRoleBinding"}: typed(frozenBinding),
	{"scheduling.k8s.io", "PriorityClass"}:              typed(frozenPriorityClass),
	{"networking.k8s.io", "IngressClass"}:               frozenText([]string{"spec", "controller"}),
	{"node.k8s.io", "RuntimeClass"}:                     frozenText([]string{"handler"}),
	{"discovery.k8s.io", "EndpointSlice"}:               frozenText([]string{"addressType"}),
	{"apiextensions.k8s.io", "CustomResourceDefinition"}: frozenText(
		[]string{"spec", "scope"}, []string{"spec", "names", "kind"}),
}
