package ready

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// A gravity orders the troubles of pods, so that the most telling is named.
type gravity int

const (
	untroubled gravity = iota
	passing
	unready
	broken
)

// worstPod names the pod in the gravest trouble, and says what that is.
func worstPod(pods []corev1.Pod) (words string) {
	worst, alike := untroubled, 0
	for _, pod := range pods {
		switch trouble, how := podTrouble(&pod); {
		case how > worst:
			worst, alike, words = how, 0, "pod "+pod.Name+" "+trouble
		case how == worst:
			alike++
		}
	}
	if worst != untroubled && alike > 0 {
		words += fmt.Sprintf(" (and %d more)", alike)
	}
	return words
}

func podCondition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}

func readySince(pod *corev1.Pod) (time.Time, bool) {
	ready := podCondition(pod, corev1.PodReady)
	return ready.LastTransitionTime.Time, ready.Status == corev1.ConditionTrue && pod.DeletionTimestamp == nil
}

func podTrouble(pod *corev1.Pod) (string, gravity) {
	if _, ready := readySince(pod); ready || pod.Status.Phase == corev1.PodSucceeded {
		return "", untroubled
	}
	if pod.DeletionTimestamp != nil {
		return "is terminating", passing
	}
	if scheduled := podCondition(pod, corev1.PodScheduled); scheduled.Status == corev1.ConditionFalse {
		return because("is unschedulable", cmp.Or(scheduled.Message, scheduled.Reason)), broken
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if fault := containerFault(container); fault != "" {
			return "is not ready: container " + container.Name + " " + fault, broken
		}
	}
	if pod.Status.Phase == corev1.PodFailed {
		return because("has failed", cmp.Or(pod.Status.Message, pod.Status.Reason)), unready
	}
	for _, container := range pod.Status.InitContainerStatuses {
		if container.State.Running != nil && !container.Ready {
			return "waits for its init container " + container.Name, unready
		}
	}
	for _, container := range pod.Status.ContainerStatuses {
		if container.State.Running != nil && !container.Ready {
			return "is not ready: container " + container.Name + " runs, and has not passed its " + probe(container), unready
		}
	}
	if pod.Status.Phase == corev1.PodRunning {
		return because("is not ready", podCondition(pod, corev1.PodReady).Message), unready
	}
	return "is starting", passing
}

func probe(container corev1.ContainerStatus) string {
	if container.Started != nil && !*container.Started {
		return "startup probe"
	}
	return "readiness probe"
}

// containerFault leaves out a container's last words, which are its log's and may hold anything.
func containerFault(container corev1.ContainerStatus) string {
	exit := func(state *corev1.ContainerStateTerminated) string {
		return fmt.Sprintf("exited with %d (%s)", state.ExitCode, cmp.Or(state.Reason, "Error"))
	}
	waiting, ended, last := container.State.Waiting, container.State.Terminated, container.LastTerminationState.Terminated
	switch {
	case ended != nil && ended.ExitCode != 0:
		return exit(ended)
	case waiting == nil, slices.Contains([]string{"", "ContainerCreating", "PodInitializing"}, waiting.Reason):
		return ""
	case waiting.Reason == "CrashLoopBackOff" && last != nil:
		return "is in CrashLoopBackOff, and last " + exit(last)
	}
	return because("is in "+waiting.Reason, waiting.Message)
}

// failedCreate says why a controller could not make a pod, if that is the last that it has told.
func failedCreate(events []corev1.Event) string {
	if len(events) == 0 {
		return ""
	}
	last := slices.MaxFunc(events, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
	if last.Reason != "FailedCreate" {
		return ""
	}
	return last.Message
}
