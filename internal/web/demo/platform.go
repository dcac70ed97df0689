package demo

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

// A release is the version 2.minor.patch of the example platform.
type release struct{ minor, patch int }

var firstRelease, brokenRelease = release{3, 0}, release{4, 0}

func (r release) String() string { return fmt.Sprintf("2.%d.%d", r.minor, r.patch) }

func parse(version string) (r release) {
	_, _ = fmt.Sscanf(version, "2.%d.%d", &r.minor, &r.patch) // String has written it
	return r
}

func (r release) components() (all []v1alpha1.ReleasedComponent) {
	for _, c := range [][3]string{
		{"cert-courier", "certs", fmt.Sprintf("1.%d.0", 12+r.minor)},
		{"kiln-operator", "kilns", fmt.Sprintf("1.%d.%d", 5+r.minor, r.patch)},
		{"metrics-relay", "metrics", fmt.Sprintf("0.%d.0", 4+r.minor)},
		{"queue-ui", "queues", fmt.Sprintf("8.%d.5", r.minor)},
	} {
		all = append(all, v1alpha1.ReleasedComponent{Name: c[0], Namespace: c[1], Version: c[2], Repository: "oci://charts.example.org/platform"})
	}
	return all
}

func (r release) object() v1alpha1.PlatformRelease {
	spec := v1alpha1.PlatformReleaseSpec{Version: v1alpha1.PlatformVersion(r.String()), Channel: v1alpha1.Stable, Components: r.components()}
	if r != firstRelease {
		spec.Compatibility.Kubernetes = ">=1.32.0"
	}
	return v1alpha1.PlatformRelease{ObjectMeta: metav1.ObjectMeta{Name: "platform-" + r.String()}, Spec: spec}
}

// A draft is an assessment that is being put together.
type draft struct{ v1alpha1.Assessment }

func (d *draft) step(id, name string, seconds time.Duration) *v1alpha1.StepSummary {
	d.Steps = append(d.Steps, v1alpha1.StepSummary{ID: id, Name: name, ETA: metav1.Duration{Duration: seconds * time.Second}})
	return &d.Steps[len(d.Steps)-1]
}

func (d *draft) find(move *v1alpha1.MoveSummary, hazard string, severity component.Severity, object, message string, advice ...v1alpha1.Advice) {
	d.Findings = append(d.Findings, v1alpha1.FindingSummary{
		Component: move.Name, Hazard: hazard, Severity: string(severity), Object: object, Message: message, Steps: advice,
	})
	if severity == component.Error {
		move.Verdict = string(component.Manual)
	}
}

// assess is what a cluster of some traits would find on its way between two releases.
func assess(from, to release, t traits) (string, v1alpha1.Assessment) {
	var d draft
	before, verdict := from.components(), component.Safe
	for i, c := range to.components() {
		move := v1alpha1.MoveSummary{
			Name: c.Name, Namespace: c.Namespace, From: before[i].Version, To: c.Version, Verdict: string(component.Safe), Rollback: "clean",
		}
		if move.From == move.To {
			continue
		}
		d.prepare(&move, t)
		d.step(c.Name+"-upgrade", "Upgrade "+c.Name+" to "+c.Version, time.Duration(60*(1+i%2)))
		if c.Name == "kiln-operator" {
			d.step("kiln-operator-migrate", "Migrate stored Firings to v1", 60).OneWay = true
			d.Fixes, move.Rollback = append(d.Fixes, "migrateObjects"), v1alpha1.OneWay
		}
		if d.Moves = append(d.Moves, move); component.Verdict(move.Verdict).Rank() < verdict.Rank() {
			verdict = component.Verdict(move.Verdict)
		}
	}
	return string(verdict), d.Assessment
}

// prepare adds what is found of one move, and the steps that come before its upgrade.
func (d *draft) prepare(move *v1alpha1.MoveSummary, t traits) {
	switch {
	case move.Name == "kiln-operator":
		d.find(move, "restart", component.Note, "Deployment kilns/kiln-operator", "Its 2 pods restart, one at a time.")
	case move.Name == "metrics-relay" && t.staleCRD:
		d.find(move, "crd-stale", component.Error, "CRD relays.example.org", "Its spec changes in crds/, and Helm will leave the old one in place.",
			v1alpha1.Advice{
				Description: "Apply the new chart's crds/ first, server-side. The plan does this.",
				Run: "stile crds oci://charts.example.org/platform/metrics-relay@" + move.To +
					" relays.example.org | kubectl apply --server-side --force-conflicts -f -",
			})
		d.step("metrics-relay-crds", "Apply metrics-relay's CRDs", 20)
		d.Fixes = append(d.Fixes, "applyCRDs")
	case move.Name == "queue-ui" && t.ownSelector:
		d.find(move, "immutable-field", component.Error, "Deployment queues/queue-ui",
			"Its spec.selector changes, so the upgrade would fail half way.", v1alpha1.Advice{
				Description: "Delete it just before the upgrade. Its 3 pods are down until that makes them again.",
				Run:         "kubectl -n queues delete deployment queue-ui",
			})
		d.step("queue-ui-recreate", "Delete the Deployment queue-ui", 20)
		d.Fixes, move.Rollback = append(d.Fixes, "recreate"), "manual"
	}
}
