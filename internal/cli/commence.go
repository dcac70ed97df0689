package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/machine"
	"stile.dev/stile/internal/report"
)

// consentFlags say how much of a plan may go ahead.
type consentFlags struct {
	all       bool
	until     string
	skipGates []string
}

func (f *consentFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.until, "until", "", "commence the steps up to this `id`, and it too")
	cmd.Flags().StringSliceVar(&f.skipGates, "skip-gate", nil, "pass a `gate` that is closed, and audit that: "+
		strings.Join(wordsOf(machine.AllGates), ", "))
	complete(cmd, "skip-gate", wordsOf(machine.AllGates)...)
}

func (f *consentFlags) consent() (consent machine.Consent, err error) {
	// --until narrows what --yes agrees to.
	consent = machine.Consent{All: f.all && f.until == "", Until: f.until}
	for _, word := range f.skipGates {
		if !slices.Contains(machine.AllGates, v1alpha1.Gate(word)) {
			return consent, fmt.Errorf("--skip-gate: %q is none of %s", word, strings.Join(wordsOf(machine.AllGates), ", "))
		}
		consent.SkipGates = append(consent.SkipGates, v1alpha1.Gate(word))
	}
	return consent, nil
}

func newCommence() *cobra.Command {
	var stored storedFlags
	var flags consentFlags
	var runs runFlags
	var accept []string
	cmd := &cobra.Command{
		Use:   "commence PLAN [STEP...]",
		Short: "Let steps of a plan go, or confirm one that was done by hand",
		Long: `Let steps of a stored plan go: those that you name, or else the next one. Steps
that are joined go together. Naming a manual step confirms that it is done, and
nothing else does.

It only edits the plan. The controller runs it, or else stile apply PLAN.`,
		Example: `  stile commence prod-2026.12.0
  stile commence prod-2026.12.0 --until kiln-upgrade

  # Go on after a breach of conduct, or past a gate in an incident
  stile commence prod-2026.12.0 --accept degraded:kiln
  stile commence prod-2026.12.0 --skip-gate window`,
		Args: func(cmd *cobra.Command, arguments []string) error {
			return planArgument(cmd, arguments[:min(1, len(arguments))])
		},
		RunE: func(cmd *cobra.Command, arguments []string) error {
			consent, err := flags.consent()
			if err != nil {
				return err
			}
			consent.Steps, consent.Accept = arguments[1:], accept
			if slices.Contains(slices.Concat(arguments, accept), "") {
				return errors.New("an empty word names no step and no violation")
			}
			consent.Next = !consent.All && consent.Until == "" && len(consent.Steps)+len(accept)+len(consent.SkipGates) == 0
			return stored.withPlan(cmd, arguments[0], &runs, "", func(r *running, plan *v1alpha1.UpdatePlan) error {
				return r.commence(plan, consent)
			})
		},
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().BoolVar(&flags.all, "all", false, "commence every step")
	flags.add(cmd)
	cmd.Flags().StringSliceVar(&accept, "accept", nil, "accept a `violation` of conduct: its id, RULE:COMPONENT or RULE")
	stored.add(cmd)
	runs.addAudit(cmd)
	return cmd
}

func (r *running) commence(plan *v1alpha1.UpdatePlan, consent machine.Consent) error {
	plan, events, err := r.allow(plan, consent)
	if err != nil {
		return err
	}
	if r.output.format != "table" {
		return r.print(plan)
	}
	lines := []string{"That was so already."}
	for i, event := range events {
		lines = append(lines[:i], strings.TrimSpace(event.Reason+" "+event.Step)+": "+event.Message)
	}
	if plan.Spec.ServiceAccountName == "" && !plan.Status.Status.Ended() {
		lines = append(lines, "Unless a run is under way, go on with: stile apply "+plan.Name)
	}
	for _, line := range lines {
		fmt.Fprintln(r.cmd.OutOrStdout(), report.Plain(line))
	}
	return nil
}
