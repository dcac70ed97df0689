package checkout_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"stile.dev/stile/internal/checkout/gittest"
	"stile.dev/stile/internal/gittree"
)

// git prints the page with which a server refuses it.
func TestALoginThatTheServerRepeatsIsHidden(t *testing.T) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, header := http.StatusForbidden, r.Header.Get("Authorization")
		if header == "" {
			status = http.StatusUnauthorized
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		}
		user, password, _ := r.BasicAuth()
		http.Error(w, fmt.Sprintf("no entry for %s %s by %s", user, password, header), status)
	}))
	defer echo.Close()
	origin := gittest.New(t, map[string]string{"a": "b"})
	for _, c := range []struct{ login, header, secret string }{
		{"me:sesame@", "", "sesame"},
		{"me:sesame@", "", "bWU6c2VzYW1l"},
		{"sesame@", "Authorization: Basic c2VzYW1lOg==", "sesame"},
		{"", "Authorization: Bearer sesame", "sesame"},
	} {
		root := t.TempDir()
		for _, arguments := range [][]string{
			{"clone", "--quiet", origin.Dir, "."}, {"config", "http.extraHeader", c.header},
			{"remote", "set-url", "origin", strings.Replace(echo.URL, "://", "://"+c.login, 1)},
		} {
			if said, err := exec.Command("git", append([]string{"-C", root}, arguments...)...).CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, said)
			}
		}
		remote, err := gittree.Upstream(t.Context(), root)
		if err != nil {
			t.Fatal(err)
		}
		_, fetching := remote.Fetch(t.Context(), "main")
		for _, err := range []error{fetching, remote.Push(t.Context(), "HEAD", "main")} {
			if said := fmt.Sprint(err); strings.Contains(said, c.secret) || !strings.Contains(said, "403") {
				t.Errorf("%+v: %s", c, said)
			}
		}
	}
}
