package run

import (
	"cmp"
	"context"
	"fmt"
	"path"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/record"
)

// Blocking describes the operations that run now.
func Blocking(ctx context.Context, reader client.Reader, operations []v1alpha1.ObjectCondition) (running []string, err error) {
	for _, operation := range operations {
		found, err := where(ctx, reader, operation, true)
		if err != nil {
			return nil, err
		}
		if found.Count > 0 {
			running = append(running, fmt.Sprintf("A blocking operation runs, %s: %s", sampled(operation.Kind, found),
				cmp.Or(operation.Description, operation.Expression)))
		}
	}
	return running, nil
}

const pageSize = 500

// where counts the objects for which a condition has a value, and names the first. A kind that is not served has none.
func where(
	ctx context.Context, reader client.Reader, condition v1alpha1.ObjectCondition, value bool,
) (found component.Sample, err error) {
	selector, err := labels.Parse(condition.LabelSelector)
	if err != nil {
		return found, err
	}
	check := record.Check{ID: condition.Kind, Expression: condition.Expression}.Compiled()
	for next, more := "", true; more; more = next != "" {
		page := &unstructured.UnstructuredList{}
		page.SetAPIVersion(condition.APIVersion)
		page.SetKind(condition.Kind + "List")
		err := reader.List(ctx, page, &client.ListOptions{
			Namespace: condition.Namespace, LabelSelector: selector, Limit: pageSize, Continue: next,
		})
		if err != nil {
			return found, ignoreAbsent(err)
		}
		for _, object := range page.Items {
			name := path.Join(object.GetNamespace(), object.GetName())
			if holds, err := check.Holds(object.Object); err != nil {
				return found, fmt.Errorf("%s: %w", name, err)
			} else if holds == value {
				if found.Count++; found.Count == 1 {
					found.Names = []string{name}
				}
			}
		}
		next = page.GetContinue()
	}
	return found, nil
}
