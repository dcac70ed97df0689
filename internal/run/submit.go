package run

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/ownapi"
)

// digestAnnotation identifies a plan as it was submitted, before any of it was commenced.
const digestAnnotation = "stile.dev/digest"

// CreatedByAnnotation names who has stored a plan. The controller's webhook writes it, and its policy keeps it true.
const CreatedByAnnotation = "stile.dev/created-by"

// Occupant returns the plan that has the cluster, or nil: one that has not ended, and has begun or is being run. The
// holder is empty where nobody is known to run it.
func (r *Runner) Occupant(ctx context.Context) (plan *v1alpha1.UpdatePlan, holder string, err error) {
	var held coordinationv1.Lease
	if err := r.Own.Get(ctx, LeaseKey, &held); apierrors.IsForbidden(err) {
		return nil, "", fmt.Errorf("%w\nA cluster has one run at a time, so each needs to get, create and update the Lease "+
			"%s, and to write UpdatePlans, their status, Events and Secrets in the plan's namespace", err, LeaseKey)
	} else if err != nil || planOf(&held).Name == "" {
		return nil, "", client.IgnoreNotFound(err)
	}
	plan = &v1alpha1.UpdatePlan{}
	if err := r.Own.Get(ctx, planOf(&held), plan); err != nil || plan.Status.Status.Ended() {
		return nil, "", ignoreAbsent(err)
	}
	// The margin is for clocks that differ. Only the Lease's own taking has to be exact.
	const margin = 2 * time.Minute
	if holder = ptr.Deref(held.Spec.HolderIdentity, ""); r.IsDead != nil && r.IsDead(holder) ||
		held.Spec.RenewTime == nil || time.Since(held.Spec.RenewTime.Time) > margin {
		holder = ""
	}
	if holder == "" && plan.Status.StartedAt == nil {
		return nil, "", nil
	}
	return plan, holder, nil
}

func ignoreAbsent(err error) error {
	if meta.IsNoMatchError(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}

// A Submission is a plan on its way into a cluster.
type Submission struct {
	// Plan is the one that the cluster has, or is to have.
	Plan *v1alpha1.UpdatePlan
	// Stored says that the cluster has it already, and NeedsCRD that it does not even know the kind.
	Stored, NeedsCRD bool
	// replaces is an earlier draft of the same name, which nobody has commenced.
	replaces *v1alpha1.UpdatePlan
}

// Place finds a plan's place in a cluster, and changes nothing. It is the stored plan where that is the same one, so
// that applying a plan twice runs it once. A name that an earlier run has used up gets a number.
func Place(ctx context.Context, c client.Reader, draft *v1alpha1.UpdatePlan, anew bool) (Submission, error) {
	plan := &v1alpha1.UpdatePlan{TypeMeta: draft.TypeMeta, Spec: withoutConsent(draft), ObjectMeta: metav1.ObjectMeta{
		Namespace: draft.Namespace, Name: draft.Name, Labels: draft.Labels, Annotations: draft.DeepCopy().Annotations,
	}}
	delete(plan.Annotations, CreatedByAnnotation)
	text, err := json.Marshal(plan.Spec)
	if err != nil {
		return Submission{}, err
	}
	metav1.SetMetaDataAnnotation(&plan.ObjectMeta, digestAnnotation, fmt.Sprintf("sha256:%x", sha256.Sum256(text)))
	for n := 2; ; n++ {
		stored := &v1alpha1.UpdatePlan{}
		if err := c.Get(ctx, client.ObjectKeyFromObject(plan), stored); err != nil {
			return Submission{Plan: plan, NeedsCRD: meta.IsNoMatchError(err)}, ignoreAbsent(err)
		}
		same := stored.Annotations[digestAnnotation] == plan.Annotations[digestAnnotation]
		switch state := stored.Status.Status; {
		// Whoever may write plans can write the digest too.
		case same && !state.Ended() && !sameWork(stored, plan):
			return Submission{}, fmt.Errorf("the cluster's plan %[1]s has been edited, or has followed its node groups: "+
				"read it, and run stile apply %[1]s", stored.Name)
		case same && !state.Ended():
			return Submission{Plan: stored, Stored: true}, nil
		// A way back that has failed is tried again, as nothing else would bring back what is missing.
		case same && !anew && (state == v1alpha1.Completed || state == v1alpha1.Failed && plan.Spec.RollbackOf == ""):
			return Submission{Plan: stored, Stored: true}, nil
		case stored.Status.StartedAt == nil && !state.Ended() && stored.Annotations[digestAnnotation] != "" &&
			(stored.Spec.ServiceAccountName == "" || state == ""):
			return Submission{Plan: plan, replaces: stored}, nil
		}
		plan.Name = fmt.Sprintf("%s-%d", draft.Name, n)
	}
}

// withoutConsent returns a plan's spec as nobody has yet agreed to it. A file may have been saved from an earlier run.
func withoutConsent(plan *v1alpha1.UpdatePlan) v1alpha1.UpdatePlanSpec {
	spec := *plan.Spec.DeepCopy()
	spec.Abort, spec.Conduct.Accepted = false, nil
	for i := range spec.Steps {
		step := &spec.Steps[i]
		step.Commence, step.Confirmed, step.CommencedBy, step.SkipGates = false, false, "", nil
	}
	return spec
}

// Work identifies what a plan does, whoever has agreed to it, and however the API server has ordered the keys of its
// values.
func Work(plan *v1alpha1.UpdatePlan) string {
	var spec any
	text, _ := json.Marshal(withoutConsent(plan)) // it has been JSON before
	_ = json.Unmarshal(text, &spec)
	text, _ = json.Marshal(spec)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(text))
}

func sameWork(a, b *v1alpha1.UpdatePlan) bool { return Work(a) == Work(b) }

// Store puts the plan in the cluster, uncommenced, with its CRD and its namespaces.
func (s *Submission) Store(ctx context.Context, c client.Client) error {
	if s.Stored {
		return ensureNamespace(ctx, c, LeaseKey.Namespace)
	}
	if s.NeedsCRD {
		if err := ownapi.Install(ctx, c, "updateplans"); err != nil {
			return err
		}
	}
	for _, namespace := range []string{LeaseKey.Namespace, s.Plan.Namespace} {
		if err := ensureNamespace(ctx, c, namespace); err != nil {
			return err
		}
	}
	if s.replaces != nil {
		err := c.Delete(ctx, s.replaces, client.Preconditions{ResourceVersion: &s.replaces.ResourceVersion})
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("replacing the earlier plan %s: %w", s.Plan.Name, err)
		}
	}
	// An older CRD would drop the fields that it does not know, and the plan would do something else.
	err := c.Create(ctx, s.Plan, client.FieldValidation(metav1.FieldValidationStrict))
	if apierrors.IsAlreadyExists(err) {
		other := &v1alpha1.UpdatePlan{}
		if c.Get(ctx, client.ObjectKeyFromObject(s.Plan), other) == nil && sameWork(other, s.Plan) {
			s.Plan, err = other, nil // another run was quicker, and the Lease decides between the two
		}
	}
	if err != nil {
		return fmt.Errorf("storing the plan %s: %w", s.Plan.Name, err)
	}
	s.Stored = true
	return nil
}

// ensureNamespace leaves it to later writes to fail for a user who may not see namespaces.
func ensureNamespace(ctx context.Context, c client.Client, name string) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if err := c.Get(ctx, client.ObjectKeyFromObject(namespace), namespace); !apierrors.IsNotFound(err) {
		return nil
	}
	return client.IgnoreAlreadyExists(c.Create(ctx, namespace))
}
