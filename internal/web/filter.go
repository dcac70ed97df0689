package web

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/fleet"
	"stile.dev/stile/internal/status"
)

// attentionFilter is the state that stands for all which need a person.
const attentionFilter = "attention"

// A filter is what the form above the clusters asks for.
type filter struct{ Fleet, Search, Wave, State, Version, Verdict string }

func (f filter) admits(m *status.Member) bool {
	is := func(wanted, has string) bool { return wanted == "" || wanted == has }
	if !is(f.Wave, m.Wave) || !is(f.Version, m.Version) || !is(f.Verdict, m.Verdict) ||
		!is(f.State, string(m.State)) && (f.State != attentionFilter || !m.NeedsPerson) {
		return false
	}
	for word := range strings.FieldsSeq(strings.ToLower(f.Search)) {
		if !strings.Contains(m.Label, word) && !strings.Contains(strings.ToLower(m.Message), word) {
			return false
		}
	}
	return true
}

func (f filter) address(page int) string {
	return address("/", "fleet", f.Fleet, "search", f.Search, "wave", f.Wave, "state", f.State, "version", f.Version,
		"verdict", f.Verdict, "page", strconv.Itoa(page)) + "#clusters"
}

// A choice is one list of the filter's form.
type choice struct {
	Name, Label string
	Options     []option
}

type option struct {
	// ID keeps a live update from giving the chosen option another's value.
	ID, Value, Label string
	Chosen           bool
}

// add keeps the list short: a cluster may call its version anything.
func (c *choice) add(value, label, chosen string) {
	const most = 60
	if value != "" && len(value) < 100 && len(c.Options) < most &&
		!slices.ContainsFunc(c.Options, func(o option) bool { return o.Value == value }) {
		c.Options = append(c.Options, option{c.Name + "=" + value, value, cmp.Or(label, value), value == chosen})
	}
}

func choicesOf(f *status.Fleet, chosen filter) []choice {
	waves, states := choice{Name: "wave", Label: "Wave"}, choice{Name: "state", Label: "State"}
	versions, verdicts := choice{Name: "version", Label: "Version"}, choice{Name: "verdict", Label: "Verdict"}
	states.add(attentionFilter, "Any that needs a person", chosen.State)
	for _, state := range status.ClusterStates {
		states.add(string(state), clusterLooks[state].Word, chosen.State)
	}
	for _, wave := range f.Waves {
		waves.add(wave.Name, "", chosen.Wave)
		for _, version := range wave.Versions {
			versions.add(version.Name, "", chosen.Version)
		}
	}
	for _, verdict := range component.Verdicts {
		verdicts.add(string(verdict), "", chosen.Verdict)
	}
	// What is chosen stays so after its last cluster has moved on.
	waves.add(chosen.Wave, "", chosen.Wave)
	versions.add(chosen.Version, "", chosen.Version)
	slices.SortFunc(versions.Options, func(a, b option) int { return fleet.Compare(b.Value, a.Value) })
	return []choice{waves, states, versions, verdicts}
}
