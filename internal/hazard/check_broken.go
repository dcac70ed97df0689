package hazard

import (
	"fmt"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
	"stile.dev/stile/internal/health"
	"stile.dev/stile/internal/remedy"
)

var checkBroken = Hazard{
	ID: "check-broken",
	Doc: `A catalog's health check or value path names something that the old version had and the new one does not: an
object, a label that the check selects on, a kind, a field of a CRD, or a place in the values such as that of a node
selector. The check then fails for ever or sees nothing, and pods land on the wrong nodes. Edit the catalog. Nothing is
said of what no chart shows, such as the objects that an operator makes.`,
	find: func(c *change) (found []component.Finding) {
		if c.From == nil || c.To == nil {
			return nil
		}
		for _, a := range health.Of(c.To.Expects).Assertions {
			for _, finding := range c.brokenBy(a) {
				// A check often has several assertions on the same pods.
				if !slices.ContainsFunc(found, func(f component.Finding) bool { return f.Message == finding.Message }) {
					finding.Severity, finding.Headline = component.Error, "bring the catalog's health check up to date"
					finding.Steps = steps(remedy.Edit("edit-check", "Edit the check at "+a.Place+" to fit the new version."))
					found = append(found, finding)
				}
			}
		}
		for _, path := range c.Probes.LostPaths {
			key := strings.Join(path.Keys, ".")
			found = append(found, component.Finding{
				Severity: component.Error,
				Field:    key,
				Headline: "bring the registry's value paths up to date",
				Message:  "The registry names the value path " + key + ", which shaped the old render and does not shape the new one.",
				Steps: steps(
					remedy.Edit("edit-path", "Replace the path at "+path.Place+" with the new chart's, or remove it."),
				),
			})
		}
		return found
	},
}

func (c *change) brokenBy(a health.Assertion) []component.Finding {
	if a.WantsAbsence() {
		return nil
	}
	if found := c.lostAPI(a); len(found) > 0 {
		return found
	}
	// With no name and no label, objects of any other origin may do. Deployers make namespaces and add Helm's label.
	_, byManager := a.Labels["app.kubernetes.io/managed-by"]
	if a.Target.Name == "" && len(a.Labels) == 0 || a.Target.Kind == "Namespace" || byManager && a.Target.Kind != "Pod" {
		return nil
	}
	brings := func(o component.Object) bool { return a.Selects(o) || a.Target.Name == "" && a.Selects(podOf(o)) }
	i := slices.IndexFunc(c.old.objects, func(o component.Object) bool { return isSurelyOwn(o) && brings(o) })
	if i < 0 || c.mayStillHave(brings) || c.mayLeaveToOperator(c.old.objects[i]) {
		return nil
	}
	return []component.Finding{{
		Object:  c.old.objects[i].Ref,
		Message: "The health check looks for " + a.Subject() + ", which the new version no longer has.",
	}}
}

// isSurelyOwn is false for what outlives the chart that brought it, and may be meant for an operator to take over.
func isSurelyOwn(o component.Object) bool {
	return o.Origin == component.FromTemplate && !o.Has(component.HelmKeep) && !o.Has(component.ArgoKeep)
}

// mayLeaveToOperator reports whether an object goes with none of its kind in its place, while a new kind of custom
// resource comes, from which an operator may make it.
func (c *change) mayLeaveToOperator(old component.Object) bool {
	replaced := slices.ContainsFunc(c.new.ofKind(old.Group(), old.Kind), func(o component.Object) bool {
		return o.Key() == old.Key() || !c.old.has(o.Key())
	})
	return !replaced && slices.ContainsFunc(c.new.objects, func(o component.Object) bool {
		return isCustom(o.Ref) && len(c.old.ofKind(o.Group(), o.Kind)) == 0
	})
}

// podOf returns the pod that a workload makes, without its name.
func podOf(workload component.Object) component.Object {
	spec := workload.Body["spec"]
	if workload.Is("batch", "CronJob") {
		spec = component.Get(spec, "jobTemplate", "spec")
	} else if !workload.Is("apps", "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet") && !workload.Is("batch", "Job") {
		return component.Object{}
	}
	return component.Object{
		Ref:  component.Ref{APIVersion: "v1", Kind: "Pod", Namespace: workload.Namespace},
		Body: component.At[map[string]any](spec, "template"),
	}
}

// mayStillHave looks through all that the new source brings. A change beside this one that could not be rendered may
// have taken anything over.
func (c *change) mayStillHave(wanted func(component.Object) bool) bool {
	return slices.ContainsFunc(c.new.objects, wanted) ||
		slices.ContainsFunc(c.neighbours(), func(other *change) bool { return slices.ContainsFunc(other.new.objects, wanted) }) ||
		slices.ContainsFunc(c.Peers, func(peer *component.Change) bool {
			return !peer.Idle && !peer.Analysed() && peer.To != nil && peer.To.Namespace == c.To.Namespace
		})
}

// lostAPI finds the kind, the version or the fields that an assertion reads and its CRD no longer has.
func (c *change) lostAPI(a health.Assertion) (found []component.Finding) {
	defines := func(o component.Object) bool { return o.IsCRD() && crd.Parse(o).Defines(a.Target) }
	i := slices.IndexFunc(c.old.objects, defines)
	if i < 0 {
		return nil
	}
	add := func(field, what string) {
		found = append(found, component.Finding{Object: c.old.objects[i].Ref, Field: field, Message: fmt.Sprintf(
			"The health check reads %s, which the new version no longer has.", what)})
	}
	before, _ := crd.Parse(c.old.objects[i]).Find(a.Target.Version())
	changed, shipped := c.provider(a.Target)
	switch after, _ := changed.after.Find(a.Target.Version()); {
	case !before.Served:
	case !shipped && isSurelyOwn(c.old.objects[i]) && !c.mayStillHave(defines):
		add("", "the kind "+a.Target.Kind)
	case shipped && !after.Served:
		add("spec.versions", a.Target.Kind+" as "+a.Target.APIVersion)
	case shipped:
		read := a.Fields()
		for _, removed := range crd.Diff(before.Schema, after.Schema).Removed {
			if slices.ContainsFunc(read, func(path string) bool { return strings.HasPrefix(path+".", removed+".") }) {
				add(removed, removed+" of "+a.Target.Kind)
			}
		}
	}
	return found
}
