package hazard

import (
	"encoding/json"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
)

// AppliedByHooks returns the CRDs of crds/ that a hook of the chart is taken to apply, and for each whether it does so
// before the upgrade rather than after it.
func AppliedByHooks(of *component.Change) map[component.Key]bool {
	c, hooked := view(of), map[component.Key]bool{}
	for _, changed := range c.crds() {
		if next := changed.after; next.Origin == component.FromCRDsFolder && c.applyingHook(next) != "" {
			hooked[next.Key()] = c.hookAppliesFirst(next)
		}
	}
	return hooked
}

// hookAppliesFirst reports whether a hook applies a CRD in time for the release's own objects.
func (c *change) hookAppliesFirst(next crd.CRD) bool {
	name := c.applyingHook(next)
	return slices.ContainsFunc(c.new.ofKind("batch", "Job"), func(job component.Object) bool {
		return job.Name == name && (job.RunsOn("pre-upgrade") || slices.Contains(job.AnnotationList(component.ArgoHook), "PreSync") ||
			job.RunsOn("pre-install") && (c.installs() || !c.does.Stores))
	})
}

// applyingHook returns the name of a hook Job that applies a CRD of crds/ at every upgrade, or "".
// No container runs here, so it takes three signs: the Job speaks of CRDs, it may write this one, and it either
// names this one or names none and comes from the same chart.
func (c *change) applyingHook(next crd.CRD) string {
	for _, job := range c.new.ofKind("batch", "Job") {
		if job.Origin != component.FromHook || !c.runs(job) {
			continue
		}
		pod := component.Get(job.Body, "spec", "template", "spec")
		encoded, _ := json.Marshal(pod)
		text := strings.ToLower(job.Name + string(encoded))
		if !strings.Contains(text, "crd") || !c.mayWriteCRD(component.At[string](pod, "serviceAccountName"), next.Name) {
			continue
		}
		mentions := func(other crdChange) bool { return mentionsCRD(text, other.after) }
		if mentionsCRD(text, next) || !slices.ContainsFunc(c.crds(), mentions) && chartOf(job) == chartOf(next.Object) {
			return job.Name
		}
	}
	return ""
}

// mentionsCRD knows a CRD by its name and by the name that controller-gen gives its file.
func mentionsCRD(text string, of crd.CRD) bool {
	file := of.Source[strings.LastIndexByte(of.Source, '/')+1:]
	return strings.Contains(text, of.Name) || strings.Contains(text, of.Names.Group+"_"+of.Names.Plural) ||
		file != "" && strings.Contains(text, "/"+strings.ToLower(file))
}

// chartOf returns the path of the chart or subchart that an object comes from.
func chartOf(object component.Object) string {
	parts := strings.Split(object.Source, "/")
	end := 1
	for end+2 < len(parts) && parts[end] == "charts" {
		end += 2
	}
	return strings.Join(parts[:end], "/")
}

func (c *change) mayWriteCRD(account, name string) bool {
	const rbac = "rbac.authorization.k8s.io"
	for _, binding := range c.new.ofKind(rbac, "ClusterRoleBinding") {
		if !slices.ContainsFunc(component.At[[]any](binding.Body, "subjects"), func(subject any) bool {
			return component.Get(subject, "name") == account
		}) {
			continue
		}
		roleName := component.At[string](binding.Body, "roleRef", "name")
		role := c.new.byKey[component.Key{Group: rbac, Kind: "ClusterRole", Name: roleName}]
		if roleName == "cluster-admin" || slices.ContainsFunc(component.At[[]any](role.Body, "rules"), func(rule any) bool {
			names := component.Texts(component.Get(rule, "resourceNames"))
			return grants(rule, "resources", "customresourcedefinitions") &&
				(grants(rule, "verbs", "patch") || grants(rule, "verbs", "update")) &&
				(len(names) == 0 || slices.Contains(names, name))
		}) {
			return true
		}
	}
	return false
}

func grants(rule any, list, item string) bool {
	items := component.Texts(component.Get(rule, list))
	return slices.Contains(items, item) || slices.Contains(items, "*")
}
