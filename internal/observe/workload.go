package observe

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"stile.dev/stile/internal/conduct"
	"stile.dev/stile/internal/kube"
)

const (
	deployment  = "Deployment"
	statefulSet = "StatefulSet"
	daemonSet   = "DaemonSet"
)

// A ref names a workload, or an object with conditions.
type ref struct{ kind, namespace, name string }

func (r ref) String() string { return r.kind + " " + r.name }

// A workload is what matters here of a Deployment, StatefulSet or DaemonSet.
type workload struct {
	ref
	marks
	uid         types.UID
	created     time.Time
	terminating bool
	// template is a hash of its pod template.
	template string
	// observed says that its controller has seen this spec, so that the counts are about it.
	observed bool

	desired, available int
	// updated counts the pods of this template, of which a rollout makes target. outdated counts those left to replace.
	updated, target, outdated int
	// budget is how many pods its strategy lets be missing in a rollout.
	budget   int
	minReady time.Duration
	recreate bool
	// held says that its controller replaces no pod: it is paused, or its strategy is OnDelete.
	held bool
	// underway says that its status shows a rollout.
	underway bool
	// shortSince is when a Deployment fell below its budget.
	shortSince time.Time
	// overdue is set once it has missed its progress deadline, and refused while its pods cannot be created.
	overdue, refused conduct.Cause
}

func newWorkload(kind string, meta *metav1.ObjectMeta, template *corev1.PodTemplateSpec, observed int64) *workload {
	return &workload{
		ref: ref{kind, meta.Namespace, meta.Name}, marks: marksOf(meta, template),
		uid: meta.UID, created: meta.CreationTimestamp.Time, terminating: meta.DeletionTimestamp != nil,
		template: digest(template), observed: observed >= meta.Generation,
	}
}

func fromDeployment(d *appsv1.Deployment) *workload {
	w := newWorkload(deployment, &d.ObjectMeta, &d.Spec.Template, d.Status.ObservedGeneration)
	w.desired, w.available = int(ptr.Deref(d.Spec.Replicas, 1)), int(d.Status.AvailableReplicas)
	w.updated, w.target = int(d.Status.UpdatedReplicas), w.desired
	w.outdated = int(d.Status.Replicas) - w.updated
	w.minReady, w.held = time.Duration(d.Spec.MinReadySeconds)*time.Second, d.Spec.Paused
	if w.recreate = d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType; !w.recreate {
		strategy := ptr.Deref(d.Spec.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
		quarter := new(intstr.Parse("25%"))
		w.budget = share(cmp.Or(strategy.MaxUnavailable, quarter), w.desired, false)
		if w.budget == 0 && share(cmp.Or(strategy.MaxSurge, quarter), w.desired, true) == 0 {
			w.budget = 1
		}
	}
	w.underway = w.outdated > 0
	for _, c := range d.Status.Conditions {
		switch {
		case c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue:
			w.refused = conduct.Cause{Reason: c.Reason, Message: kube.PodCensor(d, &d.Spec.Template.Spec).Clean(c.Message)}
		case c.Type == appsv1.DeploymentAvailable && c.Status == corev1.ConditionFalse:
			w.shortSince = c.LastTransitionTime.Time
		case c.Type != appsv1.DeploymentProgressing:
		case c.Status == corev1.ConditionFalse:
			w.overdue = conduct.Cause{Reason: c.Reason, Message: c.Message}
		case c.Status == corev1.ConditionTrue && c.Reason != "NewReplicaSetAvailable":
			w.underway = true
		}
	}
	return w
}

func fromStatefulSet(s *appsv1.StatefulSet) *workload {
	w := newWorkload(statefulSet, &s.ObjectMeta, &s.Spec.Template, s.Status.ObservedGeneration)
	strategy := ptr.Deref(s.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	w.desired, w.available = int(ptr.Deref(s.Spec.Replicas, 1)), int(s.Status.AvailableReplicas)
	w.updated, w.target = int(s.Status.UpdatedReplicas), max(0, w.desired-int(ptr.Deref(strategy.Partition, 0)))
	if s.Status.CurrentRevision != s.Status.UpdateRevision {
		w.outdated = max(0, w.target-w.updated)
		w.underway = w.outdated > 0 || w.available < w.desired && w.target == w.desired
	}
	w.budget = max(1, share(strategy.MaxUnavailable, w.desired, false))
	w.minReady = time.Duration(s.Spec.MinReadySeconds) * time.Second
	w.held = s.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType
	return w
}

func fromDaemonSet(d *appsv1.DaemonSet) *workload {
	w := newWorkload(daemonSet, &d.ObjectMeta, &d.Spec.Template, d.Status.ObservedGeneration)
	strategy := ptr.Deref(d.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateDaemonSet{})
	w.desired, w.available = int(d.Status.DesiredNumberScheduled), int(d.Status.NumberAvailable)
	w.updated, w.target = int(d.Status.UpdatedNumberScheduled), w.desired
	w.outdated = int(d.Status.CurrentNumberScheduled) - w.updated
	w.underway = w.outdated > 0
	w.budget = share(strategy.MaxUnavailable, w.desired, true)
	if share(strategy.MaxSurge, w.desired, true) == 0 {
		w.budget = max(1, w.budget)
	}
	w.minReady = time.Duration(d.Spec.MinReadySeconds) * time.Second
	w.held = d.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType
	return w
}

func (w *workload) missing() int { return max(0, w.desired-w.available) }

// share returns a number of pods that may be written as a percentage, or 0 where there is none.
func share(part *intstr.IntOrString, whole int, roundUp bool) int {
	pods, _ := intstr.GetScaledValueFromIntOrPercent(part, whole, roundUp)
	return pods
}

func digest(values ...any) string {
	hash := fnv.New64a()
	_ = json.NewEncoder(hash).Encode(values) // API types and strings always encode
	return fmt.Sprintf("%016x", hash.Sum64())
}
