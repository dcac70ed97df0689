package report

import (
	"encoding/xml"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode"

	"golang.org/x/net/html"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/conduct"
	"stile.dev/stile/internal/status"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// sickWith is a component whose every text is the one given.
func sickWith(text string) conduct.Observation {
	cause := conduct.Cause{Reason: text, Message: text}
	holds := conduct.Condition{Status: conduct.True, Cause: cause}
	return conduct.Observation{Time: noon, Component: text, State: conduct.State{
		Version: text, Available: holds, Progressing: holds, Degraded: holds,
	}}
}

func conductWith(text string) conduct.Report {
	judge, cause, end := conduct.NewJudge(conduct.Limits{}), conduct.Cause{Message: text}, noon.Add(time.Hour)
	for _, o := range []conduct.Observation{
		sickWith(text), {Time: noon, Node: text, Event: conduct.Joined}, {Event: conduct.Skipped, Cause: cause},
		{Time: end, Event: conduct.Gap, Cause: cause}, {Time: end, Event: conduct.Finished, Cause: cause},
	} {
		judge.Add(o)
	}
	stale := []conduct.Exception{{Component: text, Ticket: text}}
	return conduct.NewReport([]conduct.Upgrade{judge.Upgrade(text), judge.Upgrade(text)}, stale, end)
}

func tags(n *html.Node) (names []string) {
	for d := range n.Descendants() {
		if d.Type != html.TextNode {
			names = append(names, fmt.Sprint(d.Data, len(d.Attr)))
		}
	}
	return names
}

func TestConditionsStayTextInEveryFormat(t *testing.T) {
	must := func(t rapid.TB, err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	var harmless strings.Builder
	must(t, ConductHTML(&harmless, conductWith("x")))
	want := fmt.Sprint(tags(parsedHTML(t, harmless.String())))
	rapid.Check(t, func(t *rapid.T) {
		text := "x" + foreignText.Draw(t, "text") + "x"
		r := conductWith(text)
		var page, junit, screen strings.Builder
		must(t, ConductHTML(&page, r))
		if root := parsedHTML(t, page.String()); fmt.Sprint(tags(root)) != want ||
			!strings.Contains(textOf(root, asItIs), Plain(text)) {
			t.Fatalf("in HTML:\n%s", &page)
		}
		var suites junitSuites
		must(t, ConductJUnit(&junit, r))
		must(t, xml.Unmarshal([]byte(junit.String()), &suites))
		if c := suites.Suites[0].Cases[2]; c.Class != Plain(text) || !strings.HasSuffix(c.Failure.Text, Plain(text)) {
			t.Fatalf("in JUnit:\n%s", &junit)
		}
		plan := longPlan(3, 1, text)
		plan.Name, plan.Spec.Source, plan.Status.Suspended = text, text, text
		standing := status.Of(status.Facts{
			Observations: []conduct.Observation{sickWith(text)}, Plans: []*v1alpha1.UpdatePlan{plan}, Skipped: []string{text},
			Vacant: true,
		}, noon)
		for _, layout := range []Terminal{{}, {Verbose: true}} {
			must(t, Conduct(&screen, r, layout))
			must(t, Conduct(&screen, conduct.NewReport(r.Recordings[:1], nil, noon), layout))
			must(t, Status(&screen, standing, layout))
		}
		screen.WriteString(strings.Join(StatusChanges(status.Report{}, standing), "\n"))
		if strings.ContainsFunc(screen.String(), func(r rune) bool {
			return r != '\n' && unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
		}) {
			t.Fatalf("on a terminal:\n%q", &screen)
		}
	})
}

// longPlan is at one of its steps, with a violation that holds the next. Its last step cannot be undone.
func longPlan(steps, current int, text string) *v1alpha1.UpdatePlan {
	plan := &v1alpha1.UpdatePlan{ObjectMeta: metav1.ObjectMeta{Name: "prod"}}
	plan.Status.Status = v1alpha1.InProgress
	plan.Status.Violations = []v1alpha1.Violation{{ID: "degraded:a:b", Rule: "degraded", Component: "a", Message: text}}
	for i := range steps {
		id := fmt.Sprint("step-", i)
		plan.Spec.Steps = append(plan.Spec.Steps, v1alpha1.Step{
			ID: id, Name: id + ": " + text, Commence: true, Reversible: i < steps-1,
		})
		if i <= current {
			plan.Status.Steps = append(plan.Status.Steps, v1alpha1.StepStatus{ID: id, Status: v1alpha1.Completed, Message: text})
		}
	}
	plan.Status.Steps[current].Status = v1alpha1.InProgress
	return plan
}

func TestAPlanFitsItsScreenAndKeepsWhatMatters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		steps := rapid.IntRange(1, 60).Draw(t, "steps")
		current := rapid.IntRange(0, steps-1).Draw(t, "current")
		layout := Terminal{Width: rapid.IntRange(60, 120).Draw(t, "width"), Height: rapid.IntRange(23, 50).Draw(t, "height")}
		var out strings.Builder
		plan := longPlan(steps, current, strings.Repeat("word ", rapid.IntRange(0, 200).Draw(t, "words")))
		if err := PlanStatus(&out, plan, noon, layout); err != nil {
			t.Fatal(err)
		}
		lines := strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
		if len(lines) > layout.Height || widest(lines) > layout.Width {
			t.Fatalf("%d by %d:\n%s", widest(lines), len(lines), &out)
		}
		for _, want := range []string{fmt.Sprintf("step-%d:", current), "point of no return", "--accept degraded:a:b"} {
			if !strings.Contains(out.String(), want) {
				t.Fatalf("no %q:\n%s", want, &out)
			}
		}
	})
}
