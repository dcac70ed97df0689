package live

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"stile.dev/stile/internal/web"
	"stile.dev/stile/internal/web/demo"
)

// demoDashboard serves a simulated fleet whose clock stands still.
func demoDashboard(t testing.TB, clusters int) (*dashboard, *demo.Fleet) {
	s := &site{TB: t}
	fleet, err := demo.New(t.Context(), clusters, time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC))
	s.must(err)
	server := httptest.NewServer(web.New(web.Options{Source: fleet, Simulated: true, Token: "right"}))
	t.Cleanup(server.Close)
	return &dashboard{site: s, origin: server.URL, token: "right"}, fleet
}

var ownLink = regexp.MustCompile(`(?:href|src)="(/[^"#]*)`)

func TestEveryLinkOfTheFleetDemoLeadsSomewhere(t *testing.T) {
	t.Parallel()
	for _, clusters := range []int{0, 1, 3, 48} {
		d, _ := demoDashboard(t, clusters)
		for paths, seen := []string{"/"}, map[string]bool{"/": true}; len(paths) > 0; paths = paths[1:] {
			page := d.get(paths[0])
			if !strings.HasPrefix(page, "200") || !strings.HasPrefix(paths[0], "/static/") && !strings.Contains(page, "Simulated:") {
				t.Fatalf("%s, with %d clusters:\n%s", paths[0], clusters, page)
			}
			for _, link := range ownLink.FindAllStringSubmatch(page, -1) {
				if path := strings.ReplaceAll(link[1], "&amp;", "&"); !seen[path] {
					paths, seen[path] = append(paths, path), true
				}
			}
		}
	}
}

func TestTheFleetDemoMovesAndCanBeSteered(t *testing.T) {
	t.Parallel()
	d, fleet := demoDashboard(t, 48)
	d.expectIn(d.get("/"), "2.4.1 is rolling out in prod-eu", "2.4.0 is halted", "Pinned", "Inadmissible", "Unhealthy", "Unreachable")
	d.expectIn(d.get("/clusters/ams-01"), "cert-courier broke unavailable", "Point of no return")
	d.expectIn(d.get("/releases/2.4.1"), "crd-stale", "Delete it just before the upgrade.")
	d.expectIn(d.get("/clusters/ams-04"), "kubectl -n queues delete deployment queue-ui")
	shows := func(path, text string) {
		t.Helper()
		d.await(text, func() bool { return strings.Contains(d.get(path), text) })
	}
	change := func(query url.Values) {
		t.Helper()
		path := "/change?" + query.Encode()
		d.expectIn(d.ask(http.MethodPost, path, d.form(path), "Origin", d.origin), "200", "Stored")
	}
	pass := func(hours int) {
		for range 6 * hours {
			d.must(fleet.Pass(10 * time.Minute))
		}
	}
	change(url.Values{"do": {"approve"}, "version": {"2.4.1"}, "cluster": {"ams-04"}})
	pass(2)
	shows("/", "2.4.1 waits for approval of prod-us")
	shows("/clusters/ams-04", "Its last upgrade to 2.4.1")
	change(url.Values{"do": {"approve"}, "version": {"2.4.1"}, "wave": {"prod-us"}})
	shows("/", "2.4.1 is rolling out in prod-us")

	d, fleet = demoDashboard(t, 4)
	pass(48)
	if releases := fleet.Snapshot().Releases; len(releases) != 5 || releases[1].Spec.Version == "2.4.0" {
		t.Errorf("after two days the releases are %+v", releases)
	}
}
