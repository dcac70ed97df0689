package hazard

import (
	"fmt"
	"regexp"
	"slices"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/kubeapi"
	"stile.dev/stile/internal/remedy"
)

var dataDeleted = Hazard{
	ID: "data-deleted",
	Doc: `A PersistentVolumeClaim, PersistentVolume or Namespace leaves the release, so the deployer deletes it with the
data in it. A rollback brings back the object, empty. Mark it as kept, and back the data up. It is a warning where the
data stay but the new version starts without them, because a StatefulSet or its claim has a new name, and where a
custom resource with storage of its own leaves. A Namespace that is a plain manifest counts too, if it is pruned
while a release stays in it. So does one of these that is a hook, or that Argo CD replaces by force: it is deleted whenever
it is sent, whatever its marks. That is a warning where the old version did the same. It is a warning, too, where
Flux is told to uninstall a release whose upgrade fails, and that would delete such an object or a CRD.`,
	onRollback: true,
	find: func(c *change) (found []component.Finding) {
		found = slices.Concat(c.evicted(), c.discardedData(), c.lostOnFailure())
		for _, old := range c.old.objects {
			next, stays := c.new.byKey[old.Key()]
			if old.Origin != component.FromTemplate || c.isAbsent(old.Key()) || stays && holdsData(old.Ref) && c.discards(next) {
				continue
			}
			finding := c.lostData(old)
			if finding.Message == "" {
				finding = c.strandedData(old)
			}
			if finding.Message != "" {
				finding.Object = old.Ref
				found = append(found, finding)
			}
		}
		return found
	},
}

func holdsData(ref component.Ref) bool {
	return ref.Is("", "PersistentVolumeClaim", "PersistentVolume", "Namespace")
}

func (c *change) discardedData() (found []component.Finding) {
	for _, next := range c.new.objects {
		if !holdsData(next.Ref) || !c.discards(next) {
			continue
		}
		// A claim that only hooks mount, and that was always made anew, is their scratch space.
		if next.Kind == "PersistentVolumeClaim" && c.discardedBefore(next) && !mounts(side{objects: c.old.workloads()}, next) {
			continue
		}
		found = append(found, c.discardFinding(next, "all that it holds"))
	}
	return found
}

// lostOnFailure speaks of a deployer that mends a failed upgrade by an uninstall, which reads the new manifest.
func (c *change) lostOnFailure() []component.Finding {
	if c.To == nil || c.installs() || !c.To.Options.UninstallsFailed {
		return nil
	}
	var lost []string
	for _, next := range c.new.objects {
		atStake := holdsData(next.Ref) || next.IsCRD() || c.deletesClaims(next)
		if atStake && next.Origin == component.FromTemplate && !next.Has(component.HelmKeep) && c.exists(next) {
			lost = append(lost, next.String())
		}
	}
	if len(lost) == 0 {
		return nil
	}
	return []component.Finding{{
		Severity: component.Warning, Field: "spec.upgrade.remediation.strategy",
		Headline: "keep a failure from uninstalling it",
		Message:  "If the upgrade fails, " + c.does.Title + " uninstalls the release, which deletes " + some(lost) + ".",
		Steps:    steps(remedy.Edit("roll-back-instead", "Set the strategy to rollback, or take the remediation out.")),
	}}
}

func (c *change) lostData(old component.Object) component.Finding {
	finding := component.Finding{Severity: component.Error, Headline: "keep the data that would be deleted"}
	switch {
	case !c.deletes(old) || c.taker(old) != nil:
		return finding
	case old.Is("", "PersistentVolumeClaim", "PersistentVolume"):
		finding.Message = c.deleter() + " deletes it, and the data in it."
	case old.Is("", "Namespace"):
		finding.Message = c.deleter() + " deletes it, and everything in it."
	case c.deletesClaims(old):
		finding.Message = c.deleter() + " deletes it, and its retention policy then deletes its claims."
	case isCustom(old.Ref) && hasStorage(old.Body["spec"]):
		finding.Severity = component.Warning
		finding.Message = c.deleter() + " deletes it, and its operator may delete its volumes."
	default:
		return finding
	}
	if finding.Severity == component.Error {
		finding.Irreversible = fmt.Sprintf("Unless it is kept, %s is deleted with its data.", old.Ref)
	}
	finding.Steps = steps(c.keep(old), component.Step{
		ID: "move-data", When: component.After, Fix: component.Fix{Kind: component.Optional},
		Description: "If the new version needs the data, copy them over or point it at them. Then delete what was kept.",
	})
	return finding
}

// strandedData finds the volumes that stay, and that the new version no longer mounts.
func (c *change) strandedData(old component.Object) component.Finding {
	finding := component.Finding{Severity: component.Warning, Headline: "carry data over to the new volumes"}
	next, stays := c.new.byKey[old.Key()]
	switch lost := without(claimNames(old), claimNames(next)); {
	case c.To == nil || c.taker(old) != nil:
	case len(lost) > 0 && stays:
		finding.Field = "spec.volumeClaimTemplates"
		finding.Message = "Its claim template " + some(lost) + " goes, so its pods start without their data."
	case len(lost) > 0:
		finding.Message = "It leaves or is renamed. Its claims stay behind, and what takes its place starts empty."
	case old.Is("", "PersistentVolumeClaim") && !stays && mounts(c.old, old) && !mounts(c.new, old):
		finding.Message = "It stays, but no pod of the new version mounts it."
	}
	finding.Steps = steps(c.fix.ListClaims(old.Namespace,
		"Keep the old names through your values, or back up these claims and restore into the new ones."))
	if stays && len(claimNames(next)) == 0 {
		finding.Steps = steps(remedy.Edit("keep-persistence", "Turn persistence on in your values, if you need the data."))
	}
	return finding
}

func claimNames(object component.Object) (names []string) {
	if object.Is("apps", "StatefulSet") {
		for _, claim := range component.At[[]any](object.Body, "spec", "volumeClaimTemplates") {
			names = append(names, component.At[string](claim, "metadata", "name"))
		}
	}
	return names
}

// deletesClaims reports whether deleting a StatefulSet deletes its claims.
func (c *change) deletesClaims(object component.Object) bool {
	old := c.old.byKey[object.Key()]
	return len(claimNames(old)) > 0 &&
		component.Get(old.Body, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete"
}

func mounts(s side, claim component.Object) bool {
	return slices.ContainsFunc(s.objects, func(object component.Object) bool {
		path, makesPods := kubeapi.PodTemplatePath(object.Ref)
		volumes := component.At[[]any](component.Get(object.Body, path...), "spec", "volumes")
		return makesPods && object.Namespace == claim.Namespace && slices.ContainsFunc(volumes, func(volume any) bool {
			return component.Get(volume, "persistentVolumeClaim", "claimName") == claim.Name
		})
	})
}

var storageKey = regexp.MustCompile(`(?i)^(storage|storageClass(Name)?|persistence|.*volumeClaim(Template|Spec)?s?)$`)

func hasStorage(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			fields, isMap := inner.(map[string]any)
			if storageKey.MatchString(key) && inner != nil && (!isMap || len(fields) > 0) || hasStorage(inner) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, hasStorage)
	}
	return false
}
