package run

import (
	"context"
	"fmt"

	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/act/owner"
)

func (r *Runner) noRollBack(ctx context.Context, job *act.Job) ([]string, error) {
	switch outcome, err := r.canRollBack(ctx, job, job.Step.Action.RollBack.To); {
	case act.IsFailure(err):
		return []string{"The rollback cannot be made: " + err.Error()}, nil
	case err == nil && !outcome.Done:
		return []string{"The rollback cannot be made yet: " + outcome.Message}, nil
	default:
		return nil, err
	}
}

// notToHand fetches the chart and the values of an upgrade that stile makes itself.
func notToHand(ctx context.Context, job *act.Job) []string {
	upgrade := job.Step.Action.Upgrade
	found, err := job.Chart(ctx, upgrade.Chart)
	if err == nil && differ(found.Info().Version, upgrade.Chart.Version) {
		err = fmt.Errorf("the plan says %s, and its chart is %s", upgrade.Chart.Version, found)
	}
	if err == nil {
		_, err = job.Values(ctx, nil, upgrade.Values)
	}
	if err != nil {
		return []string{"The upgrade is not to hand: " + err.Error()}
	}
	return nil
}

// otherChart holds the digest of a chart that another deployer fetches. That has its own login and its own network, so
// a chart that stile cannot get is no hindrance.
func otherChart(ctx context.Context, job *act.Job) []string {
	upgrade := owner.Ahead(job)
	if upgrade == nil || upgrade.Chart.Repository == "" || upgrade.Chart.Digest == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, chartLimit)
	defer cancel()
	if _, err := job.Chart(ctx, upgrade.Chart); act.IsFailure(err) {
		return []string{err.Error() + ". Make a new plan"}
	}
	return nil
}
