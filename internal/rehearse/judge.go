package rehearse

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/kubeapi"
)

// limits is what no rehearsal can show.
var limits = []string{
	"No container runs, so no operator, admission webhook or conversion webhook does, and no pod shows its health.",
	"Hooks are made and taken to succeed. What they would do is not done.",
}

// NewReport holds a check against the trials of its components, which are in the same order.
func NewReport(checked assess.Report, trials []Trial, kubeVersion string, now time.Time) Report {
	r := Report{
		APIVersion: APIVersion, Kind: Kind, Time: now.UTC().Truncate(time.Second), KubeVersion: kubeVersion,
		Verdict: checked.Verdict, Agrees: true, Components: []Result{}, Plans: []PlanRun{}, Limits: limits,
		Skipped: append([]component.Skip{}, checked.Skipped...), Incomplete: checked.Incomplete,
	}
	for i, predicted := range checked.Components {
		result := judge(predicted, trials[i])
		target := predicted.Change.Cluster.ToKubeVersion
		if kubeapi.ReleaseOf(target) != kubeapi.ReleaseOf(kubeVersion) {
			result.Skipped = append(result.Skipped, fmt.Sprintf("Kubernetes %s: the sandbox runs %s", target, kubeVersion))
		}
		r.Components = append(r.Components, result)
		r.Verdict, r.Agrees = worse(r.Verdict, result.Verdict), r.Agrees && result.Disagreements() == 0
	}
	slices.SortStableFunc(r.Components, func(a, b Result) int { return cmp.Compare(a.Verdict.Rank(), b.Verdict.Rank()) })
	return r
}

// ExitCode is that of a check with the rehearsal's verdicts.
func (r Report) ExitCode(failOn []component.Verdict) int {
	standing := assess.Report{Incomplete: r.Incomplete}
	for _, result := range r.Components {
		standing.Components = append(standing.Components, assess.Assessment{Standing: result.Standing})
	}
	return standing.ExitCode(failOn)
}

func judge(predicted assess.Assessment, trial Trial) Result {
	r := Result{
		Name: predicted.Name, Namespace: predicted.Namespace, Cluster: predicted.Cluster, Deployer: predicted.Deployer,
		Apply: trial.Apply, Move: predicted.Move, From: predicted.From, To: predicted.To,
		Predicted: predicted.Verdict, Reason: predicted.Reason, Verdict: predicted.Verdict, Standing: predicted.Standing,
		Install: trial.Install, Upgrade: trial.Upgrade, Comparisons: compare(predicted.Findings, trial),
		Interventions: append([]string{}, trial.Interventions...),
		Rollback:      compareRollback(predicted.Rollback.Outlook, trial),
		Skipped:       append(append([]string{}, trial.Skipped...), predicted.Skipped...),
	}
	if old := predicted.Change.Old; old != nil {
		r.FromDigest = old.Chart.Digest
	}
	if next := predicted.Change.New; next != nil {
		r.ToDigest = next.Chart.Digest
	}
	// A quiet sandbox lifts no verdict, since much can go wrong that it cannot show.
	lower := func(verdict component.Verdict, accepted bool) {
		if r.Verdict = worse(r.Verdict, verdict); !accepted {
			r.Standing = worse(r.Standing, verdict)
		}
	}
	if trial.Upgrade.Outcome == NotRun && !predicted.Change.Idle {
		lower(component.Unknown, false)
	}
	for _, c := range r.Comparisons {
		switch {
		case c.Observed == nil || c.Agreement == Untested:
		case c.Observed.Severity == component.Error:
			lower(component.Manual, c.Predicted != nil && c.Predicted.Accepted)
		case c.Observed.Severity == component.Warning && c.Agreement == Missed:
			lower(component.Unknown, false)
		}
	}
	return r
}

func worse(a, b component.Verdict) component.Verdict {
	if b.Rank() < a.Rank() {
		return b
	}
	return a
}
