package check

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/kube"
)

// Reaching a cluster is mostly waiting, so a dead one takes none of the few places of those that are being checked.
const (
	reachedAtOnce = 256
	checkedAtOnce = 32
)

// A Member is one cluster of several that are checked together.
type Member struct {
	Name    string
	Connect func(context.Context) (*kube.Client, error)
	Check   func(context.Context, *kube.Client) (assess.Report, error)
}

// Many checks clusters in parallel, and gives up on one that takes longer than the limit to reach, or to check.
func (c *Checker) Many(ctx context.Context, members []Member, limit time.Duration) []assess.Part {
	reaching, checking := make(chan struct{}, reachedAtOnce), make(chan struct{}, checkedAtOnce)
	parts := make([]assess.Part, len(members))
	var group sync.WaitGroup
	var done atomic.Int32
	c.progress(fmt.Sprintf("Checking %d clusters", len(members)))
	for i, member := range members {
		group.Go(func() {
			part := assess.Part{Cluster: member.Name}
			client, err := within(ctx, reaching, limit, func(ctx context.Context) (*kube.Client, error) {
				client, err := member.Connect(ctx)
				if err == nil {
					_, err = client.APIs()
				}
				return client, err
			})
			if err == nil {
				part.Report, err = within(ctx, checking, limit, func(ctx context.Context) (assess.Report, error) {
					return member.Check(ctx, client)
				})
			}
			part.Unchecked = err
			parts[i] = part
			c.progress(fmt.Sprintf("Checked %d of %d clusters", done.Add(1), len(members)))
		})
	}
	group.Wait()
	return parts
}

// within does work once there is a place for it. Work that outlasts the limit is left behind: discovery and login
// plugins take no context.
func within[T any](
	ctx context.Context, places chan struct{}, limit time.Duration, work func(context.Context) (T, error),
) (none T, _ error) {
	places <- struct{}{}
	defer func() { <-places }()
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it took more than %s", limit))
	defer cancel()
	var result T
	ended := make(chan error, 1)
	go func() {
		var err error
		result, err = work(ctx)
		ended <- err
	}()
	select {
	case err := <-ended:
		if ctx.Err() == nil { // a read that was cut off may have passed for one that found nothing
			return result, err
		}
	case <-ctx.Done():
	}
	return none, context.Cause(ctx)
}
