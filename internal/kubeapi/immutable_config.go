package kubeapi

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/utils/ptr"

	"stile.dev/stile/internal/component"
)

// frozenText is the rule for kinds whose frozen fields are plain strings with no default.
func frozenText(paths ...[]string) immutableRule {
	return func(c *comparison, old, next map[string]any) {
		for _, path := range paths {
			if before := component.At[string](old, path...); before != "" {
				c.same(strings.Join(path, "."), before, component.At[string](next, path...))
			}
		}
	}
}

func frozenService(c *comparison, oldService, nextService *corev1.Service) {
	old, next := oldService.Spec, nextService.Spec
	if old.Type == corev1.ServiceTypeExternalName || next.Type == corev1.ServiceTypeExternalName {
		return
	}
	const field = "spec.clusterIP"
	oldIP, nextIP := clusterIP(old), clusterIP(next)
	exposed := next.Type == corev1.ServiceTypeNodePort || next.Type == corev1.ServiceTypeLoadBalancer
	switch {
	case oldIP == nextIP:
	case nextIP == "":
		// The server keeps the address that a Service has, even "None".
		if oldIP == corev1.ClusterIPNone {
			c.frozen = append(c.frozen, Frozen{Field: field, Silent: !exposed})
		}
	case oldIP == "" && nextIP != corev1.ClusterIPNone:
		c.unless(field, "that is the address which it was given")
	default:
		c.frozen = append(c.frozen, Frozen{Field: field})
	}
	// A second family may come and go, and a headless Service has no address to keep.
	if len(old.IPFamilies) > 0 && len(next.IPFamilies) > 0 && oldIP != corev1.ClusterIPNone {
		c.same("spec.ipFamilies", old.IPFamilies[0], next.IPFamilies[0])
	}
	if old.Type == corev1.ServiceTypeLoadBalancer && next.Type == corev1.ServiceTypeLoadBalancer {
		c.same("spec.loadBalancerClass", old.LoadBalancerClass, next.LoadBalancerClass)
		switch {
		case old.ExternalTrafficPolicy != corev1.ServiceExternalTrafficPolicyLocal || next.HealthCheckNodePort == 0:
		case old.HealthCheckNodePort == 0:
			c.unless("spec.healthCheckNodePort", "that is the port which it was given")
		default:
			c.same("spec.healthCheckNodePort", old.HealthCheckNodePort, next.HealthCheckNodePort)
		}
	}
}

func clusterIP(spec corev1.ServiceSpec) string {
	if spec.ClusterIP == "" && len(spec.ClusterIPs) > 0 {
		return spec.ClusterIPs[0]
	}
	return spec.ClusterIP
}

func frozenSecret(c *comparison, old, next *corev1.Secret) {
	c.same("type", cmp.Or(old.Type, corev1.SecretTypeOpaque), cmp.Or(next.Type, corev1.SecretTypeOpaque))
	if ptr.Deref(old.Immutable, false) {
		c.same("immutable", true, ptr.Deref(next.Immutable, false))
		before := withStrings(old.Data, old.StringData)
		// What came in as stringData belongs to no manifest, and stays when it is dropped.
		after := maps.Clone(before)
		maps.DeleteFunc(after, func(key, _ string) bool { _, owned := old.Data[key]; return owned })
		maps.Copy(after, withStrings(next.Data, next.StringData))
		c.same("data", before, after)
		c.emptyData(next.Data != nil && len(before)+len(after) == 0)
	}
}

func withStrings(data map[string][]byte, texts map[string]string) map[string]string {
	all := map[string]string{}
	for key, value := range data {
		all[key] = string(value)
	}
	maps.Copy(all, texts)
	return all
}

func frozenConfigMap(c *comparison, old, next *corev1.ConfigMap) {
	if ptr.Deref(old.Immutable, false) {
		c.same("immutable", true, ptr.Deref(next.Immutable, false))
		c.same("data", old.Data, next.Data)
		c.same("binaryData", old.BinaryData, next.BinaryData)
		c.emptyData(next.Data != nil && len(old.Data)+len(next.Data) == 0)
	}
}

// emptyData notes "data: {}", which the server stores as none and then takes for a change.
func (c *comparison) emptyData(spelt bool) {
	if spelt {
		c.unless("data", "the deployer leaves the empty field out of its patch")
	}
}

func frozenQuota(c *comparison, old, next *corev1.ResourceQuota) {
	slices.Sort(old.Spec.Scopes)
	slices.Sort(next.Spec.Scopes)
	c.same("spec.scopes", old.Spec.Scopes, next.Spec.Scopes)
}

// frozenBinding serves ClusterRoleBindings too, which have the same fields.
func frozenBinding(c *comparison, old, next *rbacv1.RoleBinding) {
	setDefault(&old.RoleRef.APIGroup, rbacv1.GroupName)
	setDefault(&next.RoleRef.APIGroup, rbacv1.GroupName)
	c.same("roleRef", old.RoleRef, next.RoleRef)
}

func frozenPriorityClass(c *comparison, old, next *schedulingv1.PriorityClass) {
	c.same("value", old.Value, next.Value)
	if old.PreemptionPolicy != nil || next.PreemptionPolicy != nil {
		c.same("preemptionPolicy",
			ptr.Deref(old.PreemptionPolicy, corev1.PreemptLowerPriority),
			ptr.Deref(next.PreemptionPolicy, corev1.PreemptLowerPriority))
	}
}
