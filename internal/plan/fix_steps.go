package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
)

// fixStep says what an action costs, and why it is needed.
func (l *leg) fixStep(a action) v1alpha1.Step {
	step := l.step(titleOf(a.Fix))
	step.Action.Fix = a.Fix
	var findings []component.Finding
	for _, f := range a.fixes {
		findings = append(findings, f.cause)
	}
	step.Description = causesOf(findings)
	took := sum{{2 * time.Second, "to write"}}
	switch {
	case a.BackUp != nil:
		took, step.Description = l.timeToBackUp(*a.BackUp), contentOf(*a.BackUp)
	case a.MigrateObjects != nil:
		took = l.timeToMigrate(a.MigrateObjects.CRD)
		step.Reversible = false
		step.Constraints = []string{"From here on, its objects are stored as " + a.MigrateObjects.Version + " alone."}
	case a.ApplyCRDs != nil:
		took = timeToApply(len(a.ApplyCRDs.CRDs))
		step.Constraints = l.lostWith(a.ApplyCRDs.CRDs)
		step.Reversible = len(step.Constraints) == 0
	case a.Adopt != nil:
		step.Component = cmp.Or(l.planner.ids[a.adopter], step.Component)
	case a.Recreate != nil:
		took = l.timeToDelete(*a.Recreate)
		step.Impact = impactOfRecreating(*a.Recreate)
	case a.Delete != nil:
		took = sum{{5 * time.Second, "to delete it"}}
		step.Impact.Users = v1alpha1.MinorImpact
		if component.Ref(a.Delete.Object).IsCRD() {
			step.Constraints = []string{"It must still have no objects."}
		}
	}
	step.Duration = took.duration()
	return step
}

func contentOf(backUp v1alpha1.BackUp) []string {
	var lines []string
	if len(backUp.CRDs) > 0 {
		lines = append(lines, "Saves every object of "+listed(backUp.CRDs)+".")
	}
	for _, ref := range backUp.Objects {
		lines = append(lines, "Saves "+component.Ref(ref).String()+".")
	}
	return firstLines(lines)
}

// lostWith says what cannot be had back once some of the new side's CRDs are applied.
func (l *leg) lostWith(crds []string) (lost []string) {
	for _, object := range component.ObjectsOf(l.Change.New) {
		if !object.IsCRD() || !slices.Contains(crds, object.Name) {
			continue
		}
		storage := crd.Parse(object).Storage().Name
		if before := l.before(object.Ref); before != nil {
			if _, has := crd.Parse(*before).Find(storage); !has {
				lost = add(lost, fmt.Sprintf("From here on, %s is stored as %s, which the old CRD lacks.", object.Name, storage))
			}
		}
		for _, finding := range l.Findings {
			if finding.Object.Key() == object.Key() && !l.kept(finding.Object) {
				lost = add(lost, finding.Irreversible)
			}
		}
	}
	return firstLines(lost)
}

// before returns an object as it is before the hop, or nil.
func (l *leg) before(ref component.Ref) *component.Object {
	old := component.ObjectsOf(l.Change.Old)
	if i := slices.IndexFunc(old, func(o component.Object) bool { return o.Key() == ref.Key() }); i >= 0 {
		return cmp.Or(l.live(ref), &old[i])
	}
	return l.live(ref)
}
