package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/check"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/fleet"
	clusterinventory "stile.dev/stile/internal/inventory/cluster"
	"stile.dev/stile/internal/live"
	"stile.dev/stile/internal/plan"
	"stile.dev/stile/internal/planning"
	"stile.dev/stile/internal/record"
	"stile.dev/stile/internal/run"
)

const (
	// releaseAnnotation names the release that the controller has made a plan for.
	releaseAnnotation = "stile.dev/release"
	// unsuppliedAnnotation is on a new plan until its Secrets, which it has to own, are stored too.
	unsuppliedAnnotation = "stile.dev/unsupplied"
)

// A sight is a cluster as its account sees it.
type sight struct {
	site      *act.Site
	target    check.Target
	installed component.Inventory
	facts     fleet.Facts
}

func (c *controller) read(ctx context.Context, cluster *v1alpha1.FleetCluster) (s *sight, err error) {
	s = &sight{}
	if s.site, err = c.site(ctx, accountOf(cluster)); err != nil {
		return nil, err
	}
	connection, err := s.site.Reader()
	if err != nil {
		return nil, err
	}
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
	s.facts = fleet.Facts{Served: map[v1alpha1.ServedCRD]bool{}, Environment: record.Environment{
		KubeVersion: connection.Version, Distribution: s.target.Facts.Distribution, Versions: map[string]string{},
		Complete: !slices.ContainsFunc(s.installed.Skipped, func(skip component.Skip) bool { return skip.Broken }),
	}}
	for _, resource := range apis.Resources {
		s.facts.Served[v1alpha1.ServedCRD{Name: resource.String(), Version: resource.Version}] = true
	}
	for _, c := range s.installed.Components {
		if c.Cluster == "" {
			s.facts.Versions[c.Chart], s.facts.Versions[c.Name] = c.Version, c.Version
		}
	}
	// What OLM installs can be a companion, and no plan moves it.
	s.installed.Components = slices.DeleteFunc(s.installed.Components,
		func(c component.Component) bool { return !c.Deployer.Known() })
	return s, nil
}

func (v *survey) draft(ctx context.Context, seen *sight, release *v1alpha1.PlatformRelease) (none planning.Planned, err error) {
	records, err := recordsOf(*release)
	if err != nil {
		return none, err
	}
	target, err := targetOf(release, seen.installed, records)
	if err != nil {
		return none, err
	}
	settings := v.cluster.Spec.Plans
	options := planning.Options{Accept: settings.Accept, Options: plan.Options{
		Name: v.planName(string(release.Spec.Version)), Namespace: v.cluster.Namespace,
		Cluster: v.cluster.Name, Source: v.status.Version, Target: string(release.Spec.Version),
		ServiceAccount: v.cluster.Spec.ServiceAccountName, Settle: plan.DefaultSettle,
		Windows: settings.Windows, BlockingOperations: settings.BlockingOperations,
	}}
	if settings.Settle != nil {
		options.Settle = settings.Settle.Duration
	}
	checker := &check.Checker{Charts: seen.site.Charts, Renderer: v.renderer, Records: records}
	return planning.Make(ctx, checker, check.Request{
		From: seen.installed, To: target, Whole: true,
		Target: func(context.Context, string) (check.Target, error) { return seen.target, nil },
	}, options)
}

// create stores a release's plan, uncommenced, or finishes one whose storing was cut off.
func (v *survey) create(ctx context.Context, seen *sight, release *v1alpha1.PlatformRelease, made *v1alpha1.UpdatePlan) error {
	planned, err := v.draft(ctx, seen, release)
	if err != nil {
		return err
	}
	if made.UID == "" {
		now, err := v.term(ctx)
		if err != nil {
			return err
		}
		*made = *planned.Plan
		made.Spec.Conduct = v.cluster.Spec.Plans.Conduct
		metav1.SetMetaDataAnnotation(&made.ObjectMeta, releaseAnnotation, release.Name)
		metav1.SetMetaDataAnnotation(&made.ObjectMeta, unsuppliedAnnotation, "true")
		metav1.SetMetaDataAnnotation(&made.ObjectMeta, vouchedAnnotation, now.seal)
		if err := v.own.Create(ctx, made); err != nil {
			return fmt.Errorf("storing the plan: %w", err)
		}
		v.event(ctx, v.cluster, corev1.EventTypeNormal, "UpdateAvailable",
			fmt.Sprintf("Release %s is available, with the plan %s.", release.Spec.Version, made.Name))
	}
	seen.site.AtHand = planned.Charts
	supplier := run.Runner{Site: seen.site, Own: seen.site.Client}
	if err := supplier.Supply(ctx, made, planned.Secrets); err != nil {
		return err
	}
	before := made.DeepCopy()
	delete(made.Annotations, unsuppliedAnnotation)
	return v.own.Patch(ctx, made, client.MergeFrom(before))
}
