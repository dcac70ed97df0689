package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"stile.dev/stile/internal/bump"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/repository"
	"stile.dev/stile/internal/report"
)

func newBump() *cobra.Command {
	var access accessFlags
	var dir, cluster, namespace string
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "bump NAME@VERSION...",
		Short: "Edit pins in a repository, and no other byte",
		Long: `Set the version of a release, or of every release of a chart, at the line where it
is written: in a manifest, a patch, a variable or a values file. Either all pins
are edited or none. Components that share a pin move with it, and are named.`,
		Example: `  stile bump cert-manager@v1.16.2
  stile bump cilium@1.18.3 ingress-nginx@4.12.0 --cluster staging
  stile bump podinfo@6.9.0@sha256:DIGEST --dry-run`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, arguments []string) error {
			var requests []bump.Request
			for _, word := range arguments {
				request, err := bump.ParseRequest(word)
				if err != nil {
					return err
				}
				request.Cluster, request.Namespace = cluster, namespace
				requests = append(requests, request)
			}
			s, err := access.open(cmd)
			if err != nil {
				return err
			}
			defer s.close()
			tree, err := repository.Open(dir)
			if err != nil {
				return err
			}
			defer tree.Close()
			plan, err := bump.Prepare(cmd.Context(), tree, s.reader.Repository, requests)
			if err == nil && !dryRun {
				err = plan.Write()
			}
			if err == nil {
				printBump(cmd.OutOrStdout(), plan, dryRun)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&dir, "repo", "C", ".", "the `folder` of the repository that holds the pins")
	flags.StringVar(&cluster, "cluster", "", "only the components of this `cluster`")
	flags.StringVarP(&namespace, "namespace", "n", "", "only the components of this `namespace`")
	flags.BoolVar(&dryRun, "dry-run", false, "show the edits and make none")
	access.addForCharts(cmd)
	return cmd
}

func printBump(w io.Writer, plan *bump.Plan, dryRun bool) {
	say := func(format string, args ...any) { fmt.Fprintln(w, report.Plain(fmt.Sprintf(format, args...))) }
	labels := func(components []component.Component) string {
		var all []string
		for _, c := range components {
			all = append(all, bump.Label(c))
		}
		return strings.Join(all, ", ")
	}
	for _, edit := range plan.Edits {
		if edit.From == edit.To {
			say("%s:%d: %s is at %s", edit.Pin.File, edit.Pin.Line, labels(edit.Asked), edit.To)
			continue
		}
		say("%s:%d: %s from %s to %s", edit.Pin.File, edit.Pin.Line, labels(edit.Asked), edit.From, edit.To)
		if len(edit.Sharing) > 0 {
			say("  This pin is shared, so it also moves %s.", labels(edit.Sharing))
		}
	}
	for _, note := range plan.Notes {
		say("%s", note)
	}
	if dryRun {
		say("Nothing was written.")
	}
}
