package report

import (
	"time"

	"stile.dev/stile/internal/status"
)

// The dashboard has its own layout, and takes these words from the terminal's.

// StepWord says how a step stands, such as "queued" or "needs you".
func StepWord(step status.Step, isCurrent bool) string {
	return newPage(Terminal{}).stepState(step, isCurrent)
}

// Period says when something was, and for how long.
func Period(from, to time.Time) string { return period(from, to) }
