package chart

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	repo "helm.sh/helm/v4/pkg/repo/v1"

	"stile.dev/stile/internal/yamlfile"
)

// patience is how long a server may stay silent, at any point of a request.
var patience = 15 * time.Second

// An access is the way to one repository: its address, its login and its TLS settings.
type access struct {
	// public is the address that messages name.
	public string
	// url keeps the query that the user gave, and not the login.
	url    *url.URL
	login  *url.Userinfo
	client *http.Client
	// loginEverywhere is Helm's --pass-credentials: the user has said that the archives' host shares the login.
	loginEverywhere bool
}

func (s *Store) accessTo(public string) (access, error) {
	known, err := s.repositories()
	if err != nil {
		return access{}, err
	}
	entry := entryFor(known, public)
	typed := public
	if private, found := s.privateURLs.Load(public); found {
		typed = private.(string)
	}
	address, err := url.Parse(typed)
	if err != nil {
		return access{}, fmt.Errorf("%s is not a valid URL", public)
	}
	a := access{public: public, url: address, login: address.User, loginEverywhere: entry.PassCredentialsAll}
	address.User = nil
	if listed, err := url.Parse(entry.URL); a.login == nil && err == nil {
		a.login = listed.User
	}
	if a.login == nil && entry.Username+entry.Password != "" {
		a.login = url.UserPassword(entry.Username, entry.Password)
	}
	if a.login == nil && address.Scheme != "http" {
		a.login = s.options.Logins[address.Host]
	}
	config, err := tlsConfig(entry, s.options)
	a.client = &http.Client{CheckRedirect: checkRedirect, Transport: impatient{&http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, ForceAttemptHTTP2: true, IdleConnTimeout: patience,
	}}}
	return a, err
}

// entryFor returns the Helm repository with an address, or that an archive's URL lies under.
func entryFor(known []repo.Entry, public string) (found repo.Entry) {
	for _, entry := range known {
		listed, err := publicURL(entry.URL)
		matches := listed == public || isArchiveURL(public) && strings.HasPrefix(public, listed+"/")
		if err == nil && matches && found.Username == "" {
			found = entry
		}
	}
	return found
}

func tlsConfig(entry repo.Entry, options StoreOptions) (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: options.InsecureSkipTLSVerify || entry.InsecureSkipTLSVerify}
	if name := cmp.Or(entry.CAFile, options.CAFile); name != "" {
		pem, err := os.ReadFile(name)
		if err != nil {
			return nil, fmt.Errorf("the CA file %s: %w", name, yamlfile.WithoutPath(err))
		}
		if config.RootCAs, err = x509.SystemCertPool(); err != nil {
			config.RootCAs = x509.NewCertPool()
		}
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("the CA file %s holds no PEM certificate", name)
		}
	}
	if entry.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(entry.CertFile, entry.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("the client certificate of the Helm repository %s: %w", entry.Name, err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}

// checkRedirect is stricter than Go, which sends a login on to other ports, to subdomains and without TLS.
func checkRedirect(request *http.Request, via []*http.Request) error {
	request.Header.Del("Referer") // it would carry a token in the query
	if !sameOrigin(request.URL, via[0].URL) {
		request.Header.Del("Authorization")
	}
	if len(via) >= 10 {
		return errors.New("it redirects without end")
	}
	return nil
}

func sameOrigin(a, b *url.URL) bool {
	port := func(u *url.URL) string {
		return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}

// An impatient transport ends a request whose server falls silent, and lets a slow download go on.
type impatient struct{ http.RoundTripper }

var errSilent = errors.New("it does not answer")

func (t impatient) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	timer := time.AfterFunc(patience, func() { cancel(errSilent) })
	response, err := t.RoundTripper.RoundTrip(request.WithContext(ctx))
	if err != nil {
		timer.Stop()
		defer cancel(nil)
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	response.Body = watchedBody{response.Body, timer, cancel}
	return response, nil
}

type watchedBody struct {
	io.ReadCloser
	timer  *time.Timer
	cancel context.CancelCauseFunc
}

func (b watchedBody) Read(p []byte) (int, error) {
	b.timer.Reset(patience)
	return b.ReadCloser.Read(p)
}

func (b watchedBody) Close() error {
	b.timer.Stop()
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}

// down explains a request that got no answer. The errors of net/http quote the URL, which may hold a token.
func (a access) down(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return unreachable("the certificate of %s is not trusted; name its authority with --ca-file", a.public)
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return unreachable("%s cannot be reached: the host %s is not found; check the address and the network",
			a.public, dns.Name)
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return unreachable("%s cannot be reached: %v; check the address and the network", a.public, err)
}

// refused explains a status other than 200 and 404. The remedy is the command that logs in.
func (a access) refused(status int, hasLogin bool, remedy string) error {
	switch {
	case status != http.StatusUnauthorized && status != http.StatusForbidden:
		return unreachable("%s answers %d %s; try again later", a.public, status, http.StatusText(status))
	case hasLogin:
		return unreachable("%s refuses the login; renew it with: %s", a.public, remedy)
	}
	return unreachable("%s wants a login; give one with: %s", a.public, remedy)
}
