package chart

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync/atomic"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"helm.sh/helm/v4/pkg/helmpath"
	helmregistry "helm.sh/helm/v4/pkg/registry"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

const (
	maxManifestSize = 4 << 20
	maxTags         = 200_000
)

// A registry is a folder of charts in an OCI registry. It uses ORAS as Helm does, since Helm's own client can be
// neither cancelled nor limited in size.
type registry struct {
	access
	authorized *auth.Client
	confined   bool
	plainHTTP  atomic.Bool
	hasLogin   atomic.Bool
}

func newRegistry(a access, options StoreOptions) *registry {
	r := &registry{access: a, confined: options.Confined}
	r.plainHTTP.Store(options.PlainHTTP)
	r.authorized = &auth.Client{Client: a.client, Cache: auth.NewCache(), Credential: r.credential}
	r.authorized.SetUserAgent("stile")
	return r
}

// credential finds the login for a host: the one in the URL, then Helm's, then Docker's.
func (r *registry) credential(ctx context.Context, host string) (auth.Credential, error) {
	if r.login != nil && host == r.url.Host {
		r.hasLogin.Store(true)
		password, _ := r.login.Password()
		return auth.Credential{Username: r.login.Username(), Password: password}, nil
	}
	if r.confined {
		return auth.EmptyCredential, nil
	}
	options := credentials.StoreOptions{DetectDefaultNativeStore: true}
	config := cmp.Or(os.Getenv("HELM_REGISTRY_CONFIG"), helmpath.ConfigPath(helmregistry.CredentialsFileBasename))
	helm, _ := credentials.NewStore(config, options)
	docker, _ := credentials.NewStoreFromDocker(options)
	for _, store := range []*credentials.DynamicStore{helm, docker} {
		// A store that is broken must not keep a public chart out of reach.
		if store == nil {
			continue
		}
		if login, err := credentials.Credential(store)(ctx, host); err == nil && login != auth.EmptyCredential {
			r.hasLogin.Store(true)
			return login, nil
		}
	}
	return auth.EmptyCredential, nil
}

// with calls the registry about one chart. One on this machine may speak plain HTTP without being told to.
func (r *registry) with(name string, call func(*remote.Repository) error) error {
	chart, err := remote.NewRepository(strings.TrimPrefix(r.public, "oci://") + "/" + name)
	if err != nil {
		return err
	}
	chart.Client, chart.PlainHTTP = r.authorized, r.plainHTTP.Load()
	err = call(chart)
	host := r.url.Hostname()
	if errors.Is(err, http.ErrSchemeMismatch) && (host == "localhost" || net.ParseIP(host).IsLoopback()) {
		r.plainHTTP.Store(true)
		chart.PlainHTTP = true
		err = call(chart)
	}
	return err
}

func (r *registry) versions(ctx context.Context, name string) (versions []string, err error) {
	err = r.with(name, func(chart *remote.Repository) error {
		return chart.Tags(ctx, "", func(tags []string) error {
			for _, tag := range tags {
				// A tag cannot hold a plus sign. One that is a lone number is a build, not a version.
				if version := strings.ReplaceAll(tag, "_", "+"); strings.Contains(version, ".") {
					versions = append(versions, version)
				}
			}
			if len(versions) > maxTags {
				return unreachable("%s/%s has more tags than the limit of %d", r.public, name, maxTags)
			}
			return nil
		})
	})
	return versions, r.explain(ctx, name, err)
}

func (r *registry) download(ctx context.Context, name, version, digest string) ([]byte, error) {
	packed, err := r.pull(ctx, name, cmp.Or(digest, version))
	if !errors.Is(err, errdef.ErrNotFound) {
		return packed, r.explain(ctx, name, err)
	}
	if digest != "" {
		return nil, unreachable("%s has no %s with the digest %s", r.public, name, digest)
	}
	published, err := r.versions(ctx, name)
	if err != nil {
		return nil, err
	}
	// The tag may differ by a leading v or by build metadata.
	picked, found := pick(published, version)
	if !found {
		return nil, notPublished(r.public, name, version, published)
	}
	packed, err = r.pull(ctx, name, picked)
	return packed, r.explain(ctx, name, err)
}

// A faultyArtifact is an answer of the registry's that is no sound chart.
type faultyArtifact struct{ error }

func (r *registry) pull(ctx context.Context, name, reference string) (packed []byte, err error) {
	err = r.with(name, func(chart *remote.Repository) error {
		described, body, err := chart.FetchReference(ctx, strings.ReplaceAll(reference, "+", "_"))
		if err != nil {
			return err
		}
		defer body.Close()
		text, err := readVerified(body, described, maxManifestSize)
		if err != nil {
			return err
		}
		layer, found := chartLayer(text)
		if !found {
			return faultyArtifact{errors.New("is not a Helm chart; is it an image?")}
		}
		blob, err := chart.Fetch(ctx, layer)
		if err != nil {
			return err
		}
		defer blob.Close()
		packed, err = readVerified(blob, layer, maxChartSize)
		return err
	})
	return packed, err
}

func readVerified(body io.Reader, described ocispec.Descriptor, limit int64) ([]byte, error) {
	if described.Size > limit {
		return nil, faultyArtifact{fmt.Errorf("is larger than the limit of %d MiB", limit>>20)}
	}
	data, err := content.ReadAll(body, described)
	if errors.Is(err, content.ErrMismatchedDigest) || errors.Is(err, content.ErrTrailingData) {
		return nil, faultyArtifact{errors.New("does not have the digest that the registry lists for it")}
	}
	return data, err
}

func chartLayer(text []byte) (_ ocispec.Descriptor, found bool) {
	var manifest ocispec.Manifest
	if json.Unmarshal(text, &manifest) == nil {
		for _, layer := range manifest.Layers {
			switch layer.MediaType {
			case helmregistry.ChartLayerMediaType, helmregistry.LegacyChartLayerMediaType:
				return layer, true
			}
		}
	}
	return ocispec.Descriptor{}, false
}

func (r *registry) explain(ctx context.Context, name string, err error) error {
	remedy := "helm registry login " + r.url.Host
	response, answered := errors.AsType[*errcode.ErrorResponse](err)
	_, faulty := errors.AsType[faultyArtifact](err)
	switch {
	case err == nil, errors.Is(err, ErrUnreachable):
		return err
	case faulty:
		return fmt.Errorf("%s/%s %w", r.public, name, err)
	case errors.Is(err, errdef.ErrInvalidReference):
		return unreachable("%s/%s is not a valid OCI name, or its version is not a valid tag", r.public, name)
	case errors.Is(err, errdef.ErrNotFound), answered && response.StatusCode == http.StatusNotFound:
		return unreachable("%s has no chart named %s", r.public, name)
	case errors.Is(err, http.ErrSchemeMismatch):
		return unreachable("%s speaks plain HTTP; allow that with --plain-http", r.public)
	case errors.Is(err, auth.ErrBasicCredentialNotFound):
		return r.refused(http.StatusUnauthorized, false, remedy)
	case answered && response.StatusCode == http.StatusForbidden && !r.hasLogin.Load():
		// Public registries answer so for a name that they do not know.
		return unreachable("%s has no chart named %s, or wants a login; give one with: %s", r.public, name, remedy)
	case answered:
		return r.refused(response.StatusCode, r.hasLogin.Load(), remedy)
	}
	return r.down(ctx, err)
}
