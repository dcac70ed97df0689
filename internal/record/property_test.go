package record

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
	"pgregory.net/rapid"

	"stile.dev/stile/internal/component"
	_ "stile.dev/stile/internal/seeded"
)

// TestMain asks for more cases than rapid's default, since they are cheap.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.checks", "1000"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var anyVersion = rapid.Custom(func(t *rapid.T) *semver.Version {
	part := rapid.Uint64Range(0, 2)
	prerelease := rapid.SampledFrom([]string{"", "", "0", "rc.1", "rc.1.0", "rc.10"}).Draw(t, "prerelease")
	return semver.New(part.Draw(t, "major"), part.Draw(t, "minor"), part.Draw(t, "patch"), prerelease, "")
})

func TestARangeIsItsComparators(t *testing.T) {
	signs := map[string][]int{"<": {-1}, "<=": {-1, 0}, "=": {0}, "": {0}, ">=": {0, 1}, ">": {1}}
	rapid.Check(t, func(t *rapid.T) {
		v, text, want := anyVersion.Draw(t, "version"), "", true
		for range rapid.IntRange(1, 3).Draw(t, "comparators") {
			operator := rapid.SampledFrom([]string{"<", "<=", "=", "", ">=", ">"}).Draw(t, "operator")
			operand := anyVersion.Draw(t, "operand")
			text += " " + operator + operand.String()
			want = want && slices.Contains(signs[operator], v.Compare(operand))
		}
		r, err := parseRange(text)
		equal(t, text+" holds "+v.String(), err == nil && r.Holds(v), want)
	})
}

// A model is a transition over whole numbers, each of which stands for the version 1.N.0. All four ends are inside.
type model struct {
	low, high, floor, ceiling int
	verdict                   component.Verdict
}

const models = 12

func nth(n int) string { return fmt.Sprintf("1.%d.0", n) }

// drawRecord returns transitions with floors of their own, the lowest first, and their record in any order.
func drawRecord(t *rapid.T) ([]model, *File) {
	floors := rapid.SliceOfNDistinct(rapid.IntRange(1, models), 1, 4, rapid.ID).Draw(t, "floors")
	var all []model
	var lines []string
	for _, floor := range floors {
		m := model{floor: floor, ceiling: rapid.IntRange(floor, models).Draw(t, "ceiling")}
		m.high = floor - rapid.IntRange(1, floor).Draw(t, "gap")
		m.low = rapid.IntRange(0, m.high).Draw(t, "low")
		m.verdict = rapid.SampledFrom([]component.Verdict{safe, safe, manual, block}).Draw(t, "verdict")
		all = append(all, m)
		lines = append(lines, transition(">="+nth(m.low)+" <="+nth(m.high), ">="+nth(floor)+" <="+nth(m.ceiling), m.verdict))
	}
	slices.SortFunc(all, func(a, b model) int { return a.floor - b.floor })
	return all, kiln(t, transitions(lines...))
}

// table is the matching table of docs/records.md, row by row.
func table(all []model, from, to int) string {
	var crossed, unsafe []model
	top := 0
	for _, m := range all {
		top = max(top, m.ceiling)
		if from < m.floor && m.floor <= to {
			if crossed = append(crossed, m); m.verdict != safe {
				unsafe = append(unsafe, m)
			}
		}
	}
	holds := func(m model) bool { return m.low <= from && from <= m.high }
	switch n := len(crossed); {
	case n == 0 && to > top:
		return "blocked beyond-record-ceiling"
	case n == 0:
		return "unknown no-boundary-crossed"
	case n == 1 && holds(crossed[0]) && to > crossed[0].ceiling:
		return "blocked beyond-record-ceiling"
	case n == 1 && holds(crossed[0]):
		return string(crossed[0].verdict) + " recorded"
	case slices.ContainsFunc(crossed, func(m model) bool { return m.verdict == block }):
		return "blocked record-blocks"
	case n > 1 && len(unsafe) == 0 && holds(crossed[0]) && to <= crossed[n-1].ceiling:
		return "safe recorded"
	case n > 1 && len(unsafe) == 1 && holds(unsafe[0]) && to <= unsafe[0].ceiling:
		return string(unsafe[0].verdict) + " recorded"
	case n > 1:
		return "blocked multiple-boundaries"
	default:
		return "blocked undefined-origin"
	}
}

func TestMatchFollowsTheTable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all, f := drawRecord(t)
		from := rapid.IntRange(0, models).Draw(t, "from")
		for to := from + 1; to <= models+1; to++ {
			q := Query{From: nth(from), To: nth(to)}
			result := Match(f, q)
			equal(t, q.To, string(result.Verdict)+" "+result.Reason, table(all, from, to))
			equal(t, "has steps", len(result.Steps) > 0, result.Reason == recorded && result.Verdict != safe)
			for _, stop := range Stops(f, q) {
				if hop := Match(f, Query{From: q.From, To: stop}); hop.Verdict == block {
					t.Fatalf("the route's hop from %s to %s is blocked", q.From, stop)
				}
				q.From = stop
			}
		}
	})
}

func TestRouteIsShortest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		last := rapid.IntRange(1, 7).Draw(t, "last")
		published, allowed := []string{nth(0)}, map[[2]string]bool{}
		hops := map[int]int{0: 0}
		for to := 1; to <= last; to++ {
			published = append(published, nth(to))
			for from := range to {
				open := rapid.Bool().Draw(t, "allowed")
				allowed[[2]string{nth(from), nth(to)}] = open
				if n, reached := hops[from]; reached && open && (hops[to] == 0 || n < hops[to]) {
					hops[to] = n + 1
				}
			}
		}
		asked := map[[2]string]int{}
		route := Route(rapid.Permutation(published).Draw(t, "order"), nth(0), nth(last), func(from, to string) bool {
			asked[[2]string{from, to}]++
			equal(t, "times asked", asked[[2]string{from, to}], 1)
			return allowed[[2]string{from, to}]
		})
		equal(t, "hops", len(route), hops[last])
		at := nth(0)
		for _, stop := range route {
			equal(t, at+" to "+stop, allowed[[2]string{at, stop}], true)
			at = stop
		}
	})
}

func TestADraftOfAnyFindingsPassesLintAndKeepsItsCommands(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"null", "a: b\n- c", "\n\tx", "# y", "<<", "upgrade"}))
	anyFinding := rapid.Custom(func(t *rapid.T) component.Finding {
		step := component.Step{ID: text.Draw(t, "id"), Description: text.Draw(t, "description"), Run: text.Draw(t, "run")}
		return component.Finding{
			Hazard: "immutable-field", Severity: component.Error, Message: "It changes.", Blocks: rapid.Bool().Draw(t, "blocks"),
			Steps: []component.Step{step},
		}
	})
	anyFindings := rapid.MapOfN(rapid.SampledFrom(component.Deployers), rapid.SliceOfN(anyFinding, 0, 3), 0, 3)
	rapid.Check(t, func(t *rapid.T) {
		findings := anyFindings.Draw(t, "findings")
		f := drafted(t, DraftInput{Component: "kiln", From: "1.0.0", To: "2.0.0-rc.1", Findings: findings})
		for _, deployer := range component.Deployers {
			result := Match(f, Query{From: "1.0.0", To: "2.0.0-rc.1", Deployer: deployer})
			equal(t, "has steps, so is not safe", len(result.Steps) > 0, true)
			for _, finding := range findings[deployer] {
				run := strings.TrimSpace(finding.Steps[0].Run)
				kept := slices.ContainsFunc(result.Steps, func(s component.Step) bool { return s.Run == run })
				equal(t, "keeps "+run, kept, true)
				equal(t, "blocks", finding.Blocks && result.Verdict != block, false)
			}
		}
	})
}
