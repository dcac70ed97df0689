package nodes

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"
)

// Pool adds, changes and removes simulated nodes. They send no heartbeat, so a thousand idle ones cost only memory.
type Pool struct {
	client  kubernetes.Interface
	version string
}

// NewPool returns a pool whose new nodes have the given kubelet version.
func NewPool(client kubernetes.Interface, version string) *Pool {
	return &Pool{client: client, version: version}
}

// Add registers a ready node. Labels, such as its role or zone, come on top of those that a kubelet sets.
func (p *Pool) Add(ctx context.Context, name string, labels map[string]string) error {
	plenty := corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse("1000"),
		corev1.ResourceMemory:           resource.MustParse("10Ti"),
		corev1.ResourceEphemeralStorage: resource.MustParse("100Ti"),
		corev1.ResourcePods:             resource.MustParse("10000"),
	}
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64",
		}},
		Status: corev1.NodeStatus{
			Capacity: plenty, Allocatable: plenty,
			NodeInfo: corev1.NodeSystemInfo{
				KubeletVersion: p.version, OperatingSystem: "linux", Architecture: "amd64", BootID: string(uuid.NewUUID()),
			},
			Conditions: readiness(corev1.ConditionTrue, "KubeletReady"),
		},
	}
	maps.Copy(node.Labels, labels)
	node, err := p.client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{})
	if err != nil || len(node.Spec.Taints) == 0 {
		return err
	}
	return p.taint(ctx, name, false) // admission taints every new node as not ready
}

// AddMany registers the nodes PREFIX-1 to PREFIX-COUNT, several at a time.
func (p *Pool) AddMany(ctx context.Context, prefix string, count int, labels map[string]string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for i := range count {
		group.Go(func() error { return p.Add(ctx, fmt.Sprintf("%s-%d", prefix, i+1), labels) })
	}
	return group.Wait()
}

// Remove deletes a node, and then its pods, which the controller manager would do only a minute later.
func (p *Pool) Remove(ctx context.Context, name string) error {
	if err := p.client.CoreV1().Nodes().Delete(ctx, name, metav1.DeleteOptions{}); err != nil {
		return err
	}
	return p.eachPod(ctx, name, func(pod *corev1.Pod) error {
		return p.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0))
	})
}

// SetKubeletVersion changes the version that a node reports.
func (p *Pool) SetKubeletVersion(ctx context.Context, name, version string) error {
	return p.report(ctx, name, func(status *corev1.NodeStatus) { status.NodeInfo.KubeletVersion = version })
}

func readiness(status corev1.ConditionStatus, reason string) []corev1.NodeCondition {
	return []corev1.NodeCondition{{
		Type: corev1.NodeReady, Status: status, Reason: reason,
		LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now(),
	}}
}

func (p *Pool) report(ctx context.Context, name string, change func(*corev1.NodeStatus)) error {
	return p.update(ctx, name, p.client.CoreV1().Nodes().UpdateStatus, func(node *corev1.Node) { change(&node.Status) })
}

func (p *Pool) taint(ctx context.Context, name string, notReady bool) error {
	return p.update(ctx, name, p.client.CoreV1().Nodes().Update, func(node *corev1.Node) {
		taint := corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == taint.Key })
		if notReady {
			node.Spec.Taints = append(node.Spec.Taints, taint)
		}
	})
}

func (p *Pool) update(ctx context.Context, name string,
	store func(context.Context, *corev1.Node, metav1.UpdateOptions) (*corev1.Node, error), change func(*corev1.Node),
) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		node, err := p.client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		change(node)
		_, err = store(ctx, node, metav1.UpdateOptions{})
		return err
	})
}
