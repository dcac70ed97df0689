package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"stile.dev/stile/internal/catalog"
	"stile.dev/stile/internal/gate"
	"stile.dev/stile/internal/record"
	"stile.dev/stile/internal/report"
)

type lintFlags struct {
	accessFlags
	pinned    []string
	since     string
	crdWindow bool
}

func newRecordsLint() *cobra.Command {
	var output outputFlags
	var l lintFlags
	cmd := &cobra.Command{
		Use:   "lint PATH... | --data FOLDER [--since REF]",
		Short: "Find the faults of upgrade records",
		Long: `Print every fault of the records in each file, or under each folder, with its
line and rule. It judges their form, never a verdict.

With --data it holds a catalog's records to its registry and pins. With --since
too, each pin that rose since that Git ref needs a transition, and it prints
the questions that the bump reopens with what the charts show.

The exit status is 1 with a fault, and 0 with none or with advice alone.`,
		Example: `  stile records lint records/

  # Also: no safe reaches past the pin, and no start below it is left out
  stile records lint records/kiln.yaml --pin kiln@2.4.0

  # In a catalog's CI: no pin rises without a record
  stile records lint --data catalog --since origin/main`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			found, err := l.lint(cmd, paths)
			if err != nil {
				return err
			}
			result := report.NewLint(found)
			err = output.print(cmd, result, func(w io.Writer, t report.Terminal) error { return report.LintTable(w, result, t) })
			if err != nil {
				return err
			}
			return exitWith(min(len(found.Faults), 1))
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&l.pinned, "pin", nil, "the version that a component is pinned at, as `NAME@VERSION`")
	flags.StringArrayVar(&l.data, "data", nil, "lint the records of the catalog in this `folder`")
	flags.StringVar(&l.since, "since", "", "demand a transition for each pin that rose since this Git `ref`")
	flags.BoolVar(&l.crdWindow, "crd-window", false, "fail a bump that cuts a CRD's deprecation window short")
	l.addForCharts(cmd)
	output.add(cmd)
	_ = flags.MarkHidden("verbose") // it exists, and this table folds nothing
	return cmd
}

func (l *lintFlags) lint(cmd *cobra.Command, paths []string) (found gate.Report, err error) {
	switch {
	case cmd.Flags().Changed("since") && l.since == "": // an unset variable in CI must not open the gate
		return found, errors.New("--since is empty; name a branch, tag or commit")
	case l.crdWindow && l.since == "":
		return found, errors.New("--crd-window judges the pins that rose; add --since")
	case len(l.data) > 0 && len(paths)+len(l.pinned) > 0:
		return found, errors.New("with --data the registry names the records and their pins; leave out paths and --pin")
	case len(l.data) > 0:
		return l.lintCatalog(cmd)
	case l.since != "":
		return found, errors.New("--since compares the pins of a catalog; name its folder with --data")
	case len(paths) == 0:
		return found, fmt.Errorf("name a record file or a folder of them; see %s --help", cmd.CommandPath())
	}
	pins, err := recordPins(l.pinned)
	if err == nil {
		found.LintReport, err = record.Lint(paths, pins)
	}
	return found, err
}

func (l *lintFlags) lintCatalog(cmd *cobra.Command) (gate.Report, error) {
	now, err := catalog.Load(l.data...)
	if err != nil {
		return gate.Report{}, err
	}
	request := gate.Request{Now: now, CRDWindow: l.crdWindow}
	if l.since != "" {
		past, err := gate.Since(cmd.Context(), l.since, l.data)
		if err != nil {
			return gate.Report{}, err
		}
		defer past.Close()
		request.Before = past.Catalog
	}
	s, err := l.open(cmd)
	if err != nil {
		return gate.Report{}, err
	}
	defer s.close()
	// The answers hold what the charts show, not what a record claims.
	s.checker.Records = nil
	return gate.Run(cmd.Context(), s.checker, request)
}

func recordPins(words []string) (map[string]string, error) {
	pins := map[string]string{}
	for _, word := range words {
		name, version, _ := strings.Cut(strings.TrimSpace(word), "@")
		if name == "" || version == "" {
			return nil, fmt.Errorf("--pin: %q is not NAME@VERSION", word)
		}
		if _, twice := pins[name]; twice {
			return nil, fmt.Errorf("--pin: %s is given twice", name)
		}
		pins[name] = version
	}
	return pins, nil
}
