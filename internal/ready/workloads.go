package ready

import (
	"cmp"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// A judge finds problems in objects that have been read.
type judge struct {
	Options
	now time.Time
}

// unseen is the problem of a workload whose status speaks of an earlier spec.
const unseen = "has a change that its controller has not seen yet"

// joining is how long a new node has to start its daemons.
const joining = 5 * time.Minute

func because(problem, cause string) string {
	if cause == "" {
		return problem
	}
	return problem + ": " + cause
}

func short(have, want int32, what string) string {
	if have >= want {
		return ""
	}
	return fmt.Sprintf("has %d of %d pods %s", have, want, what)
}

func (j judge) deployment(d *appsv1.Deployment) string {
	want, status := ptr.Deref(d.Spec.Replicas, 1), d.Status
	if status.ObservedGeneration < d.Generation {
		return unseen
	}
	if want == 0 {
		return ""
	}
	if !d.Spec.Paused { // a paused one rolls when its owner says
		if problem := short(status.UpdatedReplicas, want, "updated"); problem != "" {
			return problem
		}
		if old := status.Replicas - status.UpdatedReplicas; old > 0 {
			return fmt.Sprintf("has %d of its old pods left", old)
		}
	}
	available := deploymentCondition(d, appsv1.DeploymentAvailable).Status == corev1.ConditionTrue
	if !j.Rolled && available && status.AvailableReplicas > 0 {
		return ""
	}
	return short(status.AvailableReplicas, want, "available")
}

func deploymentCondition(d *appsv1.Deployment, kind appsv1.DeploymentConditionType) appsv1.DeploymentCondition {
	for _, condition := range d.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return appsv1.DeploymentCondition{}
}

// replicaFailure says why a Deployment's pods cannot be made, such as a quota.
func replicaFailure(d *appsv1.Deployment) string {
	if failure := deploymentCondition(d, appsv1.DeploymentReplicaFailure); failure.Status == corev1.ConditionTrue {
		return failure.Message
	}
	return ""
}

func statefulSetProblem(s *appsv1.StatefulSet) string {
	if s.Status.ObservedGeneration < s.Generation {
		return unseen
	}
	want := ptr.Deref(s.Spec.Replicas, 1)
	rolling := want
	if strategy := s.Spec.UpdateStrategy; strategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		rolling = 0
	} else if strategy.RollingUpdate != nil {
		rolling -= ptr.Deref(strategy.RollingUpdate.Partition, 0)
	}
	return cmp.Or(short(s.Status.UpdatedReplicas, rolling, "updated"),
		short(s.Status.AvailableReplicas, want, "available"))
}

func rolls(d *appsv1.DaemonSet) bool {
	return d.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType
}

func daemonSetProblem(d *appsv1.DaemonSet) string {
	if d.Status.ObservedGeneration < d.Generation {
		return unseen
	}
	want := d.Status.DesiredNumberScheduled
	if problem := short(d.Status.UpdatedNumberScheduled, want, "updated"); problem != "" && rolls(d) {
		return problem
	}
	return short(d.Status.NumberAvailable, want, "available")
}

// daemonPods returns the pods that count against a DaemonSet, and whether its nodes are all that is wrong with it.
// They never are while it has no good pod.
func (j judge) daemonPods(d *appsv1.DaemonSet, pods []corev1.Pod, nodes []corev1.Node) (_ []corev1.Pod, excused bool) {
	unfit := map[string]bool{}
	for _, node := range nodes {
		unfit[node.Name] = j.unfit(&node)
	}
	var counted []corev1.Pod
	covered, good := map[string]bool{}, false
	for _, pod := range pods {
		node := nodeOf(&pod)
		current := !rolls(d) || pod.Labels["pod-template-generation"] == d.Annotations[appsv1.DeprecatedTemplateGeneration]
		since, ready := readySince(&pod)
		switch {
		case current && ready && j.now.Sub(since) >= time.Duration(d.Spec.MinReadySeconds)*time.Second:
			covered[node], good = true, true
		case unfit[node]:
			covered[node] = true
		default:
			counted = append(counted, pod)
		}
	}
	if !good {
		return pods, false
	}
	return counted, len(covered) >= int(d.Status.DesiredNumberScheduled)
}

// unfit reports whether a node is down, leaving or joining. One that has reported a fault since the upgrade began is
// not: a network plugin can do that to it.
func (j judge) unfit(node *corev1.Node) bool {
	var ready corev1.NodeCondition
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			ready = condition
		}
	}
	born := node.CreationTimestamp.Time
	young := j.now.Sub(born) < joining
	switch {
	case node.DeletionTimestamp != nil, ready.Status == corev1.ConditionUnknown:
		return true
	case !j.Rolled:
		return young || ready.Status != corev1.ConditionTrue
	}
	return young && !j.Since.IsZero() && born.After(j.Since) ||
		ready.Status != corev1.ConditionTrue && ready.LastTransitionTime.Time.Before(j.Since)
}

// nodeOf returns the node that a DaemonSet's pod is on, or is meant for.
func nodeOf(pod *corev1.Pod) string {
	affinity := ptr.Deref(ptr.Deref(pod.Spec.Affinity, corev1.Affinity{}).NodeAffinity, corev1.NodeAffinity{})
	if required := affinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil && pod.Spec.NodeName == "" {
		for _, term := range required.NodeSelectorTerms {
			if len(term.MatchFields) > 0 && len(term.MatchFields[0].Values) > 0 {
				return term.MatchFields[0].Values[0]
			}
		}
	}
	return pod.Spec.NodeName
}

func (j judge) job(job *batchv1.Job) string {
	for _, c := range job.Status.Conditions {
		if c.Type == batchv1.JobFailed && c.Status == corev1.ConditionTrue && !c.LastTransitionTime.Time.Before(j.Since) {
			return "has failed (" + c.Reason + ")"
		}
	}
	return ""
}

// barePod judges a pod that is a member itself. One that is meant to end is judged as a Job is.
func (j judge) barePod(pod *corev1.Pod) string {
	failedNow := j.Rolled && pod.Status.Phase == corev1.PodFailed && !pod.CreationTimestamp.Time.Before(j.Since)
	if pod.Spec.RestartPolicy != corev1.RestartPolicyAlways && !failedNow {
		return ""
	}
	trouble, _ := podTrouble(pod)
	return trouble
}
