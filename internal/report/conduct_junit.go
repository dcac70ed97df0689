package report

import (
	"cmp"
	"encoding/xml"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/conduct"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Timestamp string      `xml:"timestamp,attr,omitempty"`
	Time      string      `xml:"time,attr,omitempty"`
	Cases     []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string       `xml:"classname,attr"`
	Name    string       `xml:"name,attr"`
	Time    string       `xml:"time,attr,omitempty"`
	Failure *junitResult `xml:"failure"`
	Error   *junitResult `xml:"error"`
	Skipped *junitResult `xml:"skipped"`
}

type junitResult struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// ConductJUnit writes a suite for each recording, with a case for each component and rule.
func ConductJUnit(w io.Writer, r conduct.Report) error {
	all := junitSuites{junitCounts: junitCounts{Name: "stile conduct"}}
	for _, u := range r.Recordings {
		all.add(junitSuite{
			junitCounts: junitCounts{Name: Plain(cmp.Or(u.Name, "conduct"))},
			Timestamp:   u.From.Format("2006-01-02T15:04:05"), Time: junitTime(u.To.Sub(u.From)), Cases: junitCases(u),
		})
	}
	stale := junitSuite{junitCounts: junitCounts{Name: "exceptions"}}
	for i, e := range slices.Concat(r.Expired, r.Unused) {
		why := "The exception is unused."
		if i < len(r.Expired) {
			why = "The exception held until " + e.Expiry + "."
		}
		c := junitCase{Class: "exceptions", Name: Plain(exceptionText(e)), Skipped: junitOutcome(why)}
		stale.Cases = append(stale.Cases, c)
	}
	if len(stale.Cases) > 0 {
		all.add(stale)
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	}
	return err
}

func (all *junitSuites) add(suite junitSuite) {
	for _, c := range suite.Cases {
		suite.count(c)
		all.count(c)
	}
	all.Suites = append(all.Suites, suite)
}

func (n *junitCounts) count(c junitCase) {
	switch n.Tests++; {
	case c.Failure != nil:
		n.Failures++
	case c.Error != nil:
		n.Errors++
	case c.Skipped != nil:
		n.Skipped++
	}
}

func junitCases(u conduct.Upgrade) (cases []junitCase) {
	var gaps []string
	unseen := map[string]bool{}
	for _, gap := range u.Gaps {
		gaps, unseen[gap.Component] = append(gaps, gapText(conduct.Report{}, gap)), true
	}
	if len(u.Components) == 0 {
		gaps = append(gaps, "No component was observed.")
	}
	cases = append(cases, junitCase{Class: "upgrade", Name: "observed", Error: junitOutcome(gaps...)})
	if u.Failure != (conduct.Cause{}) {
		cases = append(cases, junitCase{Class: "upgrade", Name: "command", Failure: junitOutcome(causeText(u.Failure))})
	}
	violations := map[string][]conduct.Violation{}
	for _, v := range u.Violations {
		violations[v.Component] = append(violations[v.Component], v)
	}
	for _, course := range u.Components {
		for _, rule := range conduct.Rules {
			c := ruleCase(course, rule, violations[course.Name])
			switch {
			case c.Failure != nil || c.Skipped != nil:
			case unseen[""] || unseen[course.Name]:
				c.Skipped = junitOutcome("Part of the upgrade was not observed.")
			case rule == conduct.TooSlow && !u.TimesJudged:
				c.Skipped = junitOutcome("Times are not judged on a cluster of this size.")
			}
			cases = append(cases, c)
		}
	}
	return cases
}

func ruleCase(course conduct.Course, rule conduct.Rule, violations []conduct.Violation) junitCase {
	c := junitCase{Class: Plain(course.Name), Name: string(rule)}
	if rule == conduct.TooSlow {
		c.Time = junitTime(course.Took)
	}
	var lines []string
	ticket := ""
	for _, v := range violations {
		if v.Rule == rule {
			when := whenAndWhere(conduct.Report{}, v.From, v.To, v.Repeats, "")
			lines, ticket = append(lines, strings.TrimSpace("Broken "+when+". "+violationCause(v))), v.Ticket
		}
	}
	if ticket != "" {
		c.Skipped = junitOutcome(append([]string{"Excepted: " + ticket}, lines...)...)
	} else {
		c.Failure = junitOutcome(lines...)
	}
	return c
}

// junitOutcome is nil for no lines.
func junitOutcome(lines ...string) *junitResult {
	if len(lines) == 0 {
		return nil
	}
	for i, line := range lines {
		lines[i] = Plain(line)
	}
	return &junitResult{Message: component.Clip(lines[0], 200), Text: strings.Join(lines, "\n")}
}

func junitTime(d time.Duration) string { return strconv.FormatFloat(d.Seconds(), 'f', 3, 64) }
