package node

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/version"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/node/nodetest"
)

// ids lists steps, with ! after one that is commenced or blocks.
func ids(steps []v1alpha1.Step) string {
	var words []string
	for _, step := range steps {
		if step.Commence || step.Action.Manual != nil && step.Action.Manual.Blocks {
			step.ID += "!"
		}
		words = append(words, step.ID)
	}
	return strings.Join(words, " ")
}

// machines returns Ready nodes. The first letter of a name is its pool, and the pool m is the control plane.
func machines(kubelet, names string) (nodes []Node) {
	for name := range strings.FieldsSeq(names) {
		n := Node{
			Name: name, UID: types.UID(name), Ready: true, Kubelet: version.MustParseGeneric(kubelet),
			Labels: map[string]string{nodetest.PoolLabel: name[:1]},
		}
		if name[0] == 'm' {
			n.Labels["node-role.kubernetes.io/control-plane"] = ""
		}
		nodes = append(nodes, n)
	}
	return nodes
}

// inOrder returns a group for each pool, with the orders 0, 1 and so on.
func inOrder(pools string) (objects []v1alpha1.NodeGroup) {
	for i, name := range strings.Fields(pools) {
		objects = append(objects, *nodetest.Group(name, v1alpha1.NodeGroupSpec{Order: new(int32(i))}))
	}
	return objects
}

func mustPlan(t *testing.T, cluster Cluster, target string, earlier ...v1alpha1.UpdatePlan) []v1alpha1.Step {
	t.Helper()
	steps, err := Steps(cluster, target, earlier)
	if err != nil {
		t.Fatal(err)
	}
	return steps
}

func TestWhichStepsAVersionTakes(t *testing.T) {
	const both = "k8s-controllers k8s-workers-default"
	for _, c := range []struct{ name, apiServer, kubelets, nodes, groups, target, want string }{
		{
			"groups by order", "v1.34.3", "v1.34.3", "m1 a1 b1 c1", "b x a m", "1.35",
			"k8s-controllers k8s-workers-b k8s-workers-a k8s-workers-default",
		},
		{"default first", "v1.34.3", "v1.33.1", "a1 b1", "default a", "1.34", "k8s-workers-default k8s-workers-a"},
		{"a patch", "v1.35.1", "v1.35.1", "m1 a1", "", "v1.35.2", both},
		{"any patch of a minor", "v1.35.1", "v1.35.0-eks-113cf36", "m1 a1", "", "1.35", ""},
		{"past the target", "v1.35.3", "v1.35.3+k3s1", "m1 a1", "", "1.35.2", ""},
		{"managed", "v1.34.3-gke.1", "v1.34.3", "a1", "", "1.35", "k8s-api-server k8s-workers-default"},
		{"a jump", "v1.33.0", "v1.33.0", "m1 a1", "", "1.35", "k8s-version-skew! " + both},
		{"three behind", "v1.34.0", "v1.32.0", "m1 a1", "", "1.35", both},
		{"four behind", "v1.34.0", "v1.31.0", "m1 a1", "", "1.35", "k8s-version-skew! " + both},
		{"mending a skew", "v1.35.0", "v1.31.0", "a1", "", "1.35", "k8s-workers-default"},
		{"too old a target", "v1.35.0", "v1.30.0", "a1", "", "1.31", "k8s-version-skew! k8s-workers-default"},
	} {
		cluster := Cluster{APIServer: c.apiServer, Nodes: machines(c.kubelets, c.nodes), Groups: inOrder(c.groups)}
		if got := ids(mustPlan(t, cluster, c.target)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestANodeOfTwoGroupsBelongsToTheFirst(t *testing.T) {
	cluster := Cluster{APIServer: "1.34", Nodes: machines("1.33", "m1 a1 b1"), Groups: inOrder("a all b")}
	cluster.Groups[1].Spec.Selector = &metav1.LabelSelector{}
	if got := ids(mustPlan(t, cluster, "1.34")); got != "k8s-controllers k8s-workers-a k8s-workers-all" {
		t.Error(got)
	}
}

func TestEstimatesShowTheirSum(t *testing.T) {
	cluster := Cluster{APIServer: "1.34", Nodes: machines("1.33", "a1 a2 a3 a4 a5 a6"), Groups: inOrder("a")}
	spec := &cluster.Groups[0].Spec
	spec.MaxUnavailable, spec.TopologyKey = new(intstr.FromString("45%")), "rack"
	cluster.Nodes[0].Labels["rack"], cluster.Nodes[1].Labels[v1alpha1.NodeDisabledLabel] = "r1", "true"
	steps := mustPlan(t, cluster, "1.34")
	got := steps[0].Duration
	if got.ETA.Duration != 15*time.Minute || got.Info[0] != "5 nodes in 3 rounds × 5m0s = 15m0s" {
		t.Errorf("the first estimate is %v", got)
	}
	earlier := v1alpha1.UpdatePlan{Spec: v1alpha1.UpdatePlanSpec{Steps: steps}}
	earlier.Status.Steps = []v1alpha1.StepStatus{
		{ID: steps[0].ID, Status: v1alpha1.Completed, Duration: &metav1.Duration{Duration: 6 * time.Minute}},
	}
	spec.MaxUnavailable = nil
	if got := mustPlan(t, cluster, "1.34", earlier)[0].Duration; got.ETA.Duration != 10*time.Minute {
		t.Errorf("the second estimate is %v", got)
	}
}

func TestWhichBudgetsCanNeverAllowAnEviction(t *testing.T) {
	for text, never := range map[string]bool{
		"min 3": true, "min 4": true, "min 2": false, "min 100%": true, "min 67%": true, "min 66%": false,
		"max 0": true, "max 0%": true, "max 1%": false, "max 1": false, "neither 0": true,
	} {
		kind, value, _ := strings.Cut(text, " ")
		budget := Budget{Namespace: "shop", Name: "web", Pods: 3}
		switch kind {
		case "min":
			budget.MinAvailable = new(intstr.Parse(value))
		case "max":
			budget.MaxUnavailable = new(intstr.Parse(value))
		}
		cluster := Cluster{
			APIServer: "1.34", Nodes: slices.Concat(machines("1.33", "a1"), machines("1.34", "a2")),
			Budgets: []Budget{budget},
		}
		for node, named := range map[string]bool{"a1": never, "a2": false} {
			cluster.Pods = []Pod{{Namespace: "shop", Name: "web-1", Node: node, Budgets: []string{"web"}}}
			if got := ids(mustPlan(t, cluster, "1.34")); strings.HasPrefix(got, "k8s-drain-obstacles ") != named {
				t.Errorf("%s with a pod on %s: %s", text, node, got)
			}
		}
	}
}

func TestAControllerWithNowhereToGoIsNamed(t *testing.T) {
	for _, c := range []struct {
		name, nodes, limit, pool string
		tolerates, want          bool
	}{
		{name: "the only worker", nodes: "a1 m1", limit: "1", want: true},
		{name: "a tolerated taint", nodes: "a1 m1", limit: "1", tolerates: true},
		{name: "two workers", nodes: "a1 a2", limit: "1"},
		{name: "all at once", nodes: "a1 a2", limit: "100%", want: true},
		{name: "another group", nodes: "a1 b1", limit: "100%"},
		{name: "a selector", nodes: "a1 b1", limit: "1", pool: "a", want: true},
	} {
		object := &corev1.Pod{Spec: corev1.PodSpec{NodeName: "a1"}, ObjectMeta: metav1.ObjectMeta{
			Labels:          map[string]string{"app.kubernetes.io/name": "stile"},
			OwnerReferences: []metav1.OwnerReference{{Kind: "ReplicaSet", Controller: new(true)}},
		}}
		if c.pool != "" {
			object.Spec.NodeSelector = map[string]string{nodetest.PoolLabel: c.pool}
		}
		if c.tolerates {
			object.Spec.Tolerations = []corev1.Toleration{{Key: "reserved", Operator: corev1.TolerationOpExists}}
		}
		pod, _ := podOf(object)
		cluster := Cluster{APIServer: "1.34", Nodes: machines("1.33", c.nodes), Groups: inOrder("a"), Pods: []Pod{pod}}
		cluster.Groups[0].Spec.MaxUnavailable = new(intstr.Parse(c.limit))
		if other := &cluster.Nodes[1]; other.controlPlane() {
			other.Taints = []corev1.Taint{{Key: "reserved", Effect: corev1.TaintEffectNoSchedule}}
		}
		if first := mustPlan(t, cluster, "1.34")[0].Description[0]; strings.Contains(first, "stile apply") != c.want {
			t.Errorf("%s: the plan begins with %q", c.name, first)
		}
	}
}

func TestBadInputIsNamed(t *testing.T) {
	for _, c := range []struct{ target, job, want string }{
		{"latest", "", `"latest" is not a Kubernetes version`},
		{"1.34", `{"spec":{"containers":[]}}`, `NodeGroup a: spec.updater.job: unknown field "spec.containers"`},
		{"1.34", `{}`, "has no containers"},
	} {
		cluster := Cluster{APIServer: "1.34", Nodes: machines("1.33", "a1"), Groups: inOrder("a")}
		cluster.Groups[0].Spec.Updater.Job = &runtime.RawExtension{Raw: []byte(c.job)}
		if _, err := Steps(cluster, c.target, nil); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestAPlanFollowsItsGroups(t *testing.T) {
	for _, c := range []struct {
		name                 string
		completed, commenced int
		groups, due, want    string
	}{
		{"unchanged", 0, 0, "a b", "a1 b1 c1", "first a b default last"},
		{"reordered", 1, 1, "b a", "a1 b1 c1", "first! b a default last"},
		{"added", 2, 2, "c a b", "b1 c1 d1", "first! a! c b default last"},
		{"added before a scheduled one", 1, 3, "a c b", "a1 b1 c1", "first! a! c b! last"},
		{"removed", 1, 1, "b", "a1 b1", "first! b default last"},
		{"removed or reordered too late", 1, 3, "b", "a1 b1", "first! a! b! last"},
		{"a late node", 3, 3, "a b", "a2 c1", "first! a! b! a.2 default last"},
		{"a late node after all else", 5, 5, "a b", "b2", "first! a! b! default! last! b.2"},
		{"nothing left", 0, 0, "a b", "", "first a b default last"},
	} {
		plan := &v1alpha1.UpdatePlan{}
		before := Cluster{APIServer: "1.34", Nodes: machines("1.33", "a1 b1 c1"), Groups: inOrder("a b")}
		plan.Spec.Steps = slices.Concat(
			[]v1alpha1.Step{{ID: "first"}}, mustPlan(t, before, "1.34"), []v1alpha1.Step{{ID: "last"}})
		for i, step := range plan.Spec.Steps[:c.commenced] {
			if plan.Spec.Steps[i].Commence = true; i < c.completed {
				plan.Status.Steps = append(plan.Status.Steps, v1alpha1.StepStatus{ID: step.ID, Status: v1alpha1.Completed})
			}
		}
		now := Cluster{Nodes: machines("1.33", c.due), Groups: inOrder(c.groups)}
		steps, _, err := Refollow(plan, now, nil)
		if got := strings.ReplaceAll(ids(steps), "k8s-workers-", ""); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
		plan.Spec.Steps = steps
		if again, changed, _ := Refollow(plan, now, nil); changed {
			t.Errorf("%s: it changes again, to %s", c.name, ids(again))
		}
	}
}
