package node

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"stile.dev/stile/api/v1alpha1"
)

const defaultTimePerNode = 5 * time.Minute

type group struct {
	name string
	v1alpha1.NodeGroupSpec
	selector labels.Selector
}

// groups are those of a cluster, in the order of their steps. The control plane and default are always among them.
type groups []group

// groupsOf takes the NodeGroups, and the groups that are deleted but live on in the steps that hold on to them.
func groupsOf(objects []v1alpha1.NodeGroup, kept ...v1alpha1.UpdateNodes) (groups, error) {
	specs := map[string]v1alpha1.NodeGroupSpec{v1alpha1.ControlPlaneGroup: {}, v1alpha1.DefaultGroup: {}}
	for _, action := range kept {
		specs[action.Group] = action.Planned
	}
	for _, object := range objects {
		specs[object.Name] = object.Spec
	}
	var all groups
	for _, name := range slices.Sorted(maps.Keys(specs)) {
		selector, err := metav1.LabelSelectorAsSelector(specs[name].Selector)
		if err != nil {
			return nil, fmt.Errorf("NodeGroup %s: spec.selector: %w", name, err)
		}
		all = append(all, group{name: name, NodeGroupSpec: specs[name], selector: selector})
	}
	slices.SortStableFunc(all, func(a, b group) int { return cmp.Compare(a.rank(), b.rank()) })
	return all, nil
}

func (g group) controlPlane() bool { return g.name == v1alpha1.ControlPlaneGroup }

func (g group) rank() int64 {
	if g.controlPlane() {
		return math.MinInt64
	}
	order := int64(math.MaxInt32) + 1
	if g.Order != nil {
		order = int64(*g.Order)
	}
	if g.name == v1alpha1.DefaultGroup {
		return 2*order + 1
	}
	return 2 * order
}

// of returns the name of a node's group.
func (all groups) of(n Node) string {
	if n.controlPlane() {
		return v1alpha1.ControlPlaneGroup
	}
	for _, g := range all {
		if !g.controlPlane() && g.selector.Matches(labels.Set(n.Labels)) {
			return g.name
		}
	}
	return v1alpha1.DefaultGroup
}

func (all groups) place(name string) int {
	return slices.IndexFunc(all, func(g group) bool { return g.name == name })
}

func (all groups) members(name string, nodes []Node) []Node {
	return those(nodes, func(n Node) bool { return all.of(n) == name })
}

// limit returns how many of the group's members may be unavailable. Those that are being replaced count as members.
func (g group) limit(members []Node, replaced int) int {
	if g.controlPlane() || g.MaxUnavailable == nil {
		return 1
	}
	enabled := those(members, func(n Node) bool { return !n.disabled() })
	limit, _ := intstr.GetScaledValueFromIntOrPercent(g.MaxUnavailable, len(enabled)+replaced, false) // or 0
	return max(limit, 1)
}

// domain returns a node's zone or rack. Nodes without the label, or in a group without the key, share one.
func (g group) domain(n Node) string { return n.Labels[g.TopologyKey] }

func (g group) timePerNode() time.Duration {
	if g.TimePerNode != nil {
		return g.TimePerNode.Duration
	}
	return defaultTimePerNode
}

func (g group) returnTimeout() time.Duration {
	if g.ReturnTimeout != nil {
		return g.ReturnTimeout.Duration
	}
	return g.timePerNode() + max(g.timePerNode(), 5*time.Minute)
}

// pledged returns the actions of the node steps that are scheduled or running, which outlive their NodeGroups.
func pledged(plan *v1alpha1.UpdatePlan) (actions []v1alpha1.UpdateNodes) {
	for _, step := range plan.Spec.Steps {
		status := plan.Status.Of(step.ID)
		if step.Action.UpdateNodes != nil && (step.Commence || status.StartedAt != nil) && !status.Status.Ended() {
			actions = append(actions, *step.Action.UpdateNodes)
		}
	}
	return actions
}
