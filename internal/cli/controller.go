package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"stile.dev/stile/internal/controller"
	"stile.dev/stile/internal/kube"
)

func newController() *cobra.Command {
	var options controller.Options
	var connection kube.Options
	var accounts []string
	cmd := &cobra.Command{
		Use:   "controller",
		Short: "Run update plans in the cluster, and plan each new release",
		Long: `Run update plans in the cluster, and plan each new release. stile's chart starts
this command, and installs the CRDs, roles and admission policy that it needs.

The audit log goes to standard output, and the controller's own log to standard
error, both as JSON lines.`,
		Example: `  helm install stile ./charts/stile -n stile-system --create-namespace \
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
	flags.StringVar(&options.DataDir, "data-dir", "", "keep backups and recordings in this `folder`")
	flags.StringVar(&options.CAFile, "ca-file", "", "verify chart repositories with this CA bundle `file`")
	flags.DurationVar(&options.LeaseDuration, "lease-duration", 15*time.Second, "how long a dead leader is waited for")
	flags.StringVar(&options.MetricsAddress, "metrics-address", ":8080", "serve /metrics at this `address`")
	flags.StringVar(&options.HealthAddress, "health-address", ":8081", "serve /healthz and /readyz at this `address`")
	flags.StringVar(&options.WebhookAddress, "webhook-address", ":9443", "serve the webhooks at this `address`")
	flags.StringVar(&connection.Kubeconfig, "kubeconfig", "", "the kubeconfig `file`, outside a cluster")
	flags.StringVar(&connection.Context, "kube-context", "", "the kubeconfig `context`")
	return cmd
}
