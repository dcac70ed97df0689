package join

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/kube"
)

// Reach connects the user to a member: through its kubeconfig Secret if they may read that, or else through their own
// context of its name. The connection has that name either way, so that no command which is made for it goes to the hub.
func Reach(ctx context.Context, hub *Side, own kube.Options, cluster *v1alpha1.FleetCluster) (*kube.Client, error) {
	if cluster.Spec.Mode == v1alpha1.Local {
		return hub.Connection, nil
	}
	connection, stored := hub.throughSecret(ctx, cluster)
	if stored != nil {
		contexts, err := own.Contexts()
		if !slices.Contains(contexts, cluster.Name) {
			return nil, cmp.Or(err, fmt.Errorf("%w, and you have no context %s", stored, cluster.Name))
		}
		if connection, err = kube.Connect(kube.Options{Kubeconfig: own.Kubeconfig, Context: cluster.Name}); err != nil {
			return nil, err
		}
	}
	connection.Context = cluster.Name
	if known := IDOf(cluster); known != "" {
		side, err := Identify(ctx, connection)
		if err != nil || side.ID != known {
			return nil, cmp.Or(err, fmt.Errorf("%s is another cluster than the one that has joined", connection.Server))
		}
	}
	return connection, nil
}

func (s *Side) throughSecret(ctx context.Context, cluster *v1alpha1.FleetCluster) (*kube.Client, error) {
	ref := cluster.Spec.Kubeconfig
	if ref == nil {
		return nil, errors.New("only its agent reaches it")
	}
	data, err := s.secret(ctx, cluster.Namespace, ref.SecretName)
	switch {
	case err != nil:
		return nil, fmt.Errorf("its Secret %s cannot be read: %s", ref.SecretName, kube.Why(err))
	case len(data[ref.Key]) == 0:
		return nil, fmt.Errorf("the hub has no Secret %s with the key %s", ref.SecretName, ref.Key)
	}
	config, err := kube.FromKubeconfig(data[ref.Key])
	if err != nil {
		return nil, err
	}
	return kube.ForConfig(config)
}
