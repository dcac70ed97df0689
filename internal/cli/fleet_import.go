package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"stile.dev/stile/internal/join"
	"stile.dev/stile/internal/report"
)

var importSources = []string{"kubeconfig", "cluster-api", "argocd"}

type importFlags struct {
	memberFlags
	from, fromContext, fromNamespace string
	yes                              bool
}

func newFleetImport() *cobra.Command {
	var f importFlags
	cmd := &cobra.Command{
		Use:   "import --from SOURCE [CLUSTER...]",
		Short: "Add the clusters that a kubeconfig, Cluster API or Argo CD knows",
		Long: `Add the clusters that a kubeconfig, Cluster API or Argo CD knows, in the mode
push: all of them, or those that you name. It only shows them unless you add --yes.

  kubeconfig    Each context joins as with stile fleet join.
  cluster-api   Each Cluster is reached through its kubeconfig Secret.
  argocd        Each cluster is reached with the login that Argo CD has for it.

The hub runs no program to log in, so a stored login that needs one is skipped.`,
		Example: `  stile fleet import --from argocd
  stile fleet import --from cluster-api --from-namespace staging --wave staging --yes
  stile fleet import --from kubeconfig prod-1 prod-2 --yes`,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.from, "from", "", "the `source`: kubeconfig, cluster-api or argocd")
	flags.StringVar(&f.fromContext, "from-context", "", "the `context` that runs Cluster API or Argo CD (default: the hub)")
	flags.StringVar(&f.fromNamespace, "from-namespace", "", "the only `namespace` to read there")
	flags.BoolVarP(&f.yes, "yes", "y", false, "import them")
	f.add(cmd)
	complete(cmd, "from", importSources...)
	return cmd
}

func (f *importFlags) run(cmd *cobra.Command, names []string) error {
	switch changed := cmd.Flags().Changed; {
	case !slices.Contains(importSources, f.from):
		return errors.New("--from must be kubeconfig, cluster-api or argocd")
	case f.from == "kubeconfig" && f.fromContext+f.fromNamespace != "":
		return errors.New("--from-context and --from-namespace are for cluster-api and argocd")
	case f.from != "kubeconfig" && (changed("cluster-role") || changed("expires")):
		return fmt.Errorf("--cluster-role and --expires are for --from kubeconfig; a login of %s is taken as it is", f.from)
	}
	hub, err := f.readHub(cmd)
	if err != nil {
		return err
	}
	candidates, err := f.find(cmd.Context(), hub)
	if err == nil {
		candidates, err = onlyNamed(candidates, names)
	}
	if err == nil {
		err = hub.PrepareImport(cmd.Context(), candidates, f.request)
	}
	if err != nil {
		return err
	}
	status, exit := newStatusLine(cmd), 0
	imports := make([]report.Import, len(candidates))
	for i, c := range candidates {
		status.show("Importing " + c.Name)
		if imports[i], err = f.take(cmd.Context(), c); err != nil {
			imports[i].Outcome, imports[i].Notes, exit = "failed", []string{err.Error()}, 1
		}
	}
	status.show("")
	if err := report.Imports(cmd.OutOrStdout(), imports, f.yes, terminalOf(cmd.OutOrStdout())); err != nil {
		return err
	}
	return exitWith(exit)
}

func (f *importFlags) find(ctx context.Context, hub *join.Hub) (_ []*join.Candidate, err error) {
	if f.from == "kubeconfig" {
		return join.Contexts(f.kube)
	}
	manager := hub.Side
	if f.fromContext != "" {
		if manager, err = f.reach(ctx, f.fromContext); err != nil {
			return nil, err
		}
	}
	if f.from == "argocd" {
		return join.ArgoCD(ctx, manager, f.fromNamespace)
	}
	return hub.ClusterAPI(ctx, manager, f.fromNamespace)
}

func onlyNamed(candidates []*join.Candidate, names []string) ([]*join.Candidate, error) {
	for _, name := range names {
		if !slices.ContainsFunc(candidates, func(c *join.Candidate) bool { return c.Name == name || c.Source == name }) {
			return nil, fmt.Errorf("no cluster %s was found; with no name, all are listed", name)
		}
	}
	if len(candidates) == 0 {
		return nil, errors.New("no cluster was found to import")
	}
	return slices.DeleteFunc(candidates, func(c *join.Candidate) bool {
		return len(names) > 0 && !slices.Contains(names, c.Name) && !slices.Contains(names, c.Source)
	}), nil
}

func (f *importFlags) take(ctx context.Context, c *join.Candidate) (row report.Import, err error) {
	row = report.Import{Name: c.Name, Source: c.Source}
	if c.Joining == nil {
		row.Outcome, row.Notes = "skipped", []string{c.Skipped.Error()}
		return row, nil
	}
	switch again := c.Joining.Again(); {
	case f.yes && again:
		row.Outcome = "renewed"
	case f.yes:
		row.Outcome = "joined"
	case again:
		row.Outcome = "to renew"
	default:
		row.Outcome = "to join"
	}
	if f.yes {
		err = c.Joining.Run(ctx)
	}
	row.Cluster, row.Notes = c.Joining.Cluster, c.Joining.Notes
	return row, err
}
