package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"stile.dev/stile/internal/web"
	"stile.dev/stile/internal/web/demo"
)

type fleetDemoFlags struct {
	servingFlags
	wanted   bool
	clusters int
}

func (f *fleetDemoFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.wanted, "fleet", false, "serve the dashboard on a simulated fleet")
	cmd.Flags().IntVar(&f.clusters, "clusters", 48, "the `number` of clusters in the simulated fleet")
	f.servingFlags.add(cmd)
}

// check refuses a flag that would have no effect.
func (f *fleetDemoFlags) check(cmd *cobra.Command) error {
	for _, name := range []string{"clusters", "listen", "allow-changes"} {
		if !f.wanted && cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s goes only with --fleet", name)
		}
	}
	for _, name := range []string{"live", "output", "verbose"} {
		if f.wanted && cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s cannot go with --fleet", name)
		}
	}
	if f.clusters < 0 || f.clusters > demo.MostClusters {
		return fmt.Errorf("--clusters: the demo has 0 to %d, and not %d", demo.MostClusters, f.clusters)
	}
	return nil
}

func (f *fleetDemoFlags) run(cmd *cobra.Command) error {
	listener, err := f.listen()
	if err != nil {
		return err
	}
	defer listener.Close()
	progress := newStatusLine(cmd)
	progress.show("Simulating the fleet's past")
	fleet, err := demo.New(cmd.Context(), f.clusters, time.Now())
	if progress.show(""); err != nil {
		return err
	}
	return f.serve(cmd, listener, web.Options{Source: fleet, Place: "a simulated fleet", Simulated: true}, fleet.Run)
}
