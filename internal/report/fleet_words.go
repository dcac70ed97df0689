package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/status"
)

var memberLooks = map[v1alpha1.ClusterState]look{
	v1alpha1.ClusterUpToDate: {"up to date", fine}, v1alpha1.ClusterBurningIn: {"burning in", busy},
	v1alpha1.ClusterAssessing: {"assessing", busy}, v1alpha1.ClusterWaiting: {"waiting", faint},
	v1alpha1.ClusterUpdating: {"updating", busy}, v1alpha1.ClusterNeedsPerson: {"needs you", wanting},
	v1alpha1.ClusterFailed: {"failed", alarm}, v1alpha1.ClusterPinned: {"pinned", faint},
	v1alpha1.ClusterInadmissible: {"inadmissible", wanting}, v1alpha1.ClusterUnhealthy: {"unhealthy", alarm},
	v1alpha1.ClusterUnreachable: {"unreachable", alarm},
}

var waitWords = map[v1alpha1.WaitReason]string{
	v1alpha1.ForEarlierWave: "awaits wave", v1alpha1.ForBurnIn: "awaits burn-in", v1alpha1.ForApproval: "awaits approval",
	v1alpha1.ForWindow: "awaits window", v1alpha1.ForConcurrency: "awaits turn", v1alpha1.WhilePaused: "paused",
	v1alpha1.WhileHalted: "halted", v1alpha1.WithNoWave: "in no wave",
}

// memberWords is a cluster's state in a word or two.
func memberWords(m status.Member) string {
	if m.State == v1alpha1.ClusterUpdating && m.Steps > 0 {
		return fmt.Sprintf("updating %d/%d", m.StepsDone, m.Steps)
	}
	return cmp.Or(waitWords[m.Reason], memberLooks[m.State].word, waitWords[v1alpha1.WithNoWave])
}

func clusterCount(n int) string { return component.Count(n, "cluster", "clusters") }

func when(t time.Time) string { return t.UTC().Format(status.TimeLayout) }

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

// cell bounds a word that a cluster may have made as long as it likes.
func cell(text string, most int) string { return clippedInside(cmp.Or(Plain(text), "-"), most) }

// table writes rows under their heading. Where they are too wide, the first column gives way, and then the second.
func (p *page) table(rows [][]string) {
	for column := range 2 {
		over, longest := widest(columns(rows))+2-p.Width, 0
		if over <= 0 || p.Verbose {
			break
		}
		for _, row := range rows {
			longest = max(longest, width(row[column]))
		}
		for _, row := range rows {
			row[column] = clippedInside(row[column], max(longest-over, 16/(column+1)))
		}
	}
	for i, line := range columns(rows) {
		if i == 0 {
			line = p.styled(faint, line)
		}
		p.line("  " + line)
	}
}

func (p *page) controller(c status.Controller) {
	if c.LastSeen.IsZero() {
		if c.Message != "" {
			p.wrap("", 0, c.Message)
		}
		return
	}
	p.wrap("", 0, c.Message+" It was last seen on "+when(c.LastSeen)+".")
}

func (p *page) asOf(head status.Head) {
	if head.Saved {
		p.line("")
		p.line("As of " + head.Time.Format(time.RFC3339) + ".")
	}
}

// groups hold clusters by what is said of them, in the order in which that came up.
type groups struct {
	texts  []string
	labels map[string][]string
}

func (g *groups) add(text, label string) {
	if g.labels == nil {
		g.labels = map[string][]string{}
	}
	if g.labels[text] == nil {
		g.texts = append(g.texts, text)
	}
	g.labels[text] = append(g.labels[text], label)
}

func (p *page) groups(indent int, g groups, room detail) {
	more := 0
	for i, text := range g.texts {
		labels := g.labels[text]
		switch {
		case p.Verbose:
			p.wrap(spaces(indent)+"- ", indent+2, strings.Join(labels, ", ")+": "+text)
		case i < room.items || len(g.texts) == room.items+1:
			p.paragraph(spaces(indent)+"- ", indent+2, component.Few(labels, 2)+": "+text, room.lines)
		default:
			more += len(labels)
		}
	}
	if more > 0 {
		p.line(fmt.Sprintf("%s- And %d more: --verbose prints them all.", spaces(indent), more))
	}
}
