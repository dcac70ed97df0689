package plan

import (
	"cmp"
	"fmt"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

// farewell saves a component that is removed, with its Helm release, so that restoring the backup brings it back.
func (l *leg) farewell() []v1alpha1.Step {
	var saved v1alpha1.BackUp
	for _, object := range component.ObjectsOf(l.Change.Old) {
		switch {
		case object.Origin != component.FromTemplate || l.absent(object.Ref):
		case object.IsCRD():
			saved.CRDs = add(saved.CRDs, object.Name)
		default:
			saved.Objects = add(saved.Objects, v1alpha1.ObjectRef(object.Ref))
		}
	}
	if own := l.journey.own; own.Release != nil && own.Release.Revision > 0 {
		stored := v1alpha1.ObjectRef{
			APIVersion: "v1", Kind: "Secret", Namespace: cmp.Or(own.Options.StorageNamespace, own.Namespace),
			Name: fmt.Sprintf("sh.helm.release.v1.%s.v%d", own.Name, own.Release.Revision),
		}
		if own.Release.InConfigMaps {
			stored.Kind = "ConfigMap"
		}
		saved.Objects = append(saved.Objects, stored)
	}
	if own := l.journey.own; own.Owner.Kind != "" && l.journey.Pin == nil {
		saved.Objects = append(saved.Objects, v1alpha1.ObjectRef(own.Owner))
	}
	if len(saved.CRDs)+len(saved.Objects) == 0 {
		return nil
	}
	step := l.fixStep(action{Fix: v1alpha1.Fix{BackUp: &saved}})
	step.ID, step.Name = l.journey.id+"-save", "Back up "+l.journey.id
	step.Description = []string{"Its manifests and custom resources, and not the data in its volumes."}
	return []v1alpha1.Step{step}
}

func (l *leg) absent(ref component.Ref) bool {
	if l.Change.Live == nil {
		return false
	}
	object, seen := l.Change.Live.Objects[ref.Key()]
	return seen && object == nil
}

// uninstall has no step for a part of a release that stays.
func (l *leg) uninstall() []v1alpha1.Step {
	if l.Change.Partial {
		return nil
	}
	step := uninstallStep(l.step("uninstall", ""), l.From)
	step.Description = []string{"Through " + l.journey.own.Behaviour().Title + "."}
	if back := l.wayBack(); back.Outlook == v1alpha1.OneWay {
		step.Reversible, step.Constraints = false, back.Reasons
	}
	step.Constraints = append(step.Constraints, firstLines(l.advice)...)
	return []v1alpha1.Step{step}
}

func uninstallStep(step v1alpha1.Step, version string) v1alpha1.Step {
	step.Name, step.Action.Uninstall = "Uninstall "+step.Component, &v1alpha1.Uninstall{Version: version}
	step.Impact = v1alpha1.Impact{
		Users: v1alpha1.MajorImpact, Workloads: v1alpha1.MajorImpact, Info: []string{"Its pods stop for good."},
	}
	step.Duration = sum{{30 * time.Second, "for its objects to go"}}.duration()
	return step
}
