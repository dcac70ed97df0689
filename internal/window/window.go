// Package window tells when maintenance windows are open.
package window

import (
	"fmt"
	"slices"
	"time"
	_ "time/tzdata" // a controller's image has no zone files

	"stile.dev/stile/api/v1alpha1"
)

// NextOpen returns now if a window is open or there is none, and otherwise the next opening, in its window's zone.
func NextOpen(windows []v1alpha1.Window, now time.Time) (next time.Time, err error) {
	if len(windows) == 0 {
		return now, nil
	}
	for _, w := range windows {
		opens, err := nextOpen(w, now)
		if err != nil {
			return time.Time{}, err
		}
		if next.IsZero() || opens.Before(next) {
			next = opens
		}
	}
	return next, nil
}

// NextEnd returns the next time after now at which a window ends, on whatever day. None that is open closes before
// then. It is zero where no window can be read.
func NextEnd(windows []v1alpha1.Window, now time.Time) (next time.Time) {
	for _, w := range windows {
		zone, zoneErr := time.LoadLocation(w.TimeZone)
		end, endErr := time.Parse("15:04", w.End)
		if zoneErr != nil || endErr != nil {
			continue
		}
		year, month, today := now.In(zone).Date()
		for day := today; day <= today+2; day++ {
			if ends := time.Date(year, month, day, end.Hour(), end.Minute(), 0, 0, zone); ends.After(now) &&
				(next.IsZero() || ends.Before(next)) {
				next = ends
			}
		}
	}
	return next
}

func nextOpen(w v1alpha1.Window, now time.Time) (time.Time, error) {
	zone, err := time.LoadLocation(w.TimeZone)
	if err != nil {
		return time.Time{}, fmt.Errorf("%q is no time zone", w.TimeZone)
	}
	start, startErr := time.Parse("15:04", w.Start)
	end, endErr := time.Parse("15:04", w.End)
	if startErr != nil || endErr != nil {
		return time.Time{}, fmt.Errorf("%q to %q are not two times of day", w.Start, w.End)
	}
	overnight := 0
	if !end.After(start) {
		overnight = 1
	}
	year, month, today := now.In(zone).Date()
	// Yesterday's may still be open, and the one that a change of clocks swallows comes again a week later.
	for day := today - 1; day <= today+15; day++ {
		weekday := time.Date(year, month, day, 12, 0, 0, 0, time.UTC).Format("Mon")
		opens := time.Date(year, month, day, start.Hour(), start.Minute(), 0, 0, zone)
		closes := time.Date(year, month, day+overnight, end.Hour(), end.Minute(), 0, 0, zone)
		switch {
		case len(w.Days) > 0 && !slices.Contains(w.Days, weekday), !closes.After(now), !closes.After(opens):
		case opens.After(now):
			return opens, nil
		default:
			return now, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q are no days of the week", w.Days)
}
