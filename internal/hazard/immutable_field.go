package hazard

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/kubeapi"
	"stile.dev/stile/internal/remedy"
)

var immutableField = Hazard{
	ID: "immutable-field",
	Doc: `The upgrade changes a field that the API server will not change, such as a workload's selector, a
StatefulSet's claim templates, a Job's pod or a binding's role. A dry run does not show it: the upgrade fails half way,
with other objects already changed. Delete the object just before upgrading, so that it is made anew. Where the new
object can adopt the old pods, leave them running with --cascade=orphan. For a claim, keep the old value instead.`,
	onRollback: true,
	find: func(c *change) (found []component.Finding) {
		offline := map[component.Key][]kubeapi.Frozen{}
		for _, u := range c.updates() {
			offline[u.new.Key()] = c.frozen(u)
		}
		for _, v := range c.verdicts() {
			for _, violation := range v.immutable {
				offline[v.object.Key()] = append(offline[v.object.Key()], kubeapi.Frozen{Field: violation.Field})
			}
		}
		for _, object := range c.new.objects {
			for _, field := range c.settle(object, offline[object.Key()]) {
				found = append(found, c.frozenFinding(object, field))
			}
		}
		return found
	},
}

func (c *change) frozen(u update) []kubeapi.Frozen {
	return slices.DeleteFunc(kubeapi.Immutable(u.old, u.new, c.release), func(f kubeapi.Frozen) bool {
		// A chart that looks its data up renders them anew only here.
		return f.Field == "data" && c.does.Lookup && slices.ContainsFunc(c.New.Volatile, func(v component.VolatileField) bool {
			return v.Object == u.new.Key() && v.Guarded
		})
	})
}

// breaksUpdateRule reports whether a CRD's rule on oldSelf refuses the object. The server's answer does not tell:
// it is in the words of the rule's author.
func (c *change) breaksUpdateRule(object component.Object) bool {
	return slices.ContainsFunc(c.verdicts(), func(v verdictOnResource) bool {
		return v.object.Ref == object.Ref && len(v.immutable) > 0
	})
}

// settle lets the cluster's evidence replace what was guessed.
func (c *change) settle(object component.Object, guessed []kubeapi.Frozen) (frozen []kubeapi.Frozen) {
	answer, sent := c.dryRun(object.Key())
	live, _ := c.live(object.Key())
	for _, field := range guessed {
		path := strings.Split(field.Field, ".")
		switch {
		case field.Silent && live != nil && component.Get(live.Body, path...) != "None":
			continue // it has been made anew already
		case sent && (field.Silent || len(answer.Immutable) > 0 || answer.Rejection != "" && c.breaksUpdateRule(object)):
			field.Unless = ""
		case sent:
			continue
		case live != nil && field.Unless != "" && reflect.DeepEqual(component.Get(live.Body, path...), component.Get(object.Body, path...)):
			continue
		}
		frozen = append(frozen, field)
	}
	// The server names a StatefulSet's whole spec, so the fields found offline say more.
	if len(frozen) == 0 {
		for _, field := range answer.Immutable {
			frozen = append(frozen, kubeapi.Frozen{Field: field})
		}
	}
	return frozen
}

func (c *change) frozenFinding(object component.Object, field kubeapi.Frozen) component.Finding {
	finding := component.Finding{
		Severity: component.Error, Object: object.Ref, Field: field.Field,
		Headline: "recreate objects whose fields cannot change",
		Message:  "Its " + field.Field + " changes, so the upgrade would fail half way.",
	}
	if field.Silent {
		if live, _ := c.live(object.Key()); live == nil {
			finding.Severity = component.Warning
		}
		finding.Message = "Its " + field.Field + " changes, and the API server silently keeps the old one."
	} else if field.Unless != "" {
		finding.Severity = component.Warning
		finding.Message = "Its " + field.Field + " changes, so the upgrade fails unless " + field.Unless + "."
	}
	switch {
	case object.Is("", "PersistentVolumeClaim") && field.Unless != "" && strings.HasSuffix(field.Field, ".storage"):
		finding.Headline = "check that the volume can grow"
		finding.Steps = steps(c.fix.Show(object.Ref, "See that it is Bound, and that its class has allowVolumeExpansion."))
	case object.Is("", "PersistentVolumeClaim", "PersistentVolume"):
		finding.Headline = "keep what a volume has now"
		finding.Steps = steps(remedy.As(component.Replan,
			c.fix.Show(object.Ref, "Set your values so that the field stays as it is in the cluster. "+
				"To change it, copy the data to a new claim: deleting this one deletes them.")))
	case object.IsCRD():
		finding.Headline = "make the CRD and its objects anew"
		finding.Irreversible = "The objects of " + object.Name + " have to be deleted."
		finding.Steps = append(c.fix.DeleteCRD(object.Name, "Delete it, with its objects, just before upgrading."),
			component.Step{ID: "restore", Description: "Make the objects again from the backup.", When: component.After})
	default:
		orphan := c.canAdoptPods(object)
		finding.Message += c.costOfRecreating(object, orphan)
		finding.Steps = c.fix.Recreate(object.Ref, orphan)
		if c.deletesClaims(object) && !orphan {
			finding.Steps = c.fix.RecreateKeepingClaims(object.Ref, selectorText(c.old.byKey[object.Key()]))
		}
		if isCustom(object.Ref) {
			finding.Steps = append(steps(c.fix.BackUp(object.Ref),
				remedy.Advice("back-up-data", "Back up any data that it owns: they may be deleted with it.")), finding.Steps...)
		}
	}
	return finding
}

func selectorText(workload component.Object) string {
	return metav1.FormatLabelSelector(kubeapi.Selector(workload.Body))
}

// canAdoptPods reports whether the new workload takes over the pods of the old one.
func (c *change) canAdoptPods(object component.Object) bool {
	old, was := c.old.byKey[object.Key()]
	if !was || !object.Is("apps", "Deployment", "StatefulSet", "DaemonSet") {
		return false
	}
	selector, err := metav1.LabelSelectorAsSelector(kubeapi.Selector(object.Body))
	// A StatefulSet cannot update the volumes or subdomain of a pod that it adopts, and stalls on trying.
	sameIdentity := slices.Equal(claimNames(old), claimNames(object)) &&
		component.At[string](old.Body, "spec", "serviceName") == component.At[string](object.Body, "spec", "serviceName")
	return err == nil && selector.Matches(podLabels(old)) && sameIdentity
}

func (c *change) costOfRecreating(object component.Object, orphan bool) string {
	switch {
	case orphan:
		return " Its pods can go on running."
	case object.Is("apps", "Deployment", "StatefulSet", "DaemonSet"):
		if pods := c.pods(object); pods > 0 {
			return fmt.Sprintf(" Its %s down until the upgrade makes %s again.",
				agree(pods, "pod is", fmt.Sprint(pods, " pods are")), agree(pods, "it", "them"))
		}
		return " Its pods are down until the upgrade makes them again."
	case object.Is("", "Service"):
		return " A new Service gets new addresses."
	case object.Is("batch", "Job"):
		return " A new Job runs again."
	}
	return ""
}
