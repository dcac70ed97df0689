package member

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/planning"
)

// The most that an assessment holds.
const (
	maxMoves    = 500
	maxFindings = 50
	maxAdvice   = 10
	maxSkipped  = 50
	maxSteps    = 1000
	maxCommand  = 4000
)

// A summary is what the hub is told of a draft.
type summary struct {
	v1alpha1.Assessment
	verdict component.Verdict
}

// summarise tells of what was planned, or of as much as was found before some cause kept a plan from being made.
func summarise(version string, planned planning.Planned, cause error, r rules) summary {
	s := summary{Assessment: v1alpha1.Assessment{Version: version}, verdict: verdictOf(planned.Report)}
	var findings []v1alpha1.FindingSummary
	for _, skip := range planned.Report.Skipped {
		s.Skipped = append(s.Skipped, skip.Cause)
	}
	for _, a := range planned.Report.Components {
		s.Moves = append(s.Moves, v1alpha1.MoveSummary{
			Name: a.Name, Namespace: a.Namespace, From: a.From, To: a.To, Verdict: string(a.Standing),
			Rollback: string(a.Rollback.Outlook),
		})
		findings = append(findings, findingsOf(a)...)
		for _, line := range a.Skipped {
			s.Skipped = append(s.Skipped, a.Name+": "+line)
		}
	}
	slices.SortStableFunc(findings, func(a, b v1alpha1.FindingSummary) int { return cmp.Compare(gravity(a), gravity(b)) })
	s.Moves, s.Findings = first(s.Moves, maxMoves), first(findings, maxFindings)
	s.OmittedFindings = int32(len(findings) - len(s.Findings))
	if p := planned.Plan; p != nil {
		s.Skipped, s.Steps, s.Fixes = slices.Clone(p.Spec.Skipped), first(stepsOf(p), maxSteps), fixesOf(p.Spec.Steps)
		for _, step := range p.Spec.Steps {
			s.ETA.Duration += step.Duration.ETA.Duration
		}
	}
	s.Skipped = first(s.Skipped, maxSkipped)
	for i, line := range s.Skipped {
		s.Skipped[i] = clipped(fleeting.ReplaceAllString(line, ""))
	}
	if s.Obstacle = r.obstacle(planned, cause); s.Obstacle == "" {
		s.Digest, s.NeedsPerson = digestOfPlan(planned), r.needsPerson(planned)
	} else if s.verdict.Rank() > component.Unknown.Rank() && planned.Plan == nil {
		s.verdict = component.Unknown
	}
	return s
}

func (s summary) record(status *v1alpha1.FleetClusterStatus) {
	status.Assessment, status.Verdict = s.DeepCopy(), string(s.verdict)
}

// verdictOf is the worst that stands, as for the exit status of stile check: what is accepted no longer counts.
func verdictOf(report assess.Report) component.Verdict {
	verdicts := []component.Verdict{component.Safe}
	if report.Incomplete || len(report.Components) == 0 {
		verdicts = append(verdicts, component.Unknown)
	}
	for _, a := range report.Components {
		verdicts = append(verdicts, a.Standing)
	}
	return slices.MinFunc(verdicts, func(a, b component.Verdict) int { return cmp.Compare(a.Rank(), b.Rank()) })
}

// gravity is lowest for the gravest.
func gravity(f v1alpha1.FindingSummary) int {
	rank := 2 * component.Severity(f.Severity).Rank()
	if f.Accepted {
		rank += 3
	}
	return rank
}

func findingsOf(a assess.Assessment) (findings []v1alpha1.FindingSummary) {
	if r := a.Record; r.Verdict == component.Manual || r.Verdict == component.Blocked {
		findings = append(findings, v1alpha1.FindingSummary{
			Component: a.Name, Hazard: "record", Severity: string(component.Error), Message: clipped(r.Explanation),
			Accepted: r.Accepted, Steps: adviceOf(r.Steps),
		})
	}
	for _, f := range a.Findings {
		name := strings.TrimPrefix(f.Object.Namespace+"/"+f.Object.Name, "/")
		findings = append(findings, v1alpha1.FindingSummary{
			Component: a.Name, Hazard: f.Hazard, Severity: string(f.Severity), Object: strings.TrimSpace(f.Object.Kind + " " + name),
			Message: clipped(f.Message), Accepted: f.Accepted, Steps: adviceOf(f.Steps),
		})
	}
	return findings
}

func adviceOf(steps []component.Step) (advice []v1alpha1.Advice) {
	for _, step := range first(steps, maxAdvice) {
		one := v1alpha1.Advice{Description: clipped(step.Description)}
		// A command that is cut short would do something else.
		if len(step.Run) <= maxCommand {
			one.Run = step.Run
		}
		advice = append(advice, one)
	}
	return advice
}

func stepsOf(p *v1alpha1.UpdatePlan) []v1alpha1.StepSummary {
	steps := make([]v1alpha1.StepSummary, len(p.Spec.Steps))
	for i, step := range p.Spec.Steps {
		steps[i] = v1alpha1.StepSummary{
			ID: step.ID, Name: step.Name, Component: step.Component, ETA: step.Duration.ETA,
			OneWay: !step.Reversible, Manual: step.Action.Manual != nil,
		}
	}
	return steps
}

// fixesOf takes each kind from the key of its fix, so a new kind cannot pass a policy unseen.
func fixesOf(steps []v1alpha1.Step) (kinds []v1alpha1.FixKind) {
	for _, step := range steps {
		var keys map[v1alpha1.FixKind]json.RawMessage
		text, _ := json.Marshal(step.Action.Fix) // it holds JSON types only
		_ = json.Unmarshal(text, &keys)
		for kind := range keys {
			kinds = append(kinds, kind)
		}
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}
