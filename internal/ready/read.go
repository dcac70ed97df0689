package ready

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/once"
)

// A reader makes one check. It reads pods and nodes only for a workload whose own status is not good.
type reader struct {
	site    *act.Site
	judge   judge
	members map[component.Key]bool
	// outage says that a workload is down on purpose.
	outage   bool
	backends once.Map[client.ObjectKey, backend]
}

// problem returns the words that follow an object's name, or none.
func (r *reader) problem(ctx context.Context, ref component.Ref) (problem string, err error) {
	switch {
	case ref.Is("apps", "Deployment"):
		return examine(ctx, r, ref, &appsv1.Deployment{}, r.deployment)
	case ref.Is("apps", "StatefulSet"):
		return examine(ctx, r, ref, &appsv1.StatefulSet{}, r.statefulSet)
	case ref.Is("apps", "DaemonSet"):
		return examine(ctx, r, ref, &appsv1.DaemonSet{}, r.daemonSet)
	case ref.Is("batch", "Job") && r.judge.Rolled:
		return examine(ctx, r, ref, &batchv1.Job{}, r.job)
	case ref.Is("", "Pod"):
		return examine(ctx, r, ref, &corev1.Pod{}, func(_ context.Context, pod *corev1.Pod) (string, error) {
			return r.judge.barePod(pod), nil
		})
	case ref.IsCRD():
		return r.crd(ctx, ref)
	case r.outage:
	case ref.Is("apiregistration.k8s.io", "APIService"):
		return r.apiService(ctx, ref)
	case ref.Is("admissionregistration.k8s.io", "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"):
		return r.webhooks(ctx, ref)
	}
	return "", nil
}

func examine[T client.Object](
	ctx context.Context, r *reader, ref component.Ref, into T, look func(context.Context, T) (string, error),
) (string, error) {
	err := r.site.Client.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, into)
	mayEnd := ref.Kind == "Job" || ref.Kind == "Pod"
	switch {
	case err != nil && !apierrors.IsNotFound(err):
		return "", err
	case err == nil && into.GetDeletionTimestamp() == nil:
		problem, err := look(ctx, into)
		return censored(into, problem), err
	case mayEnd:
		return "", nil
	case apierrors.IsNotFound(err):
		return "does not exist", nil
	}
	return "is being deleted", nil
}

// censored keeps a workload's environment out of its problem, where a policy or a runtime may have repeated it.
func censored(workload client.Object, problem string) string {
	var pod *corev1.PodSpec
	switch w := workload.(type) {
	case *appsv1.Deployment:
		pod = &w.Spec.Template.Spec
	case *appsv1.StatefulSet:
		pod = &w.Spec.Template.Spec
	case *appsv1.DaemonSet:
		pod = &w.Spec.Template.Spec
	case *batchv1.Job:
		pod = &w.Spec.Template.Spec
	case *corev1.Pod:
		pod = &w.Spec
	}
	if pod == nil || problem == "" {
		return problem
	}
	return kube.PodCensor(workload, pod).Hide(problem)
}

// selected lists what a workload's selector chooses. Other workloads' objects may be among them.
func (r *reader) selected(
	ctx context.Context, of client.Object, by *metav1.LabelSelector, into client.ObjectList,
) error {
	selector, err := metav1.LabelSelectorAsSelector(by)
	if err != nil {
		return err
	}
	return r.site.Client.List(ctx, into,
		client.InNamespace(of.GetNamespace()), client.MatchingLabelsSelector{Selector: selector})
}

func (r *reader) pods(ctx context.Context, owner client.Object, by *metav1.LabelSelector) ([]corev1.Pod, error) {
	var list corev1.PodList
	var own []corev1.Pod
	err := r.selected(ctx, owner, by, &list)
	for _, pod := range list.Items {
		if metav1.IsControlledBy(&pod, owner) {
			own = append(own, pod)
		}
	}
	return own, err
}

// explain adds to a problem the pod that is behind it or, with none, why none could be made. A cause that cannot be
// read is left out, as the problem stands without it.
func (r *reader) explain(ctx context.Context, problem string, owner client.Object, by *metav1.LabelSelector) string {
	pods, _ := r.pods(ctx, owner, by)
	return r.explainBy(ctx, problem, owner, pods)
}

func (r *reader) explainBy(ctx context.Context, problem string, owner client.Object, pods []corev1.Pod) string {
	if cause := worstPod(pods); cause != "" {
		return problem + ": " + cause
	}
	var events corev1.EventList
	_ = r.site.Client.List(ctx, &events, client.InNamespace(owner.GetNamespace()),
		client.MatchingFields{"involvedObject.uid": string(owner.GetUID())})
	return because(problem, failedCreate(events.Items))
}

func (r *reader) deployment(ctx context.Context, d *appsv1.Deployment) (string, error) {
	problem := r.judge.deployment(d)
	if problem == "" || problem == unseen {
		return problem, nil
	}
	if cause := replicaFailure(d); cause != "" {
		return because(problem, cause), nil
	}
	var sets appsv1.ReplicaSetList
	_ = r.selected(ctx, d, d.Spec.Selector, &sets) // as in explain
	const revision = "deployment.kubernetes.io/revision"
	for _, set := range sets.Items {
		if metav1.IsControlledBy(&set, d) && set.Annotations[revision] == d.Annotations[revision] {
			return r.explain(ctx, problem, &set, set.Spec.Selector), nil
		}
	}
	return problem, nil
}

func (r *reader) statefulSet(ctx context.Context, s *appsv1.StatefulSet) (string, error) {
	problem := statefulSetProblem(s)
	if problem == "" || problem == unseen {
		return problem, nil
	}
	return r.explain(ctx, problem, s, s.Spec.Selector), nil
}

func (r *reader) daemonSet(ctx context.Context, d *appsv1.DaemonSet) (string, error) {
	problem := daemonSetProblem(d)
	if problem == "" || problem == unseen {
		return problem, nil
	}
	pods, err := r.pods(ctx, d, d.Spec.Selector)
	if err != nil {
		return "", err
	}
	// Without the right to list nodes, no pod is excused. The server's cache will do for them.
	var nodes corev1.NodeList
	cached := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
	if err := r.site.Client.List(ctx, &nodes, cached); err != nil && !apierrors.IsForbidden(err) {
		return "", err
	}
	counted, excused := r.judge.daemonPods(d, pods, nodes.Items)
	if excused {
		return "", nil
	}
	return r.explainBy(ctx, problem, d, counted), nil
}

func (r *reader) job(ctx context.Context, job *batchv1.Job) (string, error) {
	if problem := r.judge.job(job); problem != "" {
		return r.explain(ctx, problem, job, job.Spec.Selector), nil
	}
	return "", nil
}

// WhyUnfinished says what holds up a Job or a Pod, or has made it fail, as far as its pods tell.
func WhyUnfinished(ctx context.Context, site *act.Site, ref component.Ref, words string) string {
	r := &reader{site: site}
	key := client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}
	var job batchv1.Job
	if ref.Kind == "Job" && site.Client.Get(ctx, key, &job) == nil {
		return censored(&job, r.explain(ctx, words, &job, job.Spec.Selector))
	}
	var pod corev1.Pod
	if ref.Kind == "Pod" && site.Client.Get(ctx, key, &pod) == nil {
		return censored(&pod, because(words, worstPod([]corev1.Pod{pod})))
	}
	return words
}
