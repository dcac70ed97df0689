// Package cli wires the commands: flags in, a report out. It has a file per command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"stile.dev/stile/internal/report"
	"stile.dev/stile/internal/secret"
)

// An exitCode ends a command that has printed its result, with a status other than 0.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit status ", int(c)) }

// exitWith returns the error that makes the command exit with a status.
func exitWith(status int) error {
	if status == 0 {
		return nil
	}
	return exitCode(status)
}

// Main runs stile on the process's arguments, and returns its exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	return Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
}

// Run runs one command.
func Run(ctx context.Context, arguments []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := NewRoot()
	asPlugin(root)
	root.SetArgs(arguments)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if status, isStatus := errors.AsType[exitCode](err); isStatus || err == nil {
		return int(status)
	}
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	printError(stderr, err)
	return 1
}

func printError(stderr io.Writer, err error) {
	lead := "stile: "
	for line := range strings.SplitSeq(strings.TrimSpace(secret.WithoutLogin(err.Error())), "\n") {
		fmt.Fprintln(stderr, lead+report.Plain(line))
		lead = "  "
	}
}

// NewRoot returns the tree of commands.
func NewRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "stile",
		Short: "Tell whether an upgrade of Kubernetes operators and add-ons is safe",
		Long: `stile tells whether an upgrade of your operators and add-ons is safe before you
run it, why not, and what to type first. Try it with "stile demo".`,
		SilenceUsage: true, SilenceErrors: true, Version: version(),
	}
	root.SetVersionTemplate("stile {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(
		newCheck(),
		newPlan(),
		newApply(),
		newCommence(),
		newAbort(),
		newRollback(),
		newRehearse(),
		newStatus(),
		newWatch(),
		newDashboard(),
		newList(),
		newBump(),
		newExplain(),
		newCRDs(),
		newRecords(),
		newRecipe(),
		newDemo(),
		newBundle(),
		newFleet(),
		newController(),
		newVersion(),
	)
	return root
}
