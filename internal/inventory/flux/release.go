// Package flux reads Flux's objects as its controllers do: what a HelmRelease installs, and what a Kustomization
// applies.
package flux

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/gitops"
)

// Flux's API groups.
const (
	HelmGroup      = "helm.toolkit.fluxcd.io"
	SourceGroup    = "source.toolkit.fluxcd.io"
	KustomizeGroup = "kustomize.toolkit.fluxcd.io"
)

// A Finder returns the source, ConfigMap or Secret with a key, if there is one.
type Finder = func(component.Key) (component.Object, bool)

// Release returns the component that a HelmRelease installs. A source that is missing, or is no chart repository,
// sets NoChart; values that cannot be had are noted in Skipped.
func Release(object component.Object, find Finder) (component.Component, error) {
	c, _, err := readRelease(object, find)
	return c, err
}

func readRelease(object component.Object, find Finder) (component.Component, chartOrigin, error) {
	spec := gitops.Map(object.Body, "spec")
	c := component.Component{
		Name:      releaseName(object),
		Namespace: cmp.Or(gitops.Text(spec, "targetNamespace"), object.Namespace),
		Deployer:  component.Flux,
		Owner:     object.Ref,
		Options:   releaseOptions(spec),
	}
	if storage := cmp.Or(gitops.Text(spec, "storageNamespace"), object.Namespace); storage != c.Namespace {
		c.Options.StorageNamespace = storage
	}
	origin, err := setChart(&c, object, find)
	if err != nil {
		return c, origin, err
	}
	setValues(&c, object, find)
	for _, dependency := range gitops.List(spec, "dependsOn") {
		key := reference(dependency, HelmGroup, "HelmRelease", object.Namespace)
		if other, found := find(key); found {
			key.Name = releaseName(other)
		}
		c.DependsOn = append(c.DependsOn, key.Name)
	}
	c.PostRenderers, err = postRenderers(spec)
	return c, origin, err
}

func releaseName(object component.Object) string {
	name := gitops.Text(object.Body, "spec", "releaseName")
	if name != "" {
		return name
	}
	if name = object.Name; gitops.Text(object.Body, "spec", "targetNamespace") != "" {
		name = gitops.Text(object.Body, "spec", "targetNamespace") + "-" + name
	}
	const maxLength, hashLength = 53, 12
	if len(name) > maxLength {
		return fmt.Sprintf("%s-%x", name[:maxLength-hashLength-1], sha256.Sum256([]byte(name)))[:maxLength]
	}
	return name
}

// reference returns the key that a reference such as sourceRef names. Kind and namespace are its defaults.
func reference(ref any, group, kind, namespace string) component.Key {
	return component.Key{
		Group:     group,
		Kind:      cmp.Or(gitops.Text(ref, "kind"), kind),
		Namespace: cmp.Or(gitops.Text(ref, "namespace"), namespace),
		Name:      gitops.Text(ref, "name"),
	}
}

func describe(key component.Key) string {
	return key.Kind + " " + strings.TrimPrefix(key.Namespace+"/"+key.Name, "/")
}

var (
	crdPolicies = map[string]component.CRDPolicy{
		"Skip": component.CRDsIgnored, "Create": component.CRDsCreated, "CreateReplace": component.CRDsApplied,
	}
	applyModes = map[string]component.ApplyMode{"enabled": component.ServerSide, "disabled": component.HelmClientSide}
)

func releaseOptions(spec map[string]any) component.Options {
	install, upgrade := spec["install"], spec["upgrade"]
	options := component.Options{
		CRDs:            crdPolicies[gitops.Text(upgrade, "crds")],
		SkipInstallCRDs: gitops.Text(install, "crds") == "Skip" || gitops.True(install, "skipCRDs"),
		Apply:           applyModes[gitops.Text(upgrade, "serverSideApply")],
		NoHooks:         gitops.True(upgrade, "disableHooks"),
		RawHooks:        gitops.Text(spec, "postRenderStrategy") == "nohooks",
		ReusesValues:    gitops.True(upgrade, "preserveValues"),
		SkipSchema:      gitops.True(upgrade, "disableSchemaValidation"),
		RollsBack:       rollsBack(upgrade),
		KeepsRelease:    gitops.Text(upgrade, "chartNameChangeStrategy") == "InPlaceUpdate",
	}
	if options.RollsBack && gitops.Text(upgrade, "remediation", "strategy") == "uninstall" {
		options.RollsBack, options.UninstallsFailed = false, true
	}
	if gitops.True(upgrade, "disableTakeOwnership") {
		options.TakeOwnership = new(false)
	}
	return options
}

func rollsBack(upgrade any) bool {
	if gitops.Text(upgrade, "strategy", "name") == "RetryOnFailure" {
		return false
	}
	retries := cmp.Or(gitops.Text(upgrade, "remediation", "retries"), "0")
	return retries != "0" || gitops.True(upgrade, "remediation", "remediateLastFailure")
}
