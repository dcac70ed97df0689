package rehearse

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/machine"
	"stile.dev/stile/internal/planning"
	"stile.dev/stile/internal/run"
	"stile.dev/stile/internal/sandbox"
)

// stepLimit takes the place of each step's deadline, which allows for pods.
const stepLimit = 5 * time.Minute

// PlanInSandbox runs a plan on a copy of its cluster's old side. Source is that cluster, or nil. An error is the
// rehearsal's own failure, never the plan's.
func PlanInSandbox(
	ctx context.Context, planned planning.Planned, source Lister, options sandbox.Options,
) (PlanRun, error) {
	steps, omitted := planned.Plan.Spec.Steps, omissions(planned)
	first := slices.IndexFunc(steps, func(step v1alpha1.Step) bool { return omitted[step.ID] == "" })
	if first < 0 || steps[first].Action.Manual != nil { // nothing would be done
		result := resultOf(steps, omitted, v1alpha1.UpdatePlanStatus{})
		if first < 0 {
			result.Stage = Stage{Outcome: NotRun, Cause: "None of its steps can be rehearsed."}
		}
		return result, nil
	}
	box, err := sandbox.Start(ctx, options)
	if err != nil {
		return PlanRun{}, err
	}
	// The backups end with the sandbox, even after a kill.
	backups := filepath.Join(filepath.Dir(box.Kubeconfig()), "backups")
	result, err := runPlan(ctx, box.Config(), backups, planned, Options{Source: source, Progress: options.Progress})
	return result, errors.Join(err, box.Stop())
}

// omissions says, by id, why steps cannot be taken in a sandbox.
func omissions(planned planning.Planned) map[string]string {
	omitted := map[string]string{}
	for _, step := range planned.Plan.Spec.Steps {
		c, _ := planned.Plan.Spec.Component(step.Component)
		switch action := step.Action; {
		case action.EditPin != nil:
			omitted[step.ID] = "A rehearsal edits no repository."
		case action.UpdateNodes != nil:
			omitted[step.ID] = "The sandbox has no nodes."
		case action.Manual != nil:
			if strings.HasPrefix(step.ID, step.Component) && strings.HasSuffix(step.ID, "-hand-over") {
				omitted[step.ID] = "stile sends what the deployer would."
			}
		case step.Component == "":
		case !slices.ContainsFunc(planned.Hops, func(hop *component.Change) bool { return !hop.Idle && isOf(hop, c) }):
			omitted[step.ID] = "Its component does not move, so the sandbox does not have it."
		}
	}
	return omitted
}

func runPlan(
	ctx context.Context, config *rest.Config, backups string, planned planning.Planned, options Options,
) (PlanRun, error) {
	config.WarningHandler = rest.NoWarnings{}
	var changes []*component.Change
	for _, assessment := range planned.Report.Components {
		changes = append(changes, assessment.Change)
	}
	r, _, err := withOldSide(ctx, config, changes, options)
	if err != nil {
		return PlanRun{}, err
	}
	for _, p := range r.plays {
		if p.over && !p.change.Idle {
			return newPlanRun(NotRun, p.change.Component().Name+": "+p.Upgrade.Cause), nil
		}
	}
	stand := newImitation(r, planned.Hops)
	site, err := act.NewSite(config, act.Means{BackupDir: backups, Rehearsed: stand.nextObjects})
	if err != nil {
		return PlanRun{}, err
	}
	site.Cluster = r.Cluster // so that each knows of the CRDs that the other has sent
	omitted := omissions(planned)
	status, err := r.drive(ctx, site, stand, r.adapted(planned.Plan, omitted))
	if err != nil {
		return PlanRun{}, err
	}
	for i, step := range status.Steps {
		status.Steps[i].Message, _, _ = strings.Cut(step.Message, " in "+backups)
	}
	result := resultOf(planned.Plan.Spec.Steps, omitted, status)
	return result, r.account(ctx, &result)
}

// adapted returns a plan as the sandbox gets it: with no steps joined, and without the values.
func (r *rehearsal) adapted(original *v1alpha1.UpdatePlan, omitted map[string]string) *v1alpha1.UpdatePlan {
	plan := original.DeepCopy()
	spec := &plan.Spec
	spec.ClusterID, spec.Settle, spec.Conduct.OnViolation = "", metav1.Duration{}, v1alpha1.ReportOnViolation
	spec.Steps = slices.DeleteFunc(spec.Steps, func(step v1alpha1.Step) bool { return omitted[step.ID] != "" })
	for i := range spec.Components {
		spec.Components[i].StorageDriver, spec.Components[i].Owner = "", nil
	}
	for i := range spec.Steps {
		step := &spec.Steps[i]
		step.Joined = false
		if step.Action.Manual == nil {
			step.Duration.Deadline = &metav1.Duration{Duration: stepLimit}
		}
		switch action := step.Action; {
		case action.Upgrade != nil:
			action.Upgrade.Values, action.Upgrade.HealthCheck = v1alpha1.Values{}, ""
		case action.ApplyCRDs != nil:
			action.ApplyCRDs.Values = v1alpha1.Values{}
		case action.MigrateObjects != nil && !r.hasTrueObjects(action.MigrateObjects.CRD):
			spec.Accepted = append(spec.Accepted, "crd-field-removed:"+action.MigrateObjects.CRD)
		}
	}
	return plan
}

// hasTrueObjects is false where a sample or a missing webhook would hold up a migration that a cluster would not.
func (r *rehearsal) hasTrueObjects(name string) bool {
	return slices.ContainsFunc(r.plays, func(p *play) bool { return p.populations[name].real && !p.wasConverted(name) })
}

func (p *play) wasConverted(name string) bool {
	return p.before[component.CRDRef(name).Key()].Annotation(conversionMark) != ""
}

// drive runs a plan until it ends, or waits for something that no one will do here.
func (r *rehearsal) drive(
	ctx context.Context, site *act.Site, stand *imitation, plan *v1alpha1.UpdatePlan,
) (status v1alpha1.UpdatePlanStatus, err error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	runner := &run.Runner{Site: site, Own: site.Client, Holder: manager, Deployers: map[component.Deployer]act.Deployer{}}
	for _, name := range component.Deployers {
		runner.Deployers[name] = stand
	}
	runner.Show = func(now *v1alpha1.UpdatePlan) {
		if i := now.Spec.StepIndex(now.Status.Step); i >= 0 {
			r.tell("Running the plan: " + now.Spec.Steps[i].Name)
			r.collectGarbage(running, now.Spec.Steps[i].Action)
		}
		if state := now.Status.Of(now.Status.Step); state.Waiting && state.Phase == v1alpha1.Acting {
			stop()
		}
	}
	submission, err := run.Place(ctx, site.Client, plan, true)
	if err == nil {
		err = submission.Store(ctx, site.Client)
	}
	if err != nil {
		return status, err
	}
	key := client.ObjectKeyFromObject(submission.Plan)
	if _, _, err := runner.Allow(ctx, key, machine.Consent{All: true, SkipGates: machine.AllGates}); err != nil {
		return status, err
	}
	if _, err := runner.Run(running, key); err != nil && running.Err() == nil {
		return status, err
	}
	err = site.Client.Get(ctx, key, submission.Plan)
	return submission.Plan.Status, err
}

// collectGarbage ends the deletions that only wait for the garbage collector, which has no pods to orphan here.
func (r *rehearsal) collectGarbage(ctx context.Context, action v1alpha1.Action) {
	fixes := []v1alpha1.Fix{action.Fix}
	if action.Upgrade != nil {
		fixes = action.Upgrade.WayBack.Fixes
	}
	for _, fix := range fixes {
		if fix.Recreate == nil || !fix.Recreate.Orphan {
			continue
		}
		live, _ := r.Get(ctx, act.Ref(fix.Recreate.Object)) // after an error, the step's deadline tells
		if live != nil && component.Get(live.Body, "metadata", "deletionTimestamp") != nil {
			_ = r.patch(ctx, live.Ref, only([]any{}, "metadata", "finalizers"))
		}
	}
}
