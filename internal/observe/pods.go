package observe

import (
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"stile.dev/stile/internal/conduct"
)

// A pod is what matters here of a workload's pod: where it is, and why it is not ready.
type pod struct {
	uid   types.UID
	owner ref
	node  string
	ready bool
	// starting says that it is young and has not been ready yet.
	starting bool
	leaving  bool
	// evicted says that the cluster took it away, for no fault of its own.
	evicted bool
	// failing says that trouble will not pass by waiting.
	failing bool
	trouble conduct.Cause
	created time.Time
	// spell is its last time of not being ready, and earlier holds a few before that, newest first.
	spell
	earlier []spell
	gone    time.Time
}

// A spell of not being ready begins at fell and, unless it lasts, ends at rose. Before it, the pod had been ready since
// roseBefore, if ever.
type spell struct{ fell, rose, roseBefore time.Time }

var (
	evictions = []string{"EvictionByEvictionAPI", "PreemptionByScheduler", "DeletionByTaintManager", "DeletionByPodGC"}
	failures  = []string{
		"CrashLoopBackOff", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "CreateContainerConfigError",
		"CreateContainerError",
	}
)

// fromPod returns nil for a pod of no workload.
func fromPod(p *corev1.Pod) *pod {
	owner, owned := ownerOf(p)
	if !owned {
		return nil
	}
	trimmed := &pod{
		uid: p.UID, owner: owner, node: p.Spec.NodeName, starting: true,
		leaving: p.DeletionTimestamp != nil || p.Status.Phase == corev1.PodFailed || p.Status.Phase == corev1.PodSucceeded,
		created: p.CreationTimestamp.Time, spell: spell{fell: p.CreationTimestamp.Time},
	}
	for _, c := range p.Status.Conditions {
		switch holds := c.Status == corev1.ConditionTrue; {
		case c.Type == corev1.PodReady:
			trimmed.ready, trimmed.fell = holds && !trimmed.leaving, c.LastTransitionTime.Time
		case c.Type == corev1.DisruptionTarget && holds:
			trimmed.evicted = slices.Contains(evictions, c.Reason)
		case c.Type == corev1.PodScheduled && !holds:
			trimmed.trouble = conduct.Cause{Reason: c.Reason, Message: "Pod " + p.Name + " has no node: " + c.Message}
		}
	}
	for _, c := range slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses) {
		trimmed.starting = trimmed.starting && c.RestartCount == 0
		if waiting := c.State.Waiting; waiting != nil && slices.Contains(failures, waiting.Reason) {
			trimmed.failing = true
			trimmed.trouble = conduct.Cause{
				Reason: waiting.Reason, Message: "Container " + c.Name + " of pod " + p.Name + " is in " + waiting.Reason + ".",
			}
		}
	}
	trimmed.starting = trimmed.starting && !trimmed.ready && !trimmed.leaving && !trimmed.failing
	return trimmed
}

func ownerOf(p *corev1.Pod) (ref, bool) {
	owner := metav1.GetControllerOfNoCopy(p)
	if owner == nil {
		return ref{}, false
	}
	if owner.Kind == "ReplicaSet" {
		name, hashed := strings.CutSuffix(owner.Name, "-"+p.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
		return ref{deployment, p.Namespace, name}, hashed
	}
	return ref{owner.Kind, p.Namespace, owner.Name}, owner.Kind == statefulSet || owner.Kind == daemonSet
}
