package node

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

// maxSkew is by how many minor versions a kubelet may be older than the API server.
const maxSkew = 3

func manualStep(id, name string, description []string, manual v1alpha1.Manual) v1alpha1.Step {
	return v1alpha1.Step{
		ID: id, Name: name, Description: description, Granularity: v1alpha1.ClusterGranularity, Reversible: true,
		Impact: v1alpha1.Impact{Users: v1alpha1.NoImpact, Workloads: v1alpha1.NoImpact},
		Action: v1alpha1.Action{Manual: &manual},
	}
}

// skewSteps returns the step that blocks a move which Kubernetes' version skew policy forbids, or none.
func (p planning) skewSteps(apiServer *version.Version) []v1alpha1.Step {
	from, to := apiServer.Minor(), p.target.Minor()
	behind := those(p.Nodes, func(n Node) bool { return n.Kubelet != nil && n.Kubelet.Minor()+maxSkew < to })
	var cause, instructions string
	switch {
	case to > from+1:
		cause = fmt.Sprintf("The API server is at 1.%d, and cannot skip a minor version on its way to 1.%d.", from, to)
		instructions = fmt.Sprintf("Go to 1.%d first, and then plan again.", from+1)
	case to > from && len(behind) > 0:
		cause = fmt.Sprintf("An API server at 1.%d supports no kubelet older than 1.%d, which leaves out %s.",
			to, to-maxSkew, names(behind))
		instructions = fmt.Sprintf("Bring the nodes to 1.%d first, or remove them, and then plan again.", from)
	case to+maxSkew < from && slices.ContainsFunc(p.Nodes, p.due):
		cause = fmt.Sprintf("The API server is at 1.%d, and supports no kubelet at 1.%d.", from, to)
		instructions = fmt.Sprintf("Plan for 1.%d or later.", from-maxSkew)
	default:
		return nil
	}
	return []v1alpha1.Step{manualStep("k8s-version-skew", "Keep within Kubernetes' version skew", []string{cause},
		v1alpha1.Manual{Cause: cause, Instructions: instructions, Blocks: true})}
}

// apiServerSteps returns the step that has someone else update an API server which runs on no node, or none.
func (p planning) apiServerSteps(apiServer *version.Version) []v1alpha1.Step {
	if apiServer.Minor() >= p.target.Minor() || slices.ContainsFunc(p.Nodes, Node.controlPlane) {
		return nil
	}
	cause := fmt.Sprintf("The API server is at 1.%d and runs on no node of the cluster. No kubelet may be newer than it.",
		apiServer.Minor())
	step := manualStep("k8s-api-server", "Have the control plane updated to "+p.target.String(), []string{cause},
		v1alpha1.Manual{
			Cause:        cause,
			Instructions: fmt.Sprintf("Update the control plane to %s through its provider.", p.target),
			Run:          "kubectl version",
		})
	step.Reversible, step.Impact.Users = false, v1alpha1.MinorImpact
	return []v1alpha1.Step{step}
}

// drainSteps returns the step that names what would hold up a drain for ever, or none.
func (p planning) drainSteps() []v1alpha1.Step {
	drains := map[string]v1alpha1.Drain{}
	for _, n := range those(p.Nodes, p.due) {
		drains[n.Name] = p.groups[p.groups.place(p.groups.of(n))].Drain
	}
	var overlaps, protected, returning, stranded []string
	covered := map[[2]string]Pod{}
	for _, pod := range p.Pods {
		drain, drained := drains[pod.Node]
		if !drained {
			continue
		}
		for _, budget := range pod.Budgets {
			covered[[2]string{pod.Namespace, budget}] = pod
		}
		if len(pod.Budgets) > 1 {
			overlaps = append(overlaps, underSeveral(pod))
		}
		if why := pod.protected(drain); why != "" {
			protected = append(protected, why)
		}
		if pod.ToleratesCordon && !pod.Unmanaged && len(pod.Budgets) > 0 {
			returning = append(returning, fmt.Sprintf("pod %s tolerates the cordon, so it can come back to a drained node, "+
				"which then waits until PodDisruptionBudget %s can spare it", pod, pod.Budgets[0]))
		}
		if homes := p.lastHomes(pod); len(homes) > 0 {
			stranded = append(stranded, fmt.Sprintf("pod %s of stile's controller has no node to go to during the drain "+
				"of %s, so run this plan with stile apply and not through the controller", pod, names(homes)))
		}
	}
	var budgets []string
	for _, budget := range p.Budgets {
		if pod, met := covered[[2]string{budget.Namespace, budget.Name}]; met && budget.never() != "" {
			budgets = append(budgets, fmt.Sprintf("PodDisruptionBudget %s/%s can never allow an eviction, as of pod %s: %s",
				budget.Namespace, budget.Name, pod, budget.never()))
		}
	}
	found := slices.Concat(listed(stranded), listed(budgets), listed(overlaps), listed(protected), listed(returning))
	if len(found) == 0 {
		return nil
	}
	return []v1alpha1.Step{manualStep("k8s-drain-obstacles", "Clear what would hold up a drain", found, v1alpha1.Manual{
		Cause: component.AtMost(found, 3, "; ") + ".",
		Instructions: "Loosen each budget or add replicas, leave each pod under one budget, narrow tolerations that " +
			"match the cordon, and move protected pods or allow their eviction in the NodeGroup. " +
			"A drain waits for any that remains.",
		Run: "kubectl get poddisruptionbudgets --all-namespaces",
	})}
}

// lastHomes returns all the nodes that can run a pod of stile's controller, if they may be drained together.
func (p planning) lastHomes(pod Pod) []Node {
	if pod.Controller == nil || pod.ToleratesCordon {
		return nil
	}
	homes := those(p.Nodes, func(n Node) bool { return n.Name == pod.Node || pod.Controller.admits(n) })
	g := p.groups[p.groups.place(p.groups.of(homes[0]))]
	spared := func(n Node) bool { return !p.due(n) || p.groups.of(n) != g.name || g.domain(n) != g.domain(homes[0]) }
	if slices.ContainsFunc(homes, spared) || len(homes) > g.limit(p.groups.members(g.name, p.Nodes), 0) {
		return nil
	}
	return homes
}

func underSeveral(pod Pod) string {
	return fmt.Sprintf("pod %s cannot be evicted, since it is under several PodDisruptionBudgets: %s",
		pod, strings.Join(pod.Budgets, ", "))
}

// listed cuts a list short, since a plan is one object of limited size.
func listed(all []string) []string {
	const most = 20
	if len(all) <= most {
		return all
	}
	return append(all[:most:most], fmt.Sprintf("and %d more of that kind", len(all)-most))
}
