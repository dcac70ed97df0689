package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"stile.dev/stile/internal/check"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/plan"
	"stile.dev/stile/internal/planning"
	"stile.dev/stile/internal/rehearse"
	"stile.dev/stile/internal/report"
	"stile.dev/stile/internal/sandbox"
)

type rehearseFlags struct {
	checkFlags
	save string
}

func newRehearse() *cobra.Command {
	var f rehearseFlags
	cmd := &cobra.Command{
		Use:   "rehearse [--from SOURCE] --to SOURCE",
		Short: "Run an upgrade on a throwaway control plane, and see what happens",
		Long: `Install the old side on a throwaway control plane, upgrade it as its deployer
would, roll it back, and print what check predicts beside what happened. Then
run the upgrade's plan, fixes included, on a fresh copy of the old side.

The sources are those of stile check. A real cluster is only read: its releases
and custom resources are copied, and its Secrets' data are not. No container
runs, so nothing that an operator, a webhook or a hook would do is shown.

It needs kube-apiserver, and fetches it once if it is not installed.

The verdict is that of check, or a worse one where the rehearsal shows more. The
exit status is 0 for safe and clear, 2 for manual, 3 for blocked, 4 for unknown
and unversioned, and 1 for bad input or a sandbox that does not start.`,
		Example: `  # Two versions of a chart, as Flux would upgrade it
  stile rehearse --from kiln-1.4.0.tgz --to kiln-2.0.0.tgz --deployer flux

  # A release of the current cluster, keeping the result for a record to cite
  stile rehearse --to cert-manager@1.16.0 --save cert-manager-1.16.0.yaml`,
		Args: noArguments("name the sides with --from and --to"),
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	f.add(cmd)
	cmd.Flags().StringVar(&f.save, "save", "", "also write the result to a `file`, as YAML unless it ends in .json")
	return cmd
}

func (f *rehearseFlags) run(cmd *cobra.Command) error {
	if err := f.validateSave(); err != nil {
		return err
	}
	return f.withQuestion(cmd, func(s *session, asked question, failOn []component.Verdict) error {
		result, err := f.rehearse(cmd.Context(), s, asked)
		if err != nil {
			return err
		}
		s.status.show("")
		err = f.output.print(cmd, result, func(w io.Writer, t report.Terminal) error {
			return report.Rehearsal(w, result, t)
		})
		return cmp.Or(err, f.write(result), exitWith(result.ExitCode(failOn)))
	})
}

func (f *rehearseFlags) rehearse(ctx context.Context, s *session, asked question) (rehearse.Report, error) {
	request := asked.Request
	options := sandbox.Options{Offline: f.store.Offline, Progress: s.status.show}
	version, err := sandbox.KubernetesVersion(ctx, options)
	if err != nil {
		return rehearse.Report{}, err
	}
	sources, target := map[string]rehearse.Lister{}, request.Target
	request.Target = func(ctx context.Context, cluster string) (check.Target, error) {
		t, err := target(ctx, cluster)
		if t.Live != nil {
			sources[cluster] = t.Live
		}
		// Where nothing tells the version, the charts are rendered and judged for the one that they will meet.
		t.Facts.KubeVersion = cmp.Or(t.Facts.KubeVersion, version)
		t.Facts.ToKubeVersion = cmp.Or(t.Facts.ToKubeVersion, version)
		return t, err
	}
	checked, err := s.checker.Run(ctx, request)
	if err != nil {
		return rehearse.Report{}, err
	}
	changes := make([]*component.Change, len(checked.Components))
	for i, assessment := range checked.Components {
		changes[i] = assessment.Change
	}
	trials, err := rehearse.InSandboxes(ctx, changes, sources, options)
	if err != nil {
		return rehearse.Report{}, err
	}
	result := rehearse.NewReport(checked, trials, version, time.Now())
	for _, cluster := range clustersThatMove(changes) {
		planned, unmade := planning.Make(ctx, s.checker, request, planning.Options{
			Options: plan.Options{Cluster: cluster}, Recipe: asked.to.Recipe, Catalog: asked.to.Catalog,
		})
		var run rehearse.PlanRun
		if unmade != nil {
			run = rehearse.Unplanned(unmade)
		} else if run, err = rehearse.PlanInSandbox(ctx, planned, sources[cluster], options); err != nil {
			return rehearse.Report{}, err
		}
		run.Cluster = cluster
		result.Plans = append(result.Plans, run)
	}
	return result, ctx.Err()
}

func clustersThatMove(changes []*component.Change) (clusters []string) {
	for _, change := range changes {
		if cluster := change.Component().Cluster; !change.Idle && !slices.Contains(clusters, cluster) {
			clusters = append(clusters, cluster)
		}
	}
	return clusters
}

// validateSave refuses at once what would otherwise fail after the rehearsal.
func (f *rehearseFlags) validateSave() error {
	if f.save == "" {
		return nil
	}
	if info, err := os.Stat(f.save); err == nil && info.IsDir() {
		return fmt.Errorf("--save: %s is a folder", f.save)
	}
	if info, err := os.Stat(filepath.Dir(f.save)); err != nil || !info.IsDir() {
		return fmt.Errorf("--save: there is no folder %s", filepath.Dir(f.save))
	}
	return nil
}

func (f *rehearseFlags) write(result rehearse.Report) error {
	if f.save == "" {
		return nil
	}
	encode := report.YAML
	if strings.EqualFold(filepath.Ext(f.save), ".json") {
		encode = report.JSON
	}
	var text bytes.Buffer
	if err := encode(&text, result); err != nil {
		return err
	}
	return os.WriteFile(f.save, text.Bytes(), 0o644)
}
