package bundle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
	"stile.dev/stile/internal/recipe"
)

// A shipment is the CRDs that a release brings, in any way.
type shipment struct {
	chart *chart.Chart
	crds  []component.Object
	// unseen says why they could not be had, in words that are the same on every machine.
	unseen string
}

// auditCRDs lets the releases own their CRDs for which the registry's ownsCRDs holds.
func (b *builder) auditCRDs(ctx context.Context) error {
	if b.isArgoCD() {
		return nil // it applies every CRD, whoever owns it
	}
	owners := slices.DeleteFunc(slices.Clone(b.refs), func(ref recipe.Ref) bool { return !b.claims(ref) })
	if len(owners) == 0 {
		return nil
	}
	shipments := make([]shipment, len(b.bundle.Releases))
	var group errgroup.Group
	group.SetLimit(8)
	for i, r := range b.bundle.Releases {
		group.Go(func() error {
			shipments[i] = b.ship(ctx, r)
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	var faults []error
	var unseen []string
	for i, r := range b.bundle.Releases {
		isOwner := slices.ContainsFunc(owners, func(ref recipe.Ref) bool { return ref.Name == r.Name })
		if isOwner {
			faults = append(faults, b.audit(i, shipments))
		}
		if shipments[i].unseen != "" && (!isOwner || len(owners) > 1) {
			unseen = append(unseen, r.Name)
		}
	}
	if unseen != nil {
		b.bundle.note(
			"ownsCRDs is not audited against %s, whose objects could not be had: a CRD may be shared with them.",
			component.Join(unseen, "and"))
	}
	return errors.Join(faults...)
}

// claims reports whether the registry's ownsCRDs is about the chart that a component installs.
func (b *builder) claims(ref recipe.Ref) bool {
	entry := b.Catalog.Entries[ref.Name]
	if entry == nil || !entry.OwnsCRDs {
		return false
	}
	audited := entry.Default()
	why := fmt.Sprintf("its version is %q, and the registry's is %q", ref.Version, audited.Version)
	switch {
	case !chart.IsExact(audited.Version):
		why = "the registry pins no exact version"
	case entry.OwnsCRDsOf(ref):
		return true
	case ref.Version == audited.Version:
		why = "its source or its chart is not the registry's"
	}
	b.bundle.note("ownsCRDs has lapsed for %s: %s. An upgrade will not apply its crds/.", ref.Name, why)
	return false
}

func (b *builder) ship(ctx context.Context, r Release) shipment {
	if r.isKustomization() {
		return shipment{unseen: "it is a kustomization"}
	}
	c := component.Component{
		Name: r.Name, Namespace: r.Namespace, Repository: r.Repository, Chart: r.Chart, Version: r.Version,
		Values: r.Values,
	}
	if r.isLocal() {
		c.Local = r.localChart()
	}
	fetched, err := b.charts.Fetch(ctx, c)
	if errors.Is(err, chart.ErrUnreachable) {
		return shipment{unseen: "its chart could not be reached"}
	} else if err != nil {
		return shipment{unseen: "its chart could not be read"}
	}
	rendering, err := b.charts.Render(ctx, c)
	if err != nil || rendering.Refusal != nil {
		return shipment{unseen: "its chart does not render with these values"}
	}
	crds := slices.DeleteFunc(slices.Clone(rendering.Objects), func(o component.Object) bool { return !o.IsCRD() })
	return shipment{chart: fetched, crds: crds}
}

// audit holds one release's claim against what every release ships.
func (b *builder) audit(index int, shipments []shipment) error {
	r, own := &b.bundle.Releases[index], shipments[index]
	entry := b.Catalog.Entries[r.Name]
	at := entry.Place.At("ownsCRDs")
	owned := &OwnedCRDs{ExcludeSubcharts: entry.OwnsCRDsExcludeSubcharts}
	for _, object := range own.crds {
		switch {
		case object.Origin != component.FromCRDsFolder || slices.Contains(owned.Names, object.Name):
			continue
		case isBelow(own.chart, object.Source, owned.ExcludeSubcharts):
			owned.Partial = true
			continue
		case crd.Parse(object).Webhook != nil:
			return at.Errorf("%q cannot own its CRDs: %s converts by webhook, and a forced apply would wipe its "+
				"injected CA; remove ownsCRDs", r.Name, object.Name)
		}
		isSame := func(other component.Object) bool { return other.Name == object.Name }
		for i, other := range shipments {
			if i != index && slices.ContainsFunc(other.crds, isSame) {
				return at.Errorf("%q cannot own its CRDs: %q ships %s too; remove ownsCRDs or, if a subchart "+
					"brings it, name that in ownsCRDsExcludeSubcharts",
					r.Name, b.bundle.Releases[i].Name, object.Name)
			}
		}
		owned.Names = append(owned.Names, object.Name)
	}
	slices.Sort(owned.Names)
	if own.unseen != "" {
		owned.Partial = len(owned.ExcludeSubcharts) > 0
		b.bundle.note("ownsCRDs of %s is not audited, and rests on the registry's word alone: %s.", r.Name, own.unseen)
	} else if owned.Names == nil {
		return at.Errorf("%q cannot own its CRDs: with these values its chart has none in crds/; remove ownsCRDs",
			r.Name)
	}
	if r.OwnedCRDs = owned; b.Deployer == component.Flux && owned.Partial {
		b.bundle.note("ownsCRDs has lapsed for %s: Flux would replace the CRDs of %s too, which are excluded. "+
			"Apply its own by hand.", r.Name, component.Join(owned.ExcludeSubcharts, "and"))
	}
	return nil
}

// isBelow reports whether a file, named as top/charts/ALIAS/crds/FILE, lies in a subchart with one of the names.
func isBelow(top *chart.Chart, source string, names []string) bool {
	for steps := strings.Split(source, "/")[1:]; len(steps) > 2 && steps[0] == "charts"; steps = steps[2:] {
		if top = top.Dependency(steps[1]); top == nil {
			return false
		} else if slices.Contains(names, top.Info().Name) {
			return true
		}
	}
	return false
}
