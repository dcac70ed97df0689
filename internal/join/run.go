package join

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Run makes it all. After a failure it can be prepared and run again.
func (j *Joining) Run(ctx context.Context) error {
	if err := j.hub.apply(ctx, j.namespace...); err != nil {
		return err
	}
	// No account is made in the member for a cluster that the hub will refuse.
	if err := j.store(ctx, client.NewDryRunClient(j.hub.Client)); err != nil {
		return err
	}
	if j.agent != nil {
		return j.runPull(ctx)
	}
	if err := j.member.apply(ctx, j.inMember...); err != nil {
		return err
	}
	if j.login != nil {
		expires, err := j.login.issue(ctx)
		if err != nil {
			return err
		}
		j.noteExpiry(expires)
	}
	// The FleetCluster comes last, so that the controller's first look finds its login.
	if err := j.hub.apply(ctx, j.onHub...); err != nil {
		return err
	}
	return j.store(ctx, j.hub.Client)
}

func (j *Joining) noteExpiry(expires time.Time) {
	if expires.IsZero() {
		j.note("The hub's token does not expire.")
		return
	}
	j.note("The hub's token expires at %s. Run stile fleet join again before then.", moment(expires))
	if time.Until(expires) < j.login.lifetime/2 {
		j.note("This cluster cuts tokens short. With --expires 0 it gives one that lasts, and --mode pull needs none.")
	}
}

func moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 MST") }

// store writes only what has changed of a FleetCluster that exists, so a pin that is set meanwhile stays.
func (j *Joining) store(ctx context.Context, c client.Client) (err error) {
	if j.before == nil {
		err = c.Create(ctx, j.Cluster.DeepCopy())
	} else {
		err = c.Patch(ctx, j.Cluster.DeepCopy(), client.MergeFrom(j.before))
	}
	if err != nil {
		return fmt.Errorf("storing the FleetCluster %s: %w", j.Cluster.Name, err)
	}
	return nil
}

// A Preview is what a Joining would make, with no secret in it.
type Preview struct {
	OnHub, InMember []map[string]any
	// AgentValues are those that stile sets of the agent's chart.
	AgentValues map[string]any
}

// Preview changes nothing.
func (j *Joining) Preview() (p Preview, err error) {
	if p.OnHub, err = censored(slices.Concat(j.namespace, j.onHub, []client.Object{j.Cluster})); err != nil {
		return p, err
	}
	if j.agent != nil {
		p.AgentValues = map[string]any{}
		for _, key := range []string{"accounts", "agent", "image"} {
			p.AgentValues[key] = j.agent.values[key]
		}
	}
	p.InMember, err = censored(j.inMember)
	return p, err
}

func censored(objects []client.Object) (bodies []map[string]any, err error) {
	for _, object := range objects {
		manifest, err := manifestOf(object)
		if err != nil {
			return nil, err
		}
		if secret, isSecret := object.(*corev1.Secret); isSecret && len(secret.Data) > 0 {
			keys := map[string]any{}
			for key := range secret.Data {
				keys[key] = "(left out)" // not base64, so it cannot be applied over a real one
			}
			manifest.Object["data"] = keys
		}
		bodies = append(bodies, manifest.Object)
	}
	return bodies, nil
}
