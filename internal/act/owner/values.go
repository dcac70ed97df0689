package owner

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/gitops"
)

// Paths lists the values that a plan changes.
func Paths(changes v1alpha1.Values) []v1alpha1.ValuePath {
	paths := slices.Clone(changes.Unset)
	for _, change := range changes.Set {
		paths = append(paths, change.Path)
	}
	return paths
}

// Unmet names the changes that some values do not have.
func Unmet(ctx context.Context, job *act.Job, have component.Values, changes v1alpha1.Values) ([]string, error) {
	wanted, err := job.Values(ctx, have, changes)
	if err != nil {
		return nil, err
	}
	at := func(values component.Values, path []string) string {
		value, has := gitops.Map(values, path[:len(path)-1]...)[path[len(path)-1]]
		return fmt.Sprint(has, gitops.JSON(value))
	}
	var unmet []string
	for _, path := range Paths(changes) {
		if at(have, path) != at(wanted, path) {
			unmet = append(unmet, "the value "+strings.Join(path, "."))
		}
	}
	return unmet, nil
}

// Token is short, and differs for each plan and for each set of words.
func Token(job *act.Job, words ...string) string {
	sum := sha256.Sum256(fmt.Append(nil, job.Plan.Name, job.Plan.UID, words))
	return fmt.Sprintf("%x", sum[:6])
}

const fieldsKey = "fields.json"

// SetAside keeps fields of an object, which may hold secrets, for a rollback. It returns the name of their Secret,
// which goes with the plan. What a step has set aside once stays as it is.
func SetAside(ctx context.Context, job *act.Job, fields map[string]any) (string, error) {
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: job.Plan.Namespace, Name: "stile-before-" + Token(job, job.Step.ID)},
		Data:       map[string][]byte{fieldsKey: []byte(gitops.JSON(fields))},
	}
	if job.Plan.UID != "" {
		secret.OwnerReferences = []metav1.OwnerReference{{
			APIVersion: v1alpha1.GroupVersion.String(), Kind: "UpdatePlan", Name: job.Plan.Name, UID: job.Plan.UID,
		}}
	}
	return secret.Name, client.IgnoreAlreadyExists(job.Client.Create(ctx, secret))
}

// TakeBack returns what SetAside has kept, or nil where that was nothing.
func TakeBack(ctx context.Context, job *act.Job, to v1alpha1.ReleaseCheckpoint) (fields map[string]any, err error) {
	if to.Secret == "" {
		return nil, nil
	}
	var secret corev1.Secret
	key := client.ObjectKey{Namespace: job.Plan.Namespace, Name: to.Secret}
	if err = job.Client.Get(ctx, key, &secret); err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	if json.Unmarshal(secret.Data[fieldsKey], &fields) != nil {
		return nil, act.Fail("the Secret %s, which held the values from before the upgrade, is gone or damaged", key)
	}
	return fields, nil
}
