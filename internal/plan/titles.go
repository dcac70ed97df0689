package plan

import (
	"slices"
	"strings"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

// titleOf returns the end of a fix's step id, and the step's name.
func titleOf(f v1alpha1.Fix) (id, name string) {
	on := func(verb string, ref v1alpha1.ObjectRef) (string, string) {
		return verb + "-" + firstLabel(ref.Name), verb + " " + nameOf(ref)
	}
	switch {
	case f.BackUp != nil:
		return "back-up", "Back up " + nameOfSome(append(crdRefs(f.BackUp.CRDs), f.BackUp.Objects...))
	case f.Keep != nil:
		return "keep", "Keep " + nameOfSome(f.Keep.Objects)
	case f.Adopt != nil:
		return "adopt", "Adopt " + nameOfSome(f.Adopt.Objects)
	case f.ApplyCRDs != nil:
		return "crds", "Apply " + nameOfSome(crdRefs(f.ApplyCRDs.CRDs))
	case f.MigrateObjects != nil:
		plural := firstLabel(f.MigrateObjects.CRD)
		return "migrate-" + plural, "Migrate " + plural + " to " + f.MigrateObjects.Version
	case f.Recreate != nil:
		return on("Recreate", f.Recreate.Object)
	case f.Patch != nil:
		return on("Patch", f.Patch.Object)
	case f.Delete != nil:
		return on("Delete", f.Delete.Object)
	case f.RewriteManifest != nil:
		return "rewrite-manifest", "Rewrite the stored manifest"
	}
	return "restore", "Restore a backup"
}

func firstLabel(name string) string {
	label, _, _ := strings.Cut(name, ".")
	return label
}

func crdRefs(names []string) (refs []v1alpha1.ObjectRef) {
	for _, name := range names {
		refs = append(refs, v1alpha1.ObjectRef{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Name: name})
	}
	return refs
}

func nameOf(ref v1alpha1.ObjectRef) string {
	if component.Ref(ref).IsCRD() {
		return "the CRD of " + firstLabel(ref.Name)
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

func subjectOf(finding component.Finding) string {
	if finding.Object.IsCRD() || finding.Object.Name == "" {
		return finding.Object.Name
	}
	return finding.Object.String()
}

// about leads a sentence with the object that a finding is about.
func about(finding component.Finding, sentence string) string {
	return strings.TrimPrefix(subjectOf(finding)+": "+sentence, ": ")
}

// causesOf has a line for each message, led by all the objects that it is said of.
func causesOf(findings []component.Finding) (lines []string) {
	for _, group := range grouped(findings, func(f component.Finding) string { return f.Message }) {
		var subjects []string
		for _, finding := range group {
			subjects = add(subjects, subjectOf(finding))
		}
		lines = add(lines, strings.TrimPrefix(listed(subjects)+": "+group[0].Message, ": "))
	}
	return firstLines(lines)
}
