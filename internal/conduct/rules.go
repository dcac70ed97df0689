package conduct

import (
	"cmp"
	"time"
)

// A Rule is the id of a rule of conduct.
type Rule string

// The rules.
const (
	UnhealthyBefore        Rule = "unhealthy-before"
	Unavailable            Rule = "unavailable"
	Degraded               Rule = "degraded"
	NeverProgressing       Rule = "never-progressing"
	ProgressingOnNodeChurn Rule = "progressing-on-node-churn"
	TooSlow                Rule = "too-slow"
	UnsettledAfter         Rule = "unsettled-after"
)

// Rules lists the rules in the order of an upgrade.
var Rules = []Rule{
	UnhealthyBefore, Unavailable, Degraded, NeverProgressing, ProgressingOnNodeChurn, TooSlow, UnsettledAfter,
}

// Docs says what each rule means, and how it is kept.
var Docs = map[Rule]string{
	UnhealthyBefore: `A rule of conduct: at the start of the upgrade the component was not Available, or was
Progressing or Degraded. Whatever goes wrong later cannot be told from what was wrong already. Mend it, or let it
settle, before you upgrade.`,
	Unavailable: `A rule of conduct: the component said Available=False during the upgrade, however briefly. That
condition calls a person, so a normal upgrade must not raise it. Run more than one replica, roll with a surge, and
guard the pods with a PodDisruptionBudget. An outage that a plan declared does not count, nor a new install.`,
	Degraded: `A rule of conduct: the component said Degraded=True during the upgrade. Pods that are replaced within
their rollout's budget are no degradation. Mend the cause that the message names, or have the operator wait out what
passes by itself before it says so.`,
	NeverProgressing: `A rule of conduct: the component's version changed and it never said Progressing=True, so no one
could tell that it was being updated. Have the operator set the condition before it begins to roll out. A component
whose conditions are derived is not blamed when none of its pod templates changed.`,
	ProgressingOnNodeChurn: `A rule of conduct: the component went Progressing with no change of version or
configuration, while a node rebooted or within five minutes after one joined, left or came back. Pods that follow
nodes are no rollout. Have the operator look at updated pods and observed generations, and not at ready pods.`,
	TooSlow: `A rule of conduct: the component was Progressing for more than 20 minutes over a change of version, or 90
if it updates nodes. From 250 nodes on, the time is reported and not judged. Let more pods roll at once, or set other
limits with --time-limit, --node-time-limit and --large-cluster.`,
	UnsettledAfter: `A rule of conduct: at the end of the upgrade the component was not Available, or was Progressing or
Degraded. Either it did not recover, or the upgrade was called finished too soon: have the command wait for its
rollout, or give stile watch a --settle time.`,
}

// Limits are those of the rule TooSlow. A zero field takes its default.
type Limits struct {
	// Change is the most that a version change may take.
	Change time.Duration
	// NodeChange is that for a component that updates nodes.
	NodeChange time.Duration
	// Of holds the limits of single components.
	Of map[string]time.Duration
	// LargeCluster is the number of nodes from which times are not judged.
	LargeCluster int
}

// The default limits.
const (
	DefaultChange       = 20 * time.Minute
	DefaultNodeChange   = 90 * time.Minute
	DefaultLargeCluster = 250
)

// NodeUpdater is the name of OpenShift's operator that updates nodes, which needs no mark in a recording.
const NodeUpdater = "machine-config"

// For returns the most that a component's version change may take.
func (l Limits) For(name string, updatesNodes bool) time.Duration {
	if updatesNodes || name == NodeUpdater {
		return cmp.Or(l.Of[name], l.NodeChange, DefaultNodeChange)
	}
	return cmp.Or(l.Of[name], l.Change, DefaultChange)
}

// Judged reports whether times are judged on a cluster of a size.
func (l Limits) Judged(nodes int) bool { return nodes < cmp.Or(l.LargeCluster, DefaultLargeCluster) }
