package web

import (
	"net/http"
	"strconv"
	"sync"
	"time"

	"stile.dev/stile/internal/status"
)

const (
	// pace is the least time between two views, and shelfLife the most: times that are left run down by themselves.
	pace, shelfLife = 500 * time.Millisecond, 5 * time.Second
	// keptPages bounds what one view remembers, since a filter makes any number of addresses.
	keptPages = 64
)

// A board has the newest view. It makes none while no one looks.
type board struct {
	source Source

	mutex  sync.Mutex
	newest *view
	// seen is the source's revision that it was made of, and rest the time before which no other is made.
	seen uint64
	rest time.Time
}

func (b *board) current() *view {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	revision, began := b.source.Revision(), time.Now()
	if b.newest == nil || began.After(b.rest) && (revision != b.seen || began.Sub(b.newest.made) >= shelfLife) {
		b.newest, b.seen = newView(b.source.Snapshot()), revision
		// A fleet that is slow to decide on gets a fifth of a core at most.
		b.rest = began.Add(min(max(pace, 5*time.Since(began)), shelfLife))
	}
	return b.newest
}

// A view is a snapshot with its reports. All browsers share it.
type view struct {
	Snapshot
	hub *status.Hub
	// fleets are in the hub's order.
	fleets   []status.Fleet
	made     time.Time
	revision string

	mutex sync.Mutex
	pages map[string]func() drawn
}

func newView(s Snapshot) *view {
	v := &view{Snapshot: s, hub: status.NewHub(s.HubFacts, s.Now), made: time.Now(), pages: map[string]func() drawn{}}
	v.revision = strconv.FormatInt(v.made.UnixNano(), 36)
	for _, stored := range s.Fleets {
		f, _ := status.OfFleet(v.hub, stored.Name) // it fails only for a name that the hub lacks
		v.fleets = append(v.fleets, f)
	}
	return v
}

// fleet returns the one that a request names, or else the first.
func (v *view) fleet(r *http.Request) (*status.Fleet, error) {
	name := r.URL.Query().Get("fleet")
	if name == "" && len(v.fleets) > 0 {
		return &v.fleets[0], nil
	}
	i, err := v.hub.FindFleet(name)
	if err != nil {
		return nil, err
	}
	return &v.fleets[i], nil
}

func (v *view) once(address string, draw func() drawn) drawn {
	v.mutex.Lock()
	known := v.pages[address]
	if known == nil {
		if known = sync.OnceValue(draw); len(v.pages) < keptPages {
			v.pages[address] = known
		}
	}
	v.mutex.Unlock()
	return known()
}
