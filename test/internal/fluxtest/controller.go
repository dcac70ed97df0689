// Package fluxtest stands in for Flux's controllers in tests.
package fluxtest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/kube"
	release "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/internal/chart/charttest"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/deploy"
	"stile.dev/stile/internal/inventory/flux"
	"stile.dev/stile/internal/inventory/gitops"
)

// A Controller keeps to helm-controller's status contract for the HelmRelease widget, and runs Helm as that does.
type Controller struct {
	Cluster   *deploy.Cluster
	Namespace string
	// Chart returns a version of it. The upgrade to a version 3 waits a second for its pods.
	Chart func(version string) charttest.Files
	Log   func(...any)

	status releaseStatus
	// attempted is the version and values of the last attempt, and seen what the last reconciliation was of.
	attempted, seen string
	// index is the repository's, as it was at the request that indexed names.
	index, indexed string
}

const requestedAt = "reconcile.fluxcd.io/requestedAt"

type releaseStatus struct {
	ObservedGeneration      int64              `json:"observedGeneration"`
	Conditions              []metav1.Condition `json:"conditions"`
	History                 []map[string]any   `json:"history"`
	Failures                int64              `json:"failures"`
	LastAttemptedGeneration int64              `json:"lastAttemptedGeneration"`
	LastAttemptedRevision   string             `json:"lastAttemptedRevision"`
	LastHandledResetAt      string             `json:"lastHandledResetAt"`
	LastHandledForceAt      string             `json:"lastHandledForceAt"`
}

// Generation returns an object's.
func Generation(object component.Object) int64 {
	return component.At[int64](object.Body, "metadata", "generation")
}

func mark(conditions *[]metav1.Condition, object component.Object, kind, status, reason, message string) {
	meta.SetStatusCondition(conditions, metav1.Condition{
		Type: kind, Status: metav1.ConditionStatus(status), Reason: reason, Message: message,
		ObservedGeneration: Generation(object),
	})
}

func (h *Controller) clear(kinds ...string) {
	for _, kind := range kinds {
		meta.RemoveStatusCondition(&h.status.Conditions, kind)
	}
}

// fetched plays source-controller, and reports whether a source had its chart already.
func (h *Controller) fetched(ctx context.Context, source component.Object) bool {
	if request := "at " + source.Annotation(requestedAt); source.Kind == "HelmRepository" && request != h.indexed {
		if response, err := http.Get(gitops.Text(source.Body, "spec", "url") + "/index.yaml"); err == nil {
			index, _ := io.ReadAll(response.Body)
			h.index, h.indexed, _ = string(index), request, response.Body.Close()
		}
	}
	ready := "True"
	if source.Kind == "HelmChart" && !strings.Contains(h.index, gitops.Text(source.Body, "spec", "version")+".tgz") {
		ready = "False"
	}
	if component.Get(source.Body, "status", "observedGeneration") == Generation(source) &&
		gitops.Text(gitops.List(source.Body, "status", "conditions")[0], "status") == ready {
		return ready == "True"
	}
	var conditions []metav1.Condition
	mark(&conditions, source, "Ready", ready, "Looked", "looked for the chart")
	h.report(ctx, source, map[string]any{"observedGeneration": Generation(source), "conditions": conditions})
	return false
}

// Reconcile makes one pass.
func (h *Controller) Reconcile(ctx context.Context) {
	object := h.find(ctx, flux.HelmGroup, "HelmRelease", "widget")
	if object.Body == nil {
		return
	}
	config, err := h.Cluster.HelmConfiguration(h.Namespace, h.Namespace, "secret")
	if err != nil {
		return
	}
	isSuspended := gitops.True(object.Body, "spec", "suspend")
	if component.Get(object.Body, "metadata", "deletionTimestamp") != nil {
		if uninstall := action.NewUninstall(config); !isSuspended {
			uninstall.WaitStrategy = kube.HookOnlyStrategy
			_, _ = uninstall.Run("widget")
		}
		_ = h.update(ctx, object.With(nil, "metadata", "finalizers"))
		return
	}
	if component.Get(object.Body, "metadata", "finalizers") == nil {
		_ = h.update(ctx, object.With([]any{"finalizers.fluxcd.io"}, "metadata", "finalizers"))
		return
	}
	isFetched := true
	c, _ := flux.Release(object, func(key component.Key) (component.Object, bool) {
		found := h.find(ctx, key.Group, key.Kind, key.Name)
		if key.Group == flux.SourceGroup && found.Body != nil && !h.fetched(ctx, found) {
			isFetched = false
		}
		return found, found.Body != nil
	})
	if component.Get(object.Body, "spec", "chartRef", "kind") == "OCIRepository" {
		c.Version += "+0123456789ab"
	}
	request := object.Annotation(requestedAt)
	seen := fmt.Sprint(Generation(object), c.Version, request)
	if !isFetched || c.NoChart != "" || seen == h.seen || ctx.Err() != nil {
		return
	}
	// A suspended object is observed too, and keeps the rest of its status.
	if h.seen = seen; !isSuspended {
		h.release(ctx, config, object, c, request)
	}
	h.status.ObservedGeneration = Generation(object)
	h.report(ctx, object, h.status)
}

func (h *Controller) release(
	ctx context.Context, config *action.Configuration, object component.Object, c component.Component, request string,
) {
	s := &h.status
	asked := func(annotation string, handled *string) bool {
		value, last := object.Annotation("reconcile.fluxcd.io/"+annotation), *handled
		*handled = value
		return value != last && value == request
	}
	wanted := c.Version + gitops.JSON(c.Values)
	if asked("resetAt", &s.LastHandledResetAt) || s.LastAttemptedGeneration != Generation(object) ||
		h.attempted != wanted {
		s.Failures = 0
	}
	s.LastAttemptedGeneration, s.LastAttemptedRevision, h.attempted = Generation(object), c.Version, wanted
	newest := h.remember(config)
	inSync := newest != nil && newest.Info.Status == "deployed" && newest.Chart.Metadata.Version == c.Version &&
		fmt.Sprint(newest.Config) == fmt.Sprint(c.Values)
	var err error
	if forced := asked("forceAt", &s.LastHandledForceAt); s.Failures > 0 && !forced {
		return
	} else if forced || !inSync {
		h.clear("Stalled", "Remediated")
		mark(&s.Conditions, object, "Reconciling", "True", "Progressing", "Running 'upgrade' action")
		mark(&s.Conditions, object, "Ready", "Unknown", "Progressing", "Running 'upgrade' action")
		h.report(ctx, object, s)
		err = h.helm(config, c, newest == nil)
	}
	h.clear("Reconciling", "Stalled", "Remediated")
	if err == nil {
		mark(&s.Conditions, object, "Released", "True", "UpgradeSucceeded", "Helm upgrade succeeded")
		mark(&s.Conditions, object, "Ready", "True", "UpgradeSucceeded", "Helm upgrade succeeded")
	} else {
		s.Failures++
		mark(&s.Conditions, object, "Released", "False", "UpgradeFailed", "Helm upgrade failed: "+err.Error())
		mark(&s.Conditions, object, "Ready", "False", "UpgradeFailed", "Helm upgrade failed: "+err.Error())
		mark(&s.Conditions, object, "Stalled", "True", "RetriesExceeded", "Failed to upgrade after 1 attempt(s)")
	}
	if rollback := action.NewRollback(config); err != nil && c.Options.RollsBack {
		rollback.WaitStrategy, rollback.ServerSideApply, rollback.ForceConflicts = kube.HookOnlyStrategy, "true", true
		_ = rollback.Run("widget")
		mark(&s.Conditions, object, "Remediated", "True", "RollbackSucceeded", "Helm rollback succeeded")
		mark(&s.Conditions, object, "Ready", "False", "RollbackSucceeded", "Helm rollback succeeded")
	}
	h.remember(config)
}

func (h *Controller) helm(config *action.Configuration, c component.Component, installs bool) error {
	version := flux.ChartVersion(c.Version)
	chart, err := loader.LoadArchive(bytes.NewReader(h.Chart(version).Archive()))
	if err != nil {
		return err
	}
	chart.Metadata.Version = c.Version
	defer deploy.AsHelm()()
	if installs {
		install := action.NewInstall(config)
		install.ReleaseName, install.Namespace, install.WaitStrategy = "widget", h.Namespace, kube.HookOnlyStrategy
		_, err = install.Run(chart, c.Values)
		return err
	}
	upgrade := action.NewUpgrade(config)
	upgrade.Namespace, upgrade.WaitStrategy, upgrade.ResetValues, upgrade.ForceConflicts = h.Namespace, kube.HookOnlyStrategy,
		true, true
	if strings.HasPrefix(version, "3.") {
		upgrade.WaitStrategy, upgrade.Timeout = kube.StatusWatcherStrategy, time.Second
	}
	_, err = upgrade.Run("widget", chart, c.Values)
	return err
}

// remember copies Helm's history to the status, and returns its newest revision.
func (h *Controller) remember(config *action.Configuration) (newest *release.Release) {
	stored, _ := config.Releases.History("widget") // there is none before the install
	h.status.History = nil
	for _, r := range stored {
		r := r.(*release.Release)
		entry := map[string]any{
			"name": r.Name, "namespace": r.Namespace, "version": r.Version, "status": r.Info.Status,
			"chartName": "widget", "chartVersion": r.Chart.Metadata.Version, "digest": "sha256:0", "configDigest": "sha256:0",
			"firstDeployed": metav1.NewTime(r.Info.FirstDeployed), "lastDeployed": metav1.NewTime(r.Info.LastDeployed),
		}
		if newest == nil || r.Version > newest.Version {
			newest = r
		}
		h.status.History = append([]map[string]any{entry}, h.status.History...)
	}
	return newest
}
