package run

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/machine"
	"stile.dev/stile/internal/observe"
)

// conductPace is how often a step under way has its violations stored, so that a kill loses few.
const conductPace = 10 * time.Second

// ConductUnobserved is the reason of the event that tells what was not seen, and so not judged.
const ConductUnobserved = "ConductUnobserved"

// A watch follows the conduct of a plan's components from the first pass of a run to its end.
type watch struct {
	mutex   sync.Mutex
	watcher *observe.Watcher
	file    io.WriteCloser
	askedAt time.Time
	// failedAt and failure are those of the last start that failed.
	failedAt time.Time
	failure  error
	over     bool
}

// start returns once the components' state is known, so that nothing that an action causes is missed.
func (w *watch) start(ctx context.Context, r *Runner, plan *v1alpha1.UpdatePlan) error {
	if w.running() != nil || w.over {
		return nil
	}
	if time.Since(w.failedAt) > conductPace {
		if w.failure = w.open(ctx, r, plan); w.failure != nil {
			w.failedAt = time.Now()
		}
	}
	return w.failure
}

func (w *watch) open(ctx context.Context, r *Runner, plan *v1alpha1.UpdatePlan) error {
	if w.file == nil && r.Record != nil {
		file, err := r.Record(plan)
		if err != nil {
			return fmt.Errorf("conduct cannot be recorded: %w", err)
		}
		w.file = file
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	watcher, err := observe.Plan(ctx, r.Site.Config, plan, w.file)
	if err != nil {
		return fmt.Errorf("conduct cannot be watched: %w", err)
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.watcher, w.askedAt = watcher, time.Now()
	return nil
}

func (w *watch) running() *observe.Watcher {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.watcher
}

func (w *watch) update(plan *v1alpha1.UpdatePlan) {
	if watcher := w.running(); watcher != nil {
		watcher.Update(plan)
	}
}

// violations are asked for before each step and at the end, and in between now and then.
func (d *drive) violations(ctx context.Context, kind machine.Kind) (violations []v1alpha1.Violation) {
	w, watcher := &d.conduct, d.conduct.running()
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	switch {
	case watcher == nil:
	case kind == machine.Conclude:
		violations = watcher.Finish(ctx)
		d.stopWatching(ctx)
	case kind == machine.CheckGates, kind == machine.Rest, time.Since(w.askedAt) > conductPace:
		violations, w.askedAt = watcher.Violations(ctx), time.Now()
	}
	return violations
}

// stopWatching tells what went unseen.
func (d *drive) stopWatching(ctx context.Context) {
	w := &d.conduct
	if watcher := w.running(); watcher != nil {
		watcher.Stop()
		unseen := watcher.Skipped()
		if gaps := watcher.Gaps(); len(gaps) > 0 {
			unseen = append(unseen, "Conduct was not observed all the time: the recording shows the gaps")
		}
		if err := watcher.Err(); err != nil {
			unseen = append(unseen, "The recording is cut off: "+err.Error())
		}
		for _, what := range unseen {
			d.publish(ctx, d.current(), machine.Event{Reason: ConductUnobserved, Message: what, Warning: true})
		}
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.file != nil {
		_ = w.file.Close() // each line was written by itself
	}
	w.watcher, w.file, w.over = nil, nil, true
}
