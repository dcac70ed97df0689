package conduct

import (
	"maps"
	"slices"
	"time"
)

// An Upgrade is one recording, judged.
type Upgrade struct {
	Name    string    `json:"name,omitempty"`
	Verdict Verdict   `json:"verdict"`
	From    time.Time `json:"from"`
	To      time.Time `json:"to"`
	// Nodes is the most that there were at once.
	Nodes       int  `json:"nodes"`
	TimesJudged bool `json:"timesJudged"`
	// Unfinished says that it was started and not finished, so that its last line is taken as its end.
	Unfinished bool `json:"unfinished,omitempty"`
	// Failure is that of the command that made the upgrade.
	Failure Cause `json:"failure,omitzero"`
	// Skipped says what could not be read.
	Skipped    []string     `json:"skipped,omitempty"`
	Violations []Violation  `json:"-"`
	Gaps       []Unobserved `json:"-"`
	Components []Course     `json:"-"`
	// Reboots are the times at which a node was rebooting, and Comings the moments at which one joined or left.
	Reboots []Span `json:"-"`
	Comings []Span `json:"-"`
}

// A Course is one component's way through an upgrade.
type Course struct {
	Name string
	// From and To are its first version and its last.
	From, To string
	// Changed is when its version last changed, if it did.
	Changed time.Time
	// Took is the time of its longest version change.
	Took    time.Duration
	Gone    bool
	Verdict Verdict
	Spans   []Span
}

// A Verdict sums up conduct.
type Verdict string

// The verdicts, from the best.
const (
	Good Verdict = "good"
	// Untold is that of an upgrade with a gap, or with no component.
	Untold   Verdict = "unknown"
	Violated Verdict = "violated"
	// Failed is that of an upgrade whose command failed.
	Failed Verdict = "failed"
)

var verdicts = []Verdict{Good, Untold, Violated, Failed}

func worse(a, b Verdict) Verdict {
	return verdicts[max(slices.Index(verdicts, a), slices.Index(verdicts, b), 0)]
}

// ExitCode returns the exit status of stile watch.
func (v Verdict) ExitCode() int { return map[Verdict]int{Violated: 2, Failed: 3, Untold: 4}[v] }

// A Report is the conduct of one upgrade or several.
type Report struct {
	APIVersion string       `json:"apiVersion"`
	Kind       string       `json:"kind"`
	Verdict    Verdict      `json:"verdict"`
	Violations []Violation  `json:"violations"`
	Gaps       []Unobserved `json:"gaps"`
	Components []Compliance `json:"components"`
	Recordings []Upgrade    `json:"recordings"`
	// Expired and Unused are the exceptions that should go.
	Expired []Exception `json:"expiredExceptions,omitempty"`
	Unused  []Exception `json:"unusedExceptions,omitempty"`
}

// Compliance is one component's conduct over the recordings that it is in.
type Compliance struct {
	Name       string `json:"name"`
	Recordings int    `json:"recordings"`
	// Compliant counts those in which it broke no rule, excepted or not, and had no gap.
	Compliant int `json:"compliant"`
	// Broken counts, by rule, those in which it broke that.
	Broken map[Rule]int `json:"broken,omitempty"`
	// Times are those of its version changes, in the order of the recordings.
	Times []Duration `json:"times,omitempty"`
}

// Median returns the middle of the times, of which there must be one.
func (c Compliance) Median() Duration {
	sorted := slices.Sorted(slices.Values(c.Times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// NewReport applies the exceptions that have not expired by now to upgrades, which it takes over, and sums them up.
func NewReport(upgrades []Upgrade, exceptions []Exception, now time.Time) Report {
	r := Report{
		APIVersion: "stile.dev/v1alpha1", Kind: "ConductReport", Verdict: Good, Recordings: upgrades,
		Violations: []Violation{}, Gaps: []Unobserved{}, Components: []Compliance{},
	}
	r.Expired, r.Unused = except(upgrades, exceptions, now)
	components := map[string]*Compliance{}
	for i := range upgrades {
		u := &upgrades[i]
		u.sumUp(components)
		r.Verdict = worse(r.Verdict, u.Verdict)
		r.Violations, r.Gaps = append(r.Violations, u.Violations...), append(r.Gaps, u.Gaps...)
	}
	for _, name := range slices.Sorted(maps.Keys(components)) {
		r.Components = append(r.Components, *components[name])
	}
	return r
}

func (u *Upgrade) sumUp(components map[string]*Compliance) {
	// The empty name stands for every component.
	of, broken := map[string]Verdict{}, map[string]map[Rule]bool{}
	for i, gap := range u.Gaps {
		u.Gaps[i].Recording, of[gap.Component] = u.Name, Untold
	}
	for i, v := range u.Violations {
		if u.Violations[i].Recording = u.Name; !v.Excepted {
			of[v.Component] = Violated
		}
		if broken[v.Component] == nil {
			broken[v.Component] = map[Rule]bool{}
		}
		broken[v.Component][v.Rule] = true
	}
	if u.Verdict = Good; len(u.Components) == 0 {
		u.Verdict = Untold
	}
	for i := range u.Components {
		course := &u.Components[i]
		course.Verdict = worse(of[course.Name], of[""])
		u.Verdict = worse(u.Verdict, course.Verdict)
		if components[course.Name] == nil {
			components[course.Name] = &Compliance{Name: course.Name, Broken: map[Rule]int{}}
		}
		components[course.Name].add(*course, broken[course.Name])
	}
	if u.Failure != (Cause{}) {
		u.Verdict = Failed
	}
}

func (c *Compliance) add(course Course, broken map[Rule]bool) {
	if c.Recordings++; course.Verdict == Good && len(broken) == 0 {
		c.Compliant++
	}
	for rule := range broken {
		c.Broken[rule]++
	}
	if course.Took > 0 {
		c.Times = append(c.Times, Duration(course.Took))
	}
}
