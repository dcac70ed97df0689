package window_test

import (
	"testing"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/window"
)

func TestNextOpen(t *testing.T) {
	fridayNight := v1alpha1.Window{Days: []string{"Fri"}, Start: "22:00", End: "02:00"}
	berlin := v1alpha1.Window{Days: []string{"Sun"}, Start: "01:00", End: "04:00", TimeZone: "Europe/Berlin"}
	for name, c := range map[string]struct {
		windows   []v1alpha1.Window
		now, want string
	}{
		"none":               {nil, "2026-03-02T09:00:00Z", "2026-03-02T09:00:00Z"},
		"later in the week":  {[]v1alpha1.Window{fridayNight}, "2026-03-02T09:00:00Z", "2026-03-06T22:00:00Z"},
		"past midnight":      {[]v1alpha1.Window{fridayNight}, "2026-03-07T01:59:00Z", "2026-03-07T01:59:00Z"},
		"as it closes":       {[]v1alpha1.Window{fridayNight}, "2026-03-07T02:00:00Z", "2026-03-13T22:00:00Z"},
		"the sooner of two":  {[]v1alpha1.Window{fridayNight, berlin}, "2026-03-07T02:00:00Z", "2026-03-08T00:00:00Z"},
		"as the clocks move": {[]v1alpha1.Window{berlin}, "2026-03-29T02:00:00Z", "2026-04-04T23:00:00Z"},
		"a whole day":        {[]v1alpha1.Window{{Days: []string{"Mon"}, Start: "00:00", End: "00:00"}}, "2026-03-02T23:59:00Z", "2026-03-02T23:59:00Z"},
	} {
		now, _ := time.Parse(time.RFC3339, c.now)
		if got, err := window.NextOpen(c.windows, now); err != nil || got.UTC().Format(time.RFC3339) != c.want {
			t.Errorf("%s: got %v, %v; want %s", name, got.UTC(), err, c.want)
		}
	}
}

func TestAWindowThatCannotBeReadIsNeverOpen(t *testing.T) {
	for _, w := range []v1alpha1.Window{
		{Start: "01:00", End: "02:00", TimeZone: "Europe/Atlantis"}, {Start: "late", End: "02:00"},
		{Start: "01:00", End: "02:00", Days: []string{"Caturday"}},
	} {
		if _, err := window.NextOpen([]v1alpha1.Window{w}, time.Now()); err == nil {
			t.Errorf("%+v was read", w)
		}
	}
}
