package render

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/once"
	"stile.dev/stile/internal/render/worker"
)

const (
	// keptText is how much YAML is kept parsed, which takes several times that in memory.
	keptText = 32 << 20
	keptFor  = time.Hour
)

// commons hold what owes nothing to any one cluster. A nil result says that the chart looks something up.
type commons struct {
	renders once.Map[worker.Key, *rendered]
	replies once.Map[worker.Key, *worker.Reply]

	visits, done, shared atomic.Uint64
}

func newCommons() *commons {
	c := &commons{}
	c.renders.Bounds = &once.Bounds[*rendered]{Budget: keptText, Life: keptFor, Weigh: func(r *rendered) int {
		if r == nil {
			return 0
		}
		return r.size
	}}
	c.replies.Bounds = &once.Bounds[*worker.Reply]{Budget: keptText / 4, Life: keptFor, Weigh: func(r *worker.Reply) int {
		if r == nil {
			return 0
		}
		return (len(r.Effects) + len(r.Untried)) << 10
	}}
	return c
}

// Visit returns a Renderer for one look at one cluster, in a process that lives long. It shares the workers, and every
// render that looks nothing up, with the other visits. The rest goes with it. It is not closed.
func (r *Renderer) Visit() *Renderer {
	return &Renderer{workshop: r.workshop, visit: fmt.Sprint("visit ", r.commons.visits.Add(1))}
}

// Counts returns how many renders were done, and how many more were spared because another visit had done them.
func (r *Renderer) Counts() (done, shared uint64) {
	return r.commons.done.Load(), r.commons.shared.Load()
}

// share returns another visit's answer to a question, or else does the work. An error may quote a lookup, so it is
// never handed on either.
func share[V any](
	ctx context.Context, kept *once.Map[worker.Key, *V], question worker.Question, work func() (_ *V, lookedUp bool, _ error),
) (result *V, shared bool, err error) {
	question.Job.Cluster = ""
	sum := sha256.New()
	if err := gob.NewEncoder(sum).Encode(question); err != nil {
		return nil, false, err
	}
	first := false
	common, _ := kept.Do(ctx, worker.Key(sum.Sum(nil)), func() (*V, error) {
		var lookedUp bool
		first = true
		if result, lookedUp, err = work(); err != nil || lookedUp {
			return nil, err
		}
		return result, nil
	})
	switch {
	case first:
	case common != nil:
		return common, true, nil
	default:
		result, _, err = work()
	}
	return result, false, err
}

// mayReadRevision reports whether a chart, or a template in the values, names the revision or takes .Release as a whole.
func mayReadRevision(request Request) bool {
	values, err := json.Marshal(request.Component.Values)
	return err != nil || namesRevision(values) ||
		slices.ContainsFunc(request.Chart.Files(), func(file chart.File) bool { return namesRevision(file.Data) })
}

func namesRevision(text []byte) bool {
	count := func(word string) int { return bytes.Count(text, []byte(word)) }
	return count("{{") > 0 && count(".Revision")+count(`"Revision`)+count(".Release")-count(".Release.") > 0
}

// probe asks about a side's values.
func (s side) probe(ctx context.Context, seat *seat, question worker.Question) (*worker.Reply, error) {
	if s.commons == nil {
		return seat.ask(ctx, s, question)
	}
	question.Job = s.job
	reply, _, err := share(ctx, &s.commons.replies, question, func() (*worker.Reply, bool, error) {
		reply, err := seat.ask(ctx, s, question)
		return reply, err == nil && reply.LookedUp, err
	})
	if err != nil {
		return nil, err
	}
	return &worker.Reply{Effects: slices.Clone(reply.Effects), Untried: reply.Untried}, nil
}
