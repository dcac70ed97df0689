package observe_test

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"stile.dev/stile/internal/conduct"
	"stile.dev/stile/internal/observe"
	"stile.dev/stile/internal/sandbox"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

// A rig is a namespace of a sandbox, for one test.
type rig struct {
	*testing.T
	sandbox   *sandbox.Sandbox
	client    kubernetes.Interface
	namespace string
}

var rigs atomic.Int32

func newRig(t *testing.T) *rig { return rigIn(t, sandboxtest.SharedWithWorkloads(t)) }

func rigIn(t *testing.T, s *sandbox.Sandbox) *rig {
	t.Helper()
	r := &rig{t, s, kubernetes.NewForConfigOrDie(s.Config()), fmt.Sprint("rig-", rigs.Add(1))}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.namespace}}
	_, err := r.client.CoreV1().Namespaces().Create(t.Context(), namespace, metav1.CreateOptions{})
	r.must(err)
	t.Cleanup(func() { // its pods would slow the reboots of later tests
		r.must(r.client.CoreV1().Namespaces().Delete(context.Background(), r.namespace, metav1.DeleteOptions{}))
	})
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) run(tool, stdin string, args ...string) {
	r.Helper()
	args = append([]string{"--kubeconfig", r.sandbox.Kubeconfig(), "-n", r.namespace}, args...)
	cmd := exec.CommandContext(r.Context(), sandboxtest.Tool(r, tool), args...)
	cmd.Stdin, cmd.Env = strings.NewReader(stdin), []string{"HOME=" + r.TempDir()}
	if output, err := cmd.CombinedOutput(); err != nil {
		r.Fatalf("%s %v: %v\n%s", tool, args, err, output)
	}
}

func (r *rig) kubectl(args ...string) { r.Helper(); r.run("kubectl", "", args...) }

// release installs or upgrades the test chart as the release "shop", and does not wait.
func (r *rig) release(version string, values ...string) {
	r.Helper()
	packed := r.TempDir()
	r.run("helm", "", "package", "testdata/shop", "--version", version, "--destination", packed)
	args := []string{"upgrade", "--install", "shop", packed + "/shop-" + version + ".tgz"}
	for _, value := range values {
		args = append(args, "--set", value)
	}
	r.run("helm", "", args...)
}

func (r *rig) await(what string, holds func() bool) {
	r.Helper()
	err := wait.PollUntilContextTimeout(r.Context(), 50*time.Millisecond, 3*time.Minute, true,
		func(context.Context) (bool, error) { return holds(), nil })
	if err != nil {
		r.Fatalf("waiting until %s: %v", what, err)
	}
}

// settle waits until every workload has all its pods, updated and available, and each DaemonSet one on every node.
func (r *rig) settle() {
	r.Helper()
	r.await("the workloads have settled", func() bool {
		apps, all := r.client.AppsV1(), metav1.ListOptions{}
		nodes, err := r.client.CoreV1().Nodes().List(r.Context(), all)
		r.must(err)
		deployments, err := apps.Deployments(r.namespace).List(r.Context(), all)
		r.must(err)
		statefulSets, err := apps.StatefulSets(r.namespace).List(r.Context(), all)
		r.must(err)
		daemonSets, err := apps.DaemonSets(r.namespace).List(r.Context(), all)
		r.must(err)
		settled := true
		expect := func(isObserved bool, want int32, counts ...int32) {
			settled = settled && isObserved && slices.Min(counts) == want && slices.Max(counts) == want
		}
		for _, d := range deployments.Items {
			s := d.Status
			expect(s.ObservedGeneration == d.Generation, *d.Spec.Replicas, s.Replicas, s.UpdatedReplicas, s.AvailableReplicas)
		}
		for _, d := range statefulSets.Items {
			s := d.Status
			expect(s.ObservedGeneration == d.Generation, *d.Spec.Replicas, s.Replicas, s.UpdatedReplicas, s.AvailableReplicas)
		}
		for _, d := range daemonSets.Items {
			s := d.Status
			expect(s.ObservedGeneration == d.Generation, int32(len(nodes.Items)), s.UpdatedNumberScheduled, s.NumberAvailable)
		}
		return settled
	})
}

// mark sets the readiness of the pods of one of the chart's workloads, as their probes would, and waits until a
// Deployment counts them so.
func (r *rig) mark(app string, pods int, status corev1.ConditionStatus, available int32) {
	r.Helper()
	list, err := r.client.CoreV1().Pods(r.namespace).List(r.Context(), metav1.ListOptions{LabelSelector: "app=" + app})
	r.must(err)
	patch := fmt.Appendf(nil, `{"status": {"conditions": [{"type": "Ready", "status": %q}]}}`, status)
	for _, pod := range list.Items[:pods] {
		_, err := r.client.CoreV1().Pods(r.namespace).Patch(r.Context(), pod.Name, types.StrategicMergePatchType, patch,
			metav1.PatchOptions{}, "status")
		r.must(err)
	}
	r.await("the Deployment has counted its pods", func() bool {
		d, err := r.client.AppsV1().Deployments(r.namespace).Get(r.Context(), app, metav1.GetOptions{})
		return err == nil && d.Status.AvailableReplicas == available
	})
}

// A recording is what Follow has told so far.
type recording struct {
	mutex sync.Mutex
	all   []conduct.Observation
	// finish ends the following, and judges what it has told.
	finish func(conduct.Limits) conduct.Upgrade
}

func (r *rig) follow(config *rest.Config, mapping observe.Mapping) *recording {
	r.Helper()
	ctx, cancel := context.WithCancel(r.Context())
	seen, ready, ended := &recording{}, make(chan struct{}), make(chan error, 1)
	add := func(o conduct.Observation) {
		seen.mutex.Lock()
		defer seen.mutex.Unlock()
		seen.all = append(seen.all, o)
	}
	options := observe.Options{Namespace: r.namespace, Mapping: mapping, Ready: func(at time.Time, _ []string) {
		add(conduct.Observation{Time: at, Event: conduct.Started})
		close(ready)
	}}
	go func() { ended <- observe.Follow(ctx, config, options, add) }()
	select {
	case <-ready:
	case err := <-ended:
		r.Fatal(err)
	}
	seen.finish = func(limits conduct.Limits) conduct.Upgrade {
		cancel()
		r.must(<-ended)
		judge := conduct.NewJudge(limits)
		for i, o := range seen.all {
			if judge.Add(o); i > 0 && o.Time.Before(seen.all[i-1].Time) {
				r.Errorf("observation %d is older than the one before it", i)
			}
		}
		judge.Add(conduct.Observation{Time: time.Now(), Event: conduct.Finished})
		return judge.Upgrade("")
	}
	r.Cleanup(func() {
		if cancel(); r.Failed() {
			r.Log(seen)
		}
	})
	return seen
}

func (r *rig) watch() *recording { return r.follow(r.sandbox.Config(), observe.Mapping{}) }

func (r *recording) count(matches func(conduct.Observation) bool) (n int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, o := range r.all {
		if matches(o) {
			n++
		}
	}
	return n
}

func (r *recording) events(event conduct.Event) int {
	return r.count(func(o conduct.Observation) bool { return o.Event == event })
}

func (r *recording) String() string {
	var text strings.Builder
	writer := conduct.NewWriter(&text)
	r.count(func(o conduct.Observation) bool { return writer.Write(o) == nil })
	return text.String()
}

// expect fails unless exactly these rules were broken.
func (r *rig) expect(u conduct.Upgrade, want ...conduct.Rule) {
	r.Helper()
	var got []conduct.Rule
	for _, v := range u.Violations {
		got = append(got, v.Rule)
	}
	if slices.Sort(got); !slices.Equal(slices.Compact(got), slices.Sorted(slices.Values(want))) {
		r.Errorf("want the rules %v broken, got %+v", want, u.Violations)
	}
}
