package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/manifest"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/report"
	"stile.dev/stile/internal/screen"
	"stile.dev/stile/internal/status"
	"stile.dev/stile/internal/status/gather"
	"stile.dev/stile/internal/yamlfile"
)

type statusFlags struct {
	observeFlags
	output             outputFlags
	files              []string
	now, planNamespace string
	watch              bool
}

func newStatus() *cobra.Command {
	var f statusFlags
	cmd := &cobra.Command{
		Use:   "status [PLAN]",
		Short: "Say where an upgrade stands, and whether it needs you",
		Long: `Say in one screen how far an upgrade has come, what is updating and since when,
how much time is left, and which troubles need a person, each with its cause.

With no name it shows the cluster's components, below any plan that is under
way. It only reads. The exit status is 0 whatever it finds; stile watch judges.`,
		Example: `  stile status
  stile status prod-2026.12.0 --watch

  # Objects that were saved with kubectl get -o yaml
  stile status -f clusteroperators.yaml -f clusterversion.yaml`,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVarP(&f.watch, "watch", "w", false, "keep it up to date: live on a terminal, else a line for each change")
	flags.StringArrayVarP(&f.files, "filename", "f", nil, "read saved objects from this `file`, or - for standard input")
	flags.StringVar(&f.now, "now", "", "with -f, the `time` to take as the present (default: the newest in the objects)")
	flags.StringVar(&f.planNamespace, "plan-namespace", ownapi.Namespace, "the `namespace` of the plans")
	f.add(cmd)
	f.output.add(cmd)
	return cmd
}

func (f *statusFlags) run(cmd *cobra.Command, arguments []string) (err error) {
	q := gather.Question{PlanNamespace: f.planNamespace}
	if q.Options, err = f.options(); err != nil {
		return err
	}
	for _, word := range arguments {
		// A shell turns -f *.yaml into one flag and many arguments.
		switch {
		case len(f.files) > 0 && exists(word):
			f.files = append(f.files, word)
		case q.Plan != "" || word == "":
			return errors.New("status takes the name of one plan, and files after -f")
		default:
			q.Plan = word
		}
	}
	switch {
	case len(f.files) > 0 && f.watch:
		return errors.New("--watch follows a cluster, and cannot go with -f")
	case len(f.files) > 0:
		return f.saved(cmd, q)
	case f.now != "":
		return errors.New("--now is for saved objects, with -f")
	case f.watch:
		return f.follow(cmd, q)
	}
	cluster, err := f.connect()
	if err != nil {
		return err
	}
	facts, err := gather.Live(cmd.Context(), cluster, q)
	if err != nil {
		return err
	}
	return f.print(cmd, status.Of(facts, time.Now()))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (f *statusFlags) print(cmd *cobra.Command, r status.Report) error {
	return f.output.print(cmd, r, func(w io.Writer, t report.Terminal) error { return report.Status(w, r, t) })
}

func (f *statusFlags) saved(cmd *cobra.Command, q gather.Question) error {
	files := make([]gather.File, len(f.files))
	for i, path := range f.files {
		err := withInput(cmd, path, func(name string, r io.Reader) error {
			text, err := yamlfile.ReadFrom(name, r)
			if files[i].Name = name; err == nil {
				files[i].Objects, err = manifest.Parse(name, text)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	now, err := timeFlag(f.now, cmp.Or(gather.Newest(files), time.Now()))
	if err != nil {
		return err
	}
	facts, err := gather.Saved(files, q, now)
	if err != nil {
		return err
	}
	return f.print(cmd, status.Of(facts, now))
}

func (f *statusFlags) follow(cmd *cobra.Command, q gather.Question) error {
	cluster, err := f.connect()
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	if columnsOf(out) == 0 || f.output.format != "table" {
		return f.log(cmd, cluster, q)
	}
	live := screen.Open(out, func() report.Terminal { return terminalOf(out) })
	defer live.Close()
	return gather.Follow(cmd.Context(), cluster, q, func(facts status.Facts) {
		live.Show(func(w io.Writer, t report.Terminal) error {
			t.Verbose = f.output.verbose
			return report.Status(w, status.Of(facts, time.Now()), t)
		})
	})
}

func (f *statusFlags) log(cmd *cobra.Command, cluster *kube.Client, q gather.Question) error {
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	var last status.Report
	var failed error
	err := gather.Follow(ctx, cluster, q, func(facts status.Facts) {
		r := status.Of(facts, time.Now())
		entry := logEntry{r, r.Time, last.Time.IsZero(), report.StatusChanges(last, r)}
		failed = f.output.log(cmd, entry, func(w io.Writer, t report.Terminal) error { return report.Status(w, r, t) })
		if last = r; failed != nil {
			stop()
		}
	})
	return cmp.Or(err, failed)
}
