// Package join makes a cluster a member of a hub's fleet: its objects and rights on both sides, and its logins.
package join

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/status/gather"
)

const (
	// idAnnotation holds a cluster's ID from the moment that it joins, before any look has put it in the status.
	idAnnotation = "stile.dev/cluster-id"
	// originAnnotation names the object that a cluster was imported from.
	originAnnotation = "stile.dev/imported-from"
	// clusterLabel is on all that is made on the hub for one cluster.
	clusterLabel = "stile.dev/cluster"
)

// A Side is the hub or a member, as the user reaches it.
type Side struct {
	Connection *kube.Client
	Client     client.Client
	// ID is the UID of its kube-system namespace.
	ID string
}

// Identify asks a cluster which one it is.
func Identify(ctx context.Context, connection *kube.Client) (*Side, error) {
	var system metav1.PartialObjectMetadata
	namespaces := kube.Core("Namespace")
	namespaces.Namespaced = false
	if err := connection.Get(ctx, namespaces, "", metav1.NamespaceSystem, &system); err != nil {
		return nil, fmt.Errorf("cannot tell which cluster is at %s, for want of its namespace kube-system: %s",
			connection.Server, kube.Why(err))
	}
	c, err := ownapi.NewClient(connection.Config())
	return &Side{Connection: connection, Client: c, ID: string(system.UID)}, err
}

// IDOf returns the ID of the cluster that a FleetCluster stands for, or "" where the hub does not know it.
func IDOf(cluster *v1alpha1.FleetCluster) string {
	if facts := cluster.Status.Facts; facts != nil {
		return cmp.Or(cluster.Annotations[idAnnotation], facts.ID) // an agent writes its own facts
	}
	return cluster.Annotations[idAnnotation]
}

// A Hub is a hub with what it holds.
type Hub struct {
	*Side
	fleet.State
	// controller is the account that its controller runs as.
	controller rbacv1.Subject
}

// ReadHub reads what a cluster's place in a hub depends on.
func ReadHub(ctx context.Context, connection *kube.Client) (*Hub, error) {
	side, err := Identify(ctx, connection)
	if err != nil {
		return nil, err
	}
	h := &Hub{Side: side, controller: account(ownapi.Namespace, releaseName)}
	if h.State, err = gather.FleetState(ctx, side.Client); err != nil {
		return nil, err
	}
	var binding rbacv1.ClusterRoleBinding
	if _, err := side.find(ctx, "", "stile-controller", &binding); err != nil {
		return nil, err
	}
	if len(binding.Subjects) > 0 {
		h.controller = binding.Subjects[0]
	}
	return h, nil
}

// find reads an object that need not exist.
func (s *Side) find(ctx context.Context, namespace, name string, into client.Object) (found bool, err error) {
	err = s.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, into)
	return err == nil, client.IgnoreNotFound(err)
}

// secret returns the data of a Secret, or nil where there is none.
func (s *Side) secret(ctx context.Context, namespace, name string) (map[string][]byte, error) {
	var secret corev1.Secret
	_, err := s.find(ctx, namespace, name, &secret)
	return secret.Data, err
}
