// Package owner reads and edits the HelmRelease or Application that declares a component. It is what the deployers
// that go through such an object have in common.
package owner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/retry"

	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/argocd"
	"stile.dev/stile/internal/inventory/flux"
	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/secret"
)

// SuspendedBy is the annotation that tells stile's suspension from anyone else's. It names the plan.
const SuspendedBy = "stile.dev/suspended-by"

// An Owner is a live HelmRelease or Application.
type Owner struct {
	component.Object
	// Declared is the component as the object declares it.
	Declared component.Component
	// Holder has the pin: it is the object itself, or a HelmRelease's source. It is empty where that is missing.
	Holder component.Object
	// Field is the pin's path in a HelmRelease's holder, and nil where no field has the chart's version.
	Field []string
	// Source is the component's place among an Application's sources.
	Source int
}

// Declares reports whether a deployer's components have an Owner.
func Declares(deployer string) bool {
	return component.Component{Deployer: component.Deployer(deployer)}.Behaviour().Reconciles &&
		deployer != string(component.Fleet)
}

// Get returns the object that owns a job's component, or nil where there is none.
func Get(ctx context.Context, job *act.Job) (*component.Object, error) {
	if job.Component.Owner == nil {
		return nil, act.Fail("the plan does not say which object declares %s", job.Component.ID)
	}
	return job.Cluster.Get(ctx, act.Ref(*job.Component.Owner))
}

// Read returns nil where the object is missing, or does not declare the job's component.
func Read(ctx context.Context, job *act.Job) (*Owner, error) {
	object, err := Get(ctx, job)
	if object == nil {
		return nil, err
	}
	return Of(ctx, job, *object)
}

// Of is like Read, for an object that is at hand.
func Of(ctx context.Context, job *act.Job, object component.Object) (*Owner, error) {
	switch {
	case object.Is(flux.HelmGroup, "HelmRelease"):
		return ofHelmRelease(ctx, job, object)
	case object.Is(argocd.Group, "Application"):
		return ofApplication(job, object)
	}
	return nil, act.Fail("%s is neither a HelmRelease nor an Application", Name(object.Ref))
}

func ofHelmRelease(ctx context.Context, job *act.Job, object component.Object) (*Owner, error) {
	var unread error
	seen := map[component.Key]component.Object{object.Key(): object}
	find := func(key component.Key) (component.Object, bool) {
		if _, known := seen[key]; !known && key.Group != flux.HelmGroup {
			ref := component.Ref{APIVersion: "v1", Kind: key.Kind, Namespace: key.Namespace, Name: key.Name}
			if key.Group != "" {
				ref.APIVersion = key.Group + "/v1"
			}
			found, err := job.Cluster.Get(ctx, ref)
			// What may not be read is noted in Skipped or NoChart, and matters only to some upgrades.
			if !apierrors.IsForbidden(err) {
				unread = errors.Join(unread, err)
			}
			seen[key] = *cmp.Or(found, &component.Object{})
		}
		return seen[key], seen[key].Body != nil
	}
	declared, err := flux.Release(object, find)
	holder, field := flux.PinOf(object, find)
	return &Owner{Object: object, Declared: declared, Holder: seen[holder], Field: field}, errors.Join(err, unread)
}

func ofApplication(job *act.Job, object component.Object) (*Owner, error) {
	all, err := argocd.Components(object)
	if err != nil {
		return nil, err
	}
	// Sources that name no release share the Application's name, and then the plan's chart tells them apart.
	var fitting []*Owner
	for i, place := range argocd.SourcePlaces(object) {
		if all[i].Name == job.Component.Name {
			fitting = append(fitting, &Owner{Object: object, Declared: all[i], Holder: object, Source: place})
		}
	}
	if len(fitting) == 0 {
		return nil, nil
	}
	chart := plannedChart(job)
	return fitting[max(0, slices.IndexFunc(fitting, func(o *Owner) bool {
		return o.Declared.Chart == chart || chart == "" && o.Declared.NoChart == ""
	}))], nil
}

func plannedChart(job *act.Job) string {
	if upgrade := Ahead(job); upgrade != nil {
		return upgrade.Chart.Name
	}
	return ""
}

// Name names an object in a sentence.
func Name(ref component.Ref) string {
	return fmt.Sprintf("the %s %s/%s", ref.Kind, ref.Namespace, ref.Name)
}

func (o *Owner) String() string { return Name(o.Ref) }

// Keeper names what would revert an edit of the object or of its pin.
func (o *Owner) Keeper() string { return cmp.Or(Keeper(o.Holder), Keeper(o.Object)) }

// Words returns what a controller says, without the component's secrets.
func (o *Owner) Words(message string) string { return secret.For(o.Declared).Clean(message) }

// Draft returns a copy of an object to edit.
func Draft(object component.Object) component.Object {
	object.Body = runtime.DeepCopyJSON(object.Body)
	return object
}

// Annotated returns an object with an annotation, or without it for "".
func Annotated(object component.Object, key, value string) component.Object {
	if value == "" {
		return object.With(nil, "metadata", "annotations", key)
	}
	return object.With(value, "metadata", "annotations", key)
}

// Update stores an edited object, unless it has changed since it was read.
func Update(ctx context.Context, job *act.Job, edited component.Object) error {
	resource, err := job.Cluster.Resource(edited.Ref)
	if err != nil {
		return err
	}
	_, err = resource.Update(ctx, &unstructured.Unstructured{Object: edited.Body},
		metav1.UpdateOptions{FieldManager: ownapi.FieldManager, FieldValidation: metav1.FieldValidationStrict})
	if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		censor := secret.NewCensor(gitops.Map(edited.Body, "spec"))
		return act.Fail("%s cannot be edited: %s", Name(edited.Ref), censor.Clean(err.Error()))
	}
	return err
}

// Resume undoes a suspension, if it is stile's own, by storing what resumed makes of the object.
func Resume(ctx context.Context, job *act.Job, resumed func(component.Object) component.Object) (act.Outcome, error) {
	return Pass(func() (act.Outcome, error) {
		object, err := Get(ctx, job)
		if object == nil || object.Annotation(SuspendedBy) == "" {
			return act.Done("nothing to resume"), err
		}
		return act.Done("resumed %s", Name(object.Ref)), Update(ctx, job, resumed(*object))
	})
}

// Pass makes a pass, and again at once if the object's controller wrote to it meanwhile.
func Pass(pass func() (act.Outcome, error)) (outcome act.Outcome, err error) {
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		outcome, err = pass()
		return err
	})
	return outcome, err
}
