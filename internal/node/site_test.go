package node

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/node/nodetest"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/sandbox"
	"stile.dev/stile/internal/sandbox/nodes"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

// A site is one test's machines and namespace, and plays the runner. Nodes are shared, so sites come one at a time.
type site struct {
	testing.TB
	*nodetest.Machines
	client    client.WithWatch
	namespace string
	job       *act.Job
	updater   *Updater
	requests  *nodetest.Requests
	saves     int
	events    []string
	outcome   act.Outcome
}

var sites atomic.Int32

func newSite(t testing.TB) *site { return siteIn(t, sandboxtest.SharedWithWorkloads(t)) }

func siteIn(t testing.TB, box *sandbox.Sandbox) *site {
	s := &site{TB: t, Machines: nodetest.Start(t, box), namespace: fmt.Sprint("site-", sites.Add(1))}
	var err error
	s.client, err = ownapi.NewClient(box.Config())
	s.must(err)
	s.must(ownapi.Install(t.Context(), s.client, "updateplans", "nodegroups"))
	s.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}})
	account := &corev1.ServiceAccount{ObjectMeta: s.named("default")}
	s.must(client.IgnoreAlreadyExists(s.client.Create(t.Context(), account)))
	config := box.Config()
	config.Impersonate.UserName = s.namespace
	s.requests = nodetest.Count(config)
	s.job = &act.Job{Journal: s}
	s.job.Site, err = act.NewSite(config, act.Means{})
	s.must(err)
	s.grant()
	s.updater = NewUpdater()
	t.Cleanup(func() {
		s.updater.Close()
		ctx, here := context.Background(), client.InNamespace(s.namespace)
		s.must(s.client.DeleteAllOf(ctx, &v1alpha1.NodeGroup{}))
		for _, kind := range []client.Object{&appsv1.ReplicaSet{}, &batchv1.Job{}, &corev1.Pod{}} {
			s.must(s.client.DeleteAllOf(ctx, kind, here, client.GracePeriodSeconds(0),
				client.PropagationPolicy(metav1.DeletePropagationBackground)))
		}
	})
	return s
}

// grant gives the step the rights that the docs list, and no more.
func (s *site) grant() {
	rule := func(group, resource string, verbs ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs}
	}
	name, user := metav1.ObjectMeta{Name: s.namespace}, []rbacv1.Subject{{Kind: "User", Name: s.namespace}}
	s.create(&rbacv1.Role{ObjectMeta: s.named("jobs"), Rules: []rbacv1.PolicyRule{
		rule("batch", "jobs", "list", "watch", "create", "delete"),
	}})
	s.create(&rbacv1.RoleBinding{
		ObjectMeta: s.named("jobs"), Subjects: user, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "jobs"},
	})
	s.create(&rbacv1.ClusterRole{ObjectMeta: name, Rules: []rbacv1.PolicyRule{
		rule("", "nodes", "get", "list", "watch", "patch"), rule("stile.dev", "nodegroups", "list"),
		rule("", "pods", "get", "list"), rule("policy", "poddisruptionbudgets", "list"), rule("", "pods/eviction", "create"),
	}})
	s.create(&rbacv1.ClusterRoleBinding{
		ObjectMeta: name, Subjects: user, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name.Name},
	})
	s.eventually("the rights", func() bool {
		return s.job.Client.List(s.Context(), &v1alpha1.NodeGroupList{}) == nil &&
			s.job.Client.List(s.Context(), &batchv1.JobList{}, client.InNamespace(s.namespace)) == nil
	})
}

func (s *site) Save(context.Context, v1alpha1.Checkpoint) error { s.saves++; return nil }
func (s *site) Say(string)                                      {}
func (s *site) Event(reason, _ string)                          { s.events = append(s.events, reason) }

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.namespace, Name: name}
}

func (s *site) create(object client.Object) {
	s.Helper()
	s.must(s.client.Create(s.Context(), object))
}

func (s *site) patch(object client.Object, patch string) {
	s.Helper()
	s.must(s.client.Patch(s.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

func nodeNamed(name string) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

func (s *site) label(node, key, value string) {
	s.patch(nodeNamed(node), fmt.Sprintf(`{"metadata":{"labels":{%q:%q}}}`, key, value))
}

// pool adds machines, and a group for them.
func (s *site) pool(name string, count, maxUnavailable int, spec v1alpha1.NodeGroupSpec) {
	s.AddPool(name, count, nil)
	spec.MaxUnavailable = new(intstr.FromInt(maxUnavailable))
	s.create(nodetest.Group(name, spec))
}

// plan stores a plan for the cluster as it is, and makes its first node step the job's.
func (s *site) plan() []v1alpha1.Step {
	s.Helper()
	cluster, err := Read(s.Context(), s.client, nodetest.New)
	s.must(err)
	steps, err := Steps(cluster, nodetest.Target, nil)
	s.must(err)
	s.job.Plan = &v1alpha1.UpdatePlan{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, GenerateName: "plan-"},
		Spec:       v1alpha1.UpdatePlanSpec{Steps: steps},
	}
	s.create(s.job.Plan)
	s.start(steps[slices.IndexFunc(steps, isNodeStep)])
	return steps
}

func (s *site) start(step v1alpha1.Step) {
	s.job.Step, s.job.Checkpoint = step, v1alpha1.Checkpoint{}
	s.takeOver()
}

// takeOver forgets all that a killed process would.
func (s *site) takeOver() {
	s.updater.Close()
	s.updater = NewUpdater()
}

func (s *site) eventually(what string, holds func() bool) {
	s.Helper()
	err := wait.PollUntilContextTimeout(s.Context(), soon, 2*time.Minute, true,
		func(context.Context) (bool, error) { return holds(), nil })
	if err != nil {
		s.Fatalf("waited in vain for %s; the last pass said: %s", what, s.outcome.Message)
	}
}

// pass makes one, and reports whether the step is done.
func (s *site) pass() bool {
	s.Helper()
	var err error
	s.outcome, err = s.updater.Update(s.Context(), s.job, *s.job.Step.Action.UpdateNodes)
	s.must(err)
	return s.outcome.Done
}

func (s *site) finish(parts ...string) {
	s.Helper()
	s.eventually("the end of the step", s.pass)
	if !s.says(parts...) {
		s.Errorf("the step ended with %q, without %q", s.outcome.Message, parts)
	}
}

func (s *site) says(parts ...string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(s.outcome.Message, part) })
}

// until makes passes until one says something.
func (s *site) until(parts ...string) {
	s.Helper()
	s.eventually(fmt.Sprintf("%q", parts), func() bool {
		if s.pass() {
			s.Fatalf("the step ended with %q, and never said %q", s.outcome.Message, parts)
		}
		return s.says(parts...)
	})
}

// rests makes passes until the step only waits, and then some more, in which it must go on saying so.
func (s *site) rests(parts ...string) {
	s.Helper()
	s.eventually(fmt.Sprintf("a rest with %q", parts), func() bool {
		return !s.pass() && s.outcome.Waiting && s.says(parts...)
	})
	for range 5 {
		if s.pass() || !s.says(parts...) {
			s.Fatalf("it went on from %q to %q", parts, s.outcome.Message)
		}
	}
}

func (s *site) cleanUp() {
	s.Helper()
	s.eventually("the clean-up", func() bool {
		var err error
		s.outcome, err = s.updater.CleanUp(s.Context(), s.job)
		s.must(err)
		return s.outcome.Done
	})
}

// expect compares the machines with a word for each: its name, then + at the target, ! cordoned and * held.
func (s *site) expect(want string) {
	s.Helper()
	cluster, err := readMembers(s.Context(), s.client)
	s.must(err)
	var words []string
	for _, n := range those(cluster.Nodes, func(n Node) bool { return n.Labels[nodetest.PoolLabel] != "" }) {
		word := n.Name
		held := n.Hold != nil || n.Labels[v1alpha1.NodePhaseLabel] != ""
		for i, is := range []bool{n.Kubelet.Minor() == 34, n.Cordoned, held} {
			if is {
				word += "+!*"[i : i+1]
			}
		}
		words = append(words, word)
	}
	if got := strings.Join(words, " "); got != want {
		s.Errorf("the machines are\n%s, not\n%s; the last pass said: %s", got, want, s.outcome.Message)
	}
}

func (s *site) expectEachUpdatedOnce(machines int) {
	s.Helper()
	updates := s.Updates()
	for name, times := range updates {
		if times != 1 {
			s.Errorf("%s was updated %d times", name, times)
		}
	}
	if len(updates) != machines {
		s.Errorf("%d machines were updated, not %d: %v", len(updates), machines, updates)
	}
}

func (s *site) podTemplate(app string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": app, nodes.ReadyAfter: "150ms"}},
		Spec: corev1.PodSpec{
			NodeSelector: map[string]string{nodetest.PoolLabel: "a"},
			Containers:   []corev1.Container{{Name: "main", Image: "example.com/app"}},
		},
	}
}

func selecting(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
}

// deploy runs an app on the pool a, and waits until it is ready.
func (s *site) deploy(app string, replicas int32, tolerations ...corev1.Toleration) {
	set := &appsv1.ReplicaSet{ObjectMeta: s.named(app), Spec: appsv1.ReplicaSetSpec{
		Replicas: &replicas, Selector: selecting(app), Template: s.podTemplate(app),
	}}
	set.Spec.Template.Spec.Tolerations = tolerations
	s.create(set)
	s.eventually("the pods of "+app, func() bool {
		s.must(s.client.Get(s.Context(), client.ObjectKeyFromObject(set), set))
		return set.Status.ReadyReplicas == replicas
	})
}

func (s *site) budget(name, app string, minAvailable int) *policyv1.PodDisruptionBudget {
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: s.named(name), Spec: policyv1.PodDisruptionBudgetSpec{
		Selector: selecting(app), MinAvailable: new(intstr.FromInt(minAvailable)),
	}}
	s.create(budget)
	return budget
}

// fewestReady watches an app, and returns a function that tells the fewest pods that it had ready.
func (s *site) fewestReady(app string) func() int {
	var list corev1.PodList
	scope := []client.ListOption{client.InNamespace(s.namespace), client.MatchingLabels{"app": app}}
	s.must(s.client.List(s.Context(), &list, scope...))
	w, err := s.client.Watch(s.Context(), &corev1.PodList{},
		append(scope, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.ResourceVersion}})...)
	s.must(err)
	ready := map[string]bool{}
	for _, pod := range list.Items {
		ready[pod.Name] = true
	}
	result := make(chan int, 1)
	go func() {
		fewest := len(ready)
		for event := range w.ResultChan() {
			pod, is := event.Object.(*corev1.Pod)
			if !is {
				continue
			}
			delete(ready, pod.Name)
			if event.Type != watch.Deleted && pod.DeletionTimestamp == nil &&
				slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
					return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
				}) {
				ready[pod.Name] = true
			}
			fewest = min(fewest, len(ready))
		}
		result <- fewest
	}()
	return func() int {
		w.Stop()
		return <-result
	}
}
