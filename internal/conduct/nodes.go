package conduct

import (
	"fmt"
	"time"
)

// aftermath is how long pods may still be following a node that joined, left or came back.
const aftermath = 5 * time.Minute

// nodes follows the cluster's nodes.
type nodes struct {
	// last holds each node's last event.
	last      map[string]Event
	most      int
	rebooting int
	// latest is the last churn.
	latest struct {
		node  string
		event Event
		at    time.Time
	}
	start            time.Time
	reboots, comings lane
}

func newNodes() nodes { return nodes{last: map[string]Event{}} }

func (n *nodes) restart(now time.Time) {
	n.most, n.start, n.reboots, n.comings = len(n.last), now, lane{}, lane{}
	n.drawReboots(now, "")
}

// add takes a node's event, and reports whether it is churn.
func (n *nodes) add(name string, event Event, now time.Time) bool {
	if n.start.IsZero() {
		n.start = now
	}
	before := n.last[name]
	if n.last[name] = event; event == Left {
		delete(n.last, name)
	}
	n.most = max(n.most, len(n.last))
	switch {
	case event == Rebooting && before != Rebooting:
		n.rebooting++
	case event != Rebooting && before == Rebooting:
		n.rebooting--
	case event == Present, event == Ready && before != Joined:
		return false
	}
	n.latest.node, n.latest.event, n.latest.at = name, event, now
	n.drawReboots(now, name)
	if kind, is := comingKinds[event]; is {
		n.comings.add(Span{From: now, To: now, Kind: kind, Cause: Cause{Message: name}}, n.start)
	}
	return true
}

var comingKinds = map[Event]SpanKind{Joined: JoinedSpan, Left: LeftSpan}

func (n *nodes) drawReboots(now time.Time, first string) {
	if n.rebooting == 0 {
		n.reboots.leave(now)
		return
	}
	n.reboots.enter(Span{From: now, Kind: RebootingSpan, Cause: Cause{Message: first}}, n.start)
}

// churn says what nodes are doing that pods may be following, if anything.
func (n *nodes) churn(now time.Time) string {
	isRecent := now.Sub(n.latest.at) <= aftermath
	switch event := n.latest.event; {
	case event == Rebooting:
		return fmt.Sprintf("node %s rebooted", n.latest.node)
	case isRecent && (event == Joined || event == Left):
		return fmt.Sprintf("node %s %s", n.latest.node, event)
	case isRecent:
		return fmt.Sprintf("node %s became ready", n.latest.node)
	case n.rebooting > 0:
		return "a node rebooted"
	}
	return ""
}
