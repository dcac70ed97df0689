// Package check takes two inventories to a report: it pairs their components, fetches and renders what moved,
// gathers a cluster's evidence, and has each change assessed. All the reading of the world for a verdict is here.
package check

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/live"
	"stile.dev/stile/internal/record"
	"stile.dev/stile/internal/render"
)

// changesAtOnce keeps downloads and requests under way while others render.
const changesAtOnce = 8

// A Checker holds what checks share.
type Checker struct {
	Charts   *chart.Store
	Renderer *render.Renderer
	Records  *record.Set
	// Progress may be nil. It is called from several goroutines.
	Progress func(string)
}

// A Request is one question.
type Request struct {
	From, To component.Inventory
	// Direct says that each side is one chart or file that the user named. The two are then one move, and a side
	// that cannot be read is an error rather than a verdict.
	Direct bool
	// Whole says that the inventories are all that their clusters have.
	Whole bool
	// Sweeping says that the question is about everything, so that what could not be listed leaves it open.
	Sweeping bool
	// Target tells what is known of a cluster of the inventories. It is asked once for each that has a move.
	Target func(ctx context.Context, cluster string) (Target, error)
	// Only narrows the report down to the moves with a side that it holds for. It may be nil.
	Only func(component.Component) bool
	// WithIdle judges the components that stay as they are too, against the Kubernetes of their Target.
	WithIdle    bool
	APIVersions []string
	Accept      []assess.Acceptance
}

// A Target is a cluster that changes are for.
type Target struct {
	Facts component.Cluster
	// Live is nil with no connection to it.
	Live *live.Reader
	// Installed is what the cluster itself says of its components, where From is something else.
	Installed []component.Component
	// Instances is what is known of its custom resources where Live is nil.
	Instances map[string]component.Instances
	// Skipped says why there is no connection, where one was asked for.
	Skipped string
}

// A run is the work on one Request.
type run struct {
	*Checker
	Request
	targets map[string]Target
	idle    []component.Move
	// gone holds the answers of withdrawn, by cluster.
	gone map[string][]component.Object
}

// Run answers a request.
func (c *Checker) Run(ctx context.Context, request Request) (assess.Report, error) {
	r := &run{Checker: c, Request: request, targets: map[string]Target{}, gone: map[string][]component.Object{}}
	changes, err := r.changes(ctx)
	if err == nil {
		err = r.each(ctx, "Rendering", changes, r.load)
	}
	if err == nil {
		err = r.introduce(ctx, changes)
	}
	if err != nil {
		return assess.Report{}, err
	}
	changes = slices.DeleteFunc(changes, func(c *component.Change) bool {
		return r.Only != nil && !r.Only(c.Component()) && (c.From == nil || !r.Only(*c.From))
	})
	assessments := make([]assess.Assessment, len(changes))
	err = r.each(ctx, "Checking", changes, func(ctx context.Context, change *component.Change) error {
		assessments[slices.Index(changes, change)] = r.assess(ctx, change)
		return ctx.Err()
	})
	skipped, incomplete := r.unread()
	return assess.NewReport(assessments, skipped, incomplete), err
}

func (r *run) changes(ctx context.Context) (changes []*component.Change, err error) {
	var moves []component.Move
	if r.Direct {
		moves = []component.Move{newMove(new(r.From.Components[0]), new(r.To.Components[0]))}
		moves[0].Idle = moves[0].Idle && r.WithIdle
	} else {
		moves = Moves(r.From.Components, r.To.Components, r.Records.Replaced)
	}
	for _, move := range moves {
		r.weighCustody(&move, moves)
		if move.Idle && !r.WithIdle {
			r.idle = append(r.idle, move)
			continue
		}
		if move.To == nil && slices.ContainsFunc(r.To.Uninstalled, func(c component.Component) bool {
			return c.Name == move.From.Name && c.Namespace == move.From.Namespace && c.Cluster == move.From.Cluster
		}) {
			move.From.Options.Uninstalls = new(true)
		} else if move.From != nil && r.To.Forgets(*move.From) {
			move.From.Options.Uninstalls = new(false)
		}
		cluster := move.Component().Cluster
		if _, known := r.targets[cluster]; !known && r.Target != nil {
			if r.targets[cluster], err = r.Target(ctx, cluster); err != nil {
				return nil, err
			}
		}
		changes = append(changes, r.newChange(move))
	}
	return changes, nil
}

func (r *run) each(
	ctx context.Context, doing string, changes []*component.Change, work func(context.Context, *component.Change) error,
) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(changesAtOnce)
	var begun atomic.Int32
	for _, change := range changes {
		group.Go(func() error {
			r.progress(fmt.Sprintf("%s %s (%d of %d)", doing, change.Component().Name, begun.Add(1), len(changes)))
			return work(ctx, change)
		})
	}
	return group.Wait()
}

func (c *Checker) progress(line string) {
	if c.Progress != nil {
		c.Progress(line)
	}
}
