package cluster

import (
	"cmp"
	"slices"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"stile.dev/stile/internal/chart"
)

// A dependency is an entry of a stored chart's Chart.yaml or Chart.lock.
type dependency struct{ Name, Alias, Repository, Version string }

// installedVersions returns each dependency's version, by alias or name. A range stands for the version in the lock
// file, and is left as it is where that does not tell.
func installedVersions(declared, locked []dependency) map[string]string {
	versions := map[string]string{}
	for _, d := range declared {
		var fitting []string
		for _, entry := range locked {
			// Helm stores an alias in place of the name, and locks by the name.
			isSame := entry.Name == d.Name || d.Alias != "" && entry.Repository == d.Repository
			if isSame && chartutil.IsCompatibleRange(cmp.Or(d.Version, "*"), entry.Version) {
				fitting = append(fitting, entry.Version)
			}
		}
		if fitting = slices.Compact(fitting); chart.IsRange(d.Version) && len(fitting) == 1 {
			d.Version = fitting[0]
		}
		versions[cmp.Or(d.Alias, d.Name)] = d.Version
	}
	return versions
}
