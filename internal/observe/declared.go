package observe

import (
	"maps"

	"stile.dev/stile/api/v1alpha1"
)

// declared is what a plan has said will be down at this time.
type declared struct {
	workloads  map[ref]bool
	components map[key]bool
	// restored holds the components that come back from a backup, whose step does not wait for their pods.
	restored map[key]bool
	// nodes says that nodes are being updated, so that pods may go missing for a while wherever they are.
	nodes bool
}

// declaredBy returns the outages of the steps that have started, until the last that is joined to each has completed.
func declaredBy(plan *v1alpha1.UpdatePlan) declared {
	d := declared{workloads: map[ref]bool{}, components: map[key]bool{}, restored: map[key]bool{}}
	for i, step := range plan.Spec.Steps {
		status := plan.Status.Of(step.ID)
		_, end := plan.Spec.Run(i)
		if status.StartedAt == nil {
			continue
		}
		// Its deployer may be done with a component before its pods are.
		if step.Action.Uninstall != nil && !reinstalled(plan, i) {
			d.components[key{name: step.Component}] = true
		}
		if step.Action.Restore != nil {
			d.restored[key{name: step.Component}] = true
		}
		if plan.Status.Of(plan.Spec.Steps[end-1].ID).Status == v1alpha1.Completed {
			continue
		}
		for _, outage := range step.Impact.Outages {
			d.workloads[ref{outage.Kind, outage.Namespace, outage.Name}] = true
		}
		if installs(step) {
			d.components[key{name: step.Component}] = true
		}
		d.nodes = d.nodes || step.Action.UpdateNodes != nil
	}
	return d
}

func installs(step v1alpha1.Step) bool {
	return step.Action.Upgrade != nil && step.Action.Upgrade.From == ""
}

func reinstalled(plan *v1alpha1.UpdatePlan, removal int) bool {
	for _, step := range plan.Spec.Steps[removal+1:] {
		if step.Component == plan.Spec.Steps[removal].Component && plan.Status.Of(step.ID).Status == v1alpha1.Completed &&
			installs(step) {
			return true
		}
	}
	return false
}

func (d declared) with(other declared) declared {
	both := declared{maps.Clone(d.workloads), maps.Clone(d.components), maps.Clone(d.restored), d.nodes || other.nodes}
	maps.Copy(both.workloads, other.workloads)
	maps.Copy(both.components, other.components)
	maps.Copy(both.restored, other.restored)
	return both
}

func (d declared) equal(other declared) bool {
	return maps.Equal(d.workloads, other.workloads) && maps.Equal(d.components, other.components) &&
		maps.Equal(d.restored, other.restored) && d.nodes == other.nodes
}
