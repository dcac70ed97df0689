package steer

import (
	"fmt"
	"slices"
	"strings"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/status"
)

// A Consent is what a person says of one cluster's plan.
type Consent struct {
	Cluster, Version string
	// Confirm lists the manual steps that are done, and Accept the violations that are to hold nothing up.
	Confirm, Accept []string
	Reason          string
}

// ApproveCluster lets the plan that a cluster waits with go ahead, go on, or be tried again.
func ApproveCluster(h *status.Hub, consent Consent) (Change, error) {
	cluster, err := status.OfCluster(h, consent.Cluster)
	if err != nil {
		return Change{}, err
	}
	release, err := standingRelease(h, consent.Version)
	if err != nil {
		return Change{}, err
	}
	if err := checkReason(consent.Reason); err != nil {
		return Change{}, err
	}
	version, awaited := release.Spec.Version, cluster.Approvable
	switch {
	case awaited != nil && awaited.Type == v1alpha1.ClusterApproval && !status.SameVersion(awaited.Version, version):
		return Change{}, fmt.Errorf("%s waits with a plan for %s, not for %s", cluster.Label, awaited.Version, version)
	case awaited != nil && awaited.Type == v1alpha1.ClusterApproval:
	case cluster.ApprovedBy != "" && status.SameVersion(cluster.Available, version) && len(consent.Confirm)+len(consent.Accept) == 0:
		return already("%s has approved the plan of %s for %s already.", cluster.ApprovedBy, cluster.Label, version), nil
	default:
		return Change{}, fmt.Errorf("%s has no plan that waits for approval\n%s%s", cluster.Label, cluster.Message, advice(&cluster))
	}
	if err := consent.check(&cluster); err != nil {
		return Change{}, err
	}
	approval := *awaited
	approval.Confirm, approval.Accept, approval.Reason = sorted(consent.Confirm), sorted(consent.Accept), consent.Reason
	at, err := h.FindFleet(cluster.Fleet)
	if err != nil {
		return Change{}, err
	}
	if earlier := given(h.Fleets[at].Spec.Approvals, approval); earlier != nil {
		return already("%s has approved that for %s already.", earlier.By, cluster.Label), nil
	}
	c := Change{Summary: summaryOf(&cluster, approval), Cluster: &cluster}
	c.approve(h, &h.Fleets[at], approval)
	if !cluster.Attempt.Underway() && cluster.Assessment != nil {
		for _, step := range cluster.Assessment.Steps {
			if step.NoReturn {
				c.warn("The plan cannot be undone from the step %s on.", step.ID)
			}
			if step.Manual && !slices.Contains(approval.Confirm, step.ID) {
				c.warn("The plan will wait at the manual step %s, until that is confirmed.", step.ID)
			}
		}
	}
	return c.foreseen(h)
}

// check refuses a step or a violation that the plan does not have, and a consent that gives a plan nothing.
func (consent Consent) check(c *status.FleetCluster) error {
	var steps []status.Step
	var manual, violations []string
	if c.Attempt.Underway() {
		steps = c.Attempt.Steps
		for _, v := range c.Attempt.Violations {
			violations = append(violations, v.ID)
		}
		if len(consent.Confirm)+len(consent.Accept) == 0 {
			return fmt.Errorf("the plan of %s has begun, and waits for a step to be confirmed or conduct to be accepted%s",
				c.Label, advice(c))
		}
	} else if c.Assessment != nil {
		steps = c.Assessment.Steps
	}
	for _, step := range steps {
		if step.Manual {
			manual = append(manual, step.ID)
		}
	}
	if err := among(consent.Confirm, manual, "manual step", c.Label); err != nil {
		return err
	}
	return among(consent.Accept, violations, "violation", c.Label)
}

// advice ends an error with what can be typed instead.
func advice(c *status.FleetCluster) (lines string) {
	for _, command := range c.Next {
		lines += "\n" + command.Purpose + ": " + command.Run
	}
	return lines
}

func among(words, known []string, what, cluster string) error {
	for _, word := range words {
		switch {
		case len(known) == 0:
			return fmt.Errorf("the plan of %s has no %s", cluster, what)
		case !slices.Contains(known, word):
			return fmt.Errorf("the plan of %s has no %s %q; it has %s", cluster, what, word, strings.Join(known, ", "))
		}
	}
	return nil
}

func summaryOf(c *status.FleetCluster, a v1alpha1.Approval) string {
	text := fmt.Sprintf("Let %s take %s by this plan", c.Label, a.Version)
	if c.Attempt.Underway() {
		text = fmt.Sprintf("Let %s go on with %s", c.Label, a.Version)
	} else if a.Attempt > 1 {
		text = fmt.Sprintf("Let %s try %s again, as attempt %d", c.Label, a.Version, a.Attempt)
	}
	if len(a.Confirm) > 0 {
		text += ", with " + strings.Join(a.Confirm, " and ") + " confirmed as done"
	}
	if len(a.Accept) > 0 {
		text += ", with " + strings.Join(a.Accept, " and ") + " accepted"
	}
	return text + "."
}

func sorted(words []string) []string { return slices.Compact(slices.Sorted(slices.Values(words))) }
