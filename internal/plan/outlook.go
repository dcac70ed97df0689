package plan

import (
	"slices"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/hazard"
)

// maxFixes is the most that a way back can hold.
const maxFixes = 100

// wayBack is the outlook of stile check, less the losses that the plan's own fixes prevent.
func (l *leg) wayBack() v1alpha1.WayBack {
	fixed := l.Assessment
	fixed.Findings = slices.DeleteFunc(slices.Clone(l.Findings), func(f component.Finding) bool { return l.kept(f.Object) })
	rollback := assess.OutlookOf(fixed)
	back := v1alpha1.WayBack{Outlook: string(rollback.Outlook), Reasons: firstLines(add(nil, rollback.Reasons...))}
	if rollback.Outlook == assess.OneWay || !l.Change.Analysed() || l.Change.To == nil {
		return back
	}
	var w work
	if l.installs() {
		// The way back is an uninstall, which deletes these.
		for _, object := range l.Change.New.Objects {
			if object.IsCRD() && object.Origin == component.FromTemplate && !object.Has(component.HelmKeep) {
				w.fixes = append(w.fixes, fix{Fix: component.Fix{Kind: component.BackUpInstances, Object: object.Ref}})
			}
		}
	} else {
		findings, _ := hazard.WayBack(l.Change)
		for _, finding := range findings {
			w.take(finding, meaningOnTheWayBack, false)
		}
	}
	for _, c := range w.chores {
		manual := c.manual()
		manual.Blocks = false
		back.ByHand, w.fixes = append(back.ByHand, manual), append(w.fixes, c.backUps...)
	}
	for _, a := range l.actions(&w, nil) {
		back.Fixes = append(back.Fixes, a.Fix)
	}
	if len(back.Fixes) > maxFixes {
		back.Fixes, back.ByHand = nil, append(back.ByHand, v1alpha1.Manual{
			Cause: "The way back takes more fixes than a plan can hold.", Instructions: "Plan a downgrade instead.",
		})
	}
	return back
}

// meaningOnTheWayBack deletes no CRD, since no one knows yet what objects it will have.
func meaningOnTheWayBack(f component.Fix) component.FixKind {
	if f.Kind == component.Delete && f.Object.IsCRD() {
		return component.Replan
	}
	return f.Kind
}
