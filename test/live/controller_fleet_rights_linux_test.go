package live

import (
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/ownapi"
)

func fleetOf(name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: stile.dev/v1alpha1, kind: Fleet, metadata: {name: %s}, spec: {%s}}\n", name, spec)
}

func fleetCluster(namespace, name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: stile.dev/v1alpha1, kind: FleetCluster, metadata: {namespace: %s, name: %s}, "+
		"spec: {%s}}\n", namespace, name, spec)
}

func approvalBy(user, reason string) string {
	return fmt.Sprintf(`{"type":"Expedite","version":"1.0.0","by":%q,"reason":%q,"at":"2026-01-01T00:00:00Z"}`, user, reason)
}

func approve(fleet string, approvals ...string) string {
	return fmt.Sprintf(`kubectl patch fleet %s --type merge -p '{"spec":{"approvals":[%s]}}'`, fleet, strings.Join(approvals, ","))
}

// fleetCluster returns one of the site's namespace.
func (r *rig) fleetCluster(name string) *v1alpha1.FleetCluster {
	r.Helper()
	cluster := &v1alpha1.FleetCluster{}
	r.must(r.api.Get(r.Context(), client.ObjectKey{Namespace: r.expand("SITE"), Name: name}, cluster))
	return cluster
}

func (r *rig) fleetRights() {
	writer := r.as("writer", writesPlans)
	const push = "wave: w, mode: Push, kubeconfig: {secretName: "
	reader := r.as("keyholder", strings.TrimSuffix(writesPlans, "]")+
		`, {apiGroups: [""], resources: [secrets], resourceNames: [own], verbs: [get]}]`)
	r.write("cluster.yaml", fleetCluster("SITE", "own", push+"own}"))
	writer.expectRefusal("kubectl create -f cluster.yaml", "may not get each Secret that this FleetCluster is reached with: own")
	reader.run("kubectl create -f cluster.yaml")
	r.create(fleetCluster("SITE", "other", push+"other}"))
	for _, edit := range []string{
		`own -p '{"spec":{"kubeconfig":{"secretName":"other"}}}'`,
		`own -p '{"spec":{"mode":"GitOps","git":{"url":"http://127.0.0.1/r","secretName":"other"}}}'`,
		`other -p '{"spec":{"kubeconfig":{"secretName":"own"}}}'`,
		`other -p '{"spec":{"channel":"edge"}}'`,
		`other --subresource status -p '{"status":{"verdict":"safe"}}'`,
	} {
		reader.expectRefusal("kubectl -n SITE patch --type merge fleetcluster "+edit, "may not get each Secret")
	}

	r.write("fleet.yaml", fleetOf("rights", `waves: [{name: w, maxConcurrent: 0%}, {name: x, failureBudget: -1}]`))
	r.expectRefusal("kubectl create -f fleet.yaml", "spec.waves[0].maxConcurrent", "spec.waves[1].failureBudget")
	r.create(fleetOf("rights", "waves: [{name: w, maxConcurrent: 10%, failureBudget: 2}]"))
	r.expectRefusal(`kubectl patch fleet rights --subresource status --type merge -p '{"status":{"message":"x"}}'`,
		"only stile's controller may change a Fleet's status")

	// The longest list must fit the policy's budget, with every approval but the last given by someone else.
	theirs := make([]string, 499)
	for i := range theirs {
		theirs[i] = approvalBy(upgrader, fmt.Sprint(i))
	}
	own := approvalBy(r.name+"-writer", "mine")
	r.run(approve("rights", theirs...) + " --as " + upgrader)
	writer.run(approve("rights", append(theirs, own)...))
	writer.expectRefusal(approve("rights", approvalBy(upgrader, "another reason"), own), `must have by: "SITE-writer"`)
	writer.run(approve("rights", theirs[0]))

	// Port 0 is no one's, and no request is made for a dry run.
	const discover = `kubectl patch fleet rights --dry-run=server --type merge -p \
'{"spec":{"discovery":{"repository":"http://127.0.0.1:0","chart":"c","namespace":"n"}}}'`
	writer.expectRefusal(discover, "may neither use nor impersonate every service account")
	r.as("steward", `[{apiGroups: [stile.dev], resources: [fleets], verbs: ["*"]},
  {apiGroups: [""], resources: [services, serviceaccounts], verbs: [list, use]}]`).expectRefusal(discover, "may not create those")
	r.run(discover + "\nkubectl delete fleet rights; kubectl -n SITE delete fleetclusters --all")
}

// admitAgent gives the agent of a cluster in the site's namespace the rights that stile fleet join does.
func (r *rig) admitAgent(cluster string) *site {
	r.Helper()
	r.apply(fmt.Sprintf(`
{apiVersion: v1, kind: ServiceAccount, metadata: {name: stile-agent}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: stile-agent}
rules:
- {apiGroups: [stile.dev], resources: [fleetclusters], resourceNames: [%[1]s], verbs: [get, list, watch]}
- {apiGroups: [stile.dev], resources: [fleetclusters/status], resourceNames: [%[1]s], verbs: [update, patch]}
- {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [stile-agent], verbs: [create]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: stile-agent},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: stile-agent},
 subjects: [{kind: ServiceAccount, namespace: SITE, name: stile-agent}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: stile-agent},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: stile-agent},
 subjects: [{kind: ServiceAccount, namespace: SITE, name: stile-agent}]}`, cluster))
	agent := *r.site
	var err error
	agent.kubeconfig, err = r.box.KubeconfigForServiceAccount(r.Context(), r.name, "stile-agent")
	r.must(err)
	r.await("the agent's roles to hold", func() bool {
		_, err := agent.try("kubectl get platformreleases; kubectl -n SITE get fleetcluster " + cluster)
		return err == nil
	})
	return &agent
}

func (r *rig) agentRights() {
	r.create(fleetCluster("SITE", "own", "wave: w, mode: Pull") + fleetCluster("SITE", "beside", "wave: w, mode: Pull") +
		fleetCluster("default", "own", "wave: w, mode: Pull"))
	agent := r.admitAgent("own")
	report := func(status string) string {
		return ` --subresource status --type merge -p '{"status":{` + status + `}}'`
	}
	for _, others := range []string{
		"get fleetclusters -A", "-n SITE get fleetclusters", "-n SITE get fleetcluster beside", "-n default get fleetcluster own",
		"get fleets", "-n SITE get secrets", "-n default create token stile-agent", "delete platformrelease any",
		"-n default patch fleetcluster own" + report(`"verdict":"safe"`),
		`-n SITE patch fleetcluster own --type merge -p '{"spec":{"channel":"edge"}}'`,
	} {
		agent.expectRefusal("kubectl "+others, "forbidden")
	}
	agent.run("kubectl -n SITE create token stile-agent --duration 24h")
	agent.expectRefusal("kubectl -n SITE create token stile-agent --duration 25h", "24 hours at most")

	r.await("the hub's direction", func() bool { return r.fleetCluster("own").Status.Assignment != nil })
	api, err := ownapi.NewClient(agent.client().Config())
	r.must(err)
	write := func(status string) error {
		patch := client.RawPatch("application/merge-patch+json", []byte(`{"status":{`+status+`}}`))
		return api.Status().Patch(r.Context(), r.fleetCluster("own"), patch)
	}
	const attempt = `"attempt":{"version":"1.0.0","digest":"d","status":"Scheduled",`
	for status, want := range map[string]string{
		`"assignment":{"order":"Proceed"}`: "only stile's controller",
		`"assignment":null`:                "only stile's controller",
		`"state":"UpToDate"`:               "only stile's controller",
		`"availableVersion":"9.0.0"`:       "only stile's controller",
		// The hub could not read these.
		`"assessment":{"version":"1.0.0","eta":"soon"}`:                     "duration",
		attempt + `"number":1,"startedAt":"2026-01-01t00:00:00z"}`:          "timestamp",
		attempt + `"number":4294967296,"startedAt":"2026-01-01T00:00:00Z"}`: "",
	} {
		if err := write(status); err == nil || !strings.Contains(err.Error(), want) {
			r.Errorf("%s: %v, want a refusal with %q", status, err, want)
		}
	}

	// The largest report must fit the policy's budget.
	cluster, now := r.fleetCluster("own"), metav1.Now()
	steps := make([]v1alpha1.StepSummary, 1000)
	for i := range steps {
		steps[i] = v1alpha1.StepSummary{ID: fmt.Sprint("s", i), StartedAt: &now, Took: &metav1.Duration{Duration: time.Second}}
	}
	cluster.Status.Assessment = &v1alpha1.Assessment{Version: "1.0.0", Steps: steps}
	cluster.Status.Attempt = &v1alpha1.Attempt{
		Version: "1.0.0", Number: 1, Status: v1alpha1.Completed, StartedAt: now, EndedAt: &now, Steps: steps,
	}
	r.must(api.Status().Update(r.Context(), cluster))
	r.run("kubectl delete fleetclusters --all -A")
}
