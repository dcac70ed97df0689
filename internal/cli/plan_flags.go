package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/clientcmd"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/plan"
	"stile.dev/stile/internal/planning"
	"stile.dev/stile/internal/settings"
)

// planFlags are those of every command that makes a plan.
type planFlags struct {
	questionFlags
	options     planning.Options
	windows     []string
	onViolation string
}

var (
	ways        = []string{v1alpha1.ViaCommit, v1alpha1.ViaPullRequest}
	onViolation = map[string]string{"hold": v1alpha1.HoldOnViolation, "report": v1alpha1.ReportOnViolation}
)

func (f *planFlags) add(cmd *cobra.Command) {
	f.questionFlags.add(cmd)
	flags, o := cmd.Flags(), &f.options
	flags.StringSliceVar(&o.Accept, "accept", nil, "plan no fix for a `finding` that you have judged: as for check, or "+
		"not-analysed:NAME, unversioned:NAME, incomplete")
	flags.StringVar(&o.Cluster, "cluster", "", "the cluster's `name`, which also chooses among those of a repository")
	flags.BoolVar(&o.Prune, "prune", false, "uninstall what the cluster has and the target lacks")
	flags.StringVar(&o.Checkout, "repo", "", "the `folder` of the repository that holds the pins")
	flags.StringVar(&o.Via, "via", "", "the `way` that a pin reaches the repository: commit, or pull-request (the default)")
	flags.StringArrayVar(&f.windows, "window", nil, "start steps only at this `time`, as 'Sat,Sun 02:00-06:00 Europe/Berlin'")
	flags.DurationVar(&o.Settle, "settle", plan.DefaultSettle, "how long a component must stay healthy after its upgrade")
	flags.DurationVar(&o.Timeout, "timeout", 0, "how long a step may take before it fails (default: from its estimate)")
	flags.StringVar(&f.onViolation, "on-violation", "hold", "the `answer` to a component's misconduct: hold or report")
	flags.StringVar(&o.Name, "name", "", "the plan's `name` (default: CLUSTER-TARGET)")
	flags.StringVar(&o.Namespace, "plan-namespace", ownapi.Namespace, "the `namespace` of the plan")
	flags.StringVar(&o.ServiceAccount, "service-account", "", "the `account` that the controller runs the plan as")
	complete(cmd, "accept", slices.Concat(hazardIDs(), plan.WaiverIDs)...)
	complete(cmd, "via", ways...)
	complete(cmd, "on-violation", "hold", "report")
}

// plan reads both sides and makes the plan. A doubt that needs --accept is printed, and comes back as an exit status.
func (f *planFlags) plan(cmd *cobra.Command, s *session) (planning.Planned, error) {
	options, err := f.chosen()
	if err != nil {
		return planning.Planned{}, err
	}
	asked, err := f.ask(cmd.Context(), s)
	if err != nil {
		return planning.Planned{}, err
	}
	known, err := settingsOf(asked.to)
	if err != nil {
		return planning.Planned{}, err
	}
	options.Settings, options.Repository, options.Context = known.For, s.reader.Repository, contextName(s.kube)
	options.Catalog, options.Recipe = asked.to.Catalog, asked.to.Recipe
	options.TargetHasPins, options.HasCheckout = asked.to.Tree != nil && asked.to.Tree != asked.from.Tree, f.checkout() != ""
	planned, err := planning.Make(cmd.Context(), s.checker, asked.Request, options)
	s.status.show("")
	if _, unaccepted := errors.AsType[*plan.Unaccepted](err); unaccepted {
		printError(cmd.ErrOrStderr(), err)
		return planned, exitWith(component.Unknown.ExitCode())
	}
	return planned, err
}

// checkout returns the folder that a run reads pins from: that of --repo, or else a target that is a repository here.
func (f *planFlags) checkout() string {
	info, err := os.Stat(f.to)
	_, noChart := os.Stat(filepath.Join(f.to, "Chart.yaml"))
	if f.options.Checkout == "" && err == nil && info.IsDir() && noChart != nil {
		return f.to
	}
	return f.options.Checkout
}

func (f *planFlags) chosen() (planning.Options, error) {
	o := f.options
	o.OnViolation = onViolation[f.onViolation]
	for _, text := range f.windows {
		window, err := settings.ParseWindow(text)
		if err != nil {
			return o, fmt.Errorf("--window: %w", err)
		}
		o.Windows = append(o.Windows, window)
	}
	if _, _, err := plan.ParseAcceptances(o.Accept); err != nil {
		return o, fmt.Errorf("--accept: %w", err)
	}
	const subdomain = "lower-case letters, digits, '-' and '.'"
	switch info, err := os.Stat(cmp.Or(o.Checkout, ".")); {
	case o.Checkout != "" && (err != nil || !info.IsDir()):
		return o, fmt.Errorf("--repo: %s is not a folder", o.Checkout)
	case o.Via != "" && !slices.Contains(ways, o.Via):
		return o, fmt.Errorf("--via: %q is not %s", o.Via, strings.Join(ways, " or "))
	case o.Via != "" && o.Checkout == "":
		return o, errors.New("--via needs --repo, the folder of the repository")
	case o.OnViolation == "":
		return o, fmt.Errorf("--on-violation: %q is not hold or report", f.onViolation)
	case o.Settle < 0 || o.Timeout < 0:
		return o, errors.New("--settle and --timeout cannot be negative")
	case o.Timeout > 0 && o.Timeout <= o.Settle:
		return o, fmt.Errorf("--timeout leaves an upgrade no time to settle: make it longer than %s, or lower --settle", o.Settle)
	case o.Name != "" && (len(o.Name) > plan.MaxName || len(validation.IsDNS1123Subdomain(o.Name)) > 0):
		return o, fmt.Errorf("--name: %q is not a name of at most %d %s", o.Name, plan.MaxName, subdomain)
	case o.ServiceAccount != "" && len(validation.IsDNS1123Subdomain(o.ServiceAccount)) > 0:
		return o, fmt.Errorf("--service-account: %q is not a name of %s", o.ServiceAccount, subdomain)
	case len(validation.IsDNS1123Label(o.Namespace)) > 0:
		return o, fmt.Errorf("--plan-namespace: %q is not the name of a namespace", o.Namespace)
	}
	return o, nil
}

// contextName returns the kubeconfig context in use, or "".
func contextName(options kube.Options) string {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = options.Kubeconfig, nil
	config, err := rules.Load()
	if err != nil {
		return options.Context
	}
	return cmp.Or(options.Context, config.CurrentContext)
}
