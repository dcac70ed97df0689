package live

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/chart/charttest"
)

// reportAs writes what the agent of a healthy cluster would, with 2.0.0 assessed as clear.
func (r *rig) reportAs(name string, edit func(*v1alpha1.FleetClusterStatus)) {
	r.Helper()
	r.must(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		cluster := r.fleetCluster(name)
		status := &cluster.Status
		status.ObservedGeneration, status.Version, status.Verdict = cluster.Generation, "1.0.0", "clear"
		status.Facts = &v1alpha1.ClusterFacts{KubeVersion: "v1.34.0"}
		status.Assessment = &v1alpha1.Assessment{Version: "2.0.0", Digest: "d"}
		for _, kind := range []string{
			v1alpha1.Connected, v1alpha1.Authenticated, v1alpha1.ControllersHealthy, v1alpha1.CRDsRegistered,
		} {
			meta.SetStatusCondition(&status.Conditions, metav1.Condition{Type: kind, Status: metav1.ConditionTrue, Reason: "Seen"})
		}
		edit(status)
		return r.api.Status().Update(r.Context(), cluster)
	}))
}

func (r *rig) awaitGoAheads(want ...string) {
	r.Helper()
	r.await(fmt.Sprint("the go-aheads ", want), func() bool {
		var clusters v1alpha1.FleetClusterList
		r.must(r.api.List(r.Context(), &clusters))
		var got []string
		for _, cluster := range clusters.Items {
			if order := cluster.Status.Assignment; order != nil && order.Order == v1alpha1.Proceed {
				got = append(got, cluster.Name)
			}
		}
		if len(got) > 1 {
			r.Fatalf("%v have the go-ahead at once", got)
		}
		return slices.Equal(got, want)
	})
}

func (r *rig) hubWrites() int {
	return len(slices.DeleteFunc(r.requests(), func(w write) bool {
		return !strings.HasPrefix(w.Resource, "fleet") || w.Subresource != "status"
	}))
}

func (r *rig) hubDecides() {
	const spec = "wave: first, mode: Pull"
	r.create(fleetOf("all", "agentTimeout: 1h, waves: [{name: first, approval: Manual}]") +
		platformRelease("2.0.0", "recipe: unread") + fleetCluster("SITE", "b", spec) + fleetCluster("SITE", "c", spec) +
		fleetCluster("SITE", "a", "wave: first, serviceAccountName: unlisted"))
	for _, name := range []string{"a", "b", "c"} {
		r.reportAs(name, func(*v1alpha1.FleetClusterStatus) {})
	}
	r.awaitMetric(`stile_fleet_wave_phase{fleet="all",phase="AwaitingApproval",version="2.0.0",wave="first"} 1`)
	r.awaitMetric(`stile_fleet_clusters{fleet="all",state="Waiting",wave="first"} 2`)
	r.awaitMetric(`stile_fleet_clusters{fleet="all",state="Unreachable",wave="first"} 1`)
	r.awaitMetric("stile_fleet_decision_duration_seconds_count")

	// The leader dies while the API server holds its go-ahead, so no one hears the answer.
	r.trip(func(w write) bool { return w.Name == "b" && bytes.Contains(w.Object, []byte(`"Proceed"`)) },
		func() { r.killTheLeader(r.Context()) })
	r.run(approve("all", `{"type":"Wave","version":"2.0.0","wave":"first","by":"admin","reason":"It is read.",
"at":"2026-01-01T00:00:00Z"}`))
	r.awaitGoAheads("b")
	r.await("a replica in the dead one's place", func() bool { return len(r.Ready()) == 2 && r.Leader() != nil })
	r.expectIn(r.run(`grep '"event":"ApprovalGiven"' controller.log | grep '"fleet":"all"'`), `"user":"admin"`, "It is read.")

	r.run(`kubectl patch fleet all --type merge -p '{"spec":{"paused":true}}'`)
	r.awaitGoAheads()

	// A server's error does not tell whether the go-ahead is stored, so it is given again only once that one cannot be.
	var fenced atomic.Bool
	r.intercept(func(w write) {
		if w.Name == "b" && bytes.Contains(w.Object, []byte("was not answered")) {
			fenced.Store(true)
		} else if !fenced.Load() && bytes.Contains(w.Object, []byte(`"Proceed"`)) {
			w.Fail(http.StatusInternalServerError)
		}
	})
	r.run(`kubectl patch fleet all --type merge -p '{"spec":{"paused":false}}'`)
	r.awaitGoAheads("b")
	r.reportAs("b", func(status *v1alpha1.FleetClusterStatus) {
		now := metav1.Now()
		status.Attempt = &v1alpha1.Attempt{
			Version: "2.0.0", Number: 1, Digest: "d", Status: v1alpha1.Failed, StartedAt: now, EndedAt: &now, RolledBack: true,
		}
	})
	r.awaitMetric(`stile_fleet_release_halted{fleet="all",version="2.0.0",wave="first"} 1`)
	r.awaitGoAheads()
	r.await("the halt's event", func() bool {
		return strings.Contains(r.run("kubectl -n default get events --field-selector involvedObject.name=all"), "ReleaseHalted")
	})
	if told := strings.Count(r.run("cat controller.log"), `"event":"ReleaseHalted"`); told != 1 {
		r.Errorf("the halt is audited %d times", told)
	}

	// Nothing but the clock tells that the agents have not answered.
	r.run(`kubectl patch fleet all --type merge -p '{"spec":{"agentTimeout":"2s"}}'`)
	r.create(fleetCluster("SITE", "d", spec))
	r.await("the silent agent", func() bool {
		return meta.IsStatusConditionFalse(r.fleetCluster("d").Status.Conditions, v1alpha1.Connected)
	})
	r.await("a second with no write", func() bool {
		before := r.hubWrites()
		r.run("kubectl annotate --overwrite fleet all woken=" + time.Now().Format("150405.000"))
		time.Sleep(time.Second)
		return r.hubWrites() == before
	})
	r.run("kubectl delete fleetclusters,fleets,platformreleases --all -A")
}

func (r *rig) refusedFleetHoldsNoOther() {
	r.intercept(func(w write) {
		if w.Resource == "fleets" && w.Name == "broken" {
			w.Fail(http.StatusForbidden)
		}
	})
	const spec = "agentTimeout: 1h, waves: [{name: first}]"
	r.create(fleetOf("broken", spec) + fleetOf("sound", spec) + platformRelease("2.0.0", "recipe: unread") +
		fleetCluster("SITE", "a", "fleet: broken, wave: first, mode: Pull") + fleetCluster("SITE", "b", "fleet: sound, wave: first, mode: Pull"))
	for _, name := range []string{"a", "b"} {
		r.reportAs(name, func(*v1alpha1.FleetClusterStatus) {})
	}
	r.awaitGoAheads("b")
	r.run("kubectl delete fleetclusters,fleets,platformreleases --all -A")
}

func (r *rig) releasesAreDiscovered() {
	in := func(version, channel string) charttest.Files {
		return charttest.New("forge", version).Declaring("annotations: {example.org/channel: " + channel + "}")
	}
	charts := []charttest.Files{
		charttest.New("forge", "0.9.0"), charttest.New("forge", "1.0.0"), charttest.New("forge", "1.0.0-hotfix.1"),
		in("1.1.0", "candidate"), in("1.2.0", "nightly"), charttest.New("forge", "1.3.0-rc.1+b7"), in("1.4.0", "stable"),
	}
	index, registry := charttest.NewRepository(charttest.Login{}, charts[:6]...), charttest.NewRegistry(charttest.Login{}, charts...)
	defer index.Close()
	defer registry.Close()
	awaitCondition := func(want string) {
		r.Helper()
		r.await("the condition "+want, func() bool {
			var fleet v1alpha1.Fleet
			r.must(r.api.Get(r.Context(), client.ObjectKey{Name: "found"}, &fleet))
			c := meta.FindStatusCondition(fleet.Status.Conditions, v1alpha1.Discovered)
			return c == nil && want == "" || c != nil && want != "" && strings.Contains(string(c.Status)+" "+c.Message, want)
		})
	}
	expectReleases := func(want string) {
		r.Helper()
		got := r.run(`kubectl get platformreleases -o jsonpath='{range .items[*]}{.metadata.name}/{.spec.channel} {end}'`)
		if strings.TrimSpace(got) != want {
			r.Errorf("the releases are %s, want %s", got, want)
		}
	}
	edit := func(discovery string) {
		r.run(`kubectl patch fleet found --type merge -p '{"spec":{"discovery":` + discovery + `}}'`)
	}

	r.create(platformRelease("v1.0.0", "withdrawn: true, recipe: unread") + fleetOf("found", fmt.Sprintf(`waves: [{name: w}],
discovery: {repository: %q, chart: forge, namespace: forges, versions: ">=1.0.0", channelAnnotation: example.org/channel,
  interval: 1s}`, index.URL)))
	awaitCondition("True")
	expectReleases("forge-1.0.0-hotfix.1/stable forge-1.1.0/candidate forge-1.2.0/edge forge-1.3.0-rc.1/edge rv1.0.0/stable")

	// A promotion stays, and a release that is deleted comes back.
	r.run(`kubectl patch platformrelease forge-1.1.0 --type merge -p '{"spec":{"channel":"stable"}}'
kubectl delete platformrelease forge-1.2.0 --wait=false`)
	r.await("the next reading", func() bool { return strings.Contains(r.run("kubectl get platformreleases"), "forge-1.2.0") })
	edit(`{"chart":"other"}`)
	awaitCondition("has no chart named other")
	edit(`{"chart":"forge","repository":"` + registry.URL + `"}`)
	awaitCondition("True")
	expectReleases("forge-1.0.0-hotfix.1/stable forge-1.1.0/stable forge-1.2.0/edge forge-1.3.0-rc.1/edge forge-1.4.0/stable " +
		"rv1.0.0/stable")

	// A private registry is read with the logins of an account, which must be one of the controller's.
	private := charttest.NewRegistry(charttest.Login{User: "smith", Password: "bellows"}, charttest.New("forge", "1.5.0"))
	defer private.Close()
	r.run(`kubectl -n stile-system patch serviceaccount upgrader -p '{"imagePullSecrets":[{"name":"forge"}]}'
kubectl -n stile-system create secret docker-registry forge \
  --docker-username smith --docker-password bellows --docker-server ` +
		strings.Split(private.URL, "/")[2])
	edit(`{"repository":"` + private.URL + `"}`)
	awaitCondition("False")
	edit(`{"serviceAccountName":"default"}`)
	awaitCondition("stile-system/default is not among the accounts")
	edit(`{"serviceAccountName":"upgrader"}`)
	awaitCondition("True")
	r.run("kubectl get platformrelease forge-1.5.0")
	edit("null")
	awaitCondition("")
	r.run("kubectl delete fleets,platformreleases --all")
}
