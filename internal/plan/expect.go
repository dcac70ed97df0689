package plan

import (
	"slices"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
)

// expect gives each of a hop's steps the facts that hold at its start, if the world is as it was planned for.
func (l *leg) expect(steps []v1alpha1.Step) {
	kubernetes := minorOf(l.planner.Input.Cluster.KubeVersion)
	if l.afterNodes {
		kubernetes = minorOf(l.planner.Input.Cluster.ToKubeVersion)
	}
	release, unused := l.expectedRelease(), l.expectedUnused()
	var deleted []component.Key
	for i := range steps {
		step, does := &steps[i], steps[i].Action
		if i == 0 {
			step.Checks = l.checks()
		}
		// Whoever merges a pin, or confirms a step, may have had the deployer act before the step starts.
		if does.EditPin != nil && does.EditPin.File == "" || does.Manual != nil {
			release, unused = nil, nil
		}
		step.Expect = v1alpha1.Expectation{KubeVersion: kubernetes, Unused: slices.Clone(unused)}
		if release != nil && !step.Joined && step.Component == l.journey.id {
			step.Expect.Release = new(*release)
		}
		for _, ref := range touched(does.Fix) {
			if live := l.live(component.Ref(ref)); live != nil && !slices.Contains(deleted, live.Key()) {
				uid := component.At[string](live.Body, "metadata", "uid")
				step.Expect.Objects = append(step.Expect.Objects, v1alpha1.ExpectedObject{ObjectRef: ref, UID: uid})
			}
		}
		switch {
		case does.Delete != nil:
			deleted = append(deleted, component.Ref(does.Delete.Object).Key())
			unused = slices.DeleteFunc(unused, func(name string) bool { return name == does.Delete.Object.Name })
			if component.Ref(does.Delete.Object).IsCRD() {
				step.Expect.Unused = add(step.Expect.Unused, does.Delete.Object.Name)
			}
		case does.ApplyCRDs != nil:
			unused = slices.DeleteFunc(unused, func(name string) bool { return slices.Contains(does.ApplyCRDs.CRDs, name) })
		case does.EditPin != nil && does.EditPin.Via != v1alpha1.ViaEdit && !step.Suspend:
			release, unused = nil, nil
		}
		if len(step.Expect.Unused) == 0 {
			step.Expect.Unused = nil
		}
	}
}

func touched(f v1alpha1.Fix) []v1alpha1.ObjectRef {
	switch {
	case f.Keep != nil:
		return f.Keep.Objects
	case f.Adopt != nil:
		return f.Adopt.Objects
	case f.Recreate != nil:
		return []v1alpha1.ObjectRef{f.Recreate.Object}
	case f.Delete != nil:
		return []v1alpha1.ObjectRef{f.Delete.Object}
	case f.Patch != nil:
		return []v1alpha1.ObjectRef{f.Patch.Object}
	}
	return nil
}

// expectedRelease is nil for a part of a release, which another part's steps change too.
func (l *leg) expectedRelease() *v1alpha1.ExpectedRelease {
	from := l.Change.From
	switch {
	case l.journey.own.Umbrella != nil || l.Change.Partial:
		return nil
	case l.installs():
		return &v1alpha1.ExpectedRelease{Absent: true}
	case l.place > 0:
		return &v1alpha1.ExpectedRelease{Version: l.journey.legs[l.place-1].Target.Version}
	}
	var release v1alpha1.ExpectedRelease
	if l.Change.Old != nil && l.Change.Old.Chart.Version != "" {
		release.Version = l.Change.Old.Chart.Version
	} else if component.ParseVersion(from.Version) != nil {
		release.Version = from.Version
	}
	if from.Release != nil {
		release.Revision = int32(from.Release.Revision)
	}
	return &release
}

// expectedUnused leaves out the CRDs of which an earlier hop makes objects.
func (l *leg) expectedUnused() []string {
	unused := slices.Clone(l.unused)
	for _, f := range l.of(component.Delete) {
		if f.Object.IsCRD() {
			unused = add(unused, f.Object.Name)
		}
	}
	old := component.ObjectsOf(l.Change.Old)
	for _, object := range old {
		if l.place > 0 && object.IsCRD() && slices.Contains(unused, object.Name) && usesAny(old, crd.Parse(object)) {
			unused = slices.DeleteFunc(unused, func(name string) bool { return name == object.Name })
		}
	}
	return unused
}

func usesAny(objects []component.Object, definition crd.CRD) bool {
	return slices.ContainsFunc(objects, func(o component.Object) bool { return definition.Defines(o.Ref) })
}

// checks returns the record's, but for those whose failure is accepted.
func (l *leg) checks() (checks []v1alpha1.ObjectCondition) {
	for _, transition := range l.Record.Crossed {
		for _, check := range transition.Checks {
			if !slices.ContainsFunc(l.Findings, func(f component.Finding) bool { return f.Accepted && f.Field == "checks."+check.ID }) {
				checks = add(checks, v1alpha1.ObjectCondition{
					Description: check.Description, APIVersion: check.APIVersion, Kind: check.Kind,
					Namespace: check.Namespace, LabelSelector: check.LabelSelector, Expression: check.Expression,
				})
			}
		}
	}
	return checks
}
