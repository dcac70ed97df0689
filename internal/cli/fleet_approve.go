package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"stile.dev/stile/internal/status"
	"stile.dev/stile/internal/steer"
)

func newFleetApprove() *cobra.Command {
	var f steerFlags
	var consent steer.Consent
	var wave string
	cmd := &cobra.Command{
		Use:   "approve VERSION (--wave WAVE | --cluster CLUSTER)",
		Short: "Let a wave take a release, or a cluster run its plan",
		Long: `With --wave, let a wave take a release: one that is manual, or that follows a
wave which has proved nothing. It may be approved before its turn.

With --cluster, show the plan that a cluster waits with, and what its check has
found, and ask. The approval is of that very plan, and lapses if it changes.
The cluster still waits for its wave and its window. This also tries a failed
plan again, and lets one go on that waits at a manual step or a violation.`,
		Example: `  stile fleet approve 1.5.0 --wave prod
  stile fleet approve 1.5.0 --cluster prod-1

  # Once its plan has begun
  stile fleet approve 1.5.0 --cluster prod-1 --confirm kiln-rotate-keys`,
		Args: versionArgument,
		RunE: func(cmd *cobra.Command, arguments []string) error {
			switch consent.Version = arguments[0]; {
			case (wave == "") == (consent.Cluster == ""):
				return errors.New("fleet approve takes either --wave or --cluster; stile fleet status says what waits")
			case wave != "" && len(consent.Confirm)+len(consent.Accept) > 0:
				return errors.New("--confirm and --accept are for one cluster's plan, with --cluster")
			}
			return f.steer(cmd, func(hub *status.Hub) (steer.Change, error) {
				if wave != "" {
					return steer.ApproveWave(hub, f.fleet, consent.Version, wave, consent.Reason)
				}
				return steer.ApproveCluster(hub, consent)
			})
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&wave, "wave", "", "the `wave` that may start")
	flags.StringVar(&consent.Cluster, "cluster", "", "the `cluster` whose plan may run")
	flags.StringSliceVar(&consent.Confirm, "confirm", nil, "confirm that a manual `step` of its plan is done")
	flags.StringSliceVar(&consent.Accept, "accept", nil, "accept a `violation` of conduct, by its id")
	flags.StringVar(&consent.Reason, "reason", "", "keep this `text` with the approval")
	flags.BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "fold nothing of the plan")
	return f.finish(cmd, true)
}

func newFleetExpedite() *cobra.Command {
	var f steerFlags
	var wave, reason string
	cmd := &cobra.Command{
		Use:   "expedite VERSION --reason TEXT",
		Short: "Cut a release's burn-in short, for an urgent fix",
		Long: `Cut a release's burn-in short, in one wave or in all. A wave is then done as
soon as its clusters have been seen to be healthy. Checks, approvals, windows
and failure budgets still hold.

Your name, the time and the reason are kept in the Fleet.`,
		Example: `  stile fleet expedite 1.4.2-hotfix.1 --reason "Closes the hole in the ingress"
  stile fleet expedite 1.5.0 --wave canary --reason "Soaked in staging"`,
		Args: versionArgument,
		RunE: func(cmd *cobra.Command, arguments []string) error {
			if reason == "" {
				return errors.New("fleet expedite needs a --reason, which is kept in the Fleet")
			}
			if err := notEmpty(cmd, "wave"); err != nil {
				return err
			}
			return f.steer(cmd, func(hub *status.Hub) (steer.Change, error) {
				return steer.Expedite(hub, f.fleet, arguments[0], wave, reason)
			})
		},
	}
	cmd.Flags().StringVar(&reason, "reason", "", "why, as `text`")
	cmd.Flags().StringVar(&wave, "wave", "", "only this `wave`'s burn-in")
	return f.finish(cmd, true)
}
