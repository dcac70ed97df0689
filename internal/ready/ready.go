// Package ready tells whether a component's objects are healthy in a cluster, and if not, why.
//
// It judges workloads, CRDs, APIServices and webhooks. Other kinds say nothing dependable: a good claim or load
// balancer may be pending for ever, and a custom resource means what its operator likes. A health check covers those.
package ready

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/secret"
)

// Options say what is asked of a component.
type Options struct {
	// HealthCheck is the text of a Chainsaw test.
	HealthCheck string
	// Rolled asks for every pod to be new and available, as after an upgrade. Without it, workloads need only be
	// available and not in the middle of a rollout.
	Rolled bool
	// Since is when the upgrade began. A Job that had failed by then, or a node that was down, is not its fault.
	Since time.Time
	// Except names objects that are not judged. While a workload is among them, nor is what may need it: webhooks,
	// APIServices and the health check.
	Except []component.Ref
}

const parallelReads = 8

// Check returns the problems of a component, in the order of its objects, which need no Body. An error says that the
// cluster could not be read.
func Check(ctx context.Context, site *act.Site, objects []component.Object, options Options) ([]string, error) {
	r := &reader{site: site, judge: judge{Options: options, now: time.Now()}, members: map[component.Key]bool{}}
	var refs []component.Ref
	for _, object := range objects {
		if slices.ContainsFunc(options.Except, func(ref component.Ref) bool { return ref.Key() == object.Key() }) {
			r.outage = r.outage || object.Is("apps", "Deployment", "StatefulSet", "DaemonSet")
		} else if object.Origin != component.FromHook && object.Name != "" && !r.members[object.Key()] {
			r.members[object.Key()], refs = true, append(refs, object.Ref)
		}
	}
	found := make([][]string, len(refs)+1)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for i, ref := range refs {
		group.Go(func() error {
			problem, err := r.problem(ctx, ref)
			if problem != "" {
				found[i] = []string{title(ref) + " " + problem}
			}
			return err
		})
	}
	group.Go(func() (err error) {
		found[len(refs)], err = r.healthCheck(ctx)
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	problems := slices.Concat(found...)
	for i, problem := range problems {
		problems[i] = secret.Censor{}.Clean(problem)
	}
	return problems, nil
}

func title(ref component.Ref) string {
	if ref.Namespace == "" {
		return ref.Kind + " " + ref.Name
	}
	return ref.Kind + " " + ref.Namespace + "/" + ref.Name
}
