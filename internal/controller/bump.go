package controller

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/internal/component"
)

// A bump is one chart of a HelmRelease or an Application whose version changes.
type bump struct {
	component.Component
	from string
	// source names the HelmRepository that has the chart's address.
	source client.ObjectKey
}

func bumpsOf(old, next *unstructured.Unstructured) (bumps []bump) {
	before := chartsOf(old)
	for _, now := range chartsOf(next) {
		ofChart := func(b bump) bool { return b.Chart == now.Chart }
		unchanged := func(b bump) bool { return ofChart(b) && b.Version == now.Version }
		if i := slices.IndexFunc(before, ofChart); i >= 0 && !slices.ContainsFunc(before, unchanged) {
			now.from = before[i].Version
			bumps = append(bumps, now)
		}
	}
	return bumps
}

func chartsOf(owner *unstructured.Unstructured) (charts []bump) {
	spec := owner.Object["spec"]
	if chart := component.Get(spec, "chart", "spec"); owner.GetKind() == "HelmRelease" {
		found := bump{Component: component.Component{
			Name: cmp.Or(component.At[string](spec, "releaseName"), owner.GetName()), Deployer: component.Flux,
			Chart: component.At[string](chart, "chart"), Version: component.At[string](chart, "version"),
			Owner: component.Ref{Name: owner.GetName()},
		}}
		if source := component.Get(chart, "sourceRef"); component.Get(source, "kind") == "HelmRepository" {
			found.source.Name = component.At[string](source, "name")
			found.source.Namespace = cmp.Or(component.At[string](source, "namespace"), owner.GetNamespace())
		}
		return []bump{found}
	}
	for _, source := range append(slices.Clip(component.At[[]any](spec, "sources")), component.Get(spec, "source")) {
		if chart := component.At[string](source, "chart"); chart != "" {
			charts = append(charts, bump{Component: component.Component{
				Name: cmp.Or(component.At[string](source, "helm", "releaseName"), owner.GetName()), Deployer: component.ArgoCD,
				Chart: chart, Version: component.At[string](source, "targetRevision"),
				Repository: component.At[string](source, "repoURL"), Owner: component.Ref{Name: owner.GetName()},
			}})
		}
	}
	return charts
}

// locate fills in the repository, which a built-in record needs to know its chart from another of that name.
func (b *bump) locate(ctx context.Context, reader client.Reader) error {
	if b.source.Name == "" || reader == nil {
		return nil
	}
	source := &unstructured.Unstructured{}
	source.SetAPIVersion("source.toolkit.fluxcd.io/v1")
	source.SetKind("HelmRepository")
	err := reader.Get(ctx, b.source, source)
	b.Repository = component.At[string](source.Object, "spec", "url")
	return client.IgnoreNotFound(err)
}
