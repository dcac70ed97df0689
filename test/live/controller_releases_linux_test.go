package live

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/chart/charttest"
	"stile.dev/stile/internal/fleet"
	"stile.dev/stile/internal/ownapi"
)

func platformRelease(version, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: stile.dev/v1alpha1, kind: PlatformRelease, metadata: {name: r%s}, "+
		"spec: {version: %[1]s, %s}}\n", version, spec)
}

func (r *rig) awaitCluster(name, message string) (status v1alpha1.FleetClusterStatus) {
	r.Helper()
	defer func() {
		if r.Failed() {
			r.Logf("the cluster's status is %+v", status)
		}
	}()
	r.await(message, func() bool {
		var cluster v1alpha1.FleetCluster
		r.must(r.api.Get(r.Context(), client.ObjectKey{Namespace: ownapi.Namespace, Name: name}, &cluster))
		status = cluster.Status
		return strings.Contains(status.Message, message)
	})
	return status
}

func (r *rig) releasesArePlanned() {
	r.app("anvil")
	address := r.serve("anvil")
	pin := func(version, more string) string {
		return fmt.Sprintf("components: [{name: anvil, namespace: SITE, repository: %q, version: %s, %s}]", address, version, more)
	}
	r.create(platformRelease("1.0.0", pin("1.0.0", "")) + platformRelease("4.0.0", "channel: edge, "+pin("1.1.0", "")) + `---
{apiVersion: stile.dev/v1alpha1, kind: FleetCluster, metadata: {name: prod, namespace: stile-system},
 spec: {serviceAccountName: upgrader, plans: {settle: 0s}}}`)
	r.await("the cluster to be found at 1.0.0", func() bool { return r.awaitCluster("prod", "up to date").Version == "1.0.0" })

	// A mistyped version is forgotten with its release.
	r.create(platformRelease("20261.2.0", pin("1.0.0", "")))
	r.await("the mistyped version", func() bool { return r.awaitCluster("prod", "up to date").Version == "20261.2.0" })
	r.run(`kubectl patch platformrelease r20261.2.0 --type merge -p '{"spec":{"withdrawn":true}}'`)
	r.await("the cluster to be back at 1.0.0", func() bool { return r.awaitCluster("prod", "up to date").Version == "1.0.0" })

	r.create(platformRelease("3.0.0", `compatibility: {kubernetes: ">=1.99.0"}, `+pin("1.1.0", "")) +
		platformRelease("2.0.0", pin("1.1.0", "")))
	status := r.awaitCluster("prod", "The plan prod-2.0.0 waits to be commenced")
	if status.AvailableVersion != "2.0.0" || len(status.PassedOver) != 1 || status.ControllerVersion == "" ||
		status.PassedOver[0].Field != "compatibility.kubernetes" || fleet.Begun(r.planNamed("prod-2.0.0")) {
		r.Errorf("the status is %+v", status)
	}
	if notes := r.planNamed("prod-2.0.0").Annotations; notes["stile.dev/created-by"] != controllerUser {
		r.Errorf("the plan has the annotations %v", notes)
	}
	r.awaitMetric(`stile_update_available{name="prod",namespace="stile-system",version="2.0.0"} 1`)
	r.expectRefusal(`kubectl patch platformrelease r2.0.0 --type json -p \
'[{"op":"add","path":"/spec/components/0/values","value":{"a":1}}]'`, "components cannot change")

	// A hotfix takes the place of a plan that no one has commenced. Its chart needs the account's login.
	const password = "a-word-for-no-plan"
	published, err := charttest.Read(filepath.Join(r.dir, "anvil-1.1.0"))
	r.must(err)
	private := charttest.NewRegistry(charttest.Login{User: "user", Password: "word"}, published)
	defer private.Close()
	r.run(`kubectl -n stile-system patch serviceaccount upgrader -p '{"imagePullSecrets":[{"name":"login"}]}'
kubectl -n stile-system create secret docker-registry login --docker-username user --docker-password word --docker-server ` +
		strings.Split(private.URL, "/")[2])
	r.create(platformRelease("2.0.0-hotfix.1",
		strings.Replace(pin("1.1.0", "values: {password: "+password+"}"), address, private.URL, 1)))
	r.awaitPlan("prod-2.0.0", "Aborted at")
	r.awaitCluster("prod", "The plan prod-2.0.0-hotfix.1 waits")
	if strings.Contains(r.run("kubectl -n stile-system get updateplan prod-2.0.0-hotfix.1 -o yaml"), password) {
		r.Error("the plan shows a secret value")
	}

	// A newer release does not overtake one that has begun, here by waiting for a person.
	r.run(`kubectl -n stile-system patch updateplan prod-2.0.0-hotfix.1 --type json -p '[{"op":"add","path":"/spec/steps/-",
"value":{"id":"look","name":"Look","commence":true,"granularity":"cluster","reversible":true,"duration":{"eta":"1s"},
"impact":{"users":"none","workloads":"none"},"action":{"manual":{"instructions":"Look at it."}}}}]'`)
	r.commence("prod-2.0.0-hotfix.1", 0)
	r.awaitPlan("prod-2.0.0-hotfix.1", "at look")
	r.expectIn(r.run("helm get values anvil -n SITE"), password)
	r.create(platformRelease("2.1.0", fmt.Sprintf("recipe: %q", `
apiVersion: stile.dev/v1alpha1
kind: RecipeResult
componentRefs:
- {name: anvil, namespace: SITE, type: Helm, source: "`+address+`", version: 1.1.0, overrides: {size: 2}}
- {name: tongs, namespace: SITE, type: Helm, chart: anvil, source: "`+address+`", version: 1.0.0}
deploymentOrder: [anvil, tongs]`)))
	r.await("2.1.0 to be available", func() bool { return r.awaitCluster("prod", "has begun").AvailableVersion == "2.1.0" })
	if r.planNamed("prod-2.1.0").Name != "" {
		r.Error("the running plan was overtaken")
	}
	r.run("stile commence prod-2.0.0-hotfix.1 look")
	if status = r.awaitCluster("prod", "The plan prod-2.1.0 waits"); status.Version != "2.0.0-hotfix.1" {
		r.Errorf("the status is %+v", status)
	}
	r.commenceAll(r.planNamed("prod-2.1.0"))
	r.awaitPlan("prod-2.1.0", "Completed at")
	r.awaitCluster("prod", "Release 3.0.0 needs Kubernetes >=1.99.0")
	r.expectIn(r.run("kubectl -n stile-system get fleetclusters; helm list -n SITE"), "2.1.0", "tongs")
	r.run("kubectl -n stile-system delete fleetcluster prod; kubectl delete platformreleases --all")

	sample, err := os.ReadFile("../../testdata/compat/fleet/v1alpha1.yaml")
	r.must(err)
	r.write("sample.yaml", string(sample))
	r.run("kubectl create --dry-run=server --validate=strict -f sample.yaml")
}

func (r *rig) ownClusterInAWave() {
	r.app("bellows")
	pin := fmt.Sprintf("components: [{name: bellows, namespace: SITE, repository: %q, version: 1.1.0}]", r.serve("bellows"))
	r.create(platformRelease("5.0.0", pin) + `---
{apiVersion: stile.dev/v1alpha1, kind: Fleet, metadata: {name: one}, spec: {waves: [{name: only}]}}
---
{apiVersion: stile.dev/v1alpha1, kind: FleetCluster, metadata: {name: home, namespace: stile-system},
 spec: {wave: only, serviceAccountName: upgrader, plans: {settle: 0s}}}`)
	if plan := r.awaitPlan("home-5.0.0", "Completed at"); plan.Spec.ServiceAccountName != "upgrader" {
		r.Errorf("the plan ran as %q", plan.Spec.ServiceAccountName)
	}
	if status := r.awaitCluster("home", "It is up to date."); status.Version != "5.0.0" {
		r.Errorf("the status is %+v", status)
	}
	r.expectIn(r.run("helm list -n SITE --filter bellows"), "bellows-1.1.0")
	r.run("kubectl -n stile-system delete fleetcluster home; kubectl delete fleets,platformreleases --all")
}

func (r *rig) guardRefuses() {
	r.apply(anything("helm.toolkit.fluxcd.io", "v2", "HelmRelease") + anything("argoproj.io", "v1alpha1", "Application") +
		anything("velero.io", "v1", "Restore"))
	r.create(`
{apiVersion: stile.dev/v1alpha1, kind: FleetCluster, metadata: {name: guarded, namespace: stile-system},
 spec: {serviceAccountName: upgrader}}
---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease,
 metadata: {name: crane, namespace: SITE, labels: {stile.dev/guard: "true"}}, spec: {chart: {spec: {chart: crane, version: 1.0.0}}}}
---
{apiVersion: argoproj.io/v1alpha1, kind: Application,
 metadata: {name: crane, namespace: SITE, labels: {stile.dev/guard: "true"}},
 spec: {sources: [{chart: crane, repoURL: "https://charts.example.org", targetRevision: 1.0.0}]}}
---
{apiVersion: velero.io/v1, kind: Restore, metadata: {name: night, namespace: SITE}, status: {phase: InProgress}}
` + platformRelease("9.0.0", fmt.Sprintf("channel: edge, recipe: unread, records: {crane: %q}", `
apiVersion: stile.dev/v1alpha1
kind: ComponentUpgrades
component: crane
transitions:
- from: ">=1.0.0 <2.0.0"
  to: ">=2.0.0 <3.0.0"
  verdict: blocked
  summary: The cranes would fall.
  stepsByDeployer: [{steps: [{id: rebuild, description: Build new cranes.}]}]`)))
	r.awaitCluster("guarded", "has no release")
	flux := func(version string) string {
		return `kubectl -n SITE patch helmrelease crane --type merge -p '{"spec":{"chart":{"spec":{"version":"` + version + `"}}}}'`
	}
	argo := func(version string) string {
		return `kubectl -n SITE patch application crane --type json -p \
'[{"op":"add","path":"/spec/sources/0/targetRevision","value":"` + version + `"}]'`
	}
	refused := func(script string, words ...string) {
		r.Helper()
		r.await("the guard to answer in time", func() bool { // it fails open on a machine that is too slow
			_, err := r.try(script + " --dry-run=server")
			return err != nil
		})
		r.expectRefusal(script, words...)
	}
	refused(flux("1.1.0"), "A blocking operation runs", "SITE/night")
	refused(argo("1.1.0"), "A blocking operation runs")
	r.run(`kubectl -n SITE patch helmrelease crane --type merge -p '{"spec":{"values":{"size":2}}}'`)

	// stile's own rollback is let through, whoever runs it.
	r.create(strings.Replace(marking("back", "", "commence: false"), "deployer: helm", "deployer: flux, "+
		"owner: {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, namespace: SITE, name: crane}", 1))
	r.run(`kubectl -n stile-system patch updateplan back --subresource status --type merge -p \
'{"status":{"step":"mark","steps":[{"number":1,"id":"mark","name":"Mark","status":"Stuck","phase":"RollingBack"}]}}'
` + flux("1.0.1"))
	r.awaitMetric(`stile_plan_step_stuck{name="back",namespace="stile-system",step="mark"} 1`)
	r.run("kubectl -n stile-system delete updateplan back")

	r.run(`kubectl -n SITE patch restore night --type merge -p '{"status":{"phase":"Completed"}}'`)
	r.run(flux("1.1.0") + "\n" + argo("1.1.0"))
	refused(flux("2.0.0"), "crane 1.1.0 to 2.0.0 is blocked")
	refused(argo("2.0.0"), "crane 1.1.0 to 2.0.0 is blocked")
	r.run("kubectl -n SITE label helmrelease crane stile.dev/guard-\n" + flux("2.0.0"))
	r.run(`kubectl -n SITE delete helmrelease,application crane
kubectl -n stile-system delete fleetcluster guarded; kubectl delete platformreleases --all`)
}
