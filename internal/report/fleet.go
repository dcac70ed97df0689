package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/status"
)

// Fleet writes where a fleet stands: what needs a person, then its rollouts, then its clusters or, where they are
// many, its waves. With a Height, it folds what it can to fit.
func Fleet(w io.Writer, f status.Fleet, t Terminal) error {
	var p *page
	for _, room := range []detail{{16, 3}, {8, 2}, {3, 1}, {1, 1}} {
		if t.Verbose {
			room = detail{items: 3 * (len(f.Clusters) + len(f.Outside) + 1)}
		}
		p = newPage(t)
		if p.fleet(f, room); t.Height == 0 || p.lines() <= t.Height || t.Verbose {
			break
		}
	}
	_, err := io.WriteString(w, p.String())
	return err
}

func (p *page) fleet(f status.Fleet, room detail) {
	word, style := fleetLook(f)
	p.wrap(p.styled(style, word+":")+" ", 2, fleetHeadline(f))
	p.controller(f.Controller)
	if f.Undiscovered != "" {
		p.wrap("", 2, "New releases cannot be discovered: "+p.brief(f.Undiscovered))
	}
	p.alike("Needs you", f.Clusters[:f.NeedsPerson], room)
	for _, rollout := range f.Rollouts {
		if p.Verbose || !rollout.Settled() {
			p.rollout(rollout, room)
		}
	}
	if len(f.Clusters) <= room.items {
		p.members(f.Clusters)
	} else if room.items > 1 { // on a low screen, what to type matters more
		p.waves(f.Waves)
		p.upgrading(f.Clusters)
	}
	p.alike("In no fleet", f.Outside, room)
	p.next(f.Next)
	p.asOf(f.Head)
}

func fleetLook(f status.Fleet) (string, lipgloss.Style) {
	active := slices.DeleteFunc(slices.Clone(f.Rollouts), func(r status.Rollout) bool { return r.Settled() })
	switch {
	case f.Controller.State == status.ControllerStopped:
		return "unattended", alarm
	case slices.ContainsFunc(active, func(r status.Rollout) bool { return r.Halt != nil && !r.Withdrawn }):
		return "halted", alarm
	case f.Paused:
		return "paused", wanting
	case len(active) > 0:
		return "rolling out", busy
	case f.NeedsPerson > 0:
		return "troubled", alarm
	}
	return "steady", fine
}

func fleetHeadline(f status.Fleet) string {
	text := fmt.Sprintf("fleet %s, %s", f.Name, clusterCount(len(f.Clusters)))
	if f.Wave != "" {
		text = "wave " + f.Wave + " of " + text
	}
	var needs []string
	waves, halts := 0, 0
	for _, rollout := range f.Rollouts {
		if rollout.Halt != nil && !rollout.Withdrawn {
			halts++
		}
		for _, wave := range rollout.Waves {
			if wave.Phase == v1alpha1.WaveAwaitingApproval {
				waves++
			}
		}
	}
	for i, n := range []int{halts, waves, f.NeedsPerson} {
		if noun := []string{"release", "wave", "cluster"}[i]; n > 0 {
			needs = append(needs, component.Count(n, noun, noun+"s"))
		}
	}
	switch {
	case halts+waves+f.NeedsPerson == 1:
		return text + "; " + needs[0] + " needs you."
	case len(needs) > 0:
		return text + "; " + component.Join(needs, "and") + " need you."
	case f.Paused || f.Controller.State == status.ControllerStopped || f.Undiscovered != "" || len(f.Clusters) == 0:
		return text + "."
	}
	return text + "; nothing needs you."
}

// alike lists clusters with what they wait for, and those together that wait for the same.
func (p *page) alike(title string, members []status.Member, room detail) {
	var groups groups
	for _, m := range members {
		groups.add(cmp.Or(m.Message, "It has no wave."), m.Label)
	}
	if len(members) > 0 {
		p.line("")
		p.line(p.styled(bold, title+":"))
		p.groups(0, groups, detail{max(room.items/3, 1), room.lines})
	}
}

func (p *page) members(members []status.Member) {
	if len(members) == 0 {
		return
	}
	rows := [][]string{{"CLUSTER", "WAVE", "VERSION", "OFFERED", "VERDICT", "STATE"}}
	stale := false
	for _, m := range members {
		verdict := cell(m.Verdict, 11)
		state := p.styled(memberLooks[m.State].style, memberWords(m))
		if m.Stale {
			state, stale = state+" *", true
		}
		rows = append(rows, []string{
			Plain(m.Label), cell(m.Wave, 20), cell(m.Version, 24), cell(m.Available, 24),
			p.styled(verdicts[component.Verdict(verdict)], verdict), state,
		})
	}
	p.line("")
	p.table(rows)
	if stale {
		p.line(p.styled(faint, "  * As last seen, which may be out of date."))
	}
}

func (p *page) waves(waves []status.Wave) {
	p.line("")
	for _, wave := range waves {
		text := clusterCount(wave.Clusters)
		if wave.Pin != "" {
			text += ", pinned to " + wave.Pin
		}
		p.wrap(p.styled(bold, "Wave "+Plain(wave.Name)+":")+" ", 2, text)
		p.tallies("versions", wave.Versions, func(version string) string { return "on " + cell(cmp.Or(version, "no release"), 24) })
		p.tallies("verdicts", wave.Verdicts, func(verdict string) string { return cell(verdict, 11) })
		p.tallies("states", wave.States, func(state string) string {
			if state == string(v1alpha1.ClusterNeedsPerson) {
				return "in need of you"
			}
			return memberLooks[v1alpha1.ClusterState(state)].word
		})
	}
}

func (p *page) tallies(title string, tallies []status.Tally, words func(string) string) {
	const indent, most = 12, 11
	var parts []string
	for _, tally := range tallies[:min(len(tallies), most)] {
		parts = append(parts, fmt.Sprint(tally.Count, " ", words(tally.Name)))
	}
	if more := len(tallies) - most; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d other %s", more, title))
	}
	if len(parts) > 0 {
		p.wrap("  "+p.styled(faint, title)+spaces(indent-2-len(title)), indent, strings.Join(parts, ", "))
	}
}

func (p *page) upgrading(members []status.Member) {
	var labels []string
	for _, m := range members {
		if m.State == v1alpha1.ClusterUpdating {
			labels = append(labels, m.Label)
		}
	}
	p.line("")
	if len(labels) > 0 {
		p.wrap(p.styled(bold, "Updating:")+" ", 2, component.Few(labels, 4)+".")
	}
	p.line(p.styled(faint, "--verbose lists every cluster, and --wave those of one wave."))
}
