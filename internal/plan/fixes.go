package plan

import (
	"slices"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
)

// An action is the fixes that one step carries out.
type action struct {
	v1alpha1.Fix
	fixes []fix
	// adopter is set where objects are handed to a release.
	adopter component.Key
	// late says that the upgrade has to follow at once.
	late bool
}

// actions merges a hop's fixes, and puts them in a safe order: what saves before what deletes, and last whatever
// leaves something down.
func (l *leg) actions(w *work, crds []action) []action {
	migrations, deletions := l.migrations(w.of(component.MigrateObjects)), single(w.of(component.Delete))
	actions := slices.Concat(backUpAction(w.of(component.BackUpObject, component.BackUpInstances)),
		keepAction(w.of(component.Keep)), rewriteAction(w.of(component.RewriteManifest)), migrations, deletions)
	// A new CRD is refused until the old one is migrated or deleted, and can be adopted only once it is there.
	crdsWait := slices.ContainsFunc(actions, func(a action) bool { return a.late && a.fixes[0].Object.IsCRD() })
	for _, a := range slices.Concat(crds, adoptActions(w.of(component.Adopt))) {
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
	return []action{{Fix: v1alpha1.Fix{BackUp: &backUp}, fixes: fixes}}
}

func keepAction(fixes []fix) []action {
	if len(fixes) == 0 {
		return nil
	}
	refs := refsOf(fixes)
	return []action{{Fix: v1alpha1.Fix{Keep: &v1alpha1.Keep{Objects: refs}}, fixes: fixes}}
}

func adoptActions(fixes []fix) (actions []action) {
	for _, group := range grouped(fixes, func(f fix) component.Key { return f.Release }) {
		refs, release := refsOf(group), group[0].Release
		actions = append(actions, action{
			Fix: v1alpha1.Fix{Adopt: &v1alpha1.Adopt{Objects: refs}}, fixes: group, adopter: release,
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
	return []action{{Fix: v1alpha1.Fix{RewriteManifest: &rewrite}, fixes: fixes}}
}

func (l *leg) migrations(fixes []fix) (actions []action) {
	for _, group := range grouped(fixes, func(f fix) string { return f.Object.Name }) {
		f := group[0]
		actions = append(actions, action{
			Fix:   v1alpha1.Fix{MigrateObjects: &v1alpha1.MigrateObjects{CRD: f.Object.Name, Version: f.Version}},
			fixes: group,
			// A reconciler would put the old storage version back.
			late: f.Switches && isSuspendable(l.journey.own.Deployer),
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
		ref := v1alpha1.ObjectRef(f.Object)
		switch f.Kind {
		case component.Recreate:
			a.Recreate = &v1alpha1.Recreate{Object: ref, Orphan: f.Orphan, PodSelector: f.PodSelector}
		case component.Patch:
			a.Patch = &v1alpha1.Patch{Object: ref, Type: f.PatchType, Patch: f.Patch}
		default:
			a.Delete = &v1alpha1.Delete{Object: ref}
		}
		actions = append(actions, a)
	}
	return actions
}

// crdsAction applies the CRDs that fixes ask for, and those of crds/ that another fix keeps or deletes.
func (l *leg) crdsAction() []action {
	asked := l.of(component.ApplyCRDs)
	apply := v1alpha1.ApplyCRDs{Chart: l.Target, Values: l.values}
	for _, object := range component.ObjectsOf(l.Change.New) {
		if object.IsCRD() && slices.ContainsFunc(l.fixes, func(f fix) bool { return callsFor(f, object) }) {
			apply.CRDs = add(apply.CRDs, object.Name)
		}
	}
	if len(apply.CRDs) == 0 || l.Target.Digest == "" {
		return nil
	}
	slices.Sort(apply.CRDs)
	return []action{{Fix: v1alpha1.Fix{ApplyCRDs: &apply}, fixes: asked}}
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
func grouped[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	places := map[K]int{}
	for _, item := range items {
		place, seen := places[key(item)]
		if !seen {
			place, places[key(item)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[place] = append(groups[place], item)
	}
	return groups
}
