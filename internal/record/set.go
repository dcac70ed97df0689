package record

import (
	"fmt"
	"io/fs"
	"slices"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/yamlfile"
)

// A Set is the records at hand. It is safe for concurrent use, and a nil Set holds none.
type Set struct {
	// own are the user's records, those that win first.
	own     []*File
	library library
}

// Load returns the embedded library with the records in each file, or under each folder, laid over it in order.
func Load(dirs ...string) (*Set, error) {
	var l linter
	set := &Set{library: embedded()}
	for _, dir := range dirs {
		set.add(l.readPath(dir))
	}
	if err := l.refusal(); err != nil {
		return nil, err
	}
	return set, nil
}

// LoadFS returns the records of a tree, without the embedded library.
func LoadFS(fsys fs.FS) (*Set, error) {
	var l linter
	set := &Set{own: l.readTree(fsys, "")}
	if err := l.refusal(); err != nil {
		return nil, err
	}
	return set, nil
}

func (s *Set) add(files []*File) {
	for _, f := range files {
		s.own = slices.DeleteFunc(s.own, func(old *File) bool { return old.Component == f.Component })
	}
	s.own = append(files, s.own...)
}

// HasOwn reports whether a component has a record that is not built in.
func (s *Set) HasOwn(name string) bool { return s.named(name) != nil }

// AddUnder adds a component's record from a catalog, under those that the set has. No one may use the set meanwhile.
func (s *Set) AddUnder(name, file string, text []byte) error {
	var l linter
	files := l.distinct(l.parse(file, text, true))
	if err := l.refusal(); err != nil {
		return err
	}
	i := slices.IndexFunc(files, func(f *File) bool { return f.Component == name })
	if i < 0 {
		return &yamlfile.Error{File: file, Line: files[0].lineOf("component"), Cause: fmt.Sprintf(
			"the registry names this file for %q; write \"component: %[1]s\", or name another", name)}
	}
	s.own = append(s.own, files[i])
	return nil
}

// For returns a component's record, or nil. The user's records are found by the component's name or by its chart;
// built-in ones by its chart alone, because anyone may give a release any name.
func (s *Set) For(c component.Component) *File {
	if s == nil {
		return nil
	}
	// Flux makes up a release's name, so people know the component by its HelmRelease's.
	for _, name := range []string{c.Name, c.Owner.Name} {
		if f := s.named(name); f != nil && !f.excludes(c.Chart) {
			return f
		}
	}
	for _, f := range s.own {
		if chart := f.chartOf(c); chart != nil && (hasAddress(c.Repository) || chart.knownByName()) {
			return f
		} else if chart != nil && chart.KnownBy == "app-version" {
			return f.guessedFor(chart)
		}
	}
	for f := range s.library.mentioning(c.Chart) {
		if chart := f.chartOf(c); chart != nil {
			return s.builtInFor(c, f, chart)
		}
	}
	return nil
}

// builtInFor returns the built-in record f, or the user's record of that component if it names no charts itself.
func (s *Set) builtInFor(c component.Component, f *File, chart *Chart) *File {
	if own := s.named(f.Component); own != nil && len(own.Charts) == 0 {
		f = own
	}
	if hasAddress(c.Repository) {
		return f
	}
	return f.guessedFor(chart)
}

// guessedFor returns the record as one that was chosen by the chart's name alone.
func (f *File) guessedFor(chart *Chart) *File {
	guess := *f
	guess.guessed = chart
	return &guess
}

func (s *Set) named(name string) *File {
	for _, f := range s.own {
		if f.Component == name {
			return f
		}
	}
	return nil
}

// Repositories returns the repositories that the records name for a chart, the user's first.
func (s *Set) Repositories(chartName string) (repositories []string) {
	if s == nil {
		return nil
	}
	for _, f := range slices.AppendSeq(slices.Clone(s.own), s.library.mentioning(chartName)) {
		for _, chart := range f.Charts {
			for _, repository := range chart.Repositories {
				if chart.Name == chartName && !slices.Contains(repositories, repository) {
					repositories = append(repositories, repository)
				}
			}
		}
	}
	return repositories
}

// Replaced returns the name of the component that an added one takes the place of.
func (s *Set) Replaced(added component.Component) (oldName string, ok bool) {
	if f := s.For(added); f != nil && f.Replaces != nil {
		return f.Replaces.Component, true
	}
	return "", false
}
