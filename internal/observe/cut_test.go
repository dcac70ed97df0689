package observe_test

import (
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/rest"

	"stile.dev/stile/internal/conduct"
	"stile.dev/stile/internal/observe"
	"stile.dev/stile/internal/sandbox"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

// A cable carries connections to a sandbox's API server, and can be pulled.
type cable struct {
	mutex  sync.Mutex
	pulled bool
	open   []net.Conn
}

func (r *rig) cable() (*cable, *rest.Config) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.must(err)
	c, config := &cable{}, r.sandbox.Config()
	server := strings.TrimPrefix(config.Host, "https://")
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			c.carry(near, server)
		}
	}()
	r.Cleanup(func() {
		listener.Close()
		c.pull(true)
	})
	config.Host = "https://" + listener.Addr().String()
	return c, config
}

func (c *cable) carry(near net.Conn, server string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.pulled {
		near.Close()
		return
	}
	far, err := net.Dial("tcp", server)
	if err != nil {
		near.Close()
		return
	}
	c.open = append(c.open, near, far)
	go func() { _, _ = io.Copy(far, near) }()
	go func() { _, _ = io.Copy(near, far) }()
}

func (c *cable) pull(pulled bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, connection := range c.open {
		connection.Close()
	}
	c.pulled, c.open = pulled, nil
}

func unavailable(o conduct.Observation) bool { return o.Available.Status == conduct.False }

func TestACutWatchIsResumedAndMissesNothing(t *testing.T) {
	t.Parallel()
	r := installed(t)
	cable, config := r.cable()
	seen := r.follow(config, observe.Mapping{})
	cable.pull(true)
	r.flap("operator", 1, 1)
	cable.pull(false)
	r.await("the flap is told", func() bool { return seen.count(unavailable) > 0 })
	r.expect(seen.finish(conduct.Limits{}), conduct.Unavailable)
}

func TestAWatchThatStaysCutIsAGap(t *testing.T) {
	t.Parallel()
	r := installed(t)
	cable, config := r.cable()
	seen := r.follow(config, observe.Mapping{})
	cable.pull(true)
	if gaps := seen.finish(conduct.Limits{}).Gaps; len(gaps) != 1 || gaps[0].Reason != "WatchLost" {
		t.Errorf("gaps: %+v", gaps)
	}
}

// A new API server has no history, so the watches cannot be resumed.
func TestARestartOfTheServerIsAGap(t *testing.T) {
	t.Parallel()
	r := rigIn(t, sandboxtest.New(t, sandbox.Options{}))
	mapping, say := r.kiln()
	seen := r.follow(r.sandbox.Config(), mapping)
	r.kubectl("create", "configmap", "newer-than-the-watches")
	r.must(r.sandbox.RestartAPIServer(r.Context()))
	r.await("the watches are back", func() bool { return seen.events(conduct.Resumed) > 0 })
	say("1.0.0", "False", "False")
	say("1.0.0", "True", "False")
	upgrade := seen.finish(conduct.Limits{})
	if r.expect(upgrade, conduct.Unavailable); len(upgrade.Gaps) == 0 {
		t.Error("there is no gap")
	}
}
