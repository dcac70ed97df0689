package conduct

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	_ "stile.dev/stile/internal/seeded"
)

func drawCondition(t *rapid.T) Condition {
	return Condition{
		Status: rapid.SampledFrom([]Status{True, False, True, False, Unknown}).Draw(t, "status"),
		Cause:  Cause{Message: rapid.StringN(0, 3, -1).Draw(t, "message")},
	}
}

// drawRecording draws any observations that a recording may hold, but for its bounds.
func drawRecording(t *rapid.T) []Observation {
	all := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Observation {
		after := rapid.SampledFrom([]time.Duration{0, 200 * time.Millisecond, time.Minute, time.Hour}).Draw(t, "after")
		o, name := Observation{Time: epoch.Add(after)}, rapid.SampledFrom([]string{"a", "b"}).Draw(t, "name")
		switch rapid.IntRange(0, 9).Draw(t, "kind") {
		case 7:
			o.Node, o.Event = name, rapid.SampledFrom([]Event{Present, Joined, Left, Rebooting, Ready}).Draw(t, "event")
		case 8:
			o.Component, o.Event = name, rapid.SampledFrom([]Event{Gone, Gap, Resumed}).Draw(t, "event")
		case 9:
			o.Event = rapid.SampledFrom([]Event{Gap, Resumed}).Draw(t, "event")
		default:
			o.Component, o.State = name, State{
				Version: rapid.SampledFrom([]string{"1", "2", ""}).Draw(t, "version"), Outage: rapid.Bool().Draw(t, "outage"),
				Available: drawCondition(t), Progressing: drawCondition(t), Degraded: drawCondition(t),
				Config: rapid.SampledFrom([]string{"", "x"}).Draw(t, "config"), Derived: rapid.Bool().Draw(t, "derived"),
			}
		}
		return o
	}), 1, 40).Draw(t, "recording")
	for i := 1; i < len(all); i++ {
		all[i].Time = all[i-1].Time.Add(all[i].Time.Sub(epoch))
	}
	return all
}

func recorded(t rapid.TB, all []Observation) []byte {
	var text bytes.Buffer
	writer := NewWriter(&text)
	for _, o := range all {
		if err := writer.Write(o); err != nil {
			t.Fatal(err)
		}
	}
	return text.Bytes()
}

func readAll(text []byte) (all []Observation, err error) {
	err = Read("r.jsonl", bytes.NewReader(text), func(o Observation) error {
		all = append(all, o)
		return nil
	})
	return all, err
}

func TestARecordingReadsBackAsItWasWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := drawRecording(t)
		if read, err := readAll(recorded(t, all)); err != nil || !reflect.DeepEqual(read, all) {
			t.Fatalf("%v: %+v", err, read)
		}
	})
}

func TestARecordingCutWithinALineIsNeverGood(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := recorded(t, drawRecording(t))
		cut := rapid.IntRange(1, len(text)-2).Draw(t, "cut")
		if text[cut] == '\n' || text[cut-1] == '\n' {
			return
		}
		read, err := readAll(text[:cut])
		if whole := bytes.Count(text[:cut], []byte("\n")); (err == nil) != (whole > 0) {
			t.Fatalf("%d whole lines: %v", whole, err)
		}
		if reportOf(judged(read, Limits{})).Verdict == Good {
			t.Fatalf("good: %s", text[:cut])
		}
	})
}

func TestEveryDegradationIsCoveredAndNoOther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := drawRecording(t)
		r := reportOf(judged(all, Limits{}))
		isSick := func(o Observation) bool { return o.Degraded.Status == True && !o.Outage }
		for _, o := range all {
			if isSick(o) && !slices.ContainsFunc(r.Violations, func(v Violation) bool {
				return v.Rule == Degraded && v.Component == o.Component && !v.From.After(o.Time) && !v.To.Before(o.Time)
			}) {
				t.Fatalf("missed %+v", o)
			}
			if o.Event == Gap && r.Verdict == Good {
				t.Fatal("good, with a gap")
			}
		}
		for _, v := range r.Violations {
			if v.To.Before(v.From) || v.From.Before(all[0].Time) || v.To.After(all[len(all)-1].Time) {
				t.Fatalf("outside the upgrade: %+v", v)
			}
			if v.Rule == Degraded && !slices.ContainsFunc(all, func(o Observation) bool {
				return isSick(o) && o.Component == v.Component && o.Time.Equal(v.From)
			}) {
				t.Fatalf("no ground for %+v", v)
			}
		}
	})
}

func TestAskingAJudgeChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all, asked := drawRecording(t), NewJudge(Limits{})
		for _, o := range all {
			asked.Add(o)
			asked.Violations()
			reportOf(asked)
		}
		if got, want := reportOf(asked), reportOf(judged(all, Limits{})); !reflect.DeepEqual(got, want) {
			t.Fatalf("%+v\nwant %+v", got, want)
		}
	})
}

func TestGoodRolloutsAreGoodWhateverNodesDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		minutes := func(most int) time.Duration {
			return time.Duration(rapid.IntRange(0, 60*most).Draw(t, "s")) * time.Second
		}
		all := []Observation{{Time: epoch, Component: "dns", State: stateOf("0")}}
		now := epoch
		for hop := range rapid.IntRange(1, 4).Draw(t, "hops") {
			now = now.Add(minutes(30))
			during := fmt.Sprint(hop + rapid.IntRange(0, 1).Draw(t, "versionFirst"))
			all = append(all, Observation{Time: now, Component: "dns", State: stateOf(during, "busy")})
			now = now.Add(minutes(20))
			all = append(all, Observation{Time: now, Component: "dns", State: stateOf(fmt.Sprint(hop + 1))})
		}
		for range rapid.IntRange(0, 20).Draw(t, "churn") {
			event := rapid.SampledFrom([]Event{Joined, Left, Rebooting, Ready}).Draw(t, "event")
			all = append(all, Observation{Time: epoch.Add(minutes(120)), Node: "a", Event: event})
		}
		slices.SortStableFunc(all, func(a, b Observation) int { return a.Time.Compare(b.Time) })
		if r := reportOf(judged(all, Limits{})); r.Verdict != Good {
			t.Fatal(inShort(r.Violations))
		}
	})
}

func TestEndlessFlappingIsKeptInBounds(t *testing.T) {
	const flaps = 20_000
	judge := NewJudge(Limits{})
	for i := range 2*flaps + 1 {
		o := Observation{Time: epoch.Add(time.Duration(i) * time.Second), Component: "dns", State: stateOf("1")}
		o.Degraded.Status, o.Available.Status = StatusOf(i%2 == 1), StatusOf(i != 5)
		judge.Add(o)
	}
	u, count := judge.Upgrade(""), 0
	for _, v := range u.Violations {
		count += 1 + v.Repeats
	}
	spans := u.Components[0].Spans
	if count != flaps+1 || len(u.Violations) != mostListed+1 || len(spans) > mostSpans {
		t.Errorf("%d violations in %d entries, %d spans", count, len(u.Violations), len(spans))
	}
	if spans[0].Kind != UnavailableSpan || !spans[len(spans)-1].To.Equal(u.To) {
		t.Errorf("the lane hides its worst, or its end: %+v", spans[0])
	}
}
