package checkout_test

import (
	"context"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/checkout"
	"stile.dev/stile/internal/checkout/gittest"
	"stile.dev/stile/internal/gittree"
)

const pinFile = "clusters/prod/pin.yaml"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func login(pairs ...string) map[string][]byte {
	data := map[string][]byte{}
	for i := 0; i < len(pairs); i += 2 {
		data[pairs[i]] = []byte(pairs[i+1])
	}
	return data
}

// push commits on top of the remote, as the edit of a pin does.
func push(t *testing.T, c *checkout.Checkout, content string) error {
	t.Helper()
	root, _ := gittree.Root(c.Dir)
	remote := must(gittree.Upstream(t.Context(), root))
	draft := must(remote.Draft(t.Context(), must(remote.Fetch(t.Context(), remote.Branch)), t.TempDir()))
	if err := os.WriteFile(filepath.Join(draft.Root, pinFile), []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return remote.Push(t.Context(), must(draft.Commit(t.Context(), "Move the pin", pinFile)), remote.Branch)
}

func TestACheckoutPushesAfterALostRaceWithNothingOfThisMachines(t *testing.T) {
	server := gittest.New(t, map[string]string{pinFile: "0"})
	server.Commit(map[string]string{pinFile: "1"})
	settings := filepath.Join(t.TempDir(), "gitconfig")
	if err := os.WriteFile(settings, []byte("this breaks any git that reads it"), 0o600); err != nil {
		t.Fatal(err)
	}
	temporary := t.TempDir()
	for name, value := range map[string]string{
		"HOME": os.DevNull, "GIT_CONFIG_GLOBAL": settings, "GIT_CONFIG_SYSTEM": settings, "GIT_AUTHOR_NAME": "the machine",
		"GIT_DIR": temporary, "TMPDIR": temporary,
	} {
		t.Setenv(name, value)
	}
	c := must(checkout.Open(t.Context(), v1alpha1.GitRepository{URL: server.URL, Folder: "clusters/prod"}, server.Secret()))
	if pin := must(os.ReadFile(filepath.Join(c.Dir, "pin.yaml"))); string(pin) != "1" {
		t.Errorf("the clone has %q", pin)
	}
	if config := must(os.ReadFile(filepath.Join(c.Dir, "../../.git/config"))); strings.Contains(string(config), "Authorization") {
		t.Error("the login lies where the repository's files can name it")
	}
	if _, err := os.Stat(filepath.Join(c.Dir, "../../.git/shallow")); err != nil {
		t.Errorf("the clone is not shallow: %v", err)
	}
	server.LoseNextPush(map[string]string{"README.md": "theirs"})
	if err := push(t, c, "2"); !errors.Is(err, gittree.ErrRefused) {
		t.Fatalf("the push that loses: %v", err)
	}
	if err := push(t, c, "2"); err != nil {
		t.Fatal(err)
	}
	got := server.Read(pinFile) + " " + server.Read("README.md") + " " + server.Git("log", "-1", "--format=%an")
	if got != "2 theirs stile\n" {
		t.Errorf("the repository has %q", got)
	}
	if err := c.Close(); err != nil || len(must(filepath.Glob(filepath.Join(temporary, "stile-git-*")))) > 0 {
		t.Errorf("closing leaves the clone: %v", err)
	}
}

func TestWhatNoRequestIsMadeFor(t *testing.T) {
	const url = "https://git.example/platform.git"
	password := login("username", "me", "password", "s3cret")
	for _, c := range []struct {
		git     v1alpha1.GitRepository
		secret  map[string][]byte
		refusal string
	}{
		{v1alpha1.GitRepository{URL: "file:///platform.git"}, nil, "Git address"},
		{v1alpha1.GitRepository{URL: "/platform.git"}, nil, "Git address"},
		{v1alpha1.GitRepository{URL: "ext::program"}, nil, "Git address"},
		{v1alpha1.GitRepository{URL: "ssh://-oOption/platform.git"}, nil, "Git address"},
		{v1alpha1.GitRepository{URL: "https://me:s3cret@git.example/platform.git"}, nil, "no password"},
		{v1alpha1.GitRepository{URL: url, Branch: "--option"}, nil, "name of a branch"},
		{v1alpha1.GitRepository{URL: url, Branch: "a:b"}, nil, "name of a branch"},
		{v1alpha1.GitRepository{URL: url, Folder: "a/../.."}, nil, "must lie in"},
		{v1alpha1.GitRepository{URL: url, Folder: "/clusters"}, nil, "must lie in"},
		{v1alpha1.GitRepository{URL: url, Folder: ".git"}, nil, "must lie in"},
		{v1alpha1.GitRepository{URL: "http://git.example/platform.git"}, password, "plain http"},
		{v1alpha1.GitRepository{URL: url}, login("password", "s3cret"), "username and password"},
		{v1alpha1.GitRepository{URL: url}, login("bearerToken", "s3cret\nHost: other"), "line break"},
		{v1alpha1.GitRepository{URL: url}, login("identity", "s3cret"), "ssh:// address"},
		{v1alpha1.GitRepository{URL: url}, login("ca.crt", "s3cret"), "no certificate"},
		{v1alpha1.GitRepository{URL: "ssh://git@git.example/p.git"}, login("identity", "s3cret"), "known_hosts"},
		{v1alpha1.GitRepository{URL: "ssh://git@git.example/p.git"}, login("identity", "s3cret", "known_hosts", "x"), "private key"},
	} {
		err := checkout.Check(c.git, c.secret)
		if err == nil || !strings.Contains(err.Error(), c.refusal) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%+v: got %v, want %q and no secret", c.git, err, c.refusal)
		}
	}
	if err := checkout.Check(v1alpha1.GitRepository{URL: url, Branch: "release/1.2", Folder: "./clusters/prod/"}, password); err != nil {
		t.Error(err)
	}
}

func TestWhatTheServerOrItsFilesGetWrong(t *testing.T) {
	server := gittest.New(t, map[string]string{pinFile: "1", "up": "-> ..", "store": "-> .git", "prod": "-> clusters/prod"})
	server.Git("tag", "v1")
	secure := httptest.NewTLSServer(server)
	defer secure.Close()
	trusting := server.Secret()
	trusting["ca.crt"] = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})
	var strayed atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Store(true) }))
	defer other.Close()
	odd := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/moved") {
			http.Redirect(w, r, other.URL+r.URL.RequestURI(), http.StatusFound)
			return
		}
		http.Error(w, gittest.Password+" is repeated", http.StatusInternalServerError)
	}))
	defer odd.Close()
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	for _, c := range []struct {
		git     v1alpha1.GitRepository
		secret  map[string][]byte
		refusal string
	}{
		{v1alpha1.GitRepository{URL: server.URL, Branch: "main", Folder: "prod"}, server.Secret(), ""},
		{v1alpha1.GitRepository{URL: secure.URL + "/platform.git"}, trusting, ""},
		{v1alpha1.GitRepository{URL: secure.URL + "/platform.git"}, server.Secret(), "certificate"},
		{v1alpha1.GitRepository{URL: server.URL}, nil, checkout.ErrLogin.Error()},
		{v1alpha1.GitRepository{URL: server.URL}, login("bearerToken", "sesame"), checkout.ErrLogin.Error()},
		{v1alpha1.GitRepository{URL: server.URL, Branch: "next"}, server.Secret(), "no such branch: next"},
		{v1alpha1.GitRepository{URL: server.URL, Branch: "v1"}, server.Secret(), "no such branch: v1"},
		{v1alpha1.GitRepository{URL: server.URL, Folder: "up"}, server.Secret(), `no folder "up"`},
		{v1alpha1.GitRepository{URL: server.URL, Folder: "store"}, server.Secret(), `no folder "store"`},
		{v1alpha1.GitRepository{URL: server.URL, Folder: pinFile}, server.Secret(), "no folder"},
		{v1alpha1.GitRepository{URL: odd.URL + "/moved.git"}, server.Secret(), "redirects"},
		{v1alpha1.GitRepository{URL: odd.URL + "/broken.git"}, server.Secret(), "500"},
	} {
		opened, err := checkout.Open(t.Context(), c.git, c.secret)
		if err == nil {
			err = opened.Close()
		}
		if (err == nil) != (c.refusal == "") ||
			err != nil && (!strings.Contains(err.Error(), c.refusal) || strings.Contains(err.Error(), "sesame")) {
			t.Errorf("%+v: got %v, want %q and no secret", c.git, err, c.refusal)
		}
	}
	if left := must(os.ReadDir(temporary)); len(left) > 0 || strayed.Load() {
		t.Errorf("left behind: %v; the redirect was followed: %t", left, strayed.Load())
	}
	t.Setenv("PATH", temporary)
	if _, err := checkout.Open(t.Context(), v1alpha1.GitRepository{URL: server.URL}, nil); err == nil ||
		!strings.Contains(err.Error(), "needs the program git") {
		t.Errorf("with no git: %v", err)
	}
}

func TestAServerThatHangsIsLeft(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	release := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { cancel(); <-release }))
	defer server.Close()
	defer close(release)
	if _, err := checkout.Open(ctx, v1alpha1.GitRepository{URL: server.URL + "/p.git"}, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
