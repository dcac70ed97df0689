package flux

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/act/owner"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/ownapi"
)

// changeableFields are those that an upgrade may change besides the pin.
var changeableFields = []string{"spec.values", "spec.valuesFrom", "spec.upgrade.serverSideApply"}

func changeable(release component.Object) map[string]any {
	fields := map[string]any{}
	for _, field := range changeableFields {
		fields[field] = component.Get(release.Body, strings.Split(field, ".")...)
	}
	return fields
}

func withFields(release component.Object, fields map[string]any) component.Object {
	for _, field := range changeableFields {
		if value, has := fields[field]; has {
			release = release.With(value, strings.Split(field, ".")...)
		}
	}
	return release
}

// withChanges returns a HelmRelease with an upgrade's changes other than its pin. Secret values go into a Secret.
func withChanges(
	ctx context.Context, job *act.Job, o *owner.Owner, upgrade v1alpha1.Upgrade,
) (component.Object, error) {
	release := o.Object
	if upgrade.ServerSide {
		release = release.With("enabled", "spec", "upgrade", "serverSideApply")
	}
	if unmet, err := owner.Unmet(ctx, job, o.Declared.Values, upgrade.Values); err != nil || len(unmet) == 0 {
		return release, err
	}
	inline, secret := v1alpha1.Values{Unset: slices.Clone(upgrade.Values.Unset)}, v1alpha1.Values{}
	for _, change := range upgrade.Values.Set {
		if change.SecretKeyRef == nil {
			inline.Set = append(inline.Set, change)
		} else {
			// An inline value would outrank the Secret's.
			inline.Unset, secret.Set = append(inline.Unset, change.Path), append(secret.Set, change)
		}
	}
	values, err := job.Values(ctx, gitops.Map(release.Body, "spec", "values"), inline)
	if err != nil {
		return release, err
	}
	if values != nil {
		release = release.With(values, "spec", "values")
	}
	if len(secret.Set) > 0 {
		if release, err = withSecret(ctx, job, release, secret); err != nil {
			return release, err
		}
	}
	edited, err := owner.Of(ctx, job, release)
	if err != nil {
		return release, err
	}
	lacking, err := edited.Lacks(ctx, job, upgrade)
	if len(lacking) > 0 {
		err = act.Fail("%s of %s comes from its valuesFrom, which stile does not edit: change it there",
			strings.Join(lacking, ", "), o)
	}
	return release, err
}

func withSecret(
	ctx context.Context, job *act.Job, release component.Object, changes v1alpha1.Values,
) (component.Object, error) {
	values, err := job.Values(ctx, nil, changes)
	if err != nil {
		return release, err
	}
	name := "stile-values-" + owner.Token(job, release.Name, gitops.JSON(changes))
	secret := corev1ac.Secret(name, release.Namespace).
		WithData(map[string][]byte{"values.yaml": []byte(gitops.JSON(values))}).
		WithOwnerReferences(metav1ac.OwnerReference().WithAPIVersion(release.APIVersion).WithKind(release.Kind).
			WithName(release.Name).WithUID(types.UID(gitops.Text(release.Body, "metadata", "uid"))))
	from := gitops.List(release.Body, "spec", "valuesFrom")
	if !slices.ContainsFunc(from, func(ref any) bool { return gitops.Text(ref, "name") == name }) {
		from = append(slices.Clip(from), map[string]any{"kind": "Secret", "name": name})
		release = release.With(from, "spec", "valuesFrom")
	}
	return release, job.Client.Apply(ctx, secret, client.FieldOwner(ownapi.FieldManager), client.ForceOwnership)
}
