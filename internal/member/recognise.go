package member

import (
	"cmp"
	"slices"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act/owner"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/fleet"
	"stile.dev/stile/internal/yamlfile"
)

// A fit is how a cluster's components stand to a release's pins, the worst first.
type fit int

const (
	// behind lacks a component, or has an older version of one.
	behind fit = iota
	// drifted has every version or a later one, and is not exact.
	drifted
	exact
)

// A candidate is a release that a cluster may be running.
type candidate struct {
	version   string
	channel   v1alpha1.Channel
	withdrawn bool
	fit       fit
}

func sameRelease(a, b component.Component) bool {
	return a.Name == b.Name && a.Namespace == b.Namespace
}

func fitOf(pins, installed []component.Component) fit {
	worst := exact
	for _, pin := range pins {
		i := slices.IndexFunc(installed, func(c component.Component) bool { return sameRelease(c, pin) })
		if i < 0 {
			return behind
		}
		has := installed[i]
		// A carried chart with no version is pinned by its files alone, of which a cluster tells nothing.
		versioned := pin.Local == nil || pin.Version != ""
		if versioned && (has.Chart != pin.Chart || !owner.IsVersion(has.Version, pin.Version)) {
			is, wanted := component.ParseVersion(has.Version), component.ParseVersion(pin.Version)
			if has.Chart != pin.Chart || is != nil && wanted != nil && is.LessThan(wanted) {
				return behind
			}
			worst = drifted
		}
		if !sameValues(has.Values, yamlfile.MergeValues(has.Values, pin.Values)) {
			worst = drifted
		}
	}
	return worst
}

// recognise returns the version that a cluster runs, or "". The one that it has stands while its pins do, since a
// release need not name every component, so that several may fit.
func recognise(cluster *v1alpha1.FleetCluster, candidates []candidate, incomplete bool) string {
	status := cluster.Status
	last := status.Attempt
	taken := last != nil && last.Version == status.Version && last.Status == v1alpha1.Completed
	var current *candidate
	var fitting []candidate
	for _, c := range candidates {
		if c.version == status.Version && (current == nil || c.fit > current.fit) {
			current = &c
		}
		if c.fit == exact && !c.withdrawn && !unproven(status, c.version) {
			fitting = append(fitting, c)
		}
	}
	switch {
	// A release that was only found to fit may have been withdrawn for a mistyped version.
	case current != nil && current.fit == exact && (taken || !current.withdrawn):
		return status.Version
	case len(fitting) > 0:
		return slices.MaxFunc(fitting, func(a, b candidate) int {
			return cmp.Or(cmp.Compare(a.likelihood(cluster.Spec), b.likelihood(cluster.Spec)), fleet.Compare(a.version, b.version))
		}).version
	case incomplete, current == nil && taken, current != nil && current.fit != behind:
		return status.Version
	}
	return ""
}

// unproven reports whether a cluster may have a release's pins only because its plan for that failed and stayed.
func unproven(status v1alpha1.FleetClusterStatus, version string) bool {
	last := status.Attempt
	return last != nil && last.Version == version && last.Status == v1alpha1.Failed && !untroubled(status)
}

// likelihood keeps a cluster from being taken for the edge release that has the same pins as its own, after which it
// would be offered nothing older.
func (c candidate) likelihood(spec v1alpha1.FleetClusterSpec) int {
	switch {
	case c.version == string(spec.PinnedVersion):
		return 2
	case c.channel == v1alpha1.Stable, c.channel == "", c.channel == spec.Channel, spec.Channel == v1alpha1.Edge:
		return 1
	}
	return 0
}
