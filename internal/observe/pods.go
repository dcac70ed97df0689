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
	// Its last time of not being ready began at fell and, unless it lasts, ended at rose. Before that it had been ready
	// since roseBefore, if ever.
	fell, rose, roseBefore time.Time
	gone                   time.Time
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
		created: p.CreationTimestamp.Time, fell: p.CreationTimestamp.Time,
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

func (s *surroundings) learnPod(now time.Time, next pod, deleted bool) {
	siblings := s.pods[next.owner]
	if siblings == nil {
		siblings = map[types.UID]*pod{}
		s.pods[next.owner] = siblings
	}
	if deleted {
		next.ready, next.starting, next.leaving, next.gone = false, false, true, now
	}
	last := siblings[next.uid]
	switch {
	case last == nil && next.ready:
		next.fell, next.rose = time.Time{}, now
	case last == nil:
	case last.ready && !next.ready:
		next.starting, next.fell, next.roseBefore = false, now, last.rose
	default:
		next.starting = next.starting && last.starting
		if next.fell, next.rose, next.roseBefore = last.fell, last.rose, last.roseBefore; next.ready && !last.ready {
			next.rose = now
		}
	}
	siblings[next.uid] = &next
}

// follows reports whether the pod's last fall is its node's doing. One that has been ready since then is on its own.
func (p *pod) follows(now time.Time, host *node) bool {
	switch {
	case p.evicted:
		return true
	case host == nil:
		return false
	case !host.ready, p.leaving && host.draining(now):
		return true
	}
	return now.Sub(host.stirred) < longPatience && p.created.Before(host.stirred) &&
		!p.roseBefore.After(host.stirred) && p.fell.Before(host.stirred.Add(statusLag))
}

// early reports whether the pod came with its node. Containers often crash there at first, until what they need is up.
func (p *pod) early(now time.Time, host *node, w *workload) bool {
	return w.kind == daemonSet && host != nil && host.stirred.After(w.created) && p.roseBefore.IsZero() &&
		p.created.Sub(host.stirred).Abs() < statusLag && now.Sub(host.stirred) < shortPatience
}

// A census is what a workload's pods say of why some are missing.
type census struct {
	ready, starting int
	// displaced counts those that nodes or evictions account for, and stranded those of them on a node that is down.
	displaced, stranded int
	failing             bool
	trouble             conduct.Cause
	// downSince is when the first of those that are not ready went down, and upSince when the first of the rest came up.
	downSince, upSince time.Time
}

func (s *surroundings) census(now time.Time, w *workload) (c census) {
	recent, replaced := now.Add(-statusLag-w.minReady), 0
	for _, p := range s.pods[w.ref] {
		host := s.nodes[p.node]
		displaced := p.follows(now, host)
		switch {
		case p.ready:
			if c.ready++; c.upSince.IsZero() || p.rose.Before(c.upSince) {
				c.upSince = p.rose
			}
			displaced = displaced && !p.fell.IsZero() && p.rose.After(recent)
		case !p.gone.IsZero() && p.gone.Before(recent):
			if displaced {
				replaced++
			}
			continue
		case !p.leaving:
			c.addUnready(now, p)
			c.failing = c.failing || p.failing && !displaced && !p.early(now, host, w)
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

func (c *census) addUnready(now time.Time, p *pod) {
	if p.starting && now.Sub(p.created) < longPatience {
		c.starting++
	}
	if c.downSince.IsZero() || p.fell.Before(c.downSince) {
		c.downSince = p.fell
	}
	if p.trouble.Reason != "" && (c.trouble.Reason == "" || p.trouble.Message < c.trouble.Message) {
		c.trouble = p.trouble
	}
}
