package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"stile.dev/stile/internal/report"
)

// outputFlags say how a result is printed.
type outputFlags struct {
	format  string
	formats []string
	verbose bool
}

// add offers table, json and yaml, and whatever more the command prints itself.
func (o *outputFlags) add(cmd *cobra.Command, more ...string) {
	o.format, o.formats = "table", append([]string{"table", "json", "yaml"}, more...)
	cmd.Flags().VarP(o, "output", "o", "print as "+strings.Join(o.formats, ", "))
	cmd.Flags().BoolVarP(&o.verbose, "verbose", "v", false, "fold nothing in the table")
	complete(cmd, "output", o.formats...)
}

func (o *outputFlags) String() string { return o.format }
func (o *outputFlags) Type() string   { return "format" }

func (o *outputFlags) Set(format string) error {
	if !slices.Contains(o.formats, format) {
		return fmt.Errorf("the formats are %s", strings.Join(o.formats, ", "))
	}
	o.format = format
	return nil
}

// print writes a value as JSON or YAML, or has table write it.
func (o *outputFlags) print(cmd *cobra.Command, value any, table func(io.Writer, report.Terminal) error) error {
	out := cmd.OutOrStdout()
	switch o.format {
	case "json":
		return report.JSON(out, value)
	case "yaml":
		return report.YAML(out, value)
	}
	layout := terminalOf(out)
	layout.Verbose = o.verbose
	return table(out, layout)
}

// A logEntry is a report that is being followed, with how it differs from the one before.
type logEntry struct {
	report  any
	at      time.Time
	first   bool
	changes []string
}

// log prints the first report whole, and then the changes: as lines, or each time whole as JSON or YAML.
func (o *outputFlags) log(cmd *cobra.Command, entry logEntry, table func(io.Writer, report.Terminal) error) (err error) {
	out := cmd.OutOrStdout()
	switch {
	case len(entry.changes) == 0:
		return nil
	case o.format == "json":
		return json.NewEncoder(out).Encode(entry.report)
	case o.format == "yaml":
		fmt.Fprintln(out, "---")
	case !entry.first:
		for _, line := range entry.changes {
			_, err = fmt.Fprintln(out, entry.at.Format(time.TimeOnly), line)
		}
		return err
	}
	return o.print(cmd, entry.report, table)
}

// columnsOf returns the width of a terminal, or 0 for anything else.
func columnsOf(w io.Writer) int {
	file, isFile := w.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return 0
	}
	if columns, _, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 {
		return columns
	}
	return 80
}

func terminalOf(w io.Writer) report.Terminal {
	columns := columnsOf(w)
	return report.Terminal{Width: columns, Colour: columns > 0 && os.Getenv("NO_COLOR") == ""}
}

// A statusLine shows progress in one line of a terminal, and nothing anywhere else.
type statusLine struct {
	mutex   sync.Mutex
	out     io.Writer
	columns int
	shown   bool
}

func newStatusLine(cmd *cobra.Command) *statusLine {
	return &statusLine{out: cmd.ErrOrStderr(), columns: columnsOf(cmd.ErrOrStderr())}
}

// show replaces the line. No text clears it.
func (s *statusLine) show(text string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.columns == 0 || text == "" && !s.shown {
		return
	}
	runes := []rune(report.Plain(text))
	fmt.Fprint(s.out, "\r\x1b[K"+string(runes[:min(len(runes), s.columns-1)]))
	s.shown = text != ""
}

func complete(cmd *cobra.Command, flag string, words ...string) {
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

func wordsOf[T ~string](items []T) (words []string) {
	for _, item := range items {
		words = append(words, string(item))
	}
	return words
}

func writeOutput(file string, content []byte, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return os.WriteFile(file, content, mode)
}
