// Package once does identical work once, however many goroutines ask for it.
package once

import (
	"container/list"
	"context"
	"sync"
	"time"
)

// A Map remembers the result of the work for each key. The zero value is ready to use, and forgets nothing.
type Map[K comparable, V any] struct {
	// Bounds are set before the first use, or not at all.
	Bounds *Bounds[V]

	mu      sync.Mutex
	results map[K]*result[V]
	// used holds the keys of the finished results under Bounds, the one that was last asked for at the back.
	used   list.List
	weight int
}

// Bounds make a Map fit for a process that lives long.
type Bounds[V any] struct {
	// Budget is the most that the results may weigh together, in bytes. Those that were used least lately go first.
	Budget int
	Weigh  func(V) int
	// Life is how long a value is remembered, and FailureLife how long an error is.
	Life, FailureLife time.Duration
}

// leastWeight stands for a result's key and its bookkeeping.
const leastWeight = 256

type result[V any] struct {
	done  chan struct{}
	value V
	err   error
	// abandoned marks work that failed because its caller gave up, which says nothing to other callers.
	abandoned bool

	place  *list.Element
	weight int
	until  time.Time
}

// Do returns the result for the key, and calls work if there is none yet and no one else is at it.
func (m *Map[K, V]) Do(ctx context.Context, key K, work func() (V, error)) (V, error) {
	for {
		r, first := m.claim(key)
		if first {
			r.value, r.err = work()
			r.abandoned = r.err != nil && ctx.Err() != nil
			m.finish(key, r)
			return r.value, r.err
		}
		select {
		case <-ctx.Done():
			var none V
			return none, ctx.Err()
		case <-r.done:
			if !r.abandoned {
				return r.value, r.err
			}
		}
	}
}

func (m *Map[K, V]) claim(key K) (_ *result[V], first bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch r := m.results[key]; {
	case r == nil:
	case r.place == nil:
		return r, false
	case time.Now().Before(r.until):
		m.used.MoveToBack(r.place)
		return r, false
	default:
		m.forget(key)
	}
	if m.results == nil {
		m.results = map[K]*result[V]{}
	}
	m.results[key] = &result[V]{done: make(chan struct{})}
	return m.results[key], true
}

func (m *Map[K, V]) finish(key K, r *result[V]) {
	defer close(r.done)
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case r.abandoned:
		delete(m.results, key)
		return
	case m.Bounds == nil:
		return
	case r.err != nil:
		r.weight, r.until = leastWeight, time.Now().Add(m.Bounds.FailureLife)
	default:
		r.weight, r.until = leastWeight+m.Bounds.Weigh(r.value), time.Now().Add(m.Bounds.Life)
	}
	r.place, m.weight = m.used.PushBack(key), m.weight+r.weight
	for m.used.Len() > 0 {
		oldest := m.used.Front().Value.(K)
		if m.weight <= m.Bounds.Budget && time.Now().Before(m.results[oldest].until) {
			return
		}
		m.forget(oldest)
	}
}

func (m *Map[K, V]) forget(key K) {
	r := m.results[key]
	m.used.Remove(r.place)
	m.weight -= r.weight
	delete(m.results, key)
}
