package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/plan"
	"stile.dev/stile/internal/report"
)

func newRollback() *cobra.Command {
	var stored storedFlags
	var runs runFlags
	var flags consentFlags
	var repo string
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "rollback PLAN",
		Short: "Plan the way back from a plan that has run, and run it",
		Long: `Plan the way back from what a plan has done, show it, ask, and run it as stile
apply would. It waits for neither health nor a maintenance window, and goes back
no further than a step that is one-way.

The exit statuses are those of stile apply.`,
		Example: `  stile rollback prod-2026.12.0 --dry-run
  stile rollback prod-2026.12.0 --yes`,
		Args: planArgument,
		RunE: func(cmd *cobra.Command, arguments []string) error {
			consent, err := flags.consent()
			if err != nil {
				return err
			}
			return stored.withPlan(cmd, arguments[0], &runs, repo, func(r *running, done *v1alpha1.UpdatePlan) error {
				if done.Status.StartedAt != nil && !done.Status.Status.Ended() && !dryRun {
					return fmt.Errorf("the plan %[1]s has not ended: first run stile abort %[1]s", done.Name)
				}
				back, err := plan.WayBack(done)
				if err != nil {
					return err
				}
				if dryRun {
					return stored.output.print(cmd, back, func(w io.Writer, t report.Terminal) error { return report.Plan(w, back, t) })
				}
				return r.submit(draft{plan: back}, consent)
			})
		},
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only print the plan")
	addYes(cmd, &flags)
	stored.add(cmd)
	addRepo(cmd, &repo)
	runs.add(cmd)
	return cmd
}
