package render

import (
	"context"
	"sync"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/render/worker"
)

// A Comparison is both sides of a move. A side that could not be rendered is nil, and has its error.
type Comparison struct {
	Old, New       *component.Rendering
	OldErr, NewErr error
	// Probes is empty unless both sides have objects.
	Probes component.ValueProbes
}

// A pair is the two sides of a comparison, each with the worker that has rendered it. That may be the same one.
type pair struct {
	old, next             side
	oldSeat, nextSeat     *seat
	oldResult, nextResult *rendered
}

// Compare renders both sides, at once if a processor is free, and probes the values.
func (r *Renderer) Compare(ctx context.Context, old, next Request) (c Comparison) {
	var p pair
	p.old, c.OldErr = r.newSide(old)
	p.next, c.NewErr = r.newSide(next)
	var err error
	if p.nextSeat, err = r.pool.take(ctx); err != nil {
		return Comparison{OldErr: err, NewErr: err}
	}
	defer r.pool.release(p.nextSeat)
	renderOld := func() {
		if c.OldErr == nil {
			p.oldResult, c.OldErr = r.render(ctx, p.oldSeat, p.old)
		}
	}
	var group sync.WaitGroup
	if p.oldSeat = r.pool.spare(); p.oldSeat != nil {
		defer r.pool.release(p.oldSeat)
		group.Go(renderOld)
	} else {
		p.oldSeat = p.nextSeat
		renderOld()
	}
	if c.NewErr == nil {
		p.nextResult, c.NewErr = r.render(ctx, p.nextSeat, p.next)
	}
	group.Wait()
	c.Old, c.New = p.old.rendering(p.oldResult), p.next.rendering(p.nextResult)
	if hasObjects(c.Old) && hasObjects(c.New) {
		c.Probes, err = r.probes.Do(ctx, [2]worker.Key{p.old.key, p.next.key}, func() (component.ValueProbes, error) {
			return p.probe(ctx)
		})
		if err != nil {
			c.Probes = unprobed(err)
		}
	}
	return c
}

// CompareStored is Compare where the old side is a release's stored manifest, with the values that it was made from.
// With no old chart to render, a key is reported as ignored only where the manifest shows its value.
func (r *Renderer) CompareStored(
	ctx context.Context, stored *component.Rendering, values component.Values, next Request,
) Comparison {
	c := Comparison{Old: stored}
	s, err := r.newSide(next)
	var seat *seat
	if err == nil {
		seat, err = r.pool.take(ctx)
	}
	if c.NewErr = err; err != nil {
		return c
	}
	defer r.pool.release(seat)
	var result *rendered
	result, c.NewErr = r.render(ctx, seat, s)
	if c.New = s.rendering(result); hasObjects(c.Old) && hasObjects(c.New) {
		if c.Probes, err = probeStored(ctx, seat, s, c, values); err != nil {
			c.Probes = unprobed(err)
		}
	}
	return c
}

func hasObjects(r *component.Rendering) bool { return r != nil && r.Refusal == nil }

func unprobed(err error) component.ValueProbes {
	return component.ValueProbes{Skipped: []string{"Whether the new chart still reads your values: " + err.Error() + "."}}
}
