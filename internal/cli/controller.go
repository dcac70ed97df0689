package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/controller"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/ownapi"
)

func newController() *cobra.Command {
	var options controller.Options
	options.Agent.Account.Namespace = ownapi.Namespace
	var connection kube.Options
	var accounts []string
	cmd := &cobra.Command{
		Use:   "controller",
		Short: "Run update plans in the cluster, and plan each new release",
		Long: `Run update plans in the cluster, and plan each new release. stile's chart starts
this command, and installs the CRDs, roles and admission policy that it needs.

For a fleet it is the hub. With --agent-cluster it is a member's agent too, and
dials the hub that the Secret stile-system/stile-hub names.

The audit log goes to standard output, and the controller's own log to standard
error, both as JSON lines.`,
		Example: `  stile controller chart ./stile
  helm install stile ./stile -n stile-system --create-namespace \
    --set-json 'accounts=[{"namespace":"stile-system","name":"upgrader"}]'`,
		Args: noArguments("name its accounts with --account"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			for _, account := range accounts {
				namespace, name, _ := strings.Cut(account, "/")
				if len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Subdomain(name)) > 0 {
					return fmt.Errorf("--account: %q is not NAMESPACE/NAME", account)
				}
				options.Accounts = append(options.Accounts, types.NamespacedName{Namespace: namespace, Name: name})
			}
			if err := checkAgent(options); err != nil {
				return err
			}
			if options.LeaseDuration < 2*time.Second {
				return errors.New("--lease-duration: it must be 2s at least")
			}
			client, err := kube.Connect(connection)
			if err != nil {
				return err
			}
			options.Config, options.Version, options.Audit = client.Config(), version(), cmd.OutOrStdout()
			options.Log = slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
			return controller.Run(cmd.Context(), options)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&accounts, "account", nil, "a service account that plans may run as: `NAMESPACE/NAME`")
	flags.StringVar(&options.Agent.Cluster, "agent-cluster", "", "be the agent of the FleetCluster of this `name` on a hub")
	flags.StringVar(&options.Agent.Account.Name, "agent-account", "upgrader", "the `account` in stile-system that the agent acts as")
	flags.StringArrayVar(&options.Agent.Trusted, "trusted-repository", nil, "let the agent install from this `address`, and below it")
	flags.StringVar(&options.StateDir, "state-dir", "", "keep backups and recordings in this `folder`")
	flags.StringVar(&options.CAFile, "ca-file", "", "verify chart repositories with this CA bundle `file`")
	flags.DurationVar(&options.LeaseDuration, "lease-duration", 15*time.Second, "how long a dead leader is waited for")
	flags.StringVar(&options.MetricsAddress, "metrics-address", ":8080", "serve /metrics at this `address`")
	flags.StringVar(&options.HealthAddress, "health-address", ":8081", "serve /healthz and /readyz at this `address`")
	flags.StringVar(&options.WebhookAddress, "webhook-address", ":9443", "serve the webhooks at this `address`")
	flags.StringVar(&connection.Kubeconfig, "kubeconfig", "", "the kubeconfig `file`, outside a cluster")
	flags.StringVar(&connection.Context, "kube-context", "", "the kubeconfig `context`")
	cmd.AddCommand(newControllerChart())
	return cmd
}

func checkAgent(options controller.Options) error {
	agent := options.Agent
	switch {
	case agent.Cluster == "" && len(agent.Trusted) > 0:
		return errors.New("--trusted-repository is for an agent: give --agent-cluster too")
	case agent.Cluster == "":
		return nil
	case len(validation.IsDNS1123Subdomain(agent.Cluster)) > 0:
		return fmt.Errorf("--agent-cluster: %q is no name of a FleetCluster", agent.Cluster)
	case !slices.Contains(options.Accounts, agent.Account):
		return fmt.Errorf("--agent-account: list it among the accounts, with --account %s", agent.Account)
	}
	for i, repository := range agent.Trusted {
		if !chart.Under(repository, agent.Trusted) { // the message must not show a login
			return fmt.Errorf("--trusted-repository: number %d is no plain http, https or oci address, with no login or query", i+1)
		}
	}
	return nil
}
