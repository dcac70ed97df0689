package observe

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"stile.dev/stile/internal/conduct"
)

// A fact is an object, trimmed: a *workload, *report, *node or *pod.
type fact any

// A model turns the facts of a cluster into observations. It reads no cluster and no clock.
type model struct {
	surroundings
	grouping grouping
	declared declared
	groups   map[key]*group
	// homes holds the group of each workload, since an upgrade may change its marks.
	homes   map[ref]key
	reports map[key]*report
	// names holds what each component is called, and taken every such name.
	names map[key]string
	taken map[string]bool
	told  map[key]conduct.State
}

func newModel(grouping grouping) *model {
	return &model{
		surroundings: surroundings{
			nodes: map[string]*node{}, pods: map[ref]map[types.UID]*pod{}, podsSeenIn: map[string]bool{},
		},
		grouping: grouping, groups: map[key]*group{}, homes: map[ref]key{}, reports: map[key]*report{},
		names: map[key]string{}, taken: map[string]bool{}, told: map[key]conduct.State{},
	}
}

// begin takes the first state of the cluster, and returns all of it: the nodes, and then the components.
func (m *model) begin(now time.Time, facts []fact) (all []conduct.Observation) {
	var reports []*report
	for _, f := range facts {
		switch f := f.(type) {
		case *node:
			m.nodes[f.name] = f
		case *pod:
			m.learnPod(now, *f, false)
		case *report:
			reports = append(reports, f)
		}
	}
	slices.SortStableFunc(reports, func(a, b *report) int { return cmp.Compare(a.kind, b.kind) })
	for _, r := range reports {
		m.file(*r)
	}
	for _, f := range facts {
		if w, is := f.(*workload); is && !w.terminating {
			if home, wanted := m.grouping(w); wanted {
				m.house(home, meet(now, w, &m.surroundings))
			}
		}
	}
	for _, g := range m.groups {
		for _, member := range g.members {
			g.templates = digest(g.templates, member.template)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.nodes)) {
		all = append(all, conduct.Observation{Time: now, Node: name, Event: conduct.Present})
	}
	keys := m.keys()
	for i, k := range keys { // of two that share a name, neither has it alone
		if i > 0 && k.name == keys[i-1].name && k.namespace != keys[i-1].namespace && keys[i-1].namespace != "" {
			m.taken[k.name] = true
		}
	}
	return append(all, m.tell(now, keys...)...)
}

func (m *model) keys() []key {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(m.groups)), maps.Keys(m.reports))
	slices.SortFunc(keys, func(a, b key) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.namespace, b.namespace))
	})
	return slices.Compact(keys)
}

func (m *model) house(home key, newcomer *member) {
	if m.groups[home] == nil {
		m.groups[home] = &group{}
	}
	m.groups[home].put(newcomer)
	m.homes[newcomer.ref] = home
}

// applyWorkload takes a workload's new state.
func (m *model) applyWorkload(now time.Time, w *workload, deleted bool) []conduct.Observation {
	var last *member
	former, known := m.homes[w.ref]
	if known {
		last = m.groups[former].get(w.ref)
	}
	isSame := known && last.uid == w.uid && last.deleted.IsZero()
	if deleted || w.terminating {
		if !isSame {
			return nil
		}
		last.deleted = now
		return m.tell(now, former)
	}
	home, wanted := m.grouping(w)
	switch isClaimed := w.release.name != "" || w.application != ""; {
	case !known && !wanted:
		return nil
	case known && (!wanted || !isClaimed): // labels that come and go do not move it to another component
		home = former
	case known && home != former:
		m.groups[former].remove(last)
	}
	current, rollsOut := last, true
	if isSame {
		rollsOut = current.update(now, w)
	} else {
		current = arrive(now, w, last)
	}
	m.house(home, current)
	if g := m.groups[home]; rollsOut {
		g.templates = digest(g.templates, w.template)
	}
	if known && home != former {
		return m.tell(now, former, home)
	}
	return m.tell(now, home)
}

// applyReport takes the new state of an object with conditions. When that goes, its component does.
func (m *model) applyReport(now time.Time, r report, deleted bool) []conduct.Observation {
	r.gone = deleted
	return m.tell(now, m.file(r))
}

// file stores a report, under its kind too where an object of another kind has its name.
func (m *model) file(r report) key {
	if other := m.reports[r.key]; other != nil && other.kind != r.kind {
		r.key.name = r.kind + "/" + r.key.name
	}
	m.reports[r.key] = &r
	return r.key
}

// pass tells what the mere passing of time, or news of pods, has changed.
func (m *model) pass(now time.Time) []conduct.Observation {
	m.forget(now)
	var unsettled []key
	for _, k := range m.keys() {
		g := m.groups[k]
		if g == nil {
			continue
		}
		g.members = slices.DeleteFunc(g.members, func(member *member) bool {
			forgotten := !member.deleted.IsZero() && now.Sub(member.deleted) > longPatience
			if forgotten {
				delete(m.homes, member.ref)
			}
			return forgotten
		})
		if len(g.members) == 0 {
			delete(m.groups, k)
		} else if slices.ContainsFunc(g.members, func(member *member) bool { return !member.settled() }) {
			unsettled = append(unsettled, k)
		}
	}
	return m.tell(now, unsettled...)
}

// tell returns an observation for each of the components that stands otherwise than was last told.
func (m *model) tell(now time.Time, keys ...key) (all []conduct.Observation) {
	for _, k := range keys {
		state, exists := m.state(now, k)
		last, told := m.told[k]
		if told {
			carrySince(now, &state, last)
		}
		switch {
		case exists && (!told || state != last):
			m.told[k] = state
			all = append(all, conduct.Observation{Time: now, Component: m.name(k), State: state})
		case !exists && told:
			delete(m.told, k)
			all = append(all, conduct.Observation{Time: now, Component: m.name(k), Event: conduct.Gone})
		}
	}
	return all
}

// state returns how a component stands. Its own word comes before what its workloads show.
func (m *model) state(now time.Time, k key) (conduct.State, bool) {
	if r := m.reports[k]; r != nil {
		return r.state, !r.gone
	}
	g := m.groups[k]
	if g == nil || len(g.present()) == 0 {
		return conduct.State{}, false
	}
	for _, member := range g.members {
		member.assess(now, &m.surroundings, m.declared.nodes)
	}
	state := g.state(k.name, m.declared.workloads)
	isStarting := m.declared.restored[k] && !g.established && state.Degraded.Status != conduct.True
	state.Outage = state.Outage || m.declared.components[k] || isStarting
	return state, true
}

func carrySince(now time.Time, state *conduct.State, last conduct.State) {
	if !state.Derived {
		return
	}
	for condition, before := range map[*conduct.Condition]conduct.Condition{
		&state.Available: last.Available, &state.Progressing: last.Progressing, &state.Degraded: last.Degraded,
	} {
		if condition.Since = now; condition.Status == before.Status {
			condition.Since = before.Since
		}
	}
}

// name returns a component's name, after its namespace where another has the same.
func (m *model) name(k key) string {
	if m.names[k] == "" {
		if m.names[k] = k.name; m.taken[k.name] && k.namespace != "" {
			m.names[k] = k.namespace + "/" + k.name
		}
		m.taken[k.name] = true
	}
	return m.names[k]
}
