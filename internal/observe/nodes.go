package observe

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"stile.dev/stile/internal/conduct"
)

// surroundings are the nodes and pods that explain a workload's counts. They keep a short memory, and may be ahead of
// the time that is asked about, so the order in which watches deliver does not matter.
type surroundings struct {
	nodes map[string]*node
	pods  map[ref]map[types.UID]*pod
	// podsSeenIn holds the namespaces whose pods are known, or "" for all.
	podsSeenIn map[string]bool
}

func (s *surroundings) seesPods(namespace string) bool {
	return s.podsSeenIn[""] || s.podsSeenIn[namespace]
}

// A node is what matters here of one.
type node struct {
	name, boot      string
	ready, cordoned bool
	// stirred is when it last joined, went down, came back or left, and drained when it was last seen cordoned.
	stirred, drained, left time.Time
}

func fromNode(n *corev1.Node) *node {
	trimmed := &node{name: n.Name, boot: n.Status.NodeInfo.BootID, stirred: n.CreationTimestamp.Time}
	trimmed.cordoned = n.Spec.Unschedulable || slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool {
		return t.Effect == corev1.TaintEffectNoExecute
	})
	for _, c := range n.Status.Conditions {
		if c.Type == corev1.NodeReady {
			trimmed.ready, trimmed.stirred = c.Status == corev1.ConditionTrue, c.LastTransitionTime.Time
		}
	}
	return trimmed
}

func (n *node) draining(now time.Time) bool { return n.cordoned || now.Sub(n.drained) < longPatience }

// guess stands in for the census of a workload whose pods are not known.
func (s *surroundings) guess(now time.Time, w *workload) (c census) {
	for _, n := range s.nodes {
		if !n.ready || n.draining(now) || now.Sub(n.stirred) < shortPatience {
			c.displaced++
		}
		if !n.ready && n.left.IsZero() {
			c.stranded++
		}
	}
	if w.kind != daemonSet && c.displaced > 0 { // any number of its pods may be on one node
		c.displaced = w.desired
	}
	return c
}

// learnNode takes a node's new state, and returns what has happened to it.
func (s *surroundings) learnNode(now time.Time, next node, deleted bool) (events []conduct.Event) {
	last := s.nodes[next.name]
	switch {
	case deleted:
		next.ready, next.left, events = false, now, append(events, conduct.Left)
	case last == nil || !last.left.IsZero():
		events = append(events, conduct.Joined)
	case last.ready && (!next.ready || next.boot != last.boot):
		events = append(events, conduct.Rebooting)
	}
	if next.ready && (len(events) > 0 || !last.ready) {
		events = append(events, conduct.Ready)
	}
	if last != nil {
		if next.stirred, next.drained = last.stirred, last.drained; last.cordoned {
			next.drained = now
		}
	}
	if len(events) > 0 {
		next.stirred = now
	}
	s.nodes[next.name] = &next
	return events
}

// forget drops what went too long ago to explain anything.
func (s *surroundings) forget(now time.Time) {
	old := func(t time.Time) bool { return !t.IsZero() && now.Sub(t) > longPatience }
	maps.DeleteFunc(s.nodes, func(_ string, n *node) bool { return old(n.left) })
	maps.DeleteFunc(s.pods, func(_ ref, siblings map[types.UID]*pod) bool {
		maps.DeleteFunc(siblings, func(_ types.UID, p *pod) bool { return old(p.gone) })
		return len(siblings) == 0
	})
}
