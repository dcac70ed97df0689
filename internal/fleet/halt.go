package fleet

import (
	"fmt"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

// countFailures notes the attempts that have gone wrong, and halts each release that is past a wave's budget.
func (f *fleetRun) countFailures() {
	for _, r := range f.rollouts {
		r.spent = make(map[string]int32, len(r.Failures))
		for _, failure := range r.Failures {
			r.spent[failure.Cluster] = max(r.spent[failure.Cluster], failure.Attempt)
		}
	}
	for _, m := range f.members {
		attempt := m.cluster.Status.Attempt
		if attempt == nil || attempt.Status != v1alpha1.Failed && !attempt.Misbehaved {
			continue
		}
		if r := f.rolloutOf(attempt.Version); r != nil && r.spent[m.key] < attempt.Number {
			r.spent[m.key] = attempt.Number
			r.Failures = append(r.Failures, v1alpha1.FailedAttempt{
				AttemptRef: v1alpha1.AttemptRef{Cluster: m.key, Attempt: attempt.Number}, Wave: m.cluster.Spec.Wave,
			})
			f.tell(ClusterFailed, nil, "%s has failed or misbehaved at %s: %s", m.key, r.Version, attempt.Message)
		}
	}
	for _, r := range f.rollouts {
		if len(r.Failures) > 0 {
			f.weigh(r)
		}
		r.release.halted = r.release.halted || r.Halt != nil
	}
}

func (f *fleetRun) weigh(r *rollout) {
	forgiven := map[v1alpha1.AttemptRef]bool{}
	for _, a := range r.approvals {
		for _, failure := range a.Failures {
			forgiven[failure] = forgiven[failure] || a.Type == v1alpha1.ResumeApproval
		}
	}
	counted, byWave := map[string]bool{}, map[string]int{}
	var halt *v1alpha1.Halt
	for _, failure := range r.Failures {
		if forgiven[failure.AttemptRef] || counted[failure.Cluster] {
			continue
		}
		counted[failure.Cluster] = true
		byWave[failure.Wave]++
		budget := 0
		if w := f.waveNamed(failure.Wave); w != nil {
			budget = w.share(w.FailureBudget)
		}
		if halt == nil && byWave[failure.Wave] > budget {
			halt = &v1alpha1.Halt{At: f.stamp, Wave: failure.Wave, Message: fmt.Sprintf(
				"%s of the wave %s failed or misbehaved, the last %s, and its budget is %d.",
				component.Count(byWave[failure.Wave], "cluster", "clusters"), failure.Wave, failure.Cluster, budget)}
		}
	}
	switch {
	// Only a person lifts a halt: not a budget that grows with its wave.
	case r.Halt != nil && byWave[r.Halt.Wave] > 0:
	case halt != nil:
		r.Halt = halt
		f.tell(ReleaseHalted, nil, "Release %s is halted: %s", r.Version, halt.Message)
	case r.Halt != nil:
		r.Halt = nil
		f.tell(ReleaseResumed, r.approval(v1alpha1.ResumeApproval, ""), "Release %s is resumed.", r.Version)
	}
}
