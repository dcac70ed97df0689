package member

import (
	"context"
	"time"
)

// A lane bounds how many clusters have one kind of work done at once. Work that drags on moves over to a second set of
// places, so slow clusters wait for one another and the rest pass them.
type lane struct {
	quick, slow chan struct{}
	patience    time.Duration
}

func newLane(width int) lane {
	return lane{quick: make(chan struct{}, width), slow: make(chan struct{}, width), patience: 5 * time.Second}
}

// enter waits for a place, among the slow from the start for a cluster that is known to stall.
func (l lane) enter(ctx context.Context, stalls bool) (leave func(), err error) {
	if stalls {
		return take(ctx, l.slow)
	}
	leaveQuick, err := take(ctx, l.quick)
	if err != nil {
		return nil, err
	}
	working, leave := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		leaveLast := leaveQuick
		if sleep(working, l.patience) {
			if leaveSlow, err := take(working, l.slow); err == nil {
				leaveQuick()
				leaveLast = leaveSlow
			}
		}
		<-working.Done()
		leaveLast()
	}()
	return leave, nil
}

func take(ctx context.Context, places chan struct{}) (leave func(), err error) {
	select {
	case places <- struct{}{}:
		return func() { <-places }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// sleep reports whether the time has passed before the context ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
