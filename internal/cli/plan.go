package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/plan"
	"stile.dev/stile/internal/report"
)

func newPlan() *cobra.Command {
	var (
		f      planFlags
		output outputFlags
	)
	cmd := &cobra.Command{
		Use:   "plan [--from SOURCE] --to SOURCE",
		Short: "Write the steps of an upgrade: their order, impact, time and way back",
		Long: `Write the steps of an upgrade as an UpdatePlan: what will happen, in which order,
who feels it and how long it takes. It only reads. The sources are those of
stile check, and stile apply runs the plan.

Each fix that stile can make is a step. What it cannot do is a manual step, and
comes first where it can.

The exit status is 0 with a plan or with nothing to do, 3 if the plan has a step
that blocks it, 4 if a doubt needs --accept, and 1 for bad input.`,
		Example: `  # A release of the current cluster
  stile plan --to cert-manager@1.16.0

  # As a file, to review and then run
  stile plan --to latest-minor --window 'Sat 02:00-06:00' -o yaml > plan.yaml

  # A HelmRelease that Git owns
  stile plan --to kueue@0.9.1 --repo clusters/prod --via pull-request

  # Kubernetes itself: the components first, then the nodes
  stile plan --to-kube-version 1.35`,
		Args: noArguments("name the sides with --from and --to"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := f.open(cmd)
			if err != nil {
				return err
			}
			defer s.close()
			planned, err := f.plan(cmd, s)
			if errors.Is(err, plan.ErrNothingToDo) {
				printError(cmd.ErrOrStderr(), err)
				return nil
			} else if err != nil {
				return err
			}
			err = output.print(cmd, asDocument(planned.Plan), func(w io.Writer, t report.Terminal) error {
				return report.Plan(w, planned.Plan, t)
			})
			if len(planned.Secrets) > 0 && output.format != "table" {
				fmt.Fprintf(cmd.ErrOrStderr(), "The plan leaves out %s. It runs once the Secret %s/%s has each as JSON, "+
					"which stile apply --to sees to.\n", component.Count(len(planned.Secrets), "secret value", "secret values"),
					planned.Plan.Namespace, plan.ValuesSecret(planned.Plan.Name))
			}
			if plan.Blocked(planned.Plan) {
				return cmp.Or(err, exitWith(component.Blocked.ExitCode()))
			}
			return err
		},
	}
	f.add(cmd)
	output.add(cmd)
	return cmd
}

// asDocument has apiVersion come before kind, as people write them.
func asDocument(p *v1alpha1.UpdatePlan) any {
	return struct {
		APIVersion string `json:"apiVersion"`
		*v1alpha1.UpdatePlan
	}{p.APIVersion, p}
}
