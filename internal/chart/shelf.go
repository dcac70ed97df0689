package chart

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"stile.dev/stile/internal/once"
)

// A Shelf keeps downloaded charts in memory for the many short-lived Stores of one process. A Store gets from it only
// what was fetched with the same logins.
type Shelf struct {
	charts once.Map[string, *Chart]
}

// NewShelf returns an empty one.
func NewShelf() *Shelf {
	shelf := &Shelf{}
	shelf.charts.Bounds = &once.Bounds[*Chart]{
		Budget: 128 << 20, Life: time.Hour, FailureLife: 10 * time.Second,
		Weigh: func(c *Chart) (size int) {
			for _, file := range c.files {
				size += len(file.Name) + len(file.Data)
			}
			return size
		},
	}
	return shelf
}

// fetchShared leaves out what a range or a tag such as latest stands for, since that moves.
func (s *Store) fetchShared(ctx context.Context, key chartKey) (*Chart, error) {
	if s.options.Shelf == nil || key.digest == "" && !IsExact(key.version) {
		return s.fetchRemote(ctx, key)
	}
	typed, _ := s.privateURLs.Load(key.repository)
	name := []string{key.cacheName(), fmt.Sprint(typed)}
	// An index may send the download on to a registry, so any of the logins may be used.
	for _, host := range slices.Sorted(maps.Keys(s.options.Logins)) {
		name = append(name, host, s.options.Logins[host].String())
	}
	return s.options.Shelf.charts.Do(ctx, nameOf(name...), func() (*Chart, error) { return s.fetchRemote(ctx, key) })
}

// trusted refuses a repository, or for "" a chart that is in none.
func (s *Store) trusted(repository string) error {
	if s.options.Trust == nil {
		return nil
	}
	return s.options.Trust(repository)
}
