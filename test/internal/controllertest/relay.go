package controllertest

import (
	"io"
	"net"
	"sync"
	"testing"
)

// A Relay is a network between two sides on loopback. It can hang, and be cut.
type Relay struct {
	// Address is where it listens.
	Address string

	// flow is held while it hangs.
	flow  sync.RWMutex
	mutex sync.Mutex
	cut   bool
	open  map[net.Conn]bool
}

// NewRelay passes each connection on to the address that a function gives, or closes it for "", until the test ends.
func NewRelay(t testing.TB, to func() string) *Relay {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	r := &Relay{Address: listener.Addr().String(), open: map[net.Conn]bool{}}
	t.Cleanup(func() {
		listener.Close()
		r.Cut()
	})
	go func() {
		for {
			outer, err := listener.Accept()
			if err != nil {
				return
			}
			go r.carry(outer, to)
		}
	}()
	return r
}

func (r *Relay) carry(outer net.Conn, to func() string) {
	defer outer.Close()
	address := to()
	if address == "" || !r.admit(outer) {
		return
	}
	defer r.forget(outer)
	inner, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		defer inner.Close()
		_, _ = io.Copy(gated{inner, &r.flow}, outer)
	}()
	_, _ = io.Copy(gated{outer, &r.flow}, inner)
}

func (r *Relay) admit(connection net.Conn) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if !r.cut {
		r.open[connection] = true
	}
	return !r.cut
}

func (r *Relay) forget(connection net.Conn) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	delete(r.open, connection)
}

type gated struct {
	to   io.Writer
	flow *sync.RWMutex
}

func (g gated) Write(data []byte) (int, error) {
	g.flow.RLock()
	defer g.flow.RUnlock()
	return g.to.Write(data)
}

// Hang has connections accepted and kept, with no byte passed on.
func (r *Relay) Hang() (resume func()) {
	r.flow.Lock()
	return r.flow.Unlock
}

// Cut closes each connection, and each new one until Mend.
func (r *Relay) Cut() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.cut = true
	for connection := range r.open {
		connection.Close()
	}
}

// Mend lets connections through again after a cut.
func (r *Relay) Mend() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.cut = false
}
