package web

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/machine"
	"stile.dev/stile/internal/status"
	"stile.dev/stile/internal/steer"
)

// consentsOf offers what a plan can be allowed now.
func consentsOf(plan *v1alpha1.UpdatePlan, p *status.Plan) (offers []offer) {
	if p.State.Ended() || plan.Spec.Abort {
		return nil
	}
	add := func(label string, query ...string) {
		offers = append(offers, offer{label, address("/change", append(query, "do", "commence", "plan", plan.Namespace+"/"+plan.Name)...)})
	}
	var accept []string
	for _, violation := range machine.Unaccepted(&plan.Spec, &plan.Status) {
		accept = append(accept, "accept", violation.ID)
	}
	if len(accept) > 0 {
		add("Accept its conduct", accept...)
	}
	if i := p.Current(); i < len(p.Steps) {
		if step := plan.Spec.Steps[i]; step.Action.Manual != nil && !step.Action.Manual.Blocks && !step.Confirmed {
			add("Confirm the step", "confirm", step.ID)
		}
	}
	if i := slices.IndexFunc(plan.Spec.Steps, func(s v1alpha1.Step) bool { return !s.Commence }); i >= 0 {
		add("Commence the next step", "until", plan.Spec.Steps[i].ID)
		if _, end := plan.Spec.Run(i); end < len(plan.Spec.Steps) {
			add("Commence all", "until", plan.Spec.Steps[len(plan.Spec.Steps)-1].ID)
		}
	}
	return offers
}

var consentWords = map[string]string{
	machine.StepCommenced: "This step goes when its turn comes: ", machine.StepConfirmed: "You confirm that this is done: ",
	machine.ViolationAccepted: "This violation holds nothing up: ",
}

func proposeConsent(v *view, query url.Values) (proposal, error) {
	plan, err := v.plan(query.Get("plan"))
	if err != nil {
		return proposal{}, err
	}
	consent := machine.Consent{Until: query.Get("until"), Steps: query["confirm"], Accept: query["accept"]}
	if slices.Contains(slices.Concat(consent.Steps, consent.Accept), "") {
		return proposal{}, errors.New("an empty word names no step and no violation")
	}
	events, err := consent.Give(plan.DeepCopy())
	if err != nil {
		return proposal{}, err
	}
	p := proposal{Summary: "That is so already.", Verb: "Commence", Back: planAddress(plan)}
	if len(events) == 0 {
		return p, nil
	}
	p.Summary = fmt.Sprintf("Let the plan %s go on, from %s to %s.", plan.Name, plan.Spec.Source, plan.Spec.Target)
	p.Seal, p.Course = sealOf(plan), planCourse(plan, new(status.OfPlan(plan, v.Now, v.Vacant)))
	for _, event := range events {
		p.Effects = append(p.Effects, consentWords[event.Reason]+event.Message)
		if event.Reason == machine.StepCommenced {
			p.Warnings = append(p.Warnings, risksOf(plan.Spec.Steps[plan.Spec.StepIndex(event.Step)])...)
		}
	}
	if runner := v.runnerOf(plan); runner != "" {
		p.Warnings = append(p.Warnings, runner)
	}
	p.store = func(ctx context.Context, source Source, seal, _ string) error {
		return source.Allow(ctx, client.ObjectKeyFromObject(plan), consent, func(fresh *v1alpha1.UpdatePlan) error {
			if sealOf(fresh) != seal {
				return steer.ErrOutdated
			}
			return nil
		})
	}
	return p, nil
}

func risksOf(step v1alpha1.Step) (risks []string) {
	if !step.Reversible {
		risks = append(risks, "The step "+step.ID+" cannot be undone.")
	}
	for _, down := range step.Impact.Outages {
		risks = append(risks, fmt.Sprintf("The step %s takes the %s %s down.", step.ID, down.Kind, down.Name))
	}
	if step.Impact.Users == v1alpha1.MajorImpact || step.Impact.Workloads == v1alpha1.MajorImpact {
		risks = append(risks, "The step "+step.ID+" has a major impact. "+strings.Join(step.Impact.Info, " "))
	}
	return risks
}

// sealOf changes with any edit of a plan's spec and with any new violation, and not with its progress.
func sealOf(plan *v1alpha1.UpdatePlan) string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendln(nil, plan.UID, plan.Generation, len(plan.Status.Violations))))
}
