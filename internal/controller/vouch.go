package controller

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/ownapi"
)

// The policy knows these annotations.
const (
	// vouchedAnnotation holds a seal. Only someone who may use the object's account can write it.
	vouchedAnnotation = "stile.dev/vouched"
	// probeAnnotation has the policy refuse an object with probeAnswer.
	probeAnnotation = "stile.dev/probe"
	probeAnswer     = "stile's policy is in force"
)

// policyLag allows for every API server to have loaded a new policy, and for timestamps in whole seconds.
const policyLag = 5 * time.Second

// A refusal is why the controller does not act for a plan or a cluster.
type refusal struct{ reason, message string }

func (r *refusal) Error() string { return r.message }

var errNoPolicy = &refusal{"PolicyNotInForce", "The ValidatingAdmissionPolicy stile is missing or not in force, " +
	"so no one's right to the service account is checked. Install stile's chart again."}

// A term is the life of one policy with one binding. Whatever was written within it was checked.
type term struct {
	since time.Time
	// seal names the term, and could not be known before it began.
	seal string
}

func (t term) covers(object metav1.Object) bool {
	return !object.GetCreationTimestamp().Time.Before(t.since) || object.GetAnnotations()[vouchedAnnotation] == t.seal
}

// A policy remembers which edition of the policy and its binding was seen to be enforced.
type policy struct {
	mutex    sync.Mutex
	enforced string
}

// vouch returns a *refusal unless the controller may act as an account for an object that names it.
func (c *controller) vouch(ctx context.Context, object client.Object, account string) error {
	key := client.ObjectKey{Namespace: object.GetNamespace(), Name: account}
	if !slices.Contains(c.Accounts, key) {
		return &refusal{"AccountNotListed",
			fmt.Sprintf("The service account %s is not among the accounts in the values of stile's chart.", key)}
	}
	now, err := c.term(ctx)
	if err != nil || now.covers(object) {
		return err
	}
	kind := "updateplan"
	if _, isCluster := object.(*v1alpha1.FleetCluster); isCluster {
		kind = "fleetcluster"
	}
	return &refusal{"NotVouchedFor", fmt.Sprintf("It is older than stile's admission policy, so its writers were not "+
		"checked. Read it, and vouch for it with: kubectl -n %s annotate --overwrite %s %s %s=%s",
		object.GetNamespace(), kind, object.GetName(), vouchedAnnotation, now.seal)}
}

func (c *controller) term(ctx context.Context) (term, error) {
	var rules admissionv1.ValidatingAdmissionPolicy
	var binding admissionv1.ValidatingAdmissionPolicyBinding
	var now term
	var edition string
	for _, part := range []client.Object{&rules, &binding} {
		if err := c.cache.Get(ctx, client.ObjectKey{Name: admissionName}, part); apierrors.IsNotFound(err) {
			return now, errNoPolicy
		} else if err != nil {
			return now, err
		}
		if since := part.GetCreationTimestamp().Add(policyLag); since.After(now.since) {
			now.since = since
		}
		now.seal += fmt.Sprintf("%.8s", part.GetUID())
		edition += fmt.Sprintln(part.GetUID(), part.GetGeneration())
	}
	if !slices.Contains(binding.Spec.ValidationActions, admissionv1.Deny) || binding.Spec.MatchResources != nil {
		return now, errNoPolicy
	}
	c.policy.mutex.Lock()
	defer c.policy.mutex.Unlock()
	if c.policy.enforced != edition {
		if err := c.probe(ctx); err != nil {
			return now, err
		}
		c.policy.enforced = edition
	}
	return now, nil
}

// probe sends a dry run that the policy refuses. An API server may store policies and not enforce them.
func (c *controller) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	err := c.own.Create(ctx, &v1alpha1.UpdatePlan{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: ownapi.Namespace, GenerateName: "probe-", Annotations: map[string]string{probeAnnotation: "true"},
		},
		Spec: v1alpha1.UpdatePlanSpec{Steps: []v1alpha1.Step{{
			ID: "probe", Granularity: v1alpha1.ClusterGranularity, Action: v1alpha1.Action{Manual: &v1alpha1.Manual{}},
			Impact: v1alpha1.Impact{Users: v1alpha1.NoImpact, Workloads: v1alpha1.NoImpact},
		}}},
	}, client.DryRunAll)
	switch {
	case err == nil:
		return errNoPolicy
	case strings.Contains(err.Error(), probeAnswer):
		return nil
	}
	return fmt.Errorf("trying stile's admission policy: %w", err)
}
