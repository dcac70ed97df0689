package record

import (
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/secret"
)

// A Chart is one that a record is for. With no repositories, it is any chart of that name.
type Chart struct {
	place        `yaml:"-"`
	Name         string   `yaml:"name"`
	Repositories []string `yaml:"repositories,omitempty"`
	// KnownBy says what tells the chart from its namesakes where a component's repository is not known: its name
	// (the default), its app version, or nothing but the repository.
	KnownBy string `yaml:"knownBy,omitempty" oneOf:"name app-version repository"`
	// AppVersions holds the app version that the chart is known by. Left out, that has the chart's own major and minor.
	AppVersions Range `yaml:"appVersions,omitempty"`
}

func (c *Chart) knownByName() bool { return c.KnownBy == "" || c.KnownBy == "name" }

// chartOf returns the record's chart that the component may be installed from, or nil.
func (f *File) chartOf(c component.Component) *Chart {
	for i, chart := range f.Charts {
		if chart.Name == c.Chart && (!hasAddress(c.Repository) || chart.servedBy(c.Repository)) {
			return &f.Charts[i]
		}
	}
	return nil
}

// servedBy also accepts a pull-through cache that keeps the whole address in its path.
func (c *Chart) servedBy(repository string) bool {
	have := "/" + address(repository)
	return len(c.Repositories) == 0 || slices.ContainsFunc(c.Repositories, func(listed string) bool {
		want := "/" + address(listed)
		// Flux and Argo CD may name an OCI chart by its whole path.
		return strings.HasSuffix(have, want) || strings.HasSuffix(have, want+"/"+c.Name)
	})
}

// hasAddress is false for no repository, a path, and a name from someone's list of repositories.
func hasAddress(repository string) bool {
	host, _, _ := strings.Cut(address(repository), "/")
	return !strings.HasPrefix(host, ".") && strings.ContainsAny(host, ".:")
}

// address returns a repository's host and path in one spelling.
func address(repository string) string {
	repository = strings.ToLower(secret.WithoutLogin(repository))
	if _, rest, found := strings.Cut(repository, "://"); found {
		repository = rest
	}
	return strings.TrimRight(strings.TrimSuffix(repository, "/index.yaml"), "/")
}

// isFor reports whether the record may speak of the move. Only one that was chosen by name alone may not.
func (f *File) isFor(q Query) bool {
	if f == nil || f.guessed == nil || f.guessed.knownByName() {
		return f != nil
	}
	chart, app := component.ParseVersion(q.To), component.ParseVersion(q.ToApp)
	switch {
	case f.guessed.KnownBy != "app-version" || chart == nil || app == nil:
		return false
	case f.guessed.AppVersions.IsZero():
		return sameMinor(chart, app)
	default:
		return f.guessed.AppVersions.Holds(app)
	}
}

func sameMinor(a, b *semver.Version) bool { return a.Major() == b.Major() && a.Minor() == b.Minor() }

// excludes reports whether the record names its charts, and a chart of that name is not among them.
func (f *File) excludes(chartName string) bool {
	return chartName != "" && len(f.Charts) > 0 &&
		!slices.ContainsFunc(f.Charts, func(c Chart) bool { return c.Name == chartName })
}
