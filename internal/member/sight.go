package member

import (
	"cmp"
	"context"
	"slices"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/act/pin"
	"stile.dev/stile/internal/check"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/fleet"
	clusterinventory "stile.dev/stile/internal/inventory/cluster"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/live"
	"stile.dev/stile/internal/plan"
	"stile.dev/stile/internal/planning"
	"stile.dev/stile/internal/record"
)

// A Sight is a cluster as some rights show it.
type Sight struct {
	Site  *act.Site
	Facts fleet.Facts

	spec   v1alpha1.FleetClusterSpec
	name   string
	target check.Target
	// installed is what a plan can move. components has what OLM installs too, which can be a companion.
	installed  component.Inventory
	components []component.Component
}

// Read reads a FleetCluster's cluster, through a site's connection.
func Read(ctx context.Context, site *act.Site, connection *kube.Client, cluster *v1alpha1.FleetCluster) (*Sight, error) {
	s := &Sight{Site: site, spec: cluster.Spec, name: cluster.Name}
	apis, err := connection.APIs()
	if err != nil {
		return nil, err
	}
	if s.target.Live, err = live.Open(ctx, connection); err != nil {
		return nil, err
	}
	if s.installed, err = clusterinventory.Read(ctx, connection, ""); err != nil {
		return nil, err
	}
	s.target.Facts = s.target.Live.Facts()
	s.target.Facts.Distribution = cmp.Or(cluster.Spec.Distribution, s.target.Facts.Distribution)
	s.Facts = fleet.Facts{Served: map[v1alpha1.ServedCRD]bool{}, Environment: record.Environment{
		KubeVersion: connection.Version, Distribution: s.target.Facts.Distribution, Versions: map[string]string{},
		Complete: s.unread() == "",
	}}
	for _, resource := range apis.Resources {
		s.Facts.Served[v1alpha1.ServedCRD{Name: resource.String(), Version: resource.Version}] = true
	}
	for _, c := range s.installed.Components {
		if c.Cluster == "" {
			s.Facts.Versions[c.Chart], s.Facts.Versions[c.Name] = c.Version, c.Version
			s.components = append(s.components, c)
		}
	}
	s.installed.Components = slices.DeleteFunc(s.installed.Components,
		func(c component.Component) bool { return !c.Deployer.Known() })
	return s, nil
}

// unread says why components may be missing, if they may.
func (s *Sight) unread() string {
	if i := slices.IndexFunc(s.installed.Skipped, func(skip component.Skip) bool { return skip.Broken }); i >= 0 {
		return s.installed.Skipped[i].Cause
	}
	return ""
}

// Draft plans a release with the cluster's own settings, and stores nothing. Of the options it takes the plan's name,
// namespace, source and account, the estimates, and windows for a cluster that has none.
func (s *Sight) Draft(ctx context.Context, release *v1alpha1.PlatformRelease, given plan.Options) (planning.Planned, error) {
	checker, request, err := s.question(release)
	if err != nil {
		return planning.Planned{}, err
	}
	settings := s.spec.Plans
	options := planning.Options{Accept: settings.Accept, Options: given}
	options.Cluster, options.Target = s.name, string(release.Spec.Version)
	options.Settle, options.BlockingOperations = plan.DefaultSettle, settings.BlockingOperations
	if settings.Settle != nil {
		options.Settle = settings.Settle.Duration
	}
	if len(settings.Windows) > 0 {
		options.Windows = settings.Windows
	}
	if s.Site.Checkout != "" && s.spec.Git != nil {
		options.Checkout, options.Repository, options.Via = s.Site.Checkout, pin.Reading(s.Site.Means), v1alpha1.ViaCommit
		options.Cluster = cmp.Or(s.spec.Git.Cluster, s.name)
	}
	planned, err := planning.Make(ctx, checker, request, options)
	if err == nil {
		planned.Plan.Spec.Cluster, planned.Plan.Spec.Conduct = s.name, *settings.Conduct.DeepCopy()
	}
	return planned, err
}

// maxFacts is the most components, and the most CRDs, that a status holds.
const maxFacts = 500

// published returns the facts as the hub is told them.
func (s *Sight) published(id string, releases []v1alpha1.PlatformRelease) *v1alpha1.ClusterFacts {
	facts := &v1alpha1.ClusterFacts{
		ID: id, KubeVersion: s.Facts.KubeVersion, Distribution: s.Facts.Distribution,
		Incomplete: !s.Facts.Complete || len(s.components) > maxFacts,
	}
	for _, c := range first(s.components, maxFacts) {
		installed := v1alpha1.InstalledComponent{Name: c.Name, Namespace: c.Namespace, Version: c.Version}
		if c.Chart != c.Name {
			installed.Chart = c.Chart
		}
		facts.Components = append(facts.Components, installed)
	}
	for _, release := range fleet.NewestFirst(releases) {
		for _, crd := range release.Spec.Compatibility.CRDs {
			fact := v1alpha1.CRDFact{ServedCRD: crd, Served: s.Facts.Served[crd]}
			if len(facts.CRDs) < maxFacts && !slices.Contains(facts.CRDs, fact) {
				facts.CRDs = append(facts.CRDs, fact)
			}
		}
	}
	return facts
}
