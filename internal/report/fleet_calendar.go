package report

import (
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"stile.dev/stile/internal/conduct"
	"stile.dev/stile/internal/fleet/simulated"
)

// A FleetCalendar is what stile fleet simulate prints.
type FleetCalendar struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	simulated.Calendar
}

// NewFleetCalendar names the format of a calendar.
func NewFleetCalendar(c simulated.Calendar) FleetCalendar {
	return FleetCalendar{"stile.dev/v1alpha1", "FleetCalendar", c}
}

// Calendar writes when each wave would take a release, which clusters would not, and what that assumes.
func Calendar(w io.Writer, c simulated.Calendar, t Terminal) error {
	p, label := newPage(t), calendarLabels(c)
	subject := fmt.Sprintf("release %s in the fleet %s", c.Version, c.Fleet)
	switch {
	case c.Ends.IsZero():
		p.wrap(p.styled(alarm, "stops:")+" ", 2, subject+". "+c.Stops)
	case c.Ends.After(c.Starts):
		p.wrap(p.styled(fine, "ends:")+" ", 2, fmt.Sprintf("%s is through on %s, in %s.",
			subject, when(c.Ends), span(conduct.Duration(c.Ends.Sub(c.Starts)))))
	default:
		p.wrap(p.styled(fine, "ended:")+" ", 2, subject+" is through.")
	}
	rows := [][]string{{"WAVE", "CLUSTERS", "STARTS", "FINISHES", "BURN-IN ENDS"}}
	turns := [][]string{{"CLUSTER", "WAVE", "STARTS", "FINISHES"}}
	var passedOver groups
	var approvals []string
	for _, wave := range c.Waves {
		rows = append(rows, []string{
			Plain(wave.Name), fmt.Sprintf("%d of %d", len(wave.Taken), len(wave.Taken)+len(wave.PassedOver)),
			calendarTime(wave.Starts), calendarTime(wave.Finishes), calendarTime(wave.BurnInEnds),
		})
		for _, taken := range wave.Taken {
			finishes := calendarTime(taken.Finishes)
			if taken.Already {
				finishes = "runs it already"
			}
			turns = append(turns, []string{Plain(label(taken.Cluster)), Plain(wave.Name), calendarTime(taken.Starts), finishes})
		}
		for _, cluster := range wave.PassedOver {
			passedOver.add(cluster.Message, label(cluster.Cluster))
		}
		if !wave.Approval.IsZero() {
			approvals = append(approvals, fmt.Sprintf("approve the wave %s on %s.", wave.Name, when(wave.Approval)))
		}
	}
	p.line("")
	p.table(rows)
	if p.Verbose && len(turns) > 1 {
		p.line("")
		p.table(turns)
	}
	p.line("")
	p.section("You must", approvals)
	if len(passedOver.texts) > 0 {
		p.line(p.styled(bold, "Passed over:"))
		p.groups(0, passedOver, detail{8, 3})
	}
	p.section("Assumed", c.Assumptions)
	p.line("Times are in UTC, from " + c.Starts.UTC().Format(time.RFC3339) + " on.")
	_, err := io.WriteString(w, p.String())
	return err
}

func calendarTime(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return strings.TrimSuffix(when(t), " UTC")
}

// calendarLabels returns what takes a cluster's namespace off, unless another has its name.
func calendarLabels(c simulated.Calendar) func(key string) string {
	count := map[string]int{}
	for _, wave := range c.Waves {
		for _, taken := range wave.Taken {
			count[path.Base(taken.Cluster)]++
		}
		for _, passedOver := range wave.PassedOver {
			count[path.Base(passedOver.Cluster)]++
		}
	}
	return func(key string) string {
		if count[path.Base(key)] > 1 {
			return key
		}
		return path.Base(key)
	}
}
