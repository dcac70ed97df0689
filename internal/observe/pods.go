package observe

import (
	"cmp"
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
	// downSince is the cluster's word. lastDown is when it was last seen not ready, and gone when it was deleted.
	downSince, lastDown, gone time.Time
}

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
		created: p.CreationTimestamp.Time, downSince: p.CreationTimestamp.Time,
	}
	for _, c := range p.Status.Conditions {
		switch holds := c.Status == corev1.ConditionTrue; {
		case c.Type == corev1.PodReady:
			trimmed.ready, trimmed.downSince = holds && !trimmed.leaving, c.LastTransitionTime.Time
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

func (s *surroundings) learnPod(now time.Time, next pod, deleted bool) {
	siblings := s.pods[next.owner]
	if siblings == nil {
		siblings = map[types.UID]*pod{}
		s.pods[next.owner] = siblings
	}
	if last := siblings[next.uid]; last != nil {
		next.starting, next.lastDown = next.starting && last.starting, last.lastDown
		if !last.ready {
			next.lastDown = now
		}
	}
	if deleted {
		next.ready, next.starting, next.leaving, next.gone = false, false, true, now
	}
	siblings[next.uid] = &next
}

// A census is what a workload's pods say of why some are missing.
type census struct {
	ready, starting int
	// displaced counts those that nodes or evictions account for, and stranded those of them on a node that is down.
	displaced, stranded int
	failing             bool
	trouble             conduct.Cause
	// downSince is when the first of those that are not ready went down.
	downSince time.Time
}

func (s *surroundings) census(now time.Time, w *workload) (c census) {
	recent, replaced := now.Add(-statusLag-w.minReady), 0
	for _, p := range s.pods[w.ref] {
		host := s.nodes[p.node]
		displaced := p.evicted || host.unsteady(now) || p.leaving && host.draining(now)
		switch {
		case p.ready:
			c.ready++
			displaced = displaced && p.lastDown.After(recent)
		case !p.gone.IsZero() && p.gone.Before(recent):
			if displaced {
				replaced++
			}
			continue
		case !p.leaving:
			c.addUnready(now, p, displaced)
		}
		if displaced {
			c.displaced++
		}
		if host != nil && !host.ready && host.left.IsZero() && !p.ready && p.gone.IsZero() {
			c.stranded++
		}
	}
	c.displaced += min(replaced, c.starting)
	return c
}

func (c *census) addUnready(now time.Time, p *pod, displaced bool) {
	if p.starting && now.Sub(p.created) < longPatience {
		c.starting++
	}
	if c.downSince.IsZero() || p.downSince.Before(c.downSince) {
		c.downSince = p.downSince
	}
	// Containers often crash for a while after a reboot, until what they need is back.
	c.failing = c.failing || p.failing && !displaced
	if p.trouble.Reason != "" && p.trouble.Message < cmp.Or(c.trouble.Message, "\xff") {
		c.trouble = p.trouble
	}
}
