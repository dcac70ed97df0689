package node

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"stile.dev/stile/api/v1alpha1"
)

// A departure is a node that an external updater has removed, and not yet replaced.
type departure struct {
	// name is empty for one that is only missed, since it went while no run watched.
	name    string
	since   time.Time
	overdue bool
}

// A roster notices that a group is short of nodes, which no node's own state can tell. Without it, a group whose
// replacements never come would be drained to the last node. Only its size is stored, and a replacement leaves that be.
type roster struct {
	size int
	seen map[types.UID]Node
	gone []departure
}

func rosterOf(checkpoint *v1alpha1.NodesCheckpoint) *roster {
	r := &roster{}
	if checkpoint != nil {
		r.size = int(checkpoint.Size)
		for _, name := range checkpoint.Unreplaced {
			r.gone = append(r.gone, departure{name: name, overdue: true})
		}
	}
	return r
}

func (r *roster) checkpoint() *v1alpha1.NodesCheckpoint {
	checkpoint := &v1alpha1.NodesCheckpoint{Size: int32(r.size)}
	for _, gone := range r.gone {
		if gone.overdue {
			checkpoint.Unreplaced = append(checkpoint.Unreplaced, gone.name)
		}
	}
	return checkpoint
}

// call compares the group with what it was at the last call, and returns the nodes that it is short of.
func (r *roster) call(s situation) []departure {
	present, exists := map[types.UID]Node{}, map[types.UID]bool{}
	for _, n := range s.nodes {
		exists[n.UID] = true
		_, known := r.seen[n.UID]
		arriving := !known && !n.Ready && n.Hold == nil && (n.at(s.target) || n.Kubelet == nil)
		if s.holds(n) || s.member(n) && !arriving {
			present[n.UID] = n
		}
	}
	switch {
	case r.seen != nil:
		r.compare(s, present, exists)
	case r.size == 0:
		r.size = len(present)
	}
	r.seen = present

	short := max(0, r.size-len(present))
	for len(r.gone) < short {
		r.gone = append(r.gone, departure{since: s.now})
	}
	var gone []departure
	for _, d := range r.gone[len(r.gone)-short:] {
		d.overdue = d.overdue || s.now.Sub(d.since) > s.group.returnTimeout()
		if d.overdue && d.name == "" {
			r.size-- // it may as well have been scaled away, or moved to another group
		} else {
			gone = append(gone, d)
		}
	}
	r.gone = gone
	return gone
}

func (r *roster) compare(s situation, present map[types.UID]Node, exists map[types.UID]bool) {
	left := 0
	for uid, n := range r.seen {
		switch _, stays := present[uid]; {
		case stays:
		case !exists[uid] && s.holds(n) && n.Hold.Phase == Updating && !n.disabled():
			r.gone = append(r.gone, departure{name: n.Name, since: s.now})
		default:
			left++
		}
	}
	for uid, n := range present {
		if _, known := r.seen[uid]; !known && !n.at(s.target) {
			r.size++ // a node of the old version replaces nothing
		}
	}
	spare := max(0, len(present)+left-r.size)
	r.size -= max(0, left-spare)
}

// note takes a change to the hold of a node, which may be gone by the next call.
func (r *roster) note(n Node, hold *Hold) {
	if _, known := r.seen[n.UID]; known {
		n.Hold = hold
		r.seen[n.UID] = n
	}
}
