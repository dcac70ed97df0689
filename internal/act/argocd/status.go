package argocd

import (
	"cmp"
	"path"
	"reflect"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/argocd"
	"stile.dev/stile/internal/inventory/gitops"
)

// An application's status has no observed generation, so each part of it is held against the spec.
type application struct{ component.Object }

func (a application) status(path ...string) any { return component.Get(a.Body["status"], path...) }

func (a application) text(path ...string) string { return gitops.Text(a.status(path...)) }

func (a application) sources() []any { return argocd.Sources(a.Body["spec"]) }

func (a application) isAutomated() bool {
	automated := gitops.Map(a.Body, "spec", "syncPolicy", "automated")
	return automated != nil && automated["enabled"] != false
}

func (a application) healsItself() bool {
	return a.isAutomated() && gitops.True(a.Body, "spec", "syncPolicy", "automated", "selfHeal")
}

func (a application) phase() string { return a.text("operationState", "phase") }

func (a application) isOperating() bool {
	return a.Body["operation"] != nil || a.phase() == "Running" || a.phase() == "Terminating"
}

// isCompared reports whether the sync status and the health are those of the sources as they are.
func (a application) isCompared() bool {
	return a.Annotation(refresh) == "" && sameSources(argocd.Sources(a.status("sync", "comparedTo")), a.sources())
}

// lastSyncFits reports whether the last operation, ended or not, is a real sync of the sources as they are. One that
// names no sources takes those of the spec.
func (a application) lastSyncFits() bool {
	state := a.status("operationState")
	sync := component.Get(state, "operation", "sync")
	if sync == nil || gitops.True(sync, "dryRun") {
		return false
	}
	for _, holder := range []any{component.Get(state, "syncResult"), sync} {
		if sources := argocd.Sources(holder); len(sources) > 0 && gitops.Text(sources[0], "repoURL") != "" {
			return sameSources(sources, a.sources())
		}
	}
	return true
}

func sameSources(a, b []any) bool { return reflect.DeepEqual(withoutZeros(a), withoutZeros(b)) }

// withoutZeros drops what Argo CD leaves out when it copies a source to the status.
func withoutZeros(value any) any {
	switch value := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for key, inner := range value {
			if key != "valuesObject" {
				inner = withoutZeros(inner)
			}
			if inner != nil {
				kept[key] = inner
			}
		}
		if len(kept) > 0 {
			return kept
		}
	case []any:
		if len(value) > 0 {
			kept := make([]any, len(value))
			for i, inner := range value {
				kept[i] = withoutZeros(inner)
			}
			return kept
		}
	default:
		if value != "" && value != false {
			return value
		}
	}
	return nil
}

// A resource is one of an Application's objects, other than a hook.
type resource struct {
	component.Ref
	isSynced, isLeftover bool
	// health is empty where Argo CD keeps it elsewhere, as it does from 3.0.
	health string
}

func (a application) resources() (all []resource) {
	for _, r := range gitops.List(a.status("resources")) {
		if !gitops.True(r, "hook") {
			all = append(all, resource{
				Ref: component.Ref{
					APIVersion: path.Join(gitops.Text(r, "group"), gitops.Text(r, "version")), Kind: gitops.Text(r, "kind"),
					Namespace: gitops.Text(r, "namespace"), Name: gitops.Text(r, "name"),
				},
				isSynced: gitops.Text(r, "status") == "Synced", isLeftover: gitops.True(r, "requiresPruning"),
				health: gitops.Text(r, "health", "status"),
			})
		}
	}
	return all
}

// needsSync reports whether a sync would change anything. Leftovers that are not pruned stay out of sync for good.
func (a application) needsSync(prunes bool) bool {
	if a.text("sync", "status") != "OutOfSync" {
		return a.text("sync", "status") != "Synced"
	}
	all := a.resources()
	return len(all) == 0 || slices.ContainsFunc(all, func(r resource) bool {
		return !r.isSynced && (prunes || !r.isLeftover)
	})
}

func isWell(health string) bool { return health == "Healthy" || health == "Suspended" }

// ailment says how the Application is unhealthy. Leftovers count in Argo CD's verdict and must not here; where it does
// not say whose fault it is, the step's own look at the workloads decides.
func (a application) ailment() string {
	health, all := a.text("health", "status"), a.resources()
	if isWell(health) {
		return ""
	}
	for _, r := range all {
		if !r.isLeftover && r.health != "" && !isWell(r.health) {
			return r.String() + " is " + r.health
		}
	}
	if slices.ContainsFunc(all, func(r resource) bool { return r.isLeftover && !isWell(r.health) }) {
		return ""
	}
	return "it is " + cmp.Or(health, "of unknown health")
}

// complaint returns the message of an error among the conditions, or "".
func (a application) complaint() string {
	for _, condition := range gitops.List(a.status("conditions")) {
		if strings.HasSuffix(gitops.Text(condition, "type"), "Error") {
			return gitops.Text(condition, "message")
		}
	}
	return ""
}
