package plan

import (
	"slices"
	"strings"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
)

// An action is the fixes that one step carries out.
type action struct {
	v1alpha1.Fix
	id, name string
	fixes    []fix
	// adopter is set where objects are handed to a release.
	adopter component.Key
	// late says that the upgrade has to follow at once.
	late bool
}

// actions merges a hop's fixes, and puts them in a safe order: what saves before what deletes, and last whatever
// leaves something down.
func (l *leg) actions(w *work) []action {
	migrations, deletions := l.migrations(w.of(component.MigrateObjects)), single(w.of(component.Delete))
	actions := slices.Concat(backUpAction(w.of(component.BackUpObject, component.BackUpInstances)),
		keepAction(w.of(component.Keep)), rewriteAction(w.of(component.RewriteManifest)), migrations, deletions)
	// A new CRD is refused until the old one is migrated or deleted, and can be adopted only once it is there.
	crdsWait := slices.ContainsFunc(actions, func(a action) bool { return a.late && a.fixes[0].Object.IsCRD() })
	for _, a := range slices.Concat(l.crdsAction(w), adoptActions(w.of(component.Adopt))) {
		a.late = crdsWait
		actions = append(actions, a)
	}
	recreations := single(w.of(component.Recreate))
	patches := slices.DeleteFunc(single(w.of(component.Patch)), func(patch action) bool {
		return slices.ContainsFunc(recreations, func(a action) bool { return a.Recreate.Object == patch.Patch.Object })
	})
	actions = slices.Concat(actions, patches, recreations)
	early := slices.DeleteFunc(slices.Clone(actions), func(a action) bool { return a.late })
	return append(early, slices.DeleteFunc(actions, func(a action) bool { return !a.late })...)
}

func refsOf(fixes []fix) (refs []v1alpha1.ObjectRef) {
	for _, f := range fixes {
		refs = add(refs, v1alpha1.ObjectRef(f.Object))
	}
	return refs
}

func nameOf(ref v1alpha1.ObjectRef) string {
	if component.Ref(ref).IsCRD() {
		return "the CRD " + ref.Name
	}
	return component.Ref(ref).String()
}

// nameOfSome names one object, and counts several.
func nameOfSome(refs []v1alpha1.ObjectRef) string {
	switch {
	case len(refs) == 1:
		return nameOf(refs[0])
	case !slices.ContainsFunc(refs, func(ref v1alpha1.ObjectRef) bool { return !component.Ref(ref).IsCRD() }):
		return component.Count(len(refs), "CRD", "CRDs")
	}
	return component.Count(len(refs), "object", "objects")
}

func backUpAction(fixes []fix) []action {
	if len(fixes) == 0 {
		return nil
	}
	var backUp v1alpha1.BackUp
	for _, f := range fixes {
		if f.Kind == component.BackUpInstances {
			backUp.CRDs = add(backUp.CRDs, f.Object.Name)
		} else {
			backUp.Objects = add(backUp.Objects, v1alpha1.ObjectRef(f.Object))
		}
	}
	return []action{{Fix: v1alpha1.Fix{BackUp: &backUp}, id: "back-up", name: "Back up " + nameOfSome(refsOf(fixes)), fixes: fixes}}
}

func keepAction(fixes []fix) []action {
	if len(fixes) == 0 {
		return nil
	}
	refs := refsOf(fixes)
	return []action{{Fix: v1alpha1.Fix{Keep: &v1alpha1.Keep{Objects: refs}}, id: "keep", name: "Keep " + nameOfSome(refs), fixes: fixes}}
}

func adoptActions(fixes []fix) (actions []action) {
	for _, group := range grouped(fixes, func(f fix) component.Key { return f.Release }) {
		refs, release := refsOf(group), group[0].Release
		actions = append(actions, action{
			Fix: v1alpha1.Fix{Adopt: &v1alpha1.Adopt{Objects: refs}}, fixes: group, adopter: release,
			id: "adopt", name: "Hand " + nameOfSome(refs) + " to " + release.Name,
		})
	}
	return actions
}

func rewriteAction(fixes []fix) []action {
	if len(fixes) == 0 {
		return nil
	}
	var rewrite v1alpha1.RewriteManifest
	for _, f := range fixes {
		rewrite.APIs = add(rewrite.APIs, v1alpha1.RenamedAPI{Kind: f.Object.Kind, From: f.Object.APIVersion, To: f.Version})
	}
	return []action{{
		Fix: v1alpha1.Fix{RewriteManifest: &rewrite}, id: "rewrite-manifest", name: "Rewrite the stored manifest", fixes: fixes,
	}}
}

func (l *leg) migrations(fixes []fix) (actions []action) {
	for _, group := range grouped(fixes, func(f fix) string { return f.Object.Name }) {
		f := group[0]
		plural, _, _ := strings.Cut(f.Object.Name, ".")
		actions = append(actions, action{
			Fix: v1alpha1.Fix{MigrateObjects: &v1alpha1.MigrateObjects{CRD: f.Object.Name, Version: f.Version}},
			id:  "migrate-" + plural, name: "Migrate " + f.Object.Name + " to " + f.Version, fixes: group,
			// A reconciler would put the old storage version back.
			late: f.Switches && l.journey.suspends(),
		})
	}
	return actions
}

// single returns an action for each object that is recreated or deleted, and for each patch.
func single(fixes []fix) (actions []action) {
	type identity struct {
		component.Key
		patch string
	}
	for _, group := range grouped(fixes, func(f fix) identity { return identity{f.Object.Key(), f.Patch} }) {
		f, a := group[0], action{fixes: group, late: true}
		ref, verb := v1alpha1.ObjectRef(f.Object), "Delete"
		switch f.Kind {
		case component.Recreate:
			verb, a.Recreate = "Recreate", &v1alpha1.Recreate{Object: ref, Orphan: f.Orphan, PodSelector: f.PodSelector}
		case component.Patch:
			verb, a.Patch = "Patch", &v1alpha1.Patch{Object: ref, Type: f.PatchType, Patch: f.Patch}
		default:
			a.Delete = &v1alpha1.Delete{Object: ref}
		}
		short, _, _ := strings.Cut(ref.Name, ".")
		a.id, a.name = verb+"-"+short, verb+" "+nameOf(ref)
		actions = append(actions, a)
	}
	return actions
}

// crdsAction applies the CRDs that fixes ask for, and those of crds/ that another fix keeps or deletes.
func (l *leg) crdsAction(w *work) []action {
	asked := w.of(component.ApplyCRDs)
	var refs []v1alpha1.ObjectRef
	apply := v1alpha1.ApplyCRDs{Chart: l.Target, Values: l.values}
	for _, object := range objectsOf(l.Change.New) {
		if object.IsCRD() && slices.ContainsFunc(w.fixes, func(f fix) bool { return callsFor(f, object) }) {
			apply.CRDs, refs = add(apply.CRDs, object.Name), add(refs, v1alpha1.ObjectRef(object.Ref))
		}
	}
	if len(apply.CRDs) == 0 || l.Target.Digest == "" || w != &l.work {
		return nil
	}
	slices.Sort(apply.CRDs)
	return []action{{Fix: v1alpha1.Fix{ApplyCRDs: &apply}, id: "crds", name: "Apply " + nameOfSome(refs), fixes: asked}}
}

func callsFor(f fix, definition component.Object) bool {
	switch f.Kind {
	case component.ApplyCRDs:
		return slices.Contains(f.CRDs, definition.Name) || slices.Contains(f.CRDs, crd.Parse(definition).Names.Group)
	case component.Keep, component.Delete:
		return f.Object.Key() == definition.Key() && definition.Origin == component.FromCRDsFolder
	}
	return false
}

// grouped keeps the order in which the keys first appear.
func grouped[K comparable](fixes []fix, key func(fix) K) (groups [][]fix) {
	places := map[K]int{}
	for _, f := range fixes {
		place, seen := places[key(f)]
		if !seen {
			place, places[key(f)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[place] = append(groups[place], f)
	}
	return groups
}
