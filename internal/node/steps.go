package node

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

type planning struct {
	Cluster
	groups  groups
	target  *version.Version
	earlier []v1alpha1.UpdatePlan
}

// Steps returns the steps that bring a cluster's nodes to a version, such as 1.35 or 1.35.2: first what a person must
// do, then one for each group with a node to update. Earlier plans give the estimates.
func Steps(cluster Cluster, target string, earlier []v1alpha1.UpdatePlan) (steps []v1alpha1.Step, err error) {
	p := planning{Cluster: cluster, earlier: earlier}
	if p.target, err = parseTarget(target); err != nil {
		return nil, err
	}
	if p.groups, err = groupsOf(cluster.Groups); err != nil {
		return nil, err
	}
	apiServer, err := version.ParseGeneric(cluster.APIServer)
	if err != nil {
		return nil, fmt.Errorf("the API server's version: %w", err)
	}
	steps = slices.Concat(p.skewSteps(apiServer), p.drainSteps(), p.apiServerSteps(apiServer))
	for _, g := range p.groups {
		if step, needed := p.step(g); needed {
			if _, err := g.template(); err != nil {
				return nil, err
			}
			steps = append(steps, step)
		}
	}
	return steps, nil
}

func (p planning) due(n Node) bool { return n.due(p.target) }

// step returns a group's step, and whether the group has a node to update.
func (p planning) step(g group) (v1alpha1.Step, bool) {
	members := p.groups.members(g.name, p.Nodes)
	due, limit := those(members, p.due), g.limit(members, 0)
	if len(due) == 0 {
		return v1alpha1.Step{}, false
	}
	rounds := g.rounds(due, limit)
	step := v1alpha1.Step{
		ID: "k8s-workers-" + g.name, Name: fmt.Sprintf("Update the %s workers to Kubernetes %s", g.name, p.target),
		Granularity: v1alpha1.MachineGranularity,
		Description: p.describe(g, members, limit),
		Constraints: []string{
			fmt.Sprintf("needs the API server at 1.%d or later", p.target.Minor()),
			"stile takes no updated node back",
		},
		Duration: p.estimate(g, len(due), rounds),
		Impact:   p.impact(g, members, min(limit, len(due))),
		Action: v1alpha1.Action{UpdateNodes: &v1alpha1.UpdateNodes{
			Group: g.name, Version: p.target.String(), Planned: *g.DeepCopy(),
			Nodes: int32(len(due)), Rounds: int32(rounds),
		}},
	}
	if g.controlPlane() {
		step.ID, step.Name = "k8s-controllers", fmt.Sprintf("Update the control plane to Kubernetes %s", p.target)
		step.Constraints = []string{"Kubernetes does not support taking a control plane back to an earlier minor version"}
	}
	return step, true
}

func (p planning) describe(g group, members []Node, limit int) []string {
	due := those(members, p.due)
	lines := []string{fmt.Sprintf("cordons, drains and updates %s, %d at a time: %s",
		component.Count(len(due), "node", "nodes"), min(limit, len(due)), names(due))}
	if g.TopologyKey != "" {
		lines = append(lines, "one value of "+g.TopologyKey+" at a time")
	}
	if g.Updater.Job != nil {
		lines = append(lines, "runs the Job of NodeGroup "+g.name+" on each")
	} else {
		lines = append(lines, "the updater is external: waits for something else to update or replace each drained node")
	}
	if left := those(members, func(n Node) bool { return n.disabled() && !n.at(p.target) }); len(left) > 0 {
		lines = append(lines, "leaves out as disabled: "+names(left))
	}
	if down := those(members, func(n Node) bool { return !n.Ready && !n.disabled() }); len(down) > 0 {
		lines = append(lines, "not Ready, and so counted as unavailable: "+names(down))
	}
	return lines
}

// rounds returns how many nodes come one after another.
func (g group) rounds(due []Node, limit int) (rounds int) {
	inDomain := map[string]int{}
	for _, n := range due {
		inDomain[g.domain(n)]++
	}
	for _, nodes := range inDomain {
		rounds += (nodes + limit - 1) / limit
	}
	return rounds
}

func (p planning) estimate(g group, nodes, rounds int) v1alpha1.Duration {
	each, source := g.timePerNode(), "the default"
	if g.TimePerNode != nil {
		source = "the group's timePerNode"
	}
	if taken := p.roundsTaken(g); len(taken) > 0 {
		each = max(taken[len(taken)/2].Round(time.Second), time.Second)
		source = "the median of " + component.Count(len(taken), "earlier run", "earlier runs")
	}
	eta := each * time.Duration(rounds)
	return v1alpha1.Duration{ETA: metav1.Duration{Duration: eta}, Info: []string{
		fmt.Sprintf("%s in %s × %s = %s",
			component.Count(nodes, "node", "nodes"), component.Count(rounds, "round", "rounds"), each, eta),
		fmt.Sprintf("%s a round is %s", each, source),
	}}
}

// roundsTaken returns how long a round of the group took in each earlier step, shortest first.
func (p planning) roundsTaken(g group) (taken []time.Duration) {
	for _, plan := range p.earlier {
		for _, step := range plan.Spec.Steps {
			action := step.Action.UpdateNodes
			if action == nil || action.Group != g.name || action.Rounds < 1 {
				continue
			}
			if status := plan.Status.Of(step.ID); status.Status == v1alpha1.Completed && status.Duration != nil {
				taken = append(taken, status.Duration.Duration/time.Duration(action.Rounds))
			}
		}
	}
	slices.Sort(taken)
	return taken
}

func (p planning) impact(g group, members []Node, atOnce int) v1alpha1.Impact {
	impact := v1alpha1.Impact{Users: v1alpha1.NoImpact, Workloads: v1alpha1.MinorImpact}
	drained := map[string]bool{}
	for _, n := range members {
		drained[n.Name] = p.due(n)
	}
	evicted := those(p.Pods, func(pod Pod) bool { return drained[pod.Node] })
	if len(evicted) > 0 {
		impact.Info = append(impact.Info,
			"evicts "+component.Count(len(evicted), "pod", "pods")+", within their disruption budgets")
	}
	for _, pod := range evicted {
		if pod.Unmanaged && g.Drain.EvictUnmanagedPods {
			impact.Workloads = v1alpha1.MajorImpact
			impact.Info = append(impact.Info, "pods with no controller do not come back, such as "+pod.String())
			break
		}
	}
	switch {
	case g.controlPlane() && len(members) == 1:
		impact.Users = v1alpha1.MajorImpact
		impact.Info = append(impact.Info, "the only API server is down while its node is updated")
	case g.controlPlane():
		impact.Users = v1alpha1.MinorImpact
		impact.Info = append(impact.Info, "connections to each API server break as it restarts")
	case atOnce >= len(those(members, func(n Node) bool { return !n.disabled() })):
		impact.Workloads = v1alpha1.MajorImpact
		impact.Info = append(impact.Info, "the whole group is out at once: pods that fit no other node are down meanwhile")
	}
	return impact
}
