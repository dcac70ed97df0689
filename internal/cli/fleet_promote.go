package cli

import (
	"github.com/spf13/cobra"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/status"
	"stile.dev/stile/internal/steer"
)

func newFleetPromote() *cobra.Command {
	var f steerFlags
	var to string
	cmd := &cobra.Command{
		Use:   "promote VERSION",
		Short: "Move a release to a more proven channel",
		Long: `Move a release one channel up: from edge to candidate, or from candidate to
stable. The clusters that then see it take it wave by wave, in every fleet.`,
		Example: `  stile fleet promote 1.5.0
  stile fleet promote 1.5.0 --to stable`,
		Args: versionArgument,
		RunE: func(cmd *cobra.Command, arguments []string) error {
			return f.steer(cmd, func(hub *status.Hub) (steer.Change, error) {
				return steer.Promote(hub, arguments[0], v1alpha1.Channel(to))
			})
		},
	}
	cmd.Flags().StringVar(&to, "to", "", "the `channel`: candidate or stable (default: the next)")
	complete(cmd, "to", string(v1alpha1.Candidate), string(v1alpha1.Stable))
	return f.finish(cmd, false)
}

func newFleetWithdraw() *cobra.Command {
	var f steerFlags
	var undo bool
	cmd := &cobra.Command{
		Use:   "withdraw VERSION",
		Short: "Offer a release to no more clusters",
		Long: `Offer a release no more, in any fleet. A plan for it that is under way ends
before its next step. Nothing is undone, and clusters that run it stay on it.`,
		Example: `  stile fleet withdraw 1.5.0
  stile fleet withdraw 1.5.0 --undo`,
		Args: versionArgument,
		RunE: func(cmd *cobra.Command, arguments []string) error {
			return f.steer(cmd, func(hub *status.Hub) (steer.Change, error) {
				if undo {
					return steer.Reinstate(hub, arguments[0])
				}
				return steer.Withdraw(hub, arguments[0])
			})
		},
	}
	cmd.Flags().BoolVar(&undo, "undo", false, "offer it again")
	return f.finish(cmd, false)
}
