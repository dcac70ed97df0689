package fleet

import (
	"fmt"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

// countFailures notes the attempts that have gone wrong, and halts each release that is past a wave's budget.
func (f *fleetRun) countFailures() {
	for _, r := range f.rollouts {
		r.spent, r.counted = make(map[string]int32, len(r.Failures)), make(map[v1alpha1.AttemptRef]bool, len(r.Failures))
		for _, failure := range r.Failures {
			r.spent[failure.Cluster] = max(r.spent[failure.Cluster], failure.Attempt)
			r.counted[failure.AttemptRef] = true
		}
	}
	for _, m := range f.members {
		if attempt := m.cluster.Status.Attempt; attempt != nil {
			if r := f.rolloutOf(attempt.Version); r != nil {
				f.judge(r, m, attempt)
			}
		}
	}
	for _, r := range f.rollouts {
		if len(r.Failures) > 0 {
			f.weigh(r)
		}
		r.release.halted = r.release.halted || r.Halt != nil
	}
}

// judge counts each fault of an attempt once, so that one which is forgiven excuses no later one.
func (f *fleetRun) judge(r *rollout, m *member, attempt *v1alpha1.Attempt) {
	count := func(fault v1alpha1.Fault, did string) {
		ref := v1alpha1.AttemptRef{Cluster: m.key, Attempt: attempt.Number, Fault: fault}
		if !r.counted[ref] {
			r.spent[m.key] = max(r.spent[m.key], attempt.Number)
			r.Failures = append(r.Failures, v1alpha1.FailedAttempt{AttemptRef: ref, Wave: m.cluster.Spec.Wave})
			f.tell(ClusterFailed, nil, "%s has %s %s. %.1000s", m.key, did, r.Version, attempt.Message)
		}
	}
	if attempt.Misbehaved && m.wasOrdered(attempt) {
		count(v1alpha1.Misbehaved, "misbehaved at")
	}
	if attempt.Status == v1alpha1.Failed && m.wasOrdered(attempt) {
		count("", "failed at")
	}
	// Whoever takes a cluster back has found a fault that no check did.
	if attempt.Status == v1alpha1.Completed && m.running.newer > r.release.index && m.cluster.Status.Version != "" &&
		r.stored(m.cluster.Spec.Wave).StartedAt != nil {
		count(v1alpha1.Undone, "been taken back from")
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
