package cli

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"stile.dev/stile/internal/report"
	"stile.dev/stile/internal/status"
)

func newFleetWhy() *cobra.Command {
	var f hubReadFlags
	cmd := &cobra.Command{
		Use:   "why CLUSTER",
		Short: "Say what a cluster waits for, and until when",
		Long: `Say in a sentence what a cluster waits for and until when, and then what to
type, if anything. CLUSTER is NAME, or NAMESPACE/NAME where two have one name.

--verbose adds its conditions, the releases that it passes over, its own check
of the release on offer, and its last attempt, step by step.`,
		Example: `  stile fleet why prod-1
  stile fleet why prod-1 --verbose`,
		RunE: func(cmd *cobra.Command, arguments []string) error {
			words := f.words(arguments)
			if len(words) != 1 {
				return errors.New("fleet why takes the name of one cluster; stile fleet status -v lists them")
			}
			hub, err := f.read(cmd)
			if err != nil {
				return err
			}
			c, err := status.OfCluster(hub, words[0])
			if err != nil {
				return err
			}
			return f.output.print(cmd, c, func(w io.Writer, t report.Terminal) error { return report.Why(w, c, t) })
		},
	}
	cmd.Flags().SortFlags = false
	f.addSaved(cmd)
	f.add(cmd)
	f.output.add(cmd)
	cmd.Flags().Lookup("verbose").Usage = "add all that the cluster has reported"
	return cmd
}
