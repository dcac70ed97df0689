package web

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

// A look is how a state is told: by a word, and by a class of looks.css, which gives it a shape and a colour.
type look struct{ Class, Word string }

func (l look) saying(word string) look { return look{l.Class, word} }

var (
	done    = look{"done", "Done"}
	burning = look{"burning", "Burning in"}
	running = look{"running", "Updating"}
	waiting = look{"waiting", "Waiting"}
	paused  = look{"paused", "Paused"}
	person  = look{"person", "Needs a person"}
	warning = look{"warning", "Warning"}
	failed  = look{"failed", "Failed"}
	halted  = look{"halted", "Halted"}
	unwell  = look{"unwell", "Unhealthy"}
	barred  = look{"barred", "Inadmissible"}
	unknown = look{"unknown", "Unknown"}
)

var clusterLooks = map[v1alpha1.ClusterState]look{
	v1alpha1.ClusterUpToDate: done.saying("Up to date"), v1alpha1.ClusterBurningIn: burning,
	v1alpha1.ClusterAssessing: {"assessing", "Assessing"}, v1alpha1.ClusterWaiting: waiting,
	v1alpha1.ClusterUpdating: running, v1alpha1.ClusterNeedsPerson: person, v1alpha1.ClusterFailed: failed,
	v1alpha1.ClusterPinned: {"pinned", "Pinned"}, v1alpha1.ClusterInadmissible: barred, v1alpha1.ClusterUnhealthy: unwell,
	v1alpha1.ClusterUnreachable: {"away", "Unreachable"},
}

var waitWords = map[v1alpha1.WaitReason]string{
	v1alpha1.ForEarlierWave: "Waiting for an earlier wave", v1alpha1.ForBurnIn: "Waiting for a burn-in",
	v1alpha1.ForApproval: "Waiting for approval", v1alpha1.ForWindow: "Waiting for a window",
	v1alpha1.ForConcurrency: "Waiting for a turn", v1alpha1.WhilePaused: "Waiting while paused",
	v1alpha1.WhileHalted: "Waiting while halted", v1alpha1.WithNoWave: "In no wave",
}

func clusterLook(state v1alpha1.ClusterState, reason v1alpha1.WaitReason) look {
	if word := waitWords[reason]; word != "" && state == v1alpha1.ClusterWaiting {
		return waiting.saying(word)
	}
	return cmp.Or(clusterLooks[state], unknown)
}

var waveLooks = map[v1alpha1.WavePhase]look{
	v1alpha1.WaveWaiting: waiting, v1alpha1.WaveAwaitingApproval: person.saying("Needs approval"),
	v1alpha1.WaveUpdating: running, v1alpha1.WaveTroubled: unwell.saying("Troubled"), v1alpha1.WaveBurningIn: burning,
	v1alpha1.WaveUnproven: unknown.saying("Unproven"), v1alpha1.WaveDone: done,
}

var stateLooks = map[v1alpha1.State]look{
	v1alpha1.NotStarted: waiting.saying("Not started"), v1alpha1.Scheduled: waiting,
	v1alpha1.InProgress: running.saying("Running"), v1alpha1.Stuck: warning.saying("Stuck"), v1alpha1.Paused: paused,
	v1alpha1.Completed: done.saying("Completed"), v1alpha1.Failed: failed, v1alpha1.Aborted: halted.saying("Aborted"),
}

func stateLook(state v1alpha1.State) look { return cmp.Or(stateLooks[state], unknown) }

var verdictClasses = map[component.Verdict]string{
	component.Safe: "safe", component.Clear: done.Class, component.Manual: person.Class, component.Blocked: halted.Class,
}

// verdictLook takes a cluster's own word, which may be any.
func verdictLook(verdict string) look {
	return look{cmp.Or(verdictClasses[component.Verdict(verdict)], unknown.Class), clipped(20, verdict)}
}

var severityClasses = map[component.Severity]string{
	component.Error: failed.Class, component.Warning: warning.Class, component.Note: "note",
}

func severityLook(severity string) look {
	return look{cmp.Or(severityClasses[component.Severity(severity)], unknown.Class), clipped(20, severity)}
}

func conditionLook(status metav1.ConditionStatus) look {
	switch status {
	case metav1.ConditionTrue:
		return done.saying("Yes")
	case metav1.ConditionFalse:
		return failed.saying("No")
	}
	return unknown
}
