package helm

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"helm.sh/helm/v4/pkg/release/common"
	release "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/act/helm/draft"
	"stile.dev/stile/internal/component"
)

// Upgrade makes one revision, however often it is called. It installs the chart where there is no release.
func (Deployer) Upgrade(ctx context.Context, job *act.Job, to v1alpha1.Upgrade) (act.Outcome, error) {
	return run(ctx, job, func(p *pass) (act.Outcome, error) {
		if p.newest == nil || !p.newest.madeBy(job, installing, upgrading) {
			if err := p.beginUpgrade(ctx, to); err != nil {
				return act.Outcome{}, err
			}
		}
		r := p.newest
		done := act.Done("revision %d is deployed, at %s", r.Version, r.chartVersion)
		earlier := p.history.upTo(r.Version - 1)
		if r.Info.Status == common.StatusDeployed {
			return done, p.store.supersede(ctx, earlier)
		}
		if !r.Info.Status.IsPending() {
			return act.Outcome{}, failure(r)
		}
		base, had, err := p.base(ctx, earlier)
		if _, stage := r.stage(); err == nil && stage == beforeHooks && job.Checkpoint.Unapplied() {
			err = job.Reach(ctx, v1alpha1.Hooks)
		}
		if err != nil {
			return act.Outcome{}, err
		}
		return done, p.deploy(ctx, method{
			serverSide: r.serverSide(), force: to.ForceConflicts, convert: base == nil || !base.serverSide(),
			from: [][]component.Object{had},
		}, had)
	})
}

// base returns the revision that the one after a history upgrades from, with its objects, or nil for an install.
func (p *pass) base(ctx context.Context, h history) (*revision, []component.Object, error) {
	if !h.exists() {
		return nil, nil, nil
	}
	base, err := p.store.summary(ctx, h.current())
	if err != nil {
		return nil, nil, err
	}
	members, err := p.members(base)
	return base, members, err
}

// beginUpgrade stores the new revision as pending. Up to then it changes nothing that a release has.
func (p *pass) beginUpgrade(ctx context.Context, to v1alpha1.Upgrade) error {
	if err := p.makeWay(ctx); err != nil {
		return err
	}
	base, had, err := p.base(ctx, p.history)
	if err != nil {
		return err
	}
	if err := p.saveLastGood(ctx, base); err != nil {
		return err
	}
	order, err := p.order(ctx, to, base, had)
	if err == nil && base == nil {
		err = p.installCRDs(ctx, order, to.ForceConflicts)
	}
	if err != nil {
		return err
	}
	drafted, err := p.draft(ctx, order)
	if err != nil {
		return err
	}
	next, err := parseRevision(drafted.Release)
	if err != nil {
		return err
	}
	members, err := p.members(next)
	if err != nil {
		return err
	}
	// A backup that cannot be made is best known while the plan can still be aborted.
	doomed, err := p.doomed(ctx, pruning{had: had, staying: members})
	if err == nil {
		err = p.backUp(ctx, doomed, false)
	}
	if err != nil {
		return err
	}
	next.ApplyMethod = string(release.ApplyMethodServerSideApply)
	if p.newest != nil {
		next.Version = p.newest.Version + 1
	}
	if base == nil {
		p.open(next, common.StatusPendingInstall, installing)
		if err := p.makeNamespaces(ctx, members, next); err != nil {
			return err
		}
		return p.add(ctx, next)
	}
	p.open(next, common.StatusPendingUpgrade, upgrading)
	next.Labels, next.Info.FirstDeployed = p.newest.Labels, base.Info.FirstDeployed
	if !to.ServerSide && !p.newest.serverSide() {
		next.ApplyMethod = string(release.ApplyMethodClientSideApply)
	}
	return p.add(ctx, next)
}

// add stores a revision as the newest.
func (p *pass) add(ctx context.Context, r *revision) (err error) {
	if err := p.store.add(ctx, p.history, r); err != nil {
		return err
	}
	p.newest = r
	p.history, err = p.store.history(ctx)
	return err
}

// saveLastGood waits where another has changed the release since the step's gates were passed.
func (p *pass) saveLastGood(ctx context.Context, base *revision) error {
	var good v1alpha1.ReleaseCheckpoint
	if base != nil {
		good = v1alpha1.ReleaseCheckpoint{Version: base.chartVersion, Revision: int32(base.Version)}
	}
	if planned := p.Step.Expect.Release; planned != nil && !p.Step.Skips(v1alpha1.WorldGate) && base != nil &&
		(planned.Absent || planned.Version != "" && planned.Version != good.Version) {
		return pause{act.Waiting("the release %s has changed since the plan was made: revision %d is at %s",
			base.Name, base.Version, good.Version)}
	}
	if saved := p.Checkpoint.Release; saved != nil && *saved == good {
		return nil
	}
	return p.Save(ctx, func(c *v1alpha1.Checkpoint) {
		// An install applies CRDs before it has a revision.
		if c.Release == nil && base != nil {
			c.Reached = v1alpha1.Prepared
		}
		c.Release = &good
	})
}

func (p *pass) order(
	ctx context.Context, to v1alpha1.Upgrade, base *revision, had []component.Object,
) (order draft.Order, err error) {
	chart, err := p.Chart(ctx, to.Chart)
	if err != nil {
		return order, err
	}
	order = draft.Order{Name: p.Component.Name, Namespace: p.Component.Namespace, Chart: chart.Files()}
	var values component.Values
	if base != nil {
		values, order.After = base.Config, p.newest.Version
	}
	if values, err = p.Values(ctx, values, to.Values); err != nil {
		return order, err
	}
	p.values = append(p.values, values)
	if order.Values, err = json.Marshal(values); err != nil {
		return order, err
	}
	var names strings.Builder
	for _, object := range had {
		if _, err := p.cluster.Resource(object.Ref); meta.IsNoMatchError(err) {
			continue
		}
		name, _ := json.Marshal(map[string]any{ // it holds only strings
			"apiVersion": object.APIVersion, "kind": object.Kind,
			"metadata": map[string]string{"name": object.Name, "namespace": object.Namespace},
		})
		fmt.Fprintf(&names, "---\n%s\n", name)
	}
	order.Manifest = names.String()
	return order, nil
}

func (p *pass) draft(ctx context.Context, order draft.Order) (draft.Draft, error) {
	drafted, err := draft.Make(ctx, p.server, order)
	if drafted.Refusal != "" {
		err = rejection(drafted.Refusal)
	}
	return drafted, err
}
