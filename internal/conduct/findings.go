package conduct

import (
	"cmp"
	"strings"
	"time"
)

// A Violation is a breach of a rule.
type Violation struct {
	Rule      Rule      `json:"rule"`
	Component string    `json:"component"`
	From      time.Time `json:"from"`
	To        time.Time `json:"to"`
	Reason    string    `json:"reason"`
	Message   string    `json:"message"`
	Excepted  bool      `json:"excepted"`
	// Ticket is that of its exception.
	Ticket string `json:"ticket,omitempty"`
	// Repeats counts the later breaches that it stands for too, past the most that are listed.
	Repeats   int    `json:"repeats,omitempty"`
	Recording string `json:"recording,omitempty"`
}

// Unobserved is a gap: a time that cannot be judged, for one component or for all.
type Unobserved struct {
	Component string    `json:"component,omitempty"`
	From      time.Time `json:"from"`
	To        time.Time `json:"to"`
	Cause
	// Repeats counts the later gaps that it stands for too.
	Repeats   int    `json:"repeats,omitempty"`
	Recording string `json:"recording,omitempty"`
}

const (
	// mostListed is how many breaches of one rule, or gaps, are kept for a component. The last takes in the rest.
	mostListed = 50
	// longestMessage is how many bytes of a message are kept.
	longestMessage = 4096
)

func (c Cause) clipped() Cause {
	for _, text := range []*string{&c.Reason, &c.Message} {
		if len(*text) > longestMessage {
			*text = strings.ToValidUTF8((*text)[:longestMessage], "") + "…"
		}
	}
	return c
}

// findings holds one component's breaches.
type findings map[Rule]*breaches

type breaches struct {
	all  []Violation
	open bool
}

func (f findings) add(v Violation) *breaches {
	if f[v.Rule] == nil {
		f[v.Rule] = &breaches{}
	}
	list := f[v.Rule]
	if len(list.all) < mostListed {
		list.all = append(list.all, v)
	} else {
		list.all[mostListed-1].To = v.To
		list.all[mostListed-1].Repeats++
	}
	return list
}

// set begins, goes on with or ends a breach that lasts as long as a condition holds. v is as of now.
func (f findings) set(holds bool, v Violation) {
	list := f[v.Rule]
	if list == nil || !list.open {
		if holds {
			f.add(v).open = true
		}
		return
	}
	if last := &list.all[len(list.all)-1]; holds {
		last.Reason, last.Message = cmp.Or(last.Reason, v.Reason), cmp.Or(last.Message, v.Message)
	} else {
		last.To, list.open = v.From, false
	}
}

type gaps struct {
	all  []Unobserved
	open bool
}

// set opens a gap, or closes the open one.
func (g *gaps) set(open bool, gap Unobserved, now time.Time) {
	switch last := len(g.all) - 1; {
	case open == g.open:
	case !open:
		g.all[last].To = now
	case len(g.all) < mostListed:
		g.all = append(g.all, gap)
	default:
		g.all[last].To = time.Time{}
		g.all[last].Repeats++
	}
	g.open = open
}

// restart forgets all but the open gap.
func (g *gaps) restart(now time.Time) {
	if !g.open {
		g.all = nil
		return
	}
	gap := g.all[len(g.all)-1]
	gap.From, gap.Repeats = now, 0
	g.all = []Unobserved{gap}
}
