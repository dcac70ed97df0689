package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/status"
	"stile.dev/stile/internal/steer"
)

func newFleetPin() *cobra.Command {
	var f steerFlags
	var wave string
	cmd := &cobra.Command{
		Use:   "pin (CLUSTER... | --wave WAVE) VERSION",
		Short: "Hold clusters or a wave at a version",
		Long: `Hold clusters, or a whole wave, at a version. They still take its hotfixes. A
cluster's pin wins over its wave's, and that over its channel. A pin downgrades
nothing.`,
		Example: `  stile fleet pin prod-1 prod-2 1.4.2
  stile fleet pin --wave prod 1.4.2`,
		RunE: func(cmd *cobra.Command, arguments []string) error {
			last := len(arguments) - 1
			if last < 0 || (last == 0) == (wave == "") {
				return errors.New("fleet pin takes clusters or else --wave, and then a version")
			}
			return f.steer(cmd, func(hub *status.Hub) (steer.Change, error) {
				if wave != "" {
					return steer.PinWave(hub, f.fleet, wave, arguments[last])
				}
				return steer.Pin(hub, arguments[:last], arguments[last])
			})
		},
	}
	cmd.Flags().StringVar(&wave, "wave", "", "pin this `wave`")
	return f.finish(cmd, true)
}

func newFleetUnpin() *cobra.Command {
	var f steerFlags
	var wave string
	cmd := &cobra.Command{
		Use:   "unpin (CLUSTER... | --wave WAVE)",
		Short: "Clear the pins of clusters or of a wave",
		Long: `Clear the pins of clusters, or of a wave. They follow their channels again, and
start at once on a release that their wave has been let go for.`,
		Example: `  stile fleet unpin prod-1 --dry-run
  stile fleet unpin --wave prod`,
		RunE: func(cmd *cobra.Command, arguments []string) error {
			if (len(arguments) == 0) == (wave == "") {
				return errors.New("fleet unpin takes clusters or else --wave")
			}
			return f.steer(cmd, func(hub *status.Hub) (steer.Change, error) {
				if wave != "" {
					return steer.UnpinWave(hub, f.fleet, wave)
				}
				return steer.Unpin(hub, arguments)
			})
		},
	}
	cmd.Flags().StringVar(&wave, "wave", "", "unpin this `wave`")
	return f.finish(cmd, true)
}

func newFleetChannel() *cobra.Command {
	var f steerFlags
	return f.finish(&cobra.Command{
		Use:   "channel CLUSTER... CHANNEL",
		Short: "Have clusters follow the stable, candidate or edge channel",
		Long: `Have clusters follow a channel. stable sees stable releases, candidate sees its
own too, and edge sees all. A cluster that is ahead of its new channel stays
where it is until that catches up.`,
		Example: `  stile fleet channel canary-1 canary-2 candidate`,
		RunE: func(cmd *cobra.Command, arguments []string) error {
			last := len(arguments) - 1
			if last < 1 {
				return errors.New("fleet channel takes clusters, and then stable, candidate or edge")
			}
			return f.steer(cmd, func(hub *status.Hub) (steer.Change, error) {
				return steer.Channel(hub, arguments[:last], v1alpha1.Channel(arguments[last]))
			})
		},
	}, false)
}
