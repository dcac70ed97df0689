package simulated

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"stile.dev/stile/api/v1alpha1"
)

// threeWaves has been looked at, and has no release to roll out yet.
func threeWaves(t *testing.T) *World {
	w := newWorld(
		v1alpha1.Wave{Name: "canary", BurnIn: lasting(2 * time.Hour)},
		v1alpha1.Wave{Name: "early", BurnIn: lasting(time.Hour), Windows: []v1alpha1.Window{{Start: "22:00", End: "04:00"}}},
		v1alpha1.Wave{Name: "rest", Approval: v1alpha1.ManualApproval},
	)
	w.publish("1.0.0", v1alpha1.Stable)
	w.join("a", "canary").Spec.Mode = v1alpha1.Pull
	w.join("b", "canary")
	w.join("c", "early")
	w.join("old", "early").Status.Facts.KubeVersion = "1.30.0"
	w.join("d", "rest")
	w.join("pinned", "rest").Spec.PinnedVersion = "1.0.0"
	w.join("sick", "rest")
	w.Members["sick/sick"] = Member{Spells: []Spell{{Trouble: Unhealthy, Message: "The kiln is down."}}}
	w.pass(t, 0)
	w.publish("1.1.0", v1alpha1.Stable).Compatibility.Kubernetes = ">=1.32.0"
	return w
}

func outline(c Calendar) string {
	clock := func(t time.Time) string {
		if t.IsZero() {
			return "never"
		}
		return t.UTC().Format("Mon 15:04")
	}
	var text strings.Builder
	for _, wave := range c.Waves {
		fmt.Fprintf(&text, "%s: %s, %s, %s, approval %s\n",
			wave.Name, clock(wave.Starts), clock(wave.Finishes), clock(wave.BurnInEnds), clock(wave.Approval))
		for _, taken := range wave.Taken {
			fmt.Fprintf(&text, "  %s %s to %s, already %v\n", taken.Cluster, clock(taken.Starts), clock(taken.Finishes), taken.Already)
		}
		for _, passed := range wave.PassedOver {
			fmt.Fprintf(&text, "  %s %s: %s\n", passed.Cluster, passed.State, passed.Message)
		}
	}
	fmt.Fprintf(&text, "ends %s. %s\n%s\n", clock(c.Ends), c.Stops, strings.Join(c.Assumptions, "\n"))
	return text.String()
}

func TestForecast(t *testing.T) {
	assessing := func(verdict string, assessment v1alpha1.Assessment) Member {
		return Member{Assess: func(string) (string, v1alpha1.Assessment) { return verdict, assessment }}
	}
	_, halfAnHour := Clear("1.1.0", 30*time.Minute)
	for name, test := range map[string]struct {
		before func(*testing.T, *World)
		want   []string
	}{
		"before it starts": {func(*testing.T, *World) {}, []string{
			`canary: Mon 09:00, Mon 09:20, Mon 11:20, approval never
  a/a Mon 09:00 to Mon 09:10, already false
  b/b Mon 09:10 to Mon 09:20, already false
early: Mon 22:00, Mon 22:10, Mon 23:10, approval never
  c/c Mon 22:00 to Mon 22:10, already false
  old/old Inadmissible: `, ">=1.32.0", `
rest: Mon 23:10, Mon 23:20, Mon 23:20, approval Mon 23:10
  d/d Mon 23:10 to Mon 23:20, already false
  pinned/pinned Pinned: It is pinned to 1.0.0.
  sick/sick Unhealthy: It is not upgraded while it is unhealthy: The kiln is down.
ends Mon 23:20. 
Each plan takes 10m: none has run`, "Wave rest is approved as soon as it asks.",
		}},
		"paused, and assessed": {func(t *testing.T, w *World) {
			w.Fleets[0].Spec.Paused = true
			w.Members["a/a"] = assessing("clear", halfAnHour)
			w.Members["c/c"] = assessing("manual", v1alpha1.Assessment{NeedsPerson: "It has a manual step.", Steps: halfAnHour.Steps})
			w.pass(t, time.Hour)
		}, []string{
			"canary: Mon 10:00, Mon 10:40,", "c/c NeedsPerson: Its plan for 1.1.0 needs approval: It has a manual step.",
			"rest: Mon 12:40,", "as long as its cluster estimates", "is resumed now",
		}},
		"under way, and measured": {func(t *testing.T, w *World) {
			w.Members["a/a"] = Member{Step: func(string, int32, v1alpha1.StepSummary) Outcome { return Outcome{Took: time.Hour} }}
			w.pass(t, 64*time.Minute)
		}, []string{
			"a/a Mon 09:00 to Mon 10:00, already true", "b/b Mon 10:00 to Mon 10:10, already false",
			"c/c Mon 22:00 to Mon 23:00", "Each plan takes 60m, the median of those that have run.",
		}},
		"halted": {func(t *testing.T, w *World) {
			w.Members["a/a"] = Member{Step: func(string, int32, v1alpha1.StepSummary) Outcome { return Outcome{Failure: "It broke."} }}
			w.pass(t, time.Hour)
		}, []string{"a/a Failed: ", "ends never. The release is halted. 1 cluster of the wave canary failed"}},
		"a canary is unwell on it": {func(t *testing.T, w *World) {
			w.Members["a/a"] = Member{Spells: []Spell{{Trouble: Unhealthy, From: monday.Add(30 * time.Minute)}}}
			w.pass(t, time.Hour)
		}, []string{"ends never. It does not get past wave canary. Its burn-in waits for the health of a."}},
		"a plan waits for a person, and a cluster for its place and a window": {func(t *testing.T, w *World) {
			w.Fleets[0].Spec.Waves[0].Windows = []v1alpha1.Window{{Start: "08:00", End: "10:00"}}
			w.Members["a/a"] = assessing("clear", v1alpha1.Assessment{Steps: []v1alpha1.StepSummary{{ID: "ask", Manual: true}}})
			w.pass(t, time.Minute)
		}, []string{"a/a NeedsPerson: ", "ends never. It does not get past wave canary."}},
		"no cluster follows its channel": {func(_ *testing.T, w *World) { w.Release("1.1.0").Spec.Channel = v1alpha1.Edge },
			[]string{"a/a UpToDate: It follows stable, and the release is in edge.", "ends never. No cluster takes it."}},
		"a newer one is out": {func(_ *testing.T, w *World) { w.publish("1.2.0", v1alpha1.Stable) },
			[]string{"a/a UpToDate: It ends up on 1.2.0, which is newer."}},
	} {
		t.Run(name, func(t *testing.T) {
			w := threeWaves(t)
			test.before(t, w)
			before := w.Snapshot()
			calendar, err := Forecast(t.Context(), w.State, "main", "v1.1.0", w.Now)
			if err != nil {
				t.Fatal(err)
			}
			for _, want := range test.want {
				if got := outline(calendar); !strings.Contains(got, want) {
					t.Errorf("the calendar lacks\n%s\nIt is\n%s", want, got)
				}
			}
			if !reflect.DeepEqual(before, w.State) {
				t.Error("the state was edited")
			}
		})
	}
}

func TestForecastRefuses(t *testing.T) {
	w := threeWaves(t)
	w.Release("1.0.0").Spec.Withdrawn = true
	for want, asked := range map[string][2]string{
		`there is no fleet "other"`: {"other", "1.1.0"}, `there is no release "2.0.0"`: {"main", "2.0.0"},
		`there is no release "next"`: {"main", "next"}, "the release 1.0.0 is withdrawn": {"main", "1.0.0"},
	} {
		if _, err := Forecast(t.Context(), w.State, asked[0], asked[1], w.Now); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Forecast(ctx, w.State, "main", "1.1.0", w.Now); !errors.Is(err, context.Canceled) {
		t.Errorf("once cancelled, got %v", err)
	}
}
