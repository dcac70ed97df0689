package ready

import (
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
)

// LastTrouble returns the latest time at which a workload shows to have been unwell, however it is now: when it last
// became available, or one of its containers ended and was started again. It is zero where nothing shows.
func LastTrouble(ctx context.Context, site *act.Site, ref component.Ref) (last time.Time, err error) {
	note := func(at metav1.Time) {
		if at.After(last) {
			last = at.Time
		}
	}
	key := client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}
	var workload client.Object
	var selector *metav1.LabelSelector
	switch {
	case ref.Is("apps", "Deployment"):
		d := &appsv1.Deployment{}
		err = site.Client.Get(ctx, key, d)
		note(deploymentCondition(d, appsv1.DeploymentAvailable).LastTransitionTime)
		workload, selector = d, d.Spec.Selector
	case ref.Is("apps", "StatefulSet"):
		s := &appsv1.StatefulSet{}
		err = site.Client.Get(ctx, key, s)
		workload, selector = s, s.Spec.Selector
	case ref.Is("apps", "DaemonSet"):
		d := &appsv1.DaemonSet{}
		err = site.Client.Get(ctx, key, d)
		workload, selector = d, d.Spec.Selector
	}
	if selector == nil {
		return last, client.IgnoreNotFound(err)
	}
	var pods corev1.PodList
	err = (&reader{site: site}).selected(ctx, workload, selector, &pods)
	for _, pod := range pods.Items {
		// A Job's pod may have the same labels.
		if pod.Spec.RestartPolicy != corev1.RestartPolicyAlways {
			continue
		}
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if ended := container.LastTerminationState.Terminated; ended != nil {
				note(ended.FinishedAt)
			}
		}
	}
	return last, err
}

// Judged reports whether Check has anything to say of an object, or needs it to judge another.
func Judged(ref component.Ref) bool {
	return ref.Is("apps", "Deployment", "StatefulSet", "DaemonSet") || ref.Is("batch", "Job") ||
		ref.Is("", "Pod", "Service") || ref.IsCRD() || ref.Is("apiregistration.k8s.io", "APIService") ||
		ref.Is("admissionregistration.k8s.io", "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration")
}
