package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/join"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/report"
)

var joinModes = map[string]v1alpha1.Mode{
	"push": v1alpha1.Push, "pull": v1alpha1.Pull, "gitops": v1alpha1.GitOps, "local": v1alpha1.Local,
}

// memberFlags are those that join and import share.
type memberFlags struct {
	hubFlags
	request  join.Request
	lifetime time.Duration
}

func (f *memberFlags) add(cmd *cobra.Command) {
	flags, r := cmd.Flags(), &f.request
	flags.StringVar(&r.Wave, "wave", "", "its `wave` (default: the fleet's last)")
	flags.StringVar((*string)(&r.Channel), "channel", "", "its `channel`: stable (the default), candidate or edge")
	flags.StringVar(&r.ClusterRole, "cluster-role", "", "the ClusterRole that upgrades run with, by `name` (default cluster-admin)")
	flags.DurationVar(&f.lifetime, "expires", join.DefaultLifetime, "how long the hub's token lasts, or 0 for no end")
	f.addFleet(cmd)
	complete(cmd, "channel", "stable", "candidate", "edge")
}

// readHub checks the shared flags, and reads the hub.
func (f *memberFlags) readHub(cmd *cobra.Command) (*join.Hub, error) {
	r := &f.request
	if r.Fleet = f.fleet; cmd.Flags().Changed("expires") {
		r.Lifetime = &f.lifetime
	}
	switch {
	case !slices.Contains([]v1alpha1.Channel{"", v1alpha1.Stable, v1alpha1.Candidate, v1alpha1.Edge}, r.Channel):
		return nil, fmt.Errorf("--channel: %q is not stable, candidate or edge", r.Channel)
	case f.lifetime != 0 && f.lifetime < 10*time.Minute:
		return nil, errors.New("--expires must be 10m at least, or 0 for no end")
	}
	connection, _, err := f.connect()
	if err != nil {
		return nil, err
	}
	return join.ReadHub(cmd.Context(), connection)
}

// reach connects to another context of the same kubeconfig.
func (f *memberFlags) reach(ctx context.Context, name string) (*join.Side, error) {
	connection, err := kube.Connect(kube.Options{Kubeconfig: f.kube.Kubeconfig, Context: name})
	if err != nil {
		return nil, err
	}
	return join.Identify(ctx, connection)
}

type joinFlags struct {
	memberFlags
	mode, gitLogin string
	values         valueFlags
	dryRun         bool
}

func newFleetJoin() *cobra.Command {
	var f joinFlags
	cmd := &cobra.Command{
		Use:   "join CONTEXT",
		Short: "Make the cluster of a kubeconfig context a member of the fleet",
		Long: `Make the cluster of a kubeconfig context a member of the fleet. The hub is the
current context, or --kube-context.

  push     The hub upgrades the cluster, as a service account that is made there.
  gitops   The hub commits the pins to Git, and follows them as that account.
  pull     An agent is installed in the cluster. It dials the hub, and upgrades.
  local    The cluster is the hub itself.

Upgrades run as cluster-admin unless you give --cluster-role. Your own login is
never stored. Run it again to renew the token: what you do not give stays as it is.`,
		Example: `  stile fleet join prod-1 --wave prod
  stile fleet join kind-canary --name canary --wave canary --server https://canary:6443
  stile fleet join edge-7 --mode pull --trusted-repository oci://registry.example.org/platform
  stile fleet join prod-2 --mode gitops --git-url ssh://git@example.org/platform.git \
    --git-folder clusters/prod-2 --git-login secret.yaml`,
		Args: func(_ *cobra.Command, arguments []string) error {
			if len(arguments) != 1 || arguments[0] == "" {
				return errors.New("join takes one argument: the cluster's kubeconfig context")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, arguments []string) error { return f.run(cmd, arguments[0]) },
	}
	flags, r := cmd.Flags(), &f.request
	flags.SortFlags = false
	flags.StringVar(&r.Name, "name", "", "its `name` in the fleet (default: from the context's)")
	flags.StringVar(&f.mode, "mode", "", "the `mode`: push (the default), gitops, pull or local")
	flags.StringVarP(&r.Namespace, "namespace", "n", "", "its `namespace` on the hub (default stile-cluster-NAME)")
	flags.BoolVar(&f.dryRun, "dry-run", false, "print the objects, with no secret, and change nothing")
	f.add(cmd)
	flags.StringVar(&r.Server, "server", "", "push, gitops: the `URL` at which the hub reaches the cluster")
	flags.StringVar(&r.Git.URL, "git-url", "", "gitops: the repository's https:// or ssh:// `URL`")
	flags.StringVar(&r.Git.Branch, "git-branch", "", "gitops: the `branch` that the cluster follows")
	flags.StringVar(&r.Git.Folder, "git-folder", "", "gitops: the `folder` with its pins")
	flags.StringVar(&r.Git.Cluster, "git-cluster", "", "gitops: the repository's `name` for it")
	flags.StringVar(&f.gitLogin, "git-login", "", "gitops: a `file` with the YAML of a Secret that holds the login, or -")
	flags.StringVar(&r.Git.SecretName, "git-secret", "", "gitops: the hub's Secret with the login, as `[NAMESPACE/]NAME`")
	flags.StringArrayVar(&r.Agent.Trust, "trusted-repository", nil, "pull: a `repository` that the agent may install from")
	flags.StringVar(&r.Agent.HubServer, "hub-server", "", "pull: the `URL` at which the agent reaches the hub")
	flags.StringVar(&r.Agent.Image, "image", "", "pull: the agent's `image` (default: the hub's)")
	flags.StringSliceVarP(&f.values.files, "values", "f", nil, "pull: a values `file` for stile's chart")
	flags.StringArrayVar(&f.values.set, "set", nil, "pull: set its values, as `key=value`")
	cmd.MarkFlagsMutuallyExclusive("git-login", "git-secret")
	complete(cmd, "mode", "push", "gitops", "pull", "local")
	return cmd
}

func (f *joinFlags) run(cmd *cobra.Command, contextName string) error {
	if err := f.read(cmd, contextName); err != nil {
		return err
	}
	hub, err := f.readHub(cmd)
	if err != nil {
		return err
	}
	member, err := f.reach(cmd.Context(), contextName)
	if err != nil {
		return err
	}
	joining, err := hub.Prepare(cmd.Context(), member, f.request)
	if err != nil {
		return fmt.Errorf("%s cannot join: %w", contextName, err)
	}
	out := cmd.OutOrStdout()
	if f.dryRun {
		preview, err := joining.Preview()
		if err != nil {
			return err
		}
		return report.JoinPreview(out, preview.OnHub, preview.InMember, preview.AgentValues, joining.Notes)
	}
	if err := joining.Run(cmd.Context()); err != nil {
		return err
	}
	return report.Joined(out, joining.Cluster, joining.Again(), joining.Notes, terminalOf(out))
}

// read puts in the request what the flags do not set by themselves.
func (f *joinFlags) read(cmd *cobra.Command, contextName string) (err error) {
	r := &f.request
	if r.Mode = joinModes[strings.ToLower(f.mode)]; r.Mode == "" && f.mode != "" {
		return fmt.Errorf("--mode: %q is not push, gitops, pull or local", f.mode)
	}
	if r.Name == "" {
		r.Name = join.NameFor(contextName)
	}
	if f.values.given() {
		r.Agent.Values = func(installed component.Values) (component.Values, error) {
			return f.values.merge(installed, f.values.files, cmd.InOrStdin())
		}
	}
	if f.gitLogin != "" {
		r.Git.Login, err = readValuesFile(f.gitLogin, cmd.InOrStdin())
	}
	return err
}
