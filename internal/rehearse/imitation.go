package rehearse

import (
	"context"
	"errors"
	"slices"
	"sync"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/deploy"
)

// An imitation stands for every deployer in a plan's run, and sends what that one would send.
type imitation struct {
	*rehearsal
	mutex   sync.Mutex
	courses []*course
}

// A course is one component's way through the hops of a plan.
type course struct {
	play *play
	// hops are those that are still to come, each with its two sides as the sandbox gets them.
	hops []*play
	// installed is nil while there is no release.
	installed *deploy.Release
	// tried is the hop that was last begun, and good the revision before it.
	tried          *play
	revision, good int
}

func newImitation(r *rehearsal, hops []*component.Change) *imitation {
	m := &imitation{rehearsal: r}
	for _, whole := range r.plays {
		if whole.over {
			continue
		}
		own := whole.change.Component()
		c := &course{play: whole, revision: whole.revision}
		if whole.change.From != nil && (whole.inPlace() || whole.change.To == nil) {
			c.installed = &whole.from
		}
		for _, change := range hops {
			if other := change.Component(); other.Name == own.Name && other.Namespace == own.Namespace && other.Chart == own.Chart {
				hop := newPlay(change)
				r.leaveOutUnserved(hop)
				c.hops = append(c.hops, hop)
			}
		}
		// The two ends are those of the whole move, which lack what the sandbox has refused.
		if len(c.hops) > 0 {
			c.hops[0].from, c.hops[0].before, c.hops[len(c.hops)-1].to = whole.from, whole.before, whole.to
			m.courses = append(m.courses, c)
		}
	}
	return m
}

func isOf(change *component.Change, c v1alpha1.Component) bool {
	own := change.Component()
	return own.Name == c.Name && own.Namespace == c.Namespace
}

// with does some work on a component's course. Where two have one name, it is the first that has hops left.
func (m *imitation) with(c v1alpha1.Component, work func(*course) error) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	var found *course
	for _, other := range m.courses {
		if isOf(other.play.change, c) && (found == nil || len(found.hops) == 0 && len(other.hops) > 0) {
			found = other
		}
	}
	if found == nil {
		return act.Fail("the sandbox does not have %s", c.ID)
	}
	if err := work(found); err != nil {
		return act.Fail("%s", found.explain(m.rehearsal, err))
	}
	return nil
}

func (c *course) explain(r *rehearsal, err error) string {
	refusals, _ := errors.AsType[deploy.Refusals](err)
	if causes := r.causes(refusals); len(causes) > 0 {
		return causes[0].Object.String() + ": " + c.play.why(causes[0])
	}
	return c.play.censor.Clean(err.Error())
}

func (m *imitation) nextObjects(of v1alpha1.Component) (objects []component.Object) {
	_ = m.with(of, func(c *course) error { // a step of a component that it does not have is left out
		if len(c.hops) > 0 {
			objects = c.hops[0].to.Objects
		}
		return nil
	})
	return objects
}

// Installed names no object but the CRDs, as nothing else can become ready here.
func (m *imitation) Installed(_ context.Context, job *act.Job) (installed *act.Installed, _ error) {
	err := m.with(job.Component, func(c *course) error {
		if c.installed != nil {
			installed = &act.Installed{Objects: slices.DeleteFunc(slices.Clone(c.installed.Objects), func(o component.Object) bool {
				return !o.IsCRD() || o.Origin != component.FromTemplate
			})}
		}
		return nil
	})
	return installed, err
}

func (m *imitation) Upgrade(ctx context.Context, job *act.Job, upgrade v1alpha1.Upgrade) (act.Outcome, error) {
	if err := job.Save(ctx, func(c *v1alpha1.Checkpoint) {
		c.Release = &v1alpha1.ReleaseCheckpoint{Version: upgrade.From}
	}); err != nil {
		return act.Outcome{}, err
	}
	return act.Done(""), m.with(job.Component, func(c *course) (err error) {
		if len(c.hops) == 0 {
			return errors.New("the plan has more upgrades than the move has hops")
		}
		hop := c.hops[0]
		if hop.to.ForceConflicts = upgrade.ForceConflicts; upgrade.ServerSide {
			hop.to.Options.Apply = component.ServerSide
		}
		if c.tried, c.good = hop, c.revision; c.installed != nil {
			hop.from = *c.installed
		}
		if err = m.standInForHooks(ctx, hop); err == nil && hop.uninstalls() {
			err = errors.Join(m.Cluster.Uninstall(ctx, hop.from), m.AwaitCRDs(ctx, hop.from.Objects))
		}
		if err == nil && hop.inPlace() {
			err, c.revision = m.Cluster.Upgrade(ctx, hop.from, hop.to), c.revision+1
		} else if err == nil {
			c.revision, err = m.Install(ctx, hop.to)
		}
		if err == nil {
			c.installed, c.hops = &hop.to, c.hops[1:]
		}
		return err
	})
}

// RollBack spares the CRDs that the upgrade has brought, as the real deployers do in a plan.
func (m *imitation) RollBack(ctx context.Context, job *act.Job, _ v1alpha1.ReleaseCheckpoint) (act.Outcome, error) {
	return act.Done(""), m.with(job.Component, func(c *course) error {
		if c.tried == nil || !c.tried.inPlace() {
			c.installed = nil
			return nil
		}
		keep := only(component.HelmKeep.Value, "metadata", "annotations", component.HelmKeep.Key)
		for _, object := range c.tried.to.Objects {
			if object.IsCRD() {
				_ = m.patch(ctx, object.Ref, keep) // it may never have been made
			}
		}
		c.installed = &c.tried.from
		return m.Cluster.RollBack(ctx, c.tried.to, c.tried.from, c.good)
	})
}

func (m *imitation) Uninstall(ctx context.Context, job *act.Job) (act.Outcome, error) {
	return act.Done(""), m.with(job.Component, func(c *course) error {
		old := c.play.from
		c.installed, c.hops = nil, nil
		return errors.Join(m.Cluster.Uninstall(ctx, old), m.AwaitCRDs(ctx, old.Objects))
	})
}
