package check

import (
	"reflect"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
)

// unread returns what either side skipped, and whether a move may hide in it. What is broken alike on both sides
// was so before this change.
func (r *run) unread() (skipped []component.Skip, incomplete bool) {
	old, next := inputs(r.From), inputs(r.To)
	for _, skip := range slices.Concat(r.To.Skipped, r.From.Skipped) {
		if id := [2]string{skip.File, skip.Cause}; old[id] != "" && next[id] != "" && old[id] != next[id] {
			skip.Cause, incomplete = skip.Cause+", and its settings change", true
		}
		skip.Input = ""
		if (skip.Broken || skip.File == "") && !slices.Contains(skipped, skip) {
			skipped = append(skipped, skip)
		}
		incomplete = incomplete || skip.Broken && r.Sweeping
	}
	// A pin that no entry point reaches leaves the verdict open only where it changes.
	before := map[[2]string]bool{}
	for _, skip := range r.From.Skipped {
		before[[2]string{skip.File, skip.Cause}] = true
	}
	for _, skip := range r.To.Skipped {
		if skip.Stray && !before[[2]string{skip.File, skip.Cause}] {
			skipped, incomplete = append(skipped, skip), true
		}
	}
	return append(skipped, r.unjudgedManifests()...), incomplete || hasNewBreak(r.From, r.To) || hasNewBreak(r.To, r.From)
}

// inputs returns what an inventory passes to each thing that is out of reach, by file and cause.
func inputs(of component.Inventory) map[[2]string]string {
	all := map[[2]string]string{}
	for _, skip := range of.Skipped {
		all[[2]string{skip.File, skip.Cause}] += skip.Input
	}
	return all
}

// hasNewBreak reports whether something is broken in one inventory and not in the other.
func hasNewBreak(in, other component.Inventory) bool {
	return slices.ContainsFunc(in.Skipped, func(skip component.Skip) bool {
		return skip.Broken && !slices.ContainsFunc(other.Skipped, func(s component.Skip) bool {
			return s.File == skip.File && s.Cause == skip.Cause
		})
	})
}

// unjudgedManifests names the plain objects that differ between two repositories. They are no component's.
func (r *run) unjudgedManifests() []component.Skip {
	var names []string
	for cluster, objects := range r.To.Objects {
		old := map[component.Key]component.Object{}
		for _, object := range r.From.Objects[cluster] {
			old[object.Key()] = object
		}
		for _, object := range objects {
			if before, was := old[object.Key()]; was && !configuresReleases(object.Ref) &&
				!reflect.DeepEqual(before.Body, object.Body) {
				names = append(names, object.String())
			}
		}
		for _, object := range r.withdrawn(cluster) {
			if !configuresReleases(object.Ref) {
				names = append(names, object.String())
			}
		}
	}
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	return []component.Skip{
		{Cause: "plain manifests that change or go, which are no component: " + firstOf(slices.Compact(names))},
	}
}

// configuresReleases reports whether an object's change shows, if it matters, as a component's move.
func configuresReleases(object component.Ref) bool {
	return object.Is("", "ConfigMap", "Secret") || strings.HasSuffix(object.Group(), ".fluxcd.io") ||
		object.Is("argoproj.io", "Application", "ApplicationSet") || strings.HasSuffix(object.Group(), ".cattle.io")
}
