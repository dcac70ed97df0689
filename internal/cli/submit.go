package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/controller"
	"stile.dev/stile/internal/machine"
	"stile.dev/stile/internal/report"
	"stile.dev/stile/internal/run"
)

func addYes(cmd *cobra.Command, flags *consentFlags) {
	cmd.Flags().BoolVarP(&flags.all, "yes", "y", false, "commence every step without asking")
	flags.add(cmd)
}

// A draft is a plan as the user has brought it.
type draft struct {
	plan *v1alpha1.UpdatePlan
	// secrets holds the values that the plan refers to, by their keys.
	secrets map[string][]byte
	// fresh says that it was made just now, so that an earlier run of the same steps is not this one.
	fresh bool
}

// submit shows a plan, asks, stores it and runs it.
func (r *running) submit(d draft, consent machine.Consent) error {
	ctx := r.cmd.Context()
	submission, err := run.Submission{Plan: d.plan, Stored: true}, run.OnCluster(ctx, r.Own, d.plan)
	if d.plan.UID == "" && err == nil {
		submission, err = run.Place(ctx, r.Own, d.plan, d.fresh)
	}
	if err != nil {
		return err
	}
	plan := submission.Plan
	if plan.Status.Status.Ended() {
		return r.ranAlready(plan, d)
	}
	if err := r.vacant(plan); err != nil {
		return err
	}
	if consent, err = r.agree(submission, consent); err != nil {
		return err
	}
	if err := submission.Store(ctx, r.Own); err != nil {
		return err
	}
	if err := r.Supply(ctx, submission.Plan, d.secrets); err != nil {
		return err
	}
	r.Agreed = submission.Plan
	if plan, _, err = r.allow(submission.Plan, consent); err != nil {
		return err
	}
	if i := plan.Spec.StepIndex(consent.Until); i >= 0 {
		if _, end := plan.Spec.Run(i); end < len(plan.Spec.Steps) {
			r.Until = plan.Spec.Steps[end].ID
		}
	}
	if plan, err = r.drive(plan); err != nil {
		return r.leftToController(submission.Plan, err)
	}
	asked := plan.Status.Status == v1alpha1.Paused || r.Until != "" && plan.Status.Step == r.Until
	return cmp.Or(r.print(plan), exitOf(plan, asked))
}

// ranAlready answers for a plan that has ended, unless its success would pass for that of something not done.
func (r *running) ranAlready(plan *v1alpha1.UpdatePlan, d draft) error {
	if err := r.StillHolds(r.cmd.Context(), plan, d.secrets); err != nil {
		return fmt.Errorf("the plan %s has run already, and %w: make a new plan", plan.Name, err)
	}
	r.Say("The plan " + plan.Name + " has run already, so nothing was done now.")
	return cmp.Or(r.print(plan), exitOf(plan, false))
}

// leftToController turns the error of a run that has lost its own plan to the controller into a wait.
func (r *running) leftToController(plan *v1alpha1.UpdatePlan, err error) error {
	held, isHeld := errors.AsType[*run.HeldError](err)
	if !isHeld || !controller.IsHolder(held.Holder) || held.Plan != client.ObjectKeyFromObject(plan) {
		return err
	}
	follow := "stile status " + planWords(plan) + " --watch"
	r.Say("The controller has the plan " + plan.Name + ", and runs the steps that are commenced. Follow it with: " + follow)
	if plan, err = r.find(held.Plan); err != nil {
		return err
	}
	return cmp.Or(r.print(plan), exitOf(plan, false))
}

// vacant refuses a plan before it is stored, where the cluster is another's.
func (r *running) vacant(plan *v1alpha1.UpdatePlan) error {
	occupant, holder, err := r.Occupant(r.cmd.Context())
	if err != nil || occupant == nil || occupant.UID == plan.UID {
		return err
	}
	return &run.HeldError{Holder: holder, Plan: client.ObjectKeyFromObject(occupant)}
}

// agree shows a plan that has not begun, and asks about what neither the flags nor an earlier commence have settled.
func (r *running) agree(submission run.Submission, consent machine.Consent) (machine.Consent, error) {
	plan, out := submission.Plan, r.cmd.ErrOrStderr()
	trial := plan.DeepCopy()
	if _, err := consent.Give(trial); err != nil {
		return consent, err
	}
	rest := trial.Spec.Steps[min(machine.Current(&trial.Status), len(trial.Spec.Steps)):]
	asks := len(rest) > 0 && !rest[0].Commence && consent.Until == "" && !plan.Spec.Abort
	if plan.Status.StartedAt == nil || asks {
		if err := report.Plan(out, plan, terminalOf(out)); err != nil {
			return consent, err
		}
		fmt.Fprintln(out)
	}
	if !asks {
		return consent, nil
	}
	if !atTerminal(r.cmd) {
		return consent, errors.New("nothing was changed: with no terminal to ask at, pass --yes or --until STEP")
	}
	if submission.NeedsCRD {
		fmt.Fprintln(out, "The run keeps its state in the cluster, so it installs the CRD updateplans.stile.dev.")
	}
	waiting := slices.DeleteFunc(slices.Clone(rest), func(s v1alpha1.Step) bool { return s.Commence })
	err := ask(r.cmd, fmt.Sprintf("Commence %s on %s?", component.Count(len(waiting), "step", "steps"), report.Plain(r.Site.Config.Host)))
	consent.All = err == nil
	return consent, err
}
