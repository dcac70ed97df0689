package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/status"
	"stile.dev/stile/internal/status/gather"
)

func newFleet() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fleet",
		Short: "Roll releases out over many clusters, wave by wave",
		Long: `Roll releases of your platform out over many clusters, wave by wave. Each
cluster checks a release for itself, and takes it only where that is safe.

A hub cluster holds the Fleet, its PlatformReleases and its FleetClusters, and
runs stile controller. These commands read and edit those objects.`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, arguments []string) error {
			if len(arguments) > 0 {
				return fmt.Errorf("stile fleet has no command %q; see stile fleet --help", arguments[0])
			}
			return cmd.Help()
		},
	}
	cmd.AddCommand(
		newFleetStatus(),
		newFleetWhy(),
		newFleetCheck(),
		newFleetSimulate(),
		newFleetPin(),
		newFleetUnpin(),
		newFleetChannel(),
		newFleetPromote(),
		newFleetWithdraw(),
		newFleetApprove(),
		newFleetExpedite(),
		newFleetPause(),
		newFleetResume(),
		newFleetJoin(),
		newFleetImport(),
	)
	return cmd
}

// hubFlags say how the hub is reached, and which of its fleets is meant.
type hubFlags struct {
	accessFlags
	fleet string
}

// add offers the flags of the connection.
func (f *hubFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.kube.Kubeconfig, "kubeconfig", "", "the kubeconfig `file`")
	cmd.Flags().StringVar(&f.kube.Context, "kube-context", "", "the hub's kubeconfig `context`")
}

// addFleet offers --fleet too.
func (f *hubFlags) addFleet(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.fleet, "fleet", "", "the fleet's `name`, where the hub has several")
	f.add(cmd)
}

// connect returns the connection to the hub, and a client for stile's kinds there.
func (f *hubFlags) connect() (*kube.Client, client.WithWatch, error) {
	if err := f.takeFromHelm(); err != nil {
		return nil, nil, err
	}
	connection, err := kube.Connect(f.kube)
	if err != nil {
		return nil, nil, err
	}
	own, err := ownapi.NewClient(connection.Config())
	return connection, own, err
}

// live reads the hub as it is now.
func (f *hubFlags) live(cmd *cobra.Command) (*status.Hub, client.WithWatch, error) {
	_, own, err := f.connect()
	if err != nil {
		return nil, nil, err
	}
	facts, err := gather.Hub(cmd.Context(), own)
	if err != nil {
		return nil, nil, err
	}
	return status.NewHub(facts, time.Now()), own, nil
}
