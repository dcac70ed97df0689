package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"charm.land/lipgloss/v2"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/conduct"
	"stile.dev/stile/internal/status"
)

var phaseLooks = map[v1alpha1.WavePhase]look{
	v1alpha1.WaveWaiting: {"waiting", faint}, v1alpha1.WaveAwaitingApproval: {"needs you", wanting},
	v1alpha1.WaveUpdating: {"updating", busy}, v1alpha1.WaveTroubled: {"troubled", alarm},
	v1alpha1.WaveBurningIn: {"burning in", busy}, v1alpha1.WaveUnproven: {"unproven", wanting},
	v1alpha1.WaveDone: {"done", fine},
}

type look struct {
	word  string
	style lipgloss.Style
}

func (p *page) rollout(r status.Rollout, room detail) {
	updated, all, passedOver := 0, 0, 0
	var rows [][]string
	waves := slices.DeleteFunc(slices.Clone(r.Waves), func(w status.RolloutWave) bool {
		return (r.Halt != nil || r.Withdrawn) && w.Updated+w.Pending == 0
	})
	for _, wave := range waves {
		updated, all, passedOver = updated+int(wave.Updated), all+int(wave.Updated+wave.Pending), passedOver+int(wave.PassedOver)
		phase := phaseLooks[wave.Phase]
		rows = append(rows, []string{
			"  " + cell(wave.Name, 20), p.styled(phase.style, phase.word), fmt.Sprintf("%d/%d", wave.Updated, wave.Updated+wave.Pending),
		})
	}
	title := Plain(fmt.Sprintf("Release %s (%s)", r.Version, r.Channel))
	if r.Withdrawn {
		title = Plain(fmt.Sprintf("Release %s (withdrawn)", r.Version))
	}
	p.line("")
	if r.Halt != nil && !r.Withdrawn {
		p.wrap(p.styled(bold, title)+" ", 2, fmt.Sprintf("is halted%s since %s. %s",
			prefixed(" in the fleet ", r.HaltedIn), when(r.Halt.At.Time), r.Halt.Message))
	} else {
		text := fmt.Sprintf("%d of %d", updated, all)
		if passedOver > 0 {
			text += fmt.Sprintf(", and %d passed over", passedOver)
		}
		p.wrap(p.styled(bold, title)+" "+p.bar(updated, all)+" ", 2, text)
	}
	lines := columns(rows)
	at := widest(lines) + 2
	for i, line := range lines {
		p.paragraph(line+spaces(at-width(line)), at, waveText(waves[i]), room.lines)
	}
}

func waveText(w status.RolloutWave) string {
	text := w.Message
	switch {
	case w.BurnInLeft > 0:
		text = fmt.Sprintf("%s left, until %s.", span(w.BurnInLeft), when(w.BurnInEnds.Time))
	case w.Phase == v1alpha1.WaveUpdating:
		text = ""
	}
	if w.PassedOver > 0 && w.Phase != v1alpha1.WaveWaiting {
		text += fmt.Sprintf(" %d passed over.", w.PassedOver)
	}
	if w.Approved != nil && w.Phase != v1alpha1.WaveDone {
		text += " Approved by " + w.Approved.By + "."
	}
	if a := w.Expedited; a != nil {
		text += fmt.Sprintf(" Expedited by %s: %s", a.By, fullStop(cmp.Or(a.Reason, "no reason")))
	}
	return text
}

// span is roughly, with days for what is long.
func span(d conduct.Duration) string {
	const day = conduct.Duration(24 * time.Hour)
	if d < 2*day {
		return roughly(d)
	}
	hours := time.Duration(d).Round(time.Hour) / time.Hour
	if hours%24 == 0 {
		return fmt.Sprintf("%dd", int(hours/24))
	}
	return fmt.Sprintf("%dd%dh", int(hours/24), int(hours%24))
}
