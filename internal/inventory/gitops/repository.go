package gitops

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/once"
)

// A Cache lets several readings, also concurrent ones, do identical work once. The zero value is ready to use.
type Cache struct{ results once.Map[string, any] }

// Cached returns the result of the work that the key stands for. The result is shared, so it must not be changed.
func Cached[V any](ctx context.Context, cache *Cache, key string, work func() (V, error)) (V, error) {
	result, err := cache.results.Do(ctx, key, func() (any, error) { return work() })
	value, _ := result.(V)
	return value, err
}

// A Renderer renders a component's chart.
type Renderer = func(context.Context, component.Component) (*component.Rendering, error)

// A Repository is the files of a repository, and what is known of it as a whole.
type Repository struct {
	*Files
	// Top is the folder that the paths in Flux's, Argo CD's and Fleet's objects start from.
	Top string
	// Addresses are the GitIdentity of each address that the repository is known by.
	Addresses map[string]bool
	Cache     *Cache
	// Render may be nil.
	Render Renderer
	parsed *once.Map[string, *File]
}

// NewRepository returns the repository of some files.
func NewRepository(files *Files, cache *Cache, render Renderer) Repository {
	return Repository{Files: files, Top: ".", Cache: cache, Render: render, parsed: &once.Map[string, *File]{}}
}

// Edited returns the repository as it would be if some files had other contents.
func (r Repository) Edited(edits map[string][]byte) Repository {
	r.Files, r.parsed = r.With(edits), &once.Map[string, *File]{}
	return r
}

// Parse returns a YAML or JSON file. One that cannot be read has a Fault and nothing else.
func (r Repository) Parse(name string) *File {
	if resolved, _, err := r.Resolve(name); err == nil {
		name = resolved
	}
	file, _ := r.parsed.Do(context.Background(), name, func() (*File, error) {
		raw, err := r.Bytes(name)
		if err != nil {
			return &File{Name: name, Fault: err}, nil //nolint:nilerr // the fault is the result
		}
		// Parsing cannot be abandoned half way, so it needs no context.
		return Cached(context.Background(), r.Cache, fmt.Sprintf("file %x %s", sha256.Sum256(raw), name),
			func() (*File, error) { return parseFile(name, raw), nil })
	})
	return file
}

// FromTop returns the name of a path in an object. It may lead out of the repository, which reading it will say.
func (r Repository) FromTop(written string) string { return path.Join(r.Top, written) }

// Holds reports whether a path of the Git repository at an address is a path of this one. That is so if it exists
// here. Every repository has a top, so that counts only where nothing speaks for another repository: neither a
// known address nor a released version as the revision.
func (r Repository) Holds(address, revision, written string) bool {
	if path.Clean("/"+written) == "/" {
		return r.IsAt(address) || len(r.Addresses) == 0 && component.ParseVersion(revision) == nil
	}
	return r.Has(r.FromTop(written))
}

// IsAt reports whether the repository is known by an address.
func (r Repository) IsAt(address string) bool { return r.Addresses[GitIdentity(address)] }
