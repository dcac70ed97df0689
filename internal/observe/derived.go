package observe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/conduct"
)

// A group is the workloads of one component.
type group struct {
	// members are in the order of their kinds and names.
	members []*member
	// templates changes whenever a rollout begins. A workload that goes begins none.
	templates string
	// chart is the one that gives it its version.
	chart string
	// established says that it has been there whole, so that a new workload is an addition to it.
	established bool
}

func (g *group) find(r ref) (int, bool) {
	return slices.BinarySearchFunc(g.members, r, func(m *member, r ref) int { return m.compare(r) })
}

func (r ref) compare(other ref) int {
	return cmp.Or(cmp.Compare(r.kind, other.kind), cmp.Compare(r.namespace, other.namespace),
		cmp.Compare(r.name, other.name))
}

func (g *group) put(m *member) {
	if i, found := g.find(m.ref); found {
		g.members[i] = m
	} else {
		g.members = slices.Insert(g.members, i, m)
	}
}

func (g *group) remove(leaver *member) {
	g.members = slices.DeleteFunc(g.members, func(m *member) bool { return m == leaver })
}

func (g *group) get(r ref) *member {
	if i, found := g.find(r); found {
		return g.members[i]
	}
	return nil
}

func (g *group) present() []*member {
	return slices.DeleteFunc(slices.Clone(g.members), func(m *member) bool { return !m.deleted.IsZero() })
}

// state sums its members' verdicts. A member in an outage that is declared counts only where no other is in trouble.
func (g *group) state(name string, declared map[ref]bool) conduct.State {
	members := g.present()
	s := conduct.State{Version: g.version(name), Derived: true, Templates: g.templates}
	s.Progressing = gather(members, func(m *member) (conduct.Cause, time.Time) {
		return m.verdict.progressing, time.Time{}
	})
	borne := gather(members, func(m *member) (conduct.Cause, time.Time) { return m.verdict.borne, time.Time{} })
	g.established = g.established || !slices.ContainsFunc(members, func(m *member) bool { return m.installing })

	if slices.ContainsFunc(members, func(m *member) bool { return m.verdict.troubled() && !declared[m.ref] }) {
		members = slices.DeleteFunc(members, func(m *member) bool { return declared[m.ref] })
	} else {
		s.Outage = slices.ContainsFunc(members, func(m *member) bool { return m.verdict.troubled() })
	}
	s.Degraded = gather(members, func(m *member) (conduct.Cause, time.Time) { return m.verdict.degraded, m.stalledSince })
	s.Available = gather(members, func(m *member) (conduct.Cause, time.Time) {
		if m.installing && !g.established && m.available == 0 && m.verdict.unavailable.Reason == "" {
			return m.verdict.progressing, m.created
		}
		return m.verdict.unavailable, m.emptySince
	})
	if s.Available.Status = conduct.StatusOf(s.Available.Status == conduct.False); s.Available.Status == conduct.True {
		s.Available.Cause = borne.Cause
	}
	return s
}

func (v verdict) troubled() bool { return v.unavailable.Reason != "" || v.degraded.Reason != "" }

// gather returns a condition that is true if any member has a cause for it.
func gather(members []*member, causeOf func(*member) (conduct.Cause, time.Time)) conduct.Condition {
	const mostNamed = 3
	condition := conduct.Condition{Status: conduct.False}
	var messages []string
	for _, m := range members {
		cause, since := causeOf(m)
		if cause.Reason == "" {
			continue
		}
		if messages == nil || since.Before(condition.Since) {
			condition.Since = since
		}
		condition.Status, condition.Reason = conduct.True, cmp.Or(condition.Reason, cause.Reason)
		messages = append(messages, cause.Message)
	}
	if more := len(messages) - mostNamed; more > 0 {
		messages = append(messages[:mostNamed], fmt.Sprintf("And %d more.", more))
	}
	condition.Message = strings.Join(messages, " ")
	return condition
}

// version returns that of its own chart, or else of its main program. The workload that changed last decides, so that
// those of one release changing one after the other make one change.
func (g *group) version(name string) string {
	// Subcharts label their workloads too. A release's own chart is most often the one that it is named after.
	rank := func(m *member) int {
		switch label := cmp.Or(m.chart, m.name); {
		case m.chart != "" && m.chart == name:
			return 6
		case m.chart != "" && (strings.Contains(label, name) || strings.Contains(name, label)):
			return 5
		case m.chart != "" && m.chart == g.chart:
			return 4
		case m.chart != "":
			return 3
		case m.appVersion == "":
			return 0
		case label == name:
			return 2
		}
		return 1
	}
	lead := slices.MaxFunc(g.members, func(a, b *member) int { return cmp.Compare(rank(a), rank(b)) })
	if g.chart = lead.chart; g.chart == "" {
		return lead.appVersion
	}
	for _, m := range g.members {
		if m.chart == g.chart && cmp.Or(m.versioned.Compare(lead.versioned), newer(m.version, lead.version)) > 0 {
			lead = m
		}
	}
	return lead.version
}

func newer(a, b string) int {
	if a, b := component.ParseVersion(a), component.ParseVersion(b); a != nil && b != nil {
		return a.Compare(b)
	}
	return 0
}
