package fleet

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
)

func (r *rig) await(what string, holds func() bool) {
	r.Helper()
	began := time.Now()
	for ; !holds(); time.Sleep(150 * time.Millisecond) {
		if time.Since(began) > *patience {
			state, _ := r.try("kubectl get fleets,fleetclusters -A -o yaml")
			r.Fatalf("waited in vain for %s. The hub has:\n%s", what, state)
		}
	}
	r.Logf("%4.1fs for %s", time.Since(began).Seconds(), what)
}

func (r *rig) cluster(name string) *v1alpha1.FleetCluster {
	r.Helper()
	cluster := &v1alpha1.FleetCluster{}
	r.must(r.api.Get(r.Context(), client.ObjectKey{Namespace: "stile-cluster-" + name, Name: name}, cluster))
	return cluster
}

func (r *rig) status(name string) v1alpha1.FleetClusterStatus { return r.cluster(name).Status }

// edit merges JSON into a member's spec.
func (r *rig) edit(name, spec string) {
	r.Helper()
	r.must(r.api.Patch(r.Context(), r.cluster(name), client.RawPatch(types.MergePatchType, []byte(`{"spec": `+spec+`}`))))
}

// awaitState waits for the start of "VERSION STATE/REASON".
func (r *rig) awaitState(name, want string) (status v1alpha1.FleetClusterStatus) {
	r.Helper()
	r.await(name+" to be "+want, func() bool {
		status = r.status(name)
		return strings.HasPrefix(fmt.Sprintf("%s %s/%s", status.Version, status.State, status.Reason), want)
	})
	return status
}

func (r *rig) rollout(version string) v1alpha1.Rollout {
	r.Helper()
	var fleet v1alpha1.Fleet
	r.must(r.api.Get(r.Context(), client.ObjectKey{Name: "main"}, &fleet))
	if i := slices.IndexFunc(fleet.Status.Rollouts, func(one v1alpha1.Rollout) bool { return one.Version == version }); i >= 0 {
		return fleet.Status.Rollouts[i]
	}
	return v1alpha1.Rollout{Waves: make([]v1alpha1.WaveStatus, len(fleet.Spec.Waves))}
}

func (r *rig) awaitWave(version string, index int, phase v1alpha1.WavePhase) (wave v1alpha1.WaveStatus) {
	r.Helper()
	r.await(fmt.Sprintf("wave %d of %s to be %s", index, version, phase), func() bool {
		wave = r.rollout(version).Waves[index]
		return wave.Phase == phase
	})
	return wave
}

// expectHistory checks the chart's version in each of Helm's revisions.
func (r *rig) expectHistory(name, want string) {
	r.Helper()
	var revisions []struct{ Chart string }
	r.must(json.Unmarshal([]byte(r.run("helm history widget -o json -n "+namespace+" --kube-context "+name)), &revisions))
	var got []string
	for _, revision := range revisions {
		got = append(got, strings.TrimPrefix(revision.Chart, "widget-"))
	}
	if strings.Join(got, " ") != want {
		r.Errorf("the revisions in %s are %v, want %s", name, got, want)
	}
}

// listen returns a function that gives the requests which stile's accounts have made of a cluster from now on.
func (r *rig) listen(name string) func() []auditv1.Event {
	before, err := os.Stat(r.boxes[name].AuditLog())
	r.must(err)
	return func() (events []auditv1.Event) {
		log, err := os.ReadFile(r.boxes[name].AuditLog())
		r.must(err)
		for line := range bytes.Lines(log[before.Size():]) {
			var event auditv1.Event
			if bytes.Contains(line, []byte(`"username":"system:serviceaccount:stile-`)) && json.Unmarshal(line, &event) == nil {
				events = append(events, event)
			}
		}
		return events
	}
}

// isWrite leaves out what stores nothing, and what a controller writes to start and to lead.
func isWrite(event auditv1.Event) bool {
	ref := event.ObjectRef
	return ref != nil && !slices.Contains([]string{"get", "list", "watch"}, event.Verb) &&
		!strings.Contains(event.RequestURI, "dryRun=All") && !strings.HasSuffix(ref.Resource, "reviews") &&
		ref.Subresource != "token" && !strings.HasSuffix(ref.Resource, "webhookconfigurations") &&
		!strings.HasPrefix(ref.Name, "stile-controller")
}
