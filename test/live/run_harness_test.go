package live

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"k8s.io/client-go/rest"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/run"
)

// applyNew is the command of most runs. The plan is named after the site.
const applyNew = "stile apply -n SITE --to app=./2.0.0 --name SITE --settle 0s "

// A process is a command that goes on beside the test.
type process struct {
	*exec.Cmd
	mutex  sync.Mutex
	output bytes.Buffer
}

func (p *process) Write(text []byte) (int, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.output.Write(text)
}

func (p *process) said() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.output.String()
}

func (s *site) background(line string) *process {
	s.Helper()
	p := &process{Cmd: s.shell("exec " + line)}
	p.Stdout, p.Stderr = p, p
	s.must(p.Start())
	return p
}

// ends waits for a process to exit with a status, having said some things.
func (s *site) ends(p *process, status int, parts ...string) {
	s.Helper()
	_ = p.Wait() // the status tells
	if got := p.ProcessState.ExitCode(); got != status {
		s.Fatalf("%s: exit %d, not %d\n%s", p.Args[len(p.Args)-1], got, status, p.said())
	}
	s.expectIn(strings.Join(strings.Fields(p.said()), " "), parts...)
}

func (s *site) exits(status int, line string, parts ...string) {
	s.Helper()
	s.ends(s.background(line), status, parts...)
}

func (s *site) awaitSaid(p *process, words string) {
	s.Helper()
	defer func() {
		if s.Failed() {
			s.Log(p.said())
		}
	}()
	s.await(words, func() bool { return strings.Contains(p.said(), s.expand(words)) })
}

func (s *site) storedPlan() (plan v1alpha1.UpdatePlan) {
	s.Helper()
	s.must(json.Unmarshal([]byte(s.run("kubectl -n stile-system get updateplan -o json SITE")), &plan))
	return plan
}

func (s *site) audited() (entries []run.AuditEntry) {
	s.Helper()
	text, err := os.ReadFile(filepath.Join(s.dir, ".local", "state", "stile", "audit.jsonl"))
	s.must(err)
	for line := range bytes.Lines(text) {
		entries = append(entries, run.AuditEntry{})
		s.must(json.Unmarshal(line, &entries[len(entries)-1]))
	}
	return entries
}

// installPlain installs a Deployment as app 1.0.0. Version 2.0.0 has a new image, and these labels on its pods.
func (s *site) installPlain(labels string) {
	s.Helper()
	s.chart("1.0.0", files{"templates/app.yaml": deployment("app", "old")})
	s.chart("2.0.0", files{"templates/app.yaml": strings.NewReplacer("app:1", "app:2",
		"metadata: {labels: {app: old", "metadata: {labels: {app: old, "+labels).Replace(deployment("app", "old"))})
	s.run("helm -n SITE install app ./1.0.0 --wait")
}

// installKnotted installs an app whose upgrade needs one of each of the common fixes.
func (s *site) installKnotted() {
	s.Helper()
	const size = "properties: {size: {type: integer}}"
	settings := func(name string) string {
		return "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}, data: {colour: red}}\n"
	}
	s.chart("1.0.0", files{
		"crds/widgets.yaml":      widgets(version("v1alpha1", true, size), version("v1", false, size)),
		"templates/gadgets.yaml": definition("SITE.example.org", "Gadget", version("v1", true, size)),
		"templates/app.yaml":     deployment("app", "old") + deployment("helper", "helper") + settings("leaving"),
	})
	s.chart("2.0.0", files{
		"crds/widgets.yaml":  widgets(version("v1", true, size)),
		"templates/app.yaml": deployment("app", "new") + deployment("helper", "helper") + settings("found") + settings("coming"),
		"templates/hook.yaml": `apiVersion: batch/v1
kind: Job
metadata: {name: prepare, annotations: {helm.sh/hook: pre-upgrade}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "example.org/app:2"}]}}}`,
	})
	s.run("helm -n SITE install app ./1.0.0 --wait")
	objects := settings("found") + strings.Replace(widget("v1", "gadget", "{size: 9}"), "Widget", "Gadget", 1)
	for i := range 3 {
		objects += widget("v1", fmt.Sprint("widget-", i), fmt.Sprintf("{size: %d}", i))
	}
	s.apply(objects)
}

// intercepted returns the site as it is reached through a proxy. Each write but those of events and Leases is given
// to a function, which sends it on.
func (s *site) intercepted(write func(send func())) *site {
	s.Helper()
	config := s.box.Config()
	target, err := url.Parse(config.Host)
	s.must(err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy.Transport, err = rest.TransportFor(config)
	s.must(err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet || r.URL.Query().Has("dryRun") || strings.HasSuffix(r.URL.Path, "/events") ||
			strings.Contains(r.URL.Path, "/leases") {
			proxy.ServeHTTP(w, r)
			return
		}
		// The answer is held back, so that a process can be killed after a write and before it knows.
		answer := httptest.NewRecorder()
		answer.Code = http.StatusBadGateway
		write(func() { proxy.ServeHTTP(answer, r) })
		w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
		w.Header().Set("Content-Encoding", answer.Header().Get("Content-Encoding"))
		w.WriteHeader(answer.Code)
		_, _ = w.Write(answer.Body.Bytes())
	}))
	s.Cleanup(server.Close)
	s.write("proxied", fmt.Sprintf(`current-context: proxy
contexts: [{name: proxy, context: {cluster: proxy}}]
clusters: [{name: proxy, cluster: {server: %q}}]`, server.URL))
	proxied := *s
	proxied.kubeconfig = filepath.Join(s.dir, "proxied")
	return &proxied
}
