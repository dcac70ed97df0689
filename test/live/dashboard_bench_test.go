package live

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/sandbox"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

// BenchmarkDashboard serves the demo's fleet of 1,000 clusters from a real API server. Each round changes one of them,
// and lasts a second: run it with -benchtime 30x.
func BenchmarkDashboard(b *testing.B) {
	s := newSite(b, sandboxtest.New(b, sandbox.Options{AuditLog: true}))
	changing := s.storeDemo(1000)
	d := s.as("viewer", `[{apiGroups: ["*"], resources: ["*"], verbs: [get, list, watch]}]`).dashboard("stile dashboard --listen 127.0.0.1:0")
	changes := 0
	change := func() {
		changes++
		s.report(changing, func(status *v1alpha1.FleetClusterStatus) { status.ControllerVersion = fmt.Sprint(changes) })
	}
	for _, page := range [][2]string{
		{"fleet", "/"}, {"filtered", "/?state=Waiting"}, {"release", "/releases/2.4.1"}, {"cluster", "/clusters/" + changing},
	} {
		// Each request is the first after a change, so it pays for the decision and the reports too.
		b.Run(page[0], func(b *testing.B) {
			var times []time.Duration
			size := 0
			for b.Loop() {
				b.StopTimer()
				change()
				time.Sleep(time.Second)
				b.StartTimer()
				began := time.Now()
				size, times = len(d.get(page[1])), append(times, time.Since(began))
			}
			b.ReportMetric(float64(size)/1024, "KiB")
			b.ReportMetric(float64(slices.Max(times).Microseconds())/1000, "slowest-ms")
		})
	}
	for _, browsers := range []int{0, 20} {
		b.Run(fmt.Sprint(browsers, "-browsers"), func(b *testing.B) {
			ctx, leave := context.WithCancel(b.Context())
			var looking sync.WaitGroup
			var pages atomic.Int64
			for range browsers {
				looking.Go(func() { d.follow(ctx, &pages) })
			}
			began := time.Now()
			for b.Loop() {
				change()
				time.Sleep(time.Second)
			}
			leave()
			looking.Wait()
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(pages.Load()), "pages")
			b.ReportMetric(float64(s.requestsSince("viewer", began))/time.Since(began).Minutes(), "API-requests/min")
		})
	}
}

// storeDemo makes the cluster a hub of the demo's fleet, and returns the name of a member.
func (s *site) storeDemo(clusters int) string {
	_, fleet := demoDashboard(s.TB, clusters)
	state, api := fleet.Snapshot(), s.ownClient()
	s.becomeHub()
	s.must(ownapi.Install(s.Context(), api, "updateplans"))
	for _, release := range state.Releases {
		s.must(api.Create(s.Context(), &release))
	}
	stored := state.Fleets[0].DeepCopy()
	s.must(api.Create(s.Context(), stored))
	stored.Status = state.Fleets[0].Status
	s.must(api.Status().Update(s.Context(), stored))
	var group errgroup.Group
	group.SetLimit(8)
	for _, cluster := range state.Clusters {
		group.Go(func() error {
			status := *cluster.Status.DeepCopy()
			cluster.Namespace, cluster.Spec.Kubeconfig, status.ObservedGeneration = s.name, &v1alpha1.KubeconfigRef{SecretName: "none"}, 1
			if err := api.Create(s.Context(), cluster); err != nil {
				return err
			}
			cluster.Status = status
			return api.Status().Update(s.Context(), cluster)
		})
	}
	s.must(group.Wait())
	return state.Clusters[0].Name
}

// follow does as the script in a browser does: it fetches the first page for each revision that it hears of.
func (d *dashboard) follow(ctx context.Context, pages *atomic.Int64) {
	get := func(path string, read func(io.Reader)) {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, d.origin+path, nil) // the address is sound
		if response, err := http.DefaultClient.Do(request); err == nil {
			defer response.Body.Close()
			read(response.Body)
		}
	}
	get("/events", func(events io.Reader) {
		for lines, last := bufio.NewScanner(events), ""; lines.Scan(); {
			if line := lines.Text(); strings.HasPrefix(line, "data:") && line != last {
				last = line
				get("/", func(page io.Reader) {
					if _, err := io.Copy(io.Discard, page); err == nil {
						pages.Add(1)
					}
				})
			}
		}
	})
}

func (s *site) requestsSince(user string, since time.Time) int {
	log, err := os.Open(s.box.AuditLog())
	s.must(err)
	defer log.Close()
	requests := map[string]bool{}
	for lines := bufio.NewScanner(log); lines.Scan(); {
		var event auditv1.Event
		if json.Unmarshal(lines.Bytes(), &event) == nil && event.User.Username == s.name+"-"+user &&
			event.RequestReceivedTimestamp.After(since) {
			requests[string(event.AuditID)] = true
		}
	}
	return len(requests)
}
