package machine

import (
	"slices"
	"strings"

	"stile.dev/stile/api/v1alpha1"
)

// maxViolations bounds the status. The recording has them all.
const maxViolations = 200

// noteViolations keeps one violation for each rule, component and step.
func (t *turn) noteViolations() {
	for _, seen := range t.seen.Violations {
		during := t.spec.Steps[0].ID
		for _, state := range t.Status.Steps {
			if state.StartedAt != nil && !seen.From.Before(state.StartedAt) {
				during = state.ID
			}
		}
		seen = *seen.DeepCopy()
		seen.ID, seen.Message = seen.Rule+":"+seen.Component+":"+during, clipped(seen.Message)
		if seen.From = seen.From.Rfc3339Copy(); seen.To != nil {
			seen.To = new(seen.To.Rfc3339Copy())
		}
		known := slices.IndexFunc(t.Status.Violations, func(v v1alpha1.Violation) bool {
			return v.ID == seen.ID || v.Rule == seen.Rule && v.Component == seen.Component && v.From.Equal(&seen.From)
		})
		switch {
		case known >= 0:
			t.Status.Violations[known].To = seen.To
		// A full list must not let a new violation pass unseen.
		case len(t.Status.Violations) < maxViolations || len(Unaccepted(t.spec, &t.Status)) == 0:
			t.Status.Violations = append(t.Status.Violations, seen)
			t.Events = append(t.Events, Event{Reason: ConductViolated, Step: during, Message: describe(seen), Warning: true})
		}
	}
}

// Unaccepted returns the violations that hold the next step.
func Unaccepted(spec *v1alpha1.UpdatePlanSpec, status *v1alpha1.UpdatePlanStatus) []v1alpha1.Violation {
	if spec.Conduct.OnViolation == v1alpha1.ReportOnViolation {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(status.Violations), func(v v1alpha1.Violation) bool {
		return slices.Contains(spec.Conduct.Accepted, v.ID)
	})
}

func describe(v v1alpha1.Violation) string {
	return sentences(strings.TrimSuffix(v.Component+" broke the rule "+v.Rule+": "+v.Message, ": "))
}
