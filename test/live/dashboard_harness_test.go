package live

import (
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/test/internal/controllertest"
)

// A dashboard is a stile that serves one.
type dashboard struct {
	*site
	process *process
	// link is as it was printed, and origin has no slash at its end.
	link, origin, token string
}

var printedLink = regexp.MustCompile(`(http://127\.0\.0\.1:\d+)/(?:#token=(\w+))?\n`)

func (s *site) dashboard(line string) *dashboard {
	s.Helper()
	p := s.background(line)
	s.Cleanup(func() { _ = p.Wait() })
	s.awaitSaid(p, "http://127.0.0.1:")
	printed := printedLink.FindStringSubmatch(p.said())
	return &dashboard{s, p, strings.TrimSpace(printed[0]), printed[1], printed[2]}
}

// ask sends a request with headers, as names and values, and returns the answer's status and body.
func (d *dashboard) ask(method, path string, form url.Values, headers ...string) string {
	d.Helper()
	request, err := http.NewRequestWithContext(d.Context(), method, d.origin+d.expand(path), strings.NewReader(form.Encode()))
	d.must(err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	d.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	d.must(err)
	return response.Status + "\n" + string(body)
}

func (d *dashboard) get(path string) string { return d.ask(http.MethodGet, path, nil) }

// form returns all that the change at a path needs.
func (d *dashboard) form(path string) url.Values {
	d.Helper()
	page := d.get(path)
	seal := regexp.MustCompile(`name="seal" value="(\w+)"`).FindStringSubmatch(page)
	if seal == nil {
		d.Fatalf("%s proposes nothing:\n%s", path, page)
	}
	return url.Values{"seal": {seal[1]}, "token": {d.token}}
}

func (s *site) ownClient() client.Client {
	api, err := ownapi.NewClient(s.box.Config())
	s.must(err)
	return api
}

// becomeHub installs the fleet's CRDs, and a Lease that says that a controller runs.
func (s *site) becomeHub() {
	s.must(ownapi.Install(s.Context(), s.ownClient(), "fleets", "fleetclusters", "platformreleases"))
	s.apply(`
{apiVersion: v1, kind: Namespace, metadata: {name: stile-system}}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: stile-controller, namespace: stile-system}
spec: {holderIdentity: test, leaseDurationSeconds: 86400, renewTime: "` + time.Now().UTC().Format("2006-01-02T15:04:05.000000Z") + `"}`)
}

// report writes a cluster's status as its member would.
func (s *site) report(name string, edit func(*v1alpha1.FleetClusterStatus)) {
	s.Helper()
	api, cluster := s.ownClient(), &v1alpha1.FleetCluster{}
	s.must(api.Get(s.Context(), client.ObjectKey{Namespace: s.name, Name: name}, cluster))
	edit(&cluster.Status)
	s.must(api.Status().Update(s.Context(), cluster))
}

// relayedKubeconfig writes relayed.yaml, which leads to the cluster through a relay.
func (s *site) relayedKubeconfig() *controllertest.Relay {
	server := strings.TrimPrefix(s.box.Config().Host, "https://")
	relay := controllertest.NewRelay(s.TB, func() string { return server })
	kubeconfig, err := os.ReadFile(s.kubeconfig)
	s.must(err)
	s.write("relayed.yaml", strings.ReplaceAll(string(kubeconfig), server, relay.Address))
	return relay
}
