package nodes

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
)

// Reboot takes a node down, and brings it up again after a while.
func (p *Pool) Reboot(ctx context.Context, name string, down time.Duration) error {
	if err := p.Down(ctx, name); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(down):
		return p.Up(ctx, name)
	}
}

// Down does what the node lifecycle controller does to a silent node: it is not ready and tainted so, and its running
// pods are not ready.
func (p *Pool) Down(ctx context.Context, name string) error {
	err := p.report(ctx, name, func(status *corev1.NodeStatus) {
		status.Conditions = readiness(corev1.ConditionFalse, "KubeletNotReady")
	})
	if err != nil {
		return err
	}
	if err := p.markPods(ctx, name, false); err != nil {
		return err
	}
	return p.taint(ctx, name, true)
}

// Up makes a node ready with a new boot ID, and then its pods.
func (p *Pool) Up(ctx context.Context, name string) error {
	err := p.report(ctx, name, func(status *corev1.NodeStatus) {
		status.Conditions = readiness(corev1.ConditionTrue, "KubeletReady")
		status.NodeInfo.BootID = string(uuid.NewUUID())
	})
	if err != nil {
		return err
	}
	if err := p.taint(ctx, name, false); err != nil {
		return err
	}
	return p.markPods(ctx, name, true)
}

func (p *Pool) markPods(ctx context.Context, node string, ready bool) error {
	return p.eachPod(ctx, node, func(pod *corev1.Pod) error {
		if _, broken := pod.Labels[NeverReady]; broken || pod.Status.Phase != corev1.PodRunning {
			return nil
		}
		return p.setStatus(ctx, pod, corev1.PodStatus{Conditions: podConditions(ready)})
	})
}

func (p *Pool) eachPod(ctx context.Context, node string, act func(*corev1.Pod) error) error {
	pods, err := p.client.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + node})
	if err != nil {
		return err
	}
	for i := range pods.Items {
		if err := act(&pods.Items[i]); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}
