package plan

import (
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
)

// ErrNothingToPrepare says that the pins can be merged as they are.
var ErrNothingToPrepare = errors.New("no step must come before the merge")

// Preparation returns the plan of the steps that come before each component's first pin edit, and the names of the
// fixes that can only follow it. It is a plan of its own, so that the cluster is free while the merge is awaited.
func Preparation(whole *v1alpha1.UpdatePlan) (part *v1alpha1.UpdatePlan, later []string, err error) {
	steps := whole.Spec.Steps
	if !slices.ContainsFunc(steps, func(s v1alpha1.Step) bool { return s.Action.EditPin != nil }) {
		return nil, nil, errors.New("--prepare is for pins that a repository holds, and this plan edits none")
	}
	part = &v1alpha1.UpdatePlan{TypeMeta: whole.TypeMeta, Spec: *whole.Spec.DeepCopy(), ObjectMeta: metav1.ObjectMeta{
		Namespace: whole.Namespace, Name: whole.Name + "-prepare", Annotations: whole.DeepCopy().Annotations,
	}}
	part.Spec.Steps = nil
	// A step that names no component comes before the merge if it comes before any first edit.
	firstEdits := map[string]int{}
	for i, step := range steps {
		if _, known := firstEdits[step.Component]; !known && step.Action.EditPin != nil {
			firstEdits[step.Component], firstEdits[""] = i, i
		}
	}
	for i, step := range steps {
		edit, edits := firstEdits[step.Component]
		switch manual := step.Action.Manual; {
		case i < edit, manual != nil && manual.Blocks:
			part.Spec.Steps = append(part.Spec.Steps, *step.DeepCopy())
		case edits && step.Action.Fix != v1alpha1.Fix{}:
			later = append(later, step.Name)
		}
	}
	if len(part.Spec.Steps) == 0 {
		return nil, later, ErrNothingToPrepare
	}
	return part, later, nil
}
