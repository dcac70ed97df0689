package plan_test

import (
	"errors"
	"slices"
	"testing"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/plan"
)

func TestPreparationHasWhatPrecedesEachMerge(t *testing.T) {
	fix := v1alpha1.Action{Fix: v1alpha1.Fix{Keep: &v1alpha1.Keep{}}}
	edit, upgrade := v1alpha1.Action{EditPin: &v1alpha1.EditPin{}}, v1alpha1.Action{Upgrade: &v1alpha1.Upgrade{}}
	whole := &v1alpha1.UpdatePlan{}
	add := func(id, component string, action v1alpha1.Action) {
		whole.Spec.Steps = append(whole.Spec.Steps, v1alpha1.Step{ID: id, Name: id, Component: component, Action: action})
	}
	add("back-up-first", "", fix)
	add("by-hand", "", v1alpha1.Action{Manual: &v1alpha1.Manual{}})
	add("kiln-keep", "kiln", fix)
	add("kiln-pin", "kiln", edit)
	add("kiln-recreate", "kiln", fix)
	add("kiln-upgrade", "kiln", upgrade)
	add("mill-keep", "mill", fix)
	add("mill-upgrade", "mill", upgrade)
	add("loom-crds", "loom", fix)
	add("loom-pin", "loom", edit)
	add("loom-upgrade", "loom", upgrade)
	add("nodes", "", v1alpha1.Action{UpdateNodes: &v1alpha1.UpdateNodes{}})

	part, later, err := plan.Preparation(whole)
	if err != nil {
		t.Fatal(err)
	}
	var ids []string
	for _, step := range part.Spec.Steps {
		ids = append(ids, step.ID)
	}
	if !slices.Equal(ids, []string{"back-up-first", "by-hand", "kiln-keep", "loom-crds"}) ||
		!slices.Equal(later, []string{"kiln-recreate"}) {
		t.Errorf("before the merge come %v, and after it %v", ids, later)
	}
	whole.Spec.Steps = whole.Spec.Steps[3:6]
	if _, _, err := plan.Preparation(whole); !errors.Is(err, plan.ErrNothingToPrepare) {
		t.Errorf("with nothing before the pin: %v", err)
	}
}
