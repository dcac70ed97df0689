// Package nodetest plays the machines of a sandbox in a node update, and witnesses how many were out at once.
package nodetest

import (
	"context"
	"maps"
	"sync"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/sandbox"
	"stile.dev/stile/internal/sandbox/nodes"
)

// The machines start at Old, and go to Target, the minor version of the sandbox's API server.
const (
	Old    = "v1.33.5"
	Target = "1.34"
	New    = "v1.34.3"
)

// PoolLabel is on each machine, and holds the prefix of its name.
const PoolLabel = "sandbox.stile.dev/pool"

// JobUpdater is an updater whose Job the sandbox completes.
func JobUpdater() v1alpha1.NodeUpdater {
	return v1alpha1.NodeUpdater{Job: &runtime.RawExtension{
		Raw: []byte(`{"spec":{"template":{"spec":{"containers":[{"name":"update","image":"example.com/update"}]}}}}`),
	}}
}

// Group returns a NodeGroup that selects the pool of its name.
func Group(name string, spec v1alpha1.NodeGroupSpec) *v1alpha1.NodeGroup {
	if name != v1alpha1.ControlPlaneGroup && name != v1alpha1.DefaultGroup {
		spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{PoolLabel: name}}
	}
	return &v1alpha1.NodeGroup{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}
}

// Machines are simulated nodes that update themselves when they get a Job, or are left to an external updater.
type Machines struct {
	// Pool adds nodes at Old.
	*nodes.Pool
	t       testing.TB
	client  kubernetes.Interface
	working sync.WaitGroup

	mutex   sync.Mutex
	update  func(ctx context.Context, node string) error
	updates map[string]int
	out     map[string]*corev1.Node
	// moments holds the nodes that were out, after each change.
	moments [][]*corev1.Node
}

// Start watches a sandbox until the test ends, and then deletes the machines.
func Start(t testing.TB, s *sandbox.Sandbox) *Machines {
	t.Helper()
	m := &Machines{
		t: t, client: kubernetes.NewForConfigOrDie(s.Config()), updates: map[string]int{}, out: map[string]*corev1.Node{},
	}
	m.Pool, m.update = nodes.NewPool(m.client, Old), m.Upgrade
	factory := informers.NewSharedInformerFactory(m.client, 0)
	_, err := factory.Core().V1().Nodes().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		UpdateFunc: func(before, now any) { m.nodeChanged(before.(*corev1.Node), now.(*corev1.Node)) },
	})
	m.must(err)
	_, err = factory.Batch().V1().Jobs().Informer().AddEventHandler(cache.ResourceEventHandlerDetailedFuncs{
		AddFunc: func(object any, old bool) {
			if node := object.(*batchv1.Job).Spec.Template.Spec.NodeName; node != "" && !old {
				m.begin(node)
			}
		},
	})
	m.must(err)
	factory.Start(t.Context().Done())
	factory.WaitForCacheSync(t.Context().Done())
	t.Cleanup(func() {
		factory.Shutdown()
		m.working.Wait()
		m.must(m.client.CoreV1().Nodes().DeleteCollection(context.Background(), metav1.DeleteOptions{},
			metav1.ListOptions{LabelSelector: PoolLabel}))
	})
	return m
}

func (m *Machines) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

// AddPool adds the machines POOL-1 to POOL-COUNT. Those of the pool control-plane have that role.
func (m *Machines) AddPool(pool string, count int, more map[string]string) {
	m.t.Helper()
	all := labels.Merge(more, labels.Set{PoolLabel: pool})
	if pool == v1alpha1.ControlPlaneGroup {
		all["node-role.kubernetes.io/control-plane"] = ""
	}
	m.must(m.AddMany(m.t.Context(), pool, count, all))
}

// Upgrade takes a machine down, and brings it up at New. It is what an update does, unless OnUpdate says otherwise.
func (m *Machines) Upgrade(ctx context.Context, node string) error {
	err := m.Down(ctx, node)
	if err == nil {
		err = m.SetKubeletVersion(ctx, node, New)
	}
	if err == nil {
		err = m.Reboot(ctx, node, 20*time.Millisecond)
	}
	return client.IgnoreNotFound(err)
}

// OnUpdate sets what an update does to a machine from now on.
func (m *Machines) OnUpdate(update func(ctx context.Context, node string) error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.update = update
}

func (m *Machines) begin(node string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.updates[node]++
	update := m.update
	m.working.Go(func() {
		if err := update(m.t.Context(), node); err != nil && m.t.Context().Err() == nil {
			m.t.Errorf("updating %s: %v", node, err)
		}
	})
}

// Updates returns how often each machine's update was begun.
func (m *Machines) Updates() map[string]int {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return maps.Clone(m.updates)
}
