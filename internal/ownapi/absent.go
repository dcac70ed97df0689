package ownapi

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
)

// NoPlan returns the error for a plan that was not found. It names the other namespaces that have one of that name.
func NoPlan(ctx context.Context, c client.Reader, key client.ObjectKey) error {
	lines := []string{fmt.Sprintf("the cluster has no plan %s in the namespace %s", key.Name, key.Namespace)}
	var namesakes metav1.PartialObjectMetadataList
	namesakes.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("UpdatePlanList"))
	_ = c.List(ctx, &namesakes, client.MatchingFields{"metadata.name": key.Name}) // without the right, there is no hint
	for _, plan := range namesakes.Items {
		lines = append(lines, fmt.Sprintf("There is one in %s: add --plan-namespace %[1]s", plan.Namespace))
	}
	return errors.New(strings.Join(lines, "\n"))
}

// IsMissing tells a missing object from a kind that an API server which is starting does not serve yet.
func IsMissing(err error) bool {
	return apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err)
}
