package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"stile.dev/stile/internal/report"
	"stile.dev/stile/internal/status"
	"stile.dev/stile/internal/steer"
)

// steerFlags are those of a command that changes a fleet.
type steerFlags struct {
	hubFlags
	dryRun, yes, verbose bool
}

// finish offers the flags that all have, after a command's own, and --fleet where it concerns one.
func (f *steerFlags) finish(cmd *cobra.Command, ofFleet bool) *cobra.Command {
	cmd.Flags().SortFlags = false
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "say what it would do, and change nothing")
	if ofFleet {
		f.addFleet(cmd)
	} else {
		f.add(cmd)
	}
	return cmd
}

// steer reads the hub, says what a change will do, and stores it. It asks first where that approves a plan.
func (f *steerFlags) steer(cmd *cobra.Command, describe func(*status.Hub) (steer.Change, error)) error {
	hub, own, err := f.live(cmd)
	if err != nil {
		return err
	}
	change, err := describe(hub)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	layout := terminalOf(out)
	layout.Verbose = f.verbose
	if err := report.Change(out, change, layout); err != nil || change.Empty() {
		return err
	}
	if f.dryRun {
		fmt.Fprintln(out, "Nothing was changed: this is a dry run.")
		return nil
	}
	if change.Cluster != nil && !f.yes {
		if !atTerminal(cmd) {
			return errors.New("nothing was changed: with no terminal to ask at, pass --yes")
		}
		if err := ask(cmd, "Approve it?"); err != nil {
			return err
		}
	}
	if err := change.Store(cmd.Context(), own, time.Now()); err != nil {
		return err
	}
	fmt.Fprintln(out, "Done.")
	return nil
}

func versionArgument(cmd *cobra.Command, arguments []string) error {
	if len(arguments) != 1 {
		return fmt.Errorf("fleet %s takes one version; kubectl get platformreleases lists them", cmd.Name())
	}
	return nil
}

// notEmpty refuses a flag that was given with no value, as by a variable that is not set: left out, it means more.
func notEmpty(cmd *cobra.Command, flag string) error {
	if given := cmd.Flags().Lookup(flag); given.Changed && given.Value.String() == "" {
		return fmt.Errorf("--%s is empty", flag)
	}
	return nil
}
