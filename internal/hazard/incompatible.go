package hazard

import (
	"fmt"

	"github.com/Masterminds/semver/v3"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/remedy"
)

// Incompatible is the id of findings on what a chart or a record needs of its cluster.
const Incompatible = "incompatible"

var incompatible = Hazard{
	ID: Incompatible,
	Doc: `The new version does not fit the cluster: the chart's kubeVersion, or a record's requires, is not met. That
blocks the upgrade. Take the nearest version that fits, or upgrade Kubernetes or the companion first. A record's check
that fails on the cluster's objects is reported here too, as an error that can be fixed in place.`,
	blind:        true,
	ofKubernetes: true,
	find: func(c *change) []component.Finding {
		if c.New == nil || Fits(c.New.Chart, c.Cluster.ToKubeVersion) {
			return nil
		}
		return []component.Finding{Unmet("kubeVersion", fmt.Sprintf("The chart needs Kubernetes %s, and the cluster's is %s.",
			c.New.Chart.KubeVersion, c.Cluster.ToKubeVersion))}
	},
}

// Fits reports whether a chart accepts a Kubernetes version. Every chart accepts one that is not known.
func Fits(chart component.ChartInfo, kubeVersion string) bool {
	version := component.ParseVersion(kubeVersion)
	wanted, err := semver.NewConstraint(chart.KubeVersion)
	if version == nil || err != nil {
		return true
	}
	// A vendor's suffix, as in v1.31.4-eks-2d5f260, marks no prerelease.
	return wanted.Check(semver.New(version.Major(), version.Minor(), version.Patch(), "", ""))
}

// Unmet is the finding for a requirement that the cluster does not meet.
func Unmet(field, message string) component.Finding {
	return component.Finding{
		Hazard: Incompatible, Severity: component.Error, Blocks: true, Field: field, Message: message,
		Headline: "take a version that fits the cluster",
		Steps:    steps(remedy.Edit("take-fitting-version", "Take a version that fits, or first upgrade what it needs.")),
	}
}

// FailedCheck is the finding for a record's check that does not hold.
func FailedCheck(id, description string, failing component.Sample) component.Finding {
	return component.Finding{
		Hazard: Incompatible, Severity: component.Error, Field: "checks." + id,
		Headline: "meet the record's preconditions",
		Message:  fmt.Sprintf("%s That does not hold for %s.", sentence(description), named(failing)),
		Steps:    steps(remedy.Advice("meet-precondition", "Change those objects, or wait for them, and check again.")),
	}
}
