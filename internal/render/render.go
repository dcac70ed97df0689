// Package render turns charts into objects through Helm's SDK, and finds out by altering values which of them
// shape the result. Templates run in child processes, within limits on time, memory and output.
package render

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"sync"

	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/manifest"
	"stile.dev/stile/internal/once"
	"stile.dev/stile/internal/render/worker"
)

// A Renderer is safe for concurrent use. It renders as many charts at once as there are processors, and identical
// requests once, so the Objects of its Renderings are shared and must not be edited.
type Renderer struct {
	*workshop
	// visit is empty but for one that Visit has made.
	visit   string
	renders once.Map[worker.Key, *rendered]
	probes  once.Map[[2]worker.Key, component.ValueProbes]
}

// A workshop is what a Renderer shares with its visits.
type workshop struct {
	pool    pool
	closing sync.Once
	parser  *parser
	commons *commons
}

// rendered is the result of a job.
type rendered struct {
	rendering component.Rendering
	// values are the user's with all the defaults.
	values map[string]any
	// size is that of its text.
	size int
}

// New returns a Renderer. It starts no process until it is used.
func New() *Renderer { return newRenderer(worker.DefaultLimits) }

func newRenderer(limits worker.Limits) *Renderer {
	return &Renderer{workshop: &workshop{
		pool: newPool(runtime.GOMAXPROCS(0), limits), parser: newParser(), commons: newCommons(),
	}}
}

// Close waits for the renders under way, and ends the child processes.
func (r *Renderer) Close() { r.closing.Do(r.pool.close) }

// Render returns what a chart would put in a cluster. A chart that refuses the values gives a Rendering with a
// Refusal; one that is broken, or passes a limit, gives an error.
func (r *Renderer) Render(ctx context.Context, request Request) (*component.Rendering, error) {
	s, err := r.newSide(request)
	if err != nil {
		return nil, err
	}
	seat, err := r.pool.take(ctx)
	if err != nil {
		return nil, err
	}
	defer r.pool.release(seat)
	result, err := r.render(ctx, seat, s)
	return s.rendering(result), err
}

// rendering returns the caller's own copy of a result, or nil for none.
func (s side) rendering(result *rendered) *component.Rendering {
	if result == nil {
		return nil
	}
	rendering := result.rendering
	rendering.Reference, rendering.Skipped = chart.Reference(s.Component), slices.Clone(rendering.Skipped)
	return &rendering
}

func (r *Renderer) render(ctx context.Context, seat *seat, s side) (*rendered, error) {
	work := func() (*rendered, bool, error) { return r.renderAnew(ctx, seat, s) }
	return r.renders.Do(ctx, s.key, func() (*rendered, error) {
		if s.commons == nil {
			result, _, err := work()
			return result, err
		}
		result, shared, err := share(ctx, &s.commons.renders, worker.Question{Job: s.job}, work)
		if shared {
			s.commons.shared.Add(1)
		}
		return result, err
	})
}

func (r *Renderer) renderAnew(ctx context.Context, seat *seat, s side) (_ *rendered, lookedUp bool, _ error) {
	r.commons.done.Add(1)
	reply, err := seat.ask(ctx, s, worker.Question{Task: worker.Render})
	if err != nil {
		return nil, false, s.fault(err)
	}
	output := reply.Output
	result := &rendered{values: output.Values, rendering: component.Rendering{
		Chart: s.own.Info(), Refusal: reply.Refusal, Volatile: output.Volatile, Lookups: output.Lookups,
		StoredSize: output.StoredSize, Skipped: output.Skipped, RepeatedKeys: output.RepeatedKeys,
	}}
	result.size = sizeOf(s.Chart, output)
	if reply.Refusal != nil {
		return result, reply.LookedUp, nil
	}
	objects, fault := r.parser.parse(ctx, s.Chart, output)
	if fault == nil {
		result.rendering.Objects = manifest.Place(objects, s.job.Namespace)
		return result, reply.LookedUp, nil
	}
	if reply, err = seat.ask(ctx, s, worker.Question{Task: worker.Explain}); err != nil {
		return nil, false, s.fault(err)
	} else if reply.Refusal == nil {
		return nil, false, s.fault(fault)
	}
	result.rendering.Refusal = reply.Refusal
	return result, reply.LookedUp, nil
}

// sizeOf counts the chart's files other than templates, for the CRDs, defaults and documents that come from them.
func sizeOf(c *chart.Chart, output worker.Output) (size int) {
	for _, file := range c.Files() {
		if !strings.Contains(file.Name, "templates/") {
			size += len(file.Data)
		}
	}
	for _, file := range output.Files {
		size += len(file.Text)
	}
	return size
}
