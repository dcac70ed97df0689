package cluster

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/kube"
)

var workloadKinds = []component.Ref{
	{APIVersion: "apps/v1", Kind: "Deployment"}, {APIVersion: "apps/v1", Kind: "StatefulSet"},
	{APIVersion: "apps/v1", Kind: "DaemonSet"}, {APIVersion: "batch/v1", Kind: "CronJob"},
}

// inferredReleases tells the releases whose Secrets could not be seen by the marks that Helm leaves on workloads.
func (r *reader) inferredReleases(ctx context.Context, unseen gap, known []component.Component) []component.Component {
	if unseen.cause == nil {
		return nil
	}
	members := map[component.Key][]component.Object{}
	for _, workload := range r.helmWorkloads(ctx, unseen.namespaces) {
		release := component.Key{
			Name:      workload.Annotation("meta.helm.sh/release-name"),
			Namespace: workload.Annotation("meta.helm.sh/release-namespace"),
		}
		isKnown := slices.ContainsFunc(known,
			sameRelease(component.Component{Name: release.Name, Namespace: release.Namespace}))
		if release.Name != "" && !isKnown && unseen.covers(release.Namespace) {
			members[release] = append(members[release], workload)
		}
	}
	var components []component.Component
	for release, workloads := range members {
		components = append(components, inferRelease(release, workloads))
	}
	return components
}

// helmWorkloads returns what it can: that releases may be missing has been said already.
func (r *reader) helmWorkloads(ctx context.Context, scope []string) (workloads []component.Object) {
	for _, kind := range workloadKinds {
		if resource, served := r.apis.Nearest(kind.APIVersion, kind.Kind); served {
			query := kube.Query{Resource: resource, Labels: "app.kubernetes.io/managed-by=Helm", MetadataOnly: true}
			found, _ := r.list(ctx, query, scope...)
			workloads = append(workloads, found...)
		}
	}
	return workloads
}

func inferRelease(release component.Key, workloads []component.Object) component.Component {
	c := component.Component{
		Name: release.Name, Namespace: release.Namespace, Deployer: component.Helm,
		Skipped: []string{"its values and stored manifest: its release Secret could not be read"},
	}
	charts := map[string]int{}
	for _, workload := range workloads {
		label := cmp.Or(workload.Label("helm.sh/chart"), workload.Label("chart"))
		if chart, _ := component.ParseChartLabel(label); chart != "" {
			charts[label]++
		}
		if workload.Label("helm.toolkit.fluxcd.io/name") != "" {
			c.Deployer = component.Flux
		}
	}
	if len(charts) == 0 {
		c.NoChart = "its release Secret could not be read, and its workloads do not name their chart"
		return c
	}
	// Subcharts label their workloads too. The release's own chart is most often the one that it is named after.
	likeness := func(label string) int {
		switch name, _ := component.ParseChartLabel(label); {
		case name == release.Name:
			return 2
		case strings.Contains(name, release.Name), strings.Contains(release.Name, name):
			return 1
		}
		return 0
	}
	labels := slices.Sorted(maps.Keys(charts))
	best := slices.MaxFunc(labels, func(a, b string) int {
		return cmp.Or(cmp.Compare(likeness(a), likeness(b)), cmp.Compare(charts[a], charts[b]))
	})
	c.Chart, c.Version = component.ParseChartLabel(best)
	if len(labels) > 1 {
		c.Skipped = append(c.Skipped, "which chart it is: its workloads are labelled "+strings.Join(labels, ", "))
	}
	return c
}
