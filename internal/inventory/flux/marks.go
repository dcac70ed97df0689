package flux

import (
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/gitops"
)

// marked reports whether an object has one of kustomize-controller's settings, as a label or an annotation.
func marked(object component.Object, key, value string) bool {
	key = KustomizeGroup + "/" + key
	return strings.EqualFold(object.Label(key), value) || strings.EqualFold(object.Annotation(key), value)
}

// isSpared reports whether a Kustomization's garbage collection passes over an object.
func isSpared(object gitops.Object) bool {
	return marked(object.Object, "prune", "disabled") || marked(object.Object, "reconcile", "disabled") ||
		marked(object.Object, "ssa", "Ignore")
}

// LeftAloneBy returns the setting with which an object tells its Kustomization not to apply it again, or "".
func LeftAloneBy(object component.Object) string {
	for _, mark := range [][2]string{{"reconcile", "disabled"}, {"ssa", "Ignore"}, {"ssa", "IfNotPresent"}} {
		if marked(object, mark[0], mark[1]) {
			return KustomizeGroup + "/" + mark[0] + ": " + mark[1]
		}
	}
	return ""
}

// haltOf returns what keeps a Kustomization from applying a change to an object.
func haltOf(kustomization, object gitops.Object) component.Halt {
	if setting := LeftAloneBy(object.Object); setting != "" {
		return component.Halt{Object: object.Ref, Setting: setting}
	}
	return suspension(kustomization)
}

func suspension(object gitops.Object) component.Halt {
	if gitops.True(object.Body, "spec", "suspend") {
		return component.Halt{Object: object.Ref, Setting: "suspend: true"}
	}
	return component.Halt{}
}
