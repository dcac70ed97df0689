// Package node plans and runs the updates of a cluster's nodes, group by group.
//
// Steps and Refollow decide a plan's node steps, and decide what a pass of a running step does: all are pure. Read,
// Follow and Updater reach the cluster for them.
package node

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

// A Node is what decisions need of one.
type Node struct {
	Name            string
	UID             types.UID
	ResourceVersion string
	Labels          map[string]string
	Taints          []corev1.Taint
	// Kubelet is nil where the node reports no version.
	Kubelet  *version.Version
	Ready    bool
	Cordoned bool
	// Hold is nil unless stile has the node.
	Hold *Hold
}

// A Hold is the state of a node's update. It is kept on the node, and comes and goes in the same write as the cordon.
type Hold struct {
	// Plan is the plan's UID.
	Plan    types.UID   `json:"plan"`
	Step    string      `json:"step"`
	Version string      `json:"version"`
	Phase   Phase       `json:"phase"`
	Since   metav1.Time `json:"since"`
	// WasCordoned says that the cordon is someone else's, and stays.
	WasCordoned bool `json:"wasCordoned,omitempty"`
	// Job names the updater's, in the plan's namespace.
	Job string `json:"job,omitempty"`
}

// A Phase is how far a held node has got.
type Phase string

// The phases.
const (
	Draining Phase = "Draining"
	Updating Phase = "Updating"
)

func nodeOf(object *corev1.Node) Node {
	n := Node{
		Name: object.Name, UID: object.UID, ResourceVersion: object.ResourceVersion, Labels: object.Labels,
		Cordoned: object.Spec.Unschedulable, Taints: object.Spec.Taints,
	}
	n.Kubelet, _ = version.ParseGeneric(object.Status.NodeInfo.KubeletVersion) // a node without one is at no target
	for _, condition := range object.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			n.Ready = condition.Status == corev1.ConditionTrue
		}
	}
	var hold Hold
	text, held := object.Annotations[v1alpha1.NodeUpdateAnnotation]
	if held && json.Unmarshal([]byte(text), &hold) == nil {
		n.Hold = &hold
	}
	return n
}

func (n Node) disabled() bool { return n.Labels[v1alpha1.NodeDisabledLabel] == "true" }

func (n Node) controlPlane() bool {
	_, role := n.Labels["node-role.kubernetes.io/control-plane"]
	_, oldRole := n.Labels["node-role.kubernetes.io/master"]
	return role || oldRole
}

// at reports whether the kubelet is at the target or past it: no node is ever taken back.
func (n Node) at(target *version.Version) bool { return n.Kubelet != nil && n.Kubelet.AtLeast(target) }

// due reports whether the node has yet to be updated.
func (n Node) due(target *version.Version) bool { return !n.at(target) && !n.disabled() }

// parseTarget reads 1.35, v1.35.2 and the like. A distribution's suffix is dropped.
func parseTarget(text string) (*version.Version, error) {
	target, err := version.ParseGeneric(text)
	if err != nil || target.Major() != 1 || len(target.Components()) > 3 {
		return nil, fmt.Errorf("%q is not a Kubernetes version, such as 1.35 or 1.35.2", text)
	}
	return target, nil
}

func those[T any](all []T, keep func(T) bool) (kept []T) {
	for _, one := range all {
		if keep(one) {
			kept = append(kept, one)
		}
	}
	return kept
}

func names(nodes []Node) string {
	all := make([]string, len(nodes))
	for i, n := range nodes {
		all[i] = n.Name
	}
	return component.AtMost(all, 10, ", ")
}
