package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/hazard"
	"stile.dev/stile/internal/settings"
)

const sarifSchema = "https://json.schemastore.org/sarif-2.1.0.json"

// maxRuleText is the most characters that GitHub takes for a rule's description.
const maxRuleText = 1024

// SARIF writes a check for code scanning. Each result points at its component's pin, whose file fromTop names from
// the top of the repository.
func SARIF(w io.Writer, report assess.Report, version string, fromTop func(string) string) error {
	run := sarifRun{Results: []sarifResult{}, Invocations: []sarifInvocation{{ExecutionSuccessful: true}}}
	run.Tool.Driver = sarifDriver{Name: "stile", Version: version, Rules: []sarifRule{}}
	for _, r := range rowsByPin(report) {
		at := location(r.Pin.File, r.Pin.Line, fromTop)
		for _, findings := range alike(slices.Concat(verdictAsFindings(r), r.Findings)) {
			run.addFindings(r, findings, at)
		}
		for _, cause := range r.Skipped {
			run.notify(r.Label+": "+cause, at)
		}
	}
	for _, skip := range report.Skipped {
		at := location(skip.File, skip.Line, fromTop)
		run.notify(skip.Cause, at)
		// GitHub shows no notifications, and a move may hide in this file.
		if report.Incomplete && skip.Broken {
			run.add(sarifResult{RuleID: assess.NotAnalysed, Level: component.Warning, Locations: at},
				"Not checked: "+fullStop(skip.Cause), skip.File)
		}
	}
	return JSON(w, sarifLog{Schema: sarifSchema, Version: "2.1.0", Runs: []sarifRun{run}})
}

// rowsByPin joins the clusters that have the same result only where they share the pin too.
func rowsByPin(report assess.Report) (rows []row) {
	var pins []component.Pin
	sharing := map[component.Pin][]assess.Assessment{}
	for _, a := range report.Components {
		if sharing[a.Pin] == nil {
			pins = append(pins, a.Pin)
		}
		sharing[a.Pin] = append(sharing[a.Pin], a)
	}
	for _, pin := range pins {
		rows = append(rows, rowsOf(assess.Report{Components: sharing[pin]})...)
	}
	return rows
}

// verdictAsFindings keeps a verdict that no finding accounts for from going unseen.
func verdictAsFindings(r row) (findings []component.Finding) {
	if t, has := recordTask(r); has {
		// The reason of an acceptance is added to every result alike.
		t.Details = slices.DeleteFunc(t.Details, func(line string) bool { return strings.HasPrefix(line, "Accepted: ") })
		t.Details = slices.Insert(t.Details, 0, fullStop(Capitalised(t.Title)))
		findings = append(findings, component.Finding{
			Hazard: t.ID, Severity: t.Severity, Message: strings.Join(t.Details, " "), Steps: r.Record.Steps,
			Accepted: t.Accepted, AcceptedBecause: r.Record.AcceptedBecause,
		})
	}
	if r.Reason == assess.NotAnalysed {
		findings = append(findings, component.Finding{
			Hazard: r.Reason, Severity: component.Warning, Message: "Not checked: " + fullStop(strings.Join(r.Skipped, "; ")),
		})
	}
	return findings
}

// alike groups the findings of one hazard and standing. Apart, dozens of them would annotate the same line.
func alike(findings []component.Finding) (groups [][]component.Finding) {
	for _, f := range findings {
		place := slices.IndexFunc(groups, func(g []component.Finding) bool {
			return g[0].Hazard == f.Hazard && g[0].Severity == f.Severity && g[0].Accepted == f.Accepted
		})
		if place < 0 {
			place, groups = len(groups), append(groups, nil)
		}
		groups[place] = append(groups[place], f)
	}
	return groups
}

func (run *sarifRun) addFindings(r row, findings []component.Finding, at []sarifLocation) {
	f := findings[0]
	t := findingsTask(r, findings, f.Severity == component.Error)
	text := fmt.Sprintf("%s %s → %s: ", r.Label, cmp.Or(r.From, "none"), cmp.Or(r.To, "none"))
	text += strings.Join(t.Details, " ")
	for _, step := range t.Steps {
		text += " " + step.Description
	}
	result := sarifResult{RuleID: f.Hazard, Level: f.Severity, Locations: at}
	if f.Accepted {
		// GitHub ignores suppressions, and would fail the pull request for an error.
		result.Level = component.Note
		result.Suppressions = []sarifSuppression{{Kind: "external", Justification: f.AcceptedBecause}}
	}
	if f.Accepted && len(r.FreshlyAccepted) > 0 {
		text += " " + strings.Join(freshAcceptances([]row{r}), " ")
	}
	run.add(result, text, r.Label, r.Namespace, r.To, string(f.Severity), fmt.Sprint(f.Accepted))
}

// add completes a result. Its identity tells it from others of its rule, wherever its line moves to.
func (run *sarifRun) add(result sarifResult, text string, identity ...string) {
	rules := &run.Tool.Driver.Rules
	result.RuleIndex = slices.IndexFunc(*rules, func(rule sarifRule) bool { return rule.ID == result.RuleID })
	if result.RuleIndex < 0 {
		result.RuleIndex, *rules = len(*rules), append(*rules, ruleOf(result.RuleID))
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %q", result.RuleID, identity))
	result.Fingerprints = map[string]string{"stile/v1": fmt.Sprintf("%x", sum[:16])}
	result.Message = sarifMessage(text)
	// Where one result of a run has suppressions, all must have the list.
	result.Suppressions = append([]sarifSuppression{}, result.Suppressions...)
	run.Results = append(run.Results, result)
}

func (run *sarifRun) notify(cause string, at []sarifLocation) {
	run.Invocations[0].Notifications = append(run.Invocations[0].Notifications,
		sarifNotification{Level: "warning", Message: sarifMessage("Not checked: " + cause), Locations: at})
}

func ruleOf(id string) sarifRule {
	var doc string
	for _, reason := range assess.Reasons {
		if reason.ID == id {
			doc = reason.Doc
		}
	}
	for _, h := range hazard.All {
		if h.ID == id {
			doc = h.Doc
		}
	}
	doc = strings.Join(strings.Fields(doc), " ")
	first, _, _ := strings.Cut(doc, ". ")
	return sarifRule{
		ID: id, Short: sarifText{fullStop(first)}, Full: sarifText{component.Clip(doc, maxRuleText)}, Help: sarifText{doc},
	}
}

// location falls back on the file that findings are accepted in: GitHub refuses a whole log for a result with none.
func location(file string, line int, fromTop func(string) string) []sarifLocation {
	var l sarifLocation
	l.Physical.Artifact.URI = (&url.URL{Path: fromTop(cmp.Or(file, settings.FileName))}).String()
	l.Physical.Region.StartLine = max(line, 1)
	return []sarifLocation{l}
}

// In SARIF's plain text, square brackets make a link and braces a placeholder.
var sarifEscapes = strings.NewReplacer(`\`, `\\`, `[`, `\[`, `]`, `\]`, "{", "{{", "}", "}}")

func sarifMessage(text string) sarifText { return sarifText{sarifEscapes.Replace(Plain(text))} }
