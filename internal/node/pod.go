package node

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"stile.dev/stile/api/v1alpha1"
)

// A Pod is one that a drain must be rid of.
type Pod struct {
	Namespace, Name string
	UID             types.UID
	Node            string
	EmptyDir        bool
	Unmanaged       bool
	// Budgets names those in its namespace that select it. Only planning reads them.
	Budgets []string
	// ToleratesCordon says that its like can be placed on a cordoned node.
	ToleratesCordon bool
	Created         time.Time
	// GoneBy is the end of its grace period, once it is being deleted.
	GoneBy time.Time
	// Controller is nil unless the pod is one of stile's controller.
	Controller *Placement
}

// A Placement is what stile's chart can say about the nodes for its pods.
type Placement struct {
	Selector    labels.Set
	Tolerations []corev1.Toleration
}

// admits reports whether the scheduler could put such a pod on a node now.
func (p Placement) admits(n Node) bool {
	repels := func(taint corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule &&
			!slices.ContainsFunc(p.Tolerations, func(t corev1.Toleration) bool {
				return t.ToleratesTaint(klog.Background(), &taint, true)
			})
	}
	return n.Ready && !n.Cordoned && p.Selector.AsSelector().Matches(labels.Set(n.Labels)) &&
		!slices.ContainsFunc(n.Taints, repels)
}

// podOf returns false for a pod that a drain leaves: one that has ended, a DaemonSet's, a static one or an updater's.
func podOf(pod *corev1.Pod) (Pod, bool) {
	owner := metav1.GetControllerOfNoCopy(pod)
	_, static := pod.Annotations[corev1.MirrorPodAnnotationKey]
	ended := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	if ended || static || pod.Labels[updaterLabel] != "" || owner != nil && owner.Kind == "DaemonSet" {
		return Pod{}, false
	}
	p := Pod{
		Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, Node: pod.Spec.NodeName, Unmanaged: owner == nil,
		Created:         pod.CreationTimestamp.Time,
		EmptyDir:        slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.EmptyDir != nil }),
		ToleratesCordon: slices.ContainsFunc(pod.Spec.Tolerations, toleratesCordon),
	}
	if pod.DeletionTimestamp != nil {
		p.GoneBy = pod.DeletionTimestamp.Time
	}
	if pod.Labels["app.kubernetes.io/name"] == "stile" {
		p.Controller = &Placement{Selector: pod.Spec.NodeSelector, Tolerations: pod.Spec.Tolerations}
		p.EmptyDir = false // it holds only temporary files
	}
	return p, true
}

func toleratesCordon(t corev1.Toleration) bool {
	return (t.Effect == "" || t.Effect == corev1.TaintEffectNoSchedule) &&
		(t.Key == "" || t.Key == corev1.TaintNodeUnschedulable)
}

func (p Pod) String() string { return p.Namespace + "/" + p.Name }

// protected says why a group's settings forbid evicting the pod, or nothing.
func (p Pod) protected(drain v1alpha1.Drain) string {
	switch {
	case !p.GoneBy.IsZero():
		return ""
	case p.Unmanaged && !drain.EvictUnmanagedPods:
		return "pod " + p.String() + " has no controller, and drain.evictUnmanagedPods is not set"
	case p.EmptyDir && !drain.DeleteEmptyDirData:
		return "pod " + p.String() + " has an emptyDir, and drain.deleteEmptyDirData is not set"
	}
	return ""
}

// awaited reports whether the drain of a held node waits for the pod.
func (p Pod) awaited(n Node, drain v1alpha1.Drain, now time.Time) bool {
	switch {
	case p.GoneBy.IsZero(): // evicting what comes back to a cordoned node would never end
		return !p.ToleratesCordon || n.Hold.Phase == Draining && !p.Created.After(n.Hold.Since.Time)
	case drain.TerminatingTimeout != nil:
		return now.Before(p.GoneBy.Add(drain.TerminatingTimeout.Duration))
	}
	return n.Ready || now.Before(p.GoneBy) // a kubelet that is down never confirms the end of a pod
}
