package flux

import (
	"cmp"
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/act/owner"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/flux"
	"stile.dev/stile/internal/inventory/gitops"
)

// hasOwnSource reports whether the pin is in an OCIRepository or a HelmChart that the HelmRelease refers to.
func (m move) hasOwnSource() bool { return m.Holder.Is(flux.SourceGroup, "OCIRepository", "HelmChart") }

func (m move) mayPin() bool { return m.whyNotPinned() == "" }

func (m move) whyNotPinned() string {
	switch keeper := owner.Keeper(m.Holder); {
	case keeper != "":
		return keeper + " would revert an edit"
	case m.Declared.Digest != "":
		return "it is pinned by a digest, which stile does not change"
	case m.Field == nil:
		return cmp.Or(m.Declared.NoChart, "its source names no version")
	}
	return ""
}

// hasArrived reports whether the HelmRelease asks for the move's version. Where the pin does not tell, the source
// does, even while the HelmRelease is suspended.
func (m move) hasArrived(ctx context.Context) (bool, error) {
	if m.Pins(m.to) || m.IsExact() {
		return m.Pins(m.to), nil
	}
	source, err := m.chartSource(ctx)
	if source == nil {
		return false, err
	}
	artifact := gitops.Map(source.Body, "status", "artifact")
	revision, _, _ := strings.Cut(gitops.Text(artifact, "revision"), "@")
	version := cmp.Or(gitops.Text(artifact, "metadata", "org.opencontainers.image.version"), revision)
	return owner.IsVersion(version, m.to), nil
}

// chartSource returns the object whose artifact is the chart, or nil where that cannot be seen.
func (m move) chartSource(ctx context.Context) (*component.Object, error) {
	if m.hasOwnSource() {
		return &m.Holder, nil
	}
	namespace, name, found := strings.Cut(gitops.Text(m.Body, "status", "helmChart"), "/")
	if !found {
		return nil, nil
	}
	return m.source(ctx, "HelmChart", namespace, name)
}

func (m move) source(ctx context.Context, kind, namespace, name string) (*component.Object, error) {
	source, err := m.job.Cluster.Get(ctx,
		component.Ref{APIVersion: flux.SourceGroup + "/v1", Kind: kind, Namespace: namespace, Name: name})
	return source, ignoreForbidden(err)
}

// Sources often lie in Flux's own namespace, where a team has no rights.
func ignoreForbidden(err error) error {
	if apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

func (m move) pinned(holder component.Object) component.Object {
	version := owner.Spelled(m.to, m.Declared.Version, m.status().newest().ChartVersion)
	if m.Field[len(m.Field)-1] == "tag" {
		version = strings.ReplaceAll(version, "+", "_")
	}
	return holder.With(version, m.Field...)
}

// pinSource edits the source. Changes to the HelmRelease must take effect with the new chart and not before or after
// it, so it is suspended meanwhile.
func (m move) pinSource(ctx context.Context, hasChanges bool) (act.Outcome, error) {
	if hasChanges {
		if outcome, err := suspend(ctx, m.job, m.Object); err != nil || !outcome.Done {
			return outcome, err
		}
	}
	return act.Working("set %s to %s", owner.Name(m.Holder.Ref), m.to), owner.Update(ctx, m.job, m.pinned(m.Holder))
}

// awaitSource has a HelmChart's repository fetch its index again: it may be hours old, and lack the new version.
func (m move) awaitSource(ctx context.Context, source component.Object) (act.Outcome, error) {
	s := statusOf(source)
	waiting := act.Working("%s: %s", owner.Name(source.Ref), m.Words(s.progress()))
	if s.condition("Ready").Status != metav1.ConditionFalse ||
		gitops.Text(source.Body, "spec", "sourceRef", "kind") != "HelmRepository" {
		return waiting, nil
	}
	repository, err := m.source(ctx, "HelmRepository", source.Namespace,
		gitops.Text(source.Body, "spec", "sourceRef", "name"))
	if repository == nil || repository.Annotation(requestedAt) == m.prefix() {
		return waiting, err
	}
	return waiting, ignoreForbidden(owner.Update(ctx, m.job, owner.Annotated(*repository, requestedAt, m.prefix())))
}

// sharesSource returns a failure if the pin would also move a HelmRelease that the plan does not upgrade.
func (m move) sharesSource(ctx context.Context) error {
	if !m.hasOwnSource() {
		return nil
	}
	for _, namespace := range []string{metav1.NamespaceAll, m.Namespace} {
		releases, err := m.job.Cluster.NearestResource(
			component.Ref{APIVersion: m.APIVersion, Kind: m.Kind, Namespace: namespace})
		if err != nil {
			return err
		}
		list, err := releases.List(ctx, metav1.ListOptions{})
		if apierrors.IsForbidden(err) {
			continue
		} else if err != nil {
			return err
		}
		for _, other := range list.Items {
			ref := gitops.Map(other.Object, "spec", "chartRef")
			if gitops.Text(ref, "kind") == m.Holder.Kind && gitops.Text(ref, "name") == m.Holder.Name &&
				cmp.Or(gitops.Text(ref, "namespace"), other.GetNamespace()) == m.Holder.Namespace &&
				!m.isPlanned(other.GetNamespace(), other.GetName()) {
				return act.Fail("%s also holds the version of the HelmRelease %s/%s, which the plan does not bring to %s",
					owner.Name(m.Holder.Ref), other.GetNamespace(), other.GetName(), m.to)
			}
		}
		break
	}
	return nil
}

func (m move) isPlanned(namespace, name string) bool {
	return slices.ContainsFunc(m.job.Plan.Spec.Steps, func(step v1alpha1.Step) bool {
		c, _ := m.job.Plan.Spec.Component(step.Component)
		return step.Action.Upgrade != nil && step.Action.Upgrade.Chart.Version == m.to &&
			c.Owner != nil && c.Owner.Namespace == namespace && c.Owner.Name == name
	})
}
