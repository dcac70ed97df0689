package kube_test

import (
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"stile.dev/stile/internal/kube"
)

func storedKubeconfig(cluster, user string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: c
contexts: [{name: c, context: {cluster: k, user: u}}]
clusters: [{name: k, cluster: {%s}}]
users: [{name: u, user: {%s}}]
`, cluster, user)
}

func TestAStoredKubeconfigRunsAndReadsNothing(t *testing.T) {
	const server, token = `server: "https://127.0.0.1:6443"`, "token: s3cret"
	good := storedKubeconfig(server, token)
	pemless := base64.StdEncoding.EncodeToString([]byte("s3cret"))
	for name, c := range map[string]struct{ text, refusal string }{
		"a token":            {good, ""},
		"its only context":   {strings.Replace(good, "current-context: c\n", "", 1), ""},
		"http on loopback":   {storedKubeconfig(`server: "http://127.0.0.1:8001"`, ""), ""},
		"a path and a proxy": {storedKubeconfig(`server: "https://localhost/k8s/c-1", proxy-url: "socks5://localhost:1"`, token), ""},

		"exec":           {storedKubeconfig(server, "exec: {command: login, args: [s3cret]}"), "needs a program (exec)"},
		"an empty exec":  {storedKubeconfig(server, token+", exec: {}"), "needs a program (exec)"},
		"auth-provider":  {storedKubeconfig(server, "auth-provider: {name: oidc, config: {id-token: s3cret}}"), "(auth-provider)"},
		"an unused user": {strings.Replace(good, "users: [", "users: [{name: x, user: {exec: {command: login}}}, ", 1), `"x"`},
		"a token file":   {storedKubeconfig(server, token+", tokenFile: s3cret"), "tokenFile names a file"},
		"a key file":     {storedKubeconfig(server, "client-key: s3cret"), "client-key names a file"},
		"a cert file":    {storedKubeconfig(server, "client-certificate: s3cret"), "client-certificate names a file"},
		"a CA file":      {storedKubeconfig(server+", certificate-authority: s3cret", token), "certificate-authority names a file"},
		"plain http":     {storedKubeconfig(`server: "http://localhost.example:8080"`, token), "plain http"},
		"no scheme":      {storedKubeconfig(`server: "member.example:6443"`, token), "no address"},
		"a socket":       {storedKubeconfig(`server: "unix:///s3cret"`, token), "no address"},
		"no server":      {storedKubeconfig("", token), "no address"},
		"a password":     {storedKubeconfig(`server: "https://me:s3cret@member.example"`, token), "no login"},
		"a bad proxy":    {storedKubeconfig(server+`, proxy-url: "ftp://me:s3cret@proxy.example"`, token), "proxy-url"},
		"two logins":     {storedKubeconfig(server, token+", username: me, password: s3cret"), "more than one"},
		"a bad key":      {storedKubeconfig(server, "client-certificate-data: "+pemless+", client-key-data: "+pemless), "PEM"},
		"a missing user": {strings.Replace(good, "user: u", "user: v", 1), `no user "v"`},
		"a user twice":   {strings.Replace(good, "users: [", "users: [{name: u, user: {token: s3cret}}, ", 1), "not a kubeconfig"},
		"only a token":   {"s3cret", "not a kubeconfig"},
		"nothing":        {"", "no current context"},
	} {
		t.Run(name, func(t *testing.T) {
			config, err := kube.FromKubeconfig([]byte(c.text))
			switch {
			case c.refusal == "" && (err != nil || config.Host == ""):
				t.Fatalf("got %v, %v", config, err)
			case c.refusal == "":
			case err == nil || !strings.Contains(err.Error(), c.refusal) || strings.Contains(err.Error(), "s3cret"):
				t.Fatalf("got %v, want %q and no secret", err, c.refusal)
			case errors.Is(err, kube.ErrNeedsProgram) != strings.Contains(err.Error(), "needs a program"):
				t.Fatalf("%v is of the wrong kind", err)
			}
		})
	}
}

func TestAStoredKubeconfigsTokenFollowsNoRedirect(t *testing.T) {
	var strayed atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Store(true) }))
	defer other.Close()
	member := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer s3cret" {
			http.Redirect(w, r, other.URL, http.StatusFound)
		}
	}))
	defer member.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: member.Certificate().Raw})
	config, err := kube.FromKubeconfig([]byte(storedKubeconfig(fmt.Sprintf("server: %q, certificate-authority-data: %s",
		member.URL, base64.StdEncoding.EncodeToString(authority)), "token: s3cret")))
	if err != nil {
		t.Fatal(err)
	}
	if _, err = kube.ForConfig(config); err == nil || !strings.Contains(err.Error(), "not followed") || strayed.Load() {
		t.Errorf("got %v, and the other server was asked: %t", err, strayed.Load())
	}
}
