package live

import (
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
)

// marking returns a plan whose one step labels the site's ConfigMap "target" with the plan's name.
func marking(name, account, step string) string {
	return fmt.Sprintf(`---
apiVersion: stile.dev/v1alpha1
kind: UpdatePlan
metadata: {name: %s, namespace: stile-system}
spec:
  {cluster: test, source: a, target: b, settle: 0s, serviceAccountName: "%s",
   components: [{id: crane, name: crane, namespace: SITE, deployer: helm}], steps: [{
    id: mark, name: Mark, component: crane, granularity: cluster, reversible: true, duration: {eta: 1s}, %s,
    impact: {users: none, workloads: none},
    action: {patch: {object: {apiVersion: v1, kind: ConfigMap, namespace: SITE, name: target}, type: merge,
      patch: '{"metadata": {"labels": {"%[1]s": "done"}}}'}}}]}
`, name, account, step)
}

func (r *rig) expectMarks(want string) {
	r.Helper()
	if got := r.run("kubectl -n SITE get configmap target -o jsonpath='{.metadata.labels}'"); got != want {
		r.Errorf("the ConfigMap has the labels %s, want %s", got, want)
	}
}

func (s *site) expectRefusal(script string, words ...string) {
	s.Helper()
	output, err := s.try(script)
	if err == nil {
		s.Errorf("%s was let through: %s", script, output)
	}
	s.expectIn(output, words...)
}

const writesPlans = `[{apiGroups: [stile.dev], resources: ["*"], verbs: ["*"]},
  {apiGroups: [""], resources: [services], verbs: [list]}]`

// rewrite has kubectl patch change what the step of a marking does.
const rewrite = ` --type json -p '[{"op":"add","path":"/spec/steps/0/action/patch/patch","value":"{}"}]'`

// beforeTheChart leaves the CRD and the namespace that stile apply makes, and a plan that no policy has seen.
func (r *rig) beforeTheChart() {
	r.run("kubectl -n SITE create configmap target")
	r.write("first.yaml", marking("first", "", "commence: false"))
	r.run("stile apply first.yaml --yes --backup-dir backups; kubectl -n SITE label configmap target first-")
	r.write("early.yaml", marking("early", "upgrader", "commence: true, commencedBy: admin"))
	writer := r.as("writer", writesPlans)
	writer.run("kubectl create -f early.yaml")

	r.run(`kubectl patch crd updateplans.stile.dev --type json -p \
'[{"op":"remove","path":"/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/clusterID"}]'`)
	r.as("reader", readOnly).expectRefusal("stile controller --account stile-system/upgrader",
		"the CRD updateplans.stile.dev is older than the controller: it lacks spec.clusterID",
		"the CRD fleetclusters.stile.dev is missing", "it may not watch updateplans",
		"it may not impersonate serviceaccounts upgrader in stile-system")
}

// admissionNeedsNoController shows that the webhooks stop no one while they are down, and that rights still hold.
func (r *rig) admissionNeedsNoController() {
	r.write("plan.yaml", marking("alone", "upgrader", "commence: true"))
	r.expectRefusal("kubectl create -f plan.yaml", `must have commencedBy: "admin"`)
	r.write("plan.yaml", marking("alone", "upgrader", "commence: true, commencedBy: someone"))
	r.expectRefusal("kubectl create -f plan.yaml", `must have commencedBy: "admin"`)
	r.write("plan.yaml", marking("alone", "upgrader", "commence: true, commencedBy: admin"))
	r.run("kubectl create --dry-run=server -f plan.yaml")
	r.as("writer", writesPlans).expectRefusal("kubectl create -f plan.yaml", "may neither use nor impersonate")

	const annotate = "kubectl -n stile-system annotate --overwrite updateplan alone "
	const unchangeable = "can only name whoever creates the plan, and cannot change"
	createdBy := func(user string) string {
		return strings.Replace(marking("alone", "upgrader", "commence: true, commencedBy: admin"),
			"metadata: {", "metadata: {annotations: {stile.dev/created-by: "+user+"}, ", 1)
	}
	r.write("plan.yaml", createdBy("someone"))
	r.expectRefusal("kubectl create -f plan.yaml", unchangeable)
	r.create(createdBy("admin"))
	r.expectRefusal(annotate+"stile.dev/created-by=someone", unchangeable)
	r.expectRefusal(annotate+"stile.dev/created-by-", unchangeable)
	r.expectRefusal("kubectl -n stile-system patch updateplan alone --as "+upgrader+rewrite,
		`must have commencedBy: "`+upgrader)
	r.run("kubectl -n stile-system delete updateplan alone")
	r.write("plan.yaml", strings.Replace(createdBy("someone"), `"upgrader"`, `""`, 1))
	r.run(`stile apply plan.yaml --yes --backup-dir backups; kubectl -n SITE label configmap target alone-`)

	// The longest plan must fit the policy's budget, with every step commenced by someone else.
	long := make([]string, 1000)
	for i := range long {
		long[i] = fmt.Sprintf("{id: s%d, name: s, commence: true, commencedBy: %q, granularity: cluster, reversible: true, "+
			"duration: {eta: 1s}, impact: {users: none, workloads: none}, action: {manual: {instructions: x}}}", i, upgrader)
	}
	r.write("plan.yaml", "{apiVersion: stile.dev/v1alpha1, kind: UpdatePlan, metadata: {name: long, namespace: SITE}, "+
		"spec: {cluster: a, source: a, target: b, settle: 0s, steps: ["+strings.Join(long, ",\n")+"]}}")
	r.run("kubectl create -f plan.yaml --as " + upgrader + `
kubectl -n SITE patch updateplan long --type merge -p '{"spec":{"abort":true}}'
kubectl -n SITE delete updateplan long`)
}

func (r *rig) olderThanThePolicy() {
	plan := r.awaitPlan("early", "It is older than stile's admission policy")
	r.awaitMetric(`stile_plan_refused{name="early",namespace="stile-system",reason="NotVouchedFor"} 1`)
	vouch := regexp.MustCompile("kubectl .*").FindString(plan.Status.Message)
	r.as("writer", writesPlans).expectRefusal(vouch, "may neither use nor impersonate")
	r.expectMarks("")
	r.run(vouch)
	if plan = r.awaitPlan("early", "Completed at"); meta.FindStatusCondition(plan.Status.Conditions, "Refused") != nil {
		r.Error("it is still called refused")
	}
	r.expectMarks(`{"early":"done"}`)
	r.run("kubectl -n SITE label configmap target early-")
}

func (r *rig) planWriter() {
	writer := r.as("writer", writesPlans)
	const denied = "may neither use nor impersonate the service account stile-system/upgrader"
	r.write("own.yaml", marking("own", "upgrader", "commence: true"))
	writer.expectRefusal("kubectl create -f own.yaml", denied)
	r.write("cluster.yaml", "{apiVersion: stile.dev/v1alpha1, kind: FleetCluster, metadata: {name: own}, "+
		"spec: {serviceAccountName: upgrader}}")
	writer.expectRefusal("kubectl -n stile-system create -f cluster.yaml", denied)
	for _, shared := range []string{
		nodeGroup("own", "updater: "+jobUpdater), nodeGroup("own", "maxUnavailable: 100%"),
		platformRelease("1.0.0", "recipe: unread"),
	} {
		r.write("shared.yaml", shared)
		writer.expectRefusal("kubectl create -f shared.yaml", "every service account")
	}

	r.create(strings.Replace(marking("waiting", "upgrader", "commence: false"), "metadata: {",
		"metadata: {annotations: {stile.dev/release: r}, finalizers: [example.org/kept], ownerReferences: [{apiVersion: v1, "+
			"kind: Namespace, name: default, uid: "+r.run("kubectl get namespace default -o jsonpath='{.metadata.uid}'")+"}], ", 1))
	const patch = "kubectl -n stile-system patch updateplan "
	for _, edit := range []string{
		`"add","path":"/spec/steps/0/commence","value":true`, `"add","path":"/spec/steps/0/skipGates","value":["health"]`,
		`"add","path":"/spec/steps/0/action/patch/patch","value":"{}"`, `"add","path":"/spec/abort","value":true`,
		`"remove","path":"/spec/serviceAccountName"`, `"remove","path":"/metadata/annotations/stile.dev~1release"`,
		`"add","path":"/metadata/annotations/stile.dev~1unsupplied","value":"true"`,
		`"add","path":"/metadata/finalizers/-","value":"example.org/more"`,
		`"add","path":"/metadata/ownerReferences/0/name","value":"gone"`,
		`"add","path":"/metadata/ownerReferences/-","value":{"apiVersion":"v1","kind":"Secret","name":"gone","uid":"1"}`,
	} {
		writer.expectRefusal(patch+`waiting --type json -p '[{"op":`+edit+`}]'`, denied)
	}
	writer.expectRefusal(patch+`waiting --subresource status --type merge -p '{"status":{"status":"InProgress"}}'`, denied)
	writer.run(patch + `waiting --type merge -p \
'{"metadata":{"labels":{"team":"a"},"annotations":{"team":"a"},"finalizers":null,"ownerReferences":null}}'`)

	// A plan with no account is theirs to write, and the controller leaves it alone.
	r.write("own.yaml", marking("own", "", "commence: true, commencedBy: admin"))
	writer.run("kubectl create -f own.yaml")
	writer.expectRefusal(patch+`own --type merge -p '{"spec":{"serviceAccountName":"upgrader"}}'`, denied)
	r.expectRefusal(patch+`own --type merge -p '{"spec":{"serviceAccountName":"upgrader"}}'`, "cannot change")
	expectNames := func(commencer string) {
		r.Helper()
		own := r.planNamed("own")
		if by := own.Spec.Steps[0].CommencedBy; by != commencer || own.Annotations["stile.dev/created-by"] != r.name+"-writer" {
			r.Errorf("it was commenced by %q, and has the annotations %v", by, own.Annotations)
		}
	}
	r.run(patch + `own --type merge -p '{"metadata":{"annotations":null},"spec":{"settle":"1s"}}'`)
	expectNames(r.name + "-writer")
	r.run(patch + "own" + rewrite)
	expectNames("admin")

	// With the right to one account, a plan does what that account may, and no more.
	user := r.as("user", strings.TrimSuffix(writesPlans, "]")+
		`, {apiGroups: [""], resources: [serviceaccounts], resourceNames: [weak, default], verbs: [use]}]`)
	r.write("weak.yaml", marking("weak", "weak", "commence: true, skipGates: [world, health]")+
		marking("unlisted", "default", "commence: true"))
	user.run("kubectl create -f weak.yaml")
	r.awaitPlan("unlisted", "is not among the accounts")
	r.awaitPlan("weak", "forbidden")
	r.run("kubectl -n stile-system delete updateplan weak unlisted own waiting")
	r.expectMarks("")

	// The controller's one wide right, to its webhooks, reaches only their certificates.
	r.expectRefusal(`kubectl patch mutatingwebhookconfiguration stile --as `+controllerUser+` --type json -p \
'[{"op":"add","path":"/webhooks/0/rules/0/resources/-","value":"fleetclusters"}]'`, "only the caBundle")
}

func (r *rig) withoutThePolicy() {
	r.run("kubectl delete validatingadmissionpolicybinding stile")
	r.write("gap.yaml", marking("gap", "upgrader", "commence: true"))
	writer := r.as("writer", writesPlans)
	r.await("the policy to lapse", func() bool {
		_, err := writer.try("kubectl create -f gap.yaml")
		return err == nil
	})
	r.awaitPlan("gap", "missing or not in force")
	r.run("helm upgrade stile ./stile -n stile-system -f values.yaml --force-conflicts")
	r.awaitPlan("gap", "It is older than stile's admission policy")
	r.expectMarks("")

	r.expectIn(r.run("helm uninstall stile -n stile-system; kubectl -n stile-system get updateplans"), "gap", "early")
}
