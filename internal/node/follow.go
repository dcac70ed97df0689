package node

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
)

// Follow returns a plan's steps as the cluster's groups and nodes now ask for them. It is for the time between steps.
// It lists the nodes, unless the plan has no node step.
func Follow(ctx context.Context, site *act.Site, plan *v1alpha1.UpdatePlan) ([]v1alpha1.Step, bool, error) {
	if !follows(plan) {
		return plan.Spec.Steps, false, nil
	}
	cluster, err := readMembers(ctx, site.Client)
	if err != nil {
		return nil, false, err
	}
	if steps, changed, err := Refollow(plan, cluster, nil); err != nil || !changed {
		return steps, false, err
	}
	// Pods and earlier plans only go into the words and estimates of new steps.
	var earlier v1alpha1.UpdatePlanList
	err = site.Client.List(ctx, &earlier, client.InNamespace(plan.Namespace))
	if err == nil || apierrors.IsForbidden(err) {
		err = cluster.readWorkloads(ctx, site.Client)
	}
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, false, err
	}
	return Refollow(plan, cluster, earlier.Items)
}

func isNodeStep(step v1alpha1.Step) bool { return step.Action.UpdateNodes != nil }

func follows(plan *v1alpha1.UpdatePlan) bool {
	return !plan.Spec.Abort && !plan.Status.Status.Ended() && slices.ContainsFunc(plan.Spec.Steps, isNodeStep)
}

// Refollow is the decision of Follow. Each group with a node to update gets a step, unless one is scheduled or running:
// so does a group that has finished, for the nodes that came to it later. Only node steps that are not commenced are
// changed or removed, and none comes before a step that has started.
func Refollow(plan *v1alpha1.UpdatePlan, cluster Cluster, earlier []v1alpha1.UpdatePlan) (
	steps []v1alpha1.Step, changed bool, err error,
) {
	steps = plan.Spec.Steps
	if !follows(plan) {
		return steps, false, nil
	}
	p, held := planning{Cluster: cluster, earlier: earlier}, pledged(plan)
	if p.target, err = parseTarget(steps[slices.IndexFunc(steps, isNodeStep)].Action.UpdateNodes.Version); err != nil {
		return nil, false, err
	}
	if p.groups, err = groupsOf(cluster.Groups, held...); err != nil {
		return nil, false, err
	}
	past, ahead := steps[:begun(plan)], steps[begun(plan):]
	wanted := those(ahead, func(step v1alpha1.Step) bool { return isNodeStep(step) && step.Commence })
	for place, g := range p.groups {
		step, needed := p.step(g)
		if !needed || slices.ContainsFunc(held, func(a v1alpha1.UpdateNodes) bool { return a.Group == g.name }) {
			continue
		}
		before := slices.IndexFunc(wanted, func(other v1alpha1.Step) bool {
			return p.groups.place(other.Action.UpdateNodes.Group) > place
		})
		if before < 0 {
			before = len(wanted)
		}
		wanted = slices.Insert(wanted, before, renewed(step, plan, ahead))
	}
	next := slices.Concat(past, withNodeSteps(ahead, wanted))
	if !slices.ContainsFunc(next, isNodeStep) { // the last one holds the target, for the nodes that are yet to come
		return steps, false, nil
	}
	return next, !equality.Semantic.DeepEqual(next, steps), nil
}

// begun returns how many steps have started or ended, or are joined to one that has.
func begun(plan *v1alpha1.UpdatePlan) int {
	for i, step := range slices.Backward(plan.Spec.Steps) {
		if status := plan.Status.Of(step.ID); status.StartedAt != nil || status.Status.Ended() {
			_, end := plan.Spec.Run(i)
			return end
		}
	}
	return 0
}

// renewed returns a group's step with what people set in the one that it replaces, or with an id of its own.
func renewed(step v1alpha1.Step, plan *v1alpha1.UpdatePlan, ahead []v1alpha1.Step) v1alpha1.Step {
	for _, old := range ahead {
		switch {
		case !isNodeStep(old) || old.Action.UpdateNodes.Group != step.Action.UpdateNodes.Group:
		case equality.Semantic.DeepEqual(old.Action, step.Action):
			return old
		default:
			old.Description, old.Impact, old.Action = step.Description, step.Impact, step.Action
			old.Duration.ETA, old.Duration.Info = step.Duration.ETA, step.Duration.Info
			return old
		}
	}
	for id, n := step.ID, 2; plan.Spec.StepIndex(step.ID) >= 0; n++ {
		step.ID = fmt.Sprintf("%s.%d", id, n) // no group's name has a dot
	}
	return step
}

// withNodeSteps puts node steps in the places of those that are there. The rest follow the last, or come first.
func withNodeSteps(steps, nodeSteps []v1alpha1.Step) (merged []v1alpha1.Step) {
	last := 0
	for _, step := range steps {
		switch {
		case !isNodeStep(step):
			merged = append(merged, step)
		case len(nodeSteps) > 0:
			merged, nodeSteps = append(merged, nodeSteps[0]), nodeSteps[1:]
			last = len(merged)
		}
	}
	return slices.Insert(merged, last, nodeSteps...)
}
