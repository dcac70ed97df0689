package chart

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	repo "helm.sh/helm/v4/pkg/repo/v1"
)

const maxIndexSize = 256 << 20

// A repository is an HTTP chart repository.
type repository struct {
	access
	charts index
	store  *Store
}

var errNotFound = errors.New("not found")

func (s *Store) openRepository(ctx context.Context, a access) (source, error) {
	text, err := a.get(ctx, a.url.JoinPath("index.yaml"), maxIndexSize)
	if errors.Is(err, errNotFound) {
		return nil, unreachable("%s is not a chart repository: it has no index.yaml; check the address", a.public)
	} else if err != nil {
		return nil, err
	}
	charts, err := parseIndex(text)
	if err != nil {
		return nil, unreachable("%s is not a chart repository: its index.yaml is no index; check the address", a.public)
	}
	return repository{a, charts, s}, nil
}

// releases returns those of a chart that can be downloaded, with their versions.
func (r repository) releases(name string) (found []release, versions []string, err error) {
	if r.charts[name] == nil {
		return nil, nil, unreachable("%s has no chart named %s", r.public, name)
	}
	listed, err := r.charts[name]()
	if err != nil {
		return nil, nil, unreachable("the index.yaml of %s is damaged where it lists %s", r.public, name)
	}
	for _, release := range listed {
		if release.Version != "" && len(release.URLs) > 0 {
			found, versions = append(found, release), append(versions, release.Version)
		}
	}
	return found, versions, nil
}

func (r repository) versions(_ context.Context, name string) ([]string, error) {
	_, versions, err := r.releases(name)
	return versions, err
}

func (r repository) download(ctx context.Context, name, version, _ string) ([]byte, error) {
	releases, versions, err := r.releases(name)
	if err != nil {
		return nil, err
	}
	picked, found := pick(versions, version)
	if !found {
		return nil, notPublished(r.public, name, version, versions)
	}
	release := releases[slices.Index(versions, picked)]
	resolved, err := repo.ResolveReferenceURL(r.url.String(), release.URLs[0])
	address, parseErr := url.Parse(resolved)
	if err != nil || parseErr != nil {
		return nil, unreachable("the index.yaml of %s has no valid URL for %s %s", r.public, name, picked)
	}
	if address.Scheme == "oci" {
		return r.downloadFromRegistry(ctx, resolved)
	}
	listed := "sha256:" + strings.TrimPrefix(release.Digest, "sha256:")
	// A trusted index vouches for an archive that lies elsewhere by its digest.
	if trust := r.store.options.Trust; trust != nil && address.Host != r.url.Host && !sha256Digest.MatchString(listed) {
		if err := trust(address.Scheme + "://" + address.Host + address.Path); err != nil {
			return nil, fmt.Errorf("%s lists no digest for %s %s, which lies elsewhere: %w", r.public, name, picked, err)
		}
	}
	packed, err := r.get(ctx, address, maxChartSize)
	if errors.Is(err, errNotFound) {
		return nil, unreachable("%s lists %s %s, but its archive is gone", r.public, name, picked)
	} else if err != nil {
		return nil, err
	}
	if sha256Digest.MatchString(listed) && listed != "sha256:"+sumOf(packed) {
		return nil, fmt.Errorf("the archive of %s %s does not have the digest that %s lists for it; "+
			"if you trust it, pull it with Helm and name the file", name, picked, r.public)
	}
	return packed, nil
}

// downloadFromRegistry follows an index whose publisher has moved the archives to an OCI registry.
func (r repository) downloadFromRegistry(ctx context.Context, reference string) ([]byte, error) {
	c, err := parseURL(reference)
	if err != nil {
		return nil, unreachable("the index.yaml of %s is damaged: %v", r.public, err)
	}
	from, err := r.store.source(ctx, c.Repository)
	if err != nil {
		return nil, err
	}
	return from.download(ctx, c.Chart, c.Version, c.Digest)
}

// An archiveURL is one packaged chart on a web server.
type archiveURL struct{ access }

func (a archiveURL) versions(context.Context, string) ([]string, error) {
	return nil, unreachable("%s is one archive, so it has no list of versions", a.public)
}

func (a archiveURL) download(ctx context.Context, _, _, _ string) ([]byte, error) {
	packed, err := a.get(ctx, a.url, maxChartSize)
	if errors.Is(err, errNotFound) {
		return nil, unreachable("%s is not found; check the address", a.public)
	}
	return packed, err
}

func (a access) get(ctx context.Context, address *url.URL, limit int64) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, unreachable("%s lists an address that is not valid", a.public)
	}
	request.Header.Set("User-Agent", "stile")
	if !strings.HasSuffix(address.Path, "/index.yaml") {
		// Some servers call an archive's own gzip an encoding, which Go would then take off.
		request.Header.Set("Accept-Encoding", "identity")
	}
	hasLogin := a.login != nil && (a.loginEverywhere || sameOrigin(address, a.url))
	if hasLogin {
		password, _ := a.login.Password()
		request.SetBasicAuth(a.login.Username(), password)
	}
	response, err := a.client.Do(request)
	if err != nil {
		return nil, a.down(ctx, err)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return nil, errNotFound
	}
	if response.StatusCode != http.StatusOK {
		remedy := "helm repo add NAME " + a.public + " --username USER --force-update"
		if a.login != nil && !hasLogin {
			remedy += " --pass-credentials"
		}
		return nil, a.refused(response.StatusCode, hasLogin, remedy)
	}
	return a.readBody(ctx, response.Body, response.ContentLength, limit)
}

// readBody reads a download whose length is -1 where it is not known.
func (a access) readBody(ctx context.Context, body io.Reader, length, limit int64) ([]byte, error) {
	var content bytes.Buffer
	if length <= limit {
		content.Grow(int(length) + bytes.MinRead + 1)
		if _, err := content.ReadFrom(io.LimitReader(body, limit+1)); err != nil {
			return nil, a.down(ctx, err)
		}
	}
	if max(length, int64(content.Len())) > limit {
		return nil, fmt.Errorf("%s sends a file larger than the limit of %d MiB", a.public, limit>>20)
	}
	return content.Bytes(), nil
}
