package status

import (
	"cmp"
	"slices"
	"time"

	"stile.dev/stile/internal/conduct"
)

// Patience is how long a trouble may last before it needs a person. Most pass by themselves within it.
const Patience = conduct.Duration(5 * time.Minute)

// A Trouble is something that is amiss.
type Trouble struct {
	// Subject is a component's name, "node pool NAME" or "the cluster".
	Subject string  `json:"subject"`
	Problem Problem `json:"problem"`
	Spell
	// NeedsPerson is false for one that is young enough to pass by itself.
	NeedsPerson bool `json:"needsPerson"`
}

// A Problem is a kind of trouble.
type Problem string

// The problems, from the worst.
const (
	Unavailable Problem = "unavailable"
	// Failing and Refused are the ClusterVersion's: it cannot apply its release, or will not take the one asked for.
	Failing  Problem = "failing"
	Refused  Problem = "refusing-update"
	Degraded Problem = "degraded"
	// Silent does not say whether it is available.
	Silent Problem = "not-reporting"
	// Slow has been updating for longer than the rules of conduct allow.
	Slow Problem = "slow"
)

var problems = []Problem{Unavailable, Failing, Refused, Degraded, Silent, Slow}

func compareTroubles(a, b Trouble) int {
	return cmp.Or(slices.Index(problems, a.Problem)-slices.Index(problems, b.Problem), a.Since.Compare(b.Since),
		cmp.Compare(a.Subject, b.Subject))
}

// note adds a trouble. One of unknown age is taken to be old.
func (c *Cluster) note(subject string, problem Problem, condition conduct.Condition, now time.Time) {
	spell := spellOf(condition, now)
	c.Troubles = append(c.Troubles, Trouble{subject, problem, spell, spell.Since.IsZero() || spell.For > Patience})
}

func (c *Cluster) noteComponent(o conduct.Observation, timed bool, now time.Time) {
	if o.Outage {
		return
	}
	switch o.Available.Status {
	case conduct.False:
		c.note(o.Component, Unavailable, o.Available, now)
	case conduct.Unknown:
		c.note(o.Component, Silent, o.Available, now)
	}
	if o.Degraded.Status == conduct.True {
		c.note(o.Component, Degraded, o.Degraded, now)
	}
	began := o.Progressing.Since
	if c.Update != nil && !began.IsZero() && began.Before(c.Update.StartedAt) {
		began = c.Update.StartedAt
	}
	if timed && !began.IsZero() && now.Sub(began) > (conduct.Limits{}).For(o.Component, o.UpdatesNodes) {
		c.note(o.Component, Slow, o.Progressing, now)
	}
}

func (c *Cluster) noteRelease(release *Release, now time.Time) {
	const subject = "the cluster"
	if failing := release.Status.Conditions.of("Failing"); failing.Status == conduct.True {
		c.note(subject, Failing, failing, now)
	}
	if accepted := release.Status.Conditions.of("ReleaseAccepted"); accepted.Status == conduct.False {
		c.note(subject, Refused, accepted, now)
	}
}

func (c *Cluster) notePool(pool Pool, now time.Time) {
	name, state := pool.Metadata.Name, pool.Status
	if state.Updated < state.Nodes {
		c.Pools = append(c.Pools, NodePool{name, state.Nodes, state.Updated, pool.Spec.Paused})
	}
	if degraded := state.Conditions.of("Degraded"); degraded.Status == conduct.True {
		// Degraded sums up these two, and has no message of its own.
		degraded.Cause = cmp.Or(
			degraded.Cause, state.Conditions.of("NodeDegraded").Cause, state.Conditions.of("RenderDegraded").Cause)
		c.note("node pool "+name, Degraded, degraded, now)
	}
}
