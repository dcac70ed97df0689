package kubeapi

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"stile.dev/stile/internal/component"
)

// Selector returns a workload's selector, or nil. The beta APIs took it from the pod's labels where it was left out.
func Selector(body map[string]any) *metav1.LabelSelector {
	selector := component.At[map[string]any](body, "spec", "selector")
	if selector == nil {
		selector = map[string]any{"matchLabels": component.Get(body, "spec", "template", "metadata", "labels")}
	}
	return Decode[metav1.LabelSelector](selector)
}

func frozenSelector(c *comparison, old, next map[string]any) {
	if before, after := Selector(old), Selector(next); before != nil && after != nil {
		c.same("spec.selector", before, after)
	}
}

// Seen in the servers of 1.32.3, which refuses the change, and 1.33.4, which allows it.
const historyLimitMutableSince Release = 33

func frozenStatefulSet(c *comparison, old, next *appsv1.StatefulSet) {
	for _, set := range []*appsv1.StatefulSet{old, next} {
		setDefaultPointer(&set.Spec.Selector, metav1.LabelSelector{MatchLabels: set.Spec.Template.Labels})
		setDefault(&set.Spec.PodManagementPolicy, appsv1.OrderedReadyPodManagement)
		setDefaultPointer(&set.Spec.RevisionHistoryLimit, 10)
		for i := range set.Spec.VolumeClaimTemplates {
			claim := &set.Spec.VolumeClaimTemplates[i]
			claim.TypeMeta = metav1.TypeMeta{}
			setDefault(&claim.Status.Phase, corev1.ClaimPending)
			defaultClaim(&claim.Spec)
		}
	}
	c.same("spec.selector", old.Spec.Selector, next.Spec.Selector)
	c.same("spec.serviceName", old.Spec.ServiceName, next.Spec.ServiceName)
	c.same("spec.podManagementPolicy", old.Spec.PodManagementPolicy, next.Spec.PodManagementPolicy)
	c.same("spec.volumeClaimTemplates", old.Spec.VolumeClaimTemplates, next.Spec.VolumeClaimTemplates)
	if c.release < historyLimitMutableSince {
		c.same("spec.revisionHistoryLimit", old.Spec.RevisionHistoryLimit, next.Spec.RevisionHistoryLimit)
	}
}

// A Job that cleans up after itself this soon is most likely gone by the next upgrade.
const shortJobLife = 3600

func frozenJob(c *comparison, oldJob, nextJob *batchv1.Job) {
	old, next := &oldJob.Spec, &nextJob.Spec
	defaultPods(&old.Template.Spec, &next.Template.Spec)
	if old.Completions == nil && old.Parallelism == nil {
		// The default belongs to no one, so it stays unless the new manifest names another.
		setDefaultPointer(&next.Completions, 1)
	}
	if old.Parallelism == nil {
		setDefaultPointer(&old.Completions, 1)
		setDefaultPointer(&next.Parallelism, 1)
	}
	defaultJob(old)
	defaultJob(next)
	elastic := *next.CompletionMode == batchv1.IndexedCompletion && equal(next.Completions, next.Parallelism)
	if !elastic {
		c.same("spec.completions", old.Completions, next.Completions)
	}
	c.jobTemplate(old, next)
	c.same("spec.selector", old.Selector, next.Selector)
	c.same("spec.completionMode", old.CompletionMode, next.CompletionMode)
	c.same("spec.podFailurePolicy", old.PodFailurePolicy, next.PodFailurePolicy)
	c.same("spec.backoffLimitPerIndex", old.BackoffLimitPerIndex, next.BackoffLimitPerIndex)
	c.same("spec.managedBy", old.ManagedBy, next.ManagedBy)
	c.same("spec.successPolicy", old.SuccessPolicy, next.SuccessPolicy)
	if ptr.Deref(old.TTLSecondsAfterFinished, shortJobLife+1) <= shortJobLife {
		for i := range c.frozen {
			c.frozen[i].Unless = "it has finished and been cleaned up by then"
		}
	}
}

func defaultJob(job *batchv1.JobSpec) {
	if job.Parallelism == nil {
		setDefaultPointer(&job.Completions, 1)
	}
	setDefaultPointer(&job.Parallelism, 1)
	setDefaultPointer(&job.CompletionMode, batchv1.NonIndexedCompletion)
	for _, rule := range ptr.Deref(job.PodFailurePolicy, batchv1.PodFailurePolicy{}).Rules {
		for i := range rule.OnPodConditions {
			setDefault(&rule.OnPodConditions[i].Status, corev1.ConditionTrue)
		}
	}
}

// jobTemplate allows for a suspended Job, whose pods may be given other marks and places until it first runs.
func (c *comparison) jobTemplate(old, next *batchv1.JobSpec) {
	const field = "spec.template"
	placed := next.Template
	placed.Labels, placed.Annotations = old.Template.Labels, old.Template.Annotations
	pod, before := &placed.Spec, old.Template.Spec
	pod.NodeSelector, pod.Affinity = before.NodeSelector, before.Affinity
	pod.Tolerations, pod.SchedulingGates = before.Tolerations, before.SchedulingGates
	if ptr.Deref(old.Suspend, false) && equal(old.Template, placed) && !equal(old.Template, next.Template) {
		c.unless(field, "it is still suspended and has never run")
		return
	}
	c.same(field, old.Template, next.Template)
}

func frozenPod(c *comparison, oldPod, nextPod *corev1.Pod) {
	old, next := &oldPod.Spec, &nextPod.Spec
	defaultPods(old, next)
	if limit := old.ActiveDeadlineSeconds; limit != nil && ptr.Deref(next.ActiveDeadlineSeconds, *limit+1) > *limit {
		c.frozen = append(c.frozen, Frozen{Field: "spec.activeDeadlineSeconds"})
	}
	for _, pod := range []*corev1.PodSpec{old, next} {
		setDefaultPointer(&pod.EnableServiceLinks, corev1.DefaultEnableServiceLinks)
		pod.ActiveDeadlineSeconds, pod.Tolerations, pod.SchedulingGates = nil, nil, nil
		for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
			for i := range containers {
				containers[i].Image = ""
			}
		}
	}
	c.same("spec", old, next)
}
