package node

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	kjson "sigs.k8s.io/json"

	"stile.dev/stile/api/v1alpha1"
)

// updaterLabel is on updater Jobs and their pods, and names the group.
const updaterLabel = "stile.dev/node-updater"

// An updaterJob is what decisions need of a Job.
type updaterJob struct {
	created time.Time
	ended   bool
	// idle says that it has no pod that runs or is about to.
	idle bool
	// tried says that a pod of it has ended, or is ending.
	tried bool
	// failure is empty unless it has failed.
	failure string
}

func jobOf(object *batchv1.Job) updaterJob {
	job := updaterJob{created: object.CreationTimestamp.Time, idle: object.Status.Active == 0}
	status := object.Status
	job.tried = status.Failed+status.Succeeded > 0 || status.Terminating != nil && *status.Terminating > 0 ||
		status.UncountedTerminatedPods != nil && status.UncountedTerminatedPods.Size() > 0
	for _, condition := range status.Conditions {
		switch {
		case condition.Status != corev1.ConditionTrue:
		case condition.Type == batchv1.JobComplete:
			job.ended = true
		case condition.Type == batchv1.JobFailed:
			job.ended, job.failure = true, cmp.Or(condition.Reason, "Failed")
		}
	}
	return job
}

// jobName is the same in every process, so that the API server refuses a second Job for one node.
func jobName(n Node) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s/%s/%s", n.Hold.Plan, n.Hold.Step, n.UID))
	host, _, _ := strings.Cut(n.Name, ".")
	return fmt.Sprintf("update-%s-%x", strings.TrimRight(host[:min(len(host), 40)], "-"), sum[:5])
}

// template returns the group's Job template, or nil where the updater is external.
func (g group) template() (*batchv1.JobTemplateSpec, error) {
	if g.Updater.Job == nil {
		return nil, nil
	}
	var template batchv1.JobTemplateSpec
	unknown, err := kjson.UnmarshalStrict(g.Updater.Job.Raw, &template)
	if err = cmp.Or(err, errors.Join(unknown...)); err == nil && len(template.Spec.Template.Spec.Containers) == 0 {
		err = errors.New("spec.template.spec has no containers")
	}
	if err != nil {
		return nil, fmt.Errorf("NodeGroup %s: spec.updater.job: %w", g.name, err)
	}
	return &template, nil
}

// jobFor returns the Job that updates a held node.
func (g group) jobFor(n Node, plan *v1alpha1.UpdatePlan) (*batchv1.Job, error) {
	template, err := g.template()
	if err != nil {
		return nil, err
	}
	own := labels.Set{updaterLabel: g.name}
	job := &batchv1.Job{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		Name: n.Hold.Job, Namespace: plan.Namespace,
		Labels: labels.Merge(template.Labels, own), Annotations: template.Annotations,
		OwnerReferences: []metav1.OwnerReference{{
			APIVersion: v1alpha1.GroupVersion.String(), Kind: "UpdatePlan", Name: plan.Name, UID: plan.UID,
		}},
	}}
	job.Spec.TTLSecondsAfterFinished = nil // a Job that vanished would be run again
	job.Spec.BackoffLimit = cmp.Or(job.Spec.BackoffLimit, new(int32))
	job.Spec.Template.Labels = labels.Merge(job.Spec.Template.Labels, own)

	pod := &job.Spec.Template.Spec
	pod.NodeName = n.Name
	pod.RestartPolicy = cmp.Or(pod.RestartPolicy, corev1.RestartPolicyNever)
	pod.Tolerations = append(pod.Tolerations, corev1.Toleration{Operator: corev1.TolerationOpExists})
	if account := plan.Spec.ServiceAccountName; account != "" {
		pod.ServiceAccountName, pod.DeprecatedServiceAccount = account, ""
	}
	given := []corev1.EnvVar{
		{Name: "STILE_NODE", Value: n.Name},
		{Name: "STILE_NODE_GROUP", Value: g.name},
		{Name: "STILE_KUBE_VERSION", Value: n.Hold.Version},
	}
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			containers[i].Env = slices.Concat(given, those(containers[i].Env, func(v corev1.EnvVar) bool {
				return !slices.ContainsFunc(given, func(ours corev1.EnvVar) bool { return ours.Name == v.Name })
			}))
		}
	}
	return job, nil
}
