package nodes

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Labels for a pod template, which make its pods misbehave.
const (
	// NeverReady keeps a pod from getting ready. Its containers crash in a loop, or with the value "ImagePullBackOff"
	// cannot be pulled.
	NeverReady = "sandbox.stile.dev/never-ready"
	// ReadyAfter delays a pod's start by a duration, such as "2s" or "300ms".
	ReadyAfter = "sandbox.stile.dev/ready-after"
)

func unstarted(pod *corev1.Pod) bool {
	return pod.Spec.NodeName != "" && pod.DeletionTimestamp == nil && len(pod.Status.ContainerStatuses) == 0
}

func (s *Simulator) fail(ctx context.Context, pod *corev1.Pod) error {
	if !unstarted(pod) {
		return nil
	}
	status := started(pod, false)
	for i := range status.ContainerStatuses {
		container := &status.ContainerStatuses[i]
		waiting := &corev1.ContainerStateWaiting{Reason: pod.Labels[NeverReady]}
		container.State = corev1.ContainerState{Waiting: waiting}
		if waiting.Reason == "ImagePullBackOff" {
			status.Phase, waiting.Message = corev1.PodPending, fmt.Sprintf("Back-off pulling image %q", container.Image)
			continue
		}
		waiting.Reason = "CrashLoopBackOff"
		waiting.Message = fmt.Sprintf("back-off 40s restarting failed container=%s pod=%s_%s(%s)",
			container.Name, pod.Name, pod.Namespace, pod.UID)
		container.RestartCount = 3
		container.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error"}
	}
	return s.setStatus(ctx, pod, status)
}

func (s *Simulator) startSlowly(ctx context.Context, pod *corev1.Pod) error {
	if !unstarted(pod) {
		return nil
	}
	delay, err := time.ParseDuration(pod.Labels[ReadyAfter])
	if err != nil {
		return s.fail(ctx, pod)
	}
	if err := s.setStatus(ctx, pod, started(pod, false)); err != nil {
		return err
	}
	s.running.Go(func() {
		select {
		case <-ctx.Done():
		case <-time.After(delay):
			_ = s.setStatus(ctx, pod, started(pod, true)) // the pod may be gone by now
		}
	})
	return nil
}

func started(pod *corev1.Pod, ready bool) corev1.PodStatus {
	now := metav1.Now()
	status := corev1.PodStatus{Phase: corev1.PodRunning, StartTime: &now, Conditions: podConditions(ready)}
	for _, container := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, Ready: ready,
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}},
		})
	}
	return status
}

func podConditions(ready bool) []corev1.PodCondition {
	condition := corev1.PodCondition{
		Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now(),
	}
	if ready { // an hour ago, like KWOK's
		condition.Status, condition.LastTransitionTime = corev1.ConditionTrue, metav1.NewTime(time.Now().Add(-time.Hour))
	}
	containers := condition
	containers.Type = corev1.ContainersReady
	return []corev1.PodCondition{condition, containers}
}

// setStatus merges a status into a pod's. It is not found if a later pod has taken its name, as in a StatefulSet.
func (p *Pool) setStatus(ctx context.Context, pod *corev1.Pod, status corev1.PodStatus) error {
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"uid": pod.UID}, "status": status})
	if err != nil {
		return err
	}
	_, err = p.client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.StrategicMergePatchType, patch,
		metav1.PatchOptions{}, "status")
	if cause, found := apierrors.StatusCause(err, metav1.CauseTypeFieldValueInvalid); found && cause.Field == "metadata.uid" {
		return apierrors.NewNotFound(corev1.Resource("pods"), pod.Name)
	}
	return err
}
