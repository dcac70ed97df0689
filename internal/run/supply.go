package run

import (
	"context"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/ownapi"
)

// Supply stores beside a plan what whoever takes it over will need: the secret values, by their keys, and a copy of
// each chart that no repository has. They are deleted with the plan.
func (r *Runner) Supply(ctx context.Context, plan *v1alpha1.UpdatePlan, secrets map[string][]byte) error {
	wanted := map[string]map[string][]byte{}
	job := &act.Job{Site: r.Site, Plan: plan}
	for _, step := range plan.Spec.Steps {
		pinned, values, has := chartOf(step.Action)
		if !has || plan.Status.Of(step.ID).Status.Ended() {
			continue
		}
		for _, value := range values.Set {
			if ref := value.SecretKeyRef; ref != nil && secrets[ref.Key] != nil {
				if wanted[ref.Name] == nil {
					wanted[ref.Name] = map[string][]byte{}
				}
				wanted[ref.Name][ref.Key] = secrets[ref.Key]
			}
		}
		name := act.ChartSecret(plan.Name, pinned)
		if pinned.Repository != "" || pinned.Digest == "" || wanted[name] != nil {
			continue
		}
		// One that cannot be had now is named by the gate before its step.
		if found, err := job.Chart(ctx, pinned); err == nil {
			packed, err := found.Pack()
			if err != nil {
				return err
			}
			if len(packed) > corev1.MaxSecretSize {
				r.say(found.String() + " is too large for a Secret, so only a machine that has its files can go on")
				continue
			}
			wanted[name] = map[string][]byte{act.ChartKey: packed}
		}
	}
	for name, data := range wanted {
		if err := supply(ctx, r.Own, plan, name, data); err != nil {
			return fmt.Errorf("storing the Secret %s: %w", name, err)
		}
	}
	return nil
}

func chartOf(action v1alpha1.Action) (v1alpha1.Chart, v1alpha1.Values, bool) {
	switch {
	case action.Upgrade != nil:
		return action.Upgrade.Chart, action.Upgrade.Values, true
	case action.ApplyCRDs != nil:
		return action.ApplyCRDs.Chart, action.ApplyCRDs.Values, true
	}
	return v1alpha1.Chart{}, v1alpha1.Values{}, false
}

// SecretValues returns the values that a plan keeps in Secrets.
func SecretValues(plan *v1alpha1.UpdatePlan) (secret []v1alpha1.Value) {
	for _, step := range plan.Spec.Steps {
		_, values, _ := chartOf(step.Action)
		for _, value := range values.Set {
			if value.SecretKeyRef != nil {
				secret = append(secret, value)
			}
		}
	}
	return secret
}

func supply(ctx context.Context, c client.Client, plan *v1alpha1.UpdatePlan, name string, data map[string][]byte) error {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: plan.Namespace, Name: name}}
	return retry.OnError(retry.DefaultRetry, isRace, func() error {
		_, err := controllerutil.CreateOrUpdate(ctx, c, secret, func() error {
			if secret.Data == nil {
				secret.Data = map[string][]byte{}
			}
			maps.Copy(secret.Data, data)
			// A Secret that the user made stays theirs.
			if secret.UID != "" && len(secret.OwnerReferences) == 0 {
				return nil
			}
			return controllerutil.SetOwnerReference(plan, secret, ownapi.Scheme())
		})
		return err
	})
}

func isRace(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
