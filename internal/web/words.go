package web

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/conduct"
	"stile.dev/stile/internal/hazard"
	"stile.dev/stile/internal/report"
)

func clipped(most int, text string) string { return component.Clip(text, most) }

// brief tells a time in its two largest units, to be read from across a room.
func brief(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= 2*day:
		return fmt.Sprintf("%dd %dh", d/day, d%day/time.Hour)
	case d >= 10*time.Minute:
		d = d.Round(time.Minute)
	}
	return strings.TrimSpace(strings.Replace(conduct.Duration(d.Round(time.Second)).String(), "h", "h ", 1))
}

func sentence(err error) string {
	text := report.Capitalised(strings.ReplaceAll(err.Error(), "\n", ". "))
	if strings.HasSuffix(text, "?") || strings.HasSuffix(text, ".") {
		return text
	}
	return text + "."
}

// explanation returns what stile explain says of a hazard or a rule of conduct, or "".
func explanation(id string) string {
	if i := slices.IndexFunc(hazard.All, func(h hazard.Hazard) bool { return h.ID == id }); i >= 0 {
		return hazard.All[i].Doc
	}
	return conduct.Docs[conduct.Rule(id)]
}

// A span is a part of a bar, in percent of its length. No style may be inline, so bars are SVG.
type span struct {
	Class       string
	Left, Width float64
}

func percent[N int | time.Duration | conduct.Duration](part, whole N) float64 {
	return float64(int(1e4*min(max(float64(part)/float64(max(whole, 1)), 0), 1))) / 100
}

// A share is so many of a bar's whole.
type share struct {
	class string
	count int
}

func bar(whole int, shares ...share) (spans []span) {
	before := 0
	for _, s := range shares {
		if s.count > 0 {
			spans, before = append(spans, span{s.class, percent(before, whole), percent(s.count, whole)}), before+s.count
		}
	}
	return spans
}
