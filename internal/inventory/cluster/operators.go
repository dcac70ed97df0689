package cluster

import (
	"cmp"
	"context"
	"regexp"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/secret"
)

var csvVersion = regexp.MustCompile(`[.-]v?(\d+\.\d+.*)$`)

// operators lists what OLM and OpenShift install. They upgrade these themselves, from no chart.
func (r *reader) operators(ctx context.Context) (components []component.Component) {
	subscriptions, _ := r.declarations(ctx, "operators.coreos.com/v1alpha1", "Subscription", "OLM's Subscriptions")
	for _, subscription := range subscriptions {
		c := component.Component{
			Name: subscription.Name, Namespace: subscription.Namespace, Owner: subscription.Ref,
			Chart:   component.At[string](subscription.Body, "spec", "name"),
			NoChart: "OLM installs it from a bundle",
		}
		installed := component.At[string](subscription.Body, "status", "installedCSV")
		if match := csvVersion.FindStringSubmatch(installed); match != nil {
			c.Version = match[1]
		}
		components = append(components, c)
	}
	if r.namespace != "" {
		return components
	}
	operators, _ := r.declarations(ctx, "config.openshift.io/v1", "ClusterOperator", "OpenShift's ClusterOperators")
	for _, operator := range operators {
		c := component.Component{Name: operator.Name, Owner: operator.Ref, NoChart: "it is a part of OpenShift"}
		for _, version := range component.At[[]any](operator.Body, "status", "versions") {
			if component.At[string](version, "name") == "operator" {
				c.Version = component.At[string](version, "version")
			}
		}
		components = append(components, c)
	}
	return components
}

// markK3s finds the releases that a HelmChart of k3s or RKE2 installs. Its job runs the plain helm program.
func (r *reader) markK3s(ctx context.Context, components []component.Component) {
	resource, served := r.apis.Nearest("helm.cattle.io/v1", "HelmChart")
	if !served {
		return
	}
	charts, unseen := r.list(ctx, kube.Query{Resource: resource}, "")
	if unseen.cause != nil {
		r.note(component.Skip{Cause: unseen.of("k3s's HelmCharts") + ", so their releases are shown as Helm's"})
	}
	for _, chart := range charts {
		spec := chart.Body["spec"]
		namespace := cmp.Or(component.At[string](spec, "targetNamespace"), chart.Namespace)
		for i, c := range components {
			if c.Deployer == component.Helm && c.Name == chart.Name && c.Namespace == namespace {
				components[i].Deployer, components[i].Owner = component.K3s, chart.Ref
				components[i].Repository = secret.WithoutLogin(k3sRepository(spec))
			}
		}
	}
}

var ociChart = regexp.MustCompile(`^(oci://.+)/[^/]+$`)

func k3sRepository(spec any) string {
	if match := ociChart.FindStringSubmatch(component.At[string](spec, "chart")); match != nil {
		return match[1]
	}
	return component.At[string](spec, "repo")
}
