package cli

import (
	"cmp"
	"errors"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/machine"
	"stile.dev/stile/internal/run"
)

func newAbort() *cobra.Command {
	var stored storedFlags
	var runs runFlags
	var repo string
	cmd := &cobra.Command{
		Use:   "abort PLAN",
		Short: "End a plan, and free the cluster",
		Long: `End a plan between steps, or at one that is only waiting, and free the cluster.
A step that is changing something cannot be cancelled, so it is finished first.
What the plan has suspended is resumed, and what it has cordoned is uncordoned.
Nothing is undone: stile rollback does that.

The exit status is 0 once the plan has ended, and 2 if a step is still under way
after --wait. The abort stands all the same.`,
		Args: planArgument,
		RunE: func(cmd *cobra.Command, arguments []string) error {
			return stored.withPlan(cmd, arguments[0], &runs, repo, (*running).abort)
		},
	}
	cmd.Flags().SortFlags = false
	stored.add(cmd)
	addRepo(cmd, &repo)
	runs.add(cmd)
	return cmd
}

func addRepo(cmd *cobra.Command, repo *string) {
	cmd.Flags().StringVar(repo, "repo", "", "the `folder` of the repository that holds the pins")
}

func (r *running) abort(plan *v1alpha1.UpdatePlan) (err error) {
	key, began := client.ObjectKeyFromObject(plan), time.Now()
	if !plan.Status.Status.Ended() {
		plan, _, err = r.allow(plan, machine.Consent{Abort: true})
	}
	for told := false; err == nil && !plan.Status.Status.Ended(); told = true {
		var left *v1alpha1.UpdatePlan
		left, err = r.drive(plan)
		held, isHeld := errors.AsType[*run.HeldError](err)
		if !isHeld {
			plan = left
			break
		}
		if !told {
			r.Say("Waiting for " + held.Holder + " to end the plan")
		}
		if plan, err = r.find(key); time.Since(began) > r.Patience {
			break
		}
	}
	switch {
	case err != nil:
		return err
	case plan.Status.Status.Ended():
		return r.print(plan)
	}
	return cmp.Or(r.print(plan), exitWith(exitWaits))
}
