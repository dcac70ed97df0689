package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"stile.dev/stile/internal/status"
	"stile.dev/stile/internal/steer"
)

func newFleetPause() *cobra.Command {
	var f steerFlags
	return f.finish(&cobra.Command{
		Use:   "pause",
		Short: "Start no upgrade, and pause those that are under way",
		Long: `Start no upgrade in a fleet, and have those that are under way pause before
their next step. The way back from a failure is not held up, and burn-ins go on.`,
		RunE: func(cmd *cobra.Command, arguments []string) error {
			if len(arguments) > 0 {
				return errors.New("fleet pause is for a whole fleet, which --fleet names; pin holds a cluster, and withdraw a release")
			}
			return f.steer(cmd, func(hub *status.Hub) (steer.Change, error) { return steer.Pause(hub, f.fleet) })
		},
	}, true)
}

func newFleetResume() *cobra.Command {
	var f steerFlags
	var reason string
	cmd := &cobra.Command{
		Use:   "resume [VERSION]",
		Short: "End a fleet's pause, or lift a release's halt",
		Long: `With no version, end a fleet's pause.

With one, lift the halt of that release in every fleet. Its failures so far no
longer count toward a budget. The clusters that have failed stay as they are
until their plans are approved again.`,
		Example: `  stile fleet resume
  stile fleet resume 1.5.0 --reason "canary-2 had a full disk"`,
		RunE: func(cmd *cobra.Command, arguments []string) error {
			switch {
			case len(arguments) > 1:
				return errors.New("fleet resume takes one version, or none")
			case len(arguments) == 0 && reason != "":
				return errors.New("--reason is for lifting a halt, so name the version")
			case len(arguments) == 1 && f.fleet != "":
				return errors.New("a release is halted and resumed in every fleet, so leave --fleet out")
			}
			return f.steer(cmd, func(hub *status.Hub) (steer.Change, error) {
				if len(arguments) == 0 {
					return steer.Unpause(hub, f.fleet)
				}
				return steer.Resume(hub, arguments[0], reason)
			})
		},
	}
	cmd.Flags().StringVar(&reason, "reason", "", "keep this `text` with the lifting of the halt")
	return f.finish(cmd, true)
}
