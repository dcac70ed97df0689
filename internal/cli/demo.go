package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"stile.dev/stile/examples"
)

// demoLines are run as they are shown.
var demoLines = []string{
	"recipe --data platform --criteria channel=stable -o before.yaml",
	"recipe --data platform --criteria channel=next -o after.yaml",
	"check --from before.yaml --to after.yaml --kube-version 1.34.0",
	"plan --from before.yaml --to after.yaml --kube-version 1.34.0 \\\n    " +
		"--data platform --cluster demo --accept values-ignored:queue-ui",
}

func newDemo() *cobra.Command {
	var output outputFlags
	var live bool
	var fleet fleetDemoFlags
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Check and plan an upgrade of an example platform; needs no cluster and no network",
		Long: `Resolve two recipes from a catalog of five invented components, then check and
plan the upgrade between them. The catalog is in stile's source, under
examples/platform. Any format but the table has the check alone.
The exit status is 0.

With --live, the old side is installed on a throwaway control plane with
simulated nodes, and the plan is run there. That needs kube-apiserver, the
controller manager and the scheduler, which are fetched once if they are missing.

With --fleet, the dashboard is served on a simulated fleet, which stile's own
decisions drive at a minute to the second, until you interrupt it.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := fleet.check(cmd); err != nil {
				return err
			}
			if fleet.wanted {
				return fleet.run(cmd)
			}
			if live && output.format != "table" {
				return errors.New("--live has no output format but the table")
			}
			leave, err := enterExample()
			if err != nil {
				return err
			}
			defer leave()
			if live {
				return runLiveDemo(cmd, &output)
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "An invented platform, checked and planned as by:\n  stile %s\n\n",
				strings.Join(demoLines, "\n  stile "))
			for _, line := range demoLines {
				arguments := strings.Fields(strings.ReplaceAll(line, `\`, ""))
				switch {
				case arguments[0] == "plan" && output.format != "table":
					continue
				case arguments[0] == "plan":
					fmt.Fprint(cmd.OutOrStdout(), "\nThe plan, once queue-ui's lost value is accepted:\n\n")
					arguments = append(arguments, "--offline", fmt.Sprint("--verbose=", output.verbose))
				case arguments[0] == "check":
					arguments = append(arguments, "--offline", "--fail-on=none", "--output="+output.format,
						fmt.Sprint("--verbose=", output.verbose))
				}
				status := Run(cmd.Context(), arguments, cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr())
				if status != 0 {
					return exitWith(status)
				}
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&live, "live", false, "run the plan on a throwaway control plane")
	fleet.add(cmd)
	output.add(cmd, documentFormats...)
	return cmd
}

// enterExample makes a temporary copy of the examples the current folder, so that the report's paths are short.
func enterExample() (leave func(), err error) {
	dir, err := os.MkdirTemp("", "stile-demo-")
	if err != nil {
		return nil, err
	}
	before, _ := os.Getwd() // with none, there is nowhere to go back to
	leave = func() {
		_ = os.Chdir(before)
		_ = os.RemoveAll(dir)
	}
	if err = os.CopyFS(dir, examples.Platform); err == nil {
		err = os.Chdir(dir)
	}
	if err != nil {
		leave()
	}
	return leave, err
}
