package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/run"
)

var plurals = []string{"updateplans", "fleets", "fleetclusters", "platformreleases", "nodegroups"}

// checkInstallation names all that is wrong at once. A pod that fails it never gets ready, so an upgrade stops there.
func (c *controller) checkInstallation(ctx context.Context) error {
	var faults []error
	for _, plural := range plurals {
		faults = append(faults, c.checkCRD(ctx, plural))
	}
	for _, right := range c.rights() {
		faults = append(faults, c.checkRight(ctx, right))
	}
	if err := errors.Join(append(faults, c.checkStateDir())...); err != nil {
		return fmt.Errorf("the controller is not installed as it needs; install the chart of this version:\n%w", err)
	}
	return nil
}

// checkCRD passes a CRD that is newer than the controller, as after a rollback.
func (c *controller) checkCRD(ctx context.Context, plural string) error {
	embedded, err := ownapi.CRD(plural)
	if err != nil {
		return err
	}
	var want, have apiextensionsv1.CustomResourceDefinition
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(embedded.Object, &want); err != nil {
		return err
	}
	if err := c.own.Get(ctx, client.ObjectKey{Name: want.Name}, &have); apierrors.IsNotFound(err) {
		return fmt.Errorf("the CRD %s is missing", want.Name)
	} else if err != nil {
		return err
	}
	for _, version := range have.Spec.Versions {
		if version.Name != v1alpha1.GroupVersion.Version || !version.Served {
			continue
		}
		if field := lacking(want.Spec.Versions[0].Schema.OpenAPIV3Schema, version.Schema.OpenAPIV3Schema); field != "" {
			return fmt.Errorf("the CRD %s is older than the controller: it lacks %s", want.Name, field[1:])
		}
		return nil
	}
	return fmt.Errorf("the CRD %s does not serve %s", want.Name, v1alpha1.GroupVersion.Version)
}

// lacking returns the path of a field that the API server would drop, or "".
func lacking(want, have *apiextensionsv1.JSONSchemaProps) string {
	if want.Items != nil && have.Items != nil {
		return lacking(want.Items.Schema, have.Items.Schema)
	}
	for _, field := range slices.Sorted(maps.Keys(want.Properties)) {
		had, found := have.Properties[field]
		if !found {
			return "." + field
		}
		if below := lacking(new(want.Properties[field]), &had); below != "" {
			return "." + field + below
		}
	}
	return ""
}

func (c *controller) rights() (rights []authorizationv1.ResourceAttributes) {
	need := func(verbs, group, resource string, of client.ObjectKey) {
		resource, subresource, _ := strings.Cut(resource, "/")
		for verb := range strings.FieldsSeq(verbs) {
			right := authorizationv1.ResourceAttributes{
				Verb: verb, Group: group, Resource: resource, Subresource: subresource, Namespace: of.Namespace, Name: of.Name,
			}
			if !slices.Contains(rights, right) {
				rights = append(rights, right)
			}
		}
	}
	stile, all, home := v1alpha1.GroupVersion.Group, client.ObjectKey{}, client.ObjectKey{Namespace: ownapi.Namespace}
	for _, plural := range plurals {
		need("get list watch", stile, plural, all)
	}
	need("update", stile, "updateplans/status", all)
	need("update patch", stile, "fleetclusters/status", all)
	need("patch", stile, "fleets/status", all)
	need("create", stile, "platformreleases", all)
	need("create", "", "events", all)
	need("create", stile, "updateplans", home)
	need("create", coordinationv1.GroupName, "leases", home)
	need("get update", coordinationv1.GroupName, "leases", run.LeaseKey)
	need("get update", coordinationv1.GroupName, "leases", client.ObjectKey{Namespace: ownapi.Namespace, Name: name})
	admission := client.ObjectKey{Name: admissionName}
	need("list watch", admissionv1.GroupName, "validatingadmissionpolicies", admission)
	need("list watch", admissionv1.GroupName, "validatingadmissionpolicybindings", admission)
	need("list watch patch", admissionv1.GroupName, "mutatingwebhookconfigurations", admission)
	need("list watch patch", admissionv1.GroupName, "validatingwebhookconfigurations", admission)
	if c.Agent.Cluster != "" {
		need("get patch", "", "secrets", hubSecret)
	}
	for _, account := range c.Accounts {
		need("impersonate", "", "serviceaccounts", account)
		need("create update patch", stile, "updateplans", client.ObjectKey{Namespace: account.Namespace})
	}
	return rights
}

func (c *controller) checkRight(ctx context.Context, right authorizationv1.ResourceAttributes) error {
	review := &authorizationv1.SelfSubjectAccessReview{
		Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &right},
	}
	if err := c.own.Create(ctx, review); err != nil || review.Status.Allowed {
		return err
	}
	what := strings.TrimSpace(strings.TrimSuffix(right.Resource+"/"+right.Subresource, "/") + " " + right.Name)
	if right.Namespace != "" {
		what += " in " + right.Namespace
	}
	return fmt.Errorf("it may not %s %s", right.Verb, what)
}

func (c *controller) checkStateDir() error {
	if c.StateDir == "" {
		return nil
	}
	file, err := os.CreateTemp(c.StateDir, ".check-")
	if err != nil {
		return fmt.Errorf("it cannot write to its volume: %w", err)
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}
