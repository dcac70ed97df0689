package status

import (
	"cmp"
	"slices"
	"time"

	"stile.dev/stile/internal/conduct"
)

// A Cluster is where its components stand.
type Cluster struct {
	State State `json:"status"`
	// Version is the cluster's release, where it has one.
	Version    string      `json:"version,omitempty"`
	Update     *Update     `json:"update,omitempty"`
	Components []Component `json:"components"`
	Pools      []NodePool  `json:"nodePools,omitempty"`
	Troubles   []Trouble   `json:"troubles"`
	// Incomplete says that not all could be read.
	Incomplete bool `json:"incomplete,omitempty"`
}

// A State is that of a cluster or of a component.
type State string

// The states of a cluster, and of a component.
const (
	// Troubled needs a person.
	Troubled State = "troubled"
	Updating State = "updating"
	// Unsettled has only troubles that may pass by themselves.
	Unsettled State = "unsettled"
	// Unknown is a cluster that could not be read whole, or has no component.
	Unknown State = "unknown"
	// Steady is not updating, and is in no update that it would have to follow.
	Steady State = "steady"
	// Updated and Waiting are components in an update of the cluster.
	Updated State = "updated"
	Waiting State = "waiting"
)

// A Component is where one stands.
type Component struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	State   State  `json:"status"`
	// Available and Degraded are null where they are unknown.
	Available *bool `json:"available"`
	Degraded  *bool `json:"degraded"`
	// Spell is that of its Progressing, while it is updating.
	Spell
}

// A Spell is the time for which a condition has held, and why.
type Spell struct {
	Since time.Time        `json:"since,omitzero"`
	For   conduct.Duration `json:"for,omitempty"`
	conduct.Cause
}

func spellOf(c conduct.Condition, now time.Time) Spell {
	if c.Since.IsZero() {
		return Spell{Cause: c.Cause}
	}
	return Spell{c.Since.UTC(), since(c.Since, now), c.Cause}
}

// A NodePool is a MachineConfigPool whose nodes are not all updated.
type NodePool struct {
	Name    string `json:"name"`
	Nodes   int    `json:"nodes"`
	Updated int    `json:"updated"`
	Paused  bool   `json:"paused,omitempty"`
}

// In returns the components that are in a state.
func (c *Cluster) In(state State) []Component {
	return slices.DeleteFunc(slices.Clone(c.Components), func(c Component) bool { return c.State != state })
}

func ofCluster(facts Facts, now time.Time) *Cluster {
	c := &Cluster{Components: []Component{}, Troubles: []Trouble{}, Incomplete: len(facts.Skipped) > 0}
	if facts.Release != nil {
		c.Version, c.Update = facts.Release.Status.Desired.Version, facts.Release.update(now)
		c.noteRelease(facts.Release, now)
	}
	nodes := 0
	for _, o := range facts.Observations {
		if o.Node != "" {
			nodes++
		}
	}
	for _, o := range facts.Observations {
		if o.Component != "" && o.Event == "" {
			component := c.place(o, facts.Release, now)
			c.Components = append(c.Components, component)
			c.noteComponent(o, component.State == Updating && conduct.Limits{}.Judged(nodes), now)
		}
	}
	for _, pool := range facts.Pools {
		c.notePool(pool, now)
	}
	slices.SortFunc(c.Components, func(a, b Component) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortStableFunc(c.Troubles, compareTroubles)
	if c.State = c.state(); c.State == Troubled && c.Update != nil {
		c.Update.Left = 0
	}
	return c
}

// place says how far a component has come. Its version does not tell if it has versions of its own, or if the
// cluster takes another image of the same release.
func (c *Cluster) place(o conduct.Observation, release *Release, now time.Time) Component {
	component := Component{
		Name: o.Component, Version: o.Version, State: Steady, Available: o.Available.Holds(), Degraded: o.Degraded.Holds(),
	}
	follows := c.Update != nil && c.Update.From != c.Update.To && !o.Derived && release.ships(o.Version)
	switch {
	case follows && o.Version == c.Update.To:
		component.State = Updated
	case o.Progressing.Status == conduct.True:
		component.State, component.Spell = Updating, spellOf(o.Progressing, now)
	case follows:
		component.State = Waiting
	}
	return component
}

func (c *Cluster) state() State {
	switch {
	case slices.ContainsFunc(c.Troubles, func(t Trouble) bool { return t.NeedsPerson }):
		return Troubled
	case c.Update != nil || len(c.In(Updating)) > 0 ||
		slices.ContainsFunc(c.Pools, func(pool NodePool) bool { return !pool.Paused }):
		return Updating
	case len(c.Troubles) > 0:
		return Unsettled
	case c.Incomplete || len(c.Components) == 0:
		return Unknown
	}
	return Steady
}
