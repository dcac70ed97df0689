// Package helmfile reads helmfiles in each of their environments. It runs no hook and no program, and decrypts nothing.
package helmfile

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/secret"
)

const (
	defaultEnvironment = "default"
	maxFiles           = 10_000
)

var (
	ownField  = regexp.MustCompile(`(?m)^helmfiles:|^releases:(?s:.*)\bchart:`)
	anyField  = regexp.MustCompile(`(?m)^"?(releases|helmfiles|bases)"?:`)
	otherKind = regexp.MustCompile(`(?m)^apiVersion:`)
)

// Is reports whether a file is a helmfile. They may have any name.
func Is(name string, text []byte) bool {
	if strings.Contains(name, "helmfile") {
		return anyField.Match(text) && !otherKind.Match(text)
	}
	return (strings.Contains(string(text), "releases:") || strings.Contains(string(text), "helmfiles:")) &&
		ownField.Match(text) && !otherKind.Match(text)
}

// A run is one helmfile with those that it nests, in one environment.
type run struct {
	name string
	// open are the files being read, the outermost first.
	open  []string
	files int
	// declared are the environments met, and depth is how deeply nested the first of them was.
	declared        []string
	depth, nestedIn int
	trail           gitops.Reading
}

// Read returns the releases of a helmfile in each environment that it declares, with that as their cluster.
func Read(ctx context.Context, r gitops.Reading, name string) gitops.Yield {
	yield, err := gitops.Bounded(ctx, func() (yield gitops.Yield, _ error) {
		probe := &run{name: defaultEnvironment, trail: gitops.NewReading(r.Repository)}
		probe.read(name, nil, nil)
		for _, environment := range probe.environments() {
			// Some helmfiles declare the default environment only so that it exists.
			if environment == defaultEnvironment && len(probe.declared) > 1 && probe.trail.Failed {
				r.Skip(gitops.Place{File: name}, "it does not work in the environment default, which is left out")
				continue
			}
			for _, release := range (&run{name: environment, trail: r}).read(name, nil, nil) {
				if !slices.Equal(probe.environments(), []string{defaultEnvironment}) {
					release.Cluster = environment
				}
				yield.Releases = append(yield.Releases, release.Release)
			}
		}
		return yield, nil
	})
	if err != nil {
		r.Fail(gitops.Place{File: name}, err)
	}
	return yield
}

func (r *run) environments() []string {
	if len(r.declared) == 0 {
		return []string{defaultEnvironment}
	}
	return r.declared
}

// declare notes an environment. Those of nested helmfiles count only where the outer ones have none.
func (r *run) declare(environment string) {
	if len(r.declared) == 0 {
		r.depth = r.nestedIn
	}
	if r.depth == r.nestedIn && !slices.Contains(r.declared, environment) {
		r.declared = append(r.declared, environment)
	}
}

// enter opens a file, unless that would never end.
func (r *run) enter(name string) bool {
	resolved, _, _ := r.trail.Resolve(name) // reading it reports the fault
	switch r.files++; {
	case slices.Contains(r.open, resolved):
		r.trail.Break(gitops.Place{File: r.open[len(r.open)-1]}, "%s leads back to this helmfile", name)
	case r.files > maxFiles:
		r.trail.Break(gitops.Place{File: r.open[0]}, "it nests more than the limit of %d files", maxFiles)
	default:
		r.open = append(r.open, cmp.Or(resolved, name))
		return true
	}
	return false
}

func (r *run) leave() { r.open = r.open[:len(r.open)-1] }

func (r *run) read(name string, overrides component.Values, repositories map[string]string) (releases []release) {
	s := &state{
		renderer: renderer{Reading: r.trail, dir: path.Dir(name)}, run: r, overrides: overrides,
		repositories: map[string]string{},
	}
	maps.Copy(s.repositories, repositories)
	s.load(name)
	s.lacking = s.unknown
	for _, what := range s.unknown {
		s.Skip(gitops.Place{File: name}, "the helmfile is read without %s", what)
	}
	if !s.defined && r.name != defaultEnvironment && len(s.releases) > 0 {
		s.Skip(gitops.Place{File: name}, "it has no environment %s, so helmfile passes over it there", r.name)
		return nil
	}
	if len(s.helmfiles) > 0 && r.enter(name) {
		r.nestedIn++
		for _, nested := range s.helmfiles {
			releases = append(releases, s.readNested(nested)...)
		}
		r.nestedIn--
		r.leave()
	}
	for _, entry := range s.releases {
		if release, counts := s.release(entry); counts {
			releases = append(releases, release)
		}
	}
	return releases
}

func (s *state) readNested(entry gitops.Object) (releases []release) {
	pattern := cmp.Or(gitops.Written(entry.Node), gitops.Text(entry.Body, "path"))
	if isRemote(pattern) {
		s.MissWith(entry.At, entry.Body, "the helmfile %s is not fetched", secret.WithoutLogin(pattern))
		return nil
	}
	names := s.Glob(s.path(pattern))
	if len(names) == 0 && !strings.Contains(pattern, "*") {
		s.Break(entry.At, "%s: %v", pattern, gitops.ErrMissing)
	}
	overrides := s.addStateValues(s.overrides, gitops.List(entry.Body, "values"), nil)
	for _, name := range names {
		files := []string{name}
		if s.IsDir(name) {
			files = s.Glob(path.Join(name, "*.{yaml,yml,gotmpl}"))
		}
		for _, file := range files {
			for _, release := range s.read(file, overrides, s.repositories) {
				if isSelected(gitops.Texts(entry.Body, "selectors"), release) {
					releases = append(releases, release)
				}
			}
		}
	}
	return releases
}

// isSelected reports whether a release fits any of some selectors, such as "tier=edge,name!=old".
func isSelected(selectors []string, r release) bool {
	return len(selectors) == 0 || slices.ContainsFunc(selectors, func(selector string) bool {
		for term := range strings.SplitSeq(selector, ",") {
			key, value, _ := strings.Cut(term, "=")
			key, negated := strings.CutSuffix(key, "!")
			if (r.labels[key] == value) == negated {
				return false
			}
		}
		return true
	})
}
