package owner

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/gitops"
)

// Remediation says how a HelmRelease would undo a failed upgrade, and what to do about that before one that is one-way.
// It is empty for an object that would not.
func Remediation(release component.Object) string {
	upgrade := gitops.Map(release.Body, "spec", "upgrade")
	remediation := upgrade["remediation"]
	retries := component.At[int64](remediation, "retries")
	if gitops.Text(upgrade, "strategy", "name") == "RetryOnFailure" ||
		retries == 0 && !gitops.True(remediation, "remediateLastFailure") {
		return ""
	}
	undo := "roll back"
	if gitops.Text(remediation, "strategy") == "uninstall" {
		undo = "uninstall"
	}
	return fmt.Sprintf("spec.upgrade.remediation of %s would %s a failed upgrade, and this one is one-way: "+
		"remove it, or set spec.upgrade.strategy.name to RetryOnFailure", Name(release.Ref), undo)
}

// Hindrance says why an upgrade must not be let loose on an object yet, or is empty.
func (o *Owner) Hindrance(upgrade v1alpha1.Upgrade) string {
	if upgrade.WayBack.Outlook != v1alpha1.OneWay {
		return ""
	}
	return Remediation(o.Object)
}

// Lacks names what an upgrade needs of the object besides its pin, and the object does not have. Values are taken on
// trust where some cannot be read.
func (o *Owner) Lacks(ctx context.Context, job *act.Job, upgrade v1alpha1.Upgrade) (lacking []string, err error) {
	if len(o.Declared.Skipped) == 0 {
		if lacking, err = Unmet(ctx, job, o.Declared.Values, upgrade.Values); err != nil {
			return nil, err
		}
	}
	if upgrade.ServerSide && o.Declared.Options.Apply != component.ServerSide {
		lacking = append(lacking, "server-side apply")
	}
	return lacking, nil
}

// OtherChart returns a failure if an upgrade is to another chart than the object's. A new pin would not bring that.
func (o *Owner) OtherChart(chart v1alpha1.Chart) error {
	repository := cmp.Or(o.Declared.Repository, chart.Repository)
	if o.Declared.NoChart != "" || o.Declared.Chart == chart.Name &&
		repository == strings.TrimRight(cmp.Or(chart.Repository, repository), "/") {
		return nil
	}
	return act.Fail("%s installs %s, and the plan is for %s: stile changes a version, and not where a chart comes from",
		o, strings.TrimPrefix(repository+"/"+o.Declared.Chart, "/"), strings.TrimPrefix(chart.Repository+"/"+chart.Name, "/"))
}
