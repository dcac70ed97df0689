package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"charm.land/lipgloss/v2"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/conduct"
	"stile.dev/stile/internal/status"
)

var clusterLooks = map[status.State]lipgloss.Style{
	status.Troubled: alarm, status.Updating: busy, status.Unknown: verdicts[component.Unknown], status.Steady: fine,
	status.Unsettled: wanting,
}

// Status writes where the plans and the cluster stand. With a Height, it folds what it can to fit.
func Status(w io.Writer, r status.Report, t Terminal) error {
	below := newPage(t)
	if r.Cluster != nil {
		// Each try shows less, until the cluster has no more than its share of the screen.
		for _, room := range []detail{{12, 3}, {8, 2}, {6, 1}, {3, 1}, {1, 1}} {
			below = newPage(t)
			if below.cluster(r.Cluster, room); t.Height == 0 || below.lines() <= t.Height/(1+len(r.Plans))-2*len(r.Skipped) {
				break
			}
		}
	}
	below.statusFoot(r)
	p := newPage(t)
	for i, plan := range r.Plans {
		height := t.Height
		if height > 0 {
			height = max((height-below.lines()-1)/len(r.Plans), 1)
		}
		if p.planStatus(plan, height); i < len(r.Plans)-1 || r.Cluster != nil {
			p.line("")
		}
	}
	_, err := io.WriteString(w, p.String()+below.String())
	return err
}

func (p *page) statusFoot(r status.Report) {
	if len(r.Skipped) > 0 || r.Saved {
		p.line("")
	}
	p.section("Not read", r.Skipped)
	if r.Saved {
		p.wrap("", 0, "As of "+r.Time.Format(time.RFC3339)+". "+r.Note)
	}
}

// detail is how many items a list may have, and how many lines a message.
type detail struct{ items, lines int }

func (p *page) cluster(c *status.Cluster, room detail) {
	if p.Verbose {
		room = detail{items: len(c.Components) + len(c.Troubles)}
	}
	p.wrap(p.styled(clusterLooks[c.State], string(c.State)+":")+" ", 2, clusterHeadline(c))
	if c.Update != nil {
		p.clusterUpdate(c)
	}
	for _, pool := range c.Pools {
		text := fmt.Sprintf("Node pool %s has %d of %d nodes updated", pool.Name, pool.Updated, pool.Nodes)
		if pool.Paused {
			text += ", and is paused"
		}
		p.wrap("", 2, text+".")
	}
	p.updating(c.In(status.Updating), room)
	young := p.troubles(c.Troubles, room)
	if len(young) > 0 {
		p.line("")
		p.wrap(p.styled(bold, "May pass by itself:")+" ", 2, component.Few(young, room.items)+".")
	}
	if p.Verbose {
		p.grid(componentRows(c))
	}
}

func clusterHeadline(c *status.Cluster) string {
	all := component.Count(len(c.Components), "component", "components")
	var text string
	switch updating := len(c.In(status.Updating)); {
	case c.Update != nil && c.Update.From == "":
		text = c.Update.To + " is being installed"
	case c.Update != nil && c.Update.From == c.Update.To:
		text = "to another image of " + c.Update.To
	case c.Update != nil && c.Update.FromPartial:
		text = fmt.Sprintf("from an incomplete %s to %s", c.Update.From, c.Update.To)
	case c.Update != nil:
		text = fmt.Sprintf("from %s to %s", c.Update.From, c.Update.To)
	case len(c.Components) == 0:
		return "no component was found."
	case updating > 0:
		text = fmt.Sprintf("%d of %s updating", updating, all)
	default:
		text = all + ", none updating"
	}
	if c.Update == nil && c.Version != "" {
		text = "at " + c.Version + ", " + text
	}
	subjects := map[string]bool{}
	for _, t := range c.Troubles {
		if t.NeedsPerson {
			subjects[t.Subject] = true
		}
	}
	switch {
	case len(subjects) > 0:
		return text + "; " + component.Count(len(subjects), "thing needs", "things need") + " you."
	case c.Incomplete:
		return text + "; not all could be read."
	case len(c.Troubles) > 0:
		return text + "; nothing needs you yet."
	}
	return text + "; nothing needs you."
}

func (p *page) clusterUpdate(c *status.Cluster) {
	u := c.Update
	updated, updating, waiting := len(c.In(status.Updated)), len(c.In(status.Updating)), len(c.In(status.Waiting))
	if total := updated + updating + waiting; total > 0 && u.From != u.To {
		p.wrap(p.bar(updated, total)+" ", 2, fmt.Sprintf("%d%%: %d updated, %d updating, %d waiting.",
			(200*updated+total)/(2*total), updated, updating, waiting))
	}
	basis := "an update usually takes " + roughly(u.Usual)
	if u.Samples > 0 {
		basis = "earlier updates here took " + roughly(u.Usual)
	}
	left := "time left unknown"
	if u.Left > 0 {
		left = "about " + roughly(max(u.Left, conduct.Duration(time.Minute))) + " left"
	}
	p.wrap("", 2, fmt.Sprintf("Running for %s, %s: %s.", roughly(u.Elapsed), left, basis))
}

func (p *page) updating(components []status.Component, room detail) {
	if len(components) == 0 {
		return
	}
	slices.SortStableFunc(components, func(a, b status.Component) int { return cmp.Compare(b.For, a.For) })
	shown := components[:min(len(components), room.items)]
	rows := [][]string{{p.styled(faint, "UPDATING"), p.styled(faint, "FOR")}}
	for _, c := range shown {
		age := "-"
		if !c.Since.IsZero() {
			age = c.For.String()
		}
		rows = append(rows, []string{clippedInside(Plain(c.Name), p.Width/2), age})
	}
	lines := columns(rows)
	at := widest(lines) + 4
	p.line("")
	for i, line := range lines {
		message := p.styled(faint, "MESSAGE")
		if i > 0 {
			message = Plain(cmp.Or(shown[i-1].Message, shown[i-1].Reason))
		}
		if !p.Verbose {
			message = clippedTo(message, p.Width-at)
		}
		p.line("  " + line + spaces(at-2-width(line)) + message)
	}
	if more := len(components) - len(shown); more > 0 {
		p.line(p.styled(faint, fmt.Sprintf("  … %d more", more)))
	}
}

func componentRows(c *status.Cluster) [][]string {
	rows := [][]string{{"COMPONENT", "VERSION", "STATUS", "TROUBLE"}}
	for _, one := range c.Components {
		var problems []string
		for _, t := range c.Troubles {
			if t.Subject == one.Name {
				problems = append(problems, problemWords(t.Problem))
			}
		}
		rows = append(rows, []string{one.Name, one.Version, string(one.State), strings.Join(problems, ", ")})
	}
	return rows
}
