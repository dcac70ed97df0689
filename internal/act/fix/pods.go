package fix

import (
	"context"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/kube"
)

// removePods ends a removal. It deletes the pods that a StatefulSet has left behind, whose names its successor needs.
func (p *pass) removePods(ctx context.Context, what v1alpha1.Recreate) (act.Outcome, error) {
	ref := act.Ref(what.Object)
	done := act.Done("deleted %s", ref)
	if what.PodSelector == "" {
		return done, nil
	}
	pods := p.cluster.Heads(kube.Core("Pod")).Namespace(ref.Namespace)
	list, err := pods.List(ctx, metav1.ListOptions{LabelSelector: what.PodSelector})
	if err != nil {
		return act.Outcome{}, err
	}
	member := regexp.MustCompile(`^` + regexp.QuoteMeta(ref.Name) + `-\d+$`)
	var left []*metav1.PartialObjectMetadata
	var again bool
	for _, pod := range list.Items {
		owner := metav1.GetControllerOf(&pod)
		if !member.MatchString(pod.Name) || owner != nil && string(owner.UID) != p.saved.UID {
			continue
		}
		if left = append(left, &pod); pod.DeletionTimestamp == nil {
			again = true
			err := pods.Delete(ctx, pod.Name, *metav1.NewPreconditionDeleteOptions(string(pod.UID)))
			if err != nil && !apierrors.IsNotFound(err) {
				return act.Outcome{}, err
			}
		}
	}
	if len(left) == 0 {
		return done, nil
	}
	outcome := act.Working("waiting for %s of %s to go, such as %s%s",
		component.Count(len(left), "pod", "pods"), ref, left[0].Name, heldBy(left[0]))
	if again {
		outcome.Again = soon
	}
	return outcome, nil
}
