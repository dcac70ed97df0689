package steer

import (
	"fmt"
	"slices"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/status"
)

// Pause has a fleet start no plan, and those that are under way pause before their next step.
func Pause(h *status.Hub, inFleet string) (Change, error) {
	at, err := h.FindFleet(inFleet)
	if err != nil {
		return Change{}, err
	}
	f := &h.Fleets[at]
	if f.Spec.Paused {
		return already("The fleet %s is paused already.", f.Name), nil
	}
	return Change{
		Summary: fmt.Sprintf("Pause the fleet %s.", f.Name), edits: []edit{setPaused(f, true)},
		Effects: []string{"No upgrade starts until it is resumed."},
	}.foreseen(h)
}

// Unpause ends a pause. It lifts no halt.
func Unpause(h *status.Hub, inFleet string) (Change, error) {
	at, err := h.FindFleet(inFleet)
	if err != nil {
		return Change{}, err
	}
	f := &h.Fleets[at]
	c := already("The fleet %s is not paused.", f.Name)
	for _, rollout := range h.Decision.Fleets[at].Rollouts {
		if _, err := standingRelease(h, rollout.Version); rollout.Halt != nil && err == nil {
			c.warn("%s is halted, and stays so until: stile fleet resume %[1]s", rollout.Version)
		}
	}
	if !f.Spec.Paused {
		return c, nil
	}
	c.Summary, c.edits = fmt.Sprintf("Resume the fleet %s.", f.Name), []edit{setPaused(f, false)}
	return c.foreseen(h)
}

func setPaused(f *v1alpha1.Fleet, paused bool) edit {
	return editOf(f, func(fresh *v1alpha1.Fleet, _ signature) error {
		fresh.Spec.Paused = paused
		return nil
	})
}

// Resume lifts a release's halt, by forgiving its failures so far. A halt holds in every fleet, so this does too.
func Resume(h *status.Hub, version, reason string) (Change, error) {
	release, err := standingRelease(h, version)
	if err != nil {
		return Change{}, err
	}
	if err := checkReason(reason); err != nil {
		return Change{}, err
	}
	var c Change
	var failed []string
	version = string(release.Spec.Version)
	for _, halt := range halts(h, version) {
		approval := v1alpha1.Approval{Type: v1alpha1.ResumeApproval, Version: release.Spec.Version, Reason: reason}
		for _, failure := range halt.rollout.Failures {
			approval.Failures = append(approval.Failures, failure.AttemptRef)
			if !slices.ContainsFunc(halt.fleet.Spec.Approvals, func(a v1alpha1.Approval) bool {
				return status.SameVersion(a.Version, version) && slices.Contains(a.Failures, failure.AttemptRef)
			}) {
				failed = append(failed, labelOf(h, failure.Cluster))
			}
		}
		if len(approval.Failures) > 0 {
			c.approve(h, halt.fleet, approval)
		}
		if halt.fleet.Spec.Paused {
			c.warn("The fleet %s is paused, and stays so.", halt.fleet.Name)
		}
	}
	if c.Empty() {
		return already("%s is not halted.", version), nil
	}
	count := component.Count(len(failed), "failure", "failures")
	slices.Sort(failed)
	c.Summary = fmt.Sprintf("Resume %s in spite of %s, on %s.", version, count, named(slices.Compact(failed)))
	c.Effects = []string{"A cluster that has failed tries again only when its plan is approved."}
	return c.foreseen(h)
}

type halt struct {
	fleet   *v1alpha1.Fleet
	rollout v1alpha1.Rollout
}

func halts(h *status.Hub, version string) (all []halt) {
	for i, decided := range h.Decision.Fleets {
		for _, rollout := range decided.Rollouts {
			if rollout.Halt != nil && status.SameVersion(rollout.Version, version) {
				all = append(all, halt{&h.Fleets[i], rollout})
			}
		}
	}
	return all
}

// labelOf takes NAMESPACE/NAME, of a cluster that may have left.
func labelOf(h *status.Hub, key string) string {
	if i, err := h.FindCluster(key); err == nil {
		return h.Label(i)
	}
	return key
}
