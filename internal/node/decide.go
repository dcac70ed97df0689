package node

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"

	"stile.dev/stile/api/v1alpha1"
)

// A situation is all that a pass of a step decides on.
type situation struct {
	now    time.Time
	plan   types.UID
	step   string
	target *version.Version
	group  group
	groups groups
	// nodes are all of the cluster's, by name.
	nodes []Node
	jobs  map[string]updaterJob
	gone  []departure
	// closed says why no node may be begun, whatever their state.
	closed string
}

// A decision is what a pass does, and what it has to say.
type decision struct {
	// release gives nodes back. begin cordons nodes, drain evicts from them, and launch starts their updaters.
	release, begin, drain, launch []Node
	// alone says that one node is held, and that no other will be until it is back.
	alone bool
	// dismiss deletes the Jobs of nodes.
	dismiss []Node
	// left are the nodes that stay cordoned, since they are not fit for work.
	left []Node
	// stops say why the group goes no further, and waits what is waited for.
	stops, waits []string
	// underWay says that an updater is at work, or a node is expected back.
	underWay bool
	done     bool
	// members counts the group's nodes, and due those that have yet to be updated and released.
	members, due int
}

// A survey sorts the nodes that matter to a step by their state.
type survey struct {
	situation
	decision
	draining, updating []Node
	// down are members that the step does not hold and that are out of service. cordoned are Ready, but cordoned.
	down, cordoned []Node
	candidates     []Node
}

// decide is the state machine of a step. A node counts as unavailable until its release has been seen, so no part of a
// decision rests on the success of another.
func decide(s situation) decision {
	v := survey{situation: s}
	members := s.groups.members(s.group.name, s.nodes)
	for _, n := range s.nodes {
		switch {
		case n.Hold == nil:
		case !s.holds(n):
			v.inherit(n)
		case n.Hold.Phase == Updating:
			v.await(n)
		case n.due(s.target) && s.member(n):
			v.draining = append(v.draining, n)
		default:
			v.release = append(v.release, n)
		}
	}
	for _, n := range members {
		v.note(n)
	}
	v.awaitReplacements()
	v.members = len(members)
	v.done = v.due+len(v.updating)+len(v.release)+len(s.gone) == 0
	if !v.done {
		v.proceed(s.group.limit(members, len(s.gone)))
	}
	return v.decision
}

func (s situation) holds(n Node) bool {
	return n.Hold != nil && n.Hold.Plan == s.plan && n.Hold.Step == s.step
}

func (s situation) member(n Node) bool { return s.groups.of(n) == s.group.name }

func (s situation) running(n Node) bool {
	job, made := s.jobs[n.Hold.Job]
	return made && !job.ended
}

// overdue reports whether a node has been with its updater for too long. A new Job gets the whole time again.
func (s situation) overdue(n Node) bool {
	since := n.Hold.Since.Time
	if created := s.jobs[n.Hold.Job].created; created.After(since) {
		since = created
	}
	return s.now.Sub(since) > s.group.returnTimeout()
}

// inherit releases a node that another step left cordoned, once it is fit for work.
func (v *survey) inherit(n Node) {
	_, seen := v.jobs[n.Hold.Job]
	mayRun := n.Hold.Job != "" && !seen && !n.at(v.target) && !v.overdue(n) // in another plan's namespace
	if n.Ready && !v.running(n) && !mayRun {
		v.release = append(v.release, n)
	}
}

// await decides about a node that is with its updater.
func (v *survey) await(n Node) {
	job, made := v.jobs[n.Hold.Job]
	fit := n.Ready && !v.running(n)
	switch {
	case fit && (n.disabled() || n.at(v.target) && job.failure == ""):
		v.release = append(v.release, n)
		return
	case n.disabled() && (!v.running(n) || v.overdue(n)):
		v.left = append(v.left, n)
		return
	case job.failure != "":
		v.stops = append(v.stops, fmt.Sprintf("Job %s failed on %s (%s): delete the Job to try again, or %s",
			n.Hold.Job, n.Name, job.failure, disableIt))
	case !made && !n.at(v.target) && (n.Hold.Job != "" || n.Ready && v.group.Updater.Job != nil):
		// Its Job is yet to be made, or was deleted, or the group has another updater by now.
		v.waits = append(v.waits, n.Name+" waits for its updater to be started")
		if v.closed == "" {
			v.launch = append(v.launch, n)
		}
	case v.overdue(n):
		v.stops = append(v.stops, fmt.Sprintf("%s has not come back within %s, and %s: mend it, or %s",
			n.Name, v.group.returnTimeout(), v.lack(n), disableIt))
	default:
		v.waits = append(v.waits, n.Name+" "+v.lack(n))
		v.underWay = v.underWay || !fit
	}
	v.updating = append(v.updating, n)
}

const disableIt = "label the node " + v1alpha1.NodeDisabledLabel + "=true"

// lack says what a node that is with its updater is still waited for.
func (s situation) lack(n Node) string {
	switch {
	case !n.Ready:
		return "is not Ready"
	case s.running(n):
		return "runs Job " + n.Hold.Job
	case n.Hold.Job == "":
		return "is drained and waits for the external updater to bring it to " + s.target.String() + " or replace it"
	}
	return "is not at " + s.target.String() + " after its Job"
}

// note counts a member of the group.
func (v *survey) note(n Node) {
	isIn := func(nodes []Node) bool {
		return n.Hold != nil && slices.ContainsFunc(nodes, func(other Node) bool { return other.Name == n.Name })
	}
	if n.due(v.target) || v.holds(n) && !n.disabled() {
		v.due++
	}
	switch {
	case isIn(v.release), v.holds(n) && !isIn(v.left):
	case n.disabled() && !v.group.controlPlane(): // there, a label brings no quorum back
	case !n.Ready || n.Hold != nil:
		v.down = append(v.down, n)
	default:
		if n.Cordoned {
			v.cordoned = append(v.cordoned, n)
		}
		if n.due(v.target) {
			v.candidates = append(v.candidates, n)
		}
	}
}

func (v *survey) awaitReplacements() {
	for _, gone := range v.gone {
		switch {
		case gone.name == "":
			v.waits = append(v.waits, "a node was removed while no run watched, and may be about to be replaced")
		case gone.overdue:
			v.stops = append(v.stops, fmt.Sprintf("%s was removed, and no Ready node at %s has replaced it within %s: "+
				"add one, or abort and plan again", gone.name, v.target, v.group.returnTimeout()))
		default:
			v.waits = append(v.waits, gone.name+" was removed and waits for its replacement")
		}
	}
}

// proceed drains and begins as many nodes as the limit has room for. A node that is still draining when there is no
// longer room for it is given back, since its updater would take it down.
func (v *survey) proceed(limit int) {
	room := max(0, limit-len(v.updating)-len(v.down)-len(v.gone))
	if v.closed != "" {
		v.stops = append(v.stops, v.closed)
	}
	if len(v.stops) > 0 {
		room = 0
	}
	slices.SortStableFunc(v.draining, func(a, b Node) int { return a.Hold.Since.Compare(b.Hold.Since.Time) })
	kept := min(room, len(v.draining))
	v.drain, v.release = v.draining[:kept], append(v.release, v.draining[kept:]...)
	held := slices.Concat(v.updating, v.drain, v.release)
	v.alone = limit == 1 && len(held) == 1
	v.choose(room-kept-len(v.release), held)
	if len(v.down) > 0 && len(held)+len(v.begin)+len(v.stops) == 0 {
		remedy := "mend or delete each, or " + disableIt
		if v.group.controlPlane() {
			remedy = "mend each, or remove it from the cluster"
		}
		v.waits = append(v.waits, fmt.Sprintf("out of service, where %d may be: %s; %s", limit, names(v.down), remedy))
	}
}

// choose picks the nodes to begin, all in one domain.
func (v *survey) choose(room int, held []Node) {
	if room <= 0 || len(v.candidates) == 0 {
		return
	}
	g := v.group
	slices.SortStableFunc(v.candidates, func(a, b Node) int { return cmp.Compare(g.domain(a), g.domain(b)) })
	domain := g.domain(v.candidates[0])
	if len(held) > 0 {
		domain = g.domain(held[0])
	}
	elsewhere := func(n Node) bool { return g.domain(n) != domain }
	if slices.ContainsFunc(held, elsewhere) || g.TopologyKey != "" && len(held) == 0 && len(v.gone) > 0 {
		return
	}
	// A node that is cordoned already is no further loss, so those go first.
	cordoned := those(v.candidates, func(n Node) bool { return !elsewhere(n) && n.Cordoned })
	serving := those(v.candidates, func(n Node) bool { return !elsewhere(n) && !n.Cordoned })
	v.begin = cordoned[:min(room, len(cordoned))]
	free := max(0, room-len(v.cordoned))
	if len(held)+len(v.begin) == 0 {
		free = max(1, free) // others' cordons outlast the update, and would hold the group up for ever
	}
	v.begin = append(v.begin, serving[:min(free, len(serving))]...)
}

// decideCleanUp gives back the nodes of a step that is given up. No node is uncordoned under a running updater, or
// half updated. A missing Job proves nothing, since a deleted plan takes its Jobs with it.
func decideCleanUp(s situation) (d decision) {
	for _, n := range those(s.nodes, s.holds) {
		job := s.jobs[n.Hold.Job]
		calm := n.Ready && !s.running(n)
		switch {
		case n.Hold.Phase != Updating, calm && (n.at(s.target) && job.failure == "" || n.disabled() || !n.Cordoned):
			d.release = append(d.release, n)
		case calm:
			d.left = append(d.left, n)
		case !s.overdue(n) && job.failure == "" && (s.running(n) || !n.disabled()):
			d.waits, d.underWay = append(d.waits, n.Name+" "+s.lack(n)), true
		case s.running(n) && job.idle:
			d.dismiss = append(d.dismiss, n)
		default:
			d.left = append(d.left, n)
		}
	}
	d.done = len(d.release)+len(d.waits)+len(d.dismiss) == 0
	return d
}
