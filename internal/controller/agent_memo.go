package controller

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
)

const memoKey = "attempt"

// A memo keeps the hub's last order in the cluster while an attempt is under way, so that a new pod goes on with the plan
// though the hub is away. It lies beside the kubeconfig, since whoever may change that can give any order.
type memo struct {
	own    client.Writer
	mutex  sync.Mutex
	stored []byte
}

// gistOf leaves out all that changes as the plan goes on, which the plan itself tells.
func gistOf(cluster *v1alpha1.FleetCluster) *v1alpha1.FleetCluster {
	status, attempt := cluster.Status, *cluster.Status.Attempt
	attempt.Steps, attempt.Message = nil, ""
	gist := &v1alpha1.FleetCluster{
		// Any write of this version conflicts, and so is made again on what the hub has.
		ObjectMeta: metav1.ObjectMeta{
			Namespace: cluster.Namespace, Name: cluster.Name, UID: cluster.UID, Generation: cluster.Generation,
			ResourceVersion: "1",
		},
		Spec: cluster.Spec, Status: v1alpha1.FleetClusterStatus{Attempt: &attempt, Plan: status.Plan},
	}
	if status.Assignment != nil {
		order := *status.Assignment
		order.Serial, order.AskedAt, order.Estimates = 0, metav1.Time{}, nil
		gist.Status.Assignment = &order
	}
	if status.Facts != nil {
		gist.Status.Facts = &v1alpha1.ClusterFacts{ID: status.Facts.ID}
	}
	return gist
}

// keep writes only when there is something new to keep or to forget.
func (m *memo) keep(ctx context.Context, cluster *v1alpha1.FleetCluster) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	var text []byte
	if cluster.Status.Attempt.Underway() {
		text, _ = json.Marshal(gistOf(cluster)) // it was read as JSON
	}
	if bytes.Equal(text, m.stored) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	patch, _ := json.Marshal(map[string]any{"data": map[string][]byte{memoKey: text}}) // nil removes the key
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: hubSecret.Namespace, Name: hubSecret.Name}}
	if err := m.own.Patch(ctx, secret, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return fmt.Errorf("keeping the hub's order in the Secret %s: %w", hubSecret, err)
	}
	m.stored = text
	return nil
}

// recall returns nil unless an attempt was under way.
func (m *memo) recall() *v1alpha1.FleetCluster {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	cluster := &v1alpha1.FleetCluster{}
	if json.Unmarshal(m.stored, cluster) != nil {
		return nil
	}
	return cluster
}
