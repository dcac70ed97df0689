package conduct

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

var epoch = time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)

// story reads observations in short, parted by ";". Each has its time since the epoch, and is an event of the upgrade
// ("1m started"), of a node ("1m node a joined") or of the component dns ("1m gone", "1m dns gap"), or the state of
// dns: a version, and words for what is not as it should be.
func story(t *testing.T, text string) (all []Observation) {
	t.Helper()
	for part := range strings.SplitSeq(text, ";") {
		words := strings.Fields(part)
		after, err := time.ParseDuration(words[0])
		if err != nil {
			t.Fatal(err)
		}
		o := Observation{Time: epoch.Add(after)}
		switch word := words[1]; {
		case word == "node":
			o.Node, o.Event = words[2], Event(words[3])
		case word == "dns":
			o.Component, o.Event = "dns", Event(words[2])
		case word[0] != 'v':
			o.Event = Event(word)
		default:
			o.Component, o.State = "dns", stateOf(word, words[2:]...)
		}
		all = append(all, o)
	}
	return all
}

func stateOf(version string, words ...string) State {
	has := func(word string) bool { return slices.Contains(words, word) }
	s := State{
		Version: version, Available: Condition{Status: StatusOf(!has("down"))},
		Progressing: Condition{Status: StatusOf(has("busy"))}, Degraded: Condition{Status: StatusOf(has("sick"))},
		Derived: has("derived"), Outage: has("outage"), UpdatesNodes: has("nodes"),
		Config: fmt.Sprint(has("config")), Templates: fmt.Sprint(has("templates")),
	}
	if has("silent") {
		s.Available.Status = Unknown
	}
	return s
}

func judged(all []Observation, limits Limits) *Judge {
	judge := NewJudge(limits)
	for _, o := range all {
		judge.Add(o)
	}
	return judge
}

func inShort(violations []Violation) string {
	var parts []string
	for _, v := range violations {
		to := "on"
		if !v.To.IsZero() {
			to = Duration(v.To.Sub(epoch)).String()
		}
		parts = append(parts, fmt.Sprintf("%s %s-%s", v.Rule, Duration(v.From.Sub(epoch)), to))
	}
	return strings.Join(parts, ", ")
}

func reportOf(judge *Judge) Report { return NewReport([]Upgrade{judge.Upgrade("")}, nil, epoch) }

func TestTheRules(t *testing.T) {
	const start, churn = "0 v1; 0 started; ", "progressing-on-node-churn "
	for name, c := range map[string]struct{ story, want string }{
		"a normal upgrade":         {start + "1m v1 busy; 5m v2; 9m finished", ""},
		"sick at the start":        {"0 v1 sick; 1m started; 2m v1", "unhealthy-before 1m-1m, degraded 1m-2m"},
		"busy at the start":        {"0 v1 busy; 1m started; 2m v1", "unhealthy-before 1m-1m"},
		"seen just at the start":   {"0 started; 0 v1 busy; 2m v1", "unhealthy-before 0s-0s"},
		"busy just after it":       {start + "0 v1 busy; 2m v2", ""},
		"well again by the start":  {"0 v1 down sick busy; 1m v2; 2m started; 3m finished", ""},
		"the ends bound it":        {"0 v1 busy; 2m v1 busy", "unhealthy-before 0s-0s, unsettled-after 2m-2m"},
		"after the end":            {start + "1m finished; 2m v2 down", ""},
		"a flap":                   {start + "1s v1 down; 1200ms v1", "unavailable 1s-1.2s"},
		"two flaps":                {start + "1m v1 sick; 2m v1; 3m v1 sick; 4m v1", "degraded 1m-2m, degraded 3m-4m"},
		"a declared outage":        {start + "1m v1 down sick outage; 2m v1", ""},
		"down beyond the outage":   {start + "1m v1 down outage; 2m v1 down; 3m v1", "unavailable 2m-3m"},
		"an install":               {"0 started; 1m v1 down busy; 2m v1", ""},
		"down after an install":    {"0 started; 1m v1 down busy; 2m v1; 3m v1 down; 4m v1", "unavailable 3m-4m"},
		"an install that hangs":    {"0 started; 1m v1 down busy; 9m finished", "unsettled-after 9m-9m"},
		"first seen down":          {"0 started; 1m v1 down; 2m v1", "unavailable 1m-2m"},
		"removed":                  {start + "1m v1 busy; 2m dns gone; 3m finished", ""},
		"removed, and back broken": {start + "1m dns gone; 2m v1 down; 3m v1", "unavailable 2m-3m"},
		"a silent change":          {start + "1m v2; 9m finished", "never-progressing 1m-1m"},
		"the version first":        {start + "1m v2; 61s v2 busy; 2m v2", ""},
		"derived, with no rollout": {"0 v1 derived; 1m v2 derived", ""},
		"derived, with one":        {"0 v1 derived; 1m v2 derived templates", "never-progressing 1m-1m"},

		"on a reboot":          {start + "1m node a rebooting; 30m v1 busy; 31m v1", churn + "30m-31m"},
		"after a join":         {start + "1m node a joined; 3m v1 busy; 4m v1", churn + "3m-4m"},
		"after a leave":        {start + "1m node a left; 3m v1 busy; 4m v1", churn + "3m-4m"},
		"after a return":       {start + "1m node a rebooting; 9m node a ready; 10m v1 busy; 11m v1", churn + "10m-11m"},
		"the node's news late": {start + "1m v1 busy; 62s node a rebooting; 2m v1", churn + "1m-2m"},
		"churn to the end":     {start + "1m node a joined; 2m v1 busy; 3m finished", churn + "2m-3m, unsettled-after 3m-3m"},
		"before the churn":     {start + "1m v1 busy; 2m node a rebooting; 3m v1", ""},
		"long after it":        {start + "1m node a rebooting; 2m node a ready; 9m v1 busy; 10m v1", ""},
		"a node that is there": {start + "1m node a present; 1m node a ready; 2m v1 busy; 3m v1", ""},
		"with a new version":   {start + "1m node a rebooting; 2m v1 busy; 9m v2", ""},
		"with one just after":  {start + "1m node a rebooting; 2m v1 busy; 9m v1; 541s v2", ""},
		"with a new config":    {start + "1m node a rebooting; 2m v1 config; 3m v1 config busy; 4m v1 config", ""},
		"with an old config": {
			start + "1m v1 config; 8m node a joined; 9m v1 config busy; 10m v1 config", churn + "9m-10m",
		},
		"just after its rollout": {start + "1m v1 busy; 2m v2; 130s node a joined; 140s v2 busy; 3m v2", churn + "2m20s-3m"},

		"at the limit":            {start + "1m v1 busy; 21m v2", ""},
		"past it":                 {start + "1m v1 busy; 21m1s v2", "too-slow 1m-21m1s"},
		"slow, the version first": {start + "1m v2 busy; 22m v2", "too-slow 1m-22m"},
		"slow, after a config":    {start + "1m v1 busy; 2m v1; 9m v2; 10m v2 busy; 31m v2", "too-slow 10m-31m"},
		"slow, the version last":  {start + "1m node a joined; 2m v1 busy; 30m v1; 31m v2", "too-slow 2m-31m"},
		"a blink resets no clock": {start + "1m v1 busy; 15m v1; 16m v1 busy; 30m v2", "too-slow 1m-30m"},
		"waiting is not counted":  {start + "1m v1 busy; 2m v1; 50m v1 busy; 55m v2", ""},
		"two hops":                {start + "1m v1 busy; 15m v2; 16m v2 busy; 30m v3", ""},
		"long, with no change":    {start + "1m v1 busy; 40m v1", ""},
		"updating nodes":          {"0 v1 nodes; 1m v1 nodes busy; 91m v2 nodes", ""},
		"updating them slowly":    {"0 v1 nodes; 1m v1 nodes busy; 92m v2 nodes", "too-slow 1m-1h32m"},
		"never done":              {start + "1m v2 busy; 30m finished", "too-slow 1m-30m, unsettled-after 30m-30m"},
	} {
		r := reportOf(judged(story(t, c.story), Limits{}))
		if got := inShort(r.Violations); got != c.want || (r.Verdict == Good) != (c.want == "") {
			t.Errorf("%s: %s with %q, want %q", name, r.Verdict, got, c.want)
		}
	}
}

func TestWhatWasNotSeenIsNeitherGoodNorBlamed(t *testing.T) {
	for name, text := range map[string]string{
		"a gap":                    "0 v1; 1m gap; 2m resumed",
		"a change within one":      "0 v1; 1m gap; 2m v2; 2m resumed",
		"an end within one":        "0 v1; 1m v1 busy; 2m gap; 3m finished",
		"a start within one":       "0 v1 busy; 1m gap; 2m started; 3m v1; 3m resumed",
		"a rollout across one":     "0 v1; 1m v1 busy; 2m gap; 50m resumed; 50m v2",
		"a component's own":        "0 v1; 1m dns gap; 2m v2",
		"a condition that is mute": "0 v1; 1m v1 silent; 2m v1",
		"no component":             "0 started; 1m node a present",
	} {
		if r := reportOf(judged(story(t, text), Limits{})); r.Verdict != Untold || len(r.Violations) > 0 {
			t.Errorf("%s: %s with %q", name, r.Verdict, inShort(r.Violations))
		}
	}
	if r := reportOf(judged(story(t, "0 v1; 1m gap; 2m resumed; 3m started"), Limits{})); r.Verdict != Good {
		t.Errorf("a gap before the start: %s", r.Verdict)
	}
}

func TestLimits(t *testing.T) {
	upgrade := story(t, "0 v1; 1m v1 busy; 26m v2")
	for _, c := range []struct {
		nodes  int
		limits Limits
		want   Verdict
	}{
		{249, Limits{}, Violated}, {250, Limits{}, Good}, {250, Limits{LargeCluster: 251}, Violated},
		{1, Limits{Change: 25 * time.Minute}, Good},
		{1, Limits{Change: time.Hour, Of: map[string]time.Duration{"dns": time.Minute}}, Violated},
	} {
		var all []Observation
		for i := range c.nodes {
			all = append(all, Observation{Time: epoch, Node: fmt.Sprint(i), Event: Present})
		}
		r := reportOf(judged(append(all, upgrade...), c.limits))
		if r.Verdict != c.want || r.Components[0].Median().String() != "25m" {
			t.Errorf("%+v: %s, %v", c, r.Verdict, r.Components)
		}
	}
}

func TestViolationsSoFar(t *testing.T) {
	judge := judged(story(t, "0 v1; 0 started; 1m node a joined; 2m v1 busy sick"), Limits{})
	if got := inShort(judge.Violations()); got != "degraded 2m-on" {
		t.Errorf("a rollout that may yet bring a version: %s", got)
	}
	judge.Add(Observation{Time: epoch.Add(3 * time.Minute), Event: Finished})
	const want = "degraded 2m-on, progressing-on-node-churn 2m-3m, unsettled-after 3m-3m"
	if got := inShort(judge.Violations()); got != want {
		t.Errorf("at the end: %s", got)
	}
}

func TestANamedComponentMustBeSeen(t *testing.T) {
	judge := NewJudge(Limits{}, "dsn")
	for _, o := range story(t, "0 v1 sick") {
		judge.Add(o)
	}
	if r := reportOf(judge); r.Verdict != Untold || len(r.Violations) > 0 || r.Gaps[0].Component != "dsn" {
		t.Errorf("%+v", r)
	}
}
