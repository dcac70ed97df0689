// Package planning reads what a plan needs of the world, and has the plan made: the verdicts, the hops of each route,
// the charts, the pins, the nodes and earlier plans.
package planning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/catalog"
	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/check"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/repository"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/plan"
	"stile.dev/stile/internal/recipe"
	"stile.dev/stile/internal/settings"
)

// Options are what the user chooses.
type Options struct {
	// Options.Cluster also chooses among the clusters of a repository.
	plan.Options
	// Context names a cluster that is connected to, where neither Cluster nor a repository does.
	Context string
	// Accept holds words as --accept takes them.
	Accept []string
	// Prune removes what a cluster has and the target lacks. Otherwise that is left alone.
	Prune bool
	// Checkout is a folder of the repository that holds the pins, and Repository how that is read.
	Checkout   string
	Repository repository.Options
	// Via is the way of an EditPin. If it is empty, the deployer decides.
	Via string
	// Settings gives a cluster's windows and blocking operations, where the options have none. It may be nil.
	Settings func(cluster string) settings.Cluster
	// Catalog and Recipe are set where the target is a recipe, whose charts at hand a route may lead through.
	Catalog *catalog.Catalog
	Recipe  *recipe.Recipe
}

// Planned is a plan with what running it takes.
type Planned struct {
	Plan *v1alpha1.UpdatePlan
	// Report has each move as a whole.
	Report assess.Report
	// Hops has each upgrade, install and removal by itself, those of one component in their order.
	Hops []*component.Change
	// Charts holds those that the steps name, by digest.
	Charts map[string]*chart.Chart
	// Secrets is the data of the Secret that plan.ValuesSecret names.
	Secrets map[string][]byte
}

// A reading is the work on one plan.
type reading struct {
	*check.Checker
	Options
	request check.Request
	target  check.Target
	// cluster is the sources' name for it, which may be empty.
	cluster string
	charts  map[string]*chart.Chart
	skipped []string
}

// Make plans the upgrade of one cluster, which it only reads. The request may have no connection to one. The error
// is plan.ErrNothingToDo where nothing moves, and a *plan.Unaccepted where a doubt stands: the Report is set then too.
func Make(ctx context.Context, checker *check.Checker, request check.Request, options Options) (Planned, error) {
	acceptances, waivers, err := plan.ParseAcceptances(options.Accept)
	if err != nil {
		return Planned{}, err
	}
	request.Accept, options.Waivers = slices.Concat(request.Accept, acceptances), slices.Concat(options.Waivers, waivers)
	r := &reading{Checker: checker, Options: options, request: request, charts: map[string]*chart.Chart{}}
	if err := r.prepare(ctx); err != nil {
		return Planned{}, err
	}
	planned := Planned{Charts: r.charts}
	if planned.Report, err = checker.Run(ctx, r.request); err != nil {
		return planned, err
	}
	in, err := r.input(ctx, planned.Report)
	if err != nil {
		return planned, err
	}
	for _, move := range in.Moves {
		for _, hop := range move.Hops {
			planned.Hops = append(planned.Hops, hop.Change)
		}
	}
	r.Namespace = cmp.Or(r.Namespace, ownapi.Namespace)
	r.Cluster = r.clusterName()
	if r.Settings != nil {
		known := r.Settings(cmp.Or(options.Cluster, r.cluster))
		if r.Windows == nil {
			r.Windows = known.Windows
		}
		if r.BlockingOperations == nil {
			r.BlockingOperations = known.BlockingOperations
		}
	}
	planned.Plan, planned.Secrets, err = plan.Make(in, r.Options.Options)
	if errors.Is(err, plan.ErrNothingToDo) && len(in.Skipped) > 0 {
		err = fmt.Errorf("%w; not planned: %s", err, strings.Join(in.Skipped, "; "))
	}
	return planned, err
}

func (r *reading) clusterName() string {
	if r.target.Live == nil {
		return cmp.Or(r.Cluster, r.cluster)
	}
	return cmp.Or(r.Cluster, r.cluster, r.target.Facts.Context, r.Context)
}

func (r *reading) input(ctx context.Context, report assess.Report) (plan.Input, error) {
	in := plan.Input{
		Target: r.request.To.Components, Cluster: r.target.Facts, Incomplete: report.Incomplete,
	}
	for _, skip := range report.Skipped {
		r.skipped = append(r.skipped, strings.TrimPrefix(skip.File+": "+skip.Cause, ": "))
	}
	for _, a := range report.Components {
		if r.isRepeat(a.Change) {
			continue
		}
		move, err := r.move(ctx, a)
		if err != nil {
			return in, err
		}
		in.Moves = append(in.Moves, move)
	}
	if err := r.readCluster(ctx, &in); err != nil {
		return in, err
	}
	in.Skipped = r.skipped
	return in, ctx.Err()
}

// isRepeat reports whether two charts that the user named are one, with the same values. A check takes that for a move.
func (r *reading) isRepeat(c *component.Change) bool {
	return r.request.Direct && !c.Idle && r.target.Live == nil && c.Analysed() && c.New.Chart.Digest != "" &&
		c.Old.Chart.Digest == c.New.Chart.Digest && reflect.DeepEqual(c.From.Values, c.To.Values)
}

func (r *reading) move(ctx context.Context, a assess.Assessment) (move plan.Move, err error) {
	move = plan.Move{Assessment: a, Installed: r.installed(a.Change.Component())}
	hops, err := r.hops(ctx, a)
	if err != nil {
		return move, err
	}
	for _, hop := range hops {
		move.Hops = append(move.Hops, plan.Hop{Assessment: hop, Target: r.pinned(ctx, hop.Change)})
	}
	if !a.Change.Idle {
		move.Pin, move.PinNotes = r.pin(ctx, a.Change.Move)
		move.Obstacle = obstacle(move)
	}
	return move, nil
}
