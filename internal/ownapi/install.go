package ownapi

import (
	"context"
	"embed"
	"fmt"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"stile.dev/stile/api/v1alpha1"
)

//go:embed crds/*.yaml
var crds embed.FS

// CRD returns the definition of one of stile's resources, by its plural.
func CRD(plural string) (*unstructured.Unstructured, error) {
	text, err := crds.ReadFile("crds/" + v1alpha1.GroupVersion.Group + "_" + plural + ".yaml")
	if err != nil {
		return nil, err
	}
	crd := &unstructured.Unstructured{}
	return crd, yaml.Unmarshal(text, &crd.Object)
}

// Install puts the CRDs of stile's resources in place, by their plurals, and waits until they are served.
func Install(ctx context.Context, c client.Client, plurals ...string) error {
	for _, plural := range plurals {
		crd, err := CRD(plural)
		if err != nil {
			return err
		}
		if err = c.Apply(ctx, client.ApplyConfigurationFromUnstructured(crd), client.ForceOwnership); err == nil {
			err = awaitServed(ctx, c, crd.GetName())
		}
		if err != nil {
			return fmt.Errorf("installing the CRD %s: %w", crd.GetName(), err)
		}
	}
	return nil
}

func awaitServed(ctx context.Context, c client.Client, name string) error {
	return wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		var crd apiextensionsv1.CustomResourceDefinition
		if err := c.Get(ctx, client.ObjectKey{Name: name}, &crd); err != nil {
			return false, err
		}
		_, unmapped := c.RESTMapper().RESTMapping(v1alpha1.GroupVersion.WithKind(crd.Spec.Names.Kind).GroupKind())
		return unmapped == nil && apihelpers.IsCRDConditionTrue(&crd, apiextensionsv1.Established), nil
	})
}
