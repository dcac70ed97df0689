package chart

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	repo "helm.sh/helm/v4/pkg/repo/v1"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/once"
)

// StoreOptions configure a Store.
type StoreOptions struct {
	// CacheDir defaults to $STILE_CACHE, and then to stile in the user's cache folder.
	CacheDir string
	// Offline opens no connection: only the cache is used.
	Offline bool
	// PlainHTTP speaks to OCI registries without TLS.
	PlainHTTP             bool
	InsecureSkipTLSVerify bool
	CAFile                string
	// Confined is for charts that someone else names. It uses none of this machine's Helm repositories or logins, and
	// no cache, which would hand on what another's login had fetched.
	Confined bool
	// Logins are by host. They are not sent to an http:// repository.
	Logins map[string]*url.Userinfo
	// Trust, where it is set, refuses a repository before anything is fetched from it. It is asked with "" about a chart
	// that is at hand.
	Trust func(repository string) error
	// Shelf may be nil. Stores that share one differ in nothing but their logins.
	Shelf *Shelf
}

// A Store fetches charts. It is safe for concurrent use and does identical work once, so it sees each repository
// as it was when first asked.
type Store struct {
	options      StoreOptions
	cache        cache
	repositories func() ([]repo.Entry, error)
	// privateURLs holds the typed form of each repository that had a login in it.
	privateURLs sync.Map
	sources     once.Map[string, source]
	lists       once.Map[chartKey, []string]
	charts      once.Map[chartKey, *Chart]
	helmIndexes once.Map[string, index]
}

type chartKey struct{ repository, name, version, digest string }

// A source is a place that publishes charts.
type source interface {
	// versions returns the published versions of a chart, in any order.
	versions(ctx context.Context, name string) ([]string, error)
	// download returns a chart's archive, by its digest if one is given.
	download(ctx context.Context, name, version, digest string) ([]byte, error)
}

// NewStore returns a Store. It touches nothing until it is used.
func NewStore(options StoreOptions) *Store {
	if options.Confined {
		return &Store{options: options, repositories: func() ([]repo.Entry, error) { return nil, nil }}
	}
	dir := cmp.Or(options.CacheDir, os.Getenv("STILE_CACHE"))
	if home, err := os.UserCacheDir(); dir == "" && err == nil {
		dir = filepath.Join(home, "stile")
	}
	return &Store{options: options, cache: cache{dir}, repositories: sync.OnceValues(readHelmRepositories)}
}

// Fetch returns a component's chart with all its dependencies. A version that is a range, or empty, stands for the
// highest published one that fits.
func (s *Store) Fetch(ctx context.Context, c component.Component) (*Chart, error) {
	if c.Local != nil {
		if err := s.trusted(""); err != nil {
			return nil, err
		}
	}
	switch {
	case c.Local != nil && c.Local.Tree != nil && c.Local.Sum == "":
		return s.fetchLocal(ctx, c)
	case c.Local != nil:
		pin := dependencyPinOf(c)
		return s.charts.Do(ctx, chartKey{pin.key, c.Local.Path, pin.version, c.Local.Sum}, func() (*Chart, error) {
			return s.fetchLocal(ctx, c)
		})
	}
	repository, err := s.locate(cmp.Or(c.PrivateURL, c.Repository), c.Chart)
	if err != nil {
		return nil, err
	}
	version, digest, _ := strings.Cut(strings.TrimSpace(c.Version), "@")
	key := chartKey{repository, c.Chart, version, cmp.Or(c.Digest, digest)}
	return s.charts.Do(ctx, key, func() (*Chart, error) { return s.fetchShared(ctx, key) })
}

func (s *Store) fetchRemote(ctx context.Context, key chartKey) (*Chart, error) {
	origin := Reference(component.Component{
		Chart: key.name, Repository: key.repository, Version: key.version, Digest: key.digest,
	})
	// What a range or a tag such as latest stands for moves, so its last meaning is used only offline.
	if s.options.Offline || key.digest != "" || IsExact(key.version) {
		if packed, found := s.cache.archive(key); found {
			return fromArchive(origin, packed)
		}
	}
	if key.digest == "" && IsRange(key.version) && !isArchiveURL(key.repository) {
		version, err := s.highest(ctx, key)
		if err != nil {
			return nil, err
		}
		// A published version such as 1.2 reads as a range too.
		if version != key.version {
			return s.Fetch(ctx, component.Component{Chart: key.name, Repository: key.repository, Version: version})
		}
	}
	if s.options.Offline {
		return nil, unreachable("%s is not in the cache; run once without --offline to fetch it", origin)
	}
	from, err := s.source(ctx, key.repository)
	if err != nil {
		return nil, err
	}
	packed, err := from.download(ctx, key.name, key.version, key.digest)
	if err != nil {
		return nil, err
	}
	chart, err := fromArchive(origin, packed)
	if err == nil {
		s.cache.putArchive(key, packed)
	}
	return chart, err
}

// highest returns the published version that a range stands for.
func (s *Store) highest(ctx context.Context, key chartKey) (string, error) {
	published, err := s.published(ctx, key.repository, key.name)
	if err != nil {
		return "", err
	}
	version, found := pick(published, key.version)
	if !found {
		return "", notPublished(key.repository, key.name, key.version, published)
	}
	return version, nil
}

// Versions returns the published versions of a chart, the lowest first.
func (s *Store) Versions(ctx context.Context, repository, name string) ([]string, error) {
	repository, err := s.locate(repository, name)
	if err != nil {
		return nil, err
	}
	published, err := s.published(ctx, repository, name)
	return ascending(published), err
}

func (s *Store) published(ctx context.Context, repository, name string) ([]string, error) {
	return s.lists.Do(ctx, chartKey{repository: repository, name: name}, func() ([]string, error) {
		if s.options.Offline {
			if versions, found := s.cache.versions(repository, name); found {
				return versions, nil
			}
			return nil, unreachable("the versions of %s at %s are not in the cache; run once without --offline",
				name, repository)
		}
		from, err := s.source(ctx, repository)
		if err != nil {
			return nil, err
		}
		versions, err := from.versions(ctx, name)
		if err == nil {
			s.cache.putVersions(repository, name, versions)
		}
		return versions, err
	})
}

// locate returns a repository's URL as it may be printed, and keeps its login for the requests to it.
func (s *Store) locate(repository, chart string) (string, error) {
	if repository == "" {
		return "", unreachable("the repository of the chart %s is not known", chart)
	}
	if !strings.Contains(repository, "://") {
		known, err := s.repositories()
		if err != nil {
			return "", err
		}
		name := strings.TrimPrefix(strings.TrimPrefix(repository, "@"), "alias:")
		if repository, err = urlOfRepository(known, name); err != nil {
			return "", err
		}
	}
	public, err := publicURL(repository)
	if err != nil {
		return public, err
	}
	if public != strings.TrimRight(repository, "/") {
		s.privateURLs.Store(public, repository)
	}
	return public, s.trusted(public)
}

func (s *Store) source(ctx context.Context, repository string) (source, error) {
	return s.sources.Do(ctx, repository, func() (source, error) {
		// An index may lead to another repository.
		if err := s.trusted(repository); err != nil {
			return nil, err
		}
		access, err := s.accessTo(repository)
		switch {
		case err != nil:
			return nil, err
		case access.url.Scheme == "oci":
			return newRegistry(access, s.options), nil
		case access.url.Scheme != "http" && access.url.Scheme != "https":
			return nil, unreachable("%s needs a Helm plugin, which stile does not run; pull the chart and name its archive",
				repository)
		case isArchiveURL(repository):
			return archiveURL{access}, nil
		}
		return s.openRepository(ctx, access)
	})
}
