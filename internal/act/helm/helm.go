// Package helm upgrades, rolls back and uninstalls a Helm release, and leaves it so that Helm 3 and 4 carry on with it.
//
// Helm drafts a revision, and its client applies each object. But Helm's own actions cannot be stopped or taken up
// again, so their course is followed here: the revision is stored as pending first, and records how far it has got.
// Any later pass finishes that very revision, with the keys and names that were drawn for it.
package helm

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"helm.sh/helm/v4/pkg/release/common"

	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
)

// Deployer is the act.Deployer of a release that nothing but Helm owns.
type Deployer struct{}

var _ act.Deployer = Deployer{}

// Installed reads the release's storage, whatever drove Helm. It is one request while nothing changes.
func (Deployer) Installed(ctx context.Context, job *act.Job) (*act.Installed, error) {
	s := storeOf(job)
	h, err := s.history(ctx)
	if err != nil || !h.exists() {
		return nil, err
	}
	current, err := s.summary(ctx, h.current())
	if err != nil {
		return nil, err
	}
	installed := &act.Installed{Version: current.chartVersion, Values: current.Config}
	if current.Info.Status == common.StatusDeployed {
		installed.Revision = current.Version
	}
	if newest := h[0]; newest.busy() {
		installed.Unsettled = fmt.Sprintf("revision %d is %s", newest.number, newest.status)
	}
	installed.Objects, err = current.members()
	return installed, err
}

// What a revision that stile has made is for. Its description begins with it.
const (
	installing   = "Install"
	upgrading    = "Upgrade"
	rollingBack  = "Rollback"
	uninstalling = "Uninstall"
)

// byStile is in the description of each revision that stile has made. A label would not do, as Helm hands labels on to
// later revisions.
const byStile = " by stile (plan "

func signature(job *act.Job) string {
	return fmt.Sprintf("%s%s %.8s, step %s)", byStile, job.Plan.Name, job.Plan.UID, job.Step.ID)
}

// madeBy reports whether a job has made the revision, for one of the purposes.
func (r *revision) madeBy(job *act.Job, purposes ...string) bool {
	title, _ := r.stage()
	for _, purpose := range purposes {
		if strings.HasPrefix(title, purpose) && strings.HasSuffix(title, signature(job)) {
			return true
		}
	}
	return false
}

// stiles reports whether any plan has made the revision. A pending one is dead, as a cluster has one run at a time.
func (r *revision) stiles() bool {
	title, _ := r.stage()
	return strings.Contains(title, byStile)
}

func waitingFor(r *revision) act.Outcome {
	return act.Waiting("waiting for revision %d of the release %s, which is %s and not stile's; if its helm has died, "+
		"run helm rollback", r.Version, r.Name, r.Info.Status)
}

func storageNamespace(job *act.Job) string {
	return cmp.Or(job.Component.StorageNamespace, job.Component.Namespace)
}

func title(ref component.Ref) string { return ref.Kind + " " + ref.Name }
