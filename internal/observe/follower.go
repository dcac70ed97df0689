package observe

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"stile.dev/stile/internal/conduct"
	"stile.dev/stile/internal/kube"
)

const (
	// lag is how long news of a component waits for the news of nodes and pods that may explain it.
	lag = 2 * time.Second
	// tick is how often what has waited is passed on. It makes no request.
	tick = 200 * time.Millisecond
	// longestCut is how long a watch may be down before that is a gap even if it is resumed, for its times are lost.
	longestCut   = 10 * time.Second
	flushTimeout = 30 * time.Second
)

// A follower feeds a model from streams. Nodes and pods reach the model at once. All else waits in a queue, and is
// then judged as of the time that it came, so that even the shortest flap is kept.
type follower struct {
	streams []*stream
	cancel  context.CancelFunc
	running sync.WaitGroup

	// telling is held while observations are made and passed on, which keeps them in order.
	telling sync.Mutex
	sink    func(conduct.Observation)

	mutex sync.Mutex
	model *model
	queue []news
	// passed is the model's time, and heard that of the last word from the cluster.
	passed, heard time.Time
	cuts          map[*stream]*cut
	// mended is when a stream last came back. What it then delivers is waited for.
	mended time.Time
	inGap  bool
	// short says that a workload has been short of pods since nodes and pods were last known to be current.
	short bool
}

type news struct {
	at    time.Time
	apply func(time.Time) []conduct.Observation
}

type cut struct {
	since, noticed time.Time
	err            error
	isGap          bool
}

// follow starts the watches of a reading, which the model has begun with. They end with stop.
func follow(ctx context.Context, r *reading, m *model, begun time.Time, sink func(conduct.Observation)) *follower {
	f := &follower{streams: r.streams, sink: sink, model: m, passed: begun, heard: begun, cuts: map[*stream]*cut{}}
	r.facts = nil
	ctx, f.cancel = context.WithCancel(context.WithoutCancel(ctx))
	for _, s := range f.streams {
		f.running.Go(func() { s.run(ctx, f) })
	}
	f.running.Go(func() {
		for ticks := time.Tick(tick); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
				f.release(f.horizon(), false)
			}
		}
	})
	return f
}

func (f *follower) stop() {
	f.cancel()
	f.running.Wait()
}

func (f *follower) changed(object fact, deleted bool) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.heard = time.Now()
	switch object := object.(type) {
	case *pod:
		f.model.learnPod(f.heard, *object, deleted)
	case *node:
		for _, event := range f.model.learnNode(f.heard, *object, deleted) {
			f.say(conduct.Observation{Node: object.name, Event: event})
		}
	case *workload:
		f.short = f.short || object.missing() > 0
		f.enqueue(func(at time.Time) []conduct.Observation { return f.model.applyWorkload(at, object, deleted) })
	case *report:
		f.enqueue(func(at time.Time) []conduct.Observation { return f.model.applyReport(at, *object, deleted) })
	}
}

func (f *follower) enqueue(apply func(time.Time) []conduct.Observation) {
	f.queue = append(f.queue, news{time.Now(), apply})
}

func (f *follower) say(o conduct.Observation) {
	f.enqueue(func(at time.Time) []conduct.Observation {
		o.Time = at
		return []conduct.Observation{o}
	})
}

func (f *follower) cut(s *stream, err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.cuts[s] == nil {
		f.cuts[s] = &cut{since: f.heard, noticed: time.Now()}
	}
	f.cuts[s].err = err
}

func (f *follower) lost(s *stream, err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.cuts[s].isGap = true
	f.openGap(s, f.cuts[s].since, err)
}

func (f *follower) openGap(s *stream, since time.Time, err error) {
	if !f.inGap {
		message := fmt.Sprintf("The watch of %s was lost: %s.", s, kube.Why(err))
		cause := conduct.Cause{Reason: "WatchLost", Message: message}
		f.say(conduct.Observation{Event: conduct.Gap, Since: since, Cause: cause})
	}
	f.inGap = true
}

func (f *follower) restored(s *stream) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.cuts[s] != nil {
		delete(f.cuts, s)
		f.mended = time.Now()
		f.closeGap()
	}
}

func (f *follower) closeGap() {
	if f.inGap && len(f.cuts) == 0 {
		f.inGap = false
		f.say(conduct.Observation{Event: conduct.Resumed})
	}
}

// horizon returns the time up to which news can be judged: none while a watch is down that may soon be back.
func (f *follower) horizon() time.Time {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	now := time.Now()
	waiting := now.Sub(f.mended) < lag || len(f.cuts) > 0 && now.Sub(f.mended) < longestCut
	for s, c := range f.cuts {
		if now.Sub(c.noticed) < longestCut {
			waiting = true
		} else if !c.isGap {
			c.isGap = true
			f.openGap(s, c.since, c.err)
		}
	}
	// Watches that keep being cut must not hold everything up.
	if waiting {
		return now.Add(-lag - longestCut)
	}
	return now.Add(-lag)
}

// release passes on the news up to a time. The model is told of time itself once a second, or if exact is set.
func (f *follower) release(until time.Time, exact bool) {
	f.telling.Lock()
	defer f.telling.Unlock()
	f.mutex.Lock()
	var all []conduct.Observation
	due := 0
	for ; due < len(f.queue) && !f.queue[due].at.After(until); due++ {
		all = append(all, f.queue[due].apply(f.queue[due].at)...)
	}
	f.queue = slices.Delete(f.queue, 0, due)
	if since := until.Sub(f.passed); (since >= time.Second || exact && since > 0) && len(f.cuts) == 0 {
		f.passed, all = until, append(all, f.model.pass(until)...)
	}
	f.mutex.Unlock()
	for _, o := range all {
		f.sink(o)
	}
}

// flush passes on all that happened before the call, and returns the time that is reached. What cannot be made sure of
// is a gap.
func (f *follower) flush(ctx context.Context) time.Time {
	ctx, cancel := context.WithTimeout(ctx, flushTimeout)
	defer cancel()
	failed, err := f.catchUp(ctx, false)
	f.mutex.Lock()
	until, short := time.Now(), f.short
	f.short = false
	f.mutex.Unlock()
	if err == nil && short {
		failed, err = f.catchUp(ctx, true)
	}
	if err != nil {
		f.mutex.Lock()
		f.openGap(failed, f.heard, err)
		f.closeGap()
		until = time.Now()
		f.mutex.Unlock()
	}
	f.release(until, true)
	return until
}

func (f *follower) catchUp(ctx context.Context, explaining bool) (*stream, error) {
	var group errgroup.Group
	errs := make([]error, len(f.streams))
	for i, s := range f.streams {
		if s.explains == explaining {
			group.Go(func() error {
				errs[i] = s.catchUp(ctx)
				return errs[i]
			})
		}
	}
	if group.Wait() == nil {
		return nil, nil
	}
	i := slices.IndexFunc(errs, func(err error) bool { return err != nil })
	return f.streams[i], errs[i]
}
