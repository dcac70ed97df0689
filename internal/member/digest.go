package member

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/planning"
)

func digestOf(parts []any) string {
	text, _ := json.Marshal(parts) // they hold JSON types only
	return fmt.Sprintf("sha256:%x", sha256.Sum256(text))
}

// digestOfPlan identifies what a plan does and what was found. It leaves out what differs while the cluster stays the
// same: estimates, the plan's name, and sentences that count pods or objects. A plan holds no secret value.
func digestOfPlan(planned planning.Planned) string {
	parts := []any{planned.Plan.Spec.ClusterID, planned.Plan.Spec.Target, planned.Report.Incomplete}
	for _, step := range planned.Plan.Spec.Steps {
		parts = append(parts, []any{step.ID, step.Joined, step.Reversible, essenceOf(step.Action)})
	}
	var found []string
	for _, a := range planned.Report.Components {
		found = append(found, fmt.Sprintln(a.Namespace, a.Name, a.From, a.To, a.Standing))
		for _, f := range a.Findings {
			if f.Severity != component.Note {
				found = append(found, fmt.Sprintln(a.Namespace, a.Name, f.Hazard, f.Severity, f.Object.Key(), f.Field, f.Accepted))
			}
		}
	}
	slices.Sort(found)
	return digestOf(append(parts, found))
}

func essenceOf(whole v1alpha1.Action) *v1alpha1.Action {
	action := whole.DeepCopy()
	fixes := []v1alpha1.Fix{action.Fix}
	if action.Manual != nil {
		action.Manual.Cause = ""
	}
	if upgrade := action.Upgrade; upgrade != nil {
		unname(upgrade.Values)
		fixes, upgrade.WayBack.Reasons = append(fixes, upgrade.WayBack.Fixes...), nil
		for i := range upgrade.WayBack.ByHand {
			upgrade.WayBack.ByHand[i].Cause = ""
		}
	}
	for _, fix := range fixes {
		if fix.ApplyCRDs != nil {
			unname(fix.ApplyCRDs.Values)
		}
	}
	return action
}

// unname drops the name of the values' Secret, which is made from the plan's.
func unname(values v1alpha1.Values) {
	for _, value := range values.Set {
		if value.SecretKeyRef != nil {
			value.SecretKeyRef.Name = ""
		}
	}
}
