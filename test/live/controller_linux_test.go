package live

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
)

// TestTheController tells its stories in turn, since a cluster has one controller and one run at a time.
func TestTheController(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.beforeTheChart()
	r.installChart()
	r.chartIsSound()
	r.admissionNeedsNoController()
	r.startReplicas(2)
	for _, story := range []struct {
		name string
		tell func(*rig)
	}{
		{"a plan older than the policy", (*rig).olderThanThePolicy},
		{"someone who may only write plans", (*rig).planWriter},
		{"a closed gate", (*rig).closedGate},
		{"one commence at a time", (*rig).oneCommenceAtATime},
		{"the leader is killed", (*rig).leaderIsKilled},
		{"begun by the CLI", (*rig).begunByTheCLI},
		{"releases", (*rig).releasesArePlanned},
		{"its own cluster in a wave", (*rig).ownClusterInAWave},
		{"a planted secret", (*rig).secretIsShownNowhere},
		{"the guard", (*rig).guardRefuses},
		{"who may steer a fleet", (*rig).fleetRights},
		{"what an agent may do", (*rig).agentRights},
		{"the hub", (*rig).hubDecides},
		{"a fleet whose status is refused", (*rig).refusedFleetHoldsNoOther},
		{"discovery", (*rig).releasesAreDiscovered},
		{"an agent", (*rig).agentWorks},
		{"its own upgrade", (*rig).ownUpgrade},
		{"without the policy", (*rig).withoutThePolicy},
	} {
		t.Run(story.name, func(t *testing.T) { story.tell(r.in(t)) })
	}
}

func (r *rig) chartIsSound() {
	r.run(`kubectl -n stile-system rollout status deployment stile --timeout 2m
kubectl label namespace stile-system pod-security.kubernetes.io/enforce=restricted --dry-run=server --warnings-as-errors`)
	r.apply(anything("monitoring.coreos.com", "v1", "ServiceMonitor") + anything("monitoring.coreos.com", "v1", "PrometheusRule"))
	r.expectIn(r.run(`
helm template stile ./stile -n stile-system --set metrics.serviceMonitor=true,metrics.prometheusRule=true \
  --set replicas=1,volume.claim=one,charts.caConfigMap=ca,webhook.guardAll=true >other.yaml
kubectl apply --server-side --field-manager helm --force-conflicts --dry-run=server -f other.yaml`),
		"prometheusrule.monitoring.coreos.com/stile", "servicemonitor.monitoring.coreos.com/stile")
	r.expectRefusal("helm template stile ./stile --set acounts=x", "acounts")
	r.expectRefusal("stile controller --agent-cluster a", "--account stile-system/upgrader")
	r.expectRefusal("stile controller --agent-cluster a --account stile-system/upgrader --trusted-repository example.org",
		"number 1 is no plain http, https or oci address")
}

// app writes two versions of a chart that differ in an image, and installs the first as a release.
func (r *rig) app(release string) {
	for _, version := range []string{"1.0.0", "1.1.0"} {
		text := strings.Replace(deployment("{{ .Release.Name }}", "'{{ .Release.Name }}'"), "app:1", "app:"+version, 1)
		r.write(release+"-"+version+"/Chart.yaml", "apiVersion: v2\nname: "+release+"\nversion: "+version+"\n")
		r.write(release+"-"+version+"/templates/app.yaml", text)
	}
	r.run(fmt.Sprintf("helm install %s ./%[1]s-1.0.0 -n SITE", release))
}

// serve publishes both versions of some charts, and returns the repository's address.
func (r *rig) serve(releases ...string) string {
	var folders []string
	for _, release := range releases {
		folders = append(folders, release+"-1.0.0", release+"-1.1.0")
	}
	_, _ = r.try("helm repo remove charts") // there is none the first time
	return r.publish(folders...)
}

// addPool adds nodes of Kubernetes 1.33.
func (r *rig) addPool(prefix string, count int, labels map[string]string) {
	r.must(r.poolAt("v1.33.0").AddMany(r.Context(), prefix, count, labels))
}

// playUpdater does to each drained node what a real updater would: in some pools, only once the node has its Job.
func (r *rig) playUpdater(poolsWithJobs ...string) {
	r.background(func(ctx context.Context) {
		for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			var drained corev1.NodeList
			_ = r.api.List(ctx, &drained, client.MatchingLabels{v1alpha1.NodePhaseLabel: "Updating"})
			var jobs batchv1.JobList
			_ = r.api.List(ctx, &jobs)
			for _, node := range drained.Items {
				due := !slices.Contains(poolsWithJobs, node.Labels["pool"]) || slices.ContainsFunc(jobs.Items,
					func(job batchv1.Job) bool { return job.Spec.Template.Spec.NodeName == node.Name })
				if due && node.Status.NodeInfo.KubeletVersion != r.box.Version() {
					_ = r.box.Nodes().SetKubeletVersion(ctx, node.Name, r.box.Version()) // it is tried again
				}
			}
		}
	})
}

func (r *rig) minor() string {
	return strings.Join(strings.Split(strings.TrimPrefix(r.box.Version(), "v"), ".")[:2], ".")
}

// behind returns the nodes that are not updated, or are cordoned.
func (r *rig) behind() (names []string) {
	var nodes corev1.NodeList
	r.must(r.api.List(r.Context(), &nodes))
	for _, node := range nodes.Items {
		if node.Spec.Unschedulable || node.Status.NodeInfo.KubeletVersion != r.box.Version() {
			names = append(names, node.Name)
		}
	}
	return names
}

const jobUpdater = `{job: {spec: {template: {spec: {containers: [{name: update, image: "example.org/update:1"}]}}}}}`

func nodeGroup(name, settings string) string {
	return fmt.Sprintf("---\n{apiVersion: stile.dev/v1alpha1, kind: NodeGroup, metadata: {name: %s}, "+
		"spec: {selector: {matchLabels: {pool: %[1]s}}, %s}}\n", name, settings)
}

func (r *rig) create(objects string) {
	r.Helper()
	r.write("objects.yaml", objects)
	r.run("kubectl create -f objects.yaml")
}

func idsOf(plan *v1alpha1.UpdatePlan) (ids []string) {
	for _, step := range plan.Spec.Steps {
		ids = append(ids, step.ID)
	}
	return ids
}

func (r *rig) oneCommenceAtATime() {
	r.app("kiln")
	r.app("loom")
	r.serve("kiln", "loom")
	r.addPool("control", 3, map[string]string{"node-role.kubernetes.io/control-plane": ""})
	r.addPool("blue", 2, map[string]string{"pool": "blue"})
	r.addPool("green", 2, map[string]string{"pool": "green"})
	r.create(nodeGroup("blue", "order: 1, updater: "+jobUpdater))
	r.playUpdater("blue")
	// The controller's own pods go to nodes that it will drain.
	r.run(`kubectl cordon node-1
kubectl -n stile-system delete pods -l app.kubernetes.io/name=stile
kubectl -n stile-system rollout status deployment stile --timeout 2m
kubectl uncordon node-1`)
	plan := r.store("platform", "--to kiln@1.1.0,loom@1.1.0 --to-kube-version "+r.minor())
	want := []string{"kiln", "loom", "k8s-controllers", "k8s-workers-blue", "k8s-workers-default"}
	if len(plan.Spec.Steps) != len(want) || !slices.Equal(idsOf(plan)[2:], want[2:]) {
		r.Fatalf("the steps are %v, want %v", idsOf(plan), want)
	}
	r.awaitMetric(`stile_plan_status{name="platform",namespace="stile-system",status="NotStarted"`)
	for i, behind := range []int{7, 7, 4, 2} {
		r.commence("platform", i)
		next := plan.Spec.Steps[i+1].ID
		if plan = r.awaitPlan("platform", "Paused at "+next); plan.Status.Of(next).StartedAt != nil || len(r.behind()) != behind {
			r.Fatalf("before %s: %v are behind, and the status is %+v", next, r.behind(), plan.Status)
		}
		if i == 1 { // the paused plan follows a new group
			r.create(nodeGroup("green", "order: 2, maxUnavailable: 2"))
			r.await("the new group's step", func() bool {
				plan = r.planNamed("platform")
				return idsOf(plan)[4] == "k8s-workers-green"
			})
		}
	}
	r.expectIn(r.run("kubectl get updateplans -n stile-system platform"), "Paused", "4/5", "k8s-workers-green")
	r.commence("platform", 4)
	for _, step := range r.awaitPlan("platform", "Completed at").Spec.Steps {
		if step.CommencedBy != "admin" {
			r.Errorf("%s was commenced by %q", step.ID, step.CommencedBy)
		}
	}
	if behind := r.behind(); len(behind) > 0 {
		r.Errorf("%v are behind", behind)
	}
	r.expectIn(r.run(`helm list -n SITE
kubectl -n stile-system get events --field-selector involvedObject.name=platform`),
		"kiln-1.1.0", "loom-1.1.0", "UpgradeStarted", "ComponentUpgraded", "PlanCompleted")
	r.expectIn(r.run("cat controller.log"), `"plan":"platform"`, `"user":"admin"`)
	r.awaitMetric(`stile_plan_ended_timestamp_seconds{name="platform",namespace="stile-system",status="Completed"}`)
	r.awaitMetric("stile_build_info{")
	if recordings, _ := filepath.Glob(r.dir + "/volume/recordings/stile-system/upgrader/platform-*"); len(recordings) == 0 {
		r.Error("the volume has no recording")
	}
	for _, request := range r.requests() {
		own := request.Resource == "" || request.Group == "stile.dev" || slices.Contains([]string{
			"leases", "events", "customresourcedefinitions", "selfsubjectaccessreviews",
		}, request.Resource) || request.Group == "admissionregistration.k8s.io"
		if request.User == controllerUser && !own {
			r.Fatalf("the controller has asked in its own name: %+v", request)
		}
	}
}

func (r *rig) closedGate() {
	recorded := func() bool {
		recordings, _ := filepath.Glob(r.dir + "/volume/recordings/stile-system/upgrader/gated-*")
		return len(recordings) > 0
	}
	r.create(marking("gated", "upgrader", `commence: true, expect: {kubeVersion: "1.1"}`))
	r.await("the turn to be recorded", recorded)
	r.run(`kubectl -n stile-system patch updateplan gated --type merge -p '{"spec":{"abort":true}}'`)
	r.awaitPlan("gated", "Aborted at")
	r.await("the recording of nothing to be deleted", func() bool { return !recorded() })
}

func (r *rig) begunByTheCLI() {
	r.app("mill")
	r.run("kubectl -n stile-system delete serviceaccount upgrader") // so that the CLI has the Lease first
	cli := r.shell("exec stile apply --to mill=./mill-1.1.0 --name begun --service-account upgrader --settle 1h --yes")
	r.must(cli.Start())
	r.awaitPlan("begun", "it must stay so")
	const patch = "kubectl -n stile-system patch updateplan begun --type merge -p "
	r.run("kubectl -n stile-system create serviceaccount upgrader")
	r.await("the controller to have tried twice", func() bool {
		return strings.Count(r.run("cat controller.log"), fmt.Sprintf("(pid %d, run", cli.Process.Pid)) >= 2
	})
	r.expectIn(r.run("kubectl -n stile-system get lease stile-run"), fmt.Sprintf("(pid %d, run", cli.Process.Pid))
	r.must(cli.Process.Kill())
	_ = cli.Wait() // it was killed
	r.run(`kubectl -n stile-system patch lease stile-run --type merge -p '{"spec":{"leaseDurationSeconds":1}}'`)
	r.await("the controller to take the Lease", func() bool {
		return strings.Contains(r.run("kubectl -n stile-system get lease stile-run"), "stile-controller/")
	})
	r.expectIn(r.run(`stile apply begun --yes 2>&1 || echo "exit $?"`),
		"The controller has the plan begun", "stile status begun --watch", "exit 2")
	r.run(patch + `'{"spec":{"settle":"0s"}}'`)
	r.awaitPlan("begun", "Completed at")
	r.expectIn(r.run("helm list -n SITE"), "mill-1.1.0")
	r.expectIn(r.run(`grep '"plan":"begun"' controller.log`), "PlanCompleted")
}

func (r *rig) ownUpgrade() {
	r.must(os.CopyFS(filepath.Join(r.dir, "next"), os.DirFS(filepath.Join(r.dir, "stile"))))
	r.run(`sed -i 's/^\(version\|appVersion\): .*/&99/' next/Chart.yaml`)
	next := strings.TrimSpace(r.run("sed -n 's/^version: //p' next/Chart.yaml"))
	r.expectIn(r.run("stile check -n stile-system --to stile=./next"), "clear")
	_, _ = r.try("helm repo remove charts") // the address was another story's
	address := r.publish("next")
	r.store("itself", "-n stile-system --to stile="+address+"/stile@"+next)

	// The rollout ends the old pods while the leader is in the middle of the step.
	r.trip(func(write write) bool { return write.Resource == "deployments" }, func() { signal(r.Ready(), syscall.SIGTERM) })
	r.expectIn(r.run(`stile watch -n stile-system -o json -- sh -ec '
kubectl -n stile-system patch updateplan itself --type json -p "[{\"op\":\"replace\",\"path\":\"/spec/steps/0/commence\",\"value\":true}]"
kubectl -n stile-system wait updateplan/itself --for condition=Completed --timeout 4m'`), `"violations": []`)
	r.expectIn(r.run("helm list -n stile-system; kubectl -n stile-system get deployment stile -o wide"),
		"stile-"+next, "deployed", "ko.local/stile:"+next)
	r.await("the new replicas", func() bool { return len(r.Ready()) == 2 })
}
