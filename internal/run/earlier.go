package run

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
)

// StillHolds says how the cluster differs from what a completed plan, given these secret values, would have left.
func (r *Runner) StillHolds(ctx context.Context, plan *v1alpha1.UpdatePlan, secrets map[string][]byte) error {
	if plan.Status.Status != v1alpha1.Completed {
		return nil
	}
	for _, look := range []func(context.Context, *v1alpha1.UpdatePlan) error{r.notRolledBack, r.atItsVersions} {
		if err := look(ctx, plan); err != nil {
			return err
		}
	}
	for _, value := range SecretValues(plan) {
		var used corev1.Secret
		if ref := value.SecretKeyRef; secrets[ref.Key] != nil {
			if err := r.Own.Get(ctx, client.ObjectKey{Namespace: plan.Namespace, Name: ref.Name}, &used); err != nil {
				return err
			}
			if !bytes.Equal(used.Data[ref.Key], secrets[ref.Key]) {
				return errors.New("it had other secret values")
			}
		}
	}
	return nil
}

func (r *Runner) notRolledBack(ctx context.Context, plan *v1alpha1.UpdatePlan) error {
	var others v1alpha1.UpdatePlanList
	if err := r.Own.List(ctx, &others, client.InNamespace(plan.Namespace)); err != nil {
		return err
	}
	for _, other := range others.Items {
		if other.Spec.RollbackOf == plan.Name && other.Status.StartedAt != nil &&
			!other.CreationTimestamp.Before(&plan.CreationTimestamp) {
			return fmt.Errorf("%s has rolled it back", other.Name)
		}
	}
	return nil
}

func (r *Runner) atItsVersions(ctx context.Context, plan *v1alpha1.UpdatePlan) error {
	left := map[string]v1alpha1.ExpectedRelease{}
	for _, step := range plan.Spec.Steps {
		switch action := step.Action; {
		case action.Upgrade != nil:
			left[step.Component] = v1alpha1.ExpectedRelease{Version: action.Upgrade.Chart.Version}
		case action.RollBack != nil:
			left[step.Component] = v1alpha1.ExpectedRelease{Version: action.RollBack.To.Version}
		case action.Uninstall != nil:
			left[step.Component] = v1alpha1.ExpectedRelease{Absent: true}
		}
	}
	for _, c := range plan.Spec.Components {
		expected, changed := left[c.ID]
		job := &act.Job{Site: r.Site, Plan: plan, Component: c}
		deployer, err := r.deployerOf(job)
		if !changed || err != nil {
			continue
		}
		installed, err := deployer.Installed(ctx, job)
		if err != nil {
			return err
		}
		if difference := releaseDifference(expected, installed, ""); difference != "" {
			return errors.New(c.ID + " " + difference)
		}
	}
	return nil
}
