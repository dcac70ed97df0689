package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/inventory"
)

// The flags that fleet check takes over from check: for any form of it, and only beside --contexts.
var (
	everyCheckFlags = []string{
		"output", "verbose", "accept", "fail-on", "kubeconfig", "offline", "plain-http", "insecure-skip-tls-verify", "ca-file",
	}
	contextCheckFlags = []string{
		"to", "to-kube-version", "values", "to-values", "set", "set-string", "set-json", "set-file",
		"release-name", "namespace", "deployer", "records", "data",
	}
	hubCheckFlags = []string{"release", "wave", "fleet", "kube-context"}
)

type fleetCheckFlags struct {
	checkFlags
	contexts             []string
	release, wave, fleet string
	timeout              time.Duration
}

func newFleetCheck() *cobra.Command {
	var f fleetCheckFlags
	cmd := &cobra.Command{
		Use:   "check [CLUSTER...]",
		Short: "Tell whether an upgrade is safe on each of many clusters",
		Long: `Tell whether an upgrade is safe on each of many clusters. It only reads.

With --contexts it needs no hub, and takes --to as stile check does. Otherwise it
checks a release on the hub's clusters: --release, or the one that each is offered.
It reaches them through their kubeconfig Secrets, or your contexts of their names.

The report and the exit status are those of stile check. A cluster that cannot be
reached is listed as not checked, and the verdict is then unknown at best.`,
		Example: `  stile fleet check --contexts staging,prod-1,prod-2 --to cert-manager@1.16.0
  stile fleet check --contexts prod-1,prod-2 --to-kube-version 1.35

  stile fleet check --release 2026.12.0 --wave prod
  stile fleet check prod-1 -o json`,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.release, "release", "", "the release's `version` (default: the one that each cluster is offered)")
	flags.StringVar(&f.wave, "wave", "", "only the clusters of this `wave`")
	flags.StringVar(&f.fleet, "fleet", "", "only the clusters of the fleet of this `name`")
	flags.StringVar(&f.kube.Context, "kube-context", "", "the hub's kubeconfig `context`")
	flags.StringSliceVar(&f.contexts, "contexts", nil, "check these kubeconfig `contexts`, with no hub")
	var single cobra.Command
	f.add(&single, documentFormats...)
	for _, name := range slices.Concat(contextCheckFlags, everyCheckFlags) {
		flags.AddFlag(single.Flags().Lookup(name))
	}
	flags.DurationVar(&f.timeout, "timeout", 5*time.Minute, "how long one cluster may take")
	return cmd
}

func (f *fleetCheckFlags) run(cmd *cobra.Command, names []string) error {
	if err := f.checkForm(cmd, names); err != nil {
		return err
	}
	failOn, accept, err := f.policy()
	if err != nil {
		return err
	}
	s, err := f.open(cmd)
	if err != nil {
		return err
	}
	defer s.close()
	var parts []assess.Part
	if len(f.contexts) > 0 {
		parts, err = f.checkContexts(cmd.Context(), s, accept)
	} else {
		parts, err = f.checkHub(cmd.Context(), s, names, accept)
	}
	if err = cmp.Or(cmd.Context().Err(), err); err != nil {
		return err
	}
	s.status.show("")
	result := assess.Merge(parts)
	return cmp.Or(f.print(cmd, result, question{to: &inventory.Source{}}), exitWith(result.ExitCode(failOn)))
}

func (f *fleetCheckFlags) checkForm(cmd *cobra.Command, names []string) error {
	foreign, hint := contextCheckFlags, "needs --contexts; on a hub, name a release with --release"
	if len(f.contexts) > 0 {
		foreign, hint = hubCheckFlags, "is for a hub, and --contexts uses none"
	}
	for _, name := range foreign {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s %s", name, hint)
		}
	}
	switch {
	case f.timeout <= 0:
		return errors.New("--timeout must be above 0")
	case len(f.contexts) == 0 && cmd.Flags().Changed("contexts"), slices.Contains(f.contexts, ""):
		return errors.New("--contexts has an empty name")
	case len(f.contexts) == 0:
		return nil
	case len(names) > 0:
		return errors.New("name clusters of a hub or --contexts, and not both; commas join the contexts")
	}
	return f.validate()
}
