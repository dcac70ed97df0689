// Package rehearse runs changes on a throwaway control plane, and holds what it sees there against what was predicted.
// What is observed comes from the API server, never from the hazards.
package rehearse

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/client-go/rest"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/deploy"
)

// manager is the field manager of whatever a rehearsal writes beside the deployer.
const manager = "stile-rehearsal"

// A Lister visits a real cluster's objects of a kind, in all namespaces for "".
type Lister interface {
	Each(ctx context.Context, apiVersion, kind, namespace string, visit func(map[string]any) error) error
}

// Options are the surroundings of a rehearsal.
type Options struct {
	// Source is the cluster that the changes are for, or nil. It is only read.
	Source Lister
	// Progress, if set, is told of each step.
	Progress func(string)
}

// A rehearsal is the changes of one cluster, in one sandbox.
type rehearsal struct {
	*deploy.Cluster
	options Options
	plays   []*play
	// byHand holds the names of the CRDs that were applied beside their deployer.
	byHand map[string]bool
}

// Run rehearses the changes of one cluster, and returns a trial for each. The configuration must be a sandbox's: Run
// writes and deletes freely. An error is the rehearsal's own failure, never the upgrade's.
func Run(ctx context.Context, sandbox *rest.Config, changes []*component.Change, options Options) ([]Trial, error) {
	r, plays, err := withOldSide(ctx, sandbox, changes, options)
	if err != nil {
		return nil, err
	}
	if err := r.through(ctx,
		scene{doing: "Upgrading", take: r.upgrade},
		scene{doing: "Examining", take: r.observe},
		scene{doing: "Rolling back", take: r.rollBack, backwards: true},
	); err != nil {
		return nil, err
	}
	trials := make([]Trial, len(plays))
	for i, p := range plays {
		trials[i] = p.Trial
	}
	return trials, nil
}

// withOldSide makes a sandbox stand as the cluster does before the changes. It returns a play for each, in their order.
func withOldSide(
	ctx context.Context, sandbox *rest.Config, changes []*component.Change, options Options,
) (*rehearsal, []*play, error) {
	cluster, err := deploy.NewCluster(sandbox)
	if err != nil {
		return nil, nil, err
	}
	r := &rehearsal{Cluster: cluster, options: options, byHand: map[string]bool{}}
	plays := make([]*play, len(changes))
	for i, change := range changes {
		plays[i] = newPlay(change)
	}
	r.plays = inOrder(plays)
	return r, plays, r.through(ctx,
		scene{doing: "Preparing for", take: r.setStage},
		scene{doing: "Installing", take: r.install},
		scene{doing: "Adding custom resources to", take: r.populate},
	)
}

// A scene is taken for all the components before the next, as one may bring what another needs.
type scene struct {
	doing     string
	take      func(context.Context, *play) error
	backwards bool
}

func (r *rehearsal) through(ctx context.Context, scenes ...scene) error {
	for _, step := range scenes {
		for i := range r.plays {
			if step.backwards {
				i = len(r.plays) - 1 - i
			}
			p := r.plays[i]
			if p.over {
				continue
			}
			doing := step.doing + " " + p.change.Component().Name
			r.tell(doing)
			if err := errors.Join(step.take(ctx, p), ctx.Err()); err != nil {
				return p.fault(ctx, doing, err)
			}
		}
	}
	return nil
}

func (r *rehearsal) tell(doing string) {
	if r.options.Progress != nil {
		r.options.Progress(doing)
	}
}

func (p *play) fault(ctx context.Context, doing string, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("%s in the sandbox: %s", doing, p.censor.Clean(err.Error()))
}
