package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"stile.dev/stile/internal/conduct"
	"stile.dev/stile/internal/report"
)

type watchFlags struct {
	observeFlags
	output                         outputFlags
	record, exceptions             string
	replay, components, timeLimits []string
	settle                         time.Duration
	limits                         conduct.Limits
}

func newWatch() *cobra.Command {
	var f watchFlags
	cmd := &cobra.Command{
		Use:   "watch [--record FILE] [-- COMMAND...]",
		Short: "Judge whether components behave during an upgrade",
		Long: `Follow a cluster while a command runs, or until Ctrl-C, and hold each component
to the rules of conduct: it stays available and undegraded, says when it is
progressing and only then, and is done in time. stile explain has each rule.
With --replay, judge recordings instead, and sum up each component over them.

It only reads. The command's output goes to standard error.

The exit status is 3 if the command failed, or else 2 for a violation, 4 if part
of the upgrade was not observed, and 0 for good conduct. 1 is bad input.`,
		Example: `  stile watch --record upgrade.jsonl -- helm upgrade kiln ./kiln --wait
  stile watch --replay upgrade.jsonl -o html > timeline.html

  # Compliance over many runs, for CI
  stile watch --replay runs/*.jsonl --exceptions exceptions.yaml -o junit`,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.record, "record", "", "write what is observed to this `file`")
	flags.DurationVar(&f.settle, "settle", 0, "go on watching for this long after the command")
	flags.StringArrayVar(&f.replay, "replay", nil, "judge this recording `file`, and any after it; - is standard input")
	flags.StringVar(&f.exceptions, "exceptions", "", "let the violations that this `file` names pass")
	flags.StringSliceVar(&f.components, "component", nil, "judge only the components with these `names`")
	flags.StringSliceVar(&f.timeLimits, "time-limit", nil,
		"the `time` that a version change may take, as 30m or COMPONENT=30m (default 20m)")
	flags.DurationVar(&f.limits.NodeChange, "node-time-limit", conduct.DefaultNodeChange,
		"that time for a component that updates nodes")
	flags.IntVar(&f.limits.LargeCluster, "large-cluster", conduct.DefaultLargeCluster,
		"from this many `nodes` on, times are not judged")
	f.add(cmd)
	f.output.add(cmd, "junit", "html")
	return cmd
}

func (f *watchFlags) run(cmd *cobra.Command, arguments []string) (err error) {
	if err := cmp.Or(f.checkUse(cmd, arguments), f.readLimits()); err != nil {
		return err
	}
	var exceptions []conduct.Exception
	if f.exceptions != "" {
		if exceptions, err = conduct.ReadExceptions(f.exceptions); err != nil {
			return err
		}
	}
	var upgrades []conduct.Upgrade
	if len(f.replay) > 0 {
		upgrades, err = f.replayAll(cmd, append(f.replay, arguments...))
	} else {
		upgrades, err = f.live(cmd, arguments)
	}
	if len(upgrades) == 0 {
		return err
	}
	// What was judged is printed even if it could not be recorded.
	r := conduct.NewReport(upgrades, exceptions, time.Now())
	return cmp.Or(f.print(cmd, r), err, exitWith(r.Verdict.ExitCode()))
}

func (f *watchFlags) checkUse(cmd *cobra.Command, arguments []string) error {
	if len(f.replay) == 0 {
		switch {
		case len(arguments) > 0 && cmd.ArgsLenAtDash() != 0:
			return errors.New("a command goes after --, and a recording after --replay")
		case f.settle != 0 && len(arguments) == 0:
			return errors.New("--settle follows a command, and there is none after --")
		}
		return nil
	}
	for _, name := range []string{"record", "settle", "mapping", "namespace"} {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s is for a cluster, and cannot go with --replay", name)
		}
	}
	if cmd.ArgsLenAtDash() >= 0 {
		return errors.New("--replay runs no command")
	}
	return nil
}

func (f *watchFlags) readLimits() error {
	if f.limits.NodeChange <= 0 || f.limits.LargeCluster <= 0 || f.settle < 0 {
		return errors.New("--node-time-limit and --large-cluster must be above 0, and --settle not below it")
	}
	f.limits.Of = map[string]time.Duration{}
	for _, word := range f.timeLimits {
		at := strings.LastIndex(word, "=")
		limit, err := time.ParseDuration(word[at+1:])
		switch {
		case err != nil || limit <= 0 || at == 0:
			return fmt.Errorf("--time-limit: %q is not a time such as 30m, or COMPONENT=30m", word)
		case at < 0:
			f.limits.Change = limit
		default:
			f.limits.Of[word[:at]] = limit
		}
	}
	return nil
}

func (f *watchFlags) replayAll(cmd *cobra.Command, paths []string) (upgrades []conduct.Upgrade, _ error) {
	for _, path := range paths {
		err := withInput(cmd, path, func(name string, r io.Reader) error {
			u, err := conduct.Replay(cmd.Context(), name, r, conduct.NewJudge(f.limits, f.components...))
			upgrades = append(upgrades, u)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return upgrades, nil
}

func (f *watchFlags) print(cmd *cobra.Command, r conduct.Report) error {
	switch f.output.format {
	case "junit":
		return report.ConductJUnit(cmd.OutOrStdout(), r)
	case "html":
		return report.ConductHTML(cmd.OutOrStdout(), r)
	}
	return f.output.print(cmd, r, func(w io.Writer, t report.Terminal) error { return report.Conduct(w, r, t) })
}
