package act

import (
	"context"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

// Values returns the values that a release has, with a plan's changes. Making them twice changes nothing more.
func (j *Job) Values(ctx context.Context, current component.Values, changes v1alpha1.Values) (component.Values, error) {
	values := maps.Clone(current)
	for _, path := range changes.Unset {
		if component.At[map[string]any](values, path[:len(path)-1]...) != nil {
			values = edited(values, path, func(parent component.Values, key string) { delete(parent, key) })
		}
	}
	for _, change := range changes.Set {
		value, err := j.value(ctx, change)
		if err != nil {
			return nil, fmt.Errorf("the value %s: %w", strings.Join(change.Path, "."), err)
		}
		values = edited(values, change.Path, func(parent component.Values, key string) { parent[key] = value })
	}
	return values, nil
}

// edited copies the maps along a path, which others may share.
func edited(values component.Values, path []string, edit func(parent component.Values, key string)) component.Values {
	copied := make(component.Values, len(values)+1)
	maps.Copy(copied, values)
	if key := path[0]; len(path) == 1 {
		edit(copied, key)
	} else {
		copied[key] = edited(component.At[map[string]any](values, key), path[1:], edit)
	}
	return copied
}

func (j *Job) value(ctx context.Context, change v1alpha1.Value) (value any, err error) {
	switch ref := change.SecretKeyRef; {
	case ref != nil:
		var secret corev1.Secret
		if err := j.Client.Get(ctx, client.ObjectKey{Namespace: j.Plan.Namespace, Name: ref.Name}, &secret); apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("there is no Secret %s: give the value to stile apply, with -f or --set", ref.Name)
		} else if err != nil {
			return nil, err
		}
		// The decoder's own words would quote the secret.
		if json.Unmarshal(secret.Data[ref.Key], &value) != nil {
			return nil, fmt.Errorf("the Secret %s/%s holds no JSON under the key %s", j.Plan.Namespace, ref.Name, ref.Key)
		}
	case change.Value != nil:
		err = json.Unmarshal(change.Value.Raw, &value)
	}
	return value, err
}
